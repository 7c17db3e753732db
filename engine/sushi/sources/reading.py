"""Reading a file, a folder or a frame: its start for a preview, or all of it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial, reduce
from typing import NamedTuple

import numpy as np
import polars as pl

from sushi import progress
from sushi.compiled.arrays import Flags
from sushi.compiled.threads import each
from sushi.errors import SushiError
from sushi.schema.description import BASKET, FileSpec
from sushi.sources import layout
from sushi.sources.coded import Coded, Coder
from sushi.sources.delimited import IrregularText
from sushi.sources.opening import files_in, opened
from sushi.sources.part import MAX_FILE_BYTES, Part
from sushi.sources.subtotals import may_hold_subtotals, subtotal_rows
from sushi.sources.table import Origin, Table
from sushi.sources.tables import Source
from sushi.sources.text import as_text, tidy

__all__ = ["MAX_FILE_BYTES", "Preview", "files_in", "opened", "preview", "read_table"]

_AS_FOUND = FileSpec()


class Preview(NamedTuple):
    frame: pl.DataFrame
    """Tidy text, with null for a blank."""
    spec: FileSpec
    """With the format, encoding, separator, header row and sheet that were found."""
    sheets: tuple[str, ...]
    complete: bool
    """Whether these are all the rows."""


def preview(
    source: Source, name: str, spec: FileSpec = _AS_FOUND, rows: int = 1000, columns: Sequence[str] = ()
) -> Preview:
    """The first rows. Any `columns` that are expected help to find the header."""
    with opened(source, name, spec, columns, whole=False) as parts:
        part = next(parts)
        frame = part.start(rows + 1)
        complete = len(frame) <= rows and next(parts, None) is None
        frame = pl.DataFrame([tidy(column) for column in frame.head(rows)])
        first_rows = [list(row) for row in frame.head(50).fill_null("").rows()]
        edges = part.edges() if complete else layout.opening_rows(first_rows)
    is_edge = np.isin(np.arange(len(frame)), [place % len(frame) for place in edges if len(frame)])
    if part.spec.header_row and any(map(may_hold_subtotals, frame)):
        is_edge |= subtotal_rows([Coded.of(column) for column in frame])
    frame = frame.filter(pl.Series(~is_edge) & pl.any_horizontal(pl.all().is_not_null()))
    if frame.is_empty() and complete:
        raise _no_rows(name)
    frame = pl.DataFrame([column for n, column in enumerate(frame) if not _is_padding(column, n)])
    return Preview(frame, part.spec, part.sheets, complete)


def read_table(
    source: Source,
    name: str,
    spec: FileSpec = _AS_FOUND,
    columns: Sequence[str] | None = None,
    *,
    optional: Sequence[str] = (),
    allow_empty: bool = False,
) -> Table:
    """All rows of `columns` (by default, of all), and of those `optional` ones that the file has."""
    with opened(source, name, spec, [*(columns or ()), *optional], whole=True) as parts:
        first = next(parts)
        wanted = [*(first.names if columns is None else columns)]
        wanted += [column for column in optional if layout.find_column(column, first.names)]
        wanted += [BASKET] * (first.spec.format == "baskets")
        names = list(dict.fromkeys(_spelt(wanted or first.names[:1], first, name)))
        pieces = [_read_part(first, name, names), *(_read_part(part, name, names) for part in parts)]
    start = cache(partial(_start, source, name, spec, names, first.typed))
    table = _assembled(Origin(name, first.spec, start, first.typed), first, pieces)
    if not (len(table) or allow_empty):
        raise _no_rows(name)
    if columns is None:
        named = enumerate(table.coded.items())
        return replace(
            table, coded={key: text for n, (key, text) in named if not _is_padding(text.values, n)}
        )
    return table


def _start(
    source: Source, name: str, spec: FileSpec, names: list[str], typed: frozenset[str]
) -> pl.DataFrame:
    return preview(source, name, spec, columns=names).frame.drop(typed, strict=False)


class _Piece(NamedTuple):
    coded: dict[str, Coded]
    rows: int
    no_data: dict[str, np.ndarray]
    """The positions of rows to leave out, by reason."""


def _assembled(origin: Origin, first: Part, pieces: list[_Piece]) -> Table:
    """The pieces one below the other, without the rows that are no data."""
    coded = {column: Coded.stacked([piece.coded[column] for piece in pieces]) for column in pieces[0].coded}
    numbers = first.first_row + np.arange(sum(piece.rows for piece in pieces), dtype=np.int32)
    if first.spec.format == "baskets":
        coded[BASKET], numbers = _numbered_baskets([piece.coded[BASKET] for piece in pieces])
    dropped, offset = defaultdict(list), 0
    for piece in pieces:
        for reason, places in piece.no_data.items():
            dropped[reason].append(numbers[places + offset])
        offset += piece.rows
    table = Table(origin, tuple(first.names), coded, numbers)
    for reason, rows in dropped.items():
        table = table.without(np.isin(table.rows, np.concatenate(rows)), reason)
    return table


def _read_part(part: Part, name: str, names: list[str]) -> _Piece:
    spelt = _spelt(names, part, name)
    edges = part.edges()
    coded = dict(zip(names, _read_columns(part, name, spelt), strict=True))
    rows = len(coded[names[0]].codes)
    no_data = {reason: np.array([p % rows for p in edges if edges[p] == reason]) for reason in edges.values()}
    # A row whose chosen cells are blank still counts, unless its other cells are blank too.
    blank = _all(list(coded.values()), [None] * len(names))
    others = [other for other in part.names if other not in spelt]
    if others and np.setdiff1d(np.flatnonzero(blank), no_data.get(layout.EMPTY, [])).size:
        blank = _still_blank(part, others, blank)
    no_data[layout.EMPTY] = np.flatnonzero(blank)
    if len(names) > 1 and part.spec.header_row:
        no_data["the header again"] = np.flatnonzero(_all(list(coded.values()), spelt))
        totals = np.flatnonzero(subtotal_rows(list(coded.values())))
        no_data[layout.TOTALS] = np.union1d(totals, no_data.get(layout.TOTALS, totals))
    return _Piece(coded, rows, {reason: places for reason, places in sorted(no_data.items()) if len(places)})


def _read_columns(part: Part, name: str, names: list[str]) -> list[Coded]:
    coders, done = {column: Coder() for column in names}, 0
    try:
        for batch in part.typed_batches(names):
            each(lambda pair: Coder.add(*pair), zip(coders.values(), batch.get_columns(), strict=True))
            done += len(batch)
            share = min(done / part.expected_rows, 1) if part.expected_rows else None
            progress.report(f"Reading {name}", share)
    except IrregularText:
        return _read_columns(part, name, names)
    return [_as_tidy_text(coders.pop(column).finish(column)) for column in names]


def _as_tidy_text(column: Coded) -> Coded:
    if column.values.dtype.is_integer():  # No two become equal.
        return column._replace(values=as_text(column.values))
    return column.recoded(tidy(as_text(column.values)))


def _still_blank(part: Part, names: list[str], blank: Flags) -> Flags:
    confirmed, start = blank.copy(), 0
    try:
        for batch in part.batches(names):
            rows = np.flatnonzero(blank[start : start + len(batch)])
            for column in batch[rows] if len(rows) else ():
                confirmed[start + rows] &= tidy(column).is_null().to_numpy()
            start += len(batch)
    except IrregularText:
        return _still_blank(part, names, blank)
    return confirmed


def _all(columns: list[Coded], values: Sequence[str | None]) -> Flags:
    """The rows in which each column holds its given value."""
    holds = [column.values.eq_missing(value) for column, value in zip(columns, values, strict=True)]
    if not all(flags.any() for flags in holds):
        return np.zeros(len(columns[0].codes), np.bool_)
    return reduce(np.logical_and, (column.where(flags) for column, flags in zip(columns, holds, strict=True)))


def _numbered_baskets(columns: list[Coded]) -> tuple[Coded, np.ndarray]:
    """The lines of several files are numbered on, so that their baskets stay apart."""
    lines, last = [], 0
    for column in columns:
        lines.append(Coded((column.values.cast(pl.Int32) + last).cast(pl.String), column.codes))
        last += int(column.values[-1]) if len(column.values) else 0
    baskets = Coded.stacked(lines)
    return baskets, baskets.values.cast(pl.Int32).to_numpy()[baskets.codes]


def _spelt(columns: Sequence[str], part: Part, name: str) -> list[str]:
    found = [layout.find_column(column, part.names) for column in columns]
    if None in found:
        raise layout.missing_column(name, columns[found.index(None)], part.names)
    return [column for column in found if column]


def _is_padding(column: pl.Series, position: int) -> bool:
    return column.name == layout.unnamed(position) and column.count() == 0


def _no_rows(name: str) -> SushiError:
    return SushiError(f"{name} has a header but no rows of data.")
