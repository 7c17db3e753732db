"""A table of tidy text, whose columns become numbers or dates on request."""

import datetime as dt
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from sushi.compiled.arrays import Flags, Positions
from sushi.errors import SushiError
from sushi.schema.description import FileSpec
from sushi.sources.coded import Coded
from sushi.sources.layout import find_column, missing_column
from sushi.sources.report import Gap, LeftOut, Stack, Status, files_with, places
from sushi.sources.text import blanked
from sushi.sources.values import dates, numbers
from sushi.sources.values.flags import parse_flags

# These say "no value" in a column of numbers, dates or yes and no. Elsewhere they are values like any other.
NO_VALUE = (
    r"(?i)^(?:n/?a|n\.a\.|nan|nat|null|none|nil|unknown|missing|\\N|[-–—?.]+|#[a-z/0]+[!?]?|0000-00-00.*)$"
)
_UNREADABLE_SHARE, _ONE_SLIP_SHARE = 0.02, 0.125


class Ambiguous(SushiError):
    """The file can be read in two ways. The answer goes into `files[file].key` of the description."""

    def __init__(self, message: str, file: str, key: str, choices: dict[str, str]) -> None:
        super().__init__(message, file, key, choices)
        self.file, self.key, self.choices = file, key, choices

    def __str__(self) -> str:
        return str(self.args[0])


@dataclass(frozen=True, eq=False)
class Origin:
    """The file that a column comes from, which says how its numbers and dates are written."""

    name: str
    spec: FileSpec
    start: Callable[[], pl.DataFrame]
    """The first rows of all its columns of text."""
    typed: frozenset[str] = frozenset()

    @cached_property
    def cells(self) -> pl.Series:
        return pl.concat([pl.Series(dtype=pl.String), *self.start()]).drop_nulls().unique()


@dataclass(frozen=True, eq=False)
class Table:
    origin: Origin
    header: tuple[str, ...]
    """All the file's columns, read or not."""
    coded: dict[str, Coded]
    rows: Positions
    """Each row's number, as a spreadsheet shows the file."""
    left_out: tuple[LeftOut, ...] = ()
    gaps: dict[tuple[str, str], Gap] = field(default_factory=dict)
    """Grows as columns are converted, and is shared with the tables that are made from this one."""
    unknown: tuple[str, ...] = ()
    borrowed: dict[str, Origin] = field(default_factory=dict)
    """The columns that were joined on from other files."""
    statuses: tuple[Status, ...] = ()
    stack: Stack = ()
    _dates: dict[tuple[str, tuple[str, ...]], tuple[Coded, Coded]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def name(self) -> str:
        return self.origin.name

    @property
    def columns(self) -> list[str]:
        return list(self.coded)

    def frame(self) -> pl.DataFrame:
        return pl.DataFrame({name: column.expand() for name, column in self.coded.items()})

    def streamed(self) -> pl.LazyFrame:
        """As `frame`, a batch at a time. Spelt out, a cell takes at least four times the room of its code."""

        def spelt_out(batch: pl.DataFrame) -> pl.DataFrame:
            return pl.DataFrame({codes.name: self.coded[codes.name].values.gather(codes) for codes in batch})

        codes = pl.LazyFrame({name: column.codes for name, column in self.coded.items()})
        return codes.map_batches(spelt_out, schema=dict.fromkeys(self.coded, pl.String), streamable=True)

    def find(self, column: str) -> str:
        """The table's own spelling of a column's name."""
        if column in self.coded:
            return column
        if (found := find_column(column, self.columns)) is None:
            raise missing_column(self.name, column, self.header)
        return found

    def without(self, dropped: Flags, reason: str) -> "Table":
        if not dropped.any():
            return self
        kept = np.flatnonzero(~dropped)
        return replace(
            self,
            coded={name: column.take(kept) for name, column in self.coded.items()},
            rows=self.rows[kept],
            left_out=(*self.left_out, LeftOut(self.name, reason, self.rows[dropped], stack=self.stack)),
        )

    def text(self, column: str, unknown: tuple[str, ...] = ()) -> Coded:
        text = self.coded[self.find(column)]
        words = (*self.unknown, *unknown)
        return text.recoded(blanked(text.values, words)) if words else text

    def numbers(self, column: str, unknown: tuple[str, ...] = ()) -> Coded:
        text, origin = self.text(column, unknown), self._origin_of(column)
        mark = "." if text.values.name in origin.typed else origin.spec.decimal
        mark = mark or numbers.decimal_mark(text.values)
        if mark is None and len(doubtful := numbers.two_readings(text.values)):
            mark = numbers.decimal_mark(origin.cells)
            # Only where semicolons separate the cells is 1.234 likely to mean thousands.
            if mark is None and (origin.spec.separator == ";" or doubtful.str.contains(",").any()):
                choices = {".": "a decimal point, as in 1,234.5", ",": "a decimal comma, as in 1.234,5"}
                raise self._ambiguous(text, doubtful[0], origin, "decimal", choices)
        return self._converted(text, numbers.parse_numbers(text.values, mark or "."), "a number")

    def dates(self, column: str, unknown: tuple[str, ...] = ()) -> Coded:
        # Month, weekday, hour and recency all ask for the same column.
        source = self.coded[self.find(column)]
        if self._dates.get((column, unknown), [None])[0] is not source:
            self._dates[column, unknown] = source, self._parse_dates(self.text(column, unknown), column)
        return self._dates[column, unknown][1]

    def ages(self, column: str, on: dt.date) -> Coded:
        """From dates or years of birth. Forms put in 1900 for those who gave none."""
        text = self.text(column)
        years = text.values.str.extract(r"^(\d{4})(?:\.0)?$").cast(pl.Float64)
        if years.count() > text.values.count() / 2:
            ages, codes = on.year - years, text.codes
        else:
            days, codes = self.dates(column)
            is_to_come = days.dt.strftime("%m%d") > f"{on:%m%d}"
            ages = (on.year - days.dt.year() - is_to_come.cast(pl.Int32)).cast(pl.Float64)
            ages = ages + 100 * (ages < 0).cast(pl.Int32)  # Of a year with two digits.
        return Coded(pl.select(pl.when(ages.is_between(0, 110)).then(ages)).to_series(), codes)

    def flags(self, column: str, unknown: tuple[str, ...] = (), *, counts: bool = False) -> Coded:
        """With `counts`, a quantity above zero is a yes."""
        text = self.text(column, unknown)
        flags = parse_flags(text.values)
        if counts:
            flags = flags.fill_null(
                numbers.parse_numbers(text.values, numbers.decimal_mark(text.values) or ".") > 0
            )
        return self._converted(text, flags, "yes or no")

    def note_gap(self, text: Coded, affected: pl.Series, problem: str) -> None:
        """Report the values of a column that are flagged in `affected`."""
        if affected.any():
            rows, values = int(text.counts()[affected.to_numpy()].sum()), text.values.filter(affected).sort()
            files = files_with(self.stack, self.rows[text.where(affected)]) if self.stack else self.name
            self.gaps[values.name, problem] = Gap(files, values.name, problem, rows, tuple(values))

    def _place(self, position: int) -> str:
        file, row = places(self.stack or ((self.name, 0),), self.rows[[position]]).row(0)
        return f"row {row:,} of {file}"

    def _parse_dates(self, text: Coded, column: str) -> Coded:
        origin = self._origin_of(column)
        order = origin.spec.date_order or dates.date_order(text.values)
        if order is None and len(doubtful := dates.two_readings(text.values)):
            order = dates.date_order(origin.cells)
            if order is None:
                choices = {"dmy": "the day first", "mdy": "the month first"}
                raise self._ambiguous(text, doubtful[0], origin, "date_order", choices)
        return self._converted(text, dates.parse_dates(text.values, order or "dmy", serials=True), "a date")

    def _origin_of(self, column: str) -> Origin:
        return self.borrowed.get(self.find(column), self.origin)

    def _converted(self, text: Coded, converted: pl.Series, kind: str) -> Coded:
        """A few stray cells count as unknown; more mean that the column is something else."""
        if converted.null_count() > text.values.null_count():
            unreadable = (converted.is_null() & ~text.values.str.contains(NO_VALUE)).fill_null(False)
            faulty, filled = text.where(unreadable), text.where(text.values.is_not_null())
            # In a small file even one slip is more than that share.
            share = _ONE_SLIP_SHARE if unreadable.sum() == 1 and faulty.sum() <= 3 else _UNREADABLE_SHARE
            if faulty.sum() > share * filled.sum():
                row = int(faulty.argmax())
                value = text.values[int(text.codes[row])]
                raise SushiError(
                    f"In {self._place(row)}, “{value[:60]}” under “{text.values.name}” "
                    f"is not {kind}. Correct it, or list it under “unknown” in the description."
                )
            self.note_gap(
                text, converted.is_null() & text.values.is_not_null(), f"not {kind}, and so unknown"
            )
        return Coded(converted, text.codes)

    def _ambiguous(
        self, text: Coded, value: str, origin: Origin, key: str, choices: dict[Any, str]
    ) -> Ambiguous:
        place = self._place(int(text.where(text.values == value).argmax()))
        options = " or ".join(f"“{choice}” for {meaning}" for choice, meaning in choices.items())
        message = (
            f"In {place}, “{value}” under “{text.values.name}” can be read in two ways, "
            f"and no other value tells which. Say {options}: with --{key.replace('_', '-')}, or as {key} "
            f'under [files."{origin.name}"] in a dataset.toml.'
        )
        return Ambiguous(message, origin.name, key, choices)
