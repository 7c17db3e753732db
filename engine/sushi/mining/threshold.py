"""Thresholds: reading them, turning shares into counts exactly, choosing them, and saying what they gave."""

from bisect import bisect_left
from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from math import ceil
from numbers import Real
from typing import Any

from sushi import wording
from sushi.errors import SushiError
from sushi.mining.itemsets import Itemsets
from sushi.numerals import plain

Share = str | float | Fraction | Decimal

WORKABLE = 12_000
"""The most itemsets that an automatic threshold gives."""

_SMALL_STEPS = [Fraction(tenths, 10**power) for power in range(9, 2, -1) for tenths in (10, 15, 20, 25)]
_SMALL_STEPS += [Fraction(digit, 10**power) for power in range(8, 1, -1) for digit in range(3, 10)]
ROUND_SHARES = sorted({*_SMALL_STEPS, *(Fraction(n, 100) for n in (12, 18, 98, 99, *range(10, 101, 5)))})


def parse_share(share: Share) -> Fraction:
    """A share written as "5%", "0.05" or 0.05, exactly as its digits say."""
    text = str(share).strip()
    digits = text.removesuffix("%").strip()
    # A decimal comma is clear in "0,5%" but not in "1,000".
    if text.endswith("%") or digits.startswith("0,"):
        digits = digits.replace(",", ".")
    try:
        number = share if isinstance(share, Fraction) else Decimal(digits)
        if isinstance(number, Decimal) and (not number.is_finite() or abs(number.adjusted()) > 100):
            raise InvalidOperation
    except InvalidOperation:
        raise SushiError(f"The minimum support “{text}” is not a share. Write it as 5% or 0.05.") from None
    value = Fraction(number) / (100 if text.endswith("%") else 1)
    if value > 1 and not text.endswith("%"):
        as_share = f"write {text}% for a share" if value <= 100 else "write a share such as 5%"
        raise SushiError(
            f"A minimum support of {text} is more than 100%: {as_share}, "
            "or give a minimum count (--min-count)."
        )
    if not 0 < value <= 1:
        raise SushiError(
            f"The minimum support must be above 0% and at most 100%, such as 5% or 0.05, not {text}."
        )
    return value


def count_for(share: Share, transactions: int) -> int:
    """The fewest transactions that make up the share: 7% of 100 is 7."""
    return max(1, ceil(parse_share(share) * transactions))


def whole_number(value: object, what: str) -> int:
    if isinstance(value, bool) or not isinstance(value, Real) or not value >= 1 or value % 1 != 0:  # type: ignore[operator]
        raise SushiError(f"The {what} must be a whole number of at least 1, not {value}.")
    return int(value)  # type: ignore[call-overload]


def given_count(min_support: Share | None, min_count: int | None, transactions: int) -> int | None:
    """The threshold as a count, or None if it is left to us."""
    if min_support is not None and min_count is not None:
        raise SushiError("Give a minimum support or a minimum count, not both.")
    if min_support is not None:
        return count_for(min_support, transactions)
    return None if min_count is None else whole_number(min_count, "minimum count")


def as_arguments(threshold: str | int | None) -> dict[str, Any]:
    """The arguments of `mine` for a threshold typed into one box: a whole number is a count, else a share."""
    digits = plain(str(threshold))
    return {
        "min_count": int(digits) if digits.isdecimal() else None,
        "min_support": None if digits.isdecimal() else threshold,
    }


def round_steps(transactions: int, lowest: int) -> dict[int, Fraction]:
    """The counts from `lowest` up that round shares give, ascending, each with the highest such share."""
    steps = {-(-share.numerator * transactions // share.denominator): share for share in ROUND_SHARES}
    return {count: share for count, share in steps.items() if count >= lowest}


def lowest_fitting(counts: list[int], fits: Callable[[int], bool]) -> int | None:
    """The first of the ascending counts that fits, given that higher ones fit too."""
    place = bisect_left(counts, True, key=fits)
    return counts[place] if place < len(counts) else None


def noise_floor(transactions: int, commonest: int) -> int:
    """The lowest count that is chosen automatically: a pattern of a handful among many is an accident."""
    return max(1, min(max(2, transactions // 50), 10, commonest))


def written(share: Fraction) -> str:
    """A round share in full, so that it can be typed back in."""
    return f"{Decimal(share.numerator * 100) / share.denominator:f}%"


def describe(itemsets: Itemsets) -> str:
    """As in "9,609 patterns of at most 3 items reach 900 customers (10%)"."""
    noun = f"{itemsets.kind} pattern" if itemsets.kind in ("closed", "maximal") else "pattern"
    cap = f" of at most {wording.counted(itemsets.max_length, 'item')}" if itemsets.max_length else ""
    found = f"{wording.counted(len(itemsets), noun)}{cap} {'reaches' if len(itemsets) == 1 else 'reach'}"
    chosen = ", a threshold that was chosen automatically" if itemsets.is_automatic else ""
    return f"{found} {_reach(itemsets, itemsets.min_count)}{chosen}"


def why_empty(itemsets: Itemsets) -> str:
    """What to tell someone whose threshold left nothing."""
    counts = itemsets.item_counts if itemsets.selected is None else itemsets.item_counts * itemsets.selected
    nothing = f"No pattern reaches {_reach(itemsets, itemsets.min_count)}."
    if not 0 < counts.max(initial=0) < itemsets.min_count:
        return nothing if counts.any() or itemsets.kind == "imported" else "The data has no items to mine."
    commonest = int(counts.argmax())
    return (
        f"{nothing} The commonest item, {itemsets.catalog.label(commonest)}, reaches "
        f"{_reach(itemsets, int(counts[commonest]))}: lower the threshold to that or less."
    )


def _reach(itemsets: Itemsets, count: int) -> str:
    if itemsets.total_known:
        return wording.support(count, itemsets.transactions, itemsets.unit)
    return wording.counted(count, itemsets.unit)
