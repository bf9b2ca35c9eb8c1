"""A site and its file: one JSON document that holds the marks and the reference picture they are drawn on."""

import base64
import json
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

import cv2
import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.geometry.homography import frame_corners, zoom
from vehdet_gpu.io.documents import Part, load_document
from vehdet_gpu.io.output import write_text
from vehdet_gpu.io.pictures.files import JPEG_URL, jpeg_url
from vehdet_gpu.settings import MAX_GSD, MIN_GSD
from vehdet_gpu.sites import registration
from vehdet_gpu.sites.georeference import MIN_POINTS, Georeference
from vehdet_gpu.sites.marks import Area, ControlPoint, Distance, Gate, Patch, Zone

MAX_FILE_MB = 64
MAX_MARKS = 1000  # of each kind
MAX_SCALE_CONFLICT = 1.15  # between the known distance and the control points
JPEG_QUALITY = 92

Mark = TypeVar("Mark")
Marks = Annotated[tuple[Mark, ...], Field(max_length=MAX_MARKS)]


class Site(Part):
    """Make one with `Site.from_picture` or `load_site`. All positions are pixels of the reference picture."""

    format: Literal["vehdet-site"] = "vehdet-site"
    version: Literal[1] = 1
    name: str = Field("", max_length=200)
    given_gsd: float | None = Field(None, alias="gsd", ge=MIN_GSD)
    distance: Distance | None = None
    control_points: Marks[ControlPoint] = ()
    gates: Marks[Gate] = ()
    zones: Marks[Zone] = ()
    leave_out: Marks[Area] = ()
    car_parks: Marks[Zone] = ()
    roads: Marks[Zone] = ()
    patches: Marks[Patch] = ()
    picture: str = Field(repr=False)  # a data URL, so that the file can be moved or sent alone

    @classmethod
    def from_picture(cls, pixels: np.ndarray, **fields: Any) -> Self:
        """A site on a grey or RGB uint8 picture. `fields` are as in the file."""
        return cls(picture=jpeg_url(pixels, JPEG_QUALITY), **fields)

    @cached_property
    def reference(self) -> np.ndarray:
        """[H, W, 3] uint8 RGB."""
        try:
            data = np.frombuffer(base64.b64decode(self.picture.removeprefix(JPEG_URL), validate=True), np.uint8)
            return cv2.cvtColor(cv2.imdecode(data, cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB)  # type: ignore[arg-type]
        except (ValueError, cv2.error) as error:
            raise ValueError("picture: it must be the JPEG data that 'vehdet site' put there") from error

    @property
    def gsd(self) -> float | None:
        """Metres to a pixel of the reference picture, if the site says."""
        if self.distance:
            return self.distance.metres / self.distance.length
        return self.georeference.gsd if self.georeferenced else self.given_gsd

    @property
    def gsd_source(self) -> str | None:
        """The field that the scale comes from: "distance", "control_points" or "gsd"."""
        if self.distance:
            return "distance"
        return "control_points" if self.georeferenced else "gsd" if self.given_gsd else None

    @property
    def georeferenced(self) -> bool:
        return len(self.control_points) >= MIN_POINTS

    @cached_property
    def georeference(self) -> Georeference:
        return Georeference(self.control_points, self.reference.shape)

    def to_wgs84(self, points: ArrayLike) -> np.ndarray:
        """[..., 2] reference pixels to longitude and latitude. VehdetError unless the site is `georeferenced`."""
        return self.georeference.to_wgs84(points)

    def register(self, picture: np.ndarray) -> np.ndarray:
        """[3, 3] from the pixels of a grey or RGB picture to the reference's. VehdetError if it cannot be trusted."""
        return registration.register(picture, self._features)

    def gsd_of(self, to_site: np.ndarray, shape: tuple[int, ...]) -> float | None:
        """At the centre of a picture of this shape that `register` has laid onto the site, if that has a scale."""
        return self.gsd and self.gsd * zoom(to_site, frame_corners(shape).mean(0))

    @cached_property
    def _features(self) -> registration.Features:
        return registration.Features(self.reference)

    @property
    def places(self) -> tuple[Zone, ...]:
        """Everything that vehicles are counted in. No two have the same name."""
        return self.zones + self.car_parks + self.roads

    def left_out(self, points: ArrayLike) -> np.ndarray:
        """[N] which of [N, 2] reference pixels lie in an area to leave out."""
        points = np.asarray(points, float).reshape(-1, 2)
        return np.any([np.zeros(len(points), bool), *(area.contains(points) for area in self.leave_out)], axis=0)

    def save(self, path: Path) -> None:
        """One mark a line and the picture last, for those who edit it by hand."""

        def text(value: Any) -> str:
            if isinstance(value, list) and value:
                return "[\n    " + ",\n    ".join(map(text, value)) + "\n  ]"
            return json.dumps(value, ensure_ascii=False)

        fields = self.model_dump(mode="json", by_alias=True, exclude_none=True)
        lines = ",\n".join(f'  "{name}": {text(value)}' for name, value in fields.items())
        write_text(path, f"{{\n{lines}\n}}\n")

    def _marks(self, *fields: str) -> Iterator[tuple[str, Any]]:
        return ((f"{field}[{k}]", mark) for field in fields for k, mark in enumerate(getattr(self, field)))

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        for fields in (("gates",), ("zones", "car_parks", "roads")):
            seen: dict[str, str] = {}
            for place, mark in self._marks(*fields):
                if seen.setdefault(mark.name, place) != place:
                    raise ValueError(f"{place}.name: {mark.name!r} is also the name of {seen[mark.name]}")
        height, width = self.reference.shape[:2]
        for place, mark in self._marks("gates", "zones", "leave_out", "car_parks", "roads", "patches"):
            points = np.array([mark.start, mark.end] if isinstance(mark, Gate) else mark.points)
            if (points.max(0) < 0).any() or (points.min(0) > (width, height)).any():
                raise ValueError(f"{place}: it lies outside the reference picture, which is {width} by {height} pixels")
        return self


def load_draft(path: Path | str) -> Site:
    """A site whose scale and control points may still need putting right."""
    return load_document(Path(path), Site, "site file", MAX_FILE_MB)


def load_site(path: Path | str) -> Site:
    """A site, checked in full. A mistake raises VehdetError with the name of its field."""
    site = load_draft(path)
    try:
        check_scale(site)
    except VehdetError as error:
        raise VehdetError(f"{path}: {error}") from error
    return site


def check_scale(site: Site) -> None:
    if (gsd := site.gsd) is None:
        return
    if not MIN_GSD <= gsd <= 10 * MAX_GSD:  # the reference of a large orthophoto is coarser than any usable picture
        raise VehdetError(f"{site.gsd_source}: it makes a pixel {gsd:.3g} m wide; lengths must be in metres")
    if site.georeferenced and max(ratio := site.georeference.gsd / gsd, 1 / ratio) > MAX_SCALE_CONFLICT:
        raise VehdetError(
            f"distance.metres: it makes a pixel {gsd:.3g} m wide, but the control points make it "
            f"{site.georeference.gsd:.3g} m"
        )
