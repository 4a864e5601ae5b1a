"""Every operation that reaches memory without a check, for compiled code.

A pointer is indexed like an array, but it is one register wide and has no negative indexes to
fix up, which makes a recursive call several times cheaper. It knows no length and keeps nothing
alive. Whoever uses this module validates its input first, and holds the arrays pointed into.
"""

from collections.abc import Callable
from typing import Any, Protocol

from llvmlite import ir
from numba import types
from numba.core import cgutils

from orebody.runtime.machine import primitive
from orebody.runtime.vectors import Vector, spread

PADDING = 64
"""The readable bytes that the wide reads of text need past its end."""

_BYTE, _INT, _WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)


class Pointer(Protocol):
    """The address of consecutive integers."""

    def __getitem__(self, index: int) -> int: ...

    def __setitem__(self, index: int, value: int) -> None: ...


@primitive
def pointer(typer: Any, address: Any, dtype: Any) -> Any:
    """A pointer to values of a type, from an address."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], context.get_value_type(signature.return_type))

    return types.CPointer(dtype.dtype)(types.int64, dtype), emit


@primitive
def first(typer: Any, array: Any) -> Any:
    """A pointer to the first element of a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.make_array(array)(context, builder, args[0]).data

    return (types.CPointer(array.dtype)(array), emit) if array.layout == "C" else None


@primitive
def pointers(typer: Any, group: Any) -> Any:
    """A named tuple with `first(array)` in place of each of its arrays, however deeply nested."""

    def retyped(of: Any) -> Any:
        if isinstance(of, types.BaseNamedTuple):
            return types.BaseTuple.from_types([retyped(part) for part in of], of.instance_class)
        if isinstance(of, types.Array) and of.layout == "C":  # Numba cannot point to booleans.
            return types.CPointer(types.int8 if of.dtype == types.boolean else of.dtype)
        return of

    def rebuilt(context: Any, builder: Any, of: Any, value: Any) -> Any:
        if isinstance(of, types.BaseNamedTuple):
            parts = [(part, builder.extract_value(value, i)) for i, part in enumerate(of)]
            values = [rebuilt(context, builder, *part) for part in parts]
            return context.make_tuple(builder, retyped(of), values)
        return value if retyped(of) == of else context.make_array(of)(context, builder, value).data

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return rebuilt(context, builder, group, args[0])

    return retyped(group)(group), emit


@primitive
def reference(typer: Any, value: Any) -> Any:
    """A pointer to a copy of any value, such as a large tuple, until the caller returns."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.data_model_manager[value].as_data(builder, args[0])
        return cgutils.alloca_once_value(builder, data)

    return types.CPointer(value)(value), emit


@primitive
def at(typer: Any, base: Any, offset: Any) -> Any:
    """What `base[offset:]` is to an array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.gep(args[0], [args[1]])

    return base(base, types.int64), emit


@primitive
def load(typer: Any, source: Any) -> Any:
    """The 64 bytes at a pointer, as a vector."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = context.get_value_type(signature.return_type)
        return builder.load(builder.bitcast(args[0], kind.as_pointer()), align=1)

    return Vector(source.dtype)(source), emit


@primitive
def store(typer: Any, target: Any, vector: Any) -> Any:
    """Write a vector over the 64 bytes at a pointer."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[1], builder.bitcast(args[0], args[1].type.as_pointer()), align=1)

    return types.void(target, Vector(target.dtype)), emit


def sorter(most: int) -> Callable[..., Any]:
    """An operation `(target, source, n)` that sorts up to `most` 32-bit values, a power of two.

    It is Batcher's bitonic network, so it has no branch to mispredict.
    """
    kind, lanes = ir.VectorType(_INT, most), range(most)

    def call(builder: Any, name: str, returned: Any, *args: Any) -> Any:
        signature = ir.FunctionType(returned, [arg.type for arg in args])
        return builder.call(builder.module.declare_intrinsic(name, fnty=signature), args)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        target, source, n = args
        used = builder.icmp_signed("<", kind(list(lanes)), spread(builder, kind, n))
        highest, suffix = kind([2**31 - 1] * most), f"v{most}i32"
        values = call(
            builder, f"llvm.masked.load.{suffix}.p0", kind, source, _INT(4), used, highest
        )
        for run in (2 << power for power in range(most.bit_length() - 1)):
            for gap in (run >> power for power in range(1, run.bit_length())):
                others = builder.shuffle_vector(values, values, kind([j ^ gap for j in lanes]))
                low = call(builder, f"llvm.smin.{suffix}", kind, values, others)
                high = call(builder, f"llvm.smax.{suffix}", kind, values, others)
                picks = [j + most * (bool(j & gap) != bool(j & run)) for j in lanes]
                values = builder.shuffle_vector(low, high, kind(picks))
        call(
            builder, f"llvm.masked.store.{suffix}.p0", ir.VoidType(), values, target, _INT(4), used
        )

    def sort(typer: Any, target: Any, source: Any, n: Any) -> Any:
        ints = types.CPointer(types.int32)
        return types.void(ints, ints, types.int32), emit

    return primitive(sort)


@primitive
def prefetch(typer: Any, address: Any) -> Any:
    """Start loading a cache line that will soon be read."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        line = builder.bitcast(args[0], ir.IntType(8).as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [line.type, _INT, _INT, _INT])
        hint = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(hint, [line, _INT(0), _INT(3), _INT(1)])

    return types.void(address), emit


@primitive
def atomic_add(typer: Any, counter: Any, amount: Any) -> Any:
    """Add to a 64-bit counter that threads share, and return what it held before."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.atomic_rmw("add", args[0], args[1], "monotonic")

    return types.int64(counter, types.int64), emit


@primitive
def atomic_read(typer: Any, counter: Any) -> Any:
    """Read a 64-bit counter that another thread may change. A plain read may be hoisted."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(args[0], "monotonic", 8)

    return types.int64(counter), emit


def _address(builder: Any, base: Any, offset: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(base, [offset]), kind.as_pointer())


@primitive
def matching_bytes(typer: Any, text: Any, offset: Any, byte: Any) -> Any:
    """A word whose bit i says whether `text[offset + i] == byte`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        block = ir.VectorType(_BYTE, PADDING)
        loaded = builder.load(_address(builder, args[0], args[1], block), align=1)
        repeated = spread(builder, block, builder.trunc(args[2], _BYTE))
        return builder.bitcast(builder.icmp_unsigned("==", loaded, repeated), _WORD)

    return types.int64(text, types.int64, types.int64), emit


@primitive
def load_word(typer: Any, text: Any, offset: Any) -> Any:
    """Eight bytes as one word, the first of them lowest."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(builder, args[0], args[1], _WORD), align=1)

    return types.int64(text, types.int64), emit


@primitive
def store_word(typer: Any, text: Any, offset: Any, word: Any) -> Any:
    """Write the eight bytes that `load_word` read."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(builder, args[0], args[1], _WORD), align=1)

    return types.void(text, types.int64, types.int64), emit
