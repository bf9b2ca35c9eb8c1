"""Options that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from typer import Argument, Option

Command = TypeVar("Command", bound=Callable)

Source = Annotated[str, Argument(help="A video file, a folder of frames, or an rtsp:// or udp:// address.")]
Images = Annotated[list[Path], Argument(help="JPEG, PNG or TIFF pictures from above, or folders of them.")]
Duration = Annotated[float | None, Option(metavar="S", help="Stop after this many seconds of a stream.")]
Wait = Annotated[float, Option(metavar="S", help="Give up on a stream after this many seconds without a frame.")]
Gsd = Annotated[
    float | None, Option(metavar="M", help="Metres per pixel. Without it: from DJI telemetry, or the size of the cars.")
]
ImageGsd = Annotated[float | None, Option(metavar="M", help="Metres per pixel. Without it: from a GeoTIFF or site.")]
Fps = Annotated[
    float | None,
    Option(metavar="HZ", help="Frames a second: for a folder, or to replace a video's timestamps."),
]
Backend = Annotated[
    Literal["auto", "cuda", "cpu", "reference"], Option(help="Where to compute. All give the same detections.")
]
Preset = Annotated[Literal["default", "paper"], Option(help="Our settings and model, or those of Teutsch and Krüger.")]
FalseAlarms = Annotated[
    float | None,
    Option(metavar="SHARE", help="Calibration's bound on empty places taken for vehicles.", show_default="0.05"),
]
Method = Annotated[
    Literal["boosted", "hough"] | None,
    Option(help="For pictures: our classifier, or Parameswaran et al.'s outline vote.", show_default="boosted"),
]


@dataclass
class _Shared:
    gsd: Gsd = None
    fps: Fps = None
    false_alarms: FalseAlarms = None
    method: Method = None
    backend: Backend = "auto"
    preset: Preset = "default"
    model: Annotated[Path | None, Option(metavar="FILE", help="Your own, from 'vehdet train'.")] = None
    settings: Annotated[Path | None, Option(metavar="FILE", help="From 'vehdet tune'.")] = None
    device: Annotated[int, Option(min=0, metavar="N", help="Which GPU the cuda backend uses.")] = 0
    nvdec: Annotated[bool, Option("--nvdec", help="Decode on the GPU too, where it can.")] = False


def shared(*names: str) -> Callable[[Command], Command]:
    """Give a command these options, for its last parameter `**chosen` to collect. Typer goes by the signature."""

    def decorate(command: Command) -> Command:
        *own, _ = inspect.signature(command).parameters.values()
        known = inspect.signature(_Shared).parameters
        command.__signature__ = inspect.Signature([*own, *(known[name] for name in names)])  # type: ignore[attr-defined]
        return command

    return decorate


for_video = shared("gsd", "fps", "backend", "preset", "model", "settings", "device", "nvdec")
for_stills = shared("false_alarms", "method", "backend", "model", "settings", "device")
