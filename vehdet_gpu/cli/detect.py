"""`vehdet detect`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vehdet_gpu.cli import options
from vehdet_gpu.cli.progress import progress_bar
from vehdet_gpu.errors import VehdetError

if TYPE_CHECKING:
    from vehdet_gpu.jobs import Summary

SCALE_SOURCES = {"given": "as given", "telemetry": "from the telemetry", "vehicles": "from the size of the vehicles"}
MAX_STRETCHES_SHOWN = 10


def detect(
    source: Annotated[Path, typer.Argument(help="A video file or a folder of frames.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The table to write.")] = Path("detections.csv"),
    video: Annotated[Path | None, typer.Option(metavar="MP4", help="Also write the footage with boxes drawn.")] = None,
    gsd: options.Gsd = None,
    fps: options.Fps = None,
    backend: options.Backend = options.BackendName.auto,
    preset: options.Preset = options.PresetName.default,
    model: options.Model = None,
    settings: options.Settings = None,
    device: options.Device = 0,
    nvdec: options.Nvdec = False,
) -> None:
    """Find the moving vehicles in every frame."""
    from vehdet_gpu import jobs

    with progress_bar("Detecting") as progress:
        summary = jobs.detect(
            source,
            output,
            video=video,
            gsd=gsd,
            fps=fps,
            backend=backend.value,
            preset=preset.value,
            model=model,
            settings=settings,
            device=device,
            nvdec=nvdec,
            progress=progress,
        )
    print(*describe(summary), f"Wrote {output}" + (f" and {video}" if video else ""), sep="\n")
    if summary.damage:
        raise VehdetError(f"{summary.damage}; {output} covers what could be read")


def describe(summary: "Summary") -> Iterator[str]:
    """The lines that close a run."""
    yield (
        f"{summary.detections:,} detections in {summary.frames:,} frames, "
        f"at {summary.frames / summary.seconds:.1f} frames/s on the {summary.backend} backend"
    )
    for source, (low, high) in summary.scales.items():
        yield f"Scale: {_span(f'{low:.3g}', f'{high:.3g}')} m per pixel, {SCALE_SOURCES[source]}"
    if summary.unused_telemetry:
        yield f"{summary.unused_telemetry} was not used: it gives no height that fits a downward view of these vehicles"
    if stretches := [_span(*stretch) for stretch in summary.unregistered]:
        shown, rest = ", ".join(stretches[:MAX_STRETCHES_SHOWN]), stretches[MAX_STRETCHES_SHOWN:]
        more = f" and {len(rest)} more stretches" if rest else ""
        yield f"No detections where the camera's motion was lost (a cut, blur or bare ground): frames {shown}{more}"


def _span(first: object, last: object) -> str:
    return str(first) if first == last else f"{first} to {last}"
