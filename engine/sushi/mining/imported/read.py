"""Any list of itemsets as `Itemsets`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from sushi import progress
from sushi.compiled.ragged import Ragged
from sushi.errors import SushiError
from sushi.mining.imported import spellings
from sushi.mining.imported.counting import tally
from sushi.mining.imported.naming import Lookup, catalog_for
from sushi.mining.imported.own import read_own_json, read_own_table
from sushi.mining.imported.recognise import form_of, name_of
from sushi.mining.imported.tidying import tidied
from sushi.mining.itemsets import Itemsets
from sushi.sources.tables import Source
from sushi.sources.text import tidy
from sushi.wording import first_few

_READERS = {"table": spellings.from_table, "spmf": spellings.from_spmf, "r text": spellings.from_r_text}


def read_itemsets(
    source: Source,
    name: str | None = None,
    *,
    hierarchy: Source | None = None,
    hierarchy_name: str | None = None,
    transactions: int | None = None,
    unit: str | None = None,
) -> Itemsets:
    """Read mlxtend's, arules', SPMF's or SUSHI's output, from a file or a frame.

    `hierarchy` is a lookup table with a column of the items and one for each coarser level. `transactions`
    is how many were mined, for a list that does not say. The names are what messages call the two files.
    """
    name = name or name_of(source)
    source = Path(source) if isinstance(source, str) else source
    progress.report(f"Reading {name}")
    form = form_of(source, name)
    if form is None:
        raise SushiError(f"{name} is not a list of itemsets from mlxtend, arules, SPMF or SUSHI.")
    if form == "rules":
        raise SushiError(f"{name} holds rules. Give the frequent itemsets or the data that they came from.")
    if form in _READERS:
        listing = _READERS[form](source, name)
        itemsets = _from_listing(listing, name, hierarchy, hierarchy_name, transactions)
    elif hierarchy is not None:
        raise SushiError(f"{name} was written by SUSHI and has its own hierarchies. Leave the lookup out.")
    else:
        itemsets = _with_total(
            (read_own_json if form == "own json" else read_own_table)(source, name), transactions
        )
    return replace(itemsets, unit=unit or itemsets.unit)


def _from_listing(
    listing: spellings.Listing,
    name: str,
    hierarchy: Source,
    hierarchy_name: str | None,
    transactions: int | None,
) -> Itemsets:
    cells = pl.DataFrame({"name": listing.names}).with_row_index("row").explode("name")
    cells = cells.with_columns(name=tidy(cells["name"])).drop_nulls()
    if cells.is_empty():
        raise SushiError(f"{name} holds no itemsets.")
    counts, total, notes = tally(listing, transactions, name)
    lengths = np.bincount(cells["row"].to_numpy(), minlength=len(counts))
    if total is None and (counts[lengths == 0] == counts.max()).any():
        total = int(counts.max())  # Some miners list the empty itemset, which everyone has.

    names = cells["name"].unique().sort()
    if listing.is_unquoted and len(joined := names.filter(names.str.contains(","))):
        examples = first_few(joined.to_list())
        notes += (f"{name} does not quote names. Taken as one item each, commas included: {examples}.",)
    lookup = None if hierarchy is None else Lookup(hierarchy, hierarchy_name or name_of(hierarchy), names)
    catalog, items, naming_notes = catalog_for(names, lookup)
    rows = Ragged.from_lengths(lengths[lengths > 0], cells["name"].replace_strict(names, items).to_numpy())
    if total is None:
        notes += (f"{name} does not say how many transactions were mined. Shares and lift need that number.",)
    listed = Itemsets(
        catalog,
        "transaction",
        total or int(counts.max()),
        rows,
        counts[lengths > 0],
        np.zeros(len(catalog), np.int64),
        min_count=1,
        kind="imported",
        total_known=total is not None,
        notes=notes + naming_notes,
    )
    return tidied(listed, name)


def _with_total(itemsets: Itemsets, transactions: int | None) -> Itemsets:
    if transactions is None:
        return itemsets
    if transactions < itemsets.transactions or (
        itemsets.total_known and transactions > itemsets.transactions
    ):
        least = "" if itemsets.total_known else "at least "
        raise SushiError(
            f"The file is of {least}{itemsets.transactions:,} transactions, not {transactions:,}."
        )
    return replace(itemsets, transactions=transactions, total_known=True)
