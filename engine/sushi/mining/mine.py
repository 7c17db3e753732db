"""`mine`: from a data set and a threshold to its frequent itemsets."""

from dataclasses import replace
from typing import get_args

from sushi.errors import SushiError
from sushi.mining.itemsets import Itemsets
from sushi.mining.machine import OneMachine
from sushi.mining.narrowing import narrow
from sushi.mining.plan import LIMIT, Algorithm, Miner, Only, Plan, carry_out
from sushi.mining.selection import Names, selected_items
from sushi.mining.threshold import WORKABLE, Share, given_count, whole_number
from sushi.sales.dataset import Dataset

ALGORITHMS: tuple[Algorithm, ...] = get_args(Algorithm)


def mine(
    data: Dataset | Itemsets | Miner,
    *,
    min_support: Share | None = None,
    min_count: int | None = None,
    algorithm: str = "auto",
    only: str | None = None,
    max_length: int | None = None,
    features: Names = None,
    levels: Names = None,
    limit: int = LIMIT,
    workable: int = WORKABLE,
    threads: int | None = None,
) -> Itemsets:
    """The itemsets, of all levels at once, that enough transactions support.

    Args:
        data: A data set. Given itemsets, it keeps those that meet the other arguments.
        min_support: A share, as 0.05 or "5%".
        min_count: A number of transactions. With neither, a round share that gives a workable result.
        algorithm: "auto", "apriori", "vertical", "eclat" or "fpgrowth". All give the same result.
        only: "closed" or "maximal".
        max_length: The most items in an itemset.
        features: The names of the features to mine; by default all.
        levels: The names of the levels to mine, in the features that have them; by default all.
        limit: With more itemsets than this, refuse and name a threshold that works.
        workable: The most itemsets that an automatic threshold may give.
        threads: By default, as many as help.
    """
    if algorithm not in ALGORITHMS:
        raise SushiError(f"There is no algorithm “{algorithm}”. Choose from: {', '.join(ALGORITHMS)}.")
    if only not in (None, *get_args(Only)):
        raise SushiError(f"Only “closed” or “maximal” itemsets can be asked for, not “{only}”.")
    plan = Plan(
        algorithm,
        only,  # type: ignore[arg-type]
        None if max_length is None else whole_number(max_length, "maximum length"),
        selected_items(data.catalog, features, levels) if features or levels else None,
        whole_number(limit, "limit"),
        whole_number(workable, "workable number of itemsets"),
        None if threads is None else whole_number(threads, "number of threads"),
    )
    if isinstance(data, Itemsets):
        if min_support is not None and not data.total_known:
            raise SushiError(
                "This list does not say how many transactions there were, so a share means nothing. "
                "Give a minimum count, or the number of transactions (--transactions)."
            )
        return narrow(data, given_count(min_support, min_count, data.transactions), plan)
    count = given_count(min_support, min_count, len(data))
    if not isinstance(data, Dataset):
        return carry_out(data, count, plan)
    machine = OneMachine(data.catalog, data.unit, data.transactions, plan.threads)
    return replace(carry_out(machine, count, plan), data=data)
