"""H.264 in MP4, as browsers play it."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.output import check_output, whole_file

VIDEO_SUFFIXES = (".mp4",)
X264_OPTIONS = {"preset": "veryfast", "crf": "20", "mbtree": "0"}  # with mbtree, no two runs give the same file
TICK = Fraction(1, 90_000)
BT709 = 1  # FFmpeg's code for the matrix, the primaries and the transfer curve alike
OVERLAY = {"comment": "vehdet overlay"}  # the metadata by which one is told from footage


def check_overlay(path: Path, inputs: Iterable[Path | None]) -> None:
    """`--video` is easily taken for the input, so it replaces only an earlier overlay."""
    check_output(path, VIDEO_SUFFIXES, inputs)
    if path.exists() and path.stat().st_size:
        with suppress(av.FFmpegError), av.open(str(path.absolute()), format="mp4") as container:
            if OVERLAY.items() <= container.metadata.items():
                return
        raise VehdetError(f"cannot write {path}: it exists and is not an overlay; --video names the file to draw in")


class VideoWriter:
    """A context manager that takes RGB frames of one size. The file appears when the block ends without an error."""

    def __init__(self, path: Path, fps: float, metadata: dict[str, str] | None = None) -> None:
        check_output(path, VIDEO_SUFFIXES)
        self._path, self._rate = path, Fraction(fps).limit_denominator(1001)
        self._stack, self._converter = ExitStack(), VideoReformatter()
        self._stream: av.VideoStream | None = None
        self._last_tick, self._metadata = -1, metadata or {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)

    def write(self, rgb: np.ndarray, time_s: float) -> None:
        """Add an [H, W, 3] uint8 frame. An odd last row or column is repeated, because 4:2:0 needs even sizes."""
        even = cv2.copyMakeBorder(rgb, 0, rgb.shape[0] % 2, 0, rgb.shape[1] % 2, cv2.BORDER_REPLICATE)
        frame = self._converter.reformat(
            av.VideoFrame.from_numpy_buffer(np.asarray(even, np.uint8), "rgb24"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
        )
        self._last_tick = max(round(time_s / TICK), self._last_tick + 1)
        frame.pts, frame.time_base = self._last_tick, TICK
        if self._stream is None:
            self._stream = self._stack.enter_context(self._encoder(frame.width, frame.height))
        self._container.mux(self._stream.encode(frame))

    @contextmanager
    def _encoder(self, width: int, height: int) -> Iterator[av.VideoStream]:
        with (
            whole_file(self._path) as partial,
            av.open(str(partial), "w", format="mp4", options={"movflags": "+faststart"}) as self._container,
        ):
            self._container.metadata.update(self._metadata)
            stream = self._container.add_stream("libx264", self._rate, X264_OPTIONS)
            assert isinstance(stream, av.VideoStream)
            codec = stream.cctx
            codec.width, codec.height, codec.pix_fmt = width, height, "yuv420p"
            codec.colorspace = codec.color_primaries = codec.color_trc = BT709
            codec.color_range, codec.time_base = ColorRange.MPEG, TICK
            codec.thread_type = av.codec.context.ThreadType.AUTO
            yield stream
            self._container.mux(stream.encode(None))
