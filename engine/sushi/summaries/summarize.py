"""From itemsets to an h-summary."""

from sushi.lattice.containment import build_lattice
from sushi.lattice.filters import Filter
from sushi.lattice.relevance import Weights
from sushi.mining.itemsets import Itemsets
from sushi.summaries.forest import build_forest
from sushi.summaries.hsummary import HSummary
from sushi.summaries.settings import DEFAULT_K, SummarySettings, checked_k


def summarize(
    itemsets: Itemsets,
    strategy: str = "medoid",
    k: int = DEFAULT_K,
    lam: float = 0.3,
    weights: Weights | None = None,
    where: Filter | None = None,
) -> HSummary:
    """Merge similar itemsets until k clusters are left, or no two can merge.

    `strategy` is "medoid", "medoid-exact", "top", "bottom" or "telling".
    `lam` weighs shared customers (1) against shared traits (0). `where` selects the itemsets to cluster.
    """
    settings = SummarySettings(
        strategy=strategy, lam=lam, weights=weights or Weights(), where=where or Filter()
    )
    k = checked_k(k)
    lattice = build_lattice(itemsets)
    return HSummary(lattice, build_forest(lattice, settings, k), k)
