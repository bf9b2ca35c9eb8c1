import json
from itertools import islice

import pytest

from vehdet_gpu import open_footage


@pytest.fixture(scope="session")
def real_frames(shared):
    """Five frames of a clip, a comparison apart, cut to a window. With their GSD and spacing."""

    def read(name, window):
        folder = shared / "data" / "video" / name
        facts = json.loads((folder / "clip.json").read_text())
        frames = islice(open_footage(folder / "video.mp4").frames(), 40, 65, 5)
        return [frame.pixels[window].copy() for frame in frames], facts["gsd"], 5 / facts["fps"]

    return read
