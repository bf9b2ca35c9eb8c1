"""Training a model from labelled stills."""
