"""How a command's list of people leaves: under the contact rules and, from a stored data set, logged."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from typer import Option

from sushi.cli.output import say
from sushi.errors import SushiError

if TYPE_CHECKING:
    import polars as pl

    from sushi.export.tables import Table
    from sushi.insights.audiences.contact import ContactRules
    from sushi.insights.audiences.lists import CustomerList
    from sushi.sales.dataset import Dataset
    from sushi.spark.lists import SparkList

Consent = Annotated[
    str | None, Option(metavar="COLUMN", help="List only those who last said yes in it; or COLUMN=VALUE.")
]
Suppress = Annotated[
    list[Path] | None, Option(metavar="FILE", help="Ids or e-mail addresses to leave out. Repeatable.")
]


def released(
    data: "Dataset",
    make: "Callable[[ContactRules], CustomerList]",
    what: str,
    definition: dict[str, Any],
    consent: str | None = None,
    suppress: list[Path] | None = None,
) -> "CustomerList":
    from sushi.insights.audiences.contact import rules_named
    from sushi.insights.audiences.lists import logged
    from sushi.insights.campaigns.past import entries_in

    if missing := [path for path in suppress or () if not path.is_file()]:
        raise SushiError(f"There is no file {missing[0]}.")
    entries = (
        [entry for path in suppress for entry in entries_in(data, path, path.name)] if suppress else None
    )
    return logged(make(rules_named(data, consent, entries)), f"{what} (command line)", definition)


def released_rows(data: "Dataset", rows: "Table", what: str) -> "Table":
    """Offers, scores or segments, with ids in the first column."""
    from sushi.insights.audiences.contact import ContactRules
    from sushi.insights.audiences.lists import ListSettings, table_list

    if not (data.stored_as or ContactRules().are_any(data)):
        return rows
    if (frame := as_frame(rows)).is_empty():
        return frame
    listed = released(data, partial(table_list, data, frame, ListSettings()), what, {})
    say(f"Listed {listed.summary}")
    return listed.batches()


def as_frame(rows: "Table") -> "pl.DataFrame":
    import polars as pl

    return rows if isinstance(rows, pl.DataFrame) else pl.concat(rows)


def write_list(listed: "CustomerList | SparkList", out: Path, in_parts: bool = False) -> None:
    from sushi.export.tables import format_of, write_table

    write: Callable[[Table, Path], None] = write_table
    if listed.settings.hashed_for:
        format_of(out, ["csv"])
        write = _write_for_upload
    if in_parts:
        cast("SparkList", listed).write_parts(out, write)
    else:
        write(listed.batches(), out)
    say(f"Wrote {listed.summary}")


def _write_for_upload(table: "Table", out: Path) -> None:
    from sushi.export.tables import replacing, stream_csv

    with replacing(out) as stream:
        stream.writelines(stream_csv(table, for_excel=False))
