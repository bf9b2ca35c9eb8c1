"""A GeoJSON collection, written a feature at a time."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain, repeat
from pathlib import Path
from typing import Any

from vehdet_gpu.io.output import whole_text

VERSION = 1


@contextmanager
def feature_writer(path: Path) -> Iterator[Callable[[str, list, dict[str, Any]], None]]:
    """A function of a geometry's type and coordinates, and of its properties."""
    commas = chain([""], repeat(","))

    def write(kind: str, coordinates: list, properties: dict[str, Any]) -> None:
        feature = {"type": "Feature", "geometry": {"type": kind, "coordinates": coordinates}, "properties": properties}
        file.write(f"{next(commas)}\n{json.dumps(feature)}")

    with whole_text(path) as file:
        file.write(f'{{"type": "FeatureCollection", "vehdet_version": {VERSION}, "features": [')
        yield write
        file.write("\n]}\n")
