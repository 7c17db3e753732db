"""Results that are kept for as long as the value that they were worked out from."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

Function = TypeVar("Function", bound=Callable[..., Any])


def remembered(latest: int = 1) -> Callable[[Function], Function]:
    """Per first argument, keep the results for the latest few of the other arguments.

    Unlike `functools.lru_cache` it lets a data set go, provided that no result refers to it.
    """

    def decorate(function: Function) -> Function:
        results: WeakKeyDictionary[Any, dict[tuple, Any]] = WeakKeyDictionary()

        @wraps(function)
        def remembering(owner: Any, *arguments: Any) -> Any:
            kept = results.setdefault(owner, {})
            if (found := kept.get(arguments)) is None:
                found = kept[arguments] = function(owner, *arguments)
                for old in list(kept)[:-latest]:
                    kept.pop(old, None)
            return found

        return cast(Function, remembering)

    return decorate
