"""The lines of a data set, as flat arrays that kernels can take."""

import datetime as dt
from typing import Any, NamedTuple

import numpy as np

from sushi import wording
from sushi.compiled.arrays import Flags, Floats, Positions

NO_DAY = -(2**31)
_FIRST_DAY = dt.date(1970, 1, 1)


class Lines(NamedTuple):
    """Line i is entry i of each array, in no particular order. Lines that were never paid are not here."""

    order: Positions
    """A position in `Sales.orders`; -1 without one."""
    customer: Positions
    """A position in `Sales.customers`; -1 without one."""
    product: Positions
    """The catalog's item; -1 without one, as for postage."""
    day: Positions
    """Days since 1970, or NO_DAY."""
    amount: Floats
    """Below zero for a return, and 0 where unknown. Empty if the data has no amounts."""
    cost: Floats
    """Signed as the amount is. Empty if the data has no costs."""
    quantity: Floats
    """Below zero for a return. Empty if the data has no quantities."""
    is_purchase: Flags
    """Only purchases give items, and make an order count or a customer active."""

    def take(self, rows: np.ndarray | slice) -> "Lines":
        columns: Any = self
        return Lines(*(column[rows] if len(column) else column for column in columns))

    def followed_by(self, more: "Lines") -> "Lines":
        pairs: Any = zip(self, more, strict=True)
        return Lines(*map(np.concatenate, pairs))


def day_number(date: dt.date) -> int:
    return (date - _FIRST_DAY).days


def date_of(day: int) -> dt.date:
    return _FIRST_DAY + dt.timedelta(int(day))


def day_in_words(day: int) -> str:
    return wording.day(date_of(day))
