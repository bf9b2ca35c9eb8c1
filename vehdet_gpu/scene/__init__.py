"""A rendered junction in a small town, filmed from a drone, with known truth."""

from vehdet_gpu.scene.scene import Scene

__all__ = ["Scene"]
