"""`vehdet doctor`."""

import platform

from vehdet_gpu.errors import VehdetError


def doctor() -> None:
    """Say which backends work here, and what to install."""
    from importlib.metadata import version

    from vehdet_gpu.backends import NAMES, probe

    print(f"vehdet {version('vehdet-gpu')}, Python {platform.python_version()}, {platform.platform(terse=True)}")
    working = []
    for name in NAMES:
        problem = probe(name) or probe(name, stills=True)
        print(f"{name:<10}", f"unavailable: {problem}" if problem else "works", flush=True)
        if not problem:
            working.append(name)
    if not working:
        raise VehdetError("no backend works")
    print(f"--backend auto uses {working[0]}")
