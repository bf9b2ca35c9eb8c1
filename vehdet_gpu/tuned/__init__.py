"""The settings file that `vehdet tune` writes and the other commands take."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from pydantic import Field, model_validator

from vehdet_gpu.appearance.model import Model
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.documents import Part, load_document
from vehdet_gpu.io.output import write_text
from vehdet_gpu.settings import Settings
from vehdet_gpu.tuned.boundary import Boundary
from vehdet_gpu.tuned.parameters import MAX_THRESHOLD, THRESHOLD, TRIED, Values

MAX_FILE_MB = 1

Chosen = TypeVar("Chosen", bound=Any)


class Tuned(Part):
    """Values that replace the defaults of one detector. What the file leaves out keeps its default."""

    format: Literal["vehdet-settings"] = "vehdet-settings"
    version: Literal[1] = 1
    detector: Literal["video", "boosted", "hough"]
    model: str | None = None  # the fingerprint of the model whose scores the threshold is for
    parameters: Values
    formations: Boundary | None = None
    record: dict[str, Any] = Field(default_factory=dict)  # what it was tuned on, and the risks; never read

    def video(self, settings: Settings, model: Model) -> tuple[Settings, Model]:
        if self.detector != "video":
            raise VehdetError(f"these settings were tuned on stills, for --method {self.detector}: tune on a clip")
        self.check_model(model)
        values = dict(self.parameters)
        window = replace(model.window, threshold=values.pop(THRESHOLD, model.window.threshold))
        return with_values(settings, values), replace(model, window=window)

    def stills(self, settings: Chosen) -> Chosen:
        """The settings of `vehdet count` with these values."""
        if self.detector == "video":
            raise VehdetError("these settings were tuned on a clip: for stills, tune on labelled pictures")
        if self.detector != settings.method:
            raise VehdetError(f"these settings were tuned for --method {self.detector}")
        return with_values(settings, self.parameters)

    def check_model(self, model: Model | None) -> None:
        if model and self.model not in (None, fingerprint(model)):
            raise VehdetError("these settings were tuned for another model: use that one, or run 'vehdet tune' again")

    def save(self, path: Path) -> None:
        write_text(path, self.model_dump_json(indent=2, exclude_none=True) + "\n")

    @model_validator(mode="after")
    def _within_range(self) -> Self:
        ranges = {THRESHOLD: (-MAX_THRESHOLD, MAX_THRESHOLD), **TRIED[self.detector]}
        for name, value in self.parameters.items():
            if name not in ranges:
                raise ValueError(f"parameters.{name}: {self.detector} has only {', '.join(ranges)}")
            tried = ranges[name]
            whole = name != THRESHOLD and isinstance(tried[0], int)
            if not tried[0] <= value <= tried[-1] or (whole and value % 1):
                kind = "a whole number " if whole else ""
                raise ValueError(f"parameters.{name}: it must be {kind}from {tried[0]:g} to {tried[-1]:g}")
        return self


def load_tuned(path: Path | str) -> Tuned:
    return load_document(Path(path), Tuned, "settings file", MAX_FILE_MB)


def with_values(settings: Chosen, values: Values) -> Chosen:
    """A frozen dataclass with some fields replaced. Those declared as whole numbers stay whole."""
    whole = {name for name, field in settings.__dataclass_fields__.items() if field.type in (int, "int")}
    return replace(settings, **{name: round(value) if name in whole else value for name, value in values.items()})


def fingerprint(model: Model) -> str:
    return hashlib.sha256(str(model.cascade.leaves.tolist()).encode()).hexdigest()[:12]
