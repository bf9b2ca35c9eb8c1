"""Starting a site from footage or a still, and the page on which it is drawn."""

import hashlib
from pathlib import Path

import cv2
import numpy as np
from jinja2 import Environment, FileSystemLoader

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.geometry.homography import frame_corners, project, resizing
from vehdet_gpu.io.footage import picture_at
from vehdet_gpu.io.output import check_output, write_text
from vehdet_gpu.io.pictures.files import PICTURE_SUFFIXES
from vehdet_gpu.io.pictures.rasters import Raster, fitted, open_raster
from vehdet_gpu.settings import MIN_FPS, check_gsd
from vehdet_gpu.sites.marks import ControlPoint
from vehdet_gpu.sites.site import Site

MAX_SIDE = 6000  # a larger picture is reduced, to keep the file and the page light
PAGE_MARK = b'<meta name="generator" content="vehdet site">'


def start_site(source: Path, gsd: float | None = None, time_s: float = 0, fps: float | None = None) -> Site:
    """A site with no marks, on a still or on the frame at `time_s`. `gsd` is that of the source."""
    if gsd is not None:
        check_gsd(gsd)
    raster = open_raster(source) if source.suffix.lower() in PICTURE_SUFFIXES else None
    full = raster.overview(MAX_SIDE) if raster else picture_at(source, time_s, fps if time_s else MIN_FPS)
    size = raster.size if raster else (full.shape[1], full.shape[0])
    pixels = cv2.resize(full, fitted(size, MAX_SIDE), interpolation=cv2.INTER_AREA)
    to_source = resizing(pixels.shape, size[::-1])
    gsd = gsd or (raster.gsd if raster else None)
    return Site.from_picture(
        pixels,
        name=source.stem.encode(errors="replace").decode()[:200],
        gsd=gsd and gsd * to_source[0, 0],
        control_points=_control_points(raster, pixels.shape, to_source),
    )


def _control_points(raster: Raster | None, shape: tuple[int, ...], to_source: np.ndarray) -> list[ControlPoint]:
    """A GeoTIFF's own, so that plain photos of the site get map positions too."""
    if not (raster and raster.to_wgs84):
        return []
    pixels = (0.8 * frame_corners(shape) + 0.2 * frame_corners(shape).mean(0)).round()
    places = raster.to_wgs84(project(to_source, pixels)).round(9)
    return [ControlPoint(pixel=p, longitude=lon, latitude=lat) for p, (lon, lat) in zip(pixels, places, strict=True)]


def page_for(site_file: Path) -> Path:
    """Where the page goes. It replaces an earlier one, but no other file."""
    page = site_file.with_suffix(".html")
    check_output(page)
    if page.exists() and PAGE_MARK not in page.read_bytes():
        raise VehdetError(f"cannot write {page}: it exists and is not a drawing page; give the site another name")
    return page


def write_page(site: Site, site_file: Path) -> Path:
    page = page_for(site_file)
    height, width = site.reference.shape[:2]
    # The browser's draft belongs to this state of this file: an edit by hand must not be hidden by an older draft.
    state = repr((site_file.resolve(), site_file.stat().st_mtime_ns))
    templates = Environment(loader=FileSystemLoader(Path(__file__).with_name("page")), autoescape=True)
    text = templates.get_template("page.html").render(
        site=site.model_dump(mode="json", by_alias=True, exclude_none=True),
        file_name=site_file.name,
        draft_key="vehdet-site-" + hashlib.sha256(state.encode()).hexdigest(),
        width=width,
        height=height,
    )
    write_text(page, text)
    return page
