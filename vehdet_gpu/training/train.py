"""From labelled stills to a model: examples, rounds of hard negatives, pruning on a second set, the refiner."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from cpu_reference.layout import Cascade, Refiner
from vehdet_gpu.appearance.model import NO_REFINER, Model
from vehdet_gpu.backends.host import usable_cores
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.pictures.labels import Still
from vehdet_gpu.training import mining
from vehdet_gpu.training.boosting import Sample, Tree, adaboost, error, gradient_boost, prune, to_cascade
from vehdet_gpu.training.clips import ClipMaker
from vehdet_gpu.training.examples import VEHICLE, Example, from_clip, from_still
from vehdet_gpu.training.features import feature_values, random_pool
from vehdet_gpu.training.mining import Mine, picked
from vehdet_gpu.training.recipes import Recipe
from vehdet_gpu.training.refining import Peaks, fit_refiner
from vehdet_gpu.training.searching import scattered, searched
from vehdet_gpu.training.views import ViewMaker

SECOND_SHARE = 0.12  # of the sequences, and of the examples, kept for pruning
MIN_VEHICLES = 10  # in each of the two sets
JOB = 100  # examples made by a worker at a time

Report = Callable[[str, float], None]  # what is being done, and the share of it that is finished


def split(stills: Sequence[Still]) -> tuple[list[Still], list[Still]]:
    """A first and a second set. Frames of a sequence repeat its vehicles, so sequences stay whole if there are two."""
    by_group = len({still.group for still in stills}) > 1
    sizes: Counter = Counter()
    for still in stills:
        sizes[still.group if by_group else still.path] += int(still.usable.sum())
    keys = sorted(sizes, key=str)
    second = set(keys[1 :: round(1 / SECOND_SHARE)])  # spread over the names, and so over the sources
    for key in sorted(keys[1:], key=sizes.__getitem__):
        if sum(sizes[taken] for taken in second) < MIN_VEHICLES:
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
    cascade, refiner = _fit(examples, checks, recipe, seed, report)
    record = {"seed": seed, "recipe": asdict(recipe), "sources": sources}
    return Model(recipe.window, recipe.channels, cascade, refiner, record)


def make_examples(
    stills: Sequence[Still], recipe: Recipe, numbers: range, seed: int, report: Callable[[float], None]
) -> list[Any]:
    """Each an `Example`, or for stills a `View`."""
    jobs = [numbers[start : start + JOB] for start in range(0, len(numbers), JOB)]
    workers = Parallel(min(usable_cores(), len(jobs)), return_as="generator")
    examples: list[Any] = []
    report(0)
    for done, made in enumerate(workers(delayed(_make)(stills, recipe, job, seed) for job in jobs), 1):
        examples += made
        report(done / len(jobs))
    return examples


def _make(stills: Sequence[Still], recipe: Recipe, numbers: range, seed: int) -> list[Any]:
    if recipe.source == "views":
        return list(map(ViewMaker(stills).render, (seed << 32 | number for number in numbers)))
    if recipe.source == "clips":
        maker = ClipMaker(stills)
        return [from_clip(maker.render(seed << 32 | number), recipe.window) for number in numbers]
    return [e for number in numbers for e in from_still(stills[number % len(stills)], recipe.window, (seed, number))]


def _fit(made: list[Any], checks: list[Any], recipe: Recipe, seed: int, report: Report) -> tuple[Cascade, Refiner]:
    """A view has too many windows to keep them all, so it is searched in full only once most can be rejected."""

    def examples(given: list[Any], of_view: Callable[..., Example] = scattered) -> list[Example]:
        if recipe.source == "views":
            seeds = [(seed, number) for number in range(len(given))]
            given = mining.on_all_cores(lambda view, its: of_view(view, recipe.window, seed=its), given, seeds)
        return [example for example in given if len(example.patches)]

    rng = np.random.default_rng(seed)
    pool = random_pool(rng, recipe.pool, recipe.channels)
    first, second = (Mine(examples(given), recipe.channels, rng) for given in (made, checks))
    rounds = _adaboost_rounds if recipe.source == "stills" else _gradient_rounds
    report("boosting", 0)
    for done, trees in enumerate(rounds(first, pool, recipe), 1):
        cascade = prune(trees, pool, second.best_windows(to_cascade(trees, pool)), recipe.selection, recipe.loss)
        if done == recipe.search_after:
            first.examples = examples(made, partial(searched, cascade=cascade))
        first.score(cascade)
        report("boosting", done / len(recipe.rounds))
    return cascade, _refiner(first, recipe, report) if recipe.refiner_epochs else NO_REFINER


def _refiner(first: Mine, recipe: Recipe, report: Report) -> Refiner:
    report("fitting boxes", 0)
    chosen, _ = first.draw(partial(mining.likely_peaks, recipe.window.candidate - 1), recipe.refiner_windows)
    fixes, on_vehicle = (picked((getattr(e, name) for e in first.examples), chosen) for name in ("fixes", "vehicle"))
    peaks = Peaks(first.windows(chosen), picked(first.scores, chosen), on_vehicle >= 0, fixes)
    return fit_refiner(peaks, recipe.refiner_epochs, first.rng, partial(report, "fitting boxes"))


def _adaboost_rounds(mine: Mine, pool: np.ndarray, recipe: Recipe) -> Iterator[list[Tree]]:
    """Each round starts afresh, with the false alarms of the rounds before it added to the negatives."""
    windows = [mine.windows(mine.draw(mining.vehicles, recipe.windows)[0])]
    for count in recipe.rounds:
        windows.append(mine.windows(mine.draw(mining.false_alarms, recipe.windows)[0]))
        values = feature_values(np.concatenate(windows), pool)
        yield adaboost(values, np.arange(values.shape[1]) < len(windows[0]), count, recipe.depth, mine.rng)


def _gradient_rounds(mine: Mine, pool: np.ndarray, recipe: Recipe) -> Iterator[list[Tree]]:
    """Each round adds trees, fitted to the windows that those before it get most wrong."""
    trees: list[Tree] = []
    for count in recipe.rounds:
        chosen, weights = mine.draw(partial(mining.mistakes, recipe.background), recipe.windows)
        is_vehicle, scores = picked((e.labels for e in mine.examples), chosen) == VEHICLE, picked(mine.scores, chosen)
        values = feature_values(mine.windows(chosen), pool)
        sample = Sample(values, is_vehicle, weights / error(scores, is_vehicle), scores)
        trees += gradient_boost(sample, count, recipe.depth, recipe.rate, mine.rng)
        yield trees


def _describe(stills: Sequence[Still]) -> dict[str, Any]:
    return {
        "sequences": sorted({still.group for still in stills}),
        "pictures": len(stills),
        "vehicles": sum(int(still.usable.sum()) for still in stills),
    }
