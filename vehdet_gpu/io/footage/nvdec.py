"""Decoding on an NVIDIA card, through FFmpeg's NVDEC support."""

import av
from av.codec.hwaccel import HWAccel
from av.video.reformatter import ColorRange, VideoReformatter

from vehdet_gpu.io.pictures.arrays import Surface


def accelerator(device: int) -> HWAccel:
    """For a file about to be opened on this thread. What the card cannot decode falls back to software.

    FFmpeg is given CuPy's context: it refuses the primary one by name once that is active with CuPy's flags.
    """
    import cupy

    card = cupy.cuda.Device(device)
    card.use()
    card.synchronize()  # makes its context current
    options: dict[str, object] = {"primary_ctx": "0", "current_ctx": "1"}
    return HWAccel("cuda", str(device), allow_software_fallback=True, options=options, is_hw_owned=True)


def is_on_card(frame: av.VideoFrame) -> bool:
    return frame.format.name == "cuda"


def surface(frame: av.VideoFrame, transposed: bool, flipped_axes: list[int]) -> Surface | None:
    """The luma plane where it lies, if the kernels can read it there."""
    if not frame.sw_format or frame.sw_format.name != "nv12":
        return None
    return Surface(frame.planes[0], frame.color_range != ColorRange.JPEG, transposed, tuple(flipped_axes))


def download(frame: av.VideoFrame, converter: VideoReformatter) -> av.VideoFrame:
    """With the luma values that the software decoder would have given."""
    bits = frame.sw_format.components[0].bits if frame.sw_format else 8
    return converter.reformat(frame, format="nv12" if bits == 8 else "yuv420p10le")
