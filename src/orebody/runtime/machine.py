"""Machine operations on words, for compiled code. All are safe, and run on any processor."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import binding, ir
from numba import config, types
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

_SLOW_PEXT = ("bdver4", "znver1", "znver2")

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
_PROCESSOR = config.CPU_NAME or binding.get_host_cpu_name()

HAS_FAST_PEXT = "+bmi2" in _FEATURES.split(",") and _PROCESSOR not in _SLOW_PEXT
"""Whether `extract_bits` is one quick instruction. ARM has none, and early Zen's is slow."""

HAS_VECTOR_POPCOUNT = "+avx512vpopcntdq" in _FEATURES.split(",")
"""Whether the bits of eight words are counted in one instruction."""

GOLDEN = 0x2545F4914F6CDD1D
"""Multiplying by this spreads a key over the upper bits of a word."""


def primitive(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Make an operation of a function from argument types to a signature and a code generator."""
    return cast(Callable[..., Any], intrinsic(definition))


def _on_words(arity: int, emit: Callable[..., Any]) -> Any:
    signature = types.int64(*[types.int64] * arity)
    return signature, lambda context, builder, _, args: emit(builder, *args)


@primitive
def popcount(typer: Any, word: Any) -> Any:
    """The number of bits that are set."""
    return _on_words(1, lambda builder, word: builder.ctpop(word))


@primitive
def bit_length(typer: Any, word: Any) -> Any:
    """One more than the position of the highest bit that is set; 0 if none is."""

    def emit(builder: Any, word: Any) -> Any:
        return builder.sub(word.type(64), builder.ctlz(word, ir.IntType(1)(0)))

    return _on_words(1, emit)


@primitive
def lowest_bit(typer: Any, word: Any) -> Any:
    """The position of the lowest bit that is set; 64 if none is."""
    return _on_words(1, lambda builder, word: builder.cttz(word, ir.IntType(1)(0)))


@primitive
def shift_down(typer: Any, word: Any, places: Any) -> Any:
    """`word >> places` with zeros shifted in, for places from 0 to 63."""
    return _on_words(2, lambda builder, word, places: builder.lshr(word, places))


@primitive
def extract_bits(typer: Any, word: Any, mask: Any) -> Any:
    """The bits of `word` under `mask`, packed to the right. Meaningless unless HAS_FAST_PEXT."""

    def emit(builder: Any, word: Any, mask: Any) -> Any:
        if not HAS_FAST_PEXT:
            return word
        signature = ir.FunctionType(word.type, [word.type] * 2)
        pext = builder.module.declare_intrinsic("llvm.x86.bmi.pext.64", fnty=signature)
        return builder.call(pext, [word, mask])

    return _on_words(2, emit)


@primitive
def low_bits(typer: Any, n: Any) -> Any:
    """A word with its lowest n bits set: all of them from 64 up. n is not negative."""

    def emit(builder: Any, n: Any) -> Any:
        ones = n.type(-1)
        fits = builder.icmp_signed("<", n, n.type(64))
        return builder.select(fits, builder.not_(builder.shl(ones, n)), ones)

    return _on_words(1, emit)
