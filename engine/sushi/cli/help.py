"""Plain help under headings. Typer has headings only in its boxed layout, which is cramped at 80 columns."""

import inspect
from collections.abc import Iterable
from typing import Any

from typer.core import TyperCommand, TyperGroup


def _write_sections(formatter: Any, entries: Iterable[tuple[str, tuple[str, str]]]) -> None:
    sections: dict[str, list[tuple[str, str]]] = {}
    for heading, row in entries:
        sections.setdefault(heading, []).append(row)
    for heading, rows in sections.items():
        with formatter.section(heading):
            formatter.write_dl(rows)


class Command(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        entries = (
            (getattr(each, "rich_help_panel", None) or f"{each.param_type_name.title()}s", row)
            for each in self.get_params(ctx)
            if (row := each.get_help_record(ctx))
        )
        _write_sections(formatter, entries)


class Commands(TyperGroup):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        commands: dict[str, Any] = dict(self.commands)
        entries = (
            (command.rich_help_panel, (name, inspect.cleandoc(command.help).partition("\n\n")[0]))
            for name, command in commands.items()
        )
        _write_sections(formatter, entries)
