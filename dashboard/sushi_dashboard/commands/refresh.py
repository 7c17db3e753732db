"""sushi refresh and sushi schedule"""

import sys
from typing import Annotated

from typer import Option

from sushi.cli.output import show_lines
from sushi.errors import SushiError
from sushi_dashboard.commands.importing import Name


def command(
    name: Name,
    accept: Annotated[bool, Option("--accept", help="Take the data even if it looks wrong.")] = False,
    run: Annotated[str | None, Option(hidden=True)] = None,
) -> None:
    """Read a stored data set's database again, prepare its first pages, and make its deliveries."""
    from sushi_dashboard.pages.data.first_pages import PAGES
    from sushi_dashboard.services import logs, operating, store
    from sushi_dashboard.services.unattended import runs
    from sushi_dashboard.services.unattended.refreshing import refresh

    if run is None:
        with operating.acting_on(name) as dataset:
            said = refresh(dataset, runs.begin(dataset.id), PAGES, accept)
            saved = store.get_dataset(dataset.id)
        show_lines(f"“{saved.name}” is at version {saved.number}: {saved.size}.", said)
        return
    # The dashboard has begun this run. What is printed goes to its log, which quotes no data.
    logs.start_logging()
    try:
        with operating.acting_on(name, runs.starter_of(run)) as dataset:
            refresh(dataset, run, PAGES, accept)
    except Exception as error:
        if not isinstance(error, SushiError):
            logs.log.exception("A refresh failed")
        sys.exit(2)


def schedule(
    name: Name,
    cron: Annotated[
        str | None, Option(metavar="WHEN", help='As in "0 6 * * 1" for Mondays at 6:00. "" for never.')
    ] = None,
    zone: Annotated[str | None, Option(metavar="ZONE", help="As in Europe/London. At first, UTC.")] = None,
    mail: Annotated[
        str | None, Option(metavar="ADDRESSES", help="Who gets the report, and is told of failures.")
    ] = None,
    deliver: Annotated[
        str | None, Option(metavar="WHAT", help='A saved audience\'s name, "scores", or "nothing" to stop.')
    ] = None,
    to: Annotated[
        str | None, Option(metavar="CONNECTION/NAME", help="The table or file that it replaces.")
    ] = None,
    column: Annotated[
        list[str] | None, Option(metavar="NAME", help="What to deliver beside the ids. Repeatable.")
    ] = None,
) -> None:
    """Show or change when the dashboard refreshes a stored data set, and what is then delivered."""
    from sushi_dashboard.services import operating, store
    from sushi_dashboard.services.unattended import schedules

    if (deliver is None) != (to is None):
        raise SushiError("--deliver and --to go together, as in --deliver scores --to warehouse/scores.")
    with operating.acting_on(name) as dataset:
        plan = schedules.get_schedule(dataset.id)
        audiences = {work.id: work.name for work in store.list_work("audience", dataset.id)}
        if cron is not None or zone:
            schedules.set_times(dataset.id, plan.cron if cron is None else cron, zone or plan.zone)
        if mail is not None:
            schedules.set_recipients(dataset.id, mail)
        connection, _, target = (to or "").partition("/")
        if deliver == "nothing":
            schedules.remove_delivery(dataset.id, connection, target)
        elif deliver:
            audience = next((id for id, title in audiences.items() if title == deliver), None)
            if audience is None and deliver != "scores":
                raise SushiError(f"“{dataset.name}” has no saved audience “{deliver}”.")
            wanted = {
                "audience": audience,
                "connection": connection,
                "target": target,
                "columns": column or (),
            }
            schedules.add_delivery(dataset.id, schedules.Delivery(**wanted))
        plan = schedules.get_schedule(dataset.id)
    show_lines(
        plan.sentence(),
        *(f"{each.title(audiences)} to {each.target} in {each.connection}." for each in plan.deliveries),
        *(f"The report to {address}." for address in plan.recipients),
    )
