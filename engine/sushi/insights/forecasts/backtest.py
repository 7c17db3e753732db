"""How scores did on customers or days that they had not seen, and how deep it pays to mail."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from sushi.compiled.arrays import Flags, Floats
from sushi.errors import SushiError
from sushi.sales.scope import Period

STEPS = 100
CLOSE = 0.03
"""Predicted and true shares that differ by more, and by more than chance, call for an explanation."""


class Ranking(NamedTuple):
    auc: float
    """The chance that it puts a yes above a no."""
    gains: Floats
    """The share of all yeses among its best 0%, 1%, … 100%."""

    @classmethod
    def of(cls, scores: Floats, yes: Flags) -> "Ranking":
        """Equal scores are taken in random order, so the curve runs straight through them."""
        _, tier = np.unique(-scores, return_inverse=True)
        everyone, yeses = (np.append(0, np.bincount(tier, weights).cumsum()) for weights in (None, yes))
        gained, noes = yeses / yeses[-1], everyone - yeses
        auc = np.trapezoid(gained, noes / noes[-1])
        return cls(float(auc), np.interp(np.linspace(0, len(yes), STEPS + 1), everyone, gained))


class Depth(NamedTuple):
    """Contact the best `customers`, who are `share` of all."""

    share: float
    customers: int
    responses: float
    profit: float
    profit_of_all: float
    """From contacting everyone."""


@dataclass(frozen=True, eq=False)
class Backtest:
    tested: int
    predicted: float
    actual: float
    """The shares with a yes."""
    ranking: Ranking
    tenths: pl.DataFrame
    """From the best tenth down: its `customers`, and their `predicted` and `actual` share."""
    rival_name: str
    rival: Ranking
    period: Period | None = None
    """The days that were held back; None where rows were."""
    predicted_spend: float | None = None
    actual_spend: float | None = None

    @classmethod
    def of(cls, chance: Floats, yes: Flags, rival_name: str, rival: Floats) -> "Backtest":
        ranked = pl.DataFrame({"chance": chance, "yes": yes}).sort(
            "chance", descending=True, maintain_order=True
        )
        tenths = ranked.group_by(tenth=pl.int_range(pl.len()) * 10 // pl.len() + 1, maintain_order=True).agg(
            customers=pl.len(), predicted=pl.mean("chance"), actual=pl.mean("yes")
        )
        shares = float(chance.mean()), float(yes.mean())
        return cls(len(yes), *shares, Ranking.of(chance, yes), tenths, rival_name, Ranking.of(rival, yes))

    @property
    def auc(self) -> float:
        return self.ranking.auc

    def __repr__(self) -> str:
        shares = f"{self.predicted:.1%} predicted, {self.actual:.1%} actual"
        rival = f"{self.rival_name}: {self.rival.auc:.3f}"
        return f"<Test on {self.tested:,}: AUC {self.auc:.3f} ({rival}), {shares}>"

    @property
    def is_informative(self) -> bool:
        """Whether it ranks clearly better than chance. Folds share their flukes, which doubles the noise."""
        errors = 2 if self.period else 4
        return self.auc - 0.5 > errors / math.sqrt(12 * self.tested * self.actual * (1 - self.actual))

    @property
    def is_off(self) -> bool:
        noise = 2 * math.sqrt(self.actual * (1 - self.actual) / self.tested)
        return abs(self.predicted - self.actual) > max(CLOSE, noise)

    def gains(self) -> pl.DataFrame:
        shares = np.linspace(0, 1, STEPS + 1)
        return pl.DataFrame({"contacted": shares, "reached": self.ranking.gains, "rival": self.rival.gains})

    def depth(self, customers: int, cost: float, worth: float) -> Depth:
        """The most profitable point of the gains curve, for a list of so many."""
        if not (0 <= cost < math.inf and 0 < worth < math.inf):
            raise SushiError("A contact must cost 0 or more, and a response be worth more than 0.")
        contacted = np.rint(np.linspace(0, customers, STEPS + 1))
        responses = self.ranking.gains * self.actual * customers * (contacted > 0)
        profits = responses * worth - contacted * cost
        best = int(profits.argmax())
        figures = float(responses[best]), float(profits[best]), float(profits[-1])
        return Depth(best / STEPS, int(contacted[best]), *figures)
