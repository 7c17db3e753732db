"""sushi segments"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from sushi.cli.lists import as_frame, released_rows
from sushi.cli.options import Out, Source, with_shared_options
from sushi.cli.output import say, show_table, write_result
from sushi.errors import SushiError
from sushi.wording import percent


@with_shared_options
def command(
    source: Source,
    k: Annotated[int, Option("--k", help="How many tastes to find.")] = 10,
    kind: Annotated[
        Literal["taste", "stage"] | None,
        Option(help="By what they buy, or as new, active, at risk, lapsed and won back."),
    ] = None,
    level: Annotated[str | None, Option(metavar="NAME", help="The level of goods that tells tastes.")] = None,
    save: Annotated[Path | None, Option(metavar="FILE", help="Store the segmentation, as JSON.")] = None,
    using: Annotated[
        Path | None, Option(metavar="FILE", help="Assign the customers to a stored segmentation.")
    ] = None,
    out: Out = None,
) -> None:
    """Put each customer in exactly one segment. --out writes the list of customers."""
    from sushi.insights.segments.segments import segments

    if out and out.resolve() in [path.resolve() for path in (save, using) if path]:
        raise SushiError(f"{out} is the segmentation's file and would be lost. Write the list to another.")
    data = source.dataset()
    found = segments(data, k, kind=kind, level=level, using=using)
    if save:
        if found.segmentation is None:
            raise SushiError("Only tastes are stored. Stages follow from the dates, each time anew.")
        found.segmentation.save(save)
    say(found.sentence(), *found.remarks())
    if out:
        rows = as_frame(released_rows(data, found.to_frame(), "Segments"))
        write_result(out, rows, lambda: found.to_document() | {"customers": rows.to_dicts()})
        return
    known = [column for column in found.summary() if column.count()]
    formats = {"share": percent, "revenue_share": percent, "revenue": "{:,.2f}".format}
    show_table(found.summary().select(known), formats)
