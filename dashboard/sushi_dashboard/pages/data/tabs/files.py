"""The first rows of a file as they are read, and all that can be said about how to read and join it."""

import polars as pl

from sushi.inference.choices import SHEET
from sushi.schema.description import FileSpec
from sushi.sources.reading import Preview
from sushi_dashboard.components.blocks import card, notice
from sushi_dashboard.components.controls import select
from sushi_dashboard.components.markup import Node, tag
from sushi_dashboard.components.tables import Column, table
from sushi_dashboard.pages.data import work
from sushi_dashboard.pages.data.forms import choice, entry, form, uploader
from sushi_dashboard.pages.data.importing import Import
from sushi_dashboard.pages.data.state import DataState
from sushi_dashboard.pages.data.tabs import joins
from sushi_dashboard.pages.data.tabs.proposal import shape_form
from sushi_dashboard.services import jobs
from sushi_dashboard.services.waiting import wait

_ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "mac-roman": "Mac Roman",
    "cp932": "Japanese",
    "gb18030": "Simplified Chinese",
    "big5": "Traditional Chinese",
    "cp949": "Korean",
}
_SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Space", " - ": "Dash"}
_DECIMALS = {".": "Point (1,234.5)", ",": "Comma (1.234,5)"}
_DATE_ORDERS = {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}
_COLUMNS_SHOWN, _CHARACTERS_SHOWN = 100, 200


def open_file(current: Import, state: DataState) -> tuple[str, Node]:
    """The file that is being looked at, and the control that picks another."""
    main = current.description.main_file if current.description else None
    usual = main if main in current.tables else current.tables[0]
    picker = select(
        state, "file", "File", {name: name for name in current.tables}, usual, className="file-picker"
    )
    return state.file if state.file in current.tables else usual, picker if len(current.tables) > 1 else None


def tab(current: Import, state: DataState) -> Node:
    file, picker = open_file(current, state)
    shown = wait(jobs.run, work.first_rows, current.draft, file, current.reading(file))
    is_read = isinstance(shown, Preview)
    reading = _reading(file, current.chosen_reading(file), shown if isinstance(shown, Preview) else None)
    return card(
        tag("div.row.bottom", reading, None if current.description else shape_form(current)),
        joins.form_for(current, file),
        _rows(shown)
        if isinstance(shown, Preview)
        else None
        if shown == current.result
        else notice(shown.message, "error"),
        title=f"The first rows of {file}" if is_read else f"How to read {file}",
        note="If they do not look as they do in your spreadsheet, say how the file is written."
        if is_read
        else None,
        actions=[picker, uploader("Replace", current.draft.id, replaces=file.partition(SHEET)[0])],
    )


def _reading(file: str, chosen: FileSpec, shown: Preview | None) -> Node:
    found = shown.spec if shown else chosen

    def override(key: str, label: str, options: dict[str, str]) -> Node:
        given, seen = getattr(chosen, key), getattr(found, key)
        seen = seen.removesuffix("-sig") if key == "encoding" and seen else seen
        automatic = f"Automatic ({options.get(seen, seen)})" if seen and not given else "Automatic"
        return choice(
            key,
            label,
            {"": automatic} | options | ({given: options.get(given, given)} if given else {}),
            given or "",
        )

    is_text = found.format in (None, "csv", "baskets")
    header = entry(
        "header_row",
        "Header row (0 for none)",
        chosen.header_row,
        type="number",
        min=0,
        placeholder=f"Automatic ({found.header_row})" if found.header_row is not None else "Automatic",
    )
    return form(
        "set_reading",
        override("sheet", "Sheet", {sheet: sheet for sheet in shown.sheets})
        if shown and shown.sheets and SHEET not in file
        else None,
        override("encoding", "Encoding", _ENCODINGS) if is_text else None,
        override("separator", "Separator", _SEPARATORS) if is_text else None,
        header if found.format != "parquet" else None,
        override("decimal", "Decimal mark", _DECIMALS),
        override("date_order", "Date order", _DATE_ORDERS),
        live=True,
        file=file,
    )


def _rows(shown: Preview) -> Node:
    frame = shown.frame.select(pl.all().fill_null("").str.slice(0, _CHARACTERS_SHOWN))
    columns = [Column(name, name) for name in frame.columns]
    rest = len(columns) - _COLUMNS_SHOWN
    return [
        tag("div.preview", table(frame.to_dicts(), columns[:_COLUMNS_SHOWN], "First rows"), tabIndex=0),
        tag("p.hint", f"And {rest:,} more columns.") if rest > 0 else None,
    ]
