"""A short list of distinct groups in which a target is unusually high or low.

Groups are chosen on one half of the customers, and one that does not stand out in the other half too is
dropped. A group's figure is that of all its members, so that a filter and a count confirm it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np
import polars as pl

from sushi import progress, stats, wording
from sushi.compiled.arrays import Floats, Words
from sushi.errors import SushiError
from sushi.insights.audiences.definition import Audience, Condition
from sushi.insights.audiences.describing import describe
from sushi.insights.audiences.members import Clause, meeting
from sushi.insights.echoes import echoes, same_fact
from sushi.insights.outcomes.halves import Halves, split
from sushi.insights.outcomes.leakage import Strength, items_of, left_out, strengths
from sushi.insights.outcomes.search import Search
from sushi.insights.outcomes.target import Target, currency_of, target_of, written
from sushi.insights.outcomes.yardsticks import Yardstick, yardsticks
from sushi.insights.volume import Strata, range_of_goods
from sushi.sales.dataset import Dataset
from sushi.sales.membership import positions, size, total, unpack
from sushi.sales.scope import Scope

MAX_GROUPS = 20
CONDITION_LEVEL = 0.001


class Group(NamedTuple):
    audience: Audience
    label: str
    direction: str
    """"high" or "low"."""
    size: int
    """Among all transactions: the size of its audience."""
    mean: float
    """Of all its members for whom the target is known."""
    lift: float | None
    """`mean` over the overall mean; None where a ratio means nothing, as with losses."""
    checked: int
    checked_mean: float
    """Of its `checked` members in the half that had no say in choosing it."""
    low: float
    high: float
    """The 95% interval from that half, which the choice cannot have flattered. It always holds `mean`."""
    known: int
    """The members on whom `mean` rests."""
    expected: float
    """The mean of its `peers`: the overall mean, unless it was compared with those like it in volume."""
    peers: str = ""

    @property
    def excess(self) -> float:
        """How many more cases, or how much more in all, it has than as many of its peers."""
        return (self.mean - self.expected) * self.known

    @property
    def without(self) -> int:
        """For a rate, the members who do not have the outcome yet."""
        return self.size - round(self.mean * self.known)


@dataclass(frozen=True, eq=False, repr=False)
class Outcomes:
    name: str
    is_rate: bool
    unit: str
    transactions: int
    chosen_on: int
    checked_on: int
    overall: float
    """Of everyone for whom it is known."""
    groups: tuple[Group, ...]
    """High, then low. Most of a group is in none that was found before it."""
    together: Group | None
    """Those in any high group."""
    strengths: tuple[Strength, ...]
    left_out: tuple[str, ...]
    """The features taken as known only afterwards, or as saying who was targeted."""
    derived: tuple[str, ...]
    """The features that are made from the target."""
    scope: Scope
    lacking: Audience
    """Those who do not have the outcome; everyone, for a measure."""
    currency: str | None = None

    def __getitem__(self, position: int) -> Group:
        return self.groups[position]

    def not_yet(self, group: Group) -> Audience:
        """A group, less those who already have the outcome."""
        return group.audience & self.lacking

    @property
    def targeting(self) -> tuple[str, ...]:
        """Those of `left_out` that say who was targeted."""
        return tuple(s.feature for s in self.strengths if s.targeting and s.feature in self.left_out)

    def why_left_out(self, feature: str) -> str:
        if feature in self.targeting:
            return "it seems to say whom a campaign was aimed at, and they differed from the others anyway"
        return f"it predicts “{wording.spoken(self.name)}” so well that it is probably known only afterwards"

    def write(self, value: float) -> str:
        return written(value, self.is_rate, self.currency)

    def __repr__(self) -> str:
        lines = [f"  {self.sentence(group)}" for group in self.groups] or [self.why_empty()]
        return "\n".join([f"{self.name}: {self.write(self.overall)} overall", *lines])

    def _repr_html_(self) -> str:
        caption = (
            f"{self.name}: {self.write(self.overall)} overall. {'' if self.groups else self.why_empty()}"
        )
        left_out = (f"“{name}” is left out: {self.why_left_out(name)}." for name in self.left_out)
        return wording.notebook_table(" ".join([caption, *left_out]), self.to_frame())

    def sentence(self, group: Group) -> str:
        """As in "Month: March: 52% against 12% overall, 4.4 times as likely; …"."""
        likeness = "likely" if self.is_rate else "much"
        ratio = f", {wording.times(group.lift)} as {likeness}" if group.lift and group.lift > 1 else ""
        reach = wording.support(group.size, self.transactions, self.unit)
        figures = f"{self.write(group.mean)} against {self.write(self.overall)} overall"
        return f"{group.label}: {figures}{ratio}; {reach}"

    def basis(self) -> str:
        return (
            f"Groups were chosen on {wording.counted(self.chosen_on, self.unit)}, "
            f"and checked on the other {self.checked_on:,}."
        )

    def why_empty(self) -> str:
        hint = " Bring back a column that was left out, if it is known beforehand." if self.left_out else ""
        return f"No group differs in “{self.name}” by more than chance would explain.{hint}"

    def to_frame(self) -> pl.DataFrame:
        sizes = {"group": str, "direction": str, "size": int, "rate" if self.is_rate else "mean": float}
        check = {"lift": float, "checked": int, "checked_mean": float, "low": float, "high": float}
        schema = sizes | check | {"known": int, "expected": float}
        return pl.DataFrame([group[1 : len(schema) + 1] for group in self.groups], schema, orient="row")


class _Found(NamedTuple):
    direction: int
    clauses: list[Clause]
    yardstick: Yardstick
    p_value: float


def find_outcomes(
    data: Dataset,
    outcome: str | None = None,
    *,
    afterwards: Iterable[str] = (),
    beforehand: Iterable[str] = (),
    goods: bool = True,
    k: int = 5,
    seed: int = 1,
) -> Outcomes:
    """The groups in which an outcome or a measure is unusually high or low.

    Args:
        data: A data set. Its customers are counted, wherever they are known.
        outcome: An outcome, a measure or an item. By default the first that varies.
        afterwards: Features that are known only after the outcome, and so are left out.
        beforehand: Features to use though they are suspiciously strong, or seem to say who was targeted.
        goods: Whether a group may be one of those who bought something.
        k: At most this many high groups, and as many low ones.
        seed: Another one splits the customers in two another way.
    """
    if not 1 <= k <= MAX_GROUPS:
        raise SushiError(f"Ask for 1 to {MAX_GROUPS} groups, not {k}.")
    data, beforehand = data.people(), set(beforehand)
    target, catalog = target_of(data, outcome), data.catalog
    halves = split(data, target, seed)
    ranked = strengths(data, target, halves)
    barred = left_out(data, ranked, set(afterwards), beforehand)

    allowed = ~same_fact(data, target.derived) & ~items_of(catalog, barred) & ~catalog.bare_codes
    allowed &= ~echoes(data, allowed) & (goods | ~range_of_goods(data))
    values = _tamed(target)
    sticks = yardsticks(
        data, values, unpack(halves.choosing, len(data)), allowed, items_of(catalog, beforehand)
    )
    found = [each for way in (1, -1) for each in _candidates(data, target, values, halves, sticks, way, k)]
    held = compress(found, stats.significant([each.p_value for each in found]))
    quoted = [(each, _quoted(data, target, halves, each)) for each in held]
    # The test is on clipped amounts. The figures that are stated are not, and must point the same way.
    quoted = [(each, group) for each, group in quoted if each.direction * group.excess > 0]
    high = [each for each, _ in quoted if each.direction > 0]
    together = None
    if high:
        union = np.bitwise_or.reduce([meeting(data, each.clauses) for each in high])
        figures = _figures(target, union, halves, None)
        together = Group(Audience(), "Any of the high groups", "high", *figures)
    explaining = {strength.feature for strength in ranked}
    return Outcomes(
        name=target.name,
        is_rate=target.is_rate,
        unit=data.unit,
        transactions=len(data),
        chosen_on=size(halves.choosing),
        checked_on=size(halves.checking),
        overall=target.mean(target.known),
        groups=tuple(group for _, group in quoted),
        together=together,
        strengths=tuple(ranked),
        left_out=barred,
        derived=tuple(feature.name for feature in catalog.features if feature.name not in explaining),
        scope=data.scope,
        lacking=target.lacking,
        currency=currency_of(data, target.name),
    )


def _tamed(target: Target) -> Floats:
    """For choosing and testing, the extreme hundredths are clipped: one huge order is not a group's doing."""
    if target.is_rate:
        return target.values
    low, high = np.quantile(target.values[positions(target.known)], [0.01, 0.99])
    return target.values.clip(low, high) if low < high else target.values


def _candidates(
    data: Dataset, target: Target, values: Floats, halves: Halves, sticks: list[Yardstick], way: int, k: int
) -> Iterator[_Found]:
    """Groups one by one, each sought among those whom the earlier ones left, and tested on whom it adds."""
    part, among = halves.choosing, unpack(halves.choosing, len(data))
    sizes = range(max(15, size(part) // 200), size(part) // 2 + 1)
    covered, overall = np.zeros_like(part), values[among].mean()
    # With many transactions a trifle is significant, but still a trifle.
    noticeable = min(0.1 * values[among].std(), 0.2 * abs(overall))
    searches = []
    for stick in sticks:
        residuals, is_rate = stick.residuals(values, among), target.is_rate and stick.strata is None
        if variance := residuals[among].var():
            search = Search(
                data, residuals, is_rate, stick.allowed, residuals[among].mean(), variance, sizes, way
            )
            searches.append((stick, search))

    def is_worth_telling(stick: Yardstick, search: Search, clauses: list[Clause]) -> bool:
        bits = meeting(data, clauses) & part
        fresh = bits & ~covered
        mean, residual = (total(fresh, each) / size(fresh) for each in (values, search.values))
        # Beside its peers, it must differ by a share of their figure, which may be far above the overall one.
        least = noticeable if stick.strata is None else max(noticeable, 0.2 * abs(mean - residual))
        return (
            2 * size(fresh) > size(bits)
            and way * (mean - overall) >= noticeable
            and way * (residual - search.mean) >= least
            and any(stick.needed[item] for clause in clauses for (item,) in clause.patterns)
            and (search.is_rate or _each_counts(search, clauses, part))
        )

    for number in range(k):
        progress.report("Looking for groups", (number / k + (way < 0)) / 2)
        offered = [
            (found, stick, search) for stick, search in searches for found in search.best(part & ~covered)
        ]
        for candidate, stick, search in sorted(offered, key=lambda entry: -entry[0].merit):
            if is_worth_telling(stick, search, clauses := list(candidate.clauses)):
                bits = meeting(data, clauses)
                yield _Found(
                    way, clauses, stick, _p_value(target, values, stick, bits & ~covered, halves, way)
                )
                covered |= bits
                break
        else:
            return


def _each_counts(search: Search, clauses: list[Clause], part: Words) -> bool:
    """Amounts vary most where they are high. There a condition may only shed a few low ones."""
    inside = meeting(search.data, clauses) & part
    for place in range(len(clauses) if len(clauses) > 1 else 0):
        shed = meeting(search.data, clauses[:place] + clauses[place + 1 :]) & part & ~inside
        kept, lost = (search.values[positions(bits)] for bits in (inside, shed))
        if not len(lost) or stats.compare_means(kept, lost).p_value > CONDITION_LEVEL:
            return False
    return True


def _p_value(
    target: Target, values: Floats, stick: Yardstick, group: Words, halves: Halves, way: int
) -> float:
    """One-sided, for the group against the rest of the half that is held out."""
    among, part = unpack(halves.checking, len(values)), halves.checking
    inside, seen = unpack(group, len(values))[among], way * stick.residuals(values, among)[among]
    count = int(inside.sum())
    if not 1 < count < len(inside) or (target.mean(group & part) - target.mean(part)) * way <= 0:
        return 1.0
    if target.is_rate and stick.strata is None:
        wanted = seen > seen.min()
        p_value = float(stats.fisher_above(wanted[inside].sum(), count, wanted.sum(), len(seen))[0])
    else:
        compared = stats.compare_means(seen[inside], seen[~inside])
        p_value = compared.p_value / 2 if compared.difference > 0 else 1.0
    if halves.buyers is None:
        return p_value
    scores = (inside - inside.mean()) * (seen - seen.mean())
    return max(p_value, stats.clustered_above(scores, halves.buyers[among]))


def _quoted(data: Dataset, target: Target, halves: Halves, found: _Found) -> Group:
    catalog, stick = data.catalog, found.yardstick
    conditions = (Condition.of(catalog, [item for (item,) in c.patterns], c.exclude) for c in found.clauses)
    audience, direction = Audience(conditions=tuple(conditions)), "high" if found.direction > 0 else "low"
    figures = _figures(target, meeting(data, found.clauses), halves, stick.strata)
    return Group(audience, describe(catalog, audience), direction, *figures, stick.peers)


def _figures(
    target: Target, bits: Words, halves: Halves, strata: Strata | None
) -> tuple[int, float, float | None, int, float, float, float, int, float]:
    mean, overall, known = target.mean(bits), target.mean(target.known), positions(bits & target.known)
    seen = target.values[positions(bits & halves.checking)]
    low, high = stats.share_interval(seen.sum(), len(seen)) if target.is_rate else stats.mean_interval(seen)
    lift, expected = mean / overall if mean >= 0 and overall > 0 else None, overall
    if strata is not None:
        expected = float(strata.means(target.values, unpack(target.known, len(target.values)))[known].mean())
    check = len(seen), float(seen.mean()), min(low, mean), max(high, mean)
    return size(bits), mean, lift, *check, len(known), expected
