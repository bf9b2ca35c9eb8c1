"""Versioned JSON files that people also edit by hand: a mistake is reported with its field."""

import difflib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.output import check_output


class Part(BaseModel):
    """Any object in such a file. A misspelt field is refused, since leaving it out would change the result."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, str_strip_whitespace=True)


Document = TypeVar("Document", bound=Part)


def load_document(path: Path, kind: type[Document], noun: str, max_mb: float) -> Document:
    """The checked file. `kind` has the fields `format` and `version`, whose defaults are the ones that can be read."""
    try:
        if path.stat().st_size > max_mb * 2**20:
            raise VehdetError(f"{path} is not a {noun}: it is over the limit of {max_mb:g} MB")
        content = json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
    except OSError as error:
        raise VehdetError(f"cannot read the {noun} {path}: {error.strerror}") from error
    except json.JSONDecodeError as error:
        raise VehdetError(
            f"{path} is not valid JSON: line {error.lineno}, column {error.colno}: {error.msg}"
        ) from error
    except (UnicodeError, RecursionError) as error:
        raise VehdetError(f"{path} is not a {noun}: it must be JSON, saved as UTF-8") from error
    except ValueError as error:
        raise VehdetError(f"{path}: {error}") from error

    name, version = (kind.model_fields[field].default for field in ("format", "version"))
    if not isinstance(content, dict) or content.get("format") != name:
        raise VehdetError(f'{path} is not a {noun}: format must be "{name}"')
    if (found := content.get("version")) != version:
        newer = isinstance(found, int) and found > version
        raise VehdetError(
            f"{path}: version: " + (f"upgrade vehdet-gpu to read {found}" if newer else f"must be {version}")
        )
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        raise VehdetError(f"{path}: {explain(error, kind)}") from error


def check_replaceable(path: Path, load: Callable[[Path], object], command: str) -> None:
    """Sites, models and settings all end in .json. A command replaces only a file of the kind that it makes."""
    check_output(path, [".json"])
    try:
        if path.exists() and path.stat().st_size:
            load(path)
    except VehdetError as error:
        raise VehdetError(f"cannot write {path}: it exists and is not a file from 'vehdet {command}'") from error


def explain(error: ValidationError, kind: type[Part]) -> str:
    """The first mistake, as `gates[0].start: ...`. A misspelt field is named before the one that it leaves missing."""
    first = min(error.errors(), key=lambda mistake: mistake["type"] != "extra_forbidden")
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in first["loc"]).removeprefix(".")
    message = first["msg"].removeprefix("Value error, ")
    if first["type"] == "extra_forbidden":
        schema = kind.model_json_schema()
        known = {name for part in (schema, *schema.get("$defs", {}).values()) for name in part.get("properties", ())}
        near = difflib.get_close_matches(str(first["loc"][-1]), known - {first["loc"][-1]}, n=1, cutoff=0.75)
        message = "there is no such field" + (f"; did you mean {near[0]}?" if near else "")
    return f"{place}: {message[0].lower()}{message[1:]}" if place else message


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            raise ValueError(f"{name}: this field is given twice")
        fields[name] = value
    return fields
