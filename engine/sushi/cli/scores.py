"""sushi scores"""

from typing import Annotated

from typer import Option

from sushi.cli.lists import as_frame, released_rows
from sushi.cli.options import Out, Source, with_shared_options
from sushi.cli.output import say, show_table
from sushi.errors import SushiError
from sushi.wording import percent


@with_shared_options
def command(
    source: Source,
    days: Annotated[int | None, Option(metavar="N", help="Score buying within so many days (90).")] = None,
    outcome: Annotated[
        str | None, Option(metavar="COLUMN", help="Score this outcome instead, also where it is blank.")
    ] = None,
    afterwards: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Known only after the outcome: leave it out. Repeatable."),
    ] = None,
    beforehand: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Use it though it is suspiciously strong. Repeatable."),
    ] = None,
    contact_cost: Annotated[float | None, Option(metavar="AMOUNT", help="What one contact costs.")] = None,
    response_worth: Annotated[
        float | None, Option(metavar="AMOUNT", help="What one response brings.")
    ] = None,
    out: Out = None,
) -> None:
    """Give each customer a chance of buying again, or of an outcome, with its reasons."""
    from sushi.export.tables import write_table
    from sushi.insights.forecasts.scores import scores

    if (contact_cost is None) != (response_worth is None):
        raise SushiError("To tell how deep to mail, give both --contact-cost and --response-worth.")
    data = source.dataset()
    found = scores(data, days, outcome, afterwards=afterwards or (), beforehand=beforehand or ())
    say(
        found.sentence(),
        *(
            f"Left out {name}: it seems to be known only afterwards, or to say who was targeted. "
            f'To use it, add --beforehand "{name}".'
            for name in found.left_out
            if name not in (afterwards or ())
        ),
        *found.checks(),
    )
    if contact_cost is not None and response_worth is not None:
        say(found.advice(contact_cost, response_worth))
    rows = released_rows(data, found.batches(), "Scores")
    if out:
        write_table(rows, out)
    else:
        amounts = dict.fromkeys(("expected_spend", "value_at_risk"), "{:,.2f}".format)
        show_table(as_frame(rows), {"chance": percent, **amounts})
