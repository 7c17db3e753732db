"""Numbering the values of all levels as items. A value is its level, its name and its parents."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import polars as pl

from sushi.compiled.arrays import Positions
from sushi.compiled.ragged import Ragged
from sushi.sales.building.levels import Levels
from sushi.sales.catalog import Catalog, Feature
from sushi.sources.coded import Coded, combine, inverse

_BLANK = -1


def build_catalog(features: Sequence[Levels]) -> tuple[Catalog, list[Ragged]]:
    """The catalog and, for each feature, the items that each of its paths stands for."""
    names, item_codes = pl.Series(dtype=pl.String), []
    places: list[tuple[int, int, int]] = []
    parents, items_of_paths = [], []
    for number, (feature, values, scale, _, product_codes) in enumerate(features):
        ancestors = _ancestor_levels(feature)
        items: dict[str, Positions] = {}
        for position, level in enumerate(feature.levels):
            text = Coded.of(values[level])
            codes, rows = combine([text.codes, *(items[above] for above in ancestors[level])])
            known = np.flatnonzero(values[level].is_not_null().to_numpy()[rows])
            above = {coarser: items[coarser][rows[known]] for coarser in ancestors[level]}
            nearest = _finest_known(above, ancestors, len(known))
            plain = values[level].gather(rows[known])
            qualified = plain if len(rows) == len(text.values) else _told_apart(plain, nearest, names)
            is_scaled = scale is not None and level in scale.columns
            ranks = _ranks(plain, scale[level]) if scale is not None and is_scaled else qualified
            order = ranks.arg_sort().to_numpy()
            item_of_code = np.full(len(rows), _BLANK, np.int32)
            item_of_code[known] = len(names) + inverse(order)
            items[level] = item_of_code[codes]
            names = pl.concat([names, qualified.gather(order)], rechunk=True)
            if product_codes is not None and level == feature.branches[0][0]:
                item_codes.append(product_codes.gather(rows[known][order]))
            else:
                item_codes.append(pl.Series(dtype=pl.String).extend_constant(None, len(order)))
            places.append((number, position, len(order)))
            parents.append(_ragged(nearest[order]))
        items_of_paths.append(_ragged(_finest_known(items, ancestors, len(values))))
    numbers, positions, sizes = np.array(places, np.int32).T
    all_parents = Ragged.stacked(parents)
    described = tuple(levels.feature for levels in features)
    numbers, positions = np.repeat(numbers, sizes), np.repeat(positions, sizes)
    return Catalog(
        described, numbers, positions, names, all_parents, pl.concat(item_codes, rechunk=True)
    ), items_of_paths


def _ancestor_levels(feature: Feature) -> dict[str, tuple[str, ...]]:
    """All levels above each level: branch by branch, nearest first."""

    @cache
    def above(level: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for next_ in feature.above(level) for name in (next_, *above(next_))))

    return {level: above(level) for level in feature.levels}


def _finest_known(items: dict[str, Positions], ancestors: dict[str, tuple[str, ...]], rows: int) -> Positions:
    """A column per level, which is blank also where a finer level implies it."""
    finest = np.empty((rows, len(items)), np.int32)
    for column, level in enumerate(items):
        finest[:, column] = items[level]
        for finer in items:
            if level in ancestors[finer]:
                finest[items[finer] != _BLANK, column] = _BLANK
    return finest


def _ragged(items: Positions) -> Ragged:
    return Ragged.from_lengths((items != _BLANK).sum(axis=1), items[items != _BLANK])


def _ranks(values: pl.Series, scale: pl.Series) -> pl.Series:
    return values.cast(pl.Enum(scale.drop_nulls().unique(maintain_order=True))).to_physical()


def _told_apart(plain: pl.Series, parents: Positions, names: pl.Series) -> pl.Series:
    """Where names clash, add the parent that settles it, as in "Springfield (Ohio)"."""
    columns = {str(n): names.extend_constant(None, 1).gather(column) for n, column in enumerate(parents.T)}
    frame = pl.DataFrame({"plain": plain, **columns}).with_row_index()
    clashing = frame.filter(pl.col("plain").is_duplicated())
    name = pl.col("plain")
    # "Springfield (Ohio, East)" reads better than brackets within brackets.
    hints = [pl.col(column).str.replace(r" \((.*)\)$", ", ${1}") for column in columns]
    whole = pl.concat_str(hints, separator=", ", ignore_nulls=True).replace("", None)
    options = [
        pl.when(hint.is_not_null().all().over(name) & hint.is_unique().all().over(name)).then(hint)
        for hint in hints
    ]
    hint = pl.coalesce(*options, whole)
    qualified = clashing.select(pl.coalesce(pl.format("{} ({})", name, hint), name)).to_series()
    frame = frame.with_columns(name=plain.clone().scatter(clashing["index"], qualified))
    # A name that was typed with brackets may still clash. The parents' positions follow from names alone.
    while frame["name"].is_duplicated().any():
        frame = frame.with_columns(**{f"parent {n}": column for n, column in enumerate(parents.T)})
        copy = pl.int_range(1, pl.len() + 1).over(
            "name", order_by=["plain", *(f"parent {n}" for n in columns)]
        )
        frame = frame.with_columns(
            pl.when(copy == 1).then("name").otherwise(pl.format("{} ({})", "name", copy))
        )
    return frame["name"]
