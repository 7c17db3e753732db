"""The report of an import: the items per level, what was blank or unmatched, and what was left out."""

from sushi.sources.report import sums
from sushi_dashboard.components.blocks import button, card, empty_state
from sushi_dashboard.components.markup import Node, tag
from sushi_dashboard.components.tables import Column, export_menu, table
from sushi_dashboard.pages.data.importing import Import
from sushi_dashboard.pages.data.state import DataState, page
from sushi_dashboard.pages.data.tabs.proposal import figures
from sushi_dashboard.pages.data.tabs.trees import levels_line
from sushi_dashboard.pages.data.work import Review

_COUNT = "{:,}".format


def tab(current: Import, state: DataState) -> Node:
    if not isinstance(review := current.result, Review):
        return empty_state("No report yet", "It appears once the files can be read as described.")
    address = f"/download/data/dataset.toml?draft={current.draft.id}"
    repeating = card(
        title="On the command line",
        note="Put this beside your files, and “sushi summarize dataset.toml” reads them in the same way.",
        actions=button("dataset.toml", "download", href=address, download=""),
    )
    return [
        figures(review),
        tag("div.columns", _levels(review), tag("div.stack", _left_out(review), _gaps(review), repeating)),
    ]


def _levels(review: Review) -> Node:
    rows = [
        {"name": feature.title, "feature": feature, "blanks": review.report.blanks.get(feature.name, 0)}
        for feature in review.features
    ]
    columns = [
        Column("Feature", "name"),
        Column("Traits per level", None, cell=lambda row: levels_line(review, row["feature"])),
        Column("Blank rows", "blanks", _COUNT),
    ]
    note = f"A blank is never a trait. Its {review.description.unit} still counts."
    return card(table(rows, columns, "Traits per level"), title="Traits", note=note)


def _left_out(review: Review) -> Node:
    if not review.report.left_out:
        return card(title="Rows left out", note="None.")
    rows = [
        {
            "file": part.files(),
            "reason": part.reason,
            "rows": len(part.rows),
            "worth": sums(part.money or {}),
            "first": ", ".join(map(str, part.places()["row"][:3])) + ", …" * (len(part.rows) > 3),
        }
        for part in review.report.left_out
    ]
    columns = [
        Column("File", "file"),
        Column("Reason", "reason"),
        Column("Rows", "rows", _COUNT),
        *[Column("Worth", "worth", str)] * any(part.money for part in review.report.left_out),
        Column("Such as", "first"),
    ]
    return card(
        table(rows, columns, "Rows left out"),
        title="Rows left out",
        note="The export lists every one, numbered as in a spreadsheet.",
        actions=export_menu(page, "rows-left-out"),
    )


def _gaps(review: Review) -> Node:
    title = "Values that could not be matched or read"
    if not review.report.gaps:
        return card(title=title, note="None.")
    return card(tag("ul.sentences", *(tag("li", gap.sentence()) for gap in review.report.gaps)), title=title)
