"""The `sushi` command: the engine's commands, and those that run and look after the dashboard."""

import atexit
import gc
import sys

from sushi.cli.app import add_commands, run
from sushi.cli.app import app as app
from sushi_dashboard.commands import backup, connect, importing, invite, refresh, serve

add_commands(
    "To run an installation",
    {
        "serve": serve.command,
        "import": importing.command,
        "versions": importing.versions,
        "erase": importing.erase,
        "connect": connect.command,
        "refresh": refresh.command,
        "schedule": refresh.schedule,
        "invite": invite.command,
        "backup": backup.backup,
        "restore": backup.restore,
    },
)


def main() -> None:
    # Importing makes a great many objects that all stay. Looking for garbage among them, then and again
    # on the way out, would take a fifth of a command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    arguments = sys.argv[1:]
    means_serve = not arguments or arguments[0].startswith(("--host", "--port"))
    run(["serve", *arguments] if means_serve else arguments)
