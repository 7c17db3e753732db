"""Itemsets as a file that is a source again, hierarchies included. `mining.imported.own` reads it."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

from sushi.compiled.arrays import Positions
from sushi.errors import SushiError
from sushi.export.documents import item_objects, write_document
from sushi.export.tables import BATCH_ROWS, format_of, write_table
from sushi.mining.imported.header import HEADER_COLUMN, IDS_COLUMN, Header
from sushi.mining.itemsets import Itemsets

CELL_CHARACTERS = 32_000
"""A little less than a spreadsheet's cell holds."""


def write_itemsets(
    itemsets: Itemsets,
    target: Path | str | IO[bytes],
    file_format: str | None = None,
    extra: Mapping[str, Any] | None = None,
) -> None:
    """Write JSON, CSV, XLSX or Parquet, to a path by its ending. `extra` holds further keys for JSON."""
    target = Path(target) if isinstance(target, str) else target
    file_format = file_format or (format_of(target) if isinstance(target, Path) else "json")
    header, places = Header.of(itemsets)
    keys = header.model_dump(mode="json")
    if file_format == "json":
        write_document(keys | dict(extra or {}), "itemsets", _objects(itemsets), target)
    else:
        pieces = _pieces(json.dumps(keys, separators=(",", ":")), len(itemsets), file_format)
        write_table(_rows(itemsets, places, pieces), target, file_format)


def _batches(itemsets: Itemsets) -> Iterator[np.ndarray]:
    for start in range(0, max(len(itemsets), 1), BATCH_ROWS):
        yield np.arange(start, min(start + BATCH_ROWS, len(itemsets)))


def _objects(itemsets: Itemsets) -> Iterator[pl.DataFrame]:
    for rows in _batches(itemsets):
        items = item_objects(itemsets.catalog, itemsets.items.take(rows))
        yield pl.DataFrame({"items": items, "count": itemsets.counts[rows]})


def _pieces(text: str, n_rows: int, file_format: str) -> pl.Series:
    """Numbered, so that they survive sorting, and closed with a bar, so that they survive trimming."""
    size = max(CELL_CHARACTERS, -(-len(text) // max(n_rows, 1)))
    if n_rows and size > CELL_CHARACTERS and file_format == "xlsx":
        raise SushiError("These itemsets are too long for a workbook's cells. Write .json, .csv or .parquet.")
    starts = range(0, len(text), size)
    return pl.Series([f"part {n}: {text[start : start + size]}|" for n, start in enumerate(starts, 1)])


def _rows(itemsets: Itemsets, places: Positions, pieces: pl.Series) -> Iterator[pl.DataFrame]:
    ids = "#" + pl.Series(places).cast(pl.String)
    for rows in _batches(itemsets):
        items, counts = itemsets.items.take(rows), itemsets.counts[rows]
        yield pl.DataFrame(
            {
                "itemsets": items.lists_of(itemsets.catalog.frame["key"]),
                "count": counts,
                "support": counts / (itemsets.transactions if itemsets.total_known else np.nan),
                "length": items.lengths(),
                IDS_COLUMN: items.lists_of(ids).list.join(" "),
                HEADER_COLUMN: pieces.gather(rows, null_on_oob=True),
            }
        )
