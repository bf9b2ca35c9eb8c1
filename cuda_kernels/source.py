"""The kernels as one program, headed by the constants and records that Python defines."""

from functools import cache
from pathlib import Path

import numpy as np

from cpu_reference import layout

THREADS = 128  # of a block, unless a kernel says otherwise
WARPS = THREADS // 32
WIDE = 512  # threads of a block that has a whole frame to itself
TILE = 32  # side of the square of a pyramid that a block makes
GROUP = 8  # peaks that a block refines together

JOB = np.dtype(
    [
        ("pixels", "u8"),  # the frame's address
        ("row_stride", "i8"),
        ("column_stride", "i8"),
        ("colour_stride", "i8"),  # 0 for grey
        ("video_range", "i4"),  # black is 16 and white 235
        ("factor", "i4"),
        ("width", "i4"),  # once reduced; 0 fills a batch with a job that does nothing
        ("height", "i4"),
        ("rows", "i4", layout.HOPS + 2),  # its place in the batch, then in the ring, and those of its history
        ("limits", layout.LIMITS),
    ],
    align=True,
)
NODE = np.dtype([("corners", "u2", 4), ("threshold", "i4")], align=True)  # as offsets into a patch's integral images

OPTIONS = ("--fmad=false", "--std=c++17")
FILES = (
    *("rows.cuh", "formulas.cuh", "blocks.cuh", "rows.cu", "pyramid.cu", "features.cu", "flow.cu", "camera.cu"),
    *("clusters.cu", "grid.cu", "patches.cu", "cascade.cu", "peaks.cu", "boxes.cu"),
)
_C_TYPES = {"i4": "int", "i8": "long long", "u2": "unsigned short", "u8": "unsigned long long", "f8": "double"}


@cache
def program() -> str:
    named = {name: value for name, value in {**vars(layout), **globals()}.items() if name.isupper()}
    records = {value: name.capitalize() for name, value in named.items() if isinstance(value, np.dtype)}
    defines = [f"#define {name} ({value!r})" for name, value in named.items() if isinstance(value, int | float)]
    files = [f'#line 1 "{name}"\n{Path(__file__).with_name(name).read_text(encoding="utf-8")}' for name in FILES]
    return "\n".join([*defines, *(_struct(record, records) for record in records), *files])


def _struct(record: np.dtype, names: dict[np.dtype, str]) -> str:
    fields = ((name, record[name].base, record[name].shape) for name in record.names or ())
    members = "".join(
        f"{names.get(kind) or _C_TYPES[kind.str[1:]]} {name}{''.join(f'[{size}]' for size in shape)}; "
        for name, kind, shape in fields
    )
    return f"struct {names[record]} {{ {members}}};\nstatic_assert(sizeof({names[record]}) == {record.itemsize});"
