"""Holds the arguments of the library's calls to their annotations, so that a slip gets a plain answer."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from numbers import Number
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from sushi.errors import SushiError
from sushi.wording import listed

_WORDS = {
    "str": "text",
    "int": "a number",
    "float": "a number",
    "Fraction": "a number",
    "Decimal": "a number",
    "bool": "True or False",
    "NoneType": "None",
}
_INTERNAL = ("NoneType", "Miner", "Goods", "Recipe", "Folder")
"""What a call takes too, but is of no help to name."""
_MADE_BY = {
    "Dataset": "sushi.load",
    "Itemsets": "sushi.mine",
    "Audience": "sushi.define_audience or sushi.bought",
}


class _Misfit(Exception):
    pass


def checked(call: Callable[..., Any]) -> Callable[..., Any]:
    """The call as users get it. It refuses a wrong type, and takes one name or audience for a list of one."""
    signature = inspect.signature(call)

    def fitted(parameter: inspect.Parameter, value: Any) -> Any:
        try:
            return _fitted(value, parameter.annotation)
        except _Misfit as misfit:
            given, hint = misfit.args
            raise SushiError(
                f"In sushi.{call.__name__}, “{parameter.name}” takes {_wanted(parameter.annotation)}, "
                f"not {'one with ' * (given is not value)}{_given(given)}.{_remedy(given, hint)}"
            ) from None

    @functools.wraps(call)
    def public(*positional: Any, **named: Any) -> Any:
        try:
            bound = signature.bind(*positional, **named)
        except TypeError as error:
            raise TypeError(f"sushi.{call.__name__}: {error}") from None
        for name, value in bound.arguments.items():
            parameter = signature.parameters[name]
            is_many = parameter.kind is parameter.VAR_POSITIONAL
            bound.arguments[name] = (
                tuple(fitted(parameter, each) for each in value) if is_many else fitted(parameter, value)
            )
        return call(*bound.args, **bound.kwargs)

    public.__module__ = "sushi"  # where pickle looks for it
    return public


def _fitted(value: Any, hint: Any) -> Any:
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if kind in (Union, UnionType):
        for choice in parts:
            with suppress(_Misfit):
                return _fitted(value, choice)
        return _fitted(value, parts[0])
    if kind in (Iterable, Sequence) and value is not None:
        with suppress(_Misfit):
            return (_fitted(value, parts[0]),)
        # Ids may be numbers, and come by the million.
        if isinstance(value, Iterable) and not hasattr(value, "columns"):
            return value if parts[0] is str else tuple(_fitted(each, parts[0]) for each in value)
    elif kind is Mapping and isinstance(value, Mapping):
        return {key: _fitted(each, parts[1]) for key, each in value.items()}
    elif kind is tuple and isinstance(value, tuple | list) and len(value) == len(parts):
        return tuple(map(_fitted, value, parts))
    elif kind is not tuple and _is_a(value, kind, parts):
        return value
    raise _Misfit(value, hint)


def _is_a(value: Any, kind: Any, choices: tuple[Any, ...]) -> bool:
    if kind is Literal:
        return isinstance(value, str) and value in choices
    if kind is Any or not isinstance(kind, type):
        return True
    if kind is bool:
        return isinstance(value, Number | bool) or type(value).__name__ == "bool"  # NumPy's too
    if kind in (int, float):
        return isinstance(value, Number)
    if kind.__name__ == "IO":
        return hasattr(value, "write")
    # Data on a cluster stands in for a data set.
    return isinstance(value, kind) or (kind.__name__, type(value).__name__) == ("Dataset", "SparkData")


def _wanted(hint: Any) -> str:
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if kind in (Union, UnionType):
        told = (part for part in parts if getattr(part, "__name__", "") not in _INTERNAL)
        return listed(dict.fromkeys(map(_wanted, told)), "or")
    if kind is Literal:
        return listed(map(repr, parts), "or")
    if kind in (Iterable, Sequence):
        return "a list" + f" of {parts[0].__name__}s" * (getattr(parts[0], "__name__", "") in _MADE_BY)
    if kind is Mapping:
        return "a dictionary" + ("" if parts[1] is Any else f" with {_wanted(parts[1])} for each name")
    if kind is tuple:
        return f"({', '.join(map(_wanted, parts))})"
    return _named(kind)


def _named(kind: type) -> str:
    name = kind.__name__
    if name.endswith("s") and kind.__module__.startswith("sushi"):
        return name
    return _WORDS.get(name) or f"{'an' if name[0] in 'AEIOU' else 'a'} {name}"


def _given(value: Any) -> str:
    return repr(value)[:60] if isinstance(value, str | Number | NoneType) else _named(type(value))


def _remedy(value: Any, hint: Any) -> str:
    name = getattr(hint, "__name__", "")
    if name in ("Audience", "Segmentation") and hasattr(value, name.lower()):
        return f" Pass its .{name.lower()}."
    return f" Get that from {_MADE_BY[name]}." if name in _MADE_BY else ""
