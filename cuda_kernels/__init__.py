"""The CUDA twin of each stage in `cpu_reference`, for a batch of frames, and the CuPy code that launches them."""
