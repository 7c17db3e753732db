"""Measuring a campaign: against its random control group or, without one, against similar customers."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from sushi import progress, stats, wording
from sushi.compiled.arrays import Flags, Floats, Positions
from sushi.errors import SushiError
from sushi.inference import names
from sushi.insights.audiences.lists import ARM
from sushi.insights.campaigns import adjusting
from sushi.insights.campaigns.columns import Readable, as_numbers, column_named, readable_columns
from sushi.insights.campaigns.groups import SURELY, Group, best_groups, unbalanced
from sushi.insights.campaigns.past import everyone_in
from sushi.insights.campaigns.plan import DAY, Campaign
from sushi.insights.campaigns.responses import MARGIN, Kind, Response, Timeline
from sushi.insights.campaigns.results import CampaignResult, Effect, Return
from sushi.insights.sampling import draw
from sushi.sales.dataset import Dataset
from sushi.sales.lines import day_in_words
from sushi.sales.membership import membership_of
from sushi.sales.scope import Period
from sushi.sources.coded import places_among
from sushi.sources.text import folded

LEAST_HISTORY = 28
SIMILAR = "similar customers"


class TooEarly(SushiError):
    """The data ends before the campaign starts."""


@dataclass(frozen=True)
class _Study:
    """Entry p of each array is person p. Arm 0 is the control group or, without one, everyone else."""

    ids: pl.Series
    arms: Positions
    responses: list[Response]
    before: Floats
    """Columns of earlier spend; there may be none."""
    timeline: Timeline | None = None
    notes: list[str] = field(default_factory=list)
    spoilt: Flags | None = None
    """For a table, the items that are no traits from before the campaign."""


class _Side(NamedTuple):
    """An arm, and the weights of those whom it is compared with; None for a random control group."""

    ours: Flags
    weights: Floats | None


def measure(
    data: Dataset, campaign: Campaign, outcomes: Sequence[str] = (), before: str | None = None
) -> CampaignResult:
    """Everyone who was assigned counts, whether or not the message reached them."""
    people, plan = everyone_in(data), campaign.plan
    progress.report("Measuring the campaign")
    has_lines = people.sales is not None and people.sales.has_history
    study = _from_lines(people, campaign, outcomes) if has_lines and plan.start else None
    study = study or _from_columns(people, campaign, outcomes, before, has_lines)
    # Arms that were drawn here are random, however they look.
    is_random = plan.control is not None and (plan.seed is not None or _look_random(study))
    arms = {name: study.arms == place for place, name in enumerate(campaign.treatments, 1)}
    if empty := [name for name, flags in [*arms.items(), (plan.control, study.arms == 0)] if not flags.any()]:
        raise SushiError(
            f"Nobody of “{empty[0]}” can be measured, so the arms cannot be compared."
            if empty[0]
            else "Everyone was contacted, so there is nobody to compare them with."
        )
    habits = study.before if is_random or study.timeline is None else study.timeline.habits()
    sides = {name: _side(study, flags, None if is_random else habits) for name, flags in arms.items()}
    effects = [e for response in study.responses for e in _effects(study, response, sides, habits)]
    weights = _together(sides).weights
    unit = "customer" if people.unit == "row" else people.unit
    result = CampaignResult(
        plan,
        unit,
        people.currency,
        tuple(effects),
        "the control group" if is_random else SIMILAR,
        int(np.count_nonzero(study.arms == 0 if weights is None else weights)),
        not is_random,
        _payback(study, sides, habits, plan.cost),
        tuple(_groups(people, campaign, study) if is_random else ()),
        _course(study, sides, plan.control if is_random and plan.control else SIMILAR),
    )
    return replace(result, notes=(*study.notes, *_method_notes(study, sides, campaign, result)))


def measurable(data: Dataset) -> list[Readable]:
    """The columns that can be outcomes of a campaign without dates."""
    return [column for column in readable_columns(everyone_in(data)) if column.dtype != pl.String]


def _arm_numbers(campaign: Campaign) -> Positions:
    return places_among(pl.Series(campaign.treatments), campaign.people[ARM]).fill_null(-1).to_numpy() + 1


def _from_lines(people: Dataset, campaign: Campaign, outcomes: Sequence[str]) -> _Study | None:
    """None if an outcome is asked for that the lines do not give."""
    sales, plan = people.sales, campaign.plan
    assert sales is not None and sales.customers is not None and sales.span is not None and plan.start
    ids, arms, span = campaign.people.to_series(), _arm_numbers(campaign), sales.span
    days, keys = campaign.people[DAY].cast(pl.Int32), places_among(sales.customers, ids)
    notes = _strangers(keys, people, "have bought nothing at any time, and count as not buying")
    if plan.control is None:
        others = people.ids.filter(~people.ids.is_in(ids.implode()))
        ids, arms = pl.concat([ids, others]), np.append(arms, np.zeros(len(others), np.int32))
        days, keys = days.extend_constant(None, len(others)), places_among(sales.customers, ids)
    # Those who were not contacted get the days of those who were, so that all see the same weeks.
    known, starts = days.drop_nulls().sort().to_numpy(), days.fill_null(0).to_numpy().copy()
    if days.has_nulls():
        chances = (
            draw(ids.filter(days.is_null()), "campaign days", 1) if known[0] < known[-1] else np.zeros(1)
        )
        starts[days.is_null().to_numpy()] = known[(chances * len(known)).astype(int)]
    opening, closing = map(day_in_words, span)
    if known[0] > span.last:
        raise TooEarly(
            f"The data ends on {closing}, and the campaign starts on {day_in_words(known[0])}. "
            "Its results appear once later sales are added."
        )
    if known[-1] + plan.days <= span.first:
        raise SushiError(f"The campaign was over before the data starts, on {opening}.")
    if known[-1] + plan.days - 1 > span.last:
        seen = min(span.last - known[0] + 1, plan.days)
        notes.append(f"The data ends on {closing}, so these are results so far: {seen} of {plan.days} days.")
    if known[0] < span.first:
        notes.append(f"The data starts on {opening}, so the campaign's first days are missing.")
    if plan.control is None and known[0] - span.first < LEAST_HISTORY:
        raise SushiError(
            f"Without a control group, an estimate needs at least {LEAST_HISTORY} days of sales before the "
            f"campaign, to find similar customers. The data starts on {opening}."
        )
    begun = starts <= span.last
    timeline = Timeline(sales, keys.fill_null(-1).to_numpy()[begun], starts[begun], plan.days)
    responses = {folded(response.name): response for response in timeline.responses()}
    spellings = {
        folded(spelling): kind
        for kind, name in (("margin", people.margin), ("revenue", people.revenue))
        for spelling in ((name, *people.origins.get(name, ())) if name else ())
    }
    wanted = [spellings.get(folded(name), folded(name)) for name in outcomes] or list(responses)
    if not responses.keys() >= set(wanted):
        return None
    chosen = [responses[name] for name in dict.fromkeys(wanted)]
    return _Study(ids.filter(begun), arms[begun], chosen, timeline.spent_before, timeline, notes)


def _from_columns(
    people: Dataset, campaign: Campaign, outcomes: Sequence[str], before: str | None, has_lines: bool
) -> _Study:
    columns = [column_named(people, name) for name in outcomes]
    if (
        has_lines
        and not campaign.plan.start
        and (not columns or any(c.name in people.measures for c in columns))
    ):
        raise SushiError(
            f"Say on which day the campaign went out. {people.name} has dates, and what was bought before "
            "that day is no effect of it."
        )
    places = places_among(people.ids, campaign.people.to_series())
    notes = _strangers(places, people, "are not in the data, and are left out")
    arms = np.full(len(people), -1 if campaign.plan.control else 0, np.int32)
    arms[places.drop_nulls().to_numpy()] = _arm_numbers(campaign)[places.is_not_null().to_numpy()]
    catalog = people.catalog
    is_arm = np.array([not {f.name, *f.columns}.isdisjoint(campaign.plan.columns) for f in catalog.features])
    is_single = membership_of(people).single_valued[catalog.feature]
    of_arms = is_arm[catalog.feature] & is_single | catalog.values.is_in(campaign.plan.columns).to_numpy()
    treated = [arms == arm for arm in range(1, len(campaign.treatments) + 1)]
    differs = unbalanced(people, treated, arms == 0) & ~of_arms
    if not columns:
        offered = measurable(people)
        columns = [c for name in (*people.outcomes, *people.measures) for c in offered if c.name == name]
        # A yes or no that random arms differ in came after the campaign, even if it was imported as a trait.
        if campaign.plan.control and not (differs & is_single).any():
            columns += [c for c in offered if c.item is not None and differs[c.item]]
    if not (columns := [c for c in columns if c.name not in (before, *campaign.plan.columns)]):
        raise SushiError(
            f"Say what to measure: {people.name} has neither dates nor an outcome beside the arms."
        )
    sources = {source for column in columns for source in (column.name, *column.sources)}
    is_outcome = np.array([not sources.isdisjoint(feature.columns) for feature in catalog.features])
    of_outcomes = is_outcome[catalog.feature] & is_single | catalog.values.is_in(sources).to_numpy()
    # Where all traits with several values are even, a lone yes or no that is not came after the campaign.
    is_even = is_single[~of_arms & ~of_outcomes].any() and not (differs & is_single & ~of_outcomes).any()
    if campaign.plan.control and not is_even and (odd := np.flatnonzero(differs & ~of_outcomes)).size:
        notes.append(
            f"The arms differ in {wording.quoted(map(catalog.label, odd[:3]))}. "
            "If that was so before the campaign, they were not random, and the difference is not its effect."
        )
    earlier = np.empty((len(people), 0))
    if before:
        figures = as_numbers(column_named(people, before)).cast(pl.Float64)
        earlier = figures.fill_null(strategy="mean").fill_null(0).to_numpy()[:, None]
    elif campaign.plan.control is None:
        raise SushiError(
            "Without a control group, an estimate needs what each customer spent before the campaign: "
            "sales with dates, or a column that holds it. Who was chosen is no effect."
        )
    responses = [_response(people, column) for column in columns]
    for name, _, values in responses:
        if blanks := int(np.isnan(values[arms >= 0]).sum()):
            notes.append(f"“{name}” is blank for {blanks:,}, who are left out of it.")
    whole_features = np.isin(catalog.feature, catalog.feature[differs & is_single])
    return _Study(
        people.ids, arms, responses, earlier, None, notes, of_arms | of_outcomes | differs | whole_features
    )


def _response(people: Dataset, column: Readable) -> Response:
    cells = as_numbers(column)
    is_money = column.name in (people.revenue, people.margin) or names.REVENUE(column.name)
    kind: Kind = "share" if cells.dtype == pl.Boolean else "money" if is_money else "number"
    return Response(
        MARGIN if column.name == people.margin else column.name, kind, cells.cast(pl.Float64).to_numpy()
    )


def _strangers(places: pl.Series, people: Dataset, fate: str) -> list[str]:
    if not places.count():
        raise SushiError(
            f"None of the campaign's {len(places):,} ids is in {people.name}, so nothing can be measured."
        )
    return [f"{places.null_count():,} of its {len(places):,} people {fate}."] * places.has_nulls()


def _look_random(study: _Study) -> bool:
    """A "control group" that was chosen, such as all who were left over, spent differently before."""
    theirs, arms = study.arms == 0, range(1, int(study.arms.max()) + 1)
    if not study.before.shape[1] or not theirs.any():
        return True
    earlier = np.arcsinh(study.before[:, 0])
    p_values = [
        stats.compare_means(earlier[ours], earlier[theirs]).p_value
        for a in arms
        if (ours := study.arms == a).any()
    ]
    return min(p_values, default=1) * len(p_values) >= SURELY or not p_values


def _side(study: _Study, ours: Flags, habits: Floats | None) -> _Side:
    if habits is None:
        return _Side(ours, None)
    # Without earlier purchases, the others are in the data only because they bought later.
    known = study.timeline.has_history if study.timeline else np.ones(len(ours), np.bool_)
    return _Side(ours & known, adjusting.weights_of_alike(habits, ours & known, (study.arms == 0) & known))


def _adjusted(study: _Study, response: Response) -> Floats:
    if response.kind == "share":
        return response.values
    values, known = response.values.copy(), ~np.isnan(response.values) & (study.arms >= 0)
    values[known] = adjusting.without_history(values[known], study.before[known], study.arms[known])
    return values


def _compare(
    study: _Study, response: Response, side: _Side, habits: Floats
) -> tuple[int, float, float, stats.Comparison]:
    """How many of the arm count, their mean, that of the other side, and the effect."""
    values, known = response.values, ~np.isnan(response.values)
    ours, theirs = side.ours & known, (study.arms == 0) & known
    if not ours.any() or not theirs.any():
        raise SushiError(f"“{response.name}” is blank for a whole arm, so the arms cannot be compared.")
    size, mean = int(ours.sum()), float(values[ours].mean())
    if side.weights is not None:
        weights, values = side.weights * known / (side.weights @ known), np.nan_to_num(values)
        beyond = adjusting.beyond_habits(values, habits, weights)
        return size, mean, float(weights @ values), stats.compare_weighted(beyond[ours], beyond, weights)
    if response.kind == "share":
        found = stats.compare_shares(
            int(values[ours].sum()), size, int(values[theirs].sum()), int(theirs.sum())
        )
    else:
        adjusted = _adjusted(study, response)
        found = stats.compare_means(adjusted[ours], adjusted[theirs])
    return size, mean, float(values[theirs].mean()), found


def _effects(study: _Study, response: Response, sides: dict[str, _Side], habits: Floats) -> list[Effect]:
    compared = [_compare(study, response, side, habits) for side in sides.values()]
    are_clear = stats.significant([found.p_value for *_, found in compared])
    return [
        Effect(arm, response.name, response.kind, size, mean, other, *found, bool(is_clear))
        for arm, (size, mean, other, found), is_clear in zip(sides, compared, are_clear, strict=True)
    ]


def _together(sides: dict[str, _Side]) -> _Side:
    ours = np.any([side.ours for side in sides.values()], axis=0)
    parts = [side.weights * side.ours.sum() for side in sides.values() if side.weights is not None]
    return _Side(ours, np.sum(parts, axis=0) / ours.sum() if parts else None)


def _payback(study: _Study, sides: dict[str, _Side], habits: Floats, cost: float) -> Return | None:
    money = sorted((r for r in study.responses if r.kind == "money"), key=lambda r: r.name != MARGIN)
    if not cost or not money:
        return None
    size, _, _, found = _compare(study, money[0], _together(sides), habits)
    return Return(money[0].name, cost, *(size * figure - cost for figure in found[:3]))


def _course(study: _Study, sides: dict[str, _Side], other: str) -> pl.DataFrame:
    if study.timeline is None:
        return pl.DataFrame()
    theirs = _together(sides).weights
    lines = {name: side.ours for name, side in sides.items()} | {
        other: study.arms == 0 if theirs is None else theirs
    }
    courses = ((name, *study.timeline.course(weights.astype(np.float64))) for name, weights in lines.items())
    return pl.concat(
        pl.DataFrame({"arm": [name] * len(days), "day": days, "value": v}) for name, days, v in courses
    )


def _groups(people: Dataset, campaign: Campaign, study: _Study) -> list[Group]:
    """By what was known before: on sales data, traits and favourites up to the eve of the first contact."""
    progress.report("Looking for whom it worked best")
    traits = people
    if timeline := study.timeline:
        if (eve := int(timeline.starts.min()) - 1) < timeline.span.first:
            return []
        traits = people.by(period=Period(timeline.span.first, eve)).favourites()
    elif people.sales is not None and people.sales.has_history:
        return []  # Its traits hold what was bought afterwards.
    places = places_among(study.ids, traits.ids).fill_null(-1).to_numpy()
    arms = np.append(study.arms, -1)[places]
    responses = [
        r._replace(values=np.append(_adjusted(study, r), np.nan)[places])
        for r in study.responses
        if r.name != MARGIN or len(study.responses) == 1
    ]
    usable = np.ones(len(traits.catalog), np.bool_) if study.spoilt is None else ~study.spoilt
    treated = {name: arms == place for place, name in enumerate(campaign.treatments, 1)}
    return best_groups(traits, treated, arms == 0, responses, usable)


def _method_notes(
    study: _Study, sides: dict[str, _Side], campaign: Campaign, result: CampaignResult
) -> list[str]:
    if not result.is_estimate:
        return []
    ours, earlier = _together(sides).ours, study.before[:, 0]
    usual = earlier[(study.arms == 0) & (study.timeline.has_history if study.timeline else True)].mean()
    ratio = (
        f" In the year before, they spent {wording.times(earlier[ours].mean() / usual)} what the others did."
        * bool(usual > 0)
    )
    why = (
        f"“{campaign.plan.control}” cannot have been drawn at random, so this is an estimate."
        if campaign.plan.control
        else "There was no random control group, so this is an estimate."
    )
    notes = [f"{why} Those contacted are compared with customers who had bought as they had.{ratio}"]
    if new := int((study.arms > 0).sum() - ours.sum()):
        notes.append(f"{new:,} of them had bought nothing in the year before, and are left out.")
    return notes
