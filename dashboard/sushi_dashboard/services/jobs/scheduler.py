"""The queue of one web worker, and the thread that hands its jobs to processes.

Clicks and background work have separate processes, and the latter run at a low priority: a sweep gets
every idle core, and little of a busy one. If that starves it, it goes on at the usual priority.
Within each kind, whoever has the fewest jobs running goes first.
"""

import threading
import time
from collections import Counter

from sushi_dashboard.services.jobs.job import Job
from sushi_dashboard.services.jobs.outcomes import Failed
from sushi_dashboard.services.jobs.process import JobProcess
from sushi_dashboard.services.logs import log
from sushi_dashboard.services.settings import settings

MAX_JOBS_PER_PERSON = 1000
PATIENCE_SECONDS = 0.4
"""A further process costs memory and seconds to start, so a job first waits this long for a busy one."""
IDLE_SECONDS = 300
CROWDED_SECONDS = 60
"""For how long after a job has starved, new processes for background work keep the usual priority."""


class Scheduler:
    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._processes: list[JobProcess] = []
        self._lock, self._changed = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None
        self._starved_at = -float("inf")

    def start(self) -> None:
        """Begin to keep one process warm."""
        with self._lock:
            if self._thread is None:
                self._thread = threading.Thread(target=self._supervise, name="jobs", daemon=True)
                self._thread.start()

    def find(self, key: str) -> Job | None:
        job = self._jobs.get(key)
        return job if job and job.outcome is None else None

    def submit(self, job: Job) -> Job:
        """Queue the job, or give the same one that is queued already."""
        self.start()
        with self._lock:
            if same := self.find(job.key):
                return same
            if sum(other.person == job.person for other in self._jobs.values()) >= MAX_JOBS_PER_PERSON:
                job.end(
                    Failed(f"You have {MAX_JOBS_PER_PERSON:,} jobs waiting. Let them end, or cancel some.")
                )
            else:
                self._jobs[job.key] = job
        self._changed.set()
        return job

    def _supervise(self) -> None:
        while threading.main_thread().is_alive():
            self._changed.clear()
            try:
                self._step()
            except Exception:
                if not threading.main_thread().is_alive():  # The server is stopping, and so is no fault.
                    return
                log.exception("A job process could not be started")
                self._fail_waiting()
                self._changed.wait(5)
            self._changed.wait(0.05 if self._jobs else 1)

    def _step(self) -> None:
        for job in self._open_jobs():
            try:
                job.review()
            except Exception:
                log.exception("A job's result could not be collected")
                job.end(Failed("The result could not be read. The server's log says where it went wrong."))
        self._feed_the_starving()
        self._retire_processes()
        for background in False, True:
            self._dispatch(background)

    def _open_jobs(self) -> list[Job]:
        with self._lock:
            self._jobs = {key: job for key, job in self._jobs.items() if job.outcome is None}
            return list(self._jobs.values())

    def _feed_the_starving(self) -> None:
        """Only root may raise a priority, so the job starts again in another process."""
        for job in self._open_jobs():
            if (process := job.process) and process.is_starving():
                log.info("job %s starved, and starts again at the usual priority", job.name)
                self._starved_at = time.monotonic()
                self._processes.remove(process)
                process.end()
                job.queue_again()

    def _retire_processes(self) -> None:
        busy = {job.process for job in self._open_jobs()}
        kept_warm = next((process for process in self._processes if not process.background), None)
        idle = [process for process in self._processes if process not in busy]
        # Each heavy one holds its own copy of the same data. The one that worked last is most use.
        heavy = sorted((process for process in idle if process.is_heavy()), key=lambda one: one.idle_since)
        is_waited_for = any(job.process is None for job in self._open_jobs())
        is_outdone = any(one and one.is_heavy() for one in busy)
        surplus = [] if is_waited_for else heavy if is_outdone else heavy[:-1]
        for process in idle:
            is_spare = process is not kept_warm and time.monotonic() - process.idle_since > IDLE_SECONDS
            if is_spare or process in surplus or not process.is_alive:
                self._processes.remove(process)
                process.end()
                process.raise_if_unstarted()

    def _dispatch(self, background: bool) -> None:
        jobs = self._open_jobs()
        processes = [process for process in self._processes if process.background == background]
        free = [
            one for one in processes if not one.is_starting and all(job.process is not one for job in jobs)
        ]
        share = settings().job_processes
        while (job := _next_in_turn(jobs, background, share)) and free:
            job.begin(free[0])
            if job.process:
                free.pop(0)
        # Clicks have one process more than a person may hold, so one's long jobs never block another's.
        has_room = len(processes) < share + (not background) and not any(one.is_starting for one in processes)
        is_overdue = job is not None and (not processes or time.monotonic() - job.asked_at > PATIENCE_SECONDS)
        if (has_room and is_overdue) or not (processes or background):
            yields = background and time.monotonic() - self._starved_at > CROWDED_SECONDS
            self._processes.append(JobProcess(background, yields, self._changed.set))

    def _fail_waiting(self) -> None:
        for job in self._open_jobs():
            if job.process is None:
                job.end(Failed("The server could not start a process for this. Its log says why."))


def _next_in_turn(jobs: list[Job], background: bool, share: int) -> Job | None:
    lane = [job for job in jobs if job.background == background and job.outcome is None]
    running = Counter(job.person for job in lane if job.process)
    waiting = (job for job in lane if job.process is None and running[job.person] < share)
    return min(waiting, key=lambda job: (running[job.person], job.asked_at), default=None)


scheduler = Scheduler()
