"""Two operations on whole vectors, which Numba's vectoriser does not find. LLVM fits them to any processor."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

BITS = 64


def _vector_at(builder: Any, pointer: Any, offset: Any, element: Any, width: int) -> Any:
    return builder.bitcast(builder.gep(pointer, [offset]), ir.VectorType(element, width).as_pointer())


def _nonzero_bits(_: Any, values: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        data, element = context.make_array(values)(context, builder, given[0]).data, context.get_data_type(values.dtype)
        found = builder.load(_vector_at(builder, data, given[1], element, BITS), align=1)
        compare = builder.fcmp_unordered if isinstance(values.dtype, types.Float) else builder.icmp_signed
        return builder.bitcast(compare("!=", found, found.type(None)), ir.IntType(BITS))

    return (types.uint64(values, types.intp), emit) if values.layout == "C" else None


# Bit n says whether values[start + n] is not 0. There must be BITS values from `start` on.
nonzero_bits = cast(Callable[[np.ndarray, int], np.uint64], intrinsic(_nonzero_bits))


def row_adder(width: int) -> Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray, int, float], None]:
    """Makes add(values, weights, listed, total, column, scale), whose sums stay in registers.

    In `width` columns from `column` on, it does total += scale * values[listed] @ weights[listed].
    """

    def add(_: Any, values: Any, weights: Any, listed: Any, total: Any, column: Any, scale: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, given: Any) -> None:
            kinds = values, weights, listed, total
            factors, rows, numbers, sums = (
                context.make_array(kind)(context, builder, array) for kind, array in zip(kinds, given[:4], strict=True)
            )
            vector = ir.VectorType(ir.FloatType(), width)

            def spread(number: Any) -> Any:
                first = builder.insert_element(vector(None), number, ir.IntType(32)(0))
                return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), width)(None))

            running = cgutils.alloca_once_value(builder, vector(None))
            with cgutils.for_range(builder, numbers.nitems) as loop:
                row = builder.zext(builder.load(builder.gep(numbers.data, [loop.index])), loop.index.type)
                place = cgutils.get_item_pointer(context, builder, values, factors, [row])
                value = context.unpack_value(builder, values.dtype, place)
                factor = context.cast(builder, value, values.dtype, types.float32)
                offset = builder.add(builder.mul(row, builder.extract_value(rows.shape, 1)), given[4])
                found = builder.load(_vector_at(builder, rows.data, offset, vector.element, width), align=4)
                product = builder.fmul(spread(factor), found, flags=["contract"])
                builder.store(builder.fadd(builder.load(running), product, flags=["contract"]), running)
            target = _vector_at(builder, sums.data, given[4], vector.element, width)
            scaled = builder.fmul(spread(given[5]), builder.load(running))
            builder.store(builder.fadd(builder.load(target, align=4), scaled), target, align=4)

        fits = weights.dtype == total.dtype == types.float32 and weights.layout == listed.layout == total.layout == "C"
        return (types.void(values, weights, listed, total, types.intp, types.float32), emit) if fits else None

    return intrinsic(add)
