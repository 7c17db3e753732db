"""Tastes as they were found once, so that they can be applied to next month's customers."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import numpy as np
import polars as pl
from pydantic import Field, ValidationError, model_validator

from sushi import progress, stats, wording
from sushi.compiled.arrays import Floats, Positions
from sushi.errors import SushiError
from sushi.frozen import Frozen
from sushi.insights.forecasts.history import has_history
from sushi.insights.personas.names import MOST_LETTERS, name_of
from sushi.insights.sampling import evenly
from sushi.insights.segments.mixture import Purchases, assign, fit_weights, gains, log_lifts
from sushi.insights.segments.purchases import Baskets, baskets_of, goods_of, keys_of, usual_level
from sushi.sales.dataset import Dataset
from sushi.sales.lines import NO_DAY

MOST_SEGMENTS = 30
MOST_FITTED, MOST_CHECKED = 50_000, 5_000
"""Customers. More would change little; all of them are assigned."""
SIGNS = 5
NAMING_LIFT, NAMING_SHARE = 1.25, 1 / 3
"""An item names a segment if it is over-bought so much, and tells this share of what the best one does."""
DISTINCT_BITS = 0.01
"""Tenths by volume alone reach up to half of this."""
PLAIN = "A bit of everything"


class Recipe(Frozen):
    """How to find the same segments again from the data. Unlike the weights, it fits into a link."""

    k: int = Field(10, ge=1, le=MOST_SEGMENTS)
    level: str | None = None
    period: str | None = None
    """The dates that they were found in, which later data does not change."""
    signs: str = Field("", pattern=r"^[0-9a-f. ]*$")
    """For each segment, short hashes of the items that it over-buys most."""

    @property
    def keys(self) -> list[str]:
        """What the names that people give are kept under."""
        return [f"{place} {signs}" for place, signs in enumerate(self.signs.split(" "))]


@dataclass(frozen=True, eq=False, repr=False)
class Segmentation:
    """A customer belongs to the segment for which the weights of their purchases add up highest."""

    recipe: Recipe
    names: tuple[str, ...]
    items: pl.Series
    weights: np.ndarray
    """Items by segments."""

    def labels(self, people: Dataset, baskets: Baskets) -> Positions:
        """Those who bought none of its items go to the segment with the least marked taste."""
        purchases = baskets.purchases
        places = keys_of(people, baskets.vocabulary).replace_strict(
            self.items, pl.int_range(len(self.items), eager=True), default=-1, return_dtype=pl.Int64
        )
        if len(purchases.counts) and places.max() == -1:
            raise SushiError(f"{people.name} has none of the items that these segments are told apart by.")
        weights = np.vstack([self.weights, np.zeros(len(self.names), np.float32)])[places.to_numpy()]
        is_told = purchases.items.any(weights.any(axis=1))
        return np.where(is_told, assign(purchases, weights), self.weights.std(axis=0).argmin()).astype(
            np.int32
        )

    def to_json(self) -> str:
        weights = self.weights.T.astype(np.float64).round(3).tolist()
        stored = _Stored(recipe=self.recipe, names=self.names, items=self.items.to_list(), weights=weights)
        return stored.model_dump_json()

    @classmethod
    def from_json(cls, text: str | bytes) -> "Segmentation":
        try:
            stored = _Stored.model_validate_json(text)
        except (ValidationError, SushiError):
            raise SushiError(
                "This is not a stored segmentation. Save one with `sushi segments --save`."
            ) from None
        return cls(
            stored.recipe, stored.names, pl.Series(stored.items), np.array(stored.weights, np.float32).T
        )

    def save(self, path: str | Path) -> None:
        """As JSON, in which the names can be changed. It holds nothing about any one customer."""
        try:
            Path(path).write_text(self.to_json(), encoding="utf-8")
        except OSError as error:
            raise SushiError(f"Cannot write {path}: {error.strerror}.") from None

    @classmethod
    def load(cls, path: str | Path) -> "Segmentation":
        try:
            return cls.from_json(Path(path).read_bytes())
        except OSError as error:
            raise SushiError(f"Cannot read {path}: {error.strerror}.") from None

    def __repr__(self) -> str:
        return f"<Segmentation: {'; '.join(self.names)}>"


class _Stored(Frozen):
    version: Literal[1] = 1
    names: tuple[str, ...] = Field(min_length=1)
    recipe: Recipe
    items: list[str] = Field(min_length=1)
    weights: list[list[float]]

    @model_validator(mode="after")
    def _check(self) -> Self:
        counts = {len(self.names), len({*self.names}), len(self.weights), self.recipe.signs.count(" ") + 1}
        if len(counts) > 1 or len({len(self.items), len({*self.items}), *map(len, self.weights)}) > 1:
            raise ValueError("Its parts do not fit together.")
        return self


def checked_k(k: int) -> int:
    if not isinstance(k, int | np.integer) or not 1 <= k <= MOST_SEGMENTS:
        raise SushiError(f"The number of segments must be from 1 to {MOST_SEGMENTS}, not {k}.")
    return int(k)


def find_segmentation(people: Dataset, recipe: Recipe, baskets: Baskets | None = None) -> Segmentation:
    """Fit anew or, if the recipe has signs, find its segments again. `baskets` may be those of `people`.

    The same purchases give the same segments. Where those were restated or are gone, the fit starts from
    the signs, so that each segment stays the taste that it was.
    """
    level, sales, scope = recipe.level or usual_level(people), people.sales, people.scope.period
    span = sales and sales.span
    period = recipe.period or (scope.name if scope else span.name if span and has_history(people) else None)
    # All dates and the whole span are the same, unless some lines have no date or some customers no line.
    is_wider = sales and not scope and (len(sales.ledger.idle) or sales.lines.day.min(initial=0) == NO_DAY)
    past = people.by(period=period) if span and period and (recipe.period or is_wider) else people
    past = past if len(past) else people
    if baskets is None or past is not people:
        baskets = baskets_of(past, level)
    progress.report("Finding segments")
    purchases = baskets.purchases.take(evenly(np.arange(len(past)), MOST_FITTED))
    if not len(purchases.counts):
        raise SushiError(f"{people.name} has no purchases or traits to tell tastes from.")
    keys = keys_of(past, baskets.vocabulary)
    hashes = np.array([zlib.crc32(key.encode()) for key in keys.to_list()], np.uint64)
    weights, totals = _fit(purchases, noise(hashes, recipe.k))
    signs = recipe.signs or _signs(hashes, totals)
    if recipe.signs:
        weights, totals = _as_before(purchases, hashes, signs, weights, totals)
    is_bought = totals.sum(axis=1) > 0
    return Segmentation(
        Recipe(k=recipe.k, level=level, period=period, signs=signs),
        _names(past, baskets.vocabulary, totals),
        keys.filter(is_bought),
        weights[is_bought],
    )


def noise(hashes: np.ndarray, k: int) -> np.ndarray:
    """A first guess at the weights that hangs on each item's name alone, not on which others there are."""
    mixed = (hashes[:, None] * np.uint64(MOST_SEGMENTS) + np.arange(k, dtype=np.uint64)) * np.uint64(
        0x9E3779B97F4A7C15
    )
    mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    return ((mixed >> np.uint64(40)) / 2**24 - 0.5).astype(np.float32)


def over_bought(totals: Floats) -> list[list[int]]:
    """For each segment, the items that add most to its divergence from everyone: common, and well above
    their usual share."""
    found = []
    for telling in _telling(totals).T:
        best = np.flatnonzero((telling > 0) & (telling >= np.sort(telling)[-SIGNS:][0]))
        found.append(best[np.argsort(-telling[best], kind="stable")[:SIGNS]].tolist())
    return found


def foretold_bits(baskets: Baskets, k: int) -> tuple[float, bool]:
    """Whether tastes are real: how well segments found in one half of each customer's purchases foretell the
    other half, in bits per purchase, and whether that is surely more than a trifle."""
    first, second = baskets.halves(evenly(np.arange(baskets.of_customer.n_rows), MOST_CHECKED))
    if not len(first.counts):
        return 0.0, False
    start = noise(np.arange(first.n_items, dtype=np.uint64), k)
    labels = assign(first, fit_weights(first, start))
    # A segment's shares come from other members' second halves, which had no say in who is in it.
    parts = [np.arange(part, len(labels), 2) for part in (0, 1)]
    gained = np.concatenate(
        [
            gains(second.take(others).by_segment(labels[others], k), second.take(own), labels[own])
            for own, others in (parts, parts[::-1])
        ]
    )
    return float(gained.mean()) if len(gained) else 0.0, stats.mean_interval(gained)[0] > DISTINCT_BITS


def distinct(names: Sequence[str]) -> tuple[str, ...]:
    """A name that is taken gets a number, since a list of customers tells segments apart by name alone."""
    found: list[str] = []
    for name in names:
        numbered = (f"{name} ({number})" for number in range(2, len(names) + 2))
        found.append(
            next(other for other in numbered if other not in (*found, *names)) if name in found else name
        )
    return tuple(found)


def _fit(purchases: Purchases, start: np.ndarray, keep_order: bool = False) -> tuple[np.ndarray, Floats]:
    """The weights, as they are stored, and the segments' purchases: largest first, and none that is empty."""
    weights, k = fit_weights(purchases, start).round(3), start.shape[1]
    labels = assign(purchases, weights)
    sizes = np.bincount(labels[labels >= 0], minlength=k)
    order = np.arange(k) if keep_order else np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    return weights[:, order], purchases.by_segment(labels, k)[:, order]


def _telling(totals: Floats) -> Floats:
    return totals * log_lifts(totals, 0.5)


def _short(hashes: np.ndarray) -> list[str]:
    return [f"{value >> 12:05x}" for value in hashes.tolist()]


def _signs(hashes: np.ndarray, totals: Floats) -> str:
    each = (_short(hashes[items]) for items in over_bought(totals))
    return " ".join(".".join(signs) or "." for signs in each)


def _as_before(
    purchases: Purchases, hashes: np.ndarray, signs: str, weights: np.ndarray, totals: Floats
) -> tuple[np.ndarray, Floats]:
    if (now := _signs(hashes, totals)) == signs:
        return weights, totals
    from scipy.optimize import linear_sum_assignment

    old, new = ([{*each.split(".")} - {""} for each in text.split(" ")] for text in (signs, now))
    overlap = np.array([[len(one & other) / max(len(one), 1) for other in new] for one in old])
    order = linear_sum_assignment(overlap, maximize=True)[1]
    if len(old) == len(new) and overlap[np.arange(len(old)), order].min() >= 0.4:
        return weights[:, order], totals[:, order]
    start = np.array([[short in own for own in old] for short in _short(hashes)], np.float32)
    if 2 * start[totals.any(axis=1)].sum() < sum(map(len, old)):
        raise SushiError(
            "Most of the items that these segments were told apart by are no longer in the data. "
            "Find the segments anew."
        )
    return _fit(purchases, start, keep_order=True)


def _names(people: Dataset, vocabulary: Positions, totals: Floats) -> tuple[str, ...]:
    telling, lifts, names = _telling(totals), np.exp(log_lifts(totals, 0.5)), []
    first_with: dict[frozenset[int], int] = {}
    for segment, items in enumerate(over_bought(totals)):
        best = [item for item in items[:3] if lifts[item, segment] >= NAMING_LIFT]
        best = [i for i in best if telling[i, segment] >= NAMING_SHARE * telling[best[0], segment]]
        names.append(_name(people, vocabulary[best].tolist()) if best else PLAIN)
        # The same goods in another order would pass for the same name, so say what tells the two apart.
        if best and (twin := first_with.setdefault(frozenset(best), segment)) != segment:
            apart = totals[:, segment] * np.log(lifts[:, segment] / lifts[:, twin])
            names[-1] += f", more {_name(people, [int(vocabulary[apart.argmax()])])}"
    return distinct(names)


def _name(people: Dataset, items: list[int]) -> str:
    catalog = people.catalog
    if goods_of(people) is None:
        return name if len(name := name_of(catalog, items)) <= MOST_LETTERS else name_of(catalog, items[:2])
    # What qualifies a clashing name, as in "Salad bar (Produce)", is too much for a heading.
    words = (
        catalog.values.gather(items).str.replace(r"(.) \(.*\)$", "$1").unique(maintain_order=True).to_list()
    )
    words = [" ".join((word.lower() if word.isupper() else word).split()) for word in words]
    name = " + ".join(words if len(" + ".join(words)) <= MOST_LETTERS else words[:2])
    return wording.capitalized(name)
