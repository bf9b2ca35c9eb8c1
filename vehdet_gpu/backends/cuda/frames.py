"""Frames that are already on a GPU."""

from typing import Any, NamedTuple

import numpy as np

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.pictures.arrays import Surface, check_shape


class DeviceFrame(NamedTuple):
    """Read where it lies, with whatever strides it has."""

    array: Any  # [H, W] or [H, W, 1, 3 or 4] uint8
    video_range: bool
    flips: tuple[int, ...]  # axes that are shown reversed, once transposed
    transposed: bool
    owned: bool  # nobody else writes to it

    @property
    def shape(self) -> tuple[int, int]:
        return self.array.shape[:2][:: -1 if self.transposed else 1]

    def layout(self) -> tuple[int, int, int, int]:
        """The address of the top left pixel, and the strides of rows, columns and colours."""
        address, strides = self.array.data.ptr, list(self.array.strides[:2][:: -1 if self.transposed else 1])
        for axis in self.flips:
            address, strides[axis] = address + (self.shape[axis] - 1) * strides[axis], -strides[axis]
        colour = self.array.ndim == 3 and self.array.shape[2] > 1
        return address, strides[0], strides[1], self.array.strides[2] if colour else 0

    def kept(self) -> "DeviceFrame":
        import cupy

        if self.owned:
            return self
        with self.array.device:
            copy = cupy.empty(self.array.shape, np.uint8)
            copy[...] = self.array
        return self._replace(array=copy, owned=True)


def device_frame(pixels: Any, device: int) -> DeviceFrame:
    """Ordered after the work that made it on the caller's current stream."""
    import cupy

    surface = pixels if isinstance(pixels, Surface) else None
    if (its_device := pixels.__dlpack_device__()[1]) != device:
        raise VehdetError(f"a frame is on GPU {its_device}, but the detector runs on GPU {device}")
    with cupy.cuda.Device(device):
        array = pixels if isinstance(pixels, cupy.ndarray) else cupy.from_dlpack(pixels)
    check_shape(array.shape)
    if array.dtype != np.uint8:
        raise VehdetError(f"frames on a GPU must be uint8, not {array.dtype}")
    if surface:
        return DeviceFrame(array, surface.video_range, surface.flips, surface.transposed, owned=True)
    return DeviceFrame(array, False, (), False, owned=False)
