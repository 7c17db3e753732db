"""One warm process that runs one job at a time: the web worker's handle on it, then its own side."""

import ctypes
import importlib
import math
import multiprocessing
import os
import pickle
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

import psutil
from pebble import ProcessPool

from sushi import progress
from sushi.compiled.jit import COMPILING
from sushi.errors import SushiError
from sushi_dashboard.services.cache import recent
from sushi_dashboard.services.cache.shared import pickled
from sushi_dashboard.services.jobs.outcomes import Cancelled, Failed
from sushi_dashboard.services.jobs.priority import Hunger, yield_to_clicks
from sushi_dashboard.services.logs import log, start_logging
from sushi_dashboard.services.settings import MEGABYTE, Settings, adopt, settings

NEEDS_LESS = "Raise the threshold, or use fewer features."
HEAVY_BYTES = 768 * MEGABYTE
"""From here on, a process holds what it derived from large data. Only one such is kept idle."""
OVERLOADED_BYTES = 1536 * MEGABYTE
"""From here on, it lets all that go before its next job."""


class _Signals(ctypes.Structure):
    """Memory that both sides see."""

    _fields_ = (("stage", ctypes.c_char * 240), ("share", ctypes.c_double), ("stop", ctypes.c_bool))


class JobProcess:
    """A pool of one, so that it is known which process has which job, and ending it disturbs no other.

    It is spawned, not forked: a fork of a process that has used Polars hangs when it uses Polars too.
    """

    def __init__(self, background: bool, yields: bool, on_change: Callable[[], None]) -> None:
        self.background, self.idle_since, self._on_change = background, time.monotonic(), on_change
        self._yields = yields
        self._hunger: Hunger | None = None
        context = multiprocessing.get_context("spawn")
        self._signals = context.RawValue(_Signals)
        modules = [
            name for name in list(sys.modules) if name.startswith(("sushi.", "sushi_dashboard.pages."))
        ]
        self._pool = ProcessPool(1, 0, _start, (self._signals, settings(), modules, yields), context)
        self._pid, self._has_ended = self._schedule(os.getpid), False

    @property
    def is_starting(self) -> bool:
        return not self._pid.done()

    @property
    def is_alive(self) -> bool:
        return self._pool.active and (self.is_starting or self.memory() > 0)

    def raise_if_unstarted(self) -> None:
        """Pass on what kept the process from starting, if anything did."""
        if self._pid.done():
            self._pid.result()

    def begin(self, call: bytes) -> Future:
        """The future gives the result's pickle, or Failed, or Cancelled."""
        self._signals.stage, self._signals.share, self._signals.stop = b"Working", math.nan, False
        if self._yields:
            self._hunger = self._hunger or Hunger(self._pid.result())
            self._hunger.begin_job()
        return self._schedule(_run, call, settings())

    def is_starving(self) -> bool:
        return self._hunger is not None and self._hunger.is_starving()

    def progress(self) -> tuple[str, float | None]:
        share = self._signals.share
        return self._signals.stage.decode(errors="ignore"), None if math.isnan(share) else share

    def ask_to_stop(self) -> None:
        """The job stops at its next report of progress, and the process stays warm."""
        self._signals.stop = True

    def memory(self) -> int:
        """Resident bytes; none if it has died, or is starting: waiting for it would hold up every job."""
        try:
            return psutil.Process(self._pid.result(timeout=0)).memory_info().rss
        except Exception:
            return 0

    def is_heavy(self) -> bool:
        return self.memory() > 0 and _own_memory(self._pid.result()) > HEAVY_BYTES

    def end(self) -> None:
        if self._has_ended:
            return
        self._has_ended = True
        self._pool.stop()
        if self.memory():
            with suppress(psutil.Error):  # Inside a kernel it would not notice a gentler signal.
                psutil.Process(self._pid.result()).kill()
        threading.Timer(0.3, self._pool.join).start()  # once the pool's threads have left its pipes

    def _schedule(self, function: Callable[..., Any], *arguments: Any) -> Future:
        future = self._pool.schedule(function, arguments)
        future.add_done_callback(lambda _: self._on_change())
        return future


class _Stopped(BaseException):
    """Not an Exception, so that no handler inside a job takes it for its own."""


_signals: _Signals


def is_job_process() -> bool:
    return "_signals" in globals()


def _start(signals: _Signals, chosen: Settings, modules: list[str], yields: bool) -> None:
    global _signals
    _signals = signals
    adopt(chosen)
    start_logging()
    recent.results = recent.Recent(32 * MEGABYTE, 16)  # a job seldom needs what an earlier one gave
    threading.Thread(target=_follow_parent, daemon=True).start()
    for name in modules:
        with suppress(ImportError):  # the job that needs it will say so
            importlib.import_module(name)
    if yields:
        yield_to_clicks()


def _follow_parent() -> None:
    """A web worker that is killed must not leave its jobs running."""
    parent = multiprocessing.parent_process()
    while parent and parent.is_alive():
        parent.join(60)
        recent.let_go()
    os._exit(1)


def _run(call: bytes, chosen: Settings) -> bytes | Failed | Cancelled:
    adopt(chosen)
    if _own_memory(os.getpid()) > OVERLOADED_BYTES:
        recent.let_go_of_all()
    try:
        function, arguments = pickle.loads(call)
        with progress.listening(_pass_on):
            return pickled(function(*arguments))
    except _Stopped:
        return Cancelled()
    except SushiError as refusal:
        return Failed(str(refusal))
    except MemoryError:
        return Failed(f"This needs more memory than the server has. {NEEDS_LESS}")
    except BaseException:  # a panic in Polars is no Exception
        log.exception("A job failed")
        return Failed("Something went wrong while this was computed. The server's log says where.")


def _own_memory(pid: int) -> int:
    """Without the files that it maps, which all processes share."""
    try:
        usage = psutil.Process(pid).memory_info()
    except psutil.Error:
        return 0
    return usage.rss - getattr(usage, "shared", 0)


def _pass_on(stage: str, share: float | None) -> None:
    if _signals.stop and stage != COMPILING:
        raise _Stopped
    _signals.stage, _signals.share = stage.encode()[:239], math.nan if share is None else share
