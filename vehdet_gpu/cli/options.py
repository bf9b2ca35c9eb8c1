"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer


class BackendName(StrEnum):
    auto = "auto"
    cuda = "cuda"
    cpu = "cpu"
    reference = "reference"


class PresetName(StrEnum):
    default = "default"
    paper = "paper"


Backend = Annotated[BackendName, typer.Option(help="Where to compute. All give the same detections.")]
Preset = Annotated[PresetName, typer.Option(help="Our settings and model, or those of Teutsch and Krüger's paper.")]
Model = Annotated[Path | None, typer.Option(metavar="FILE", help="A model from 'vehdet train', for the bundled one.")]
Settings = Annotated[Path | None, typer.Option(metavar="FILE", help="Settings from 'vehdet tune'.")]
Device = Annotated[int, typer.Option(min=0, metavar="N", help="Which GPU the cuda backend uses.")]
Nvdec = Annotated[bool, typer.Option("--nvdec", help="Decode on that GPU too, where it can.")]
Source = Annotated[str, typer.Argument(help="A video file, a folder of frames, or an rtsp:// or udp:// address.")]
Duration = Annotated[float | None, typer.Option(metavar="S", help="Stop after this many seconds of a stream.")]
Wait = Annotated[float, typer.Option(metavar="S", help="Give up on a stream after this many seconds without a frame.")]
Gsd = Annotated[
    float | None,
    typer.Option(metavar="M", help="Metres per pixel. Without it: from DJI telemetry, or the size of the vehicles."),
]
Fps = Annotated[
    float | None,
    typer.Option(metavar="HZ", help="Frames a second. A folder needs it; for a video it replaces the timestamps."),
]


def chosen(*values: Any) -> dict[str, Any]:
    """The options that every command on video has, in the order that they stand there, as the jobs take them."""
    names = "gsd", "fps", "backend", "preset", "model", "settings", "device", "nvdec"
    return {name: str(v) if isinstance(v, StrEnum) else v for name, v in zip(names, values, strict=True)}
