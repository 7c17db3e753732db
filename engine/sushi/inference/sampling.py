"""A few tens of thousands of a file's rows that stand for all of it.

Rows are chosen by a hash of their order or customer, so these stay whole, and the choice is the same however
the file is sorted. It takes one pass, and holds little more than the sample.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from sushi import progress
from sushi.inference import names
from sushi.inference.columns import Column
from sushi.sales.building.lookup import Lookup, loosely
from sushi.schema.description import FileSpec
from sushi.sources.delimited import IrregularText
from sushi.sources.layout import find_column
from sushi.sources.opening import opened
from sushi.sources.part import Part
from sushi.sources.reading import preview
from sushi.sources.tables import Source
from sushi.sources.text import as_text, folded, tidy

MAX_ROWS = 40_000
_MAX_CELLS = 2_000_000
_FEW_VALUES = 40
_DRAW, _PLACE = "\0draw", "\0place"


@dataclass(frozen=True, eq=False)
class Sample:
    name: str
    spec: FileSpec
    frame: pl.DataFrame
    rows: int
    """In the whole file, as are the `blanks` of each column."""
    blanks: Counter[str]
    parts: tuple[tuple[Source, str, FileSpec], ...]
    """The file, and those that are stacked below it."""
    rare: dict[str, set[str]] = field(default_factory=dict)
    """All the values of the columns that hold a few words, since a sample may miss the odd failed payment."""
    borrowed: tuple[Column, ...] = ()

    @cached_property
    def columns(self) -> dict[str, Column]:
        own = {cells.name: Column(cells, self.name) for cells in self.frame}
        return own | {column.ref: column for column in self.borrowed}

    def __len__(self) -> int:
        return len(self.frame)

    def __iter__(self) -> Iterator[Column]:
        return iter(self.columns.values())

    def present(self, wanted: Iterable[str]) -> list[Column]:
        """Those of the columns that are there, whatever their letter case and spacing."""
        found = (self.columns.get(name) or self._folded.get(folded(name)) for name in wanted)
        return [column for column in found if column]

    @cached_property
    def _folded(self) -> dict[str, Column]:
        in_full = {folded(f"{column.name} ({column.file})"): column for column in self}
        return in_full | {folded(name): column for name, column in self.columns.items()}

    def joined(self, ours: Column, other: "Sample", key: str, shared: set[str]) -> "Sample":
        """With the columns of a lookup. Those with a `shared` name are told apart by their file."""
        rows = other.frame if other.rows <= len(other) else other._rows_with(key, ours.values)
        rows = rows.with_columns(tidy(rows[key])).drop_nulls(key).unique(key, maintain_order=True)
        places = Lookup(rows[key], {}).places(ours.cells)
        columns = [
            Column(
                cells.gather(places), other.name, f"{name} ({other.name})" if folded(name) in shared else None
            )
            for name, cells in rows.drop(key).to_dict().items()
        ]
        wider = replace(self, borrowed=(*self.borrowed, *columns), rare=other.rare | self.rare)
        wider.__dict__["columns"] = self.columns | {column.ref: column for column in columns}
        return wider

    def _rows_with(self, key: str, values: pl.Series) -> pl.DataFrame:
        """A lookup that is too long to be sampled whole is read again, for the keys in use."""
        start = self.frame.head(0)
        wanted = _Reservoir(
            start, _Draw(~loosely(pl.col(key).str.strip_chars()).is_in(loosely(values).implode()), [key])
        )
        for source, name, spec in self.parts:
            wanted.read(source, name, spec)
        return _shuffled(wanted.frame())


def take_sample(source: Source, name: str, spec: FileSpec) -> Sample:
    start = preview(source, name, spec, rows=2_000)
    frame, parts = start.frame, ((source, name, spec),)
    if start.complete or spec.format == "baskets":
        blanks = Counter(frame.null_count().row(0, named=True))
        return Sample(name, spec, _shuffled(frame), len(frame), blanks, parts)
    reservoir = _Reservoir(frame)
    reservoir.read(source, name, spec)
    return Sample(
        name, spec, _shuffled(reservoir.frame()), reservoir.rows, reservoir.blanks, parts, reservoir.rare
    )


def stacked(samples: Sequence[Sample]) -> Sample:
    """Of the columns that all of them have. A row that an earlier file has too is there once."""
    first, frames = samples[0], list[pl.DataFrame]()
    shared = [
        name for name in first.frame.columns if all(find_column(name, s.frame.columns) for s in samples)
    ]
    rare, blanks = dict[str, set[str]](), Counter[str]()
    for sample in samples:
        rows = sample.frame.select(**{name: str(find_column(name, sample.frame.columns)) for name in shared})
        if frames:
            rows = rows.filter(~rows.hash_rows().is_in(pl.concat(frames).hash_rows().implode()))
        frames.append(rows)
        blanks += sample.blanks
        for name, values in sample.rare.items():
            rare[name] = rare.get(name, set()) | values
    reservoir = _Reservoir(frames[0].head(2_000))
    reservoir.add(pl.concat(frames))
    frame, rows_in_all = _shuffled(reservoir.frame()), sum(sample.rows for sample in samples)
    spec = first.spec.model_copy(update={"more": tuple(sample.name for sample in samples[1:])})
    parts = tuple(part for sample in samples for part in sample.parts)
    return Sample(first.name, spec, frame, rows_in_all, blanks, parts, rare)


def _shuffled(frame: pl.DataFrame) -> pl.DataFrame:
    """Sorted, to forget the file's order; then shuffled, to part the rows that are alike."""
    return frame[frame.hash_rows().arg_sort().gather(np.random.default_rng(0).permutation(len(frame)))]


class _Draw(NamedTuple):
    number: pl.Expr
    columns: Sequence[str]
    """Those that it reads. Only they are turned into text in all rows, so that every format draws alike."""


class _Reservoir:
    """Keeps the rows whose draw lies under a bound, and halves the bound whenever they are too many."""

    def __init__(self, start: pl.DataFrame, unwanted: _Draw | None = None) -> None:
        self._names = start.columns
        self._limit = min(MAX_ROWS, max(_MAX_CELLS // start.width, 2_000))
        self._draw = _draw(start)
        self._bound = 2**64 - 1
        if unwanted is not None:
            self._limit, self._draw = 2**32, unwanted._replace(number=unwanted.number.cast(pl.UInt64))
            self._bound = 0
        self._kept: list[pl.DataFrame] = []
        self.rows = 0
        self.blanks: Counter[str] = Counter()
        few = (cells for cells in start if start.width <= 200 and 0 < cells.n_unique() <= _FEW_VALUES / 4)
        self.rare = {cells.name: set[str]() for cells in few if cells.str.contains(r"\p{L}").any()}

    def read(self, source: Source, name: str, spec: FileSpec) -> None:
        with opened(source, name, spec, (), whole=True) as parts:
            for part in parts:
                self._read(part, name)

    def _read(self, part: Part, name: str) -> None:
        before = (self._kept, self._bound, self.rows, self.blanks)
        edges = part.edges()
        try:
            for batch in part.typed_batches([find_column(n, part.names) or n for n in self._names]):
                batch.columns = self._names
                self.add(batch)
                share = min(self.rows / part.expected_rows, 1) if part.expected_rows else None
                progress.report(f"Looking into {name}", share)
        except IrregularText:
            self._kept, self._bound, self.rows, self.blanks = before
            self._read(part, name)
            return
        no_data = [place + (before[2] if place >= 0 else self.rows) for place in edges]
        self._kept = [rows.filter(~pl.col(_PLACE).is_in(no_data)) for rows in self._kept]

    def frame(self) -> pl.DataFrame:
        frame = pl.concat(self._kept, rechunk=True).drop(_DRAW, _PLACE)
        is_filled = pl.any_horizontal(pl.all().str.len_bytes() > 0)
        is_header = pl.all_horizontal(pl.nth(n).eq_missing(name) for n, name in enumerate(self._names))
        return frame.filter(is_filled & ~is_header)

    def add(self, batch: pl.DataFrame) -> None:
        seen = {
            name: {*values, *tidy(as_text(batch[name].unique())).drop_nulls()}
            for name, values in self.rare.items()
        }
        self.rare = {name: values - {name} for name, values in seen.items() if len(values) <= _FEW_VALUES}
        self.blanks = self.blanks + Counter(batch.fill_nan(None).null_count().row(0, named=True))
        drawn = _spelt_out(batch, self._draw.columns).with_row_index(_PLACE, self.rows)
        drawn = drawn.with_columns(self._draw.number.alias(_DRAW))
        self.rows += len(batch)
        draws, bound = pl.concat([rows[_DRAW] for rows in (*self._kept, drawn)]).to_numpy(), self._bound
        while np.count_nonzero(draws <= self._bound) > self._limit:
            self._bound //= 2
        is_kept = pl.col(_DRAW) <= self._bound
        earlier = self._kept if bound == self._bound else [rows.filter(is_kept) for rows in self._kept]
        # Filtered text still points into its batch's buffers; written out and read back, it lets them go.
        packed = _spelt_out(drawn.filter(is_kept), self._names).write_ipc(None)
        self._kept = [*earlier, pl.read_ipc(packed.getvalue())]


def _spelt_out(rows: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    return rows.with_columns(as_text(rows[name]) for name in columns if rows[name].dtype != pl.String)


def _draw(start: pl.DataFrame) -> _Draw:
    """By the likeliest key that has many values; else by the whole row; and if rows repeat, by its place."""
    hints = (names.ORDER, names.CUSTOMER)
    hinted = [position for hint in hints for position, name in enumerate(start.columns) if hint(name)]
    for position in [*hinted, 0]:
        cells = start.to_series(position)
        distinct = cells.n_unique()
        is_varied = distinct > len(start) / 50 and cells.null_count() < len(start) / 10
        # A first column with no telling name must look like a key: all different, or in runs.
        is_key = position in hinted or distinct > len(start) / 2 or len(cells.rle()) < 1.1 * distinct
        if is_varied and is_key:
            return _Draw(pl.nth(position + 1).hash(), [cells.name])
    if start.n_unique() > len(start) / 2:
        return _Draw(pl.struct(pl.exclude(_PLACE)).hash(), start.columns)
    return _Draw(pl.col(_PLACE).hash(), [])
