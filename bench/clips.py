"""The footage that the benchmarks run on."""

import json
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from vehdet_gpu.io.pictures.arrays import frozen

LABELLED = ("crossing", "highway", "flyover", "flyover_flown")
GSD_4K = 0.05

Table = TypeVar("Table", bound=Any)  # Results or Truth


class Clip(NamedTuple):
    name: str
    frames: np.ndarray  # [N, H, W] uint8, read-only
    fps: float
    gsd: float


def read_clip(folder: Path) -> Clip:
    if not (folder / "clip.json").is_file():
        raise SystemExit(f"{folder} has no clip.json: say with --data where the footage is")
    facts = json.loads((folder / "clip.json").read_text(encoding="utf-8"))
    return Clip(folder.name, decode(folder / "video.mp4"), facts["fps"], facts["gsd"])


def rows_where(table: Table, kept: np.ndarray) -> Table:
    return replace(table, **{name: value[kept] for name, value in vars(table).items() if isinstance(value, np.ndarray)})


def decode(path: Path) -> np.ndarray:
    from vehdet_gpu import open_footage

    return frozen(np.array([frame.pixels for frame in open_footage(path).frames()]))


def encode(path: Path, frames: Iterable[np.ndarray], fps: float, **options: str) -> Path:
    """Grey frames as H.264, with x264's options."""
    import av

    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", Fraction(fps).limit_denominator(1001), options)
        assert isinstance(stream, av.VideoStream)
        for index, frame in enumerate(frames):
            if not index:
                stream.cctx.height, stream.cctx.width = frame.shape
            picture = av.VideoFrame.from_ndarray(np.dstack([frame] * 3), "rgb24")
            container.mux(stream.encode(picture))
        container.mux(stream.encode(None))
    return path


def rendered_4k(megabits: int, seconds: int = 10) -> Path:
    """A rendered junction in 4K H.264 at 0.05 m/px and 30 Hz, with grain to use up the bits. Made once and kept."""
    import cv2

    from vehdet_gpu.scene import Scene

    path = Path(__file__).parent / "cache" / f"4k_{megabits}_{seconds}.mp4"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        scene = Scene(3, (1920, 1080), 2 * GSD_4K, 30, seconds)
        frames = (cv2.resize(frame.pixels, (3840, 2160)) for frame in scene.frames())
        kilobits = megabits * 1000
        rate = f"bitrate={kilobits}:vbv-maxrate={kilobits}:vbv-bufsize={kilobits}:cabac=1:deblock=0,0"
        encode(path.with_suffix(".part.mp4"), frames, 30, preset="superfast", **{"x264-params": rate}).replace(path)
    return path


def repeated(video: Path, path: Path, times: int) -> Path:
    """A video over and over as one file, without coding it again."""
    import av

    with av.open(str(path), "w") as long:
        for turn in range(times):
            with av.open(str(video)) as short:
                source = short.streams.video[0]
                if not turn:
                    stream = long.add_stream_from_template(source)
                offset = turn * (source.duration or 0)
                for packet in short.demux(source):
                    if packet.pts is not None and packet.dts is not None:
                        packet.pts, packet.dts, packet.stream = packet.pts + offset, packet.dts + offset, stream
                        long.mux(packet)
    return path
