"""Accuracy on the labelled clips: as they are, without a GSD, and mirrored, turned, slowed and recompressed."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from vehdet_gpu import Detector
from vehdet_gpu.evaluation.detections import Evaluation, evaluate
from vehdet_gpu.evaluation.results import Results
from vehdet_gpu.evaluation.truth import Truth, read_truth
from vehdet_gpu.scene import Scene

from .clips import LABELLED, Clip, decode, encode, read_clip, rows_where
from .options import parser
from .targets import Targets, row, table

GOALS = {"crossing": (0.97, 0.76), "highway": (0.98, 0.78), "flyover": (0.93, 0.68), "flyover_flown": (0.93, 0.68)}
PRECISION, SCALE_ERROR, UNSCALED_LOSS, VARIANT_LOSS, PAPER_F = 0.98, 0.12, 0.02, 0.03, 0.80


def judge(clip: Clip, truth: Truth, preset: str = "default") -> Evaluation:
    return evaluate(Detector(clip.gsd, preset=preset).run(clip.frames, clip.fps), truth)


def thinned(clip: Clip, truth: Truth, step: int) -> tuple[Clip, Truth]:
    """Every `step`th frame."""
    truth, frames = rows_where(truth, truth.frame % step == 0), clip.frames[::step]
    slower = truth.clip.model_copy(update={"fps": clip.fps / step, "frames": len(frames)})
    return clip._replace(frames=frames, fps=clip.fps / step), replace(truth, frame=truth.frame // step, clip=slower)


def variants(clip: Clip, truth: Truth) -> Iterator[tuple[Clip, Truth]]:
    """Mirrored, turned by 90 degrees, at half the frame rate, and through x264 at CRF 32."""
    (left, top, right, bottom), (height, width) = truth.bounds.T, clip.frames.shape[1:]
    mirrored = np.column_stack([width - 1 - right, top, width - 1 - left, bottom])
    yield clip._replace(frames=clip.frames[:, :, ::-1]), replace(truth, bounds=mirrored)

    upright = truth.clip.model_copy(update={"width": height, "height": width})
    turned = replace(truth, bounds=mirrored[:, [1, 0, 3, 2]], clip=upright)
    yield clip._replace(frames=np.rot90(clip.frames, axes=(1, 2))), turned

    yield thinned(clip, truth, 2)

    with TemporaryDirectory() as folder:
        frames = decode(encode(Path(folder) / "clip.mp4", clip.frames, clip.fps, crf="32", threads="1"))
    yield clip._replace(frames=frames), truth


def heading_errors(scene: Scene) -> np.ndarray:
    """Degrees, for each vehicle found in a rendered scene."""
    results = Results.gather(Detector(scene.gsd).run(scene.frames(), scene.fps))
    found, true = evaluate(results, scene.truth()).hits.T
    headings = np.concatenate([scene.vehicles(k).boxes[:, 4] for k in range(scene.frame_count)])
    return abs((results.boxes[found, 4] - headings[true] + 180) % 360 - 180)


def main() -> None:
    folder, targets = parser(__doc__).parse_args().data / "video", Targets()
    clips = [(read_clip(folder / name), read_truth(folder / name)) for name in LABELLED]

    table("With the GSD given", "clip", "f", "precision", "recall", "N-MODP", "f of the paper preset")
    plain: dict[str, Evaluation] = {}
    for clip, truth in clips:
        e, (f, modp) = plain.setdefault(clip.name, judge(clip, truth)), GOALS[clip.name]
        paper = judge(clip, truth, "paper").f
        figures = targets.at_least(e.f, f), targets.at_least(e.precision, PRECISION), f"{e.recall:.3f}"
        shown = targets.at_least(paper, PAPER_F) if clip.name == "crossing" else f"{paper:.3f}"
        row(clip.name, *figures, targets.at_least(e.n_modp, modp), shown)
    parked = read_clip(folder / "parked")
    false = sum(map(len, Detector(parked.gsd).run(parked.frames, parked.fps)))
    print("\nDetections on parked:", targets.at_most(false, 0, "d"))

    table("Without it", "clip", "true GSD", "found", "error of the median", "f")
    for clip, truth in clips:
        found = list(Detector().run(clip.frames, clip.fps))
        scales = [detections.gsd for detections in found]
        error = targets.at_most(abs(np.median(scales) / clip.gsd - 1), SCALE_ERROR, ".1%")
        shown = targets.at_least(evaluate(found, truth).f, plain[clip.name].f - UNSCALED_LOSS)
        row(clip.name, clip.gsd, f"{min(scales)} to {max(scales)}", error, shown)

    table("f of changed clips", "clip", "mirrored", "turned", "half the rate", "CRF 32")
    for clip, truth in clips:
        least = plain[clip.name].f - VARIANT_LOSS
        row(clip.name, *(targets.at_least(judge(*variant).f, least) for variant in variants(clip, truth)))

    errors = np.concatenate([heading_errors(Scene(seed, seconds=6)) for seed in (1, 2)])
    print("\nHeadings on rendered scenes: median error in degrees", targets.at_most(np.median(errors), 5, ".1f"))
    print("Reversed:", targets.at_most(np.mean(errors > 90), 0.01, ".2%"))
    targets.finish()


if __name__ == "__main__":
    main()
