"""Many inputs at once, on this machine or on a Ray cluster, resumed where an earlier run stopped."""

from vehdet_gpu.batch.job import Report, Result, batch

__all__ = ["Report", "Result", "batch"]
