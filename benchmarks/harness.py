"""What every benchmark shares: timing, peak memory, and the table of figures beside their targets."""

import ctypes
import multiprocessing
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from sushi.wording import duration

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"
QUICK = "--quick" in sys.argv
"""Tiny inputs, to check that a benchmark runs. Its figures then mean nothing."""


def timed(work: Callable[[], Any], repeat: int = 5, warm: bool = True) -> tuple[float, Any]:
    """The best time of several runs, after one to warm up, and the result. Slow work runs once."""
    if warm:
        work()
    best = float("inf")
    for _ in range(1 if QUICK else repeat):
        result = None
        started = time.perf_counter()
        result = work()
        best = min(best, time.perf_counter() - started)
        if best > 2:
            break
    return best, result


def whole(data: Any) -> Any:
    """A data set with all its parts derived, which otherwise waits until they are needed."""
    _ = data.transactions, data.ids, data.details
    return data


def peak_megabytes(prepare: Callable[..., Callable[[], Any]], *arguments: Any) -> float:
    """How far the resident memory of a fresh process peaks above its level once it is prepared. Linux only.

    `prepare` is a module-level function that warms the process up and returns the work to measure.
    """
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_peak_above_prepared, prepare, arguments).result()


def _peak_above_prepared(prepare: Callable[..., Callable[[], Any]], arguments: tuple) -> float:
    work = prepare(*arguments)
    ctypes.CDLL(None).malloc_trim(0)  # or the work would reuse, unseen, what preparing has freed
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = _status_kilobytes("VmRSS")
    work()
    return (_status_kilobytes("VmHWM") - before) / 1024


def _status_kilobytes(field: str) -> int:
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0])


class Figures:
    """Prints a Markdown table, a row at a time."""

    def __init__(self, title: str) -> None:
        print(
            f"\n### {title}\n\n| Work | Measured | Against | Ratio | Target |\n|---|---|---|---|---|",
            flush=True,
        )

    def row(self, work: str, measured: str, against: str = "", ratio: str = "", target: str = "") -> None:
        print(f"| {work} | {measured} | {against} | {ratio} | {target} |", flush=True)

    def faster(self, work: str, ours: float, peer: str, theirs: float, target: float | None = None) -> None:
        """A time of ours that should be `target` times shorter than a peer's."""
        verdict = f"{target:g}×: {_verdict(theirs / ours >= target)}" if target else ""
        self.row(
            work, duration(ours), f"{peer}, {duration(theirs)}", f"{theirs / ours:,.1f}× faster", verdict
        )

    def at_most(
        self,
        work: str,
        ours: float,
        base: str,
        theirs: float,
        target: float,
        write: Callable[[float], str] = duration,
    ) -> None:
        """A figure of ours that should be at most `target` times another."""
        verdict = f"at most {target:g}×: {_verdict(ours / theirs <= target)}"
        self.row(work, write(ours), f"{base}, {write(theirs)}", f"{ours / theirs:.3g}×", verdict)


def _verdict(is_met: bool) -> str:
    return "met" if is_met else "**missed**"
