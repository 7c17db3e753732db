"""Jobs whose runs a test can count, hold and release through files in a folder."""

import os
import time
from uuid import uuid4

from sushi import progress
from sushi.errors import SushiError
from sushi_dashboard.services.jobs.process import _start
from sushi_dashboard.services.settings import MEGABYTE


def held(folder, name, reports=True):
    """Notes its start, then runs until a file named "go" appears."""
    (folder / f"{name}.{os.getpid()}.{uuid4().hex}.started").touch()
    while not (folder / "go").exists():
        if reports:
            progress.report("Holding", 0.25)
        time.sleep(0.01)
    return name


def starts(folder, name):
    """The id of the process, for each time that `held` began."""
    return [int(path.name.split(".")[1]) for path in folder.glob(f"{name}.*.started")]


def start_when_let(folder, *arguments):
    held(folder, "process", reports=False)
    _start(*arguments)


def square(number):
    return number * number


def priority():
    return os.nice(0)


def spin_while_nice(core):
    """Competes for one core, and ends only at the usual priority."""
    os.sched_setaffinity(0, {core})
    while priority() > 0:
        pass
    return priority()


def refuse_until(path):
    if not path.exists():
        raise SushiError("Not yet.")
    return "now"


def crash(text):
    raise KeyError(text)


def hoard(folder, megabytes):
    kept = b"x" * (megabytes * MEGABYTE)
    held(folder, "hoard")
    return len(kept)
