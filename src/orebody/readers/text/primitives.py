"""Wide reads of text, for compiled code. The caller keeps `PADDING` readable bytes past its end."""

from typing import Any

from llvmlite import ir
from numba import types

from orebody.runtime.machine import primitive

PADDING = 64

_BYTE, _INT, _WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)


def _address(builder: Any, base: Any, offset: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(base, [offset]), kind.as_pointer())


@primitive
def matching_bytes(typer: Any, text: Any, offset: Any, byte: Any) -> Any:
    """A word whose bit i says whether `text[offset + i] == byte`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        block = ir.VectorType(_BYTE, PADDING)
        loaded = builder.load(_address(builder, args[0], args[1], block), align=1)
        wanted = builder.insert_element(block(None), builder.trunc(args[2], _BYTE), _INT(0))
        repeated = builder.shuffle_vector(wanted, wanted, ir.VectorType(_INT, PADDING)(None))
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
