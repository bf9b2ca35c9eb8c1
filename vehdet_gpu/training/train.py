"""From labelled stills to a model: examples, rounds of hard negatives, pruning on a second set, the refiner."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from scipy.ndimage import maximum_filter

from cpu_reference.layout import REJECTED, SCORE_ONE, Cascade

from ..appearance.model import NO_REFINER, Model
from ..backends import loops
from ..backends.host import usable_cores
from ..errors import VehdetError
from ..io.labels import Still
from .boosting import Sample, Tree, adaboost, error, gradient_boost, prune, to_cascade
from .clips import ClipMaker
from .examples import BACKGROUND, VEHICLE, Example, from_clip, from_still
from .features import feature_values, random_pool
from .recipes import Recipe
from .refining import fit_refiner
from .sampling import chances

SECOND_SHARE = 0.15  # of the sequences, and of the examples, kept for pruning
MIN_VEHICLES = 10  # in each of the two sets
JOB = 100  # examples made by a worker at a time

Report = Callable[[str, float], None]  # what is being done, and the share of it that is finished


def split(stills: Sequence[Still]) -> tuple[list[Still], list[Still]]:
    """A first and a second set. Frames of a sequence repeat its vehicles, so sequences stay whole if there are two."""
    by_group = len({still.group for still in stills}) > 1
    sizes: Counter = Counter()
    for still in stills:
        sizes[still.group if by_group else still.path] += int(still.usable.sum())
    second: set = set()
    for key in sorted(sizes, key=lambda key: (sizes[key], str(key)))[:-1]:
        if sum(sizes[taken] for taken in second) < max(SECOND_SHARE * sizes.total(), MIN_VEHICLES):
            second.add(key)
    held = [(still.group if by_group else still.path) in second for still in stills]
    return [s for s, h in zip(stills, held, strict=True) if not h], [s for s, h in zip(stills, held, strict=True) if h]


def train(first: Sequence[Still], second: Sequence[Still], recipe: Recipe, seed: int, report: Report) -> Model:
    sources = {"first": _describe(first), "second": _describe(second)}
    for name, source in sources.items():
        if source["vehicles"] < MIN_VEHICLES:
            raise VehdetError(
                f"the {name} of the two training sets has {source['vehicles']} usable vehicles and needs at least "
                f"{MIN_VEHICLES}: label more pictures"
            )
    examples = make_examples(first, recipe, range(recipe.examples), seed, partial(report, "making examples"))
    numbers = range(recipe.examples, round(recipe.examples * (1 + SECOND_SHARE)) + 1)
    checks = make_examples(second, recipe, numbers, seed, partial(report, "making the second set"))
    cascade, refiner = fit(examples, checks, recipe, seed, report)
    record = {"seed": seed, "recipe": asdict(recipe), "sources": sources}
    return Model(recipe.window, recipe.channels, cascade, refiner, record)


def make_examples(
    stills: Sequence[Still], recipe: Recipe, numbers: range, seed: int, report: Callable[[float], None]
) -> list[Example]:
    jobs = [numbers[start : start + JOB] for start in range(0, len(numbers), JOB)]
    workers = Parallel(min(usable_cores(), len(jobs)), return_as="generator")
    examples: list[Example] = []
    report(0)
    for done, made in enumerate(workers(delayed(_make)(stills, recipe, job, seed) for job in jobs), 1):
        examples += [example for example in made if len(example.patches)]
        report(done / len(jobs))
    return examples


def _make(stills: Sequence[Still], recipe: Recipe, numbers: range, seed: int) -> list[Example]:
    if recipe.motion:
        maker = ClipMaker(stills)
        return [from_clip(maker.render(seed << 32 | number), recipe.window) for number in numbers]
    return [e for number in numbers for e in from_still(stills[number % len(stills)], recipe.window, (seed, number))]


def fit(examples: list[Example], checks: list[Example], recipe: Recipe, seed: int, report: Report) -> tuple[Any, Any]:
    rng, channels = np.random.default_rng(seed), recipe.channels
    pool = random_pool(rng, recipe.pool, channels)
    trees: list[Tree] = []
    scores = [np.zeros(example.labels.shape, np.int32) for example in examples]
    for done, count in enumerate(recipe.rounds):
        report("boosting", done / len(recipe.rounds))
        sample = _hard_sample(rng, examples, scores, pool, recipe)
        trees += gradient_boost(sample, count, recipe.depth, recipe.rate, rng)
        cascade = prune(trees, pool, _best_windows(checks, channels, to_cascade(trees, pool)), recipe.selection)
        scores = _each(partial(_scores, channels, cascade), examples)
    report("boosting", 1)
    if not recipe.refiner_epochs:
        return cascade, NO_REFINER

    report("fitting boxes", 0)
    chosen, _ = _draw(rng, _each(_likely_peaks, examples, scores), recipe.refiner_windows)
    fixes = np.concatenate([example.fixes[mask] for example, mask in zip(examples, chosen, strict=True)])
    windows = _windows(examples, channels, chosen)
    return cascade, fit_refiner(windows, fixes, recipe.refiner_epochs, seed, partial(report, "fitting boxes"))


def _each(function: Callable, *sequences: Iterable) -> list:
    with ThreadPoolExecutor(usable_cores()) as pool:
        return list(pool.map(function, *sequences))


def _hard_sample(rng: np.random.Generator, examples: list[Example], scores: list[np.ndarray], pool: np.ndarray, recipe: Recipe) -> Sample:
    """Windows drawn in proportion to their worth and to how wrong their scores are."""

    def need(example: Example, score: np.ndarray) -> np.ndarray:
        vehicle = example.labels == VEHICLE
        worth = _shared_out(example, vehicle) + (example.labels == BACKGROUND) * np.float32(recipe.background)
        return (worth * (score > REJECTED) * error(score, vehicle)).astype(np.float32)

    chosen, weights = _draw(rng, _each(need, examples, scores), recipe.windows)
    is_vehicle = np.concatenate([e.labels[mask] == VEHICLE for e, mask in zip(examples, chosen, strict=True)])
    score = np.concatenate([score[mask] for score, mask in zip(scores, chosen, strict=True)])
    values = feature_values(_windows(examples, recipe.channels, chosen), pool)
    return Sample(values, is_vehicle, weights / error(score, is_vehicle), score)


def _draw(rng: np.random.Generator, weights: list[np.ndarray], count: int) -> tuple[list[np.ndarray], np.ndarray]:
    """A mask for each example, of about `count` windows in all, and the weight that each of those now stands for."""
    masks = [weight > 0 for weight in weights]
    flat = np.concatenate([weight[mask] for weight, mask in zip(weights, masks, strict=True)] or [[]])
    if not len(flat):
        raise VehdetError("the pictures gave no windows to learn from: check their GSD and labels")
    chance = chances(flat, count)
    drawn = rng.random(len(flat), np.float32) < chance
    for mask, part in zip(masks, np.split(drawn, np.cumsum([mask.sum() for mask in masks])), strict=False):
        mask[mask] = part
    return masks, flat[drawn] / chance[drawn]


def _windows(examples: list[Example], channels: int, masks: list[np.ndarray]) -> np.ndarray:
    return np.concatenate(_each(lambda example, mask: example.windows(channels, mask), examples, masks))


def _shared_out(example: Example, mask: np.ndarray) -> np.ndarray:
    """Weights that give each vehicle the same say, in however many patches it shows."""
    windows = np.bincount(example.vehicle[mask], minlength=example.vehicle.max() + 2)
    return (mask / np.maximum(windows[example.vehicle], 1)).astype(np.float32)


def _scores(channels: int, cascade: Cascade, example: Example) -> np.ndarray:
    return loops.score_windows(example.cells(channels), cascade)


def _likely_peaks(example: Example, scores: np.ndarray) -> np.ndarray:
    """Weights for the windows that the refiner will be given: those near a vehicle that score about the best."""
    behind = (maximum_filter(scores, (1, 3, 3)) - scores) / SCORE_ONE
    return _shared_out(example, (example.vehicle >= 0) & (scores > REJECTED) & (behind < 2))


def _best_windows(examples: list[Example], channels: int, cascade: Cascade) -> np.ndarray:
    """The best-scoring window of each vehicle: the one that pruning must not lose."""

    def best(example: Example) -> np.ndarray:
        scores, mask = _scores(channels, cascade, example).ravel(), np.zeros(example.labels.shape, bool)
        fitting = np.flatnonzero(example.labels == VEHICLE)
        fitting = fitting[np.argsort(-scores[fitting], kind="stable")]
        mask.flat[fitting[np.unique(example.vehicle.flat[fitting], return_index=True)[1]]] = True
        return example.windows(channels, mask)

    return np.concatenate(_each(best, examples))


def _describe(stills: Sequence[Still]) -> dict[str, Any]:
    return {
        "sequences": sorted({still.group for still in stills}),
        "pictures": len(stills),
        "vehicles": sum(int(still.usable.sum()) for still in stills),
    }
