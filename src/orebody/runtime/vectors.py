"""Vectors of 64 bytes, for compiled code: sixteen 32-bit lanes or eight 64-bit ones.

LLVM splits them into whatever the processor has, from AVX-512 to NEON. Where an operation takes
two operands, the second may be a number, which stands for itself in every lane. `unsafe.load`
and `unsafe.store` move vectors from and to memory.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from orebody.runtime.machine import primitive

INT_LANES, WORD_LANES = 16, 8


class Vector(types.Type):  # type: ignore[misc]
    """The Numba type of a vector."""

    def __init__(self, dtype: Any) -> None:
        self.dtype, self.lanes = dtype, 512 // dtype.bitwidth
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        lane = ir.IntType(vector.dtype.bitwidth)
        super().__init__(manager, vector, ir.VectorType(lane, vector.lanes))


def _operand(vector: Vector, other: Any) -> Any:
    return vector if isinstance(other, Vector) else vector.dtype


def spread(builder: Any, kind: Any, value: Any) -> Any:
    """Generate a vector of this kind from a vector, or from a number for every lane."""
    if value.type == kind:
        return value
    single = builder.insert_element(kind(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(single, single, ir.VectorType(ir.IntType(32), kind.count)(None))


def _as_lanes(builder: Any, kind: Any, bits: Any) -> Any:
    flags = ir.VectorType(ir.IntType(1), kind.count)
    return builder.bitcast(builder.trunc(bits, ir.IntType(kind.count)), flags)


def _call(builder: Any, name: str, *args: Any) -> Any:
    kind = args[0].type
    signature = ir.FunctionType(kind, [arg.type for arg in args])
    full_name = f"llvm.{name}.v{kind.count}i{kind.element.width}"
    return builder.call(builder.module.declare_intrinsic(full_name, fnty=signature), args)


def _lane_by_lane(instruction: str) -> Callable[..., Any]:
    def operation(typer: Any, vector: Any, other: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return getattr(builder, instruction)(args[0], spread(builder, args[0].type, args[1]))

        return vector(vector, _operand(vector, other)), emit

    return primitive(operation)


add = _lane_by_lane("add")
bit_and = _lane_by_lane("and_")
bit_or = _lane_by_lane("or_")
shift_left = _lane_by_lane("shl")
shift_right = _lane_by_lane("lshr")


@primitive
def filled(typer: Any, dtype: Any, value: Any) -> Any:
    """A vector with one value in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return spread(builder, context.get_value_type(signature.return_type), args[1])

    return Vector(dtype.dtype)(dtype, dtype.dtype), emit


@primitive
def counting_from(typer: Any, dtype: Any, start: Any) -> Any:
    """The vector `start, start + 1, ...`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = context.get_value_type(signature.return_type)
        return builder.add(spread(builder, kind, args[1]), kind(list(range(kind.count))))

    return Vector(dtype.dtype)(dtype, dtype.dtype), emit


@primitive
def popcounts(typer: Any, vector: Any) -> Any:
    """The number of bits set in each lane."""
    return vector(vector), lambda context, builder, _, args: _call(builder, "ctpop", args[0])


@primitive
def lane_sum(typer: Any, vector: Any) -> Any:
    """The sum of all lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = args[0].type
        name = f"llvm.vector.reduce.add.v{kind.count}i{kind.element.width}"
        add_up = builder.module.declare_intrinsic(name, fnty=ir.FunctionType(kind.element, [kind]))
        return builder.call(add_up, args)

    return vector.dtype(vector), emit


@primitive
def at_least(typer: Any, vector: Any, other: Any) -> Any:
    """A number whose bit j says whether lane j is at least `other`, both taken as signed."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        flags = builder.icmp_signed(">=", args[0], spread(builder, args[0].type, args[1]))
        return builder.zext(builder.bitcast(flags, ir.IntType(vector.lanes)), ir.IntType(64))

    return types.int64(vector, _operand(vector, other)), emit


@primitive
def choose(typer: Any, bits: Any, vector: Any, other: Any) -> Any:
    """Lane j of `vector` where bit j is set, and that of `other` where it is not."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = args[1].type
        otherwise = spread(builder, kind, args[2])
        return builder.select(_as_lanes(builder, kind, args[0]), args[1], otherwise)

    return vector(types.int64, vector, _operand(vector, other)), emit


@primitive
def compress(typer: Any, vector: Any, bits: Any) -> Any:
    """The lanes whose bits are set, moved to the front. The other lanes hold anything."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = args[0].type
        chosen = _as_lanes(builder, kind, args[1])
        return _call(builder, "experimental.vector.compress", args[0], chosen, kind(ir.Undefined))

    return vector(vector, types.int64), emit
