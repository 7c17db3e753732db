"""What the numbers of many rows come to for each of their owners."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from sushi.compiled.arrays import Floats, Positions
from sushi.compiled.jit import kernel

Amounts = tuple[Positions, Floats]
"""Some rows' owners and numbers, side by side."""


def totals_of(batches: Iterable[Amounts], how: str, size: int) -> pl.Series:
    if how in ("min", "max"):
        extremes = np.full(size + 1, np.nan)
        for owners, amounts in batches:
            (np.fmin if how == "min" else np.fmax).at(extremes, owners, amounts)
        return pl.Series(extremes[:-1], nan_to_null=True)
    sums = np.zeros((size, 4))
    for owners, amounts in batches:
        _add_up(owners, np.require(amounts, np.float64, ["C", "W"]), sums)
    totals = np.empty(size)
    _finish_totals(sums, how == "mean", totals)
    return pl.Series(totals, nan_to_null=True)


@kernel
def _add_up(owners: Positions, amounts: Floats, sums: Floats) -> None:
    """Per owner: the sum, the sum without signs, how many rows have a number, and how many have none."""
    position = 0
    while position < len(owners):
        # An owner's rows mostly lie together, and are summed without a trip to memory for each.
        owner, signed, unsigned, known, start = owners[position], 0.0, 0.0, 0, position
        while position < len(owners) and owners[np.uint64(position)] == owner:
            amount = amounts[np.uint64(position)]
            if not np.isnan(amount):
                signed, unsigned, known = signed + amount, unsigned + abs(amount), known + 1
            position += 1
        if owner >= 0:
            sums[owner, 0] += signed
            sums[owner, 1] += unsigned
            sums[owner, 2] += known
            sums[owner, 3] += position - start - known


@kernel
def _finish_totals(sums: Floats, as_means: bool, totals: Floats) -> None:
    """Rounds to twelve digits, because the last ones of a sum depend on the order of its rows."""
    for owner in range(len(totals)):
        known = sums[owner, 2]
        divisor = known if as_means else 1.0
        totals[owner] = sums[owner, 0] / divisor
        # Nothing bought is a sum of zero; only blanks are an unknown one.
        if known == 0 and sums[owner, 3] > 0:
            totals[owner] = np.nan
        elif known > 1:
            steps, scale = 1.0, sums[owner, 1] / divisor
            for power in (1e16, 1e8, 1e4, 1e2, 1e1):  # A search without a branch to mispredict.
                steps *= power if steps * power * scale < 1e11 else 1.0
            steps = min(steps * 10, 1e22) if scale < 1e11 else 1.0
            totals[owner] = np.rint(totals[owner] * steps) / steps + 0.0
