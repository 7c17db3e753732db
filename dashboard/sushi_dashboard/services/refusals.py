"""Kinds of refusal: those with a web status of their own, and those that must not be cached."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from sushi.errors import NoRoom, SushiError

P = ParamSpec("P")
T = TypeVar("T")


class NotAllowed(SushiError):
    status = 403


class NotFound(SushiError):
    """Says the same of what is gone and of what is another team's, so that ids cannot be probed."""

    status = 404

    @classmethod
    def of(cls, thing: str) -> "NotFound":
        return cls(f"This {thing} is not here. It may have been deleted, or it belongs to another team.")


class TooLarge(SushiError):
    status = 413


class TooOften(SushiError):
    status = 429


class Unavailable(SushiError):
    """Storage is full or out of reach. The same request may work later."""

    status = 503


PASSING = NoRoom, Unavailable
"""They say nothing about what was asked, so they are never kept as its answer."""


def or_reason(job: Callable[P, T]) -> Callable[P, T | str]:
    """For a job whose refusal is an everyday answer: its message is the result, and is cached as that."""

    @wraps(job)
    def attempt(*args: P.args, **options: P.kwargs) -> T | str:
        try:
            return job(*args, **options)
        except PASSING:
            raise
        except SushiError as refusal:
            return str(refusal)

    return attempt


def status_of(refusal: SushiError) -> int:
    return getattr(refusal, "status", 400)
