"""The parts of a training clip: its ground, its traffic, and the things that move but are no vehicles."""
