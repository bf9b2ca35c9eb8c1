"""Vectors of integers for Numba, as portable LLVM vector code.

Numba vectorises long loops, but the hot code here works on 8x8 blocks and short rows. A `Vector` holds such a
block in registers and has the usual operators; a scalar operand stands for a vector of it. Lanes of 8 bits are
unsigned and wider ones signed. Comparisons give -1 or 0 in each lane. Nothing checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_model

I8, I32, I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)


class Vector(types.Type):
    def __init__(self, lanes: int, bits: int) -> None:
        self.lanes, self.bits = lanes, bits
        self.llvm = ir.VectorType(ir.IntType(bits), lanes)
        super().__init__(f"Vector({lanes}, {bits})")

    def __reduce__(self) -> tuple:
        return Vector, (self.lanes, self.bits)


@register_model(Vector)
class VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, kind.llvm)


def _shuffle(builder: Any, a: Any, b: Any, order: Any) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(I32, len(order)), list(order)))


def _spread(context: Any, builder: Any, value: Any, kind: Any, to: Vector) -> Any:
    if isinstance(kind, Vector):
        return value
    lane = context.cast(builder, value, kind, types.Integer.from_bitwidth(to.bits))
    first = builder.insert_element(ir.Constant(to.llvm, None), lane, I32(0))
    return _shuffle(builder, first, first, [0] * to.lanes)


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any, to: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), to.as_pointer())


def _compare(builder: Any, how: str, a: Any, b: Any) -> Any:
    return (builder.icmp_unsigned if a.type.element == I8 else builder.icmp_signed)(how, a, b)


def _resize(builder: Any, value: Any, to: Any) -> Any:
    have, want = value.type.element.width, to.element.width
    if have == want:
        return value
    return (builder.trunc if have > want else builder.zext if have == 8 else builder.sext)(value, to)


def _define(function: Callable, emit: Callable) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        kind = a if isinstance(a, Vector) else b

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            both = zip(args, signature.args, strict=True)
            return emit(builder, *(_spread(context, builder, value, given, kind) for value, given in both))

        return kind(a, b), generate

    def implementation(a: Any, b: Any) -> Any:
        return apply(a, b)

    @overload(function)
    def _(a: Any, b: Any) -> Any:
        mixed = isinstance(a, Vector) and isinstance(b, Vector) and a != b
        if (isinstance(a, Vector) or isinstance(b, Vector)) and not mixed:
            return implementation
        return None


def lesser(a: Any, b: Any) -> Any:
    """The smaller value in each lane."""


def greater(a: Any, b: Any) -> Any:
    """The larger value in each lane."""


_define(operator.add, lambda builder, a, b: builder.add(a, b))
_define(operator.sub, lambda builder, a, b: builder.sub(a, b))
_define(operator.mul, lambda builder, a, b: builder.mul(a, b))
_define(operator.and_, lambda builder, a, b: builder.and_(a, b))
_define(operator.xor, lambda builder, a, b: builder.xor(a, b))
_define(operator.rshift, lambda builder, a, b: builder.ashr(a, b))
_define(operator.gt, lambda builder, a, b: builder.sext(_compare(builder, ">", a, b), a.type))
_define(operator.eq, lambda builder, a, b: builder.sext(_compare(builder, "==", a, b), a.type))
_define(lesser, lambda builder, a, b: builder.select(_compare(builder, "<", a, b), a, b))
_define(greater, lambda builder, a, b: builder.select(_compare(builder, ">", a, b), a, b))


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """`lanes` neighbouring items of a contiguous array, from a flat index."""
    kind = Vector(lanes.literal_value, array.dtype.bitwidth)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, args[0], args[1], kind.llvm), align=1)

    return kind(array, types.intp, lanes), generate


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write a vector at a flat index, cut or widened to the array's type."""
    kind = Vector(vector.lanes, array.dtype.bitwidth).llvm

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, array, args[0], args[1], kind)
        builder.store(_resize(builder, args[2], kind), address, align=1)

    return types.none(array, types.intp, vector), generate


@intrinsic
def load_rows(_: Any, image: Any, index: Any, pitch: Any) -> Any:
    """Eight rows of eight bytes, `pitch` apart."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        rows = ir.Constant(ir.VectorType(I64, 8), None)
        for row in range(8):
            at = builder.add(args[1], builder.mul(args[2], I64(row)))
            word = builder.load(_address(context, builder, image, args[0], at, I64), align=1)
            rows = builder.insert_element(rows, word, I32(row))
        return builder.bitcast(rows, Vector(64, 8).llvm)

    return Vector(64, 8)(image, types.intp, types.intp), generate


@intrinsic
def gather(_: Any, image: Any, indices: Any) -> Any:
    """For each lane, the four bytes at that flat index, as one little-endian word."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        words = ir.Constant(indices.llvm, None)
        for lane in range(indices.lanes):
            at = builder.zext(builder.extract_element(args[1], I32(lane)), I64)
            word = builder.load(_address(context, builder, image, args[0], at, I32), align=1)
            words = builder.insert_element(words, word, I32(lane))
        return words

    return indices(image, indices), generate


@intrinsic(prefer_literal=True)
def widen(_: Any, vector: Any, bits: Any) -> Any:
    kind = Vector(vector.lanes, bits.literal_value)
    return kind(vector, bits), lambda context, builder, signature, args: _resize(builder, args[0], kind.llvm)


@intrinsic(prefer_literal=True)
def ramp(_: Any, lanes: Any) -> Any:
    """0, 1, 2 and so on."""
    kind = Vector(lanes.literal_value, 32)
    return kind(lanes), lambda *_: ir.Constant(kind.llvm, list(range(kind.lanes)))


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes, which must fit 32 bits."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = _resize(builder, args[0], Vector(vector.lanes, 32).llvm)
        return builder.sext(_call(builder, f"llvm.vector.reduce.add.v{vector.lanes}i32", I32, wide), I64)

    return types.int64(vector), generate


@intrinsic
def pool(_: Any, vector: Any) -> Any:
    """Take the vector as two rows, and sum each 2x2 square."""
    half = vector.lanes // 2

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        top, bottom = (_shuffle(builder, args[0], args[0], range(start, start + half)) for start in (0, half))
        rows = builder.add(top, bottom)
        return builder.add(*(_shuffle(builder, rows, rows, range(start, half, 2)) for start in (0, 1)))

    return Vector(half // 2, vector.bits)(vector), generate


@intrinsic
def pair_products(_: Any, vector: Any, pair: Any) -> Any:
    """For each two 16-bit lanes, their dot product with the pair. Most processors have one instruction for it."""
    kind = Vector(vector.lanes // 2, 32)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide, repeated = Vector(vector.lanes, 32).llvm, _shuffle(builder, args[1], args[1], [0, 1] * kind.lanes)
        terms = builder.mul(builder.sext(args[0], wide), builder.sext(repeated, wide))
        return builder.add(*(_shuffle(builder, terms, terms, range(start, vector.lanes, 2)) for start in (0, 1)))

    return kind(vector, pair), generate


@intrinsic
def running_sum(_: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value, zero, n = args[0], ir.Constant(vector.llvm, None), vector.lanes
        for power in range(n.bit_length() - 1):
            value = builder.add(value, _shuffle(builder, zero, value, range(n - 2**power, 2 * n - 2**power)))
        return value

    return vector(vector), generate


@intrinsic
def root(_: Any, vector: Any) -> Any:
    """The square root, rounded down. Exact below 2**24."""
    floats = ir.VectorType(ir.FloatType(), vector.lanes)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = _call(builder, f"llvm.sqrt.v{vector.lanes}f32", floats, builder.sitofp(args[0], floats))
        return builder.fptosi(value, vector.llvm)

    return vector(vector), generate


@intrinsic
def quotient(_: Any, a: Any, b: Any) -> Any:
    """a // b, for a from 0 to 2**20 and positive b."""
    floats = ir.VectorType(ir.FloatType(), a.lanes)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.fptosi(builder.fdiv(*(builder.sitofp(arg, floats) for arg in args)), a.llvm)

    return a(a, b), generate
