"""What is known beside the items: money, other measures, outcomes, the date and kept columns."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from sushi.sales.building.money import repeats_of
from sushi.sales.building.records import Records, Rows
from sushi.sales.sales import LINE, Attribute, Detail, Habit, Measure
from sushi.schema.description import FeatureSpec, MeasureSpec, OutcomeSpec
from sushi.sources.coded import Coded
from sushi.sources.text import folded, is_among


def details_of(records: Records) -> tuple[dict[str, Detail], dict[str, tuple[str, ...]]]:
    """The details by name, and the source columns that each is made from."""
    description, ledger, (table, _) = records.description, records.ledger, records.rows()
    roles, id_name = description.sales, ledger.ids[ledger.default].name
    # An outcome is compared with the features' columns by name, so both must spell them alike.
    spelling = {folded(column): column for spec in description.features.values() for column in spec.sources}
    details: dict[str, Detail] = {}
    origins: dict[str, tuple[str, ...]] = {}

    def add(name: str, detail: Detail, sources: Sequence[str | None]) -> None:
        while name in details or name == id_name:
            name += " (column)"
        details[name], origins[name] = detail, tuple(spelling.get(folded(s), s) for s in sources if s)

    measures = {name: _measure(records, spec) for name, spec in description.measures.items()}
    has = {"revenue": len(ledger.lines.amount), "margin": len(ledger.lines.cost)}
    described = {measure for measure in measures.values() if isinstance(measure, str)}
    if has["revenue"] and "revenue" not in described:
        add("Net revenue" if "Revenue" in measures else "Revenue", "revenue", roles.revenue)
    for name, measure in measures.items():
        if measure is not None:
            add(name, measure, description.measures[name].sources)
    if has["margin"] and "margin" not in described:
        add("Margin", "margin", [*roles.revenue, roles.cost, roles.unit_cost, roles.profit])
    for name, outcome in description.outcomes.items():
        add(name, _outcome(records, outcome), [outcome.column])
    if date := description.date:
        add(date, _attribute(records, LINE, table.dates(date).ranked()), [date])
    answered = {name for name, spec in description.outcomes.items() if name == spec.column and not spec.yes}
    consent = (column for column in description.consent_columns if column not in answered)
    for column in dict.fromkeys([*description.keep, *consent]):
        if table.find(column) != id_name and column != description.date:
            add(column, _attribute(records, LINE, table.text(column).ranked()), [column])
    return details, origins


def numbers_of(records: Records) -> dict[str, tuple[Attribute, ...]]:
    """The numbers behind each feature's bins, so that an audience can ask for any range of them."""
    numbers = {}
    for name, spec in records.description.features.items():
        if spec.bins is not None and not spec.summary:
            table, grain = records.rows(spec.file, spec.id)
            day = spec.age_on
            columns = (table.ages(c, day) if day else table.numbers(c, spec.unknown) for c in spec.sources)
            numbers[name] = tuple(_attribute(records, grain, column) for column in columns)
    return numbers


def habit_of(records: Records, feature: FeatureSpec) -> Habit:
    """Recency, frequency or spend, still without its bins."""
    assert feature.summary is not None
    table, grain = rows = records.rows(feature.file, feature.id)
    if (
        feature.summary == "spend"
        and _is_revenue(records, rows, feature.sources)
        and len(records.ledger.lines.amount)
    ):
        return Habit("spend", "revenue")
    if feature.summary == "spend" or not feature.sources:
        return Habit(feature.summary, _product_of(rows, feature.sources))
    read = table.dates if feature.summary == "recency" else table.text
    return Habit(feature.summary, _attribute(records, grain, read(feature.sources[0], feature.unknown)))


def _measure(records: Records, spec: MeasureSpec) -> Detail | None:
    """None for money in several currencies, which nothing may add up."""
    rows, roles = records.rows(spec.file), records.description.sales
    columns = {folded(column) for column in spec.sources}
    money = {
        folded(c or "")
        for c in (roles.amount, roles.price, roles.total, roles.cost, roles.profit, roles.refund)
    }
    if records.ledger.currencies and columns & money:
        return None
    if spec.total == "sum" and _is_revenue(records, rows, spec.sources) and not roles.has_deductions:
        return "revenue"
    if spec.total == "sum" and len(records.ledger.lines.cost) and columns == {folded(roles.profit or "")}:
        return "margin"
    return _product_of(rows, spec.sources)._replace(total=spec.total)


def _is_revenue(records: Records, rows: Rows, columns: tuple[str, ...]) -> bool:
    revenue = {folded(column) for column in records.description.sales.revenue}
    return rows.grain == LINE and bool(revenue) and {folded(column) for column in columns} == revenue


def _product_of(rows: Rows, columns: tuple[str, ...]) -> Measure:
    factors = tuple(rows.table.numbers(column) for column in columns)
    return Measure(rows.grain, factors, repeats=repeats_of(rows.table, columns))


def _attribute(records: Records, grain: str, column: Coded) -> Attribute:
    grain, codes = records.coarsest(grain, column.codes)
    # An order that stands only in another file has no line, and so a blank.
    return Attribute(grain, Coded(column.values.extend_constant(None, 1), codes % (len(column.values) + 1)))


def _outcome(records: Records, outcome: OutcomeSpec) -> Attribute:
    """Yes if any of the transaction's rows says so."""
    table, grain = records.rows(outcome.file)
    if outcome.column is None:
        return Attribute(grain, Coded(pl.Series([True]), np.zeros(len(table), np.int32)), otherwise=False)
    if outcome.yes:
        answers = table.text(outcome.column)
        answers = Coded(is_among(answers.values, outcome.yes), answers.codes)
    else:
        answers = table.flags(outcome.column)
    return _attribute(records, grain, answers.ranked(descending=True))
