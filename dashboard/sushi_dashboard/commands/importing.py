"""sushi import, sushi versions and sushi erase"""

from typing import Annotated

from typer import Argument, Option

from sushi.cli.options import Source, with_shared_options
from sushi.cli.output import say, show_lines
from sushi.errors import SushiError

Name = Annotated[str, Argument(metavar="NAME", help="A stored data set's name or id.")]


@with_shared_options
def command(
    source: Source,
    name: Annotated[
        str, Option("--name", metavar="NAME", help="If it is taken, this becomes its next version.")
    ],
    append: Annotated[bool, Option("--append", help="Add the rows to those that are stored.")] = False,
    changed: Annotated[
        str | None, Option(metavar="COLUMN", help="In a database, what rises when a row is added or changed.")
    ] = None,
    team: Annotated[str | None, Option(metavar="NAME", help="Whose it is. Else the first team's.")] = None,
) -> None:
    """Store a data set for the dashboard and as stored:NAME, or add a month to one."""
    from sushi.schema.description import FileSpec
    from sushi_dashboard.services import operating, store
    from sushi_dashboard.services.people import acting_for
    from sushi_dashboard.services.storage.access import checked_name
    from sushi_dashboard.services.storage.importing import append_source, store_source

    if source.by or source.period:
        raise SushiError("All of the data is stored. Give --by and --period to the commands that read it.")
    owner, name, how = operating.team_named(team), checked_name(name), source._reading
    with acting_for(owner, operating.COMMAND_LINE):
        earlier = store.get_dataset(row.id) if (row := operating.find(name, owner)) else None
        if not append:
            name = earlier.name if earlier else name
            stored, notes = store_source(
                source.source, name, earlier, changed, transactions=source.transactions, **how
            )
        elif earlier is None:
            raise SushiError(
                f"There is no data set “{name}” to add to. Import the first file without --append."
            )
        else:
            reading = FileSpec(date_order=how.pop("date_order"), decimal=how.pop("decimal"))
            if any(how.values()) or changed:
                raise SushiError(
                    "What is added is read as the rest is. Only --date-order and --decimal apply."
                )
            stored, notes = append_source(source.source, earlier, reading)
        saved = store.get_dataset(stored.id)
    say(*notes)
    show_lines(f"Stored “{saved.name}” as version {saved.number}: {saved.size}.")


def versions(
    name: Name,
    back_to: Annotated[int | None, Option(metavar="N", help="Put this version in service again.")] = None,
) -> None:
    """List a stored data set's versions, or go back to one."""
    from sushi_dashboard.services import operating, store

    with operating.acting_on(name) as dataset:
        if back_to is not None:
            store.go_back(dataset.id, back_to, dataset.number)
        listed = store.list_versions(dataset.id)
    show_lines(*(f"{v.number:>3}  {v.saved_at:%F %R} UTC  {v.note} ({v.author}): {v.size}" for v in listed))


def erase(
    name: Name,
    who: Annotated[list[str], Argument(metavar="WHO…", help="Customers' ids or e-mail addresses.")],
) -> None:
    """Erase people from a stored data set for good. All its earlier versions go too."""
    from sushi_dashboard.services import operating
    from sushi_dashboard.services.storage.erasing import erase_people

    with operating.acting_on(name) as dataset:
        show_lines(erase_people(dataset.id, who))
