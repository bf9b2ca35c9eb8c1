from types import SimpleNamespace

import numpy as np

from vehdet_gpu.backends.cuda.frames import DeviceFrame
from vehdet_gpu.geometry.homography import carry
from vehdet_gpu.records import Frame
from vehdet_gpu.tracking.glimpses import glimpse


def test_a_large_frame_is_reduced_and_its_pixels_map_back():
    frame = np.zeros((2161, 3840), np.uint8)
    frame[300:303, 900:903] = 255
    small = glimpse(Frame(frame, 0), 30)
    ((y, x),) = np.argwhere(small.pixels)
    assert (small.pixels.shape, small.size, carry(small.to_frame, x + 1j * y)) == (
        (720, 1280),
        (3840, 2161),
        901 + 301j,
    )


def test_a_frame_on_a_gpu_is_fetched_as_it_is_shown():
    stored = np.arange(12, dtype=np.uint8).reshape(3, 4)
    on_gpu = DeviceFrame(SimpleNamespace(get=lambda: stored), False, (1,), True, True)
    assert np.array_equal(glimpse(Frame(on_gpu, 0), 30).pixels, np.rot90(stored, -1))
