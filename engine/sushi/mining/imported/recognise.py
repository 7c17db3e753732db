"""Telling a list of itemsets from a table of transactions, by its start alone."""

import re
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Literal

import polars as pl

from sushi.errors import SushiError
from sushi.mining.imported.header import HEADER_COLUMN, IDS_COLUMN
from sushi.sources.layout import find_column
from sushi.sources.reading import preview
from sushi.sources.tables import Source
from sushi.sources.text_file import TextFile

Form = Literal["own json", "own table", "spmf", "r text", "table", "rules"]

ITEM_COLUMNS = ("itemsets", "itemset", "items")
COUNT_COLUMNS = ("count", "freq")
SUPPORT_COLUMNS = ("support",)

_TEXT_FORMS: dict[Form, str] = {
    "own json": r'\A\s*\{\s*"(?:(?:format|version|transactions|itemsets)"|(?s:.*)"itemsets"\s*:)',
    "rules": r'==>.*#SUP:|\A"?rules"?\W+support',
    "spmf": r"^(?!@).*#SUP: *\d",
    # R's write.table: cells between spaces, rows that start with a name the header lacks, or no quotes.
    "r text": r'\A"?items"?(?: "?support|\W+support.*\s+(?:"?\d+"?[,;\t]"?)?\{)',
}
_BRACKETED = r"^(?:frozenset\()?[\[({].*[\])}]$"


def is_itemset_source(source: Source, name: str | None = None) -> bool:
    """Whether a file or frame holds itemsets. One that cannot be read is left to the reader of tables."""
    return form_of(source, name or name_of(source)) is not None


def name_of(source: Source) -> str:
    return Path(source).name if isinstance(source, Path | str) else "the frame"


def form_of(source: Source, name: str) -> Form | None:
    try:
        if not isinstance(source, Path | str):
            return _table_form(source.head(20), name) if _first_of(ITEM_COLUMNS, _columns(source)) else None
        return _text_form(Path(source), name) or _table_form(source, name)
    except (SushiError, OSError, EOFError, UnicodeError):
        return None


def columns_of(names: Iterable[str]) -> tuple[str | None, str | None, str | None]:
    """The columns that hold the items, the counts and the supports."""
    listed = list(names)
    return (
        _first_of(ITEM_COLUMNS, listed),
        _first_of(COUNT_COLUMNS, listed),
        _first_of(SUPPORT_COLUMNS, listed),
    )


def typed_frame(source: Source) -> pl.DataFrame | None:
    """A frame's or a Parquet file's itemset columns, if its items are lists or sets rather than text."""
    if isinstance(source, Path | str):
        if not _starts_with(Path(source), b"PAR1"):
            return None
        source = pl.scan_parquet(source, glob=False)
    items, *measures = columns_of(_columns(source))
    if items is None:
        return None
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        is_list = source.collect_schema()[items] == pl.List
        return source.lazy().select(items, *filter(None, measures)).collect() if is_list else None
    if all(isinstance(cell, str) or not isinstance(cell, Iterable) for cell in source[items].head(20)):
        return None
    cells = [list(map(str, cell)) if isinstance(cell, Iterable) else [] for cell in source[items]]
    numbers = {column: source[column].tolist() for column in filter(None, measures)}
    return pl.DataFrame({items: pl.Series(cells, dtype=pl.List(pl.String)), **numbers}, strict=False)


def _columns(frame: Source) -> list[str]:
    if isinstance(frame, pl.LazyFrame):
        return frame.collect_schema().names()
    return list(map(str, getattr(frame, "columns", ())))


def _first_of(wanted: Iterable[str], names: list[str]) -> str | None:
    return next(filter(None, (find_column(column, names) for column in wanted)), None)


def _starts_with(path: Path, *signatures: bytes) -> bool:
    if path.is_dir():
        return False
    with path.open("rb") as file:
        return file.read(4).startswith(signatures)


def _text_form(path: Path, name: str) -> Form | None:
    if path.is_dir() or _starts_with(path, b"PAR1", b"PK"):
        return None
    with ExitStack() as closing:
        start, _ = TextFile(path, name, None, closing, whole=False).start(1 << 16)
    if start.startswith("@CONVERTED_FROM_TEXT"):
        # SPMF names the items first, in its transactions too, so the first line of data may come late.
        with ExitStack() as closing:
            start = next((x for x in TextFile(path, name, None, closing, False).lines() if x[0] != "@"), "")
    return next((form for form, shape in _TEXT_FORMS.items() if re.search(shape, start, re.M)), None)


def _table_form(source: Source, name: str) -> Form | None:
    """Orders may have columns called "items" and "count" too, so those two names are not enough."""
    is_file = isinstance(source, Path | str)
    start = preview(source, name, rows=20).frame if is_file else None
    names = _columns(source if start is None else start)
    if {IDS_COLUMN, HEADER_COLUMN} <= set(names):
        return "own table"
    if _first_of(("antecedents", "rules"), names) and _first_of(("confidence",), names):
        return "rules"
    items, count, support = columns_of(names)
    if not (items and (count or support)):
        return None
    if items.lower() != "items":
        return "table"
    if not (support or len(names) == 2):
        return None
    if typed_frame(source) is not None:
        return "table"
    cells = (preview(source, name, rows=20).frame if start is None else start)[items]
    return "table" if cells.str.contains(_BRACKETED).all() else None
