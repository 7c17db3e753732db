"""An audience and its conditions in words."""

import re
from collections.abc import Callable

from sushi import wording
from sushi.errors import SushiError
from sushi.insights.audiences.conditions import (
    Bought,
    Bounds,
    Computed,
    Condition,
    Outcome,
    Trait,
    Value,
)
from sushi.insights.audiences.definition import Among, AnyCondition, Audience
from sushi.insights.audiences.naming import locate
from sushi.sales.catalog import Catalog, Feature
from sushi.sales.scope import Period

_LOWER_BIN = re.compile(r"(?:(?P<low>\S+) to )?under (?P<high>\S+).*")
_UPPER_BIN = re.compile(r"(?P<low>\S+)(?P<rest>(?P<bounded> to under .*)|.* and over)")


def describe(catalog: Catalog, audience: Audience, currency: str | None = None) -> str:
    """As in "Home: house · Month: March or May · Job: not retired"."""
    words = " · ".join(describe_condition(catalog, c, currency) for c in audience.conditions)
    together = [c for c in audience.conditions if isinstance(c, Condition) and c.within == "order"]
    return (words or "Everyone") + " (in one order)" * (sum(not c.exclude for c in together) > 1)


def describe_condition(catalog: Catalog, condition: AnyCondition, currency: str | None = None) -> str:
    match condition:
        case Condition():
            return _describe_traits(catalog, condition)
        case Bought():
            return _describe_purchase(catalog, condition, currency)
        case Among():
            other = condition.audience
            return f"{'Not in' if condition.exclude else 'In'} “{title(catalog, other, currency)}”"
        case Outcome():
            return f"{wording.titled(condition.column.name)}: {'no' if condition.exclude else 'yes'}"
    heading = condition.title if isinstance(condition, Computed) else wording.titled(condition.column.name)
    if isinstance(condition, Value | Computed) and condition.values:
        return _any_or_none(
            f"{heading}: ", [value or "blank" for value in condition.values], condition.exclude
        )
    assert not isinstance(condition, Value)
    written = _writer(condition.unit if isinstance(condition, Computed) else "number", currency)
    parts = [_range(condition.bounds, written)] if condition.bounds else []
    parts += [f"among the highest {condition.top:,}"] if condition.top else []
    return f"{heading}: {'not ' * condition.exclude}{' and '.join(parts) or 'known'}"


def _describe_purchase(catalog: Catalog, bought: Bought, currency: str | None) -> str:
    """As in "Spent over £200 on Baby in the last 90 days" or "Bought nothing in March 2026"."""
    what = " or ".join(_words(catalog, trait)[1] for trait in bought.items)
    if bought.spend:
        verb = "Did not spend" if bought.exclude else "Spent"
        words = [verb, _range(bought.spend, _writer("money", currency)), what and f"on {what}"]
    elif not bought.exclude:
        words = ["Bought", what or "something"]
    else:
        words = ["Did not buy", what] if what or bought.orders else ["Bought nothing"]
    if bought.orders:
        count = _range(bought.orders, _writer("number", None))
        words.append(f"in {count} order{'s' * (not count.endswith(' 1'))}")
    if bought.days:
        words.append("on the last day" if bought.days == 1 else f"in the last {bought.days:,} days")
    if bought.period:
        words.append(f"in {Period.parse(bought.period).title}")
    return " ".join(filter(None, words))


def _writer(unit: str, currency: str | None) -> Callable[[float], str]:
    if unit == "money":
        return lambda amount: wording.money(amount, currency, cents=True).removesuffix(".00")
    if unit == "share":
        return lambda share: f"{share * 100:.10g}%"
    return lambda number: f"{number:,.15g}" if abs(number) >= 10_000 else f"{number:.15g}"


def _range(bounds: Bounds, written: Callable[[float], str]) -> str:
    ends = {end.replace("_", " "): written(number) for end, number in bounds if number is not None}
    if list(ends) == ["at least", "at most"]:
        low, high = ends.values()
        return f"exactly {low}" if low == high else f"{low} to {high}"
    return " and ".join(f"{end} {number}" for end, number in ends.items())


def _any_or_none(heading: str, values: list[str], exclude: bool) -> str:
    """The heading is named once, as in "Month: neither March nor May"."""
    if not exclude:
        return heading + " or ".join(values)
    if len(values) > 1:
        return f"{heading}neither {' nor '.join(values)}"
    if not heading and values[0].endswith(": yes"):
        return values[0].removesuffix("yes") + "no"
    return f"{heading}{'other than' if values[0].lower().startswith(('no ', 'not ')) else 'not'} {values[0]}"


def _describe_traits(catalog: Catalog, condition: Condition) -> str:
    patterns = condition.any_of
    features = {(trait.feature, trait.favourite) for pattern in patterns for trait in pattern}
    if len(features) == 1 and all(len(pattern) == 1 for pattern in patterns):
        values = _joined_bins([_words(catalog, pattern[0])[1] for pattern in patterns])
        return _any_or_none(_words(catalog, patterns[0][0])[0], values, condition.exclude)
    options = [describe_pattern(catalog, pattern) for pattern in patterns]
    text = " or ".join(
        f"({o})" if len(p) > 1 < len(patterns) else o for o, p in zip(options, patterns, strict=True)
    )
    return f"not ({text})" if condition.exclude else text


def _joined_bins(names: list[str]) -> list[str]:
    """Bins that share an edge read as one: "30 to under 40" and "40 and over" as "30 and over"."""
    joined = names[:1]
    for name in names[1:]:
        lower, upper = _LOWER_BIN.fullmatch(joined[-1]), _UPPER_BIN.fullmatch(name)
        if lower and upper and lower["high"] == upper["low"] and (lower["low"] or upper["bounded"]):
            joined[-1] = lower["low"] + upper["rest"] if lower["low"] else upper["rest"].removeprefix(" to ")
        else:
            joined.append(name)
    return joined


def describe_pattern(catalog: Catalog, pattern: tuple[Trait, ...]) -> str:
    return " and ".join("".join(_words(catalog, trait)) for trait in pattern)


def _words(catalog: Catalog, trait: Trait) -> tuple[str, str]:
    """A label's heading and name. A trait that has gone from the data still has to be shown."""
    try:
        named = catalog.frame.row(item := locate(catalog, trait), named=True)
    except SushiError:
        return f"{'favourite ' * trait.favourite}{trait.feature}: ", trait.value
    feature, heading = catalog.features[catalog.feature[item]], named["label"].removesuffix(named["name"])
    if trait.favourite and not (feature.favourites_of and heading):
        heading = "Favourite: "
    elif feature.favourites_of and not trait.favourite:
        heading = heading and f"{Feature(feature.favourites_of, ()).title}: "
    return heading, named["name"]


def title(catalog: Catalog, audience: Audience, currency: str | None = None) -> str:
    return audience.name or describe(catalog, audience, currency)
