"""The appearance model."""

from pathlib import Path

BUNDLED = Path(__file__).parents[1] / "models"
