"""Asking for a result: from the cache, from whichever web worker computes it, or from a new job."""

import time
from collections.abc import Callable
from typing import Any

from sushi_dashboard.services.cache.keys import key_of
from sushi_dashboard.services.cache.recent import MISSING
from sushi_dashboard.services.cache.shared import cached, pickled, shared
from sushi_dashboard.services.jobs import subscriptions
from sushi_dashboard.services.jobs.job import Job, Lease, forget_state, state_of
from sushi_dashboard.services.jobs.outcomes import Cancelled, Done, Failed, Outcome, Value
from sushi_dashboard.services.jobs.process import is_job_process
from sushi_dashboard.services.jobs.scheduler import scheduler
from sushi_dashboard.services.people import current_person


def run(
    function: Callable[..., Value],
    *arguments: Any,
    wait: float = 0.5,
    background: bool = False,
    asker: str | None = None,
    retry: bool = False,
    person: str | None = None,
) -> Outcome[Value]:
    """The result of a module-level function, computed once for everyone. Ask again to follow its progress.

    `background` work yields to clicks. A later call of the same function by the same `asker` supersedes this
    one, and so does the asker's silence. A failure or a cancellation stands until a call says `retry`.
    `person` is for the server's own jobs, which no request is behind. Within a job, it is a step of that one.
    """
    if is_job_process():
        return Done(cached(function, *arguments))
    key, person = key_of(function, arguments), person or current_person().id
    wish = subscriptions.wish_of(person, asker, function)
    if (value := shared().get(key)) is not MISSING:
        subscriptions.fulfil(wish)
        return Done(value)
    if retry:
        subscriptions.set_cancelled(key, person, False)
        if isinstance(state_of(key), Failed):
            forget_state(key)
    elif subscriptions.has_cancelled(key, person):
        return Cancelled()
    subscriptions.declare(key, person, wish)
    job = Job(key, function.__qualname__, pickled((function, arguments)), person, background)
    return _follow(job, time.monotonic() + wait)


def cancel(key: str) -> None:
    """Withdraw the current person from a job. It stops unless someone else waits for it too."""
    subscriptions.set_cancelled(key, current_person().id, True)


def _follow(wanted: Job, deadline: float) -> Outcome:
    """Wait for the worker that holds the job's lease, and become that worker if none does."""
    while (job := scheduler.find(wanted.key)) is None:
        state = state_of(wanted.key)
        # A result is stored before its lease is dropped, so they are read in the opposite order.
        if (value := shared().get(wanted.key)) is not MISSING:
            return Done(value)
        if isinstance(state, Failed):
            return state
        if isinstance(state, Lease) and state.can_be_taken and not wanted.background:
            forget_state(wanted.key)
        elif state is None and wanted.claim():
            job = scheduler.submit(wanted)
            break
        if time.monotonic() >= deadline:
            return state.state if state else wanted.running()
        time.sleep(0.01)
    if job.process is None and job.background and not wanted.background:
        job.background, job.person = (
            False,
            wanted.person,
        )  # it is this person's click now, and takes their turn
    job.ended.wait(max(deadline - time.monotonic(), 0))
    # A job that was dropped just as this call came is started again by the next.
    return job.outcome if isinstance(job.outcome, Done | Failed) else job.running()
