"""The first tab: all rules, filtered, drawn and listed."""

from dataclasses import replace

import numpy as np
from dash import Output, html, no_update

from sushi import wording
from sushi.export.rule_file import rule_table as all_rows
from sushi.export.tables import Table
from sushi.insights.rules.finding import find_rules, parse_confidence, workable_rules
from sushi.insights.rules.goods import Goods, actionable_goods, level_of
from sushi.insights.rules.rules import Rules
from sushi.insights.rules.selection import RuleFilter
from sushi.insights.rules.sentences import HIDDEN_WORDS, highest_reached, limitations, why_none
from sushi.mining.threshold import why_empty
from sushi_dashboard.components.blocks import button, card, empty_state, group, notice, slot
from sushi_dashboard.components.controls import (
    segments,
    select,
    slider,
    switch,
    threshold_control,
    threshold_result,
)
from sushi_dashboard.components.items import item_picker
from sushi_dashboard.components.markup import Node, sets, static, tag
from sushi_dashboard.components.page import only_changed
from sushi_dashboard.components.state import named_items
from sushi_dashboard.components.tables import export_menu
from sushi_dashboard.pages.explore import selected_cluster
from sushi_dashboard.pages.rules import pictures
from sushi_dashboard.pages.rules.listing import (
    in_order,
    not_yet_column,
    recipients,
    rule_table,
    sentence_column,
)
from sushi_dashboard.pages.rules.state import SHOW_ALL, RulesState, page
from sushi_dashboard.services import jobs
from sushi_dashboard.services.results import MiningRequest, itemsets_of, mined
from sushi_dashboard.services.sources import SourceRef, load_dataset, load_source, tallied
from sushi_dashboard.services.waiting import wait

MAX_RULES = 3_000_000
"""Lower than the library's limit, because every web worker holds the rules that it shows."""

CONFIDENCES = [f"{share}%" for share in (1, 2, *range(5, 101, 5))]
PAIRS = "pairs"
LIFTS = [0, 1.1, 1.2, 1.5, 2, 3, 5, 10]


def settings(state: RulesState) -> list[Node]:
    return [
        group(
            "Strength",
            threshold_control(state, "rules-threshold"),
            html.Div(_confidence_slider(state, 0.5), id="rules-confidence"),
            slider(state, "min_lift", "Lowest lift", LIFTS, ["any", *(f"{lift:g}×" for lift in LIFTS[1:])]),
        ),
        group(
            "Filter",
            html.Div(id="rules-detail"),
            item_picker(state, "antecedent", "If they have"),
            item_picker(state, "consequent", "They also have"),
            item_picker(state, "about", "On either side"),
        ),
        group(
            "Also show",
            switch(state, "several", "Several items after “also”"),
            switch(state, "redundant", "Redundant rules"),
            switch(state, "insignificant", "Rules that may be chance"),
            switch(state, "volume", "Rules due to big baskets"),
            switch(state, "restating", "Restated hierarchies"),
            switch(state, "measures", "More measures"),
        ),
    ]


def content(state: RulesState) -> Node:
    choices = {"none": "List", "scatter": "Scatter plot", "matrix": "Matrix"}
    return card(
        html.Div(id="rules-picture", className="stack result"),
        slot("rules-list", 480),
        title=html.Span("Rules", id="rules-count"),
        note=html.Span(" ", id="rules-hidden"),
        actions=[segments(state, "picture", "Picture", choices, size="xs"), export_menu(page, "rules")],
    )


def _level_picker(state: RulesState, pairs: Goods | None) -> Node:
    source = load_source(state.source_ref())
    features = source.catalog.features
    levels = {
        f"{feature.name}:{level}": f"{feature.title}: {wording.spoken(level)} only"
        if len(features) > 1
        else f"Only {wording.spoken(level)}"
        for feature in features
        for level in reversed(feature.levels)
        if len(feature.levels) > 1
    }
    offered = pairs or (_actionable(state) if state.detail else None)
    first = (
        {PAIRS: f"Pairs by {wording.spoken(level_of(source.catalog, offered).partition(':')[2])}"}
        if offered
        else {}
    )
    options = first | {"all": "All patterns"} | levels
    return (
        select(state, "detail", "Level of detail", options, next(iter(options))) if len(options) > 1 else None
    )


def _actionable(state: RulesState) -> Goods | None:
    source = state.source_ref()
    return tallied(_actionable_in, source) if source.has_transactions else None


def _actionable_in(source: SourceRef) -> Goods | None:
    return actionable_goods(load_dataset(source))


def _pairs_of(state: RulesState) -> Goods | None:
    """The goods whose pairs are shown, unless the address asks for something that those cannot hold."""
    source = load_source(state.source_ref())
    if state.detail not in (None, PAIRS) or state.several or state.cluster is not None:
        return None
    if not (goods := _actionable(state)):
        return None
    catalog = source.catalog
    at_or_above = catalog.lineages.take(np.flatnonzero(goods.flags(catalog))).values
    named = [catalog.find(item) for item in named_items((*state.antecedent, *state.consequent, *state.about))]
    return goods if len(state.about) <= 2 and np.isin(named, at_or_above).all() else None


def _request(state: RulesState) -> MiningRequest:
    if goods := _pairs_of(state):
        level = level_of(load_source(state.source_ref()).catalog, goods)
        return state.mining(features=(goods.feature,), levels=(level,), max_length=2)
    return state.mining(levels=None if state.detail in (None, PAIRS, "all") else (state.detail,))


def _confidence_slider(state: RulesState, in_force: float) -> Node:
    return slider(state, "confidence", "Lowest confidence", CONFIDENCES, default=f"{in_force * 100:.6g}%")


def _find(request: MiningRequest, confidence: float | None, several: bool) -> Rules:
    itemsets, max_consequent = itemsets_of(request), None if several else 1
    if request.source.has_transactions:
        itemsets = replace(itemsets, data=load_dataset(request.source))
    if confidence is None:
        return workable_rules(itemsets, max_consequent, MAX_RULES)
    return find_rules(itemsets, confidence, max_consequent, MAX_RULES)


def _selected(state: RulesState) -> tuple[Rules, str | None]:
    """The rules that pass the filter, and the name of the cluster that they are from, if any."""
    confidence = None if state.confidence is None else float(parse_confidence(state.confidence))
    among, cluster = selected_cluster(state.cluster) if state.cluster is not None else (None, None)
    where = RuleFilter(
        antecedent=named_items(state.antecedent),
        consequent=named_items(state.consequent),
        about=named_items(state.about),
        min_lift=state.min_lift,
        hide=state.hidden_flaws(),
    )
    return where.apply(wait(jobs.run, _find, _request(state), confidence, state.several), among), cluster


@page.view(
    Output("rules-list", "children"),
    Output("rules-picture", "children"),
    Output("rules-count", "children"),
    Output("rules-hidden", "children"),
    Output("rules-confidence", "children"),
    Output("rules-threshold", "children"),
    Output("rules-detail", "children"),
    ignores=("item", "against"),
)
def listed(state: RulesState) -> tuple[Node, ...]:
    if state.tab != "rules":
        return (no_update,) * 7
    itemsets = wait(mined, _request(state))
    rules, cluster = _selected(state)
    if not len(itemsets):
        table = empty_state("No patterns", why_empty(itemsets))
    else:
        table = _table(state, rules) if len(rules) else _nothing(state, rules)
    if only_changed("sort", "page", "measures"):
        return table, *(no_update,) * 6

    above = [notice(text, "warning") for text in limitations(rules)]
    if cluster is not None:
        back = tag("a", cluster, href=f"/explore?{state.cluster}")
        words = [
            "From the patterns of the cluster ",
            back,
            ". ",
            tag("button.link", "Show all rules", **sets(cluster=None)),
        ]
        above.append(notice(static(*words)))
    if len(rules) and state.picture != "none":
        above += pictures.scatter(rules) if state.picture == "scatter" else pictures.matrix(state, rules)
    count, confidence = wording.counted(len(rules), "rule"), _confidence_slider(state, rules.min_confidence)
    levels = _level_picker(state, _pairs_of(state))
    return table, above, count, _hidden(rules), confidence, threshold_result(state, itemsets), levels


def _table(state: RulesState, rules: Rules) -> Node:
    legend = f"Not yet: the {recipients(state, rules)} with the first but not the second."
    if state.source_ref().has_transactions:
        legend += " Click the number to make them an audience."
    lacking = not_yet_column(state, rules, "Not yet")
    return rule_table(state, rules, sentence_column(rules), [lacking], "Rules", legend)


def _hidden(rules: Rules) -> Node:
    """Each kind of hidden rule is one click from being shown."""
    if not rules.hidden:
        return "None is hidden."
    links = [
        tag("button.link", f"{count:,} {HIDDEN_WORDS[flaw]}", title="Show them", **sets(**{flaw.key: True}))
        for flaw, count in rules.hidden
    ]
    return static("Hidden: ", *[part for link in links for part in (", ", link)][1:], ".")


def _nothing(state: RulesState, rules: Rules) -> Node:
    remedies = []
    if rules.hidden:
        remedies.append(button("Show the hidden rules", **sets(**SHOW_ALL)))
    if not rules.found and rules.highest_confidence:
        highest = highest_reached(rules)
        remedies.append(button(f"Lower the confidence to {highest}", **sets(confidence=highest)))
    elif rules.found and rules.min_confidence > 0.01:
        remedies.append(button("Lower the confidence to 1%", **sets(confidence="1%")))
    if state.antecedent or state.consequent or state.about or state.min_lift or state.cluster is not None:
        cleared = dict.fromkeys(("antecedent", "consequent", "about", "min_lift", "cluster"))
        remedies.append(button("Clear the filter", **sets(**cleared)))
    if len(state.antecedent) == 1:
        remedies.append(button("See what goes with it", **sets(tab="goes-with", item=state.antecedent[0])))
    return empty_state("No rules", why_none(rules), *remedies)


@page.download("rules")
def every_rule(state: RulesState) -> Table:
    return all_rows(in_order(state, _selected(state)[0]))
