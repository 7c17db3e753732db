"""One half to choose groups on, and one to check them on. All of a customer's orders lie in the same half."""

from typing import NamedTuple

import numpy as np
import polars as pl

from sushi import wording
from sushi.compiled.arrays import Counts, Words
from sushi.errors import SushiError
from sushi.insights.outcomes.target import Target
from sushi.insights.sampling import draw
from sushi.sales.dataset import Dataset
from sushi.sales.membership import pack, positions

MIN_KNOWN = 60
MAX_CHOOSING = 100_000
"""More would make the search slower, not better; the rest all go to the check."""


class Halves(NamedTuple):
    choosing: Words
    checking: Words
    buyers: Counts | None
    """Where the transactions are orders, a number for each one's customer. Every guest has their own."""


def buyer_ids(data: Dataset) -> pl.Series:
    """What to draw lots by, so that a customer's orders stay together. Each guest's order stands alone."""
    customers = None if data.is_people else data.customer_ids()
    return data.ids if customers is None else customers.fill_null("order " + data.ids)


def split(data: Dataset, target: Target, seed: int = 1) -> Halves:
    """Of those for whom the target is known."""
    known = target.values[positions(target.known)]
    if len(known) and known.min() == known.max():
        always = ("yes" if known[0] else "no") if target.is_rate else f"{known[0]:,g}"
        raise SushiError(f"“{target.name}” is {always} for every {data.unit}, so no group can differ in it.")
    if len(known) < MIN_KNOWN:
        raise SushiError(
            f"Too few to tell: “{target.name}” is known for {wording.counted(len(known), data.unit)}, "
            f"and finding groups takes at least {MIN_KNOWN}."
        )
    ids = buyer_ids(data)
    chosen = pack(draw(ids, "outcomes", seed) < min(0.5, MAX_CHOOSING / len(known)))
    buyers = None if ids is data.ids else ids.rank("dense").to_numpy().astype(np.int64)
    halves = Halves(target.known & chosen, target.known & ~chosen, buyers)
    if not (halves.choosing.any() and halves.checking.any()):
        raise SushiError(f"Too few to tell: the {wording.plural(data.unit)} are those of very few customers.")
    return halves
