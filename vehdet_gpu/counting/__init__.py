"""Counting vehicles in still pictures."""

from vehdet_gpu.counting.counter import Counter
from vehdet_gpu.counting.settings import CountSettings
from vehdet_gpu.counting.vehicles import Vehicles

__all__ = ["CountSettings", "Counter", "Vehicles"]
