"""Identity over time, in a frame of reference that is fixed to the ground."""
