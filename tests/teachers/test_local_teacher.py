import pytest
import torch

from ikki.runtime.manifest import STARTER, read_manifest
from ikki.teachers.local import open_local
from ikki.training.hardware import Hardware


def test_a_teacher_that_cannot_use_the_gpu_translates_on_the_cpu(caplog):
    system = read_manifest(STARTER).systems["teacher"]
    hardware = Hardware(torch.device("cuda:99"), torch.bfloat16, threads=1)
    assert open_local(STARTER, system, hardware, beam=1)(["猫が好きです。"])[0].text == "I like cats."
    assert "translates on the CPU instead" in caplog.text


@pytest.mark.parametrize("threads", [1, 2])
def test_lines_of_many_lengths_are_translated_as_each_is_alone(threads):
    system = read_manifest(STARTER).systems["teacher"]
    translate = open_local(STARTER, system, Hardware(torch.device("cpu"), torch.float32, threads), beam=1)
    lines = ["猫が好きです。", "私は毎朝、駅まで歩いて行きます。", "ありがとう。", "彼は先生です。"]
    alone = [translate([line])[0].text for line in lines]
    assert [each.text for each in translate(lines * 200)] == alone * 200
    assert translate([]) == []
