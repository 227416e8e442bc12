import torch

from ikki.runtime.manifest import STARTER, read_manifest
from ikki.teachers.local import open_local
from ikki.training.hardware import Hardware


def test_a_teacher_that_cannot_use_the_gpu_translates_on_the_cpu(caplog):
    system = read_manifest(STARTER).systems["teacher"]
    hardware = Hardware(torch.device("cuda:99"), torch.bfloat16, threads=1)
    assert open_local(STARTER, system, hardware, beam=1)(["猫が好きです。"])[0].text == "I like cats."
    assert "translates on the CPU instead" in caplog.text
