import pytest

from tests.footage import save, traffic

LOSSY = {"crf": "16", "g": "25", "preset": "veryfast", "x264-params": "open-gop=1"}


@pytest.fixture(scope="session")
def flights(tmp_path_factory):
    """A folder with a long video in which the camera climbs past a change of reduction, and two short ones."""
    folder = tmp_path_factory.mktemp("flights")
    (folder / "day 2").mkdir()
    save(folder / "long.mp4", traffic(24, climb=1.1), options=LOSSY)
    save(folder / "short.mp4", traffic())
    save(folder / "day 2" / "short.mkv", traffic(seed=1))
    return folder


@pytest.fixture(scope="session")
def results():
    """Reads what a user sees of a batch's folder."""

    def read(folder):
        files = (path for path in folder.rglob("*") if path.is_file() and ".vehdet-batch" not in path.parts)
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}

    return read
