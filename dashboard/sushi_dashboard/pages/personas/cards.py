"""One persona as a card."""

from sushi import wording
from sushi.export.report.pins import Pin
from sushi.insights.contrasts import LESS, MORE, TOO_FEW
from sushi.insights.findings.headlines import persona_headline
from sushi.insights.outcomes.target import heading
from sushi.insights.personas.cards import Average, Persona
from sushi.insights.personas.personas import Personas
from sushi_dashboard.components.groups import Group, facts_table, group_card, trait_chips
from sushi_dashboard.components.markup import Node, tag
from sushi_dashboard.components.names import Renaming
from sushi_dashboard.components.personas import NAMES
from sushi_dashboard.pages.personas.state import PersonasState

MOST_AVERAGES = 3
ARROWS = {MORE: "↑ ", LESS: "↓ "}


def persona_card(state: PersonasState, found: Personas, number: int) -> Node:
    persona = found[number - 1]
    group = Group(
        persona.audience,
        state.source_ref(),
        Pin.of(persona_headline(found, persona)),
        persona.count,
        found.transactions,
        note="of the group above" * bool(state.within),
        narrower=state.persona_link("/personas", within=[*state.within, persona.audience.token()]),
    )
    renaming = Renaming(NAMES, persona.key, number, state.renaming == number)
    return group_card(state, group, trait_chips(persona.traits), _facts(persona), renaming=renaming)


def _facts(persona: Persona) -> Node:
    """The averages that stand out come first."""
    averages = sorted(persona.averages, key=lambda average: not average.stands_out)[:MOST_AVERAGES]
    rows = [
        (
            d.trait,
            ARROWS[MORE if d.share > d.other_share else LESS] + wording.percent(d.share),
            wording.percent(d.other_share),
        )
        for d in persona.differences
    ]
    facts = facts_table("What else sets them apart", [*map(_average_row, averages), *rows])
    return facts or tag("p.hint", "Nothing else sets them clearly apart.")


def _average_row(average: Average) -> tuple[str, str, str]:
    own, others = average.figures()
    return (
        heading(average.name, average.is_rate) + f" ({TOO_FEW})" * (average.verdict == TOO_FEW),
        ARROWS.get(average.verdict, "") + own,
        others,
    )
