"""The second tab: what goes with one product or category, and who has the one but not yet the other."""

from dash import Output, html, no_update

from sushi import wording
from sushi.export.rule_file import rule_table as all_rows
from sushi.export.tables import Table
from sushi.insights.rules.companions import companions, telling_item
from sushi.insights.rules.goods import all_goods, goods_named
from sushi.insights.rules.rules import Rules
from sushi.insights.rules.sentences import hidden_words, limitations, sentences, side_words
from sushi.sales.catalog import Item
from sushi_dashboard.components.blocks import button, card, empty_state, group, notice, slot
from sushi_dashboard.components.controls import select, switch
from sushi_dashboard.components.items import item_picker
from sushi_dashboard.components.markup import Node, sets, static, tag
from sushi_dashboard.components.state import item_token, named_items
from sushi_dashboard.components.tables import Column, Row, export_menu
from sushi_dashboard.pages.rules.listing import caveat, in_order, not_yet_column, recipients, rule_table
from sushi_dashboard.pages.rules.state import SHOW_ALL, RulesState, page
from sushi_dashboard.services import jobs
from sushi_dashboard.services.sources import SourceRef, load_source
from sushi_dashboard.services.waiting import wait

OWN_KIND = "own"


def settings(state: RulesState) -> list[Node]:
    return [
        group("Start from", item_picker(state, "item", "Product or category"), html.Div(id="rules-against")),
        group(
            "Also show",
            switch(state, "insignificant", "Those that may be chance"),
            switch(state, "volume", "Those due to big baskets"),
            switch(state, "measures", "More measures"),
        ),
    ]


def content(state: RulesState) -> Node:
    return card(
        slot("rules-companions", 480),
        title=html.Span("What goes with…", id="rules-item"),
        note=html.Span(" ", id="rules-item-size"),
        actions=export_menu(page, "goes-with"),
    )


def _companions(ref: SourceRef, item: Item | None, level: str | None) -> tuple[int, Rules]:
    source = load_source(ref)
    position = telling_item(source) if item is None else source.catalog.find(item)
    goods = goods_named(all_goods(source.catalog), level) if level else None
    return position, companions(source, position, goods)


def _selected(state: RulesState) -> tuple[int, Rules]:
    named = named_items([state.item])[0] if state.item else None
    item, rules = wait(jobs.run, _companions, state.source_ref(), named, state.against)
    return item, rules.without(state.hidden_flaws())


@page.view(
    Output("rules-companions", "children"),
    Output("rules-item", "children"),
    Output("rules-item-size", "children"),
    Output("rules-against", "children"),
    ignores=RulesState.all_but("tab", "item", "against", *SHOW_ALL, "measures", "sort", "page"),
)
def companions_listed(state: RulesState) -> tuple[Node, ...]:
    if state.tab != "goes-with":
        return (no_update,) * 4
    item, rules = _selected(state)
    itemsets, catalog = rules.itemsets, rules.itemsets.catalog
    name, count = side_words(catalog, [item]), int(itemsets.item_counts[item])
    size = (
        wording.support(count, itemsets.transactions, itemsets.unit)
        if itemsets.total_known
        else wording.counted(count, itemsets.unit)
    )
    note: list[Node] = [f"{' › '.join(catalog.path(item))}: {size}. " if count else ""]
    if rules.hidden:
        note.append(tag("button.link", hidden_words(rules), title="Show them", **sets(**SHOW_ALL)))
    levels = {OWN_KIND: "Its own kind"} | {level: level for level in all_goods(catalog)}
    body = [notice(text, "warning") for text in limitations(rules)]
    body += _listed(state, rules, name) if len(rules) else [_nothing(rules, item)]
    return (
        html.Div(body, className="stack"),
        f"What goes with {name}",
        static(*note),
        select(state, "against", "Set against", levels, OWN_KIND),
    )


def _listed(state: RulesState, rules: Rules, name: str) -> list[Node]:
    catalog = rules.itemsets.catalog

    def other(row: Row) -> Node:
        (item,) = row["sides"][1]
        link = tag(
            "button.link",
            side_words(catalog, [item]),
            title="Start from this",
            **sets(item=item_token(catalog.item(item))),
        )
        return [link, " ", caveat(row), tag("small.hint", " › ".join(catalog.path(item)[:-1]))]

    closing = [
        not_yet_column(state, rules, "Offer it to"),
        not_yet_column(state, rules, "The other way", True),
    ]
    legend = (
        f"Offer it to: the {recipients(state, rules)} who have your item but not this one. "
        "The other way: the reverse."
    )
    opening = Column("Goes with", "consequent", cell=other)
    return [
        notice(sentences(in_order(state, rules, 1))[0]),
        rule_table(state, rules, opening, closing, f"What goes with {name}", legend),
    ]


def _nothing(rules: Rules, item: int) -> Node:
    catalog = rules.itemsets.catalog
    name = side_words(catalog, [item])
    coarser = [
        button(f"Try {catalog.values[parent]}", primary=True, **sets(item=item_token(catalog.item(parent))))
        for parent in catalog.parents.row(item).tolist()
    ]
    if rules.found:
        advice = f"Nothing at this level goes with {name} more than chance or big baskets would explain."
        return empty_state(
            "Nothing stands out", advice, *coarser, button("Show them anyway", **sets(**SHOW_ALL))
        )
    return empty_state(
        "Nothing goes with it",
        f"Nothing at this level is found together with {name}. Try another level or item.",
        *coarser,
    )


@page.download("goes-with")
def every_companion(state: RulesState) -> Table:
    return all_rows(in_order(state, _selected(state)[1]))
