"""The jobs of an import. A refusal is a result like any other, so the screen can still offer the remedy."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import ParamSpec, TypeVar

import numpy as np
import polars as pl

from sushi.errors import SushiError
from sushi.inference import Choices, Proposal, infer
from sushi.inference.revisions import columns_in
from sushi.insights.overview import Overview, overview
from sushi.mining.imported.read import read_itemsets
from sushi.mining.imported.recognise import is_itemset_source
from sushi.mining.itemsets import Itemsets
from sushi.sales.build import build_dataset
from sushi.sales.catalog import Catalog, Feature
from sushi.sales.membership import membership_of
from sushi.schema.description import Description, FileSpec
from sushi.sources.reading import Preview, preview
from sushi.sources.report import ImportReport
from sushi.sources.table import Ambiguous
from sushi_dashboard.services.refusals import PASSING
from sushi_dashboard.services.storage import building
from sushi_dashboard.services.store import Draft, Staged, stage

PREVIEW_ROWS = 12

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Refusal:
    message: str
    question: tuple[str, str, dict[str, str]] | None = None
    """For a file that can be read in two ways: its name, the key to set, and the choices."""


@dataclass(frozen=True, eq=False)
class Review:
    """What a description makes of the files."""

    description: Description
    """With the bin edges written out."""
    transactions: int
    features: tuple[Feature, ...]
    items: pl.DataFrame
    """The item's position, feature, level and value, its first `parent` (-1 at the top) and its `count`."""
    report: ImportReport
    totals: Overview


@dataclass(frozen=True)
class Listing:
    """What a file of itemsets holds."""

    patterns: int
    transactions: int | None
    unit: str
    notes: tuple[str, ...]
    commonest: list[tuple[str, int]]


def refusable(job: Callable[P, T]) -> Callable[P, T | Refusal]:
    @wraps(job)
    def attempt(*args: P.args, **options: P.kwargs) -> T | Refusal:
        try:
            return job(*args, **options)
        except PASSING:
            raise
        except Ambiguous as doubt:
            cause = str(doubt).partition(" Say “")[0]
            return Refusal(cause, (doubt.file, doubt.key, doubt.choices))
        except SushiError as error:
            return Refusal(str(error))

    return attempt


@refusable
def propose(draft: Draft, choices: Choices) -> Proposal | str:
    """The proposal; or, if one of the files holds itemsets, its name."""
    tables = draft.tables()
    itemsets = (name for name, path in tables.items() if is_itemset_source(path, name))
    return next(itemsets, None) or infer(tables, choices)


def headers(draft: Draft) -> dict[str, list[str]]:
    return {name: columns_in(path, name) for name, path in draft.tables().items()}


@refusable
def first_rows(draft: Draft, name: str, spec: FileSpec) -> Preview:
    shown = preview(draft.tables()[spec.source or name], name, spec, rows=200)
    return shown._replace(frame=shown.frame.head(PREVIEW_ROWS))


@refusable
def review(draft: Draft, description: Description) -> Review:
    data = build_dataset(description, draft.tables())
    items = _items(data.catalog).with_columns(count=membership_of(data).counts)
    described = data.description or description
    return Review(described, len(data), data.catalog.features, items, data.report, overview(data))


def build(draft: Draft, description: Description, assumptions: tuple[str, ...]) -> Staged:
    return building.build(draft, description, assumptions).staged


@refusable
def review_itemsets(draft: Draft, name: str, transactions: int | None, unit: str | None) -> Listing:
    itemsets = _read_itemsets(draft, name, transactions, unit)
    first = np.argsort(-itemsets.counts, kind="stable")[:PREVIEW_ROWS]
    commonest = [(itemsets.catalog.pattern(itemsets.items.row(n)), int(itemsets.counts[n])) for n in first]
    total = itemsets.transactions if itemsets.total_known else None
    return Listing(len(itemsets), total, itemsets.unit, itemsets.notes, commonest)


def build_itemsets(draft: Draft, name: str, transactions: int | None, unit: str | None) -> Staged:
    return stage(draft, _read_itemsets(draft, name, transactions, unit))


def _read_itemsets(draft: Draft, name: str, transactions: int | None, unit: str | None) -> Itemsets:
    tables = draft.tables()
    source, lookup = tables.pop(name), next(iter(tables), None)
    if len(tables) > 1:
        raise SushiError(f"{name} holds itemsets, which take one more file at most: a lookup of their items.")
    hierarchy = tables[lookup] if lookup else None
    return read_itemsets(
        source, name, hierarchy=hierarchy, hierarchy_name=lookup, transactions=transactions, unit=unit
    )


def _items(catalog: Catalog) -> pl.DataFrame:
    items = catalog.frame.select("feature", "level", "value").with_row_index("item")
    return items.with_columns(parent=catalog.parents.firsts())
