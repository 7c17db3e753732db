"""What a description does with each column, and the changes that a user can make to that.

An edit is plain data, such as {"edit": "remove_feature", "feature": "age"}. So it can be stored, and made
again on a new proposal when the files or the transaction change.
"""

import datetime as dt
import re
from collections.abc import Callable, Mapping
from typing import Any, Literal

from pydantic import FiniteFloat, TypeAdapter, ValidationError, validate_call

from sushi.errors import SushiError
from sushi.inference.features import BINS
from sushi.inference.plan import unused_name
from sushi.sales.building.columns import home_of
from sushi.schema.description import Description, FeatureSpec
from sushi.sources.description_file import from_keys

Mining = Literal[
    "no", "values", "bins", "month", "weekday", "hour", "calendar", "path", "tags", "words", "flag"
]
Use = Literal["nothing", "export", "sum", "mean", "outcome", "date"]
Keys = Any
"""A description as nested dictionaries, which an edit changes in place."""
Test = Literal["keep", "drop", "drop_prefix", "filled", "blank", "above", "at_least", "below", "at_most"]

EDITS: dict[str, Callable[..., None]] = {}


def mining_of(description: Description, file: str, column: str) -> Mining | Literal["level", "list"]:
    """Beside the ways that can be chosen, it may be a "level" of a hierarchy, or in a "list" of columns."""
    ways = []
    for feature in description.features.values():
        home = feature.file or description.main_file
        hierarchy = description.hierarchies.get(feature.hierarchy or "")
        if hierarchy and (hierarchy.file or home) == file and any(column in b for b in hierarchy.levels):
            return "level"
        if column == feature.label and ((hierarchy and hierarchy.file) or home) == file:
            return "level"
        if home == file and column in feature.sources and not feature.summary:
            ways.append(_way(feature))
    return "calendar" if {"month", "weekday", "hour"} <= set(ways) else next(iter(ways), "no")


def use_of(description: Description, file: str, column: str) -> Use:
    main = description.main_file
    if any((o.file or main, o.column) == (file, column) for o in description.outcomes.values()):
        return "outcome"
    for measure in description.measures.values():
        if (measure.file or main, measure.sources) == (file, (column,)):
            return "sum" if measure.total == "sum" else "mean"
    if home_of(description, file) != main:
        return "nothing"
    if column == description.date:
        return "date"
    return "export" if column in description.keep else "nothing"


def _way(feature: FeatureSpec) -> Mining | Literal["level", "list"]:
    if feature.hierarchy:
        return "level"
    if feature.dates:
        return feature.dates
    if feature.bins is not None:
        return "bins"
    if feature.flags or feature.columns:
        return "flag" if feature.flags else "list"
    return "path" if feature.path else "tags" if feature.tags else "words" if feature.words else "values"


def edited(description: Description, change: Mapping[str, Any]) -> Description:
    keys: Keys = description.model_dump() | {"file": description.main_file}
    arguments = dict(change)
    try:
        EDITS[arguments.pop("edit")](keys, **arguments)
    except ValidationError as error:
        fault = error.errors()[0]
        raise SushiError(f"“{fault['input']}” cannot be used here. {fault['msg']}.") from None
    except KeyError as error:
        raise SushiError(f"There is no {error} to change any more.") from None
    if not keys["features"]:
        raise SushiError("At least one column must be mined. Add another before you remove this one.")
    used = {feature.get("hierarchy") for feature in keys["features"].values()}
    keys["hierarchies"] = {name: spec for name, spec in keys["hierarchies"].items() if name in used}
    return from_keys(keys, "This change cannot be made")


def _edit(function: Callable[..., None]) -> Callable[..., None]:
    EDITS[function.__name__] = validate_call(function)
    return function


@_edit
def set_unit(keys: Keys, unit: str) -> None:
    keys["unit"] = unit.strip() or keys["unit"]


@_edit
def mine_column(keys: Keys, file: str, column: str, how: Mining, separator: str | None = None) -> None:
    _unmine(keys, file, column)
    if how == "no":
        return
    _drop(keys, "outcomes", file, column)
    flagged = [f for f in keys["features"].values() if f["flags"] and _home(keys, f) == file]
    if how == "flag" and flagged:
        flagged[0]["flags"] += (column,)
    elif how == "flag":
        _add(keys, "features", ["has"], file, flags=(column,))
    elif how in ("month", "weekday", "hour", "calendar"):
        for part in ("month", "weekday", "hour") if how == "calendar" else (how,):
            _add(keys, "features", [part, f"{column} {part}"], file, column=column, dates=part)
    else:
        ways = {"bins": BINS, "path": separator or ">", "tags": separator or ",", "words": True}
        _add(keys, "features", [column], file, column=column, **({how: ways[how]} if how in ways else {}))


@_edit
def use_column(keys: Keys, file: str, column: str, use: Use, yes: tuple[str, ...] = ()) -> None:
    _drop(keys, "measures", file, column)
    _drop(keys, "outcomes", file, column)
    if file == keys["file"] or keys["files"].get(file, {}).get("key"):
        keys["keep"] = [*(kept for kept in keys["keep"] if kept != column), *[column] * (use == "export")]
        if use == "date":
            keys["date"] = column
        elif keys["date"] == column:
            keys.update(date=None, since=None, until=None)
    if use in ("sum", "mean"):
        _add(keys, "measures", [column], file, column=column, total=use)
    elif use == "outcome":
        _unmine(keys, file, column)
        _add(keys, "outcomes", [column], file, column=column, yes=yes)


@_edit
def add_feature(keys: Keys, feature: str, spec: dict[str, Any]) -> None:
    keys["features"][unused_name([feature], keys["features"])] = spec


@_edit
def remove_feature(keys: Keys, feature: str) -> None:
    del keys["features"][feature]


@_edit
def rename_feature(keys: Keys, feature: str, name: str) -> None:
    if (name := name.strip()) != feature and name in keys["features"]:
        raise SushiError(f"“{name}” is the name of another feature.")
    keys["features"] = {name if old == feature else old: spec for old, spec in keys["features"].items()}


@_edit
def set_bins(keys: Keys, feature: str, count: int | None = None, edges: str = "") -> None:
    """Every second edge bounds a coarser band as well."""
    levels = [tuple(sorted(set(_numbers(edges))))]
    while len(levels[-1]) >= 3:
        levels.append(levels[-1][1::2])
    keys["features"][feature].update(bins=levels if levels[0] else count or BINS, groups={}, grouped=None)


@_edit
def add_level(keys: Keys, feature: str, column: str, above: str) -> None:
    spec = keys["features"][feature]
    if not spec["hierarchy"]:
        spec["hierarchy"] = _add(keys, "hierarchies", [feature], keys["file"], levels=((spec["column"],),))
    hierarchy = _own_hierarchy(keys, feature)
    above = hierarchy["levels"][0][0] if above == spec["label"] else above
    if any(column in branch for branch in hierarchy["levels"]):
        raise SushiError(f"“{column}” is a level of this hierarchy already.")
    _unmine(keys, hierarchy.get("file") or _home(keys, spec), column)
    hierarchy["levels"] = [
        (*b[: b.index(above) + 1], column, *b[b.index(above) + 1 :]) if above in b else b
        for b in hierarchy["levels"]
    ]
    if spec["groups"] and not spec["grouped"]:
        spec["grouped"] = above if hierarchy["levels"][0][-1] == column else None


@_edit
def remove_level(keys: Keys, feature: str, level: str) -> None:
    spec, hierarchy = keys["features"][feature], _own_hierarchy(keys, feature)
    trunk = hierarchy["levels"][0]
    level = trunk[0] if level == spec["label"] else level
    if level == (spec["grouped"] or trunk[-1]):
        spec.update(groups={}, grouped=None)
    rest = [tuple(name for name in branch if name != level) for branch in hierarchy["levels"]]
    if not rest[0]:
        del keys["features"][feature]
        return
    if level == trunk[0]:
        # A lookup is keyed by its finest level. Without that level, it is joined on and read from there.
        if lookup := hierarchy.pop("file", None):
            keys["files"].setdefault(lookup, {}).update(key=level, matches=spec["column"])
            spec["file"] = lookup
        if keys["sales"]["product"] == spec["column"]:
            keys["sales"]["product"] = rest[0][0]
        spec.update(column=rest[0][0], label=None, unknown=())
    if level == trunk[-1]:
        hierarchy["path"] = None
    hierarchy["levels"] = [rest[0], *(b for b in rest[1:] if b[:1] == rest[0][:1] and set(b) - set(rest[0]))]
    if hierarchy["levels"] == [rest[0][:1]] and not (spec["label"] and hierarchy.get("file")):
        spec.update(hierarchy=None, path=hierarchy.get("path"))


@_edit
def set_group(keys: Keys, feature: str, name: str, level: str, values: tuple[str, ...] = ()) -> None:
    """The values move into the group from wherever they were. Without values, the group is dissolved."""
    spec, name = keys["features"][feature], name.strip()
    earlier = spec["groups"] if spec["grouped"] in (None, level) else {}
    groups = {group: [v for v in members if v not in values] for group, members in earlier.items()}
    groups[name] = [*groups.get(name, ()), *values] if values else []
    spec["groups"] = {group: members for group, members in groups.items() if members}
    spec["grouped"] = level if spec["groups"] else None


@_edit
def add_filter(keys: Keys, file: str, column: str, test: Test, value: str = "") -> None:
    given: dict[str, Any]
    if test in ("filled", "blank"):
        given = {"blank": test == "blank"}
    elif not value.strip():
        raise SushiError("Type the value to test for.")
    elif test in ("keep", "drop", "drop_prefix"):
        given = {test: [part.strip() for part in value.split(";") if part.strip()]}
    elif len(limits := _numbers(f"{value};")) == 1:
        given = {test: limits[0]}
    else:
        raise SushiError(f"“{value}” is not one number.")
    keys["filters"] = [*keys["filters"], {"column": column, "file": _elsewhere(keys, file), **given}]


@_edit
def remove_filter(keys: Keys, test: dict[str, Any]) -> None:
    unwanted = from_keys(keys | {"filters": [test]}).filters[0].model_dump()
    keys["filters"] = [other for other in keys["filters"] if other != unwanted]


@_edit
def set_period(keys: Keys, since: dt.date | Literal[""] = "", until: dt.date | Literal[""] = "") -> None:
    keys.update(since=since or None, until=until or None)


def forget_column(keys: Keys, file: str, column: str) -> None:
    """Take out all that rests on a column which is no longer there."""
    if not any(spec["column"] == column for spec in keys["features"].values() if spec["hierarchy"]):
        _unmine(keys, file, column)
    for section in ("features", "measures", "outcomes"):
        specs = keys[section].items()
        keys[section] = {
            n: s
            for n, s in specs
            if _home(keys, s) != file or column not in (s["column"], *(s.get("columns") or ()))
        }
    keys["filters"] = [
        test for test in keys["filters"] if (_home(keys, test), test["column"]) != (file, column)
    ]
    used = {feature["hierarchy"] for feature in keys["features"].values()}
    keys["hierarchies"] = {name: spec for name, spec in keys["hierarchies"].items() if name in used}
    if spec := keys["files"].get(file):
        fields = [name for name in spec["order_fields"] or () if column not in (name, spec["order"])]
        spec.update(order_fields=fields, order=spec["order"] if fields else None)
    if file == keys["file"] or (spec and spec["key"]):
        if column in (keys["sales"].get("opt_in"), keys["sales"].get("opt_out")):
            raise SushiError(
                f"{file} lacks “{column}”, which says who may be contacted. Export it with that column, or "
                "first take its role away under Edit."
            )
        keys["keep"] = [kept for kept in keys["keep"] or () if kept != column]
        roles = {role: value for role, value in keys["sales"].items() if value != column}
        lost = keys["sales"].keys() - roles.keys()
        needless = {
            "status": ("paid", "unpaid", "returned"),
            "customer": ("guests",),
            "refund": ("refund_date",),
        }
        roles["order"] = () if column in roles["order"] else roles["order"]
        keys["sales"] = {
            role: v for role, v in roles.items() if not any(role in needless.get(r, ()) for r in lost)
        }
        keys.update({"date": None, "since": None, "until": None} if keys["date"] == column else {})
    if file == keys["file"] and keys["id"] == column:
        keys["id"] = None


def _numbers(text: str) -> list[float]:
    """ "30, 45, 60" and "30,45,60" are three; 2,000 is one, and so is 2,5 between semicolons or spaces."""
    parts = [part for part in re.split(r";|,?\s+", text) if part]
    if (
        len(parts) == 1
        and ";" not in text
        and not re.fullmatch(r"-?\d{1,2}(?:,\d{3})+(?:\.\d+)?|\d{3},000", parts[0])
    ):
        parts = parts[0].split(",")
    plain = [re.sub(r",(?=\d{3}\b)", "", part).replace(",", ".") for part in parts if part]
    return TypeAdapter(list[FiniteFloat]).validate_python(plain)


def _home(keys: Keys, spec: Keys) -> str:
    return str(spec.get("file") or keys["file"])


def _elsewhere(keys: Keys, file: str) -> str | None:
    return None if file == keys["file"] else file


def _add(keys: Keys, section: str, wishes: list[str], table: str, **spec: Any) -> str:
    taken = [*keys["measures"], *keys["outcomes"]] if section in ("measures", "outcomes") else keys[section]
    name = unused_name(wishes, taken)
    keys[section][name] = spec | {"file": _elsewhere(keys, table)}
    return name


def _drop(keys: Keys, section: str, file: str, column: str) -> None:
    specs = keys[section].items()
    keys[section] = {name: s for name, s in specs if (_home(keys, s), s["column"]) != (file, column)}


def _own_hierarchy(keys: Keys, feature: str) -> Keys:
    """A hierarchy that other features share is copied first, so that only this one changes."""
    spec = keys["features"][feature]
    if sum(other["hierarchy"] == spec["hierarchy"] for other in keys["features"].values()) > 1:
        copy = unused_name([feature], keys["hierarchies"])
        keys["hierarchies"][copy], spec["hierarchy"] = dict(keys["hierarchies"][spec["hierarchy"]]), copy
    return keys["hierarchies"][spec["hierarchy"]]


def _unmine(keys: Keys, file: str, column: str) -> None:
    for name, spec in list(keys["features"].items()):
        hierarchy = keys["hierarchies"].get(spec["hierarchy"])
        is_level = hierarchy and any(column in branch for branch in hierarchy["levels"])
        if is_level and (hierarchy.get("file") or _home(keys, spec)) == file:
            remove_level(keys, name, column)
        elif spec["label"] == column and ((hierarchy or {}).get("file") or _home(keys, spec)) == file:
            spec["label"] = None
        elif _home(keys, spec) == file and not spec["summary"]:
            several = {key: tuple(c for c in spec[key] if c != column) for key in ("columns", "flags")}
            spec.update(several)
            if spec["column"] == column or not (spec["column"] or any(several.values())):
                del keys["features"][name]
