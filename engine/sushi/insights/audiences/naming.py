"""From names to items: what a definition means in this data, and the audience that typed names ask for."""

import difflib
from collections.abc import Iterable, Mapping

import polars as pl

from sushi.errors import SushiError
from sushi.insights.audiences.conditions import (
    Bought,
    Bounds,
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
from sushi.sales.catalog import Catalog
from sushi.sales.dataset import Dataset
from sushi.sales.parts import outline_of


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
