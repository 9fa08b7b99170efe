"""Features as bags of row numbers. A network adds up the rows of a table that a bag names."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np
from numba import int64, types
from numba.extending import intrinsic

from sparring.core.jit import kernel


class Vocabulary:
    """Gives each feature its own rows: one for each combination of its values."""

    def __init__(self, rows: int = 0) -> None:
        self.rows = rows

    def __call__(self, *sizes: int) -> tuple[int, ...]:
        self.rows += math.prod(sizes)
        return (self.rows - math.prod(sizes), *sizes)


class Bags(NamedTuple):
    rows: np.ndarray
    starts: np.ndarray  # Of each bag in `rows`, and at last their total.


def blank_bags(bags: int, most_rows: int) -> Bags:
    """While they are filled, `rows[0]` counts the rows after it."""
    blank = Bags(np.empty(1 + bags * most_rows, np.int32), np.zeros(bags + 1, np.int32))
    blank.rows[0] = 0
    return blank


def filled(bags: Bags) -> Bags:
    return Bags(bags.rows[1 : 1 + bags.rows[0]], bags.starts)


def _note(_: Any, rows: Any, feature: Any, values: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> None:
        whole, row = context.get_value_type(int64), context.get_constant(int64, 0)
        for axis, kind in enumerate(values):
            size, value = builder.extract_value(given[1], axis + 1), builder.extract_value(given[2], axis)
            value = context.cast(builder, value, kind, int64)
            value = builder.select(builder.icmp_signed("<", value, size), value, builder.sub(size, whole(1)))
            value = builder.select(builder.icmp_signed("<", value, whole(0)), whole(0), value)
            row = builder.add(builder.mul(row, size), value)
        data = context.make_array(rows)(context, builder, given[0]).data
        used = builder.load(data)
        used = builder.add(used, used.type(1))
        builder.store(used, data)
        row = builder.trunc(builder.add(row, builder.extract_value(given[1], 0)), used.type)
        builder.store(row, builder.gep(data, [used]))

    return (types.void(rows, feature, values), emit) if len(feature) == len(values) + 1 else None


# Add a feature's row for these values, each clamped to its range. As a Numba function, this would be compiled again
# for every mix of integers, truth values and constants.
note = cast(Callable[[np.ndarray, tuple[int, ...], tuple[int, ...]], None], intrinsic(_note))


@kernel
def add_rows(table: np.ndarray, bags: Bags, sums: np.ndarray) -> None:
    for bag in range(len(sums)):
        total, rows = sums[bag], bags.rows[bags.starts[bag] : bags.starts[bag + 1]]
        # Four at a time saves most of the reading and writing of the total.
        for at in range(0, len(rows) - 3, 4):
            a, b, c, d = table[rows[at]], table[rows[at + 1]], table[rows[at + 2]], table[rows[at + 3]]
            for column in range(len(total)):
                total[column] += (a[column] + b[column]) + (c[column] + d[column])
        for row in rows[len(rows) // 4 * 4 :]:
            added = table[row]
            for column in range(len(total)):
                total[column] += added[column]


@kernel
def add_to_rows(table: np.ndarray, bags: Bags, amounts: np.ndarray) -> None:
    """The transpose of `add_rows`."""
    for bag in range(len(amounts)):
        added = amounts[bag]
        for row in bags.rows[bags.starts[bag] : bags.starts[bag + 1]]:
            total = table[row]
            for column in range(len(added)):
                total[column] += added[column]
