"""The cuda backend's host side: batches, memory, frames on the card, and its checks."""

import logging
from dataclasses import replace

import av
import cv2
import numpy as np
import pytest

from cuda_kernels import source
from tests.emulator import emulated_cupy, nvrtc
from vehdet_gpu import Detector, VehdetError, backends
from vehdet_gpu.appearance.model import bundled_model
from vehdet_gpu.backends import cuda
from vehdet_gpu.backends.selfcheck import SAMPLE_GSD, sample_frames, steps_for
from vehdet_gpu.io.footage.display import luma_of
from vehdet_gpu.io.pictures.arrays import Surface
from vehdet_gpu.tracking.records import gather
from vehdet_gpu.tracking.tracker import Tracker

FRAMES, FPS = sample_frames(8, (67, 101)), 10


def detector(batch_size=None, gsd=SAMPLE_GSD):
    """Without the self-check, which has tests of its own."""
    made = Detector(gsd, "cpu")
    made.backend = cuda.CudaBackend(batch_size)
    return made


def rows(results):
    return [(d.frame, d.status, d.gsd, d.boxes.tolist(), d.score.tolist()) for d in results]


def on_cpu(frames, fps=FPS, gsd=SAMPLE_GSD):
    expected = rows(Detector(gsd, "cpu").run(frames, fps))
    assert expected[-1][3], "the frames should hold a vehicle"
    return expected


@pytest.mark.skipif(not nvrtc.available(), reason="NVRTC is not installed")
@pytest.mark.parametrize("architecture", nvrtc.ARCHITECTURES)
def test_every_kernel_compiles_without_spills_or_local_arrays(architecture):
    kernels = nvrtc.compile_cubin(source.program(), source.OPTIONS, architecture).kernels
    assert len(kernels) == source.program().count("\nKERNEL(")
    assert {name: used for name, used in kernels.items() if used.spill_bytes or used.stack_bytes} == {}


@pytest.mark.parametrize("batch_size", [1, 3, None])
def test_any_batch_size_gives_the_same_detections(card, batch_size):
    assert rows(detector(batch_size).run(FRAMES, FPS)) == on_cpu(FRAMES)


@pytest.mark.cuda_emulated
@pytest.mark.parametrize(("count", "cars"), [(1, 0), (3, 0), (6, 4)])
def test_what_one_batch_asks_of_the_card(emulator, count, cars):
    frames, warm = sample_frames(count, (67, 131), cars), detector(6)
    list(warm.run(frames, FPS))
    emulator.counters.reset()
    assert len(list(warm.run(frames, FPS))) == count
    used = emulator.counters
    assert (used.uploads, used.downloads, used.host_waits, used.allocations) == (1, 1, 1, 0)
    assert used.graph_launches == 1
    assert 20 < used.launches <= 40


@pytest.mark.cuda_emulated
def test_several_clips_share_a_batch(emulator):
    clips, warm = [FRAMES[:3], FRAMES[4:]], detector(8)
    list(warm.run(FRAMES[:1], FPS))
    emulator.counters.reset()
    results = list(warm.run_many(clips, FPS))
    assert emulator.counters.graph_launches == 1
    assert [rows(d for k, d in results if k == number) for number in (0, 1)] == [on_cpu(clip) for clip in clips]


def test_a_list_that_overflows_grows_and_loses_nothing(card, monkeypatch):
    monkeypatch.setattr(cuda, "PIXELS_PER_ITEM", dict.fromkeys(cuda.PIXELS_PER_ITEM, 10**9))
    monkeypatch.setattr(cuda, "LEAST_ITEMS", 1)
    busier = [frame.copy() for frame in sample_frames(8, (67, 131), 4)]
    for frame, quiet in zip(busier[:4], sample_frames(8, (67, 131), 1), strict=False):
        frame[:] = quiet
    assert rows(detector(2).run(busier, FPS)) == on_cpu(busier)


def test_a_history_longer_than_the_ring_grows_it(card, monkeypatch):
    monkeypatch.setattr(cuda, "REACH", 1)
    assert rows(detector(2).run(FRAMES, FPS)) == on_cpu(FRAMES)


def test_frames_may_change_size(card):
    frames = FRAMES[:3] + [frame[:, :-7] for frame in FRAMES[3:]]
    assert rows(detector(2).run(frames, FPS)) == on_cpu(frames)


@pytest.mark.cuda_emulated
def test_the_batch_is_sized_to_free_memory_and_shrinks_when_it_runs_out(emulator):
    emulator.memory_bytes = 5 << 20
    for batch_size in (None, 64):
        small = detector(batch_size)
        assert rows(small.run(FRAMES[:4], FPS)) == on_cpu(FRAMES[:4])
        assert 1 < small.backend.spare[0].sizes.batch < 32
        del small
    emulator.memory_bytes = 1 << 16
    with pytest.raises(VehdetError, match="too little free memory"):
        list(detector().run(FRAMES, FPS))


def test_a_host_buffer_may_be_reused_for_each_frame(card):
    buffer = np.empty_like(FRAMES[0])
    assert rows(detector(3).run((np.copyto(buffer, frame) or buffer for frame in FRAMES), FPS)) == on_cpu(FRAMES)


def test_an_abandoned_run_leaves_the_detector_usable(card):
    used = detector(2)
    next(used.run(FRAMES[::-1], FPS))
    assert rows(used.run(FRAMES[:4], FPS)) == on_cpu(FRAMES[:4])


def test_frames_before_a_bad_one_are_still_delivered(card):
    results = detector(4).run([*FRAMES[:3], np.zeros(5)], FPS)
    assert rows(next(results) for _ in range(3)) == on_cpu(FRAMES[:3])
    with pytest.raises(VehdetError, match="shape"):
        next(results)


class Foreign:
    """An array of some other library."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_frames_on_the_card_in_colour_strided_and_by_dlpack(card):
    import cupy

    tinted = [np.dstack([frame, frame // 2 + 60, 255 - frame // 3]) for frame in FRAMES[:3]]
    assert rows(detector().run([Foreign(cupy.asarray(frame)) for frame in tinted], FPS)) == on_cpu(tinted)
    wide = cupy.asarray(np.repeat(FRAMES[:3], 2, axis=2))
    assert rows(detector().run([wide[k, :, ::2] for k in range(3)], FPS)) == on_cpu(FRAMES[:3])


@pytest.mark.cuda_emulated
def test_frames_on_the_card_are_not_copied(emulator):
    import cupy

    frames, warm = [Foreign(cupy.asarray(frame)) for frame in FRAMES[:3]], detector(3)
    list(warm.run(frames[:1], FPS))
    emulator.counters.reset()
    list(warm.run(frames, FPS))
    assert emulator.counters.allocations == 0
    assert warm.backend.spare[0].lanes[0].frame_bytes == 0


def test_a_reused_buffer_on_the_card_is_refused_unless_frames_go_one_at_a_time(card):
    import cupy

    buffer = cupy.empty(FRAMES[0].shape, np.uint8)
    with pytest.raises(VehdetError, match="batch_size=1"):
        list(detector(2).run((buffer.set(frame) or buffer for frame in FRAMES), FPS))
    assert rows(detector(1).run((buffer.set(frame) or buffer for frame in FRAMES[:3]), FPS)) == on_cpu(FRAMES[:3])
    with pytest.raises(VehdetError, match="need the cuda backend"):
        list(Detector(SAMPLE_GSD, "cpu").run([buffer], FPS))


@pytest.mark.parametrize(("transposed", "flips"), [(False, ()), (True, (0,)), (False, (0, 1))])
def test_a_decoders_surface_reads_as_the_software_decoders_frame(card, transposed, flips):
    import cupy

    plane = np.random.default_rng(0).permutation(np.arange(64 * 96)).astype(np.uint8).reshape(64, 96)
    shown = luma_of(av.VideoFrame.from_ndarray(np.vstack([plane, plane[:32]]), format="nv12"), None)
    shown = cv2.transpose(shown) if transposed else shown
    for axis in flips:
        shown = cv2.flip(shown, axis)
    backend, (step,) = cuda.CudaBackend(), steps_for([shown], SAMPLE_GSD, 1 / FPS, bundled_model("default"))
    pixels = backend.accept(Surface(cupy.asarray(plane), True, transposed, flips))

    def chain(stages, work):
        return (stages.pyramid(work.frames, work.factor),)

    ((_, (levels,)),) = backend.stream(chain, [replace(step, shot=step.shot._replace(pixels=pixels))])
    assert np.array_equal(levels[0], shown)


def test_the_scale_is_found_on_the_card_as_on_the_host(card):
    import cupy

    frames = sample_frames(6, (125, 131), 6)
    assert rows(detector(gsd=None).run(map(cupy.asarray, frames), 6)) == on_cpu(frames, 6, gsd=None)


def test_tracks_are_the_same_though_their_pictures_lie_in_reused_buffers(card):
    frames = sample_frames(9, (125, 131), 3)
    on_card, on_host = (
        gather(Tracker().follow(used, frames, 4)) for used in (detector(2), Detector(SAMPLE_GSD, "cpu"))
    )
    assert len(on_host) > 9
    assert on_card.tolist() == on_host.tolist()


def test_auto_takes_a_card_that_passes_the_self_check(card):
    assert Detector(SAMPLE_GSD).backend.name == "cuda"


@pytest.mark.cuda_emulated
def test_a_card_that_fails_the_self_check_is_not_used(emulator, monkeypatch, caplog):
    faulty = source.program().replace("value /= factor * factor;", "value = value / (factor * factor) ^ 1;")
    monkeypatch.setattr("cuda_kernels.stages.program", lambda: faulty)
    with caplog.at_level(logging.WARNING):
        assert Detector(SAMPLE_GSD).backend.name == "cpu"
    assert "pyramid differs" in caplog.text
    with pytest.raises(VehdetError, match="cuda backend cannot be used: the stage pyramid differs"):
        Detector(SAMPLE_GSD, "cuda")


@pytest.mark.cuda_emulated
def test_the_device_option_picks_the_card(emulator):
    with emulated_cupy(device_count=2) as machine:
        chosen = Detector(SAMPLE_GSD, "cuda", batch_size=2, device=1)
        assert rows(chosen.run(FRAMES[:3], FPS)) == on_cpu(FRAMES[:3])
        assert {allocation.device.id for allocation in machine.allocations} == {1}
        assert "there is no GPU 2" in backends.probe("cuda", 2)
