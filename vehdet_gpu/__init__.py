"""Find moving vehicles in drone and aircraft video."""
