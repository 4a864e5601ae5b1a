"""Integer arithmetic past 64 bits, for compiled code that must compare fractions exactly."""

from typing import Any

from llvmlite import ir
from numba import types

from orebody.runtime.machine import primitive

_WIDE = ir.IntType(256)


@primitive
def sign_of_sum(typer: Any, products: Any) -> Any:
    """The sign (-1, 0 or 1) of a sum of products, each a tuple of int64, that is within ±2**255."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        total = _WIDE(0)
        for term, factors in enumerate(products):
            product = _WIDE(1)
            for factor in range(len(factors)):
                value = builder.extract_value(args[0], [term, factor])
                product = builder.mul(product, builder.sext(value, _WIDE))
            total = builder.add(total, product)
        tests = (builder.icmp_signed(sign, total, _WIDE(0)) for sign in "><")
        return builder.sub(*(builder.zext(test, ir.IntType(64)) for test in tests))

    return types.int64(products), emit
