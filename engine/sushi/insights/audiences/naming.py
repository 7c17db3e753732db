"""Between names and items: finding what a definition or a typed name means, and putting it into words."""

import difflib
import re
from collections.abc import Callable, Iterable, Mapping

import polars as pl

from sushi import wording
from sushi.errors import SushiError
from sushi.insights.audiences.conditions import (
    Bought,
    Bounds,
    Computed,
    Condition,
    Number,
    Outcome,
    Trait,
    Value,
    parent_names,
)
from sushi.insights.audiences.definition import Among, AnyCondition, Audience
from sushi.insights.audiences.values import number_named, outcome_named, text_named
from sushi.memory import remembered
from sushi.sales.catalog import Catalog, Feature
from sushi.sales.dataset import Dataset
from sushi.sales.parts import outline_of
from sushi.sales.scope import Period

_LOWER_BIN = re.compile(r"(?:(?P<low>\S+) to )?under (?P<high>\S+).*")
_UPPER_BIN = re.compile(r"(?P<low>\S+)(?P<rest>(?P<bounded> to under .*)|.* and over)")


def locate(catalog: Catalog, trait: Trait) -> int:
    """The item that a trait means. One that has gone, moved or become ambiguous is refused."""
    feature, positions = _feature_of(catalog, trait), _positions_in(catalog)
    if trait.code is not None and (feature, trait.level, trait.code, True) in positions:
        return positions[feature, trait.level, trait.code, True]
    item = positions.get((feature, trait.level, trait.value, False))
    if item is None or (trait.code and catalog.codes is not None and catalog.codes[item]):
        raise SushiError(_why_missing(catalog, feature, trait))
    now = parent_names(catalog, item)
    # A catalog of favourites keeps only some of an item's parents.
    is_partial = trait.favourite or catalog.features[feature].favourites_of
    if trait.under is not None and trait.under != now:
        if is_partial and not (trait.under and now and set(now).isdisjoint(trait.under)):
            return item
        before, after = (" and ".join(parents) or "nothing" for parents in (trait.under, now))
        raise SushiError(
            f"“{trait.value}” was under {before} when this audience was made, and is now under {after}. "
            "If it is still what you mean, pick it again."
        )
    return item


def _feature_of(catalog: Catalog, trait: Trait) -> int:
    """By name and column; failing that by the column alone, and last by the name alone. -1 if it has gone."""
    features = [(n, f) for n, f in enumerate(catalog.features) if trait.level in f.levels]
    named = [n for n, f in features if (f.favourites_of or f.name) == trait.feature]
    # Definitions of the first version name no column, but a feature's finest level is mostly named as it.
    sourced = [n for n, f in features if f.columns[:1] == (trait.column or f.branches[0][0],)]
    found = [n for n in named if n in sourced] or (sourced if len(sourced) == 1 else named)
    return found[0] if found else -1


@remembered()
def _positions_in(catalog: Catalog) -> dict[tuple[int, str, str, bool], int]:
    """By feature, level, and either the value or, marked as such, the code."""
    features, levels = catalog.feature.tolist(), catalog.frame["level"].to_list()
    positions: dict[tuple[int, str, str, bool], int] = {}
    for is_code, names in ((False, catalog.values), (True, catalog.codes)):
        keys = zip(features, levels, () if names is None else names.to_list(), strict=False)
        positions |= {(*key, is_code): item for item, key in enumerate(keys) if key[2] is not None}
    return positions


def is_current(catalog: Catalog, pattern: tuple[Trait, ...]) -> bool:
    """Whether all its traits still mean what they did."""
    try:
        return all(locate(catalog, trait) >= 0 for trait in pattern)
    except SushiError:
        return False


def _why_missing(catalog: Catalog, feature: int, trait: Trait) -> str:
    level = catalog.frame.filter(catalog.feature == feature).filter(level=trait.level)
    if level.is_empty():
        return (
            f"This audience uses “{trait.value}”, but the data no longer has {trait.level} under "
            f"{trait.feature}. Remove it from the audience, or bring that column back."
        )
    namesakes = level.filter(pl.col("value").str.starts_with(f"{trait.value} ("))["value"]
    if len(namesakes) > 1:
        return f"“{trait.value}” could now mean {_either(namesakes.to_list())}. Pick the one you mean."
    return (
        f"This audience uses the {trait.level} “{trait.value}”, which is no longer in the data. "
        "Remove it from the audience, or pick another."
    )


def find_named(catalog: Catalog, text: str) -> int:
    """The item that a person typed, as "feature: value" or the value alone."""
    spellings = [
        pl.col("label"),
        pl.col("key"),
        *(pl.format("{}: {}", column, "name") for column in ("feature", "level")),
        pl.col("name"),
        *(pl.format("{}: {}", column, "value") for column in ("feature", "level")),
        pl.col("value"),
    ]
    items, typed = catalog.frame.with_row_index(), text.strip()
    for matches in [
        *(spelling == typed for spelling in spellings),
        *(spelling.str.to_lowercase() == typed.lower() for spelling in spellings),
    ]:
        found = items.filter(matches)
        if len(found) == 1:
            return found["index"][0]
        if len(found) > 1:
            raise SushiError(f"“{typed}” could mean {_either(found['label'].to_list())}. Name one of them.")
    holding = items.filter(pl.col("label").str.to_lowercase().str.contains(typed.lower(), literal=True))
    spelt = items.head(20_000)["label" if ":" in typed else "name"]
    label_of = dict(zip(spelt.str.to_lowercase(), items["label"], strict=False))
    close = holding["label"].to_list() or [
        label_of[name] for name in difflib.get_close_matches(typed.lower(), label_of)
    ]
    raise SushiError(f"The data has no “{typed}”." + (f" Did you mean {_either(close)}?" if close else ""))


def define_audience(
    data: Dataset,
    has: Iterable[str] = (),
    any_of: Iterable[str] = (),
    none_of: Iterable[str] = (),
    name: str = "",
    *,
    favourites: Iterable[str] = (),
    same_order: bool = False,
    ranges: Mapping[str, str | float] | None = None,
    top: tuple[int, str] | None = None,
    outcomes: Mapping[str, bool] | None = None,
    values: Mapping[str, Iterable[str]] | None = None,
    among: Iterable[Audience] = (),
    not_among: Iterable[Audience] = (),
) -> Audience:
    """Those who meet all that is given. Items and columns are named as on screen; join more with `&`.

    Args:
        has: Items that they all have.
        any_of: Items of which they have at least one.
        none_of: Items that they lack.
        favourites: Items that they all buy unusually often.
        same_order: Whether one order must hold all of `has` and one of `any_of`.
        ranges: Numbers and where they lie, as in {"Age": "30..45", "Revenue": ">500"}.
        top: How many to take, and the number to rank them by, as in (100, "Revenue").
        outcomes: Outcomes, and whether they have them, as in {"Churn": False}.
        values: Kept columns and what they may hold, as in {"Country": ["France", "Spain"]}.
        among: Other audiences that they are in.
        not_among: Other audiences that they are not in.
    """
    data = outline_of(data)
    needed, options, barred, liked = (_traits(data, texts) for texts in (has, any_of, none_of, favourites))
    groups = [*(([trait], False) for trait in needed), (options, False), (barred, True)]
    groups += [([trait._replace(favourite=True)], False) for trait in liked]
    within = "order" if same_order else None
    conditions: list[AnyCondition] = [
        Condition(any_of=[[trait] for trait in traits], exclude=exclude, within=within)
        for traits, exclude in groups
        if traits
    ]
    for column, bounds in (ranges or {}).items():
        conditions.append(Number(column=number_named(data, column), bounds=Bounds.parse(bounds)))
    for column, is_had in (outcomes or {}).items():
        conditions.append(Outcome(column=outcome_named(data, column), exclude=not is_had))
    for column, allowed in (values or {}).items():
        conditions.append(Value(column=text_named(data, column), values=_listed(allowed)))
    conditions += [Among(audience=other) for other in among]
    conditions += [Among(audience=other, exclude=True) for other in not_among]
    if top:
        conditions.append(Number(column=number_named(data, top[1]), top=top[0]))
    return Audience.of(*conditions, name=name)


def bought(
    data: Dataset,
    items: Iterable[str] = (),
    *,
    days: int | None = None,
    period: str | None = None,
    orders: str | int | None = None,
    spend: str | float | None = None,
    exclude: bool = False,
) -> Audience:
    """Those who bought any of the items, or anything; with `exclude`, everyone else.

    Args:
        days: In the last so many days of the data.
        period: Or in a period, such as "2026-Q2".
        orders: In how many orders: 3 for at least three, or a range such as "=1" or "2..5".
        spend: For how much, less returns: 200 for at least that, or a range such as ">200".
    """
    counted, spent = (None if bounds is None else Bounds.parse(bounds) for bounds in (orders, spend))
    goods = [trait._replace(favourite=False) for trait in _traits(data, items)]
    return Audience.of(
        Bought(items=goods, days=days, period=period, orders=counted, spend=spent, exclude=exclude)
    )


def _traits(data: Dataset, texts: Iterable[str]) -> list[Trait]:
    return [Trait.of(data.catalog, find_named(data.catalog, text)) for text in _listed(texts)]


def _listed(texts: Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def _either(names: list[str]) -> str:
    return " or ".join(f"“{name}”" for name in names[:5]) + (" or others" if len(names) > 5 else "")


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


def currency_of(data: Dataset) -> str | None:
    return data.sales.currency if data.sales else None
