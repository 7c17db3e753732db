"""The colours of clusters, and the legend that explains them. To colour by a number, see `Shade`."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sushi import wording
from sushi.compiled.arrays import Flags, Floats, Words
from sushi.insights.audiences.definition import Audience
from sushi.insights.audiences.members import members
from sushi.insights.outcomes.target import target_of, targets_of, written
from sushi.lattice.relevance import Weights
from sushi.memory import remembered
from sushi.mining.itemsets import Itemsets
from sushi.sales.dataset import Dataset
from sushi.sales.membership import unpack
from sushi.summaries.hues import hues
from sushi.summaries.traits import supporters_totals
from sushi_dashboard.components import palette
from sushi_dashboard.components.marks import share_text
from sushi_dashboard.services import jobs
from sushi_dashboard.services.results import MiningRequest, lattice_of
from sushi_dashboard.services.sources import SourceRef, load_dataset, tallied
from sushi_dashboard.services.waiting import wait


class Colouring(NamedTuple):
    """Per mark, a place in `keys` and a strength from 0 to 100. Hover text adds `notes`, if there are any."""

    key: list[int]
    strength: list[int]
    keys: list[tuple[str, str]]
    """Names and colours. The legend lists the named ones that are in use."""
    title: str
    scale: dict[str, Any]
    """The legend's bar: a `title`, the words at its two `ends`, and its `stops` of (colour, strength)."""
    notes: list[str] | None = None


class Shade(NamedTuple):
    """A named number that colours marks: blue below its baseline, and red above.

    On a page of your own, pass `by_shade(shade.at(itemsets, marks.representative))` to `treemap` or
    `graph`. To add it to Explore's "Colour by", see `offer_shade`.
    """

    name: str
    values: Floats
    """Per transaction, in which case a mark takes the mean of those who have its pattern. NaN is unknown."""
    write: Callable[[float], str]
    per_pattern: bool = False
    """Whether `values` has an entry per itemset instead."""
    baseline: float | None = None
    """By default the mean of all values."""
    sides: tuple[str, str] = ("Below overall", "Above overall")
    per: str | None = None
    """For a label such as "£52 per order", in place of the name and the value."""

    @property
    def middle(self) -> float:
        known = self.values[np.isfinite(self.values)]
        return float(known.sum()) / max(len(known), 1) if self.baseline is None else self.baseline

    def at(self, itemsets: Itemsets, positions: np.ndarray, data: Dataset | None = None) -> "Shaded":
        """A number per transaction needs the `data` that the itemsets were mined from."""
        known = np.maximum(positions, 0)
        if self.per_pattern:
            values = self.values[known]
        else:
            assert data is not None
            sums, counts = supporters_totals(data, itemsets.items.take(known), self.values)
            values = np.divide(sums, counts, out=np.full(len(sums), np.nan), where=counts > 0)
        return Shaded(self._replace(values=np.empty(0)), values, self.middle, positions >= 0)


class Shaded(NamedTuple):
    """A shade's value for each of some marks, without the values that these are made from."""

    shade: Shade
    values: Floats
    middle: float
    has_pattern: Flags


class ShadeOffer(NamedTuple):
    title: str
    applies: Callable[[Dataset], bool]
    make: Callable[[SourceRef, Itemsets], Shade]


AUDIENCE = "audience:"

_offers: dict[str, ShadeOffer] = {}
_audience_offers: list[Callable[[SourceRef], list[Audience]]] = []


def offer_shade(
    key: str, title: str, applies: Callable[[Dataset], bool], make: Callable[[SourceRef, Itemsets], Shade]
) -> None:
    """Add a choice to Explore's "Colour by", as `colour=key` in its URL. Call this once, beside your page.

    It is listed for the data sets that it `applies` to, which must be quick to tell. `make` may
    `wait` for a job. Its values follow the transactions of `load_dataset(source)`, or the itemsets.
    """
    _offers[key] = ShadeOffer(title, applies, make)


def offer_audiences(listed: Callable[[SourceRef], list[Audience]]) -> None:
    """Add groups, such as segments, to "Colour by": a mark takes the share of its people who are in one.

    Any other audience colours Explore too, from a link with `colour=AUDIENCE + its token`.
    """
    _audience_offers.append(listed)


def shades_of(source: SourceRef, chosen: str | None = None) -> dict[str, str]:
    """What this data can be coloured by, with titles: its outcomes and measures, then what is offered."""
    data, audiences = load_dataset(source), [each for listed in _audience_offers for each in listed(source)]
    offered = {key: offer.title for key, offer in _offers.items() if offer.applies(data)}
    offered |= {AUDIENCE + audience.token(): audience.name for audience in audiences}
    if chosen and chosen.startswith(AUDIENCE) and chosen not in offered:
        offered[chosen] = _audience(chosen).name or "An audience"
    return {name: _title(data, name) for name in targets_of(data)} | offered


def shaded(request: MiningRequest, key: str, positions: np.ndarray) -> Shaded:
    """For the request's itemsets at these positions, where a position below 0 is a mark without one."""
    return tallied(_shaded, request.source, request, key, positions)


def _shaded(source: SourceRef, request: MiningRequest, key: str, positions: np.ndarray) -> Shaded:
    itemsets = lattice_of(request).itemsets
    return _shade_of(source, itemsets, key).at(itemsets, positions, load_dataset(source))


def _shade_of(source: SourceRef, itemsets: Itemsets, key: str) -> Shade:
    data = load_dataset(source)
    if key in _offers and _offers[key].applies(data):
        return _offers[key].make(source, itemsets)
    if key.startswith(AUDIENCE):
        audience = _audience(key)
        is_in = unpack(wait(jobs.run, _members, source, audience), len(data)).astype(np.float64)
        return Shade(f"In “{audience.name or 'the audience'}”", is_in, wording.percent)
    target = target_of(data, key)
    values = np.where(unpack(target.known, len(data)), target.values, np.nan)
    write: Callable[[float], str] = partial(written, is_rate=target.is_rate)
    if data.sales and key in (data.revenue, data.margin):
        write = partial(wording.money, currency=data.sales.currency)
    return Shade(_title(data, target.name), values, write, per=data.unit if key == data.revenue else None)


def _audience(key: str) -> Audience:
    return Audience.from_token(key.removeprefix(AUDIENCE))


def _members(source: SourceRef, audience: Audience) -> Words:
    return members(load_dataset(source), audience)


def _title(data: Dataset, column: str) -> str:
    money = {data.revenue: "Revenue", data.margin: "Margin"}
    return f"{money[column]} per {data.unit}" if column in money else wording.titled(column)


class Hues(NamedTuple):
    key: np.ndarray
    """Per itemset."""
    keys: list[tuple[str, str]]
    counts: tuple[int, int]
    """The lowest and the highest, between which strength runs."""


@remembered()
def hues_of(itemsets: Itemsets, weights: Weights) -> Hues:
    """The palette goes to the commonest hues, so it holds across strategies, views and zooms."""
    codes, names = hues(itemsets, weights)
    commonest = np.argsort(-np.bincount(codes, minlength=len(names)), kind="stable")
    keys = [(names[code], colour) for code, colour in zip(commonest, palette.CATEGORIES, strict=False)]
    key = np.minimum(np.argsort(commonest), len(keys)).astype(np.int8)[codes]
    counts = int(itemsets.counts.min()), int(itemsets.counts.max())
    return Hues(key, [*keys, ("Any other", palette.NEUTRAL)], counts)


def by_trait(itemsets: Itemsets, weights: Weights, representatives: np.ndarray) -> Colouring:
    """Hue is the leading feature, and strength the support on a logarithmic scale."""
    key, keys, (fewest, most) = hues_of(itemsets, weights)
    spread = np.log(max(most, 1) / max(fewest, 1)) or 1.0
    strength = np.log(np.maximum(itemsets.counts[representatives], 1) / max(fewest, 1)) / spread
    scale = {
        "title": wording.plural(itemsets.unit).capitalize(),
        "ends": [share_text(itemsets, count).strip(" ()") or f"{count:,}" for count in (fewest, most)],
        "stops": [(palette.NEUTRAL, 0), (palette.NEUTRAL, 100)],
    }
    title = "Leading trait" if len(itemsets.catalog.features) > 1 else "Leading category"
    return Colouring(key[representatives].tolist(), _percents(strength), keys, title, scale)


def by_shade(marks: Shaded) -> Colouring:
    shade, values, baseline, has_pattern = marks
    gap = np.where(has_pattern & np.isfinite(values), values - baseline, 0)
    low, high = gap.min(initial=0), gap.max(initial=0)
    widest = max(-low, high) or 1.0
    scale = {
        "title": shade.name + f" (overall {shade.write(baseline)})" * (shade.baseline is None),
        "ends": [shade.write(baseline + end) for end in (low, high)],
        "stops": [
            *[(palette.LOW, -100 * low / widest)] * int(low < 0),
            *[(palette.NEUTRAL, 0)] * (1 if low or high else 2),
            *[(palette.HIGH, 100 * high / widest)] * int(high > 0),
        ],
    }
    keys = [
        (shade.sides[0], palette.LOW),
        ("Level or unknown", palette.NEUTRAL),
        (shade.sides[1], palette.HIGH),
    ]
    texts = (shade.write(value) if np.isfinite(value) else "unknown" for value in values)
    notes = [f"{text} per {shade.per}" if shade.per else f"{shade.name}: {text}" for text in texts]
    return Colouring(
        (np.sign(gap).astype(int) + 1).tolist(), _percents(np.abs(gap) / widest), keys, "", scale, notes
    )


def _percents(shares: np.ndarray) -> list[int]:
    return np.rint(shares * 100).astype(int).tolist()
