"""Whether two databases gave the same rows."""

import math
from decimal import Decimal, InvalidOperation
from itertools import repeat

from bench.engines.engine import Rows

# Only for floats: DuckDB divides and averages in them, where PostgreSQL's dialect is exact.
TOLERANCE = 1e-9


def as_number(cell: object) -> Decimal | None:
    try:
        number = Decimal(str(cell))
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


def same_cell(ours: object, theirs: object, is_truncated: bool) -> bool:
    left, right = as_number(ours), as_number(theirs)
    if left is None or right is None:
        return ours == theirs
    if is_truncated and isinstance(ours, str) and isinstance(theirs, float):
        return abs(left - right) < Decimal(10) ** -len(ours.partition(".")[2])
    if isinstance(ours, float) or isinstance(theirs, float):
        return math.isclose(left, right, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    return left == right


def sort_key(row: list[object]) -> list[str]:
    numbers = map(as_number, row)
    return [str(cell) if n is None else f"{float(n):.8g}" for cell, n in zip(row, numbers)]


def difference(ours: Rows, theirs: Rows, has_ties: bool, is_truncated: bool = False) -> str | None:
    """The first difference. Where rows may tie in the sort, another order is none.

    With `is_truncated`, a decimal need only have the leading digits of the other side's float.
    """
    if len(ours) != len(theirs):
        return f"{len(ours)} rows instead of {len(theirs)}"
    for left, right in zip(ours, theirs):
        if len(left) != len(right) or not all(map(same_cell, left, right, repeat(is_truncated))):
            if has_ties:
                return difference(sorted(ours, key=sort_key), sorted(theirs, key=sort_key), False,
                                  is_truncated)
            return f"{left} instead of {right}"
    return None
