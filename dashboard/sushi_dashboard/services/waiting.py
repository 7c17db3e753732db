"""The one way for a page to get the result of a job."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from sushi.errors import SushiError
from sushi_dashboard.services import jobs
from sushi_dashboard.services.jobs import Cancelled, Done, Failed, Outcome, Running

T = TypeVar("T")


@dataclass
class Turn:
    """One run of a view: who asks, and the jobs that turned out to be unfinished."""

    asker: str
    retry: bool
    cancel: bool
    calls: int = 0
    is_partial: bool = False
    running: list[Running] = field(default_factory=list)


class Unfinished(Exception):
    """Ends a view early. The page keeps its old picture, shows progress and asks again."""


class Stopped(SushiError):
    """A job that failed or was cancelled, and is worth another try."""


current_turn: ContextVar[Turn | None] = ContextVar("current_turn", default=None)


def peek(start: Callable[..., Outcome[T]], *args: Any, **options: Any) -> Outcome[T]:
    """How a job stands, without waiting. While it is Running, the view is run again every moment.

    `start` is `jobs.run` or a service built on it, such as `summary_of`.
    """
    turn = current_turn.get()
    if turn is None:
        return start(*args, **options)
    turn.calls += 1
    usual = {"asker": f"{turn.asker}:{turn.calls}", "retry": turn.retry, "wait": 0}
    outcome = start(*args, **usual | options)
    if isinstance(outcome, Running):
        if turn.cancel:
            jobs.cancel(outcome.key)
            return Cancelled()
        turn.running.append(outcome)
    return outcome


def report_progress(stage: str, share: float | None = None) -> None:
    """In a view that draws partial results: show this progress, and Cancel, while its jobs go on."""
    if (turn := current_turn.get()) and turn.running:
        turn.running[-1] = replace(turn.running[-1], stage=stage, share=share)
        turn.is_partial = True


def wait(start: Callable[..., Outcome[T]], *args: Any, **options: Any) -> T:
    """A job's value: wait(run, function, *args) or wait(summary_of, request, settings, k).

    A view is left if the job is slow, and run again later. A download or an action waits for the end.
    """
    turn = current_turn.get()
    patience = {"wait": 0 if turn and turn.cancel else 0.5}
    outcome = peek(start, *args, **patience | ({} if turn else {"retry": True}) | options)
    while isinstance(outcome, Running):
        if turn:
            raise Unfinished
        outcome = start(*args, **options)
    if isinstance(outcome, Done):
        return outcome.value
    raise Stopped(outcome.message if isinstance(outcome, Failed) else "Cancelled.")
