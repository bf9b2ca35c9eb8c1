"""The flight record that DJI drones save beside a video as subtitles, and the scale that follows from it."""

import math
import os
import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

TYPICAL_FOCAL_MM = 24.0
FRAME_WIDTH_MM = 35.0  # video spans the sensor's width, whose 35 mm equivalent is 34.6 at 4:3 and 36 at 3:2
MIN_HEIGHT_M = 5.0
MAX_TILT_DEG = 30.0  # from straight down; beyond this no one scale fits the picture
MAX_AGE_S = 2.0  # how far from a record its values still hold
METRES_PER_FOOT = 0.3048

_NUMBER = r"\s*+[:=(]?\s*+([-+]?\d{1,6}(?:\.\d+)?)"
_CUE = re.compile(r"(\d{1,3}):(\d\d):(\d\d(?:[,.]\d+)?)\s*-->.*")
# In order of trust: `altitude` is above sea level on some models.
_HEIGHTS = [re.compile(rf"\b{name}{_NUMBER}\s*(ft)?") for name in ("rel_alt", "h", "barometer", "altitude")]
_FOCAL = re.compile(f"focal_len{_NUMBER}")
_ZOOM = re.compile(f"dzoom(?:_ratio)?{_NUMBER}")
_PITCH = re.compile(rf"(?:gb_pitch|g\.pry){_NUMBER}")
_CLOCK = re.compile(r"(\d{4})[-.](\d\d?)[-.](\d\d?)\s+(\d\d?):(\d\d):(\d\d)(?:[.,](\d{3}))?")


@dataclass(frozen=True)
class Telemetry:
    """One entry a record, in order of time. NaN stands for a value that the record lacks."""

    path: Path
    time_s: np.ndarray  # [N] since the start of the video
    height_m: np.ndarray  # [N] above take-off
    focal_mm: np.ndarray  # [N] 35 mm equivalent
    zoom: np.ndarray  # [N] digital
    pitch_deg: np.ndarray  # [N] of the gimbal; -90 is straight down

    def gsd(self, time_s: float, width: int, height: int) -> float | None:
        """Metres per pixel at the centre of a frame, or None if the record gives no usable figure for that moment."""
        after = int(np.searchsorted(self.time_s, time_s))
        if not any(abs(self.time_s[max(after - 1, 0) : after + 1] - time_s) <= MAX_AGE_S):
            return None

        def now(values: np.ndarray, otherwise: float) -> float:
            value = float(np.interp(time_s, self.time_s, values))
            return otherwise if math.isnan(value) else value

        height_m, tilt_deg = now(self.height_m, 0), abs(now(self.pitch_deg, -90) + 90)
        if height_m < MIN_HEIGHT_M or tilt_deg > MAX_TILT_DEG:
            return None
        focal_px = now(self.focal_mm, TYPICAL_FOCAL_MM) * now(self.zoom, 1) / FRAME_WIDTH_MM * max(width, height)
        return height_m / math.cos(math.radians(tilt_deg)) / focal_px

    def why_unused(self, width: int, height: int) -> str:
        """For a run that took its scale from elsewhere."""
        if not len(self.time_s):
            return "it is not subtitles, saved as UTF-8"
        if np.isnan(self.height_m).all():
            return "it gives no height"
        if gsd := next(filter(None, (self.gsd(time_s, width, height) for time_s in np.unique(self.time_s.round()))), 0):
            return f"its height makes a pixel {gsd:.3g} m, which does not fit the size of the vehicles"
        return f"the camera is below {MIN_HEIGHT_M:g} m, or over {MAX_TILT_DEG:g} degrees from straight down"


def telemetry_file(video: Path) -> Path | None:
    """The `.SRT` file of the same name as `video`, in any letter case, or None if there is none."""
    name = f"{video.stem}.srt".casefold()
    with os.scandir(video.parent) as entries:
        files = [video.with_name(entry.name) for entry in entries if entry.name.casefold() == name and entry.is_file()]
    return min(files, key=lambda file: (file.stem != video.stem, file), default=None)


def read_telemetry(video: Path) -> Telemetry | None:
    if not (path := telemetry_file(video)):
        return None
    parts = _CUE.split(path.read_text(encoding="utf-8-sig", errors="replace").lower())
    records = [
        (int(hours) * 3600 + int(minutes) * 60 + float(seconds.replace(",", ".")), *_values(text))
        for hours, minutes, seconds, text in zip(parts[1::4], parts[2::4], parts[3::4], parts[4::4], strict=True)
    ]
    return Telemetry(path, *np.array(sorted(records)).reshape(-1, 5).T.copy())


def _values(text: str) -> tuple[float, float, float, float]:
    """Height, focal length, zoom and pitch."""
    height = next(filter(None, (pattern.search(text) for pattern in _HEIGHTS)), None)
    focal, zoom, pitch = _FOCAL.search(text), _ZOOM.search(text), _PITCH.search(text)
    return (
        float(height[1]) * (METRES_PER_FOOT if height[2] else 1) if height else math.nan,
        _scaled(focal, 10),
        _scaled(zoom, 10_000),
        float(pitch[1]) if pitch else math.nan,
    )


def _scaled(match: re.Match[str] | None, unit: int) -> float:
    """Some models write fixed point: `240` for 24.00 mm, `10000` for a zoom of 1.00."""
    if match is None or (value := float(match[1])) <= 0:
        return math.nan
    return value / unit if "." not in match[1] and value >= 100 else value


def read_clock(video: Path) -> datetime | None:
    """The local time of a video's first frame, from its flight record."""
    if not (record := read_telemetry(video)) or not len(record.time_s):
        return None
    with record.path.open(encoding="utf-8-sig", errors="replace") as file:
        found = _CLOCK.search(file.read(2000))
    if not found:
        return None
    year, month, day, hour, minute, second, milliseconds = map(int, found.groups("0"))
    try:
        stamp = datetime(year, month, day, hour, minute, second, 1000 * milliseconds)
    except ValueError:
        return None
    return stamp - timedelta(seconds=float(record.time_s[0]))
