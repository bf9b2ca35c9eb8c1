"""Counting vehicles in still pictures."""

from .counter import Counter
from .settings import CountSettings
from .vehicles import Vehicles

__all__ = ["CountSettings", "Counter", "Vehicles"]
