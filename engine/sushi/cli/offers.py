"""sushi offers"""

from typing import Annotated

from typer import Option

from sushi.cli.lists import as_frame, released_rows
from sushi.cli.options import Out, Source, with_shared_options
from sushi.cli.output import say, show_lines, show_table
from sushi.wording import percent


@with_shared_options
def command(
    source: Source,
    k: Annotated[int, Option("--k", help="The number of offers for each.")] = 3,
    days: Annotated[int | None, Option(metavar="N", help="For buying within so many days (60).")] = None,
    again: Annotated[
        bool, Option("--again", help="What they are due to buy again, not what is new.")
    ] = False,
    level: Annotated[
        str | None, Option(metavar="NAME", help="What to offer, if not the finest level.")
    ] = None,
    without: Annotated[
        list[str] | None, Option(metavar="ITEM", help="Never offer this, or what is under it. Repeatable.")
    ] = None,
    min_count: Annotated[
        int | None, Option(metavar="N", min=1, help="How often a rule must have held.")
    ] = None,
    score: Annotated[bool, Option("--score", help="Test the offers against the most popular.")] = False,
    out: Out = None,
) -> None:
    """Choose the best next offers for everyone, each with its chance and the rule behind it."""
    from sushi.export.tables import write_table
    from sushi.insights.forecasts.offering import offers
    from sushi.insights.forecasts.offers import Offers
    from sushi.insights.rules.scoring import score_offers

    data = source.dataset()
    found = offers(data, k, days, again, level=level, without=without or (), min_count=min_count)
    if isinstance(found, Offers):
        say(found.sentence())
        (show_lines if score else say)(found.test.sentence())
    else:
        say(*filter(None, [found.note]))
        if score:
            show_lines(score_offers(data, k, level, min_count).sentence())
    if score and not out:
        return
    rows = released_rows(data, found.batches(), "Offers")
    if out:
        write_table(rows, out)
    else:
        show_table(
            as_frame(rows),
            dict.fromkeys(("chance", "confidence", "chance_if_back"), percent) | {"value": "{:,.2f}".format},
        )
