"""Conditions on what is known beside the items: numbers, outcomes and kept columns."""

import math

import numpy as np
import polars as pl

from sushi import wording
from sushi.compiled.arrays import Flags, Floats
from sushi.compiled.ragged import Ragged
from sushi.errors import SushiError
from sushi.insights.audiences.conditions import Bounds, Column, Value
from sushi.sales.dataset import Dataset
from sushi.sales.sales import Attribute, Habit, Traits
from sushi.sources.text import folded, is_among

_SAMPLE, _FEW, _SHARED, _OFFERED = 1000, 50, 5, 300
_SHARED_COLUMN = "kept column with values that people share, called"


def number_columns(data: Dataset) -> list[Column]:
    """The measures, the numbers behind bins, and the kept columns that hold only numbers."""
    binned = [Column(name, _sources(data, name)) for name in _binned(data)]
    ids = [ids.name for ids in data.sales.ledger.ids.values()] if data.sales else []
    texts = [c for c in text_columns(data) if c.name not in ids and _is_numeric(_distinct(data, c.name))]
    columns = [*(_detail(data, name) for name in data.measures), *binned, *texts]
    return list({column.name: column for column in reversed(columns)}.values())[::-1]


def outcome_columns(data: Dataset) -> list[Column]:
    return [_detail(data, name) for name in data.outcomes]


def text_columns(data: Dataset) -> list[Column]:
    return [_detail(data, name) for name, kind in data.detail_types.items() if kind == pl.String]


def group_columns(data: Dataset) -> list[Column]:
    """The kept columns that people share, such as a country. One that tells them apart, as an address does,
    would turn a definition into a list of people, and let anyone who may count them look one up."""
    people = len(data.sales.customers) if data.sales and data.sales.customers is not None else len(data)
    return [c for c in text_columns(data) if len(_distinct(data, c.name)) <= max(people / 2, _FEW)]


def common_values(data: Dataset, column: Column) -> list[str]:
    """Commonest first, to pick from."""
    counted = (
        cells(data, column).drop_nulls().alias("value").value_counts().filter(pl.col("count") >= _SHARED)
    )
    return counted.sort("count", "value", descending=[True, False])["value"].head(_OFFERED).to_list()


def number_named(data: Dataset, name: str) -> Column:
    return current(Column(name), number_columns(data), "number")


def outcome_named(data: Dataset, name: str) -> Column:
    return current(Column(name), outcome_columns(data), "outcome")


def text_named(data: Dataset, name: str) -> Column:
    return current(Column(name), group_columns(data), _SHARED_COLUMN)


def current(column: Column, offered: list[Column], kind: str) -> Column:
    """By name and sources; failing that by the sources alone, and last by the name alone."""
    sourced = [c for c in offered if column.sources and c.sources == column.sources]
    named = [c for c in offered if c.name == column.name]
    named = named or [c for c in offered if folded(c.name) == folded(column.name)]
    if found := [c for c in named if c in sourced] or (sourced if len(sourced) == 1 else named):
        return found[0]
    known = f" It has {wording.listed(c.name for c in offered[:20])}." if offered else ""
    raise SushiError(f"The data has no {kind} “{column.name}”.{known}")


def with_outcome(data: Dataset, column: Column) -> Flags:
    return data.detail(current(column, outcome_columns(data), "outcome").name).fill_null(False).to_numpy()


def cells(data: Dataset, column: Column) -> pl.Series:
    return data.detail(current(column, group_columns(data), _SHARED_COLUMN).name)


def with_value(data: Dataset, condition: Value) -> Flags:
    return is_among(cells(data, condition.column).fill_null(""), condition.values).to_numpy()


def numbers(data: Dataset, column: Column) -> Floats:
    """One for each transaction, NaN where unknown. Of several behind a feature's bins, the highest."""
    name = current(column, number_columns(data), "number").name
    if name in data.measures or (source := _binned(data).get(name)) is None:
        return data.detail(name).cast(pl.Float64, strict=False).to_numpy()
    gathering = data.gathering()
    if isinstance(source, Habit):
        return gathering.habit(source).cast(pl.Float64).to_numpy()
    highest = (gathering.detail(a._replace(column=a.column.ranked(descending=True))) for a in source)
    return np.fmax.reduce([part.cast(pl.Float64).to_numpy() for part in highest])


def within(data: Dataset, column: Column, bounds: Bounds | None) -> Flags:
    """A number behind bins is found as a bin of that range would be: in any of a transaction's rows."""
    low, high = bounds.edges if bounds else (-math.inf, math.inf)
    name = current(column, number_columns(data), "number").name
    if name in data.measures or (source := _binned(data).get(name)) is None:
        figures = numbers(data, column)
        return (figures >= low) & (figures < high)
    if isinstance(source, Habit):
        middle = source._replace(edges=(low, high), items=Ragged.from_rows([[], [0], []]))
        return data.gathering().items((), (middle,), 1).lengths() > 0
    parts = []
    for grain, (figures_of_codes, codes), _ in source:
        inside = figures_of_codes.is_between(low, high, closed="left").fill_null(False).to_numpy()
        parts.append(Traits(grain, codes, Ragged.from_lengths(inside, np.zeros(inside.sum()))))
    return data.gathering().items(tuple(parts), (), 1).lengths() > 0


def _binned(data: Dataset) -> dict[str, Habit | tuple[Attribute, ...]]:
    if (sales := data.sales) is None:
        return {}
    summaries = (name for name, spec in sales.description.features.items() if spec.summary)
    return {**sales.numbers, **dict(zip(summaries, sales.habits, strict=True))}


def _sources(data: Dataset, feature: str) -> tuple[str, ...]:
    """Recency and frequency may be made of the same column."""
    assert data.sales is not None
    spec = data.sales.description.features[feature]
    return (*spec.sources, spec.summary) if spec.summary else spec.sources


def _detail(data: Dataset, name: str) -> Column:
    return Column(name, data.origins.get(name, ()))


def _distinct(data: Dataset, name: str) -> pl.Series:
    detail = data.sales.details.get(name) if data.sales else None
    return (
        detail.column.values if isinstance(detail, Attribute) else data.detail(name).unique()
    ).drop_nulls()


def _is_numeric(text: pl.Series) -> bool:
    """Long runs of digits are phone or card numbers."""
    sample = text.head(_SAMPLE)
    return len(sample) > 0 and sample.str.contains(r"^-?\d{1,7}(\.\d+)?$").all()
