"""Rules as a table of sentences. Only the rows on screen are put in order and spelled out."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from sushi import wording
from sushi.insights.audiences.definition import Audience
from sushi.insights.rules.rules import Rules
from sushi.insights.rules.selection import ranked
from sushi.insights.rules.sentences import caveats, likelihood, side_words
from sushi.sales.dataset import Dataset
from sushi.sales.membership import membership_of, size
from sushi_dashboard.components.icons import icon
from sushi_dashboard.components.markup import Node, static, tag
from sushi_dashboard.components.tables import Column, Row, page_start, pager, table
from sushi_dashboard.pages.audiences.download import ROUTE as LIST_ROUTE
from sushi_dashboard.pages.rules.state import RulesState
from sushi_dashboard.services.lists import rules_for
from sushi_dashboard.services.people import can
from sushi_dashboard.services.sources import SourceRef, load_dataset, tallied

PAGE_SIZE = 20
ADJUSTED = "Adjusted lift compares with baskets of the same size, since big ones hold more of everything. "


def in_order(state: RulesState, rules: Rules, first: int | None = None) -> Rules:
    order = _order(state, rules)
    return ranked(rules, order.removeprefix("-"), order.startswith("-"), first)


def _order(state: RulesState, rules: Rules) -> str:
    """An order by money that was chosen on other data gives way."""
    usual = "-adjusted_lift" if rules.itemsets.total_known else "-confidence"
    if rules.spend is None:
        return usual if state.sort.endswith("revenue") else state.sort or usual
    return state.sort or "-revenue"


def rule_table(
    state: RulesState, rules: Rules, opening: Column, closing: list[Column], label: str, legend: str
) -> Node:
    """One page. The measures stand between the caller's own columns, which `legend` explains."""
    start = page_start(state.page, len(rules), PAGE_SIZE)
    shown = in_order(state, rules, start + PAGE_SIZE).take(slice(start, None))
    columns = [opening, *_measure_columns(state, rules), *closing]
    body = table(_rows(shown), columns, label, ("sort", _order(state, rules)))
    notes = [
        ADJUSTED * state.source_ref().has_transactions,
        "Extra revenue: what the second sells with the first beyond that. " * (rules.spend is not None),
    ]
    hint = tag("p.hint", *notes, legend)
    return static(tag("div.rules-table", hint, body, pager("page", start, PAGE_SIZE, len(rules))))


def _rows(rules: Rules) -> list[Row]:
    measures = rules.measures
    columns = {
        "sides": [rules.sides(rule) for rule in range(len(rules))],
        "caveat": caveats(rules),
        "count": measures.both,
        "first": measures.first,
        "second": measures.second,
        "confidence": measures.confidence,
        "lift": measures.lift,
        "adjusted_lift": rules.adjusted_lift,
        "revenue": rules.extra_revenue,
        "leverage": measures.extra,
        "conviction": measures.conviction,
        "p_value": rules.p_corrected,
        "lacking": measures.lacking,
    }
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def _measure_columns(state: RulesState, rules: Rules) -> list[Column]:
    itemsets, units = rules.itemsets, wording.plural(rules.itemsets.unit)

    def both(count: int) -> str:
        return f"{count:,}" + f" ({wording.percent(count / itemsets.transactions)})" * itemsets.total_known

    usual = [
        Column("Have both", "count", both, hint=f"Support: the {units} with both sides"),
        Column(
            "Confidence", "confidence", wording.percent, hint="Of those with the first, the share with both"
        ),
        Column("Lift", "lift", wording.factor, hint="How many times as likely as on average"),
    ]
    if (source := state.source_ref()).has_transactions:
        usual.append(Column("Adjusted lift", "adjusted_lift", wording.factor, hint=ADJUSTED.strip()))
    if rules.spend is not None:
        sales = load_dataset(source).sales
        usual.append(
            Column(
                "Extra revenue", "revenue", partial(wording.money, currency=sales.currency if sales else None)
            )
        )
    further = [
        Column("Extra", "leverage", "{:+,.0f}".format, hint=f"Leverage: {units} with both, beyond chance"),
        Column(
            "Conviction", "conviction", _conviction, hint="How many times rarer exceptions are than by chance"
        ),
        Column(
            "p",
            "p_value",
            _chance,
            hint="Fisher's test, corrected for every rule that could have been reported",
        ),
    ]
    return usual + further * state.measures


def _conviction(value: float) -> str:
    return "∞" if math.isinf(value) else f"{value:,.2f}"


def _chance(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"{value:.3f}"


def sentence_column(rules: Rules) -> Column:
    catalog, units = rules.itemsets.catalog, wording.plural(rules.itemsets.unit)

    def sentence(row: Row) -> Node:
        antecedent, consequent = (tag("strong", side_words(catalog, side)) for side in row["sides"])
        ending = ". " if math.isnan(row["lift"]) else f", {likelihood(row['lift'])}. "
        share = wording.percent(row["confidence"])
        return [f"{share} of {units} with ", antecedent, " also have ", consequent, ending, caveat(row)]

    return Column("Rule", "antecedent", cell=sentence)


def caveat(row: Row) -> Node:
    return tag("span.badge", row["caveat"]) if row["caveat"] else None


def _people(state: RulesState) -> SourceRef | None:
    """An offer goes to customers, also where the rules are about orders."""
    if not (source := state.source_ref()).has_transactions:
        return None
    data = load_dataset(source)
    return (
        source
        if data.is_people or "customer" not in data.units
        else replace(source.all_bought(), by="customer")
    )


def _not_yet(source: SourceRef, having: list[int], lacking: list[int]) -> int:
    who = membership_of(load_dataset(source))
    return size(who.itemset(having) & ~who.itemset(lacking))


def recipients(state: RulesState, rules: Rules) -> str:
    source = _people(state)
    return wording.plural(load_dataset(source).unit if source else rules.itemsets.unit)


def not_yet_column(state: RulesState, rules: Rules, title: str, backwards: bool = False) -> Column:
    """How many have the one but not yet the other: the rows of the file behind the arrow."""
    source = _people(state)
    people = load_dataset(source) if source else None
    # Under contact rules the file is shorter than the count. The audience's page says by how much, and why.
    is_direct = (
        people is not None and can("editor") and not rules_for(state.source_ref()).rules.are_any(people)
    )

    def cell(row: Row) -> Node:
        having, lacking = row["sides"][:: -1 if backwards else 1]
        if source is None or people is None:
            return tag("span.not-yet", f"{row['second' if backwards else 'first'] - row['count']:,}")
        count = tallied(_not_yet, source, having, lacking)
        return _way_to(state, people, (having, lacking), count, is_direct)

    # Rules are ordered by their own counts, which those of the customers need not follow.
    is_sortable = not backwards and (people is None or people.unit == rules.itemsets.unit)
    return Column(title, "lacking" if is_sortable else None, str, cell)


def _way_to(
    state: RulesState, people: Dataset, sides: Sequence[list[int]], count: int, is_direct: bool
) -> Node:
    if not count:
        return tag("span.not-yet", "0")
    catalog, (having, lacking) = people.catalog, sides
    name = f"{side_words(catalog, having)}, but not yet {side_words(catalog, lacking)}"
    link = partial(
        state.link, who=Audience.from_rule(catalog, having, lacking, name).token(), by=None, goods=None
    )
    audience = tag("a", f"{count:,}", href=link("/audiences"), title=f"Make an audience: {name}")
    label = f"Download: {name}"
    download = tag(
        "a",
        icon("download"),
        href=link(LIST_ROUTE),
        download="",
        title=label,
        aria_label=label,
    )
    return tag("span.not-yet", audience, download if is_direct else None)
