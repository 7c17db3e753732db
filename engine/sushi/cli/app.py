"""The `sushi` command. A command imports the engine only when it runs, so that help appears at once."""

import copy
import io
import sys
from collections.abc import Callable

import typer

from sushi.cli import (
    audience,
    campaign,
    changes,
    compare,
    mine,
    offers,
    outcomes,
    overview,
    personas,
    profile,
    report,
    rules,
    scores,
    segments,
    summarize,
    sweep,
)
from sushi.cli.help import Command, Commands
from sushi.cli.output import say, showing_progress
from sushi.errors import SushiError

app = typer.Typer(
    name="sushi",
    help="Learn from your sales what changed, who your customers are, whom to contact and what to offer.",
    epilog="Try `sushi overview example:shop`. Each command has its own --help.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    cls=Commands,
)


def add_commands(heading: str, commands: dict[str, Callable[..., None]]) -> None:
    for name, command in commands.items():
        app.command(name, cls=Command, rich_help_panel=heading)(command)


add_commands(
    "To understand",
    {
        "overview": overview.command,
        "changes": changes.command,
        "personas": personas.command,
        "segments": segments.command,
        "outcomes": outcomes.command,
        "profile": profile.command,
        "report": report.command,
    },
)
add_commands(
    "To act",
    {
        "audience": audience.command,
        "scores": scores.command,
        "offers": offers.command,
        "rules": rules.command,
        "goes-with": rules.goes_with_command,
        "campaign": campaign.command,
    },
)
add_commands(
    "To study patterns",
    {
        "mine": mine.command,
        "summarize": summarize.command,
        "compare": compare.command,
        "sweep": sweep.command,
    },
)


def _narrowed_to(arguments: list[str]) -> typer.Typer:
    """Typer would build every command's options before it looks which one is meant."""
    named = [command for command in app.registered_commands if [command.name] == arguments[:1]]
    if not named:
        return app
    narrowed = copy.copy(app)
    narrowed.registered_commands = named
    narrowed.callback()(lambda: None)  # or a single command would not go by its name
    return narrowed


def run(arguments: list[str] | None = None) -> None:
    """Run a command. A refusal is one message on standard error and exit status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # as standard error is, for terminals without UTF-8
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        with showing_progress():
            _narrowed_to(arguments)(arguments, prog_name="sushi")
    except SushiError as refusal:
        say(str(refusal))
        raise SystemExit(2) from None
