"""What is known of each customer before an outcome, as a table of numbers."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from sushi.compiled.arrays import Flags, Floats, Positions
from sushi.insights.audiences import values
from sushi.insights.forecasts.backtest import Ranking
from sushi.insights.forecasts.reasons import Wording, phrased
from sushi.insights.outcomes.halves import Halves
from sushi.insights.outcomes.leakage import MIN_CERTAIN, STRONG, items_of, left_out, strengths
from sushi.insights.outcomes.target import Target
from sushi.sales.dataset import Dataset
from sushi.sales.membership import membership_of, unpack
from sushi.sources.coded import Coded

MOST_ITEMS = 250
RAREST = 5


@dataclass(frozen=True, eq=False)
class Predictors:
    """The table's columns are the `numbers`, then a yes or no for each of the `items`.

    A topic is what a reason is about: a number, a feature with one value, or one item of another feature.
    """

    data: Dataset
    numbers: dict[str, Floats]
    items: Positions
    left_out: tuple[str, ...]
    """The columns that are, or seem to be, known only after the outcome."""

    @classmethod
    def of(
        cls, data: Dataset, target: Target, halves: Halves, afterwards: set[str], beforehand: set[str]
    ) -> "Predictors":
        catalog, who, others = data.catalog, membership_of(data), _other_numbers(data, target)
        ranked = strengths(data, target, halves)
        out = left_out(data, ranked, afterwards - others.keys(), beforehand - others.keys())
        out += tuple(
            name
            for name, numbers in others.items()
            if name in afterwards or (name not in beforehand and _gives_away(numbers, target))
        )
        usable = ~target.derived & ~items_of(catalog, out)
        numbers = {name: column for name, column in others.items() if name not in out}
        behind_bins = {column.name: column for column in values.number_columns(data)}
        for position, feature in enumerate(catalog.features):
            own = catalog.feature == position
            if feature.name in behind_bins and feature.ordered and usable[own].any():
                numbers[feature.title], usable[own] = values.numbers(data, behind_bins[feature.name]), False
        numbers = {name: column for name, column in numbers.items() if not np.isnan(column).all()}
        spread = np.minimum(who.counts, len(data) - who.counts) * usable
        items = np.argsort(-spread, kind="stable")[:MOST_ITEMS]
        return cls(data, numbers, np.sort(items[spread[items] >= RAREST]).astype(np.int32), out)

    @property
    def curved(self) -> Flags:
        return np.arange(len(self.numbers) + len(self.items)) < len(self.numbers)

    @property
    def topics(self) -> Positions:
        features = self.data.catalog.feature[self.items]
        shared = np.where(membership_of(self.data).single_valued[features], -1 - features, self.items)
        of_items = np.unique(shared, return_inverse=True)[1] + len(self.numbers)
        return np.r_[np.arange(len(self.numbers)), of_items].astype(np.int32)

    @property
    def names(self) -> list[str]:
        """Of the topics."""
        catalog, is_single = self.data.catalog, membership_of(self.data).single_valued
        firsts = self.items[np.unique(self.topics[len(self.numbers) :], return_index=True)[1]]
        features = zip(firsts, catalog.feature[firsts], strict=True)
        return [
            *self.numbers,
            *(catalog.features[f].title if is_single[f] else catalog.label(i) for i, f in features),
        ]

    def table(self, rows: np.ndarray) -> Floats:
        table = np.zeros((len(rows), len(self.curved) + 1))
        for place, numbers in enumerate(self.numbers.values()):
            table[:, place] = numbers[rows]
        column = np.full(len(self.data.catalog), -1)
        column[self.items] = np.flatnonzero(~self.curved)
        owners, held = self._held(rows)
        table[owners, column[held]] = 1
        return table[:, :-1]

    def words(self) -> list[Wording]:
        """Per topic, how to say where some rows stand on it."""
        topics = self.topics[len(self.numbers) :]
        return [
            *(phrased(partial(_number_in_words, name), numbers) for name, numbers in self.numbers.items()),
            *(partial(self._item_in_words, self.items[topics == topic]) for topic in np.unique(topics)),
        ]

    def _held(self, rows: np.ndarray) -> tuple[Positions, Positions]:
        """Each item that the rows have at any level, beside its place in `rows`."""
        recorded = self.data.transactions.take(rows)
        lineages = self.data.catalog.lineages.take(recorded.values)
        return recorded.owners()[lineages.owners()], lineages.values

    def _item_in_words(self, items: Positions, rows: np.ndarray) -> Coded:
        catalog = self.data.catalog
        position, labels = catalog.feature[items[0]], catalog.frame["label"]
        if membership_of(self.data).single_valued[position]:
            items = np.flatnonzero(catalog.feature == position).astype(np.int32)
        lacking = (
            f"not {labels[int(items[0])]}"
            if len(items) == 1
            else f"{catalog.features[position].title}: blank"
        )
        owners, held = self._held(rows)
        codes, wanted = np.zeros(len(rows), np.int32), np.isin(held, items)
        # Finer items come later in the catalog, and say more.
        np.maximum.at(codes, owners[wanted], np.searchsorted(items, held[wanted]).astype(np.int32) + 1)
        return Coded(pl.concat([pl.Series([lacking]), labels.gather(items)]), codes)


def _number_in_words(name: str, number: float) -> str:
    return f"{name}: {'blank' if np.isnan(number) else f'{number:,.2f}'.rstrip('0').rstrip('.')}"


def _other_numbers(data: Dataset, target: Target) -> dict[str, Floats]:
    """Measures and kept numbers that no feature stands for. Codes, such as phone numbers, are none."""
    used = {column for feature in data.catalog.features for column in (feature.name, *feature.columns)}
    used |= {target.name, *data.origins.get(target.name, ())}
    found = {}
    for column in values.number_columns(data):
        if used.isdisjoint([column.name, *column.sources]):
            numbers = values.numbers(data, column)
            if column.name in data.measures or 2 * pl.Series(numbers).n_unique() < len(numbers):
                found[column.name] = numbers
    return found


def _gives_away(numbers: Floats, target: Target) -> bool:
    """The tests for features, on the number's twentieths."""
    known = unpack(target.known, len(numbers))
    ranks, yes = pl.Series(numbers[known], nan_to_null=True).rank("min"), target.values[known] > 0
    # The many zeros of an amount end their own range, so that the few above them stand apart.
    is_least = (ranks == 1).fill_null(False).to_numpy()
    ranges = np.where(is_least, 1, (ranks * 20 // len(ranks) + 2).fill_null(0).to_numpy())
    sizes, yeses = np.bincount(ranges), np.bincount(ranges, yes)
    is_certain = yes.mean() <= 0.5 and ((yeses == sizes) & (sizes >= MIN_CERTAIN)).any()
    return bool(is_certain) or 2 * Ranking.of(yeses[ranges] / sizes[ranges], yes).auc - 1 >= STRONG
