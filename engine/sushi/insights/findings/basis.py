"""The data, filters and settings behind the findings, in words."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sushi.insights.findings.pairings import MIN_LIFT
from sushi.insights.outcomes.groups import Outcomes
from sushi.insights.personas.finding import PersonaSettings
from sushi.insights.personas.personas import Personas
from sushi.insights.rules.goods import actionable_goods
from sushi.sales.dataset import Dataset
from sushi.sales.lines import date_of
from sushi.schema.description import RowFilter
from sushi.surprise.information import branch_of
from sushi.wording import counted, day, listed, plural, quoted, spoken

TEST_WORDS = {
    "keep": "is",
    "drop": "is not",
    "drop_prefix": "does not start with",
    "above": "is above",
    "below": "is below",
    "at_least": "is at least",
    "at_most": "is at most",
}


class Basis(NamedTuple):
    extent: str
    """As in "20,000 customers, dated 1 Jan 2024 to 30 Dec 2025"."""
    data: tuple[str, ...]
    filters: tuple[str, ...]
    settings: tuple[str, ...]


def basis_of(
    data: Dataset,
    settings: PersonaSettings,
    personas: Personas,
    outcomes: Sequence[Outcomes],
    unexplained: Sequence[str],
) -> Basis:
    report = data.report
    files = []
    for name, rows in report.rows.items():
        later = data.description.reading(name).more if data.description else ()
        more = f" with {counted(len(later), 'later file')}" * bool(later)
        files.append(f"{name}{more} ({counted(rows, 'row')})")
    traits = [feature.title for feature in data.catalog.features]
    left_out = [
        f"Left out {counted(len(part.rows), 'row')} of {part.files()}: {part.reason}."
        for part in report.left_out
    ]
    facts = [f"Read from {listed(files)}."] if files else []
    facts += [f"Features: {listed(traits)}.", *replace(report, left_out=(), gaps=()).notes()]
    # Without the values that the import report quotes: they can be ids, and a report travels.
    facts += [f"“{gap.column}” is {gap.problem} in {counted(gap.rows, 'row')}." for gap in report.gaps]
    methods = [_persona_method(data, settings, personas), *map(_outcome_method, outcomes), *unexplained]
    if actionable_goods(data):
        methods.append(
            f"A pair is shown if the one makes the other at least {MIN_LIFT} times as likely as in baskets "
            "of the same size, and it passes a test against chance. Its extra revenue is what the second "
            "brings in the baskets beyond that: a link, and no promise of what an offer would add."
        )
    return Basis(extent(data), tuple(facts), (*_filters(data), *left_out), tuple(methods))


def extent(data: Dataset) -> str:
    everyone = counted(len(data), data.unit)
    if not (span := data.sales and data.sales.span):
        return everyone
    period = data.scope.period or span
    days = map(date_of, (max(span.first, period.first), min(span.last, period.last)))
    return f"{everyone}, dated " + " to ".join(dict.fromkeys(day(end, short=True) for end in days))


def _filters(data: Dataset) -> list[str]:
    if (description := data.description) is None:
        return []
    chosen = [f"Only {data.scope.period.title}."] if data.scope.period else []
    days = {"from": description.since, "up to": description.until}
    period = " ".join(f"{word} {end}" for word, end in days.items() if end)
    return [
        *chosen,
        *map(_filter_words, description.filters),
        *([f"Only rows dated {period}."] if period else []),
    ]


def _filter_words(test: RowFilter) -> str:
    given = test.model_dump(exclude_defaults=True)
    parts = [f"{words} {_operand(given[key])}" for key, words in TEST_WORDS.items() if key in given]
    if test.blank is not None:
        parts.append("is blank" if test.blank else "is filled in")
    return f"Only rows where {test.column} {listed(parts)}."


def _operand(value: tuple[str, ...] | float) -> str:
    return quoted(value, "or") if isinstance(value, tuple) else f"{value:,.15g}"


def _persona_method(data: Dataset, settings: PersonaSettings, personas: Personas) -> str:
    sentences = [
        f"Up to {counted(settings.k, 'persona')} were chosen among the combinations of traits that at least "
        f"{personas.support(personas.min_count)} share, and that pass a test against chance."
    ]
    branching = [feature for feature in data.catalog.features if len(feature.branches) > 1]
    if used := [
        f"{f.title} by {' › '.join(map(spoken, branch_of(f, settings.branches)[::-1]))}" for f in branching
    ]:
        sentences.append(f"Branches: {'; '.join(used)}.")
    if unused := personas.unused:
        sentences.append(f"Not used as traits: {listed(unused)}.")
    if settings.max_length:
        sentences.append(f"A persona has at most {counted(settings.max_length, 'trait')}.")
    return " ".join(sentences)


def _outcome_method(found: Outcomes) -> str:
    sentences = [
        f"The groups for {found.name} were chosen on {found.chosen_on:,} {plural(found.unit)} and checked on "
        f"{found.checked_on:,} others. Their figures are those of all their members."
    ]
    if afterwards := [name for name in found.left_out if name not in found.targeting]:
        sentences.append(f"Left out as known only afterwards: {listed(afterwards)}.")
    if found.targeting:
        sentences.append(f"Left out as saying who was targeted: {listed(found.targeting)}.")
    if found.derived:
        sentences.append(f"Left out as made from it: {listed(found.derived)}.")
    return " ".join(sentences)
