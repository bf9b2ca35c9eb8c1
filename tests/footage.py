"""Small rendered clips with moving vehicles, and ways to save them."""

from fractions import Fraction
from functools import cache

import av
import numpy as np

from vehdet_gpu.scene import Scene

GSD, FPS = 0.24, 10
LOSSLESS = {"qp": "0", "g": "10", "preset": "ultrafast"}


@cache
def traffic(seconds=2, seed=0, climb=1):
    """[N, 160, 256] grey frames at FPS."""
    scene = Scene(seed, (256, 160), GSD, FPS, seconds, flow_per_h=1500, hovering=True, climb=climb)
    return np.array([frame.pixels for frame in scene.frames()])


def save(
    path, frames, codec="libx264", pix_fmt="yuv420p", options=LOSSLESS, ticks=None, full=True, adjust=None, fps=FPS
):
    """Grey frames as a video with `fps` ticks a second. `adjust` gets the stream before the first frame."""
    with av.open(str(path), "w", options={"movflags": "+faststart"} if path.suffix == ".mp4" else {}) as container:
        stream = container.add_stream(codec, fps, dict(options))
        coder = stream.cctx
        (coder.height, coder.width), coder.pix_fmt, coder.color_range = frames[0].shape, pix_fmt, 1 + full
        if adjust:
            adjust(stream)
        for tick, grey in zip(ticks or range(len(frames)), frames, strict=True):
            frame = av.VideoFrame.from_ndarray(np.dstack([grey] * 3), "rgb24")
            frame = frame.reformat(format=pix_fmt, dst_color_range=1 + full)
            frame.pts, frame.time_base = tick, Fraction(1, fps)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def interlaced(path, early, late):
    """Bottom field first: the odd rows are from `early`, and the even ones from `late`."""
    woven = np.array(early)
    woven[:, ::2] = late[:, ::2]
    return save(path, woven, options={"crf": "6", "g": "10", "preset": "superfast", "x264-params": "bff=1"})
