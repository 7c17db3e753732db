"""sushi report"""

from pathlib import Path
from typing import Annotated

from typer import Option

from sushi.cli.options import Mining, with_shared_options
from sushi.cli.output import say
from sushi.cli.personas import Beforehand, Branch, Calendar, Count, Without, prepare


@with_shared_options
def command(
    mining: Mining,
    out: Annotated[Path, Option(metavar="FILE", help="The .html file to write.")],
    title: Annotated[str, Option(metavar="TEXT", help="By default, made from the data set's name.")] = "",
    k: Count = 10,
    branch: Branch = None,
    without: Without = None,
    calendar: Calendar = False,
    outcome: Annotated[
        list[str] | None, Option(metavar="NAME", help="An outcome, measure or item to explain. Repeatable.")
    ] = None,
    afterwards: Annotated[
        list[str] | None, Option(metavar="FEATURE", help="Known only after the outcome. Repeatable.")
    ] = None,
    beforehand: Beforehand = None,
) -> None:
    """Write the main findings as one HTML page that prints well."""
    from sushi.examples import EXAMPLES
    from sushi.export.report.page import checked_report_path, write_report
    from sushi.insights.changes.news import news_of
    from sushi.insights.findings.findings import FindingsSettings, find_findings
    from sushi.insights.personas.finding import described_by, find_personas

    checked_report_path(out)
    data = described_by(mining.dataset(), mining.favourites is not False)
    personas, itemsets = prepare(mining, data, branch, without, k=k, calendar=calendar)
    settings = FindingsSettings(
        personas=personas,
        targets=tuple(outcome or ()),
        afterwards=tuple(afterwards or ()),
        beforehand=tuple(beforehand or ()),
    )
    notes = {f"example:{name}": example.note for name, example in EXAMPLES.items()}
    write_report(
        find_findings(data, settings, find_personas(data, settings.for_personas(), itemsets)),
        out,
        title,
        notes.get(mining.source, ""),
        news_of(data),
    )
    say(f"Wrote {out}.")
