import numpy as np
import pytest

from vehdet_gpu.counting import Vehicles
from vehdet_gpu.counting.company import ALONE, in_company
from vehdet_gpu.io.pictures.labels import read_stills


@pytest.mark.parametrize(
    ("x", "heading", "score", "vouches"),
    [(26, 5, 6, True), (26, 175, 6, True), (26, 50, 6, False), (26, 5, 1, False), (120, 5, 6, False)],
)
def test_only_a_sure_near_and_parallel_neighbour_vouches(x, heading, score, vouches):
    pair = Vehicles(np.array([(0, 0, 45, 18, 5), (x, 0, 45, 18, heading)], float), np.array([0.0, score]))
    assert in_company(pair, (0.1, 0.1)).score.tolist() == [score - ALONE, 0 if vouches else -ALONE]


def test_real_streets(shared, counter):
    real = found = 0
    for still in read_stills(shared / "data/stills/train/minsk")[::4]:
        apart = np.linalg.norm(counter.find(still.grey(), still.gsd).centres[:, None] - still.boxes[:, :2], axis=2)
        real, found = real + (apart.min(1, initial=99) * still.gsd < 2.5).sum(), found + len(apart)
    assert real > 0.72 * found > 100
