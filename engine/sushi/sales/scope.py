"""What is looked at: orders or customers, in which period."""

import re
from datetime import date, timedelta
from typing import Literal, NamedTuple

import numpy as np

from sushi.errors import SushiError
from sushi.sales.lines import date_of, day_number

Unit = Literal["order", "customer", "own"]
"""A description's "own" unit is an id that is neither order nor customer, or else the row."""

_PERIOD = re.compile(r"(\d{4})(?:-?Q([1-4])|-(\d\d)(?:-(\d\d))?)?", re.IGNORECASE)


class Period(NamedTuple):
    """From the first day to the last, both included, as days since 1970."""

    first: int
    last: int

    @classmethod
    def parse(cls, text: str) -> "Period":
        """As in 2024, 2024-Q3, 2024-07 or 2024-07-15, or two of those joined by two dots."""
        first, _, last = str(text).partition("..")
        period = cls(day_number(_bounds(first)[0]), day_number(_bounds(last or first)[1]) - 1)
        if period.days < 1:
            raise SushiError(f"The period “{text}” ends before it starts.")
        return period

    def __repr__(self) -> str:
        return f"<Period {date_of(self.first)}..{date_of(self.last)}>"

    @property
    def days(self) -> int:
        return self.last - self.first + 1

    @property
    def name(self) -> str:
        """The shortest text that `parse` reads as this period."""
        starts, ends = _names(date_of(self.first)), _names(date_of(self.last))
        start = next(name for name in starts if Period.parse(name).first == self.first)
        end = next(name for name in ends if Period.parse(name).last == self.last)
        return next((name for name in starts if Period.parse(name) == self), f"{start}..{end}")

    @property
    def title(self) -> str:
        """As in "Q3 2024", "July 2024" or "15 July 2024 to 2 August 2024"."""
        ends = self.name.split("..")
        if len(ends) == 2 and any(end.count("-") == 2 for end in ends):
            ends = [date_of(day).isoformat() for day in self]
        return " to ".join(map(_title, ends))

    def months(self) -> list["Period"]:
        """Those that it touches, each whole."""
        return [months(month, month) for month in range(month_of(self.first), month_of(self.last) + 1)]

    def named_within(self) -> dict[str, list[str]]:
        """The years, quarters and months that it touches, latest first, where there are at least two."""
        each = [_names(date_of(month.first)) for month in reversed(self.months())]
        kinds = zip(("Years", "Quarters", "Months"), zip(*each, strict=True), strict=False)
        return {kind: list(dict.fromkeys(names)) for kind, names in kinds if len(set(names)) > 1}


class Scope(NamedTuple):
    unit: Unit = "own"
    period: Period | None = None
    """None for all of the data, the lines without a date included."""
    favourites: bool = False
    """Whether customers have only their favourites, in place of all that they bought."""
    insists: bool = False
    """Whether a unit other than the customer was asked for, and so holds also for what is about people."""


def month_of(day: int) -> int:
    """Months since January 1970."""
    return int(np.datetime64(day, "D").astype("datetime64[M]").astype(int))


def months(first: int, last: int) -> Period:
    """From the start of one month to the end of another, both as `month_of` counts them."""
    start, end = np.array([first, last + 1], "datetime64[M]").astype("datetime64[D]").astype(int).tolist()
    return Period(start, end - 1)


def _names(day: date) -> tuple[str, ...]:
    """Of the periods that hold a day, longest first."""
    year = f"{day.year:04}"
    return year, f"{year}-Q{(day.month + 2) // 3}", f"{year}-{day.month:02}", day.isoformat()


def _title(name: str) -> str:
    start, (year, *parts) = _bounds(name)[0], name.split("-")
    if not parts or parts[0].startswith("Q"):
        return " ".join([*parts, year])
    return f"{start.day} " * (len(parts) == 2) + f"{start:%B} {year}"


def _bounds(name: str) -> tuple[date, date]:
    """Its first day, and the day after its last."""
    refusal = SushiError(f"“{name}” is not a period. Write 2024, 2024-Q3, 2024-07 or 2024-07-15.")
    if not (match := _PERIOD.fullmatch(name.strip())):
        raise refusal
    year, quarter, month, day = (None if part is None else int(part) for part in match.groups())
    first_month, length = (3 * quarter - 2, 3) if quarter else (1, 12) if month is None else (month, 1)
    try:
        start = date(year or 0, first_month, 1 if day is None else day)
        years_on, next_month = divmod(first_month - 1 + length, 12)
        end = date(start.year + years_on, next_month + 1, 1)
        date(start.year + 1, 1, 1)  # so that its year has an end too
        return start, start + timedelta(1) if day else end
    except (ValueError, OverflowError):
        raise refusal from None
