"""The columns that a list of customers can carry beside their ids."""

from typing import NamedTuple

import numpy as np
import polars as pl

from sushi.compiled.arrays import Positions
from sushi.compiled.ragged import Ragged
from sushi.sales.dataset import Dataset
from sushi.sales.grouping import Entries, group_items


class Level(NamedTuple):
    feature: int
    level: int


def columns_of(data: Dataset) -> dict[str, Level | None]:
    """By name: the details (None), then each level of each feature, finest first."""
    columns: dict[str, Level | None] = {name: None for name in data.detail_types if name != data.ids.name}
    for position, feature in enumerate(data.catalog.features):
        for level, level_name in reversed(list(enumerate(feature.levels))):
            name = feature.name if len(feature.levels) == 1 else f"{feature.name}: {level_name}"
            columns[unused(name, [data.ids.name, *columns], "trait")] = Level(position, level)
    return columns


def unused(name: str, taken: list[str], note: str) -> str:
    """The name, made longer while it is taken. Spreadsheets ignore case when they compare headers."""
    while name.lower() in map(str.lower, taken):
        name = f"{name} ({note})"
    return name


def gather(data: Dataset, rows: Positions, columns: dict[str, Level | None]) -> pl.DataFrame:
    """The ids and columns of some transactions. Several values of one feature are joined by "; "."""
    gathered, catalog = [data.ids.gather(rows)], data.catalog
    if any(columns.values()):
        recorded, above = data.transactions.take(rows), catalog.lineages.values
        owners = recorded.owners()
    for name, source in columns.items():
        if source is None:
            gathered.append(data.detail(name).gather(rows))
            continue
        is_wanted = (catalog.feature == source.feature) & (catalog.level == source.level)
        entries = Entries(owners, recorded.values, catalog.lineages.only(is_wanted[above]))
        gathered.append(_joined(group_items([entries], len(rows), len(catalog)), catalog.values).alias(name))
    return pl.DataFrame(gathered)


def _joined(held: Ragged, names: pl.Series) -> pl.Series:
    cells, lengths = names.extend_constant(None, 1).gather(held.firsts()), held.lengths()
    several = np.flatnonzero(lengths > 1)
    return (
        cells.scatter(several, held.take(several).lists_of(names).list.join("; ")) if len(several) else cells
    )
