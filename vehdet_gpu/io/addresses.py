"""The addresses of live streams, which often hold a password."""

import re
from pathlib import Path

from vehdet_gpu.errors import VehdetError

_ADDRESS = re.compile(r"([a-z][a-z0-9+]+):/+(.*)", re.I | re.S)  # `Path` leaves one slash of the two


def is_address(source: Path | str) -> bool:
    return bool(_ADDRESS.fullmatch(str(source).strip().replace("\\", "/")))


def refuse_address(source: Path) -> None:
    if is_address(source):
        raise VehdetError(f"{without_secrets(str(source))} is a stream, which only 'detect' and 'track' can read")


def without_secrets(address: str) -> str:
    """The scheme, host and port alone: cameras also take passwords and keys in the path and the query."""
    found = _ADDRESS.fullmatch(address.strip().replace("\\", "/"))
    if not found:
        return "..."
    login, _, place = found[2].rpartition("@")
    host = re.match(r"(\[[\w:]+\]|[\w.-]*)(:\d{1,5})?(?=[/?]|$)", place)
    # A slash before the last @ leaves it open which side of it the password is on.
    return f"{found[1]}://{host[0] if host and not re.search('[/?]', login) else '...'}"
