"""Making a list from a file keep the promises of `Itemsets`."""

from dataclasses import replace

import numpy as np
import polars as pl

from sushi.compiled.ragged import Ragged
from sushi.errors import SushiError
from sushi.mining.canonical import canonical
from sushi.mining.itemsets import Itemsets


def tidied(listed: Itemsets, name: str) -> Itemsets:
    """No item beside its own descendant, no itemset twice, single items' counts known, canonical order.

    A flat miner that was given ancestors as items lists {milk} and {milk, dairy}, which are one itemset.
    """
    catalog, items = listed.catalog, listed.items
    cells = pl.LazyFrame({"row": items.owners(), "item": items.values})
    ancestors = pl.LazyFrame({"item": catalog.lineages.owners(), "above": catalog.lineages.values})
    implied = cells.join(ancestors.filter(pl.col("item") != pl.col("above")), on="item")
    rows = (
        cells.join(implied, left_on=["row", "item"], right_on=["row", "above"], how="anti")
        .group_by("row")
        .agg(pl.col("item").unique().sort())
        .with_columns(count=pl.lit(pl.Series(listed.counts)).gather("row"))
        .group_by("item")
        .agg(least=pl.min("count"), count=pl.max("count"))
        .collect()
    )
    for pattern, least, most in rows.filter(pl.col("least") < pl.col("count")).head(1).rows():
        raise SushiError(
            f"{name} gives “{catalog.pattern(pattern)}” two counts, {least:,} and {most:,}. It may hold the "
            "results of two runs, or have been mined with another hierarchy."
        )
    items = Ragged.from_lists(rows["item"])
    counts = rows["count"].to_numpy(writable=True)
    min_count = int(counts.min()) if listed.kind == "imported" and len(counts) else listed.min_count
    tidy = with_single_counts(replace(listed, items=items, counts=counts, min_count=min_count))

    ceilings = tidy.item_counts[items.values]
    for place in np.flatnonzero((ceilings > 0) & (ceilings < counts[items.owners()]))[:1]:
        pattern, item = catalog.pattern(items.row(items.owners()[place])), catalog.label(items.values[place])
        raise SushiError(f"In {name}, “{pattern}” is commoner than “{item}” alone, which cannot be.")
    return canonical(tidy)


def with_single_counts(itemsets: Itemsets) -> Itemsets:
    """Each itemset of one item tells that item's count."""
    items, item_counts = itemsets.items, itemsets.item_counts.copy()
    is_single = items.lengths() == 1
    item_counts[items.values[items.offsets[:-1][is_single]]] = itemsets.counts[is_single]
    return replace(itemsets, item_counts=item_counts)
