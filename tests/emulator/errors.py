"""The emulator's own finding, and the errors that it raises under CuPy's names."""


class KernelFault(Exception):
    """A kernel or its launch did something that is undefined on a GPU."""


class CompileException(Exception):
    pass


class CUDARuntimeError(RuntimeError):
    pass


class CUDADriverError(RuntimeError):
    pass


class OutOfMemoryError(MemoryError):
    def __init__(self, size: int, total: int, limit: int = 0):
        super().__init__(f"Out of memory allocating {size:,} bytes (allocated so far: {total:,} bytes).")
