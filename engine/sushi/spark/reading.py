"""A description's files become sales on the cluster, by the steps of one machine.

Rows are dealt out so that each customer's lie in one part. Each part is normalised alone, and the driver
joins only what needs all rows: bin edges, the catalog and the span of dates.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial, reduce
from typing import NamedTuple

import polars as pl
from pyspark.sql import SparkSession
from pyspark.sql.functions import spark_partition_id

from sushi import progress
from sushi.compiled.ragged import Ragged
from sushi.errors import SushiError
from sushi.sales.build import Parsed, PerFeature, Vocabulary, numbers_to_bin, with_edges
from sushi.sales.building.ids import Newcomers, check_spelling
from sushi.sales.building.labels import sales_by_name
from sushi.sales.building.levels import read_lookups
from sushi.sales.catalog import Catalog
from sushi.sales.dataset import Dataset
from sushi.sales.scope import Period
from sushi.schema.description import Description
from sushi.sources.report import ImportReport
from sushi.sources.tables import Tables
from sushi.spark.data import SparkData
from sushi.spark.dealing import Dealer, LeftOut, Part, homes_of, left_out_of
from sushi.spark.failures import without_row_numbers
from sushi.spark.files import on_driver, spread
from sushi.spark.pieces import Keyed, Pieces
from sushi.wording import counted

ROWS_PER_PARTITION = 500_000
"""Java holds a partition as one value. At five times this, a job failed on executors of 2 GB."""
MAX_LINKED = 100_000
"""So many customers who share orders one part can take besides its own."""


def read_on_spark(
    spark: SparkSession,
    description: Description,
    tables: Tables,
    *,
    assumptions: tuple[str, ...] = (),
    partitions: int | None = None,
) -> SparkData:
    progress.report("Reading on Spark")
    homes = homes_of(description)
    files = {name: spread(spark, description, tables, name, file) for name, file in homes.items()}
    small = on_driver(spark, description, tables, besides=files)
    lookups = read_lookups(description, small)
    # A range has one partition per core. Unlike the context, it can be asked through Spark Connect too.
    cores = spark.range(1 << 16).select(spark_partition_id()).distinct().count()
    rows = max(sum(file.rows for file in files.values()), 1)
    partitions = partitions or cores * -(-rows // (cores * ROWS_PER_PARTITION))

    dealer = Dealer.of(description, small, {name: file.start for name, file in files.items()}, partitions)
    dealt = reduce(
        Pieces.union, (file.map(partitions, partial(dealer.deal, name)) for name, file in files.items())
    )
    parts = dealer.parts(dealt).cached()
    found = _gathered(parts.map(partial(_survey, dealer)))
    if len(found.linked) > MAX_LINKED:
        raise SushiError(
            f"More than {MAX_LINKED:,} customers share an order number with another, which is too many for "
            "Spark. If the numbers are used again, name the date or the store as part of “order”."
        )
    if found.linked:
        parts = replace(dealer, linked=found.linked).parts(dealt).cached()
        found = _gathered(parts.map(partial(_survey, dealer)))
    notes = [
        f"Left out {counted(n, 'row')} of {file}: {why}." for (file, why), n in sorted(found.left_out.items())
    ]
    if not found.lines:
        raise SushiError(" ".join([f"No row of {description.main_file} is left.", *notes]))
    check_spelling(description, found.newcomers)
    dealer = replace(dealer, span=found.span)
    if not found.paths:
        if any(feature.summary == "recency" for feature in description.features.values()):
            found = _gathered(parts.map(partial(_survey, dealer)))  # now that the last day is known
        dealer = replace(dealer, description=with_edges(description, found.numbers))
        found = _gathered(parts.map(partial(_survey, dealer)))
    vocabulary = Vocabulary.of(dealer.description, found.paths, found.names, lookups)
    datasets = parts.map(partial(_dataset, dealer, vocabulary.catalog, found.paths, vocabulary.items))
    report = ImportReport(assumptions=(*assumptions, *notes))
    return SparkData(datasets.cached(), report, dealer.is_by_customer)


class _Survey(NamedTuple):
    """What the driver must know of the parts. While bin edges are open, it has numbers and no paths."""

    lines: int
    left_out: LeftOut
    linked: frozenset[str]
    newcomers: tuple[Newcomers, ...]
    span: Period | None
    numbers: PerFeature
    paths: PerFeature
    names: PerFeature

    def merged(self, other: "_Survey") -> "_Survey":
        spans = [span for span in (self.span, other.span) if span]
        return _Survey(
            self.lines + other.lines,
            self.left_out + other.left_out,
            self.linked if len(self.linked) > MAX_LINKED else self.linked | other.linked,
            self.newcomers + other.newcomers,
            Period(min(span.first for span in spans), max(span.last for span in spans)) if spans else None,
            {name: both.group_by("value").sum() for name, both in _paired(self.numbers, other.numbers)},
            {name: both.unique() for name, both in _paired(self.paths, other.paths)},
            {
                name: both.group_by("code", "name", "day").sum()
                for name, both in _paired(self.names, other.names)
            },
        )


def _paired(ours: PerFeature, theirs: PerFeature) -> Iterator[tuple[str, pl.DataFrame]]:
    return ((name, pl.concat([ours[name], theirs[name]], how="diagonal")) for name in ours)


def _gathered(surveys: Pieces) -> _Survey:
    return surveys.combined(partial(reduce, _Survey.merged))[0]


@without_row_numbers()
def _survey(dealer: Dealer, part: Part) -> Keyed:
    records = dealer.records(part)
    numbers, paths, names = numbers_to_bin(records), {}, {}
    if not numbers:
        parsed = Parsed.of(records, dealer.description)
        paths, features = (
            {name: frame.unique() for name, frame in parsed.paths().items()},
            dealer.description.features,
        )
        names = {name: sales_by_name(records, features[name], daily=True) for name in parsed.names()}
    tables = {rows.table.name: rows.table for rows in records.by_file.values()}
    left_out, lines, span = (
        part.left_out + left_out_of(tables.values()),
        records.ledger.lines,
        records.ledger.span,
    )
    return [
        (0, _Survey(len(lines.day), left_out, part.linked, records.newcomers, span, numbers, paths, names))
    ]


@without_row_numbers()
def _dataset(
    dealer: Dealer, catalog: Catalog, known: PerFeature, items: Mapping[str, Ragged], part: Part
) -> Keyed:
    parsed, own = Parsed.of(dealer.records(part), dealer.description), {}
    for name, paths in parsed.paths().items():
        numbered = known[name].with_row_index("path")
        places = paths.join(numbered, paths.columns, "left", nulls_equal=True, maintain_order="left")["path"]
        own[name] = items[name].take(places.to_numpy())
    data = Dataset.of(parsed.sales(catalog, own), ImportReport())
    # A copy has derived all that would otherwise be derived anew in each pass.
    return [(0, replace(data))] if len(data) or len(parsed.records.ledger.lines.day) else []
