"""Starting the runs that are due. Every web worker looks, and the database lets one of them have each.

A run is `sushi refresh` in a process of its own, so that whatever happens to it leaves the pages alone.
"""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress

import psutil

from sushi_dashboard.services.logs import log
from sushi_dashboard.services.settings import MEGABYTE, left_alone, settings
from sushi_dashboard.services.storage.database import reading, writing
from sushi_dashboard.services.storage.tables import now, schedules
from sushi_dashboard.services.unattended import runs
from sushi_dashboard.services.unattended.schedules import next_time

LOOK_SECONDS = 10
_JOBS_PER_RUN = 4


def keep_time() -> None:
    """One run at a time in each worker, so that a morning's schedules do not all start at once."""
    while True:
        try:
            runs.bury_the_silent()
            while due := claim_due():
                _supervise(*due)
        except Exception:
            log.exception("Looking for scheduled runs failed")
        time.sleep(LOOK_SECONDS)


def claim_due() -> tuple[str, str] | None:
    """A data set's id and its run's. However many times were missed, one run catches up."""
    due = schedules.select().where(schedules.c.next_at <= now()).order_by(schedules.c.next_at)
    with reading() as connection:
        if connection.execute(due).first() is None:
            return None
    with writing() as connection:
        for row in connection.execute(due).all():
            if run_id := runs.claim(connection, row.dataset, runs.SCHEDULE):
                next_at = next_time(row.cron, row.zone, now())
                connection.execute(schedules.update().filter_by(id=row.id).values(next_at=next_at))
                return row.dataset, run_id
    return None


def start_now(dataset_id: str, accepts: bool = False) -> None:
    """For the current person, who need not wait for it."""
    arguments = [dataset_id, runs.begin(dataset_id), *["--accept"] * accepts]
    threading.Thread(target=_supervise, args=arguments, name="refresh", daemon=True).start()


def _supervise(dataset_id: str, run_id: str, *options: str) -> None:
    limits, why = settings(), runs.INTERRUPTED
    deadline = time.monotonic() + limits.query_seconds + _JOBS_PER_RUN * limits.job_seconds
    command = [sys.executable, "-m", "sushi_dashboard", "refresh", dataset_id, "--run", run_id, *options]
    hosted = {"SUSHI_SIGN_IN": str(limits.sign_in), "SUSHI_ON_PROCFILE_HOST": str(limits.on_procfile_host)}
    variables = {name: value for name, value in os.environ.items() if name not in left_alone()}
    try:
        process = psutil.Popen(command, env=variables | hosted, stdin=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                if process.memory_info().rss > limits.job_megabytes * MEGABYTE:
                    why = f"It needs more than the {limits.job_megabytes:,} MB of SUSHI_JOB_MEGABYTES."
                elif time.monotonic() > deadline:
                    why = "It was stopped because it took too long."
                if why != runs.INTERRUPTED:
                    process.kill()
            time.sleep(0.2)
    finally:
        runs.end(run_id, runs.FAILED, why)  # Unless it has said itself how it ended.
