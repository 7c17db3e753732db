"""For whom a campaign worked best: searched on one half of its people, and tested on the other."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from sushi import stats
from sushi.compiled.arrays import Flags, Floats
from sushi.insights.audiences.conditions import Condition
from sushi.insights.audiences.definition import Audience
from sushi.insights.audiences.describing import describe
from sushi.insights.campaigns.responses import Kind, Response
from sushi.insights.sampling import draw
from sushi.sales.dataset import Dataset
from sushi.sales.membership import membership_of, pack, unpack

FEWEST = 25
"""In each arm of each half, inside a group and outside it."""
TRIED = 3
PROMISING = 2.0
ALIKE = 0.5
LARGEST = 0.75
"""A group with more of the people than this is no answer to the question for whom it worked."""
SURELY = 0.001


class Group(NamedTuple):
    """The figures are those of everyone; the p-value is that of the half that the search did not see."""

    arm: str
    outcome: str
    kind: Kind
    name: str
    audience: Audience
    people: int
    """Of the arm."""
    inside: stats.Comparison
    outside: stats.Comparison
    p_value: float


def unbalanced(traits: Dataset, treated: Sequence[Flags], control: Flags) -> Flags:
    """The items in which an arm surely differs from the control group. If the arms are random, they came
    after the campaign."""
    who = membership_of(traits)
    theirs, differs = who.item_counts(pack(control)), np.zeros(len(traits.catalog), np.bool_)
    for arm in treated:
        p_values = stats.shares_differ(who.item_counts(pack(arm)), int(arm.sum()), theirs, int(control.sum()))
        differs |= stats.holm(p_values, len(differs) * len(treated)) < SURELY
    return differs


def best_groups(
    traits: Dataset, arms: dict[str, Flags], control: Flags, responses: Sequence[Response], usable: Flags
) -> list[Group]:
    """All flags and values are per transaction of `traits`; `usable` flags the items that came before."""
    who, catalog = membership_of(traits), traits.catalog
    is_searched, found = draw(traits.ids, "campaign groups", 1) < 0.5, []
    for arm, in_arm in arms.items():
        for name, kind, values in responses:
            ours, theirs = in_arm & ~np.isnan(values), control & ~np.isnan(values)
            for item, has in _promising(traits, values, ours & is_searched, theirs & is_searched, usable):
                inside = unpack(who.item(item), len(traits)) == has
                if not (tested := _effects(values, ours & ~is_searched, theirs & ~is_searched, inside)):
                    continue
                audience = Audience.of(Condition.of(catalog, [item], exclude=not has))
                figures = _effects(values, ours, theirs, inside) or tested
                p_value, size = stats.effect_above(*tested), int((ours & inside).sum())
                found.append(
                    Group(arm, name, kind, describe(catalog, audience), audience, size, *figures, p_value)
                )
    held = [g for g, holds in zip(found, stats.significant([g.p_value for g in found]), strict=True) if holds]
    firsts = {(group.arm, group.name): group for group in sorted(held, key=lambda g: -g.p_value)}
    return sorted((group for group in firsts.values() if group.inside.low > 0), key=lambda g: g.p_value)


def groups_frame(groups: Sequence[Group]) -> pl.DataFrame:
    rows = [(g.arm, g.outcome, g.name, g.people, *g.inside[:3], g.outside[0], g.p_value) for g in groups]
    texts, figures = ("arm", "outcome", "group"), ("effect", "low", "high", "others_effect", "p_value")
    schema = dict.fromkeys(texts, pl.String) | {"people": pl.Int64} | dict.fromkeys(figures, pl.Float64)
    return pl.DataFrame(rows, schema, orient="row")


def _promising(
    traits: Dataset, values: Floats, ours: Flags, theirs: Flags, usable: Flags
) -> Iterator[tuple[int, bool]]:
    """Items, and whether it worked better with them or without. None is much like one before it."""
    who, known = membership_of(traits), np.nan_to_num(values)
    gap, variance, enough = np.zeros(len(usable)), np.zeros(len(usable)), usable.copy()
    for arm, sign in ((ours, 1), (theirs, -1)):
        (counts, sums), (_, squares) = (who.item_sums(pack(arm), known**power) for power in (1, 2))
        rest = arm.sum() - counts, known[arm].sum() - sums, (known[arm] ** 2).sum() - squares
        for side, (n, total, square) in ((1, (counts, sums, squares)), (-1, rest)):
            enough &= n >= FEWEST
            n = np.maximum(n, 1)
            gap += sign * side * total / n
            variance += np.maximum(square / n - (total / n) ** 2, 0) / n
    scores = np.where(enough & (variance > 0), gap / np.sqrt(np.maximum(variance, 1e-300)), 0)
    shares = who.item_counts(pack(ours | theirs)) / max((ours | theirs).sum(), 1)
    scores[np.where(scores > 0, shares, 1 - shares) > LARGEST] = 0
    chosen: list[Flags] = []
    for item in np.argsort(-np.abs(scores), kind="stable")[: 10 * TRIED].tolist():
        if len(chosen) == TRIED or abs(scores[item]) < PROMISING:
            return
        has = unpack(who.item(item), len(traits))[ours | theirs]
        if all(abs(np.corrcoef(has, earlier)[0, 1]) < ALIKE for earlier in chosen):
            chosen.append(has)
            yield item, bool(scores[item] > 0)


def _effects(
    values: Floats, ours: Flags, theirs: Flags, inside: Flags
) -> tuple[stats.Comparison, stats.Comparison] | None:
    cells = [(values[ours & side], values[theirs & side]) for side in (inside, ~inside)]
    if min(len(cell) for pair in cells for cell in pair) < FEWEST // 2:
        return None
    return stats.compare_means(*cells[0]), stats.compare_means(*cells[1])
