"""Many short lists of positions in two flat arrays."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numba
import numpy as np
import polars as pl

from sushi.compiled.arrays import Counts, Flags, Positions
from sushi.compiled.intrinsics import span
from sushi.compiled.jit import kernel


class Ragged(NamedTuple):
    """Row r is `values[offsets[r]:offsets[r + 1]]`. Kernels read it with `row`."""

    offsets: Counts
    values: Positions

    @classmethod
    def from_lengths(cls, lengths: np.ndarray, values: np.ndarray) -> "Ragged":
        offsets = np.zeros(len(lengths) + 1, np.int64)
        np.cumsum(lengths, out=offsets[1:])
        return cls(offsets, np.require(values, np.int32, ["C", "W"]))

    @classmethod
    def from_rows(cls, rows: Iterable[Sequence[int]]) -> "Ragged":
        listed = list(rows)
        lengths = np.fromiter(map(len, listed), np.int64, len(listed))
        return cls.from_lengths(lengths, np.fromiter(chain.from_iterable(listed), np.int32))

    @classmethod
    def from_lists(cls, lists: pl.Series) -> "Ragged":
        return cls.from_lengths(lists.list.len().to_numpy(), lists.explode().drop_nulls().to_numpy())

    @classmethod
    def stacked(cls, parts: Sequence["Ragged"]) -> "Ragged":
        """The rows of all parts, one part after the other."""
        lengths = np.concatenate([part.lengths() for part in parts])
        return cls.from_lengths(lengths, np.concatenate([part.values for part in parts]))

    @classmethod
    def closed_up(cls, parts: Sequence["Ragged"]) -> "Ragged":
        """As `stacked`, in place, for parts that lie in one array of values with gaps between them."""
        values, offsets = parts[0].values, [parts[0].offsets]
        for ends, _ in parts[1:]:
            start = offsets[-1][-1]
            values[start : start + ends[-1] - ends[0]] = values[ends[0] : ends[-1]]
            offsets[-1:] = offsets[-1][:-1], ends + (start - ends[0])
        return cls(np.concatenate(offsets), values[: offsets[-1][-1]])

    @property
    def n_rows(self) -> int:
        return len(self.offsets) - 1

    def lengths(self) -> Counts:
        return self.offsets[1:] - self.offsets[:-1]

    def row(self, position: int) -> Positions:
        return self.values[self.offsets[position] : self.offsets[position + 1]]

    def owners(self) -> Positions:
        """For each value, the row that it stands in."""
        return np.repeat(np.arange(self.n_rows, dtype=np.int32), self.lengths())

    def firsts(self) -> Positions:
        """Each row's first value, or -1."""
        firsts = np.append(self.values, np.int32(-1))[self.offsets[:-1]]
        return np.where(self.lengths() > 0, firsts, np.int32(-1))

    def only(self, kept: Flags) -> "Ragged":
        """The same rows, without the entries of `values` that are not flagged in `kept`."""
        return Ragged.from_lengths(np.bincount(self.owners()[kept], minlength=self.n_rows), self.values[kept])

    def any(self, wanted: Flags) -> Flags:
        """For each row, whether it holds a value that is flagged in `wanted`."""
        found = np.zeros(self.n_rows, np.bool_)
        _flag_rows(self, wanted, found)
        return found

    def take(self, rows: np.ndarray) -> "Ragged":
        """The given rows, in the given order."""
        rows = np.require(rows, np.int32, ["C", "W"])
        lengths = self.offsets[rows + 1] - self.offsets[rows]
        taken = Ragged.from_lengths(lengths, np.empty(lengths.sum(), np.int32))
        _copy_rows(self, rows, taken.values)
        return taken

    def lists_of(self, names: pl.Series) -> pl.Series:
        """Each row as a list of the entries of `names` at its values, ascending. No row may be empty."""
        cells = pl.DataFrame({"row": self.owners(), "value": self.values}).sort("row", "value")
        cells = cells.with_columns(names=names.gather(cells["value"]))
        return cells.group_by("row", maintain_order=True).agg("names")["names"]

    def transposed(self, n_values: int) -> "Ragged":
        """For each value below `n_values`, the rows that hold it, ascending."""
        transposed = Ragged(np.zeros(n_values + 1, np.int64), np.empty_like(self.values))
        _transpose(self, transposed)
        return transposed


@numba.njit(inline="always")
def row(ragged: Ragged, position: int) -> Positions:
    # Inlined before typing, because a function without reference counts may not return a view.
    return span(ragged.values, ragged.offsets[position], ragged.offsets[position + 1])


@kernel
def _flag_rows(ragged: Ragged, wanted: Flags, found: Flags) -> None:
    for position in range(len(found)):
        for value in row(ragged, position):
            found[position] |= wanted[value]


@kernel
def _copy_rows(ragged: Ragged, rows: Positions, values: Positions) -> None:
    end = 0
    for position in rows:
        for value in row(ragged, position):
            values[end] = value
            end += 1


@kernel
def _transpose(ragged: Ragged, transposed: Ragged) -> None:
    """A counting sort: offsets first mark where each row ends, and move to its start as it fills."""
    offsets = transposed.offsets
    for value in ragged.values:
        offsets[value] += 1
    for value in range(1, len(offsets)):
        offsets[value] += offsets[value - 1]
    for position in range(len(ragged.offsets) - 2, -1, -1):
        for value in row(ragged, position):
            offsets[value] -= 1
            transposed.values[offsets[value]] = position
