"""Tables whose columns have types: frames, Parquet files and the sheets of a workbook."""

import io
import logging
import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import fastexcel
import polars as pl

from sushi.errors import SushiError
from sushi.schema.description import FileSpec
from sushi.sources import layout
from sushi.sources.part import Part, batch_rows, check_size
from sushi.sources.text import as_text, trimmed
from sushi.sources.workbook_extent import check_extent

# It warns of every empty column.
logging.getLogger("fastexcel.types.dtype").setLevel(logging.ERROR)

_ERROR_CELL = re.compile(rb'<((?:\w+:)?c) [^>]*\bt="e"[^>]*(?<!/)>.*?</\1>', re.S)


class FramePart(Part):
    def __init__(self, frame: pl.LazyFrame, name: str, spec: FileSpec) -> None:
        if not (schema := frame.collect_schema()):
            raise SushiError(f"There are no columns and no rows in {name}.")
        self.spec = spec
        self.names = layout.column_names([trimmed(column) for column in schema], len(schema))
        self.typed = frozenset(
            n for n, kind in zip(self.names, schema.dtypes(), strict=True) if kind.is_numeric()
        )
        self._frame = frame

    def start(self, rows: int) -> pl.DataFrame:
        return _texts(self._frame.head(rows).collect(), self.names)

    def batches(self, names: Sequence[str]) -> Iterator[pl.DataFrame]:
        return (_texts(batch, names) for batch in self.typed_batches(names))

    def typed_batches(self, names: Sequence[str]) -> Iterator[pl.DataFrame]:
        chosen = self._frame.select(pl.nth([self.names.index(name) for name in names]))
        for batch in chosen.collect_batches(chunk_size=batch_rows(len(names))):
            kept = (
                c if c.dtype.is_numeric() or c.dtype in (pl.Date, pl.Datetime) else as_text(c) for c in batch
            )
            yield pl.DataFrame(dict(zip(names, kept, strict=True)))


class Workbook:
    def __init__(self, path: Path, name: str) -> None:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                check_size(sum(member.file_size for member in archive.infolist()), name)
        self._path, self._name, self._book = path, name, fastexcel.read_excel(path.read_bytes())
        self.sheets = tuple(self._book.sheet_names)
        self.hidden: set[str] = set()
        """Among the sheets that have been looked at."""

    def head(self, sheet: str) -> list[layout.Row]:
        check_extent(self._path, self._name, sheet)
        return _rows(self.cells(sheet, skip_rows=0, n_rows=layout.HEAD_ROWS, dtypes="string"))

    def cells(self, sheet: str, **how: Any) -> pl.DataFrame:
        try:
            return self._load(sheet, how)
        except (fastexcel.CalamineCellError, fastexcel.CalamineError):
            # The reader gives up a whole sheet for one #NAME? or #SPILL!.
            self._book = fastexcel.read_excel(_without_errors(self._path))
            return self._load(sheet, how)

    def _load(self, sheet: str, how: dict[str, Any]) -> pl.DataFrame:
        loaded = self._book.load_sheet(sheet, header_row=None, **how)
        if loaded.visible != "visible":
            self.hidden.add(sheet)
        return pl.DataFrame(loaded.to_polars())


def _without_errors(path: Path) -> bytes:
    copy = io.BytesIO()
    with zipfile.ZipFile(path) as archive, zipfile.ZipFile(copy, "w") as mended:
        for member in archive.namelist():
            mended.writestr(member, _ERROR_CELL.sub(b"", archive.read(member)))
    return copy.getvalue()


class SheetPart(FramePart):
    def __init__(self, path: Path, name: str, spec: FileSpec, wanted: Sequence[str]) -> None:
        book = Workbook(path, name)
        self.sheets = book.sheets
        if spec.sheet and spec.sheet not in self.sheets:
            raise SushiError(f"{name} has no sheet “{spec.sheet}”. Its sheets are {', '.join(self.sheets)}.")
        heads = {sheet: book.head(sheet) for sheet in ([spec.sheet] if spec.sheet else self.sheets)}
        sheet = _choose_sheet(heads, wanted, book.hidden)
        header_row = layout.find_header(heads[sheet], wanted) if spec.header_row is None else spec.header_row
        if header_row > len(heads[sheet]) or not heads[sheet]:
            raise SushiError(f"The sheet “{sheet}” of {name} is empty from row {max(header_row, 1)} on.")
        # Without its header, a column of numbers keeps its type and so all its digits.
        self._cells = book.cells(sheet, skip_rows=header_row, schema_sample_rows=None)
        names = layout.column_names(heads[sheet][header_row - 1] if header_row else [], self._cells.width)
        self._cells.columns = names
        self.first_row = header_row + 1
        found = {"format": "xlsx", "sheet": sheet, "header_row": header_row}
        super().__init__(self._cells.lazy(), name, spec.model_copy(update=found))

    def edges(self) -> dict[int, str]:
        first, last = self._cells.head(layout.HEAD_ROWS), self._cells.tail(layout.HEAD_ROWS)
        return layout.opening_rows(_rows(first)) | layout.closing_rows(_rows(last))


def lazy_frame(frame: Any) -> pl.LazyFrame:
    """A Polars or pandas frame. A pandas index counts as a column if it has a name."""
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.lazy()
    if not type(frame).__module__.startswith("pandas") or not hasattr(frame, "columns"):
        raise SushiError(
            f"Give a file's path, or a pandas or Polars frame. This is of the type {type(frame).__name__}."
        )
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    names = layout.column_names([trimmed(str(name)) for name in frame.columns], frame.shape[1])
    return pl.LazyFrame({name: _from_pandas(frame.iloc[:, n]) for n, name in enumerate(names)})


def _from_pandas(column: Any) -> pl.Series:
    if hasattr(column, "sparse"):
        column = column.sparse.to_dense()
    if getattr(column.dtype, "kind", "O") in "biufMm":
        return pl.Series(column)
    if column.dtype == object:
        listed = list | tuple | set | frozenset
        column = column.map(lambda cell: ", ".join(map(str, cell)) if isinstance(cell, listed) else cell)
    return pl.Series(column.astype("string").to_numpy(object, na_value=None).tolist(), dtype=pl.String)


def _texts(frame: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    return pl.DataFrame({name: as_text(column) for name, column in zip(names, frame, strict=True)})


def _rows(frame: pl.DataFrame) -> list[layout.Row]:
    return [[trimmed(cell) for cell in row] for row in _texts(frame, frame.columns).iter_rows()]


def _choose_sheet(heads: dict[str, list[layout.Row]], wanted: Sequence[str], hidden: set[str]) -> str:
    """The first that has the wanted columns; else the first that holds a table and not just a few notes."""

    def fit(sheet: str) -> tuple[int, bool, bool]:
        rows = heads[sheet]
        header = rows[layout.find_header(rows, wanted) - 1] if rows else []
        named = sum(layout.find_column(name, header) is not None for name in wanted)
        return named, sheet not in hidden and cells[sheet] > 0, 4 * cells[sheet] >= most

    cells = {sheet: sum(bool(cell) for row in rows for cell in row[:8]) for sheet, rows in heads.items()}
    most = max((cells[sheet] for sheet in heads if sheet not in hidden), default=0)
    return max(heads, key=fit)
