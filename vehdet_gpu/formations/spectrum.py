"""The two measures of the spectral test, for impulses along a line."""

from typing import NamedTuple

import numpy as np

WINDOW = (1 / 1.4, 1.33)  # the compliance window, in expected frequencies: under an octave, so it holds one peak
HARMONICS = np.array([2 / 3, 1 / 3])  # weights of the base and the second; parking is too loose to show a third
FREQUENCIES = 96
MIN_VEHICLES, MAX_VEHICLES = 3, 40  # in one line; over more, a slow change of spacing smears the peak


class Peak(NamedTuple):
    stretch: slice  # of the impulses
    spacing: float
    measures: np.ndarray  # [2] ln K_a, ln K_r


def strongest_peak(places: np.ndarray, expected: float) -> Peak:
    """Of all stretches of at least MIN_VEHICLES rising `places`, the one with the highest peak in the window.

    K_a is the peak's magnitude over the root of the number of spacings in the stretch: about 1 for vehicles at
    random, and the root of their number for a perfect row. K_r is the peak over the median in the window.
    """
    frequencies = np.linspace(*WINDOW, FREQUENCIES) / expected
    phases = places[:, None, None] * frequencies[:, None] * np.arange(1, len(HARMONICS) + 1)
    sums = np.cumsum(np.pad(np.exp(-2j * np.pi * phases), [(1, 0), (0, 0), (0, 0)]), axis=0)
    best = (0.0, 0, 0, np.ones(FREQUENCIES))
    for count in range(MIN_VEHICLES, len(places) + 1):
        spacings = (places[count - 1 :] - places[: 1 - count])[:, None] * frequencies + 1
        magnitude = abs(sums[count:] - sums[:-count]) @ HARMONICS / np.sqrt(np.maximum(spacings, count))
        first = int(magnitude.max(1).argmax())
        if magnitude[first].max() > best[0]:
            best = (magnitude[first].max(), first, count, magnitude[first])
    peak, first, count, spectrum = best
    measures = np.log([peak, peak / np.median(spectrum)])
    return Peak(slice(first, first + count), 1 / frequencies[spectrum.argmax()], measures)
