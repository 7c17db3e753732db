"""`sushi.report`."""

from collections.abc import Sequence
from pathlib import Path

from sushi.export.report.page import checked_report_path, write_report
from sushi.insights.changes.news import news_of
from sushi.insights.findings.findings import findings
from sushi.sales.dataset import Dataset


def report(
    data: Dataset,
    target: str | Path,
    title: str = "",
    *,
    outcomes: Sequence[str] = (),
    afterwards: Sequence[str] = (),
    beforehand: Sequence[str] = (),
) -> None:
    """Write the totals, the main changes and the `findings` as one HTML page that prints well."""
    path = checked_report_path(Path(target))
    found = findings(data, outcomes=outcomes, afterwards=afterwards, beforehand=beforehand)
    write_report(found, path, title, news=news_of(data))
