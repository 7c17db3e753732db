"""The ways on from the start page: one for each job that a marketer comes with."""

from sushi import wording
from sushi.inference import names as hints
from sushi.insights.findings.findings import Findings
from sushi_dashboard.components.icons import icon
from sushi_dashboard.components.markup import Node, static, tag
from sushi_dashboard.components.personas import PersonaState
from sushi_dashboard.services.sources import load_dataset


def job_list(state: PersonaState, unit: str, findings: Findings | None = None) -> Node:
    """With the findings, each job opens on this data's own groups instead of an empty start."""
    groups = [group.token() for group in findings.groups] if findings else []
    largest, units = next(iter(groups), None), wording.plural(unit)
    has_goods = findings is None or findings.pairings is not None
    # What goes together is found in baskets, also where the data set counts customers.
    paired = findings.pairings[0].scope.unit if findings and findings.pairings else None
    by = paired if paired and paired != load_dataset(state.source_ref()).scope.unit else state.by
    jobs = [
        (
            "people",
            f"See who the {units} are" if hints.CUSTOMER(unit) else f"See the kinds of {units}",
            "A handful of named groups",
            state.persona_link("/personas"),
        ),
        (
            "treemap",
            "Drill into a group",
            "From broad to narrow",
            state.persona_link("/personas", within=largest),
        ),
        (
            "person-add",
            "Build an audience",
            "Size it, and download it with your ids",
            state.link("/audiences"),
        ),
        (
            "rules",
            "Cross-sell",
            "What goes with a product, and who lacks it",
            state.link("/rules", tab="goes-with", by=by),
        )
        if has_goods
        else (
            "rules",
            "See what goes together",
            "This data has no products to cross-sell",
            state.link("/rules"),
        ),
        (
            "trend",
            "Find what marks the best",
            "Responders, churners or big spenders",
            state.link("/outcomes"),
        ),
        (
            "compare",
            "Profile a group",
            "Against everyone, a group or a period",
            state.link("/audiences", who=largest, tab="profile"),
        ),
        (
            "target",
            "Check overlap",
            "So that nobody gets two campaigns",
            state.link("/audiences", tab="overlap", among=groups[:3] or None),
        ),
        (
            "report",
            "Brief your manager",
            "Totals, findings and what to do",
            state.persona_link("/report"),
        ),
    ]
    links = (
        tag("a", icon(symbol, 18), tag("strong", title), tag("span.hint", hint), href=href)
        for symbol, title, hint, href in jobs
    )
    return static(tag("nav.card.jobs", tag("h2", "What do you want to do?"), *links, aria_label="Jobs"))
