import numpy as np
import pytest

from vehdet_gpu.records import Detections


@pytest.fixture(scope="session")
def detections_of():
    """Makes a frame's Detections from rows of x, y, length, width, heading_deg, score."""

    def make(rows, frame=0):
        return Detections(frame, frame / 25, *np.array(rows, float).reshape(-1, 6).T, gsd=0.1)

    return make
