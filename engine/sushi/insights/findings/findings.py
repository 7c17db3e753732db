"""Gathering what the start page and the report say."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import polars as pl

from sushi import progress
from sushi.errors import SushiError
from sushi.frozen import Frozen
from sushi.insights.audiences.definition import Audience
from sushi.insights.audiences.members import members
from sushi.insights.contrasts import contrast, made_from
from sushi.insights.findings.basis import Basis, basis_of
from sushi.insights.findings.headlines import headlines
from sushi.insights.findings.margins import Earner, find_earners
from sushi.insights.findings.pairings import Pairing, find_pairings
from sushi.insights.findings.spenders import Concentration, Once, Quiet, find_concentration, find_lapses
from sushi.insights.outcomes.groups import Outcomes, find_outcomes
from sushi.insights.outcomes.leakage import MOST_OUTCOMES
from sushi.insights.outcomes.target import heading, written
from sushi.insights.overview import Overview, overview
from sushi.insights.personas.cards import Difference, differences
from sushi.insights.personas.finding import PersonaSettings, described_by, find_personas, untold
from sushi.insights.personas.personas import Personas
from sushi.sales.dataset import Dataset
from sushi.sales.membership import membership_of
from sushi.sales.scope import Scope
from sushi.sales.worth import item_worth, pattern_worth
from sushi.wording import notebook_table, plural

FEW_PERSONAS = 3
MOST_COMMON = 12
GROUPS_PER_SIDE = 3


class FindingsSettings(Frozen):
    personas: PersonaSettings = PersonaSettings()
    targets: tuple[str, ...] = ()
    """What to explain. Without any, see `_usual_targets`."""
    afterwards: tuple[str, ...] = ()
    beforehand: tuple[str, ...] = ()

    def for_personas(self) -> PersonaSettings:
        """What is known only afterwards makes no persona either."""
        own = self.personas
        both = {"without": own.without + self.afterwards, "beforehand": own.beforehand + self.beforehand}
        return own.model_copy(update={name: tuple(dict.fromkeys(names)) for name, names in both.items()})


class Taste(NamedTuple):
    """The persona that spends most on its own favourites."""

    persona: int
    revenue: float
    total: float
    """What everyone spent on those goods."""


class Common(NamedTuple):
    label: str
    holders: int
    audience: Audience


@dataclass(frozen=True, repr=False)
class Findings:
    """Like its parts, it is small, holds no id, and can be shown without the data set."""

    name: str
    unit: str
    scope: Scope
    """Of the customers, wherever they are known."""
    revenue: str | None
    totals: Overview
    personas: Personas
    outsiders: tuple[Difference, ...]
    """What marks those who are in no persona."""
    taste: Taste | None
    outcomes: tuple[Outcomes, ...]
    concentration: Concentration | None
    quiet: Quiet | None
    once: Once | None
    earners: tuple[Earner, ...]
    pairings: tuple[Pairing, ...] | None
    """None for data without goods."""
    commonest: tuple[Common, ...]
    """Where the personas say little, what can still be said of who or what there is."""
    basis: Basis

    def money(self, amount: float) -> str:
        return written(amount, False, self.totals.currency or "")

    def to_frame(self) -> pl.DataFrame:
        """One row per headline."""
        rows = [
            (line.title, f"{line.figure} {line.claim}. {line.detail}", line.advice, line.worth, line.stake)
            for line in headlines(self)
        ]
        schema = {"title": str, "finding": str, "advice": str, "worth": float, "stake": str}
        return pl.DataFrame(rows, schema, orient="row")

    def __repr__(self) -> str:
        return "\n".join(
            [f"{self.name}: {self.totals.sentence()}", *(f"  {text}" for text in self.to_frame()["finding"])]
        )

    def _repr_html_(self) -> str:
        return notebook_table(f"{self.name}: {self.totals.sentence()}.", self.to_frame())

    @property
    def averaged(self) -> dict[str, str]:
        """The targets of which the personas have an average, each with a heading for it."""
        known = {average.name for persona in self.personas.personas for average in persona.averages}
        return {f.name: heading(f.name, f.is_rate) for f in self.outcomes if f.name in known}

    @property
    def groups(self) -> list[Audience]:
        """Groups to start a job from: the personas, largest first, and then whatever else was found."""
        ranked = sorted(self.personas.personas, key=lambda persona: -persona.count)
        others = [group.audience for found in self.outcomes for group in found.groups]
        return [*(p.audience for p in ranked), *others, *(common.audience for common in self.commonest)]

    def renamed(self, names: Mapping[str, str]) -> "Findings":
        return replace(self, personas=self.personas.renamed(names))


def findings(
    data: Dataset,
    *,
    outcomes: Sequence[str] = (),
    afterwards: Sequence[str] = (),
    beforehand: Sequence[str] = (),
) -> Findings:
    """What the start page and the report say: the findings by what they are worth, each with what to do.

    Args:
        data: A data set. Its customers are counted, wherever they are known.
        outcomes: The outcomes, measures or items to explain. By default the first outcomes, revenue and
            margin.
        afterwards: Features that are known only after the outcome, and so are left out.
        beforehand: Features to use though they are suspiciously strong, or seem to say who was targeted.
    """
    settings = FindingsSettings(targets=outcomes, afterwards=afterwards, beforehand=beforehand)
    data = described_by(data)
    return find_findings(data, settings, find_personas(data, settings.for_personas()))


def find_findings(described: Dataset, settings: FindingsSettings, personas: Personas) -> Findings:
    """`personas` are those that `settings.for_personas()` gives on the `described` transactions."""
    data = described.by()
    if not len(data):
        when = f" in {data.scope.period.title}. Choose another period" if data.scope.period else ""
        raise SushiError(f"{data.name} has no {plural(data.unit)}{when}.")
    people = data.people()
    outcomes, unexplained = _outcomes(data, settings)
    progress.report("Looking for what goes together")
    measure = data.revenue or next((found.name for found in outcomes if not found.is_rate), None)
    return Findings(
        data.name,
        people.unit,
        people.scope,
        data.revenue,
        overview(data),
        personas,
        _outsiders(described, personas),
        _taste(described, personas),
        outcomes,
        find_concentration(people, measure) if measure in people.measures else None,
        *find_lapses(people),
        find_earners(data),
        find_pairings(data),
        _commonest(data) if len(personas) < FEW_PERSONAS else (),
        basis_of(data, settings.personas, personas, outcomes, unexplained),
    )


def _outcomes(data: Dataset, settings: FindingsSettings) -> tuple[tuple[Outcomes, ...], list[str]]:
    """The groups per target, and why any target that we chose ourselves cannot be explained."""
    found, unexplained = [], []
    for name in settings.targets or _usual_targets(data):
        # A loss is made on an order, by its goods and its discount, whoever placed it.
        is_margin = name == data.margin and "order" in data.units and not settings.targets
        try:
            groups = find_outcomes(
                data.by("order") if is_margin else data,
                name,
                afterwards=settings.afterwards,
                beforehand=settings.beforehand,
                # What was bought is part of the amount, so that it goes with a high one is no news.
                goods=bool(settings.targets) or name not in (data.revenue, data.margin),
                k=GROUPS_PER_SIDE,
            )
        except SushiError as refusal:
            if settings.targets or settings.afterwards or settings.beforehand:
                raise
            unexplained.append(str(refusal))
        else:
            found.append(groups)
    return tuple(found), unexplained


def _usual_targets(data: Dataset) -> list[str]:
    """The first outcomes, revenue or else the first measure, and one that can be a loss, as margin can.

    Beside an outcome, a measure that is also a trait (a balance, an age) describes and is no aim. Neither is
    a code such as −1 for "never" a loss.
    """
    if data.revenue:
        return [*data.outcomes[:MOST_OUTCOMES], *filter(None, (data.revenue, data.margin))]
    measures = [name for name in data.measures if not (data.outcomes and made_from(data, [name]).any())]
    losses = [name for name in measures[1:] if data.detail(name).filter(data.detail(name) < 0).n_unique() > 1]
    first = measures[:1] if measures[:1] == list(data.measures[:1]) else []
    return [*data.outcomes[:MOST_OUTCOMES], *first, *losses[:1]]


def _taste(data: Dataset, personas: Personas) -> Taste | None:
    if not (personas.scope.favourites and len(personas)) or (totals := item_worth(data)) is None:
        return None
    patterns = [[data.catalog.find(item) for item in persona.items] for persona in personas.personas]
    tastes = [
        Taste(place, pattern_worth(data, items) or 0.0, float(totals[items].sum()))
        for place, items in enumerate(patterns)
        if (totals[items] > 0).all()
    ]
    return max(
        (taste for taste in tastes if 0 < taste.revenue <= taste.total), key=lambda t: t.revenue, default=None
    )


def _commonest(data: Dataset) -> tuple[Common, ...]:
    """Per feature, the commonest values of its coarsest level that has several."""
    catalog = data.catalog
    items = catalog.frame.with_row_index("item").with_columns(
        holders=membership_of(data).counts, depth=catalog.level
    )
    items = (
        items.filter(pl.col("holders") > 0)
        .filter(pl.len().over("feature", "level") > 1)
        .filter(pl.col("depth") == pl.col("depth").min().over("feature"))
    )
    each = max(MOST_COMMON // len(catalog.features), 1)
    items = items.filter(pl.col("holders").rank("ordinal", descending=True).over("feature") <= each)
    rows = items.sort(pl.col("item").min().over("feature"), -pl.col("holders"), "item").head(MOST_COMMON)
    return tuple(
        Common(label, holders, Audience.from_pattern(catalog, [item], label))
        for item, label, holders in rows.select("item", "label", "holders").rows()
    )


def _outsiders(data: Dataset, personas: Personas) -> tuple[Difference, ...]:
    if not 0 < personas.reached < personas.transactions:
        return ()
    compared = contrast(
        data, members(data, personas.in_none), hidden=untold(data.catalog, personas.afterwards)
    )
    # That they lack the personas' traits is how they came to be in none.
    return tuple(d for d in differences(data, [], compared) if d.share > d.other_share)
