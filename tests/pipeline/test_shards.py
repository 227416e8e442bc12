from functools import partial

import torch

from ikki.pipeline.stages.shards import teacher_on
from ikki.runtime.autoregressive import open_autoregressive
from ikki.runtime.manifest import STARTER, read_manifest
from ikki.training.hardware import Hardware


def test_a_teacher_that_cannot_use_the_gpu_translates_on_the_cpu(caplog):
    system = read_manifest(STARTER).systems["teacher"]
    pieces, _ = system.open_tokenizers(STARTER)
    hardware = Hardware(torch.device("cuda:99"), torch.bfloat16, threads=1)
    translate = teacher_on(hardware, partial(open_autoregressive, STARTER, system))
    assert list(map(pieces.decode, translate([pieces.encode("猫が好きです。")]))) == ["I like cats."]
    assert "translates on the CPU instead" in caplog.text
