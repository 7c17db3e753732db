"""Reading back the itemsets that SUSHI wrote, as JSON or as a table."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from sushi.compiled.ragged import Ragged
from sushi.errors import SushiError
from sushi.mining.imported.header import HEADER_COLUMN, IDS_COLUMN, Header, damaged
from sushi.mining.imported.spellings import whole_text
from sushi.mining.imported.tidying import tidied
from sushi.mining.itemsets import Itemsets
from sushi.sales.catalog import Item
from sushi.schema.description import FileSpec
from sushi.sources.reading import preview, read_table
from sushi.sources.tables import Source


def read_own_json(path: Path, name: str) -> Itemsets:
    """Only "transactions" and "itemsets" are needed; without the catalog, no item has a parent."""
    numbers: dict[Item, int] = {}

    def compact(keys: dict[str, Any]) -> Any:
        """Millions of itemsets name the same few items, so each becomes a number as it is parsed."""
        if "value" in keys and "parents" not in keys and keys.keys() >= {"feature", "level"}:
            item = Item(str(keys["feature"]), str(keys["level"]), str(keys["value"]))
            return (numbers.setdefault(item, len(numbers)),)
        return keys

    try:
        document = json.loads(whole_text(path, name), object_hook=compact)
    except (ValueError, RecursionError):
        raise SushiError(f"{name} is cut off, or is not valid JSON. Write or copy it again.") from None
    if "itemsets" not in document:
        raise SushiError(
            f"{name} has no “itemsets”. Only the JSON of `sushi mine` or `summarize` is a source."
        )
    try:
        listed = document.pop("itemsets")
        items = Ragged.from_rows([number for (number,) in itemset["items"]] for itemset in listed)
        counts = np.array([itemset["count"] for itemset in listed], np.float64)
        header = Header.checked(
            document if "catalog" in document else document | _flat(sorted(numbers)), name
        )
        places = {Item(e.feature, e.level, e.value): place for place, e in enumerate(header.catalog)}
        items = Ragged(items.offsets, np.array([places[item] for item in numbers], np.int32)[items.values])
    except SushiError:
        raise
    except (KeyError, TypeError, ValueError, IndexError, OverflowError):
        raise damaged(name, "each itemset needs a “count”, and “items” that are in the catalog") from None
    return _assembled(header, items, counts, name)


def read_own_table(source: Source, name: str) -> Itemsets:
    """Rows may have been sorted in a spreadsheet, and a long list goes on over further sheets."""
    wanted, sheets = [IDS_COLUMN, "count", HEADER_COLUMN], preview(source, name, rows=1).sheets
    sheets = tuple(sheet for sheet in sheets if _has_itemsets(source, name, sheet))
    tables = [read_table(source, name, FileSpec(sheet=sheet), wanted) for sheet in sheets or [None]]
    cells = pl.concat(table.frame() for table in tables)
    pieces = (
        cells[HEADER_COLUMN].drop_nulls().str.extract_groups(r"(?s)^part (?<place>\d{1,9}): (?<text>.*)\|$")
    )
    text = pieces.struct.unnest().sort(pl.col("place").cast(pl.Int64))["text"].str.join("").item()
    try:
        keys = json.loads(text)
    except (ValueError, RecursionError):
        raise damaged(name, f"a row with a part of “{HEADER_COLUMN}” was removed or changed") from None
    ids = cells[IDS_COLUMN].fill_null("").str.extract_all(r"\d{1,9}").cast(pl.List(pl.Int32))
    items = Ragged.from_lists(ids)
    counts = np.concatenate([table.numbers("count").expand().to_numpy() for table in tables])
    return _assembled(Header.checked(keys, name), items, counts, name)


def _has_itemsets(source: Source, name: str, sheet: str) -> bool:
    try:
        return IDS_COLUMN in preview(source, name, FileSpec(sheet=sheet), rows=1).frame.columns
    except SushiError:
        return False


def _flat(items: list[Item]) -> dict[str, Any]:
    levels: dict[str, dict[str, None]] = {}
    for item in items:
        levels.setdefault(item.feature, {})[item.level] = None
    features = [{"name": name, "branches": [[level] for level in named]} for name, named in levels.items()]
    return {"features": features, "catalog": [item._asdict() for item in items], "kind": "imported"}


def _assembled(header: Header, items: Ragged, counts: np.ndarray, name: str) -> Itemsets:
    catalog = header.to_catalog(name)
    if not items.lengths().all() or items.values.max(initial=-1) >= len(catalog):
        raise damaged(name, "an itemset is empty, or names an item that is not in the catalog")
    if not ((counts >= 1) & (counts <= header.transactions) & (counts == np.floor(counts))).all():
        raise damaged(name, "every count must be a whole number from 1 to the number of transactions")
    itemsets = tidied(header.to_itemsets(catalog, items, counts.astype(np.int64)), name)
    if header.n_itemsets in (None, len(itemsets)):
        return itemsets
    note = f"{name} was written with {header.n_itemsets:,} itemsets and now has {len(itemsets):,}."
    return replace(itemsets, kind="imported", notes=(note,))
