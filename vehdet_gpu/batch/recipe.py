"""What a batch does to each input, and the fingerprints that tell whether a result is still good."""

import hashlib
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from vehdet_gpu.appearance import BUNDLED
from vehdet_gpu.detecting.run import Options
from vehdet_gpu.io.footage.telemetry import telemetry_file
from vehdet_gpu.io.pictures.files import pictures_among
from vehdet_gpu.settings import PRESETS

if TYPE_CHECKING:
    from vehdet_gpu.sites.site import Site


@dataclass(frozen=True)
class Recipe:
    options: Options
    track: bool
    site: Path | None
    suffix: str
    segment_s: float

    @property
    def ending(self) -> str:
        return f".tracks{self.suffix}" if self.track else self.suffix

    def read_site(self) -> "Site | None":
        from vehdet_gpu.sites.site import load_site

        return load_site(self.site) if self.site else None

    def fingerprint(self) -> str:
        """Of all that decides the rows. The backend and the segments do not."""
        options = self.options
        files = options.model or BUNDLED / f"{options.preset}.json", options.settings, self.site
        contents = [file and hashlib.sha256(file.read_bytes()).hexdigest() for file in files]
        return digest(version("vehdet-gpu"), PRESETS[options.preset], options.gsd, options.fps, self.ending, contents)

    def stamp(self, source: Path) -> str:
        """Changes when the footage or its telemetry does, without reading them.

        The time of the last change counts too, since a copy may keep the size and the modification time.
        """
        files = pictures_among(source.iterdir()) if source.is_dir() else [source]
        if not self.options.gsd and source.is_file() and (record := telemetry_file(source)):
            files.append(record)
        facts = zip(files, map(Path.stat, files), strict=True)
        return digest([(file.name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file, stat in facts])


def digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:24]
