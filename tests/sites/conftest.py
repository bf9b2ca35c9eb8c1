import cv2
import numpy as np
import pytest


@pytest.fixture(scope="session")
def ground():
    """A grey picture with detail everywhere, from a seed."""

    def make(seed, shape=(360, 480)):
        noise = np.random.default_rng(seed).normal(size=shape).astype(np.float32)
        return cv2.normalize(cv2.GaussianBlur(noise, None, 2.5), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)

    return make
