"""The report: one HTML file that needs nothing else."""

from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from vehdet_gpu.io.output import write_text
from vehdet_gpu.survey import drawings, tables
from vehdet_gpu.survey.figures import Figures, duration, spread
from vehdet_gpu.survey.recording import Part
from vehdet_gpu.tracking.records import CLASS_BOUNDS_M, CLASSES, KMH

SITE_SCALES = {
    "distance": "a known distance marked on the reference picture",
    "control_points": "the control points marked on the reference picture",
    "gsd": "the pixel size stated in the site file",
}
FOOTAGE_SCALES = {
    "given": "the pixel size that was given for the footage",
    "telemetry": "the height and lens in the drone's flight record",
    "vehicles": "the size of the cars, which is an estimate: speeds and lengths may be out by a tenth",
}


def write_report(path: Path, figures: Figures, parts: Sequence[Part], reference: np.ndarray, gsd: float) -> None:
    """`gsd` is that of the reference picture."""
    study, site = figures.study, figures.study.site
    running = {kind: [v.running_mps * KMH for v in study.vehicles if v.kind == kind] for kind in CLASSES}
    every_speed = [speed for speeds in running.values() for speed in speeds]
    top_kmh = max([10, *(crossing.speed_mps * KMH for crossing in figures.crossings)])
    edges = [
        figures.when(s)[: None if figures.interval_s % 60 else -3]
        for s in [*(each.start_s for each in figures.intervals), figures.intervals[-1].end_s]
    ]
    totals = Counter[tuple[int, str]]()
    for (index, gate, _, _), count in figures.counts.items():
        totals[index, gate] += count
    header, *counts = tables.counts(figures)
    arms, flows = drawings.turning_diagram(figures)

    pages = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    pages.filters |= {"duration": duration, "number": _number, "xy": lambda z: f"{z.real:.1f},{z.imag:.1f}"}
    pages.globals |= {"spread": spread, "complex": complex}
    html = pages.get_template("report.html").render(
        style=files(__package__).joinpath("templates/report.css").read_text(encoding="utf-8"),
        title=(site and site.name) or parts[0].path.name,
        version=version("vehdet-gpu"),
        figures=figures,
        study=study,
        site=site,
        parts=parts,
        classes=CLASSES,
        bounds=CLASS_BOUNDS_M,
        scales=list(_scales(figures, parts)),
        observed=figures.observed_s(),
        map=drawings.trajectory_map(reference, study.drawn),
        gsd=gsd,
        speed_colours=drawings.SPEED_COLOURS,
        arms=arms,
        flows=flows,
        radius=drawings.RADIUS,
        running=running,
        every_speed=every_speed,
        running_bars=drawings.speed_bars(every_speed, max([10, *every_speed])),
        speed_bars={
            gate: drawings.speed_bars([c.speed_mps * KMH for c in figures.crossings if c.gate == gate], top_kmh)
            for gate in figures.gates
        },
        flow_bars={g: drawings.bars([totals[k, g] for k in range(len(edges) - 1)], edges) for g in figures.gates},
        counts=[dict(zip(header, row, strict=True)) for row in counts],
        zones=list(tables.zones(figures))[1:],
    )
    write_text(path, html)


def _number(value: float | None, decimals: int = 0) -> str:
    return "\N{EN DASH}" if value is None else f"{value:,.{decimals}f}"


def _scales(figures: Figures, parts: Sequence[Part]) -> Iterator[str]:
    if (site := figures.study.site) and site.gsd_source:
        yield f"{site.gsd:.3g} m a pixel of the reference picture, from {SITE_SCALES[site.gsd_source]}"
        return
    for source, words in FOOTAGE_SCALES.items():
        if used := [gsd for part in parts if part.summary for gsd in part.summary.scales.get(source, ())]:
            yield " to ".join(dict.fromkeys([f"{min(used):.3g}", f"{max(used):.3g}"])) + f" m a pixel, from {words}"
