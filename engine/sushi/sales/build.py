"""A description and its tables become sales, and those the transactions of the description's own unit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import polars as pl

from sushi import progress
from sushi.compiled.ragged import Ragged
from sushi.sales.building.cells import Cells, cells_of, count_blank_rows, every_bin
from sushi.sales.building.columns import own_label
from sushi.sales.building.details import details_of, habit_of, numbers_of
from sushi.sales.building.items import build_catalog
from sushi.sales.building.labels import labels_of, sales_by_name
from sushi.sales.building.levels import Levels, levels_of, read_lookups
from sushi.sales.building.lookup import Lookup
from sushi.sales.building.records import Records, read_records
from sushi.sales.catalog import Catalog
from sushi.sales.dataset import Dataset
from sushi.sales.gathering import Gathering
from sushi.sales.sales import LINE, Sales, Traits
from sushi.sales.scales import edges_from_counts
from sushi.schema.description import Description
from sushi.sources.report import Gap, ImportReport
from sushi.sources.tables import Tables
from sushi.sources.text import folded

DEFAULT_BINS = 4

PerFeature = Mapping[str, pl.DataFrame]


def build_dataset(description: Description, tables: Tables) -> Dataset:
    """Bin edges and the catalog need all rows. A cluster runs the same steps, and joins its parts there."""
    lookups, records = read_lookups(description, tables), read_records(description, tables)
    parsed = Parsed.of(records, with_edges(description, numbers_to_bin(records)))
    vocabulary = Vocabulary.of(parsed.description, parsed.paths(), parsed.names(), lookups)
    progress.report("Grouping rows")
    sales, report = parsed.sales(vocabulary.catalog, vocabulary.items), parsed.report(vocabulary.levels)
    del records, parsed
    return Dataset.of(sales, report)


def numbers_to_bin(records: Records) -> PerFeature:
    """For the features whose edges are still open: each `value`, and its number of `rows`."""
    counted, ledger = {}, records.ledger
    for name, spec in records.description.features.items():
        if spec.summary and not isinstance(spec.bins, tuple):
            numbers = Gathering(ledger, ledger.default, None).habit(habit_of(records, spec))
            counted[name] = pl.DataFrame({"value": numbers, "rows": np.ones(len(numbers), np.int64)})
        elif isinstance(spec.bins, int):
            table = records.rows(spec.file, spec.id).table
            parts = (table.numbers(column, spec.unknown) for column in spec.sources)
            counted[name] = pl.concat(pl.DataFrame({"value": p.values, "rows": p.counts()}) for p in parts)
    return counted


def with_edges(description: Description, numbers: PerFeature) -> Description:
    features = dict(description.features)
    for name, counted in numbers.items():
        bins = features[name].bins
        edges = edges_from_counts(counted, bins if isinstance(bins, int) else DEFAULT_BINS)
        features[name] = features[name].model_copy(update={"bins": edges})
    return description.model_copy(update={"features": features})


class Vocabulary(NamedTuple):
    catalog: Catalog
    items: dict[str, Ragged]
    """Per feature, the items that each of its paths stands for."""
    levels: dict[str, Levels]

    @classmethod
    def of(
        cls, description: Description, paths: PerFeature, names: PerFeature, lookups: Mapping[str, Lookup]
    ) -> "Vocabulary":
        levels = {name: levels_of(description, name, part, lookups) for name, part in paths.items()}
        for name, sold in names.items():
            levels[name] = levels[name].labelled(labels_of(sold))
        catalog, items = build_catalog(list(levels.values()))
        return cls(catalog, dict(zip(levels, items, strict=True)), levels)


@dataclass(frozen=True, eq=False)
class Parsed:
    """Records with what their cells say about each feature, before there is a catalog."""

    records: Records
    description: Description
    """With all bin edges."""
    cells: dict[str, list[Cells]]

    @classmethod
    def of(cls, records: Records, description: Description) -> "Parsed":
        cells = {}
        for done, (name, spec) in enumerate(description.features.items()):
            progress.report("Turning columns into items", done / len(description.features))
            table = records.rows(spec.file, spec.id).table
            cells[name] = [every_bin(spec)] if spec.summary else cells_of(description, spec, table)
        return cls(records, description, cells)

    def paths(self) -> PerFeature:
        return {name: pl.concat([part.paths for part in parts]) for name, parts in self.cells.items()}

    def names(self) -> PerFeature:
        features = self.description.features.items()
        return {
            name: sales_by_name(self.records, spec)
            for name, spec in features
            if own_label(self.description, spec)
        }

    def sales(self, catalog: Catalog, items_of_paths: Mapping[str, Ragged]) -> Sales:
        records, ledger = self.records, self.records.ledger
        traits, habits, product_feature = [], [], None
        goods = folded(self.description.sales.product or "")
        for position, (name, spec) in enumerate(self.description.features.items()):
            parts, grain = self.cells[name], records.rows(spec.file, spec.id).grain
            starts = accumulate((len(part.paths) for part in parts), initial=0)
            items = [_items_of_codes(p, items_of_paths[name], s) for p, s in zip(parts, starts, strict=False)]
            if spec.summary:
                assert isinstance(spec.bins, tuple)
                habits.append(habit_of(records, spec)._replace(edges=spec.bins[0], items=items[0]))
                continue
            traits += [
                Traits(*records.coarsest(grain, p.codes), i) for p, i in zip(parts, items, strict=True)
            ]
            if product_feature is None and grain == LINE and folded(spec.column or " ?") == goods:
                products = items[0].firsts()[parts[0].codes]
                lines = ledger.lines._replace(product=np.append(products, products[records.refunded]))
                product_feature, ledger = position, replace(ledger, lines=lines)
        return Sales(
            self.description,
            catalog,
            ledger,
            tuple(traits),
            tuple(habits),
            *details_of(records),
            product_feature,
            numbers_of(records),
        )

    def report(self, levels: Mapping[str, Levels]) -> ImportReport:
        """Call it last: tables note their gaps as their columns are converted."""
        description = self.description
        tables = {rows.table.name: rows.table for rows in self.records.by_file.values()}
        gaps = [gap for table in tables.values() for gap in table.gaps.values()]
        for name, spec in description.features.items():
            if levels[name].unmatched.any():
                missing = pl.concat(map(_rows_per_path, self.cells[name])).filter(levels[name].unmatched)
                problem = f"missing from {description.hierarchies[str(spec.hierarchy)].file}"
                file, values = spec.file or description.main_file, tuple(missing["value"].unique().sort())
                gaps.append(Gap(file, spec.column or name, problem, int(missing["rows"].sum()), values))
        # Nothing ticked is an answer, and no blank.
        blanks = {
            name: count_blank_rows(self.cells[name])
            for name, spec in description.features.items()
            if not spec.flags
        }
        return ImportReport(
            {name: len(t) + sum(len(part.rows) for part in t.left_out) for name, t in tables.items()},
            {name: rows for name, rows in blanks.items() if rows},
            tuple(part for table in tables.values() for part in table.left_out),
            tuple(gaps),
            statuses=self.records.rows().table.statuses,
        )


def _items_of_codes(part: Cells, items_of_paths: Ragged, start: int) -> Ragged:
    offsets = items_of_paths.offsets[start : start + len(part.paths) + 1]
    first_paths = np.searchsorted(part.owners, np.arange(part.codes.max(initial=0) + 2, dtype=np.int32))
    return Ragged(offsets[first_paths], items_of_paths.values)


def _rows_per_path(part: Cells) -> pl.DataFrame:
    return pl.DataFrame({"value": part.paths["0"], "rows": np.bincount(part.codes)[part.owners]})
