"""Jobs in real processes: once for everyone, fair, and stoppable."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil
import pytest

from sushi_dashboard.services.jobs import (
    Cancelled,
    Done,
    Failed,
    Running,
    asking,
    cancel,
    priority,
    process,
    run,
)
from sushi_dashboard.services.jobs.priority import LOW_PRIORITY
from sushi_dashboard.services.jobs.scheduler import Scheduler, scheduler
from tests.dashboard.hosting import sample_jobs
from tests.dashboard.hosting.sample_jobs import held, square, starts
from tests.servers import wait_until

LONG = 120


@pytest.fixture(autouse=True)
def folder(install, tmp_path):
    yield tmp_path
    (tmp_path / "go").touch()
    wait_until(lambda: not scheduler._open_jobs())


@pytest.fixture
def own_scheduler(monkeypatch):
    """One without the processes that earlier tests left warm."""
    monkeypatch.setattr(asking, "scheduler", own := Scheduler())
    yield
    own._step = lambda: None
    for one in own._processes:
        one.end()


def begun(folder, name, *arguments, **options):
    outcome = run(held, folder, name, *arguments, wait=0, **options)
    wait_until(lambda: starts(folder, name))
    return outcome


def test_people_who_ask_at_once_share_one_run_and_see_its_progress(folder):
    with ThreadPoolExecutor(6) as pool:
        answers = [pool.submit(run, held, folder, "a", wait=LONG, person=f"p{n}") for n in range(6)]
        wait_until(lambda: run(held, folder, "a").stage == "Holding")
        assert run(held, folder, "a", wait=0).share == 0.25
        (folder / "go").touch()
        assert [answer.result() for answer in answers] == [Done("a")] * 6
    assert run(held, folder, "a", wait=0) == Done("a")
    assert len(starts(folder, "a")) == 1


def test_another_web_worker_follows_the_job_instead_of_starting_it(folder, monkeypatch):
    begun(folder, "a")
    monkeypatch.setattr(asking, "scheduler", other := Scheduler())
    wait_until(lambda: run(held, folder, "a", wait=0).stage == "Holding")
    (folder / "go").touch()
    assert run(held, folder, "a", wait=LONG) == Done("a")
    assert other._thread is None


def test_cancelling_stops_a_job_only_when_nobody_else_waits(folder):
    key = begun(folder, "a").key
    run(held, folder, "a", wait=0, person="colleague")
    cancel(key)
    assert run(held, folder, "a") == Cancelled()
    assert isinstance(run(held, folder, "a", wait=1, person="colleague"), Running)
    assert len(starts(folder, "a")) == 1

    cancel(key := begun(folder, "b").key)
    wait_until(lambda: not scheduler.find(key))
    assert psutil.pid_exists(starts(folder, "b")[0]), "a job that stops by itself leaves its process warm"
    (folder / "go").touch()
    assert run(held, folder, "b") == Cancelled()
    assert run(held, folder, "b", wait=LONG, retry=True) == Done("b")


def test_a_job_that_never_reports_is_ended_when_cancelled(folder):
    cancel(begun(folder, "deaf", False).key)
    wait_until(lambda: not psutil.pid_exists(starts(folder, "deaf")[0]))


def test_a_dragged_slider_leaves_only_its_last_value(folder):
    begun(folder, "first", asker="slider")
    keys = [run(held, folder, f"v{n}", wait=0, asker="slider").key for n in range(30)]
    wait_until(lambda: starts(folder, "v29") and not any(map(scheduler.find, keys[:-1])))
    wait_until(lambda: len(scheduler._open_jobs()) == 1)
    assert len(list(folder.glob("v*.started"))) < 10


def test_neither_a_sweep_nor_long_jobs_keep_another_person_waiting(folder, monkeypatch):
    monkeypatch.setattr(priority, "STARVED_SHARE", 0)  # however busy this machine is
    for number in range(5):
        run(held, folder, f"cell{number}", wait=0, background=True, person="analyst")
        run(held, folder, f"long{number}", wait=0, person="analyst")
    wait_until(lambda: len(list(folder.glob("*.started"))) == 4)
    assert run(square, 12, wait=LONG, person="marketer") == Done(144)
    assert len(list(folder.glob("*.started"))) == 4
    assert {psutil.Process(pid).nice() for pid in starts(folder, "cell?")} == {max(LOW_PRIORITY, os.nice(0))}
    assert run(sample_jobs.priority, wait=LONG) == Done(os.nice(0))

    run(held, folder, "cell4", wait=0, person="marketer")  # a click that needs a queued cell
    wait_until(lambda: starts(folder, "cell4"))


@pytest.mark.skipif(not psutil.LINUX or os.nice(0) > 0, reason="needs Linux, and at least the usual priority")
def test_background_work_that_starves_goes_on_at_the_usual_priority(own_scheduler, monkeypatch):
    monkeypatch.setattr(priority, "JUDGED_SECONDS", 1)
    core = min(os.sched_getaffinity(0))
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as rival:
        try:
            os.sched_setaffinity(rival.pid, {core})
            assert run(sample_jobs.spin_while_nice, core, wait=LONG, background=True) == Done(os.nice(0))
        finally:
            rival.kill()


def test_a_process_that_is_slow_to_start_holds_up_no_other(folder, own_scheduler, monkeypatch):
    assert run(square, 2, wait=LONG) == Done(4)
    monkeypatch.setattr(process, "_start", partial(sample_jobs.start_when_let, folder))
    run(square, 3, wait=0, background=True)
    wait_until(lambda: starts(folder, "process"))
    assert run(square, 4, wait=LONG) == Done(16)
    (folder / "go").touch()
    assert run(square, 3, wait=LONG, background=True) == Done(9)


def test_a_refusal_stands_until_it_is_retried(folder):
    assert run(sample_jobs.refuse_until, folder / "go", wait=LONG) == Failed("Not yet.")
    (folder / "go").touch()
    assert run(sample_jobs.refuse_until, folder / "go", wait=LONG) == Failed("Not yet.")
    assert run(sample_jobs.refuse_until, folder / "go", wait=LONG, retry=True) == Done("now")
    assert "quince" not in run(sample_jobs.crash, "quince", wait=LONG).message


def test_the_limits_stop_a_job_and_the_next_one_answers(folder, install):
    install(SUSHI_JOB_MEGABYTES=700)
    assert "700 MB" in run(sample_jobs.hoard, folder, 800, wait=LONG).message
    install(SUSHI_JOB_SECONDS=0.3)
    assert "0.3 seconds" in run(held, folder, "slow", wait=LONG).message
    install()
    assert run(square, 3, wait=LONG) == Done(9)


def test_a_killed_job_says_so_and_can_be_run_again(folder):
    begun(folder, "a")
    os.kill(starts(folder, "a")[0], signal.SIGKILL)
    assert "was stopped" in run(held, folder, "a", wait=LONG).message
    (folder / "go").touch()
    assert run(held, folder, "a", wait=LONG, retry=True) == Done("a")
