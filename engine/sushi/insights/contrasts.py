"""What sets one group apart from another: its traits, at the most telling level, and its averages."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from sushi import stats, wording
from sushi.compiled.arrays import Counts, Flags, Floats, Words
from sushi.compiled.ragged import Ragged
from sushi.errors import SushiError
from sushi.insights.audiences.conditions import Condition, Number, Outcome, Value
from sushi.insights.audiences.definition import Audience
from sushi.insights.audiences.members import Clause, meeting, resolve
from sushi.insights.echoes import echoes, facts, same_fact
from sushi.sales.catalog import Catalog
from sushi.sales.dataset import Dataset
from sushi.sales.membership import membership_of, pack, size, unpack

MORE, LESS, SAME = "more", "less", "about the same"
UNCLEAR, TOO_FEW = "no clear difference", "too few to tell"
MIN_TESTED = 5
"""A trait rarer than this in both groups together is not tested, and so does not weigh on the correction."""
ENOUGH = 30
"""With fewer than this in a group, or with a trait, the lack of a finding says nothing."""


@dataclass(frozen=True, eq=False)
class Contrast:
    unit: str
    size: int
    other_size: int
    shared: int
    """Those in both groups. They count with the smaller one only, since a test needs separate groups."""
    traits: pl.DataFrame
    """item, trait, feature, level, count, share, other_count, other_share, ratio, p_value (corrected),
    verdict and telling (significant, the best level of its hierarchy, and no echo of another column). The
    strongest come first."""
    averages: pl.DataFrame
    """name, kind ("measure" or "outcome"), mean, other_mean, ratio, p_value and verdict."""

    def telling(self, verdict: str | None = None) -> pl.DataFrame:
        """The findings, or those on one side: `MORE` or `LESS`."""
        return self.traits.filter("telling", True if verdict is None else pl.col("verdict") == verdict)

    def to_frame(self) -> pl.DataFrame:
        return self.traits.drop("item")

    def __repr__(self) -> str:
        return "\n  ".join([self.summary(), *self.sentences()])

    def _repr_html_(self) -> str:
        shown = self.telling().drop("item", "telling", "feature", "level")
        return wording.notebook_table(self.summary(), shown)

    def summary(self) -> str:
        shared = f" The {self.shared:,} in both count with the smaller group." if self.shared else ""
        nothing = " No trait differs by more than chance would explain." if self.telling().is_empty() else ""
        return f"{wording.counted(self.size, self.unit)} against {self.other_size:,}.{shared}{nothing}"

    def sentences(self, limit: int = 5) -> list[str]:
        """As in "Home: house: 62% against 31%, 2.0 times as likely"."""
        return [
            f"{row['trait']}: {wording.percent(row['share'])} against {wording.percent(row['other_share'])}"
            + (f", {wording.times(row['ratio'])} as likely" if 1.05 <= row["ratio"] < np.inf else "")
            for row in self.telling().head(limit).iter_rows(named=True)
        ]


def profile(
    data: Dataset,
    audience: Audience,
    against: Audience | None = None,
    *,
    period: str | None = None,
    against_period: str | None = None,
) -> Contrast:
    """An audience against everyone else, against another audience, or against itself in another period.

    It counts customers wherever they are known, unless `data.by("order")` is given.
    """
    data = (data.by(period=period) if period else data).people()
    if data.is_people and _names_favourites(audience):
        data = data.favourites()
    if against_period and not data.scope.period:
        raise SushiError("Name the period to compare with that one.")
    is_of_periods = bool(
        against_period or (data.scope.period and against is None and not audience.conditions)
    )
    if against is None and is_of_periods:
        against = audience
    clauses = resolve(data.catalog, audience)
    other_clauses = resolve(data.catalog, against) if against else []
    group, other = meeting(data, clauses), meeting(data, other_clauses)
    if is_of_periods:
        then = data.by(period=against_period or "all")
        then = then.favourites() if data.scope.favourites else then
        theirs = unpack(meeting(then, other_clauses), len(then))
        if not against_period:
            theirs = theirs & ~np.isin(then.keys, data.keys)
        data, group, other = _one_below_the_other(data, unpack(group, len(data)), then, theirs)
    elif against is None:
        other &= ~group
    # What both sides are defined by is equal on both, so only the differing conditions restate themselves.
    differing = [c for c in clauses + other_clauses if (c in clauses) != (c in other_clauses)]
    defining = {item for clause in differing for item in _settled_by(clause)}
    columns = [
        c.condition.column.name for c in differing if isinstance(c.condition, Number | Outcome | Value)
    ]
    columns += [data.date] if is_of_periods and data.date else []
    return contrast(data, group, other, apart_from=defining, apart_from_columns=columns)


def _names_favourites(audience: Audience) -> bool:
    """Such a group is then described by its other favourites, as on its persona's card."""
    patterns = (pattern for c in audience.conditions if isinstance(c, Condition) for pattern in c.any_of)
    return any(trait.favourite for pattern in patterns for trait in pattern)


def _one_below_the_other(
    now: Dataset, ours: Flags, then: Dataset, theirs: Flags
) -> tuple[Dataset, Words, Words]:
    """A customer who is active in both periods stands once for each, with that period's purchases."""
    both = replace(
        now,
        transactions=Ragged.stacked([now.transactions, then.transactions]),
        ids=pl.concat([now.ids, then.ids]),
        details=pl.concat([now.details, then.details]),
        sales=None,
    )
    return both, pack(np.r_[ours, np.zeros_like(theirs)]), pack(np.r_[np.zeros_like(ours), theirs])


def _settled_by(clause: Clause) -> list[int]:
    """Being in no persona, or in one of several, leaves open whether someone has any one of their traits."""
    is_whole = len(clause.patterns) == 1 and not clause.exclude
    return [item for pattern in clause.patterns if is_whole or len(pattern) == 1 for item in pattern]


def contrast(
    data: Dataset,
    group: Words,
    other: Words | None = None,
    apart_from: Iterable[int] = (),
    apart_from_columns: Iterable[str] = (),
    hidden: Flags | None = None,
) -> Contrast:
    """`group` against `other`, or everyone else. What merely restates the items in `apart_from`, or is
    made from the details in `apart_from_columns`, is left out, and so are the `hidden` items."""
    who = membership_of(data)
    other = who.everyone if other is None else other
    shared = 0 if size(other) == len(data) else size(group & other)
    units = wording.plural(data.unit)
    if not size(group):
        raise SushiError(f"There are no {units} in this group, so it has no profile.")
    group, other = (group, other & ~group) if size(group) <= size(other) else (group & ~other, other)
    if not size(other):
        raise SushiError(f"No other {units} are left to compare this group with. Narrow it, or pick another.")

    counts, other_counts = who.item_counts(group), who.item_counts(other)
    left_out = same_fact(data, who.restating(apart_from)) | made_from(data, apart_from_columns)
    if hidden is not None:
        left_out |= hidden
    items = np.flatnonzero((counts + other_counts > 0) & ~left_out)
    traits = _traits(data, items, counts[items], size(group), other_counts[items], size(other))
    averages = _averages(data, unpack(group, len(data)), unpack(other, len(data)))
    return Contrast(data.unit, size(group), size(other), shared, traits, averages)


def made_from(data: Dataset, details: Iterable[str]) -> Flags:
    """The items that come from the same source columns as these details, as spend bins do for revenue."""
    columns = {column for name in details for column in (name, *data.origins.get(name, ()))}
    derived = [not columns.isdisjoint(feature.columns or [feature.name]) for feature in data.catalog.features]
    return np.array(derived, np.bool_)[data.catalog.feature]


def _traits(data: Dataset, items: Counts, count: Counts, n: int, other: Counts, m: int) -> pl.DataFrame:
    catalog = data.catalog
    tested = count + other >= MIN_TESTED
    p_values = np.ones(len(items))
    p_values[tested] = stats.holm(stats.shares_differ(count[tested], n, other[tested], m))
    significant, is_more = p_values < stats.ALPHA, count * m > other * n
    close = stats.surely_close(count, n, other, m)
    enough = np.minimum(count + other, min(n, m)) >= ENOUGH
    cases = [significant & is_more, significant, close, enough]
    verdict = np.select(cases, [MORE, LESS, SAME, UNCLEAR], TOO_FEW)
    # Of two levels with the same evidence, the finer says more; of two columns, the one that is no echo.
    order = np.lexsort((-items, echoes(data)[items], -_evidence(count, n, other, m).round(9), ~significant))
    names = catalog.frame[items].select("feature", "level", trait="label")
    frame = names.with_columns(item=items, count=count, other_count=other, p_value=p_values, verdict=verdict)
    share, other_share = pl.col("count") / n, pl.col("other_count") / m
    return frame[order].select(
        "item",
        "trait",
        "feature",
        "level",
        "count",
        share.alias("share"),
        "other_count",
        other_share.alias("other_share"),
        (share / other_share).alias("ratio"),
        "p_value",
        "verdict",
        telling=pl.Series(_best_levels(catalog, items[order], is_more[order], int(significant.sum())))
        & pl.Series(facts(data)[items[order]]).is_first_distinct(),
    )


def _evidence(count: Counts, n: int, other: Counts, m: int) -> Floats:
    """The log-likelihood ratio of two shares against one: it weighs a difference by how many it concerns."""

    def fit(hits: Counts, total: int) -> Floats:
        parts = np.array([hits, total - hits])
        return (parts * np.log(np.maximum(parts, 1) / total)).sum(axis=0)

    return fit(count, n) + fit(other, m) - fit(count + other, n + m)


def _best_levels(catalog: Catalog, ranked: Counts, is_more: Flags, n_significant: int) -> Flags:
    """A trait speaks for its ancestors and descendants that lean the same way, but not for exceptions."""
    telling = np.zeros(len(ranked), np.bool_)
    chosen: set[tuple[int, bool]] = set()
    above_chosen: set[tuple[int, bool]] = set()
    for place in range(n_significant):
        lineage = [(item, is_more[place]) for item in catalog.lineages.row(ranked[place]).tolist()]
        if lineage[-1] not in above_chosen and chosen.isdisjoint(lineage):
            telling[place] = True
            chosen.add(lineage[-1])
            above_chosen.update(lineage)
    return telling


def _averages(data: Dataset, group: Flags, other: Flags) -> pl.DataFrame:
    rows = []
    for name in (*data.outcomes, *data.measures):
        values = data.detail(name).cast(pl.Float64).to_numpy()
        ours, theirs = (values[side & np.isfinite(values)] for side in (group, other))
        if len(ours) and len(theirs):
            is_rate = name in data.outcomes
            p_value, close = (_compare_rates if is_rate else _compare_means)(ours, theirs)
            otherwise = SAME if close else UNCLEAR if min(len(ours), len(theirs)) >= ENOUGH else TOO_FEW
            rows.append(
                (name, "outcome" if is_rate else "measure", ours.mean(), theirs.mean(), p_value, otherwise)
            )
    schema = {
        "name": str,
        "kind": str,
        "mean": float,
        "other_mean": float,
        "p_value": float,
        "otherwise": str,
    }
    frame = pl.DataFrame(rows, schema, orient="row")
    frame = frame.with_columns(p_value=stats.holm(frame["p_value"].to_numpy()))
    mean, other_mean = pl.col("mean"), pl.col("other_mean")
    verdict = (
        pl.when(pl.col("p_value") < stats.ALPHA)
        .then(pl.when(mean > other_mean).then(pl.lit(MORE)).otherwise(pl.lit(LESS)))
        .otherwise("otherwise")
    )
    ratio = pl.when((mean >= 0) & (other_mean > 0)).then(mean / other_mean)
    return frame.select("name", "kind", mean, other_mean, ratio.alias("ratio"), "p_value", verdict=verdict)


def _compare_rates(ours: Floats, theirs: Floats) -> tuple[float, bool]:
    hits, other_hits = (np.array([side.sum()], np.int64) for side in (ours, theirs))
    table = (hits, len(ours), other_hits, len(theirs))
    return float(stats.shares_differ(*table)[0]), bool(stats.surely_close(*table)[0])


def _compare_means(ours: Floats, theirs: Floats) -> tuple[float, bool]:
    if min(len(ours), len(theirs)) < ENOUGH:
        return 1.0, False
    _, low, high, p_value = stats.compare_means(ours, theirs)
    return p_value, max(-low, high) <= abs(theirs.mean()) * (stats.CLOSE - 1)
