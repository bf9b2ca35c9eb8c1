"""A GPU is seldom to hand, so the benchmark's own code must be known to run before there is one."""

import math
import shutil

import numpy as np
import pytest

from bench import gpu
from bench.clips import Clip, encode, repeated
from bench.targets import Targets
from vehdet_gpu import open_footage
from vehdet_gpu.backends.selfcheck import SAMPLE_GSD, sample_frames


@pytest.mark.cuda_emulated
def test_it_checks_and_measures_but_gets_no_time_from_the_emulator(emulator):
    clip = Clip("sample", np.array(sample_frames(6)), 25, SAMPLE_GSD)
    gpu.check([clip])
    results = gpu.measure([clip._replace(frames=clip.frames[:2], fps=5)], Targets(), count=4, batch=1)
    assert {"latency_ms", "frames_per_s"} <= set(results)
    assert set(results["floor_us"]) < set(results["stage_us"])
    assert all(map(math.isnan, results["stage_us"].values()))


@pytest.mark.cuda_emulated
@pytest.mark.skipif(shutil.which("nvidia-smi") is not None, reason="there is a driver")
def test_nvdec_without_a_driver_is_named_as_the_problem(emulator, tmp_path):
    video = repeated(encode(tmp_path / "short.mp4", sample_frames(5, (200, 240)), 25), tmp_path / "long.mp4", 3)
    assert len(list(open_footage(video).frames())) == 15
    assert "NVDEC cannot be started" in gpu.nvdec_problem(video)
