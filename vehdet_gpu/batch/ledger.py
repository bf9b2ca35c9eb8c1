"""Which result belongs to which input, and what it was made from. SQLite keeps it whole through any crash."""

import json
import os
import sqlite3
import unicodedata
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from vehdet_gpu.batch.inputs import Input
from vehdet_gpu.batch.recipe import digest
from vehdet_gpu.errors import VehdetError

STATE = ".vehdet-batch"
VERSION = 1
MAX_STEM = 220  # bytes, of the 255 that a file name may have


class Ledger:
    """One entry for each input and kind of result: its `source`, its `name`, and what `record` was told."""

    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self._folder, self._database = folder, database
        self.entries = {key: json.loads(entry) for key, entry in database.execute("SELECT key, entry FROM entries")}
        self._taken = {_folded(entry["name"]) for entry in self.entries.values()}

    def claim(self, inputs: list[Input], ending: str) -> list[str]:
        """The key of each input's entry. A new one gets a name that no other input and no other file has."""
        keys = [digest(os.path.realpath(each.source), ending) for each in inputs]
        with self._database:
            for key, (source, wish) in zip(keys, inputs, strict=True):
                if key not in self.entries:
                    name = next(name for name in _names(wish, key, ending) if self._is_free(name))
                    self._taken.add(_folded(name))
                    self._store(key, {"source": str(source), "name": name})
        return keys

    def record(self, key: str, **facts: Any) -> None:
        """Replace what is known of a result."""
        with self._database:
            self._store(key, {name: self.entries[key][name] for name in ("source", "name")} | facts)

    def record_failure(self, key: str, failure: str | None) -> None:
        """An earlier result stays vouched for: the fault may be a mistyped option or an unplugged drive."""
        if self.entries[key].get("failure") != failure:
            self.record(key, **self.entries[key] | {"failure": failure})

    def _store(self, key: str, entry: dict[str, Any]) -> None:
        self._database.execute("REPLACE INTO entries VALUES (?, ?)", (key, json.dumps(entry)))
        self.entries[key] = entry

    def _is_free(self, name: str) -> bool:
        return _folded(name) not in self._taken and not os.path.lexists(self._folder / name)


@contextmanager
def open_ledger(folder: Path) -> Iterator[Ledger]:
    """Held by one batch at a time. The lock goes with the process, however that ends."""
    path = folder / STATE / "ledger.sqlite"
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=1)) as database:
            database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
            if database.execute("PRAGMA user_version").fetchone()[0] > VERSION:
                raise VehdetError(f"{folder} is from a later version: upgrade vehdet-gpu, or give another folder")
            database.executescript(
                f"CREATE TABLE IF NOT EXISTS entries (key PRIMARY KEY, entry); PRAGMA user_version = {VERSION}"
            )
            yield Ledger(folder, database)
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise VehdetError(f"another batch is writing to {folder}") from error
        raise VehdetError(f"cannot use {path}: {error}") from error


def _names(wish: Path, key: str, ending: str) -> Iterator[str]:
    stem = (wish.parent / wish.name.encode(errors="replace")[:MAX_STEM].decode(errors="ignore")).as_posix()
    yield stem + ending
    yield from (f"{stem}-{digest(key, attempt)[:6]}{ending}" for attempt in count())


def _folded(name: str) -> str:
    """As file systems that ignore letter case compare names."""
    return unicodedata.normalize("NFC", name).casefold()
