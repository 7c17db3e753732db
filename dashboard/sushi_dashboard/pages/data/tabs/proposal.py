"""The overview: what comes out, what one transaction is, and all that was assumed."""

from sushi import wording
from sushi.inference.choices import SHAPES
from sushi.inference.consent import consent_in_words
from sushi.inference.money import revenue_in_words
from sushi_dashboard.components.blocks import card, stat
from sushi_dashboard.components.markup import Node, sets, tag
from sushi_dashboard.pages.data.forms import choice, does, entry, form
from sushi_dashboard.pages.data.importing import Import
from sushi_dashboard.pages.data.state import DataState
from sushi_dashboard.pages.data.tabs import joins, roles
from sushi_dashboard.pages.data.tabs.trees import levels_line, tree
from sushi_dashboard.pages.data.work import Review

_TREES, _REASONS = 12, 6


def tab(current: Import, state: DataState) -> Node:
    settings = [card(_basics(current), _summaries(current), title="What is counted"), _assumptions(current)]
    if not isinstance(review := current.result, Review):
        return [roles.controls(current), joins.diagram(current), *settings]
    return [
        _understood(review),
        joins.diagram(current),
        tag("div.columns", roles.controls(current), roles.statuses(review)),
        figures(review),
        tag("div.columns", tag("div.stack", *settings), _features(review, state)),
    ]


def _understood(review: Review) -> Node:
    """What to hold against the shop's own figures, with all that makes the difference."""
    totals, left_out = review.totals, review.report.left_out
    amounts = {"To the cent, it is": totals.revenue, "The margin is": totals.margin}
    remarks = [
        *filter(None, [revenue_in_words(review.description.sales.model_dump())]),
        *(
            f"{words} {totals.money(amount, cents=True)}."
            for words, amount in amounts.items()
            if amount is not None
        ),
        *totals.remarks(),
        *consent_in_words(review.description.sales),
    ]
    lines = [tag("li", part.sentence()) for part in left_out[:_REASONS]]
    counted = {*review.description.sales.columns, review.description.date}
    unread = (gap for gap in review.report.gaps if gap.column in counted and "missing" not in gap.problem)
    lines += [tag("li", f"{gap.sentence()}.") for gap in unread]
    more = tag("button.link", "See the rows that were left out", **sets(tab="report"))
    return card(
        tag("p.sentence", f"{totals.sentence()}."),
        tag("p.muted", " ".join(remarks)) if remarks else None,
        tag("ul.sentences", *lines) if lines else None,
        tag("div.hint", more) if left_out else None,
        roles.rates(review),
        className="understood",
    )


def figures(review: Review) -> Node:
    description = review.description
    main = (description.main_file, *description.reading(description.main_file).more)
    rows = sum(review.report.rows.get(name, 0) for name in main)
    left_out = sum(len(part.rows) for part in review.report.left_out)
    amounts = [*description.outcomes, *description.measures]
    return tag(
        "div.stats",
        stat(
            f"{review.transactions:,}",
            wording.plural(description.unit).capitalize(),
            f"from {wording.counted(rows, 'row')}",
        ),
        stat(f"{len(review.items):,}", "Traits", f"in {wording.counted(len(review.features), 'feature')}"),
        stat(
            f"{len(amounts):,}", "Outcomes and measures", ", ".join(amounts[:4]) + ", …" * (len(amounts) > 4)
        ),
        stat(f"{left_out:,}", "Rows left out", "each is in the report" if left_out else ""),
    )


def shape_form(current: Import) -> Node:
    shape = current.proposal.shape if current.proposal else current.settings.choices.shape
    options = SHAPES if shape else {"": "Work it out"} | dict(SHAPES.items())
    return form("set_shape", choice("shape", "The file has", options, shape), live=True)


def _basics(current: Import) -> Node:
    description, proposal = current.description, current.proposal
    assert description
    usual = {
        column: f"one {unit} ({column})"
        for column, unit in (proposal.transactions if proposal else {}).items()
    }
    others = {
        column.name: f"all rows with one {column.name}"
        for column in current.columns(description.main_file)
        if column.name not in usual
    }
    chosen = description.id if proposal and proposal.shape == "lines" else ""
    transaction = choice("column", "One transaction is", usual | {"": "one row"} | others, chosen or "")
    return tag(
        "div.pairs",
        form("set_name", entry("name", "Name", current.name, required=True, maxLength=100), live=True),
        shape_form(current),
        None if proposal and proposal.shape == "baskets" else form("set_transaction", transaction, live=True),
        form("set_unit", entry("unit", "Call it", description.unit, required=True, maxLength=40), live=True),
    )


def _summaries(current: Import) -> Node:
    if not (current.proposal and current.proposal.summaries and current.description):
        return None
    mined = {str(spec.summary): name for name, spec in current.description.features.items() if spec.summary}
    switches = [
        tag(
            "button.chip",
            name.capitalize(),
            aria_pressed=name in mined,
            **does("remove_feature", feature=mined[name])
            if name in mined
            else does("add_feature", feature=name, spec=spec),
        )
        for name, spec in current.proposal.summaries.items()
    ]
    return tag("div.row", tag("span.muted", f"Also describe each {current.description.unit} by"), *switches)


def _assumptions(current: Import) -> Node:
    if current.settings.base or not current.proposal:
        return None
    changes = len(current.settings.edits)
    note = f"Before your {wording.counted(changes, 'change')}." if changes else None
    # The questions and the unused tables, which come first, stand at the top of the page.
    said = len(current.proposal.questions) + sum(bool(table.unused) for table in current.proposal.tables)
    sentences = (tag("li", sentence) for sentence in current.proposal.assumptions[said:])
    return card(tag("ul.sentences", *sentences), title="What was assumed", note=note)


def _features(review: Review, state: DataState) -> Node:
    deepest = sorted(review.features, key=lambda feature: -len(feature.levels))
    sections = [
        tag(
            "section.feature",
            tag(
                "div.row",
                tag("h3", feature.title),
                levels_line(review, feature),
                tag(
                    "button.link",
                    "Edit",
                    aria_label=f"Edit {feature.title}",
                    **sets(tab="hierarchies", feature=feature.name),
                ),
            ),
            tree(review, feature, state, shown=4),
        )
        for feature in deepest[:_TREES]
    ]
    rest = len(deepest) - _TREES
    more = tag("button.link", f"{rest:,} more", **sets(tab="hierarchies")) if rest > 0 else None
    unit = wording.plural(review.description.unit)
    return card(
        *sections, more, title="What patterns are made of", note=f"With the number of {unit} that have each."
    )
