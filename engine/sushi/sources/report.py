"""What became of the files: what was read, what was blank or unmatched, and every row left out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from sushi.compiled.arrays import Positions
from sushi.wording import counted, first_few, listed, money

Stack = tuple[tuple[str, int], ...]
"""Files whose rows are numbered on, one below the other: each name, and the last number before its own."""


def places(stack: Stack, rows: Positions) -> pl.DataFrame:
    """Each one's own file, and its row as a spreadsheet shows that."""
    names, starts = zip(*stack, strict=True)
    owners = np.searchsorted(starts[1:], rows)
    own_rows = rows - np.array(starts, np.int32)[owners]
    return pl.DataFrame({"file": pl.Series(names).gather(owners), "row": own_rows})


def files_with(stack: Stack, rows: Positions) -> str:
    names = places(stack, rows)["file"].unique(maintain_order=True)
    return listed(names) if len(names) < 4 else counted(len(names), "file")


class LeftOut(NamedTuple):
    file: str
    """With those that are stacked below it."""
    reason: str
    rows: Positions
    money: dict[str, float] | None = None
    """What they came to in each currency. An unnamed one is ""."""
    stack: Stack = ()

    def places(self) -> pl.DataFrame:
        return places(self.stack or ((self.file, 0),), self.rows)

    def files(self) -> str:
        return files_with(self.stack, self.rows) if self.stack else self.file

    def sentence(self) -> str:
        worth = f", worth {sums(self.money)}" if self.money else ""
        return f"Left out {counted(len(self.rows), 'row')} of {self.files()}{worth}: {self.reason}."


class Status(NamedTuple):
    """The rows with one value of the status."""

    value: str
    rows: int
    money: dict[str, float] | None
    counts: bool

    def sentence(self) -> str:
        worth = f", worth {sums(self.money)}" if self.money else ""
        return f"The status “{self.value}” counts: {counted(self.rows, 'row')}{worth}."


def sums(by_currency: Mapping[str, float]) -> str:
    return listed(money(amount, currency or None, cents=True) for currency, amount in by_currency.items())


class Gap(NamedTuple):
    """Values that stayed in the data but could not be matched or read."""

    file: str
    column: str
    problem: str
    """As in "missing from products.csv"."""
    rows: int
    values: tuple[str, ...]

    def sentence(self) -> str:
        examples = first_few(self.values)
        return (
            f"{counted(len(self.values), 'value')} of “{self.column}”, in {counted(self.rows, 'row')} of "
            f"{self.file}, {'is' if len(self.values) == 1 else 'are'} {self.problem}: {examples}"
        )


@dataclass(frozen=True, eq=False)
class ImportReport:
    rows: dict[str, int] = field(default_factory=dict)
    """Per file, how many rows stand below its header, those left out included."""
    blanks: dict[str, int] = field(default_factory=dict)
    """Per feature, how many of the rows that stayed have no value; only features that have such rows."""
    left_out: tuple[LeftOut, ...] = ()
    gaps: tuple[Gap, ...] = ()
    assumptions: tuple[str, ...] = ()
    """What was decided for the user, where the description was inferred."""
    statuses: tuple[Status, ...] = ()

    def __repr__(self) -> str:
        return "\n".join(self.notes()) or "Every row was read as described."

    def notes(self) -> list[str]:
        """All that the user should be told, a sentence each."""
        notes = [*self.assumptions]
        notes += [status.sentence() for status in self.statuses if status.counts and len(self.statuses) > 1]
        notes += [part.sentence() for part in self.left_out]
        notes += [f"{gap.sentence()}." for gap in self.gaps]
        if self.blanks:
            blanks = ", ".join(f"{name} in {counted(rows, 'row')}" for name, rows in self.blanks.items())
            notes.append(f"Blank, and so unknown: {blanks}.")
        return notes

    def left_out_rows(self) -> pl.DataFrame:
        """One row for each row left out: its file, its number there and the reason."""
        parts = self.left_out or [LeftOut("", "", np.empty(0, np.int32))]
        return pl.concat(part.places().with_columns(reason=pl.lit(part.reason)) for part in parts).sort(
            "file", "row"
        )
