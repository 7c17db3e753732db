"""A table's columns as arms and outcomes, whichever role the import gave them."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from sushi import wording
from sushi.errors import SushiError
from sushi.inference.names import CAMPAIGN
from sushi.insights.audiences import values
from sushi.insights.audiences.columns import Level, gather
from sushi.sales.dataset import Dataset
from sushi.sales.membership import membership_of, unpack
from sushi.sources.text import folded
from sushi.sources.values.flags import parse_flags

MOST_CAMPAIGNS = 500


class Readable(NamedTuple):
    name: str
    sources: tuple[str, ...]
    dtype: type[pl.DataType]
    read: Callable[[], pl.Series]
    """One value for each transaction."""
    item: int | None = None
    """For a column of yes and no that became a single trait."""


def readable_columns(data: Dataset) -> list[Readable]:
    """The details, the numbers behind bins, and the features without a hierarchy. Where a table says which
    campaigns each person got, every campaign is a column."""
    found = [
        Readable(name, data.origins.get(name, ()), type(kind), partial(data.detail, name))
        for name, kind in data.detail_types.items()
        if name != data.date
    ]
    found += [
        Readable(*column, pl.Float64, partial(_numbers, data, column))
        for column in values.number_columns(data)
        if column.name not in data.detail_types
    ]
    specs, is_single = (
        data.description.features if data.description else {},
        membership_of(data).single_valued,
    )
    for position, feature in enumerate(data.catalog.features):
        if feature.name in specs and specs[feature.name].flags:
            for item in np.flatnonzero(data.catalog.feature == position).tolist():
                name = data.catalog.values[item]
                found.append(Readable(name, (name,), pl.Boolean, partial(_flags, data, item), item))
        elif len(feature.levels) == 1 and not feature.ordered and is_single[position]:
            found.append(Readable(feature.name, feature.columns, pl.String, partial(_trait, data, position)))
        elif any(map(CAMPAIGN, (feature.name, *feature.columns))):
            items = np.flatnonzero(data.catalog.feature == position).tolist()
            names = {item: data.catalog.label(item) for item in items if len(items) <= MOST_CAMPAIGNS}
            found += [Readable(n, (n,), pl.String, partial(_contacted, data, i)) for i, n in names.items()]
    return found


def column_named(data: Dataset, name: str) -> Readable:
    """By its name here, or by that of the file's column."""
    offered = readable_columns(data)
    found = [c for c in offered if c.name == name] or [c for c in offered if folded(c.name) == folded(name)]
    if found := found or [c for c in offered if [*map(folded, c.sources)] == [folded(name)]]:
        return found[0]
    raise SushiError(
        f"{data.name} has no column “{name}” with one value per {data.unit}. "
        f"It has {wording.listed(dict.fromkeys(c.name for c in offered[:30])) or 'none'}."
    )


def as_numbers(column: Readable) -> pl.Series:
    """Boolean for yes and no, and else Float64."""
    cells = column.read()
    if cells.dtype != pl.String:
        return cells
    for parsed in (parse_flags(cells), cells.cast(pl.Float64, strict=False)):
        if parsed.null_count() == cells.null_count():
            return parsed
    raise SushiError(f"“{column.name}” holds neither numbers nor yes and no, so it cannot be measured.")


def _numbers(data: Dataset, column: values.Column) -> pl.Series:
    return pl.Series(values.numbers(data, column), nan_to_null=True)


def _flags(data: Dataset, item: int) -> pl.Series:
    return pl.Series(unpack(membership_of(data).item(item), len(data)))


def _contacted(data: Dataset, item: int) -> pl.Series:
    return _flags(data, item).replace_strict({True: "contacted", False: None}, return_dtype=pl.String)


def _trait(data: Dataset, feature: int) -> pl.Series:
    everyone = np.arange(len(data), dtype=np.int32)
    return gather(data, everyone, {f"{data.ids.name} trait": Level(feature, 0)}).to_series(1)
