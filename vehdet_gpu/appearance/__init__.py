"""The appearance model."""
