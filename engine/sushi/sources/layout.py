"""Where the table is in a file: its separator, its header under any title, and the rows that are no data."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from itertools import islice

from sushi.errors import SushiError
from sushi.sources.text import folded, trimmed
from sushi.wording import first_few

Row = list[str]

HEAD_ROWS = 200
EMPTY, TOTALS, NOTE, UNITS = "empty", "totals", "a note below the table", "units below the header"

_SEPARATORS = ("\t", ";", ",", "|")
_REMARK = re.compile(r"#|```|sep=")
TOTAL = re.compile(
    r"(grand |sub-?|overall )?totals?( général| general)?|sum|summe|gesamt\w*|totaal|totale", re.I
)
FIGURE = re.compile(r"\W*\d[\d\W]*")
_UNIT = re.compile(r"\(\D*\)|\[\D*\]|[$€£¥%]|USD|EUR|GBP|k?g|m?l|pcs|units|years|days")

# A cell may hold a long review; the module's default stops at 128 kB.
csv.field_size_limit(1 << 24)


def split_rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """Spaces stand for any run of at least so many, or a tab. Only single characters else know quotes."""
    if not separator.strip(" "):
        gap = re.compile(rf"[ \t]{{{len(separator)},}}|\t")
        return (gap.split(bare) if (bare := line.strip(" \t\r\n")) else [] for line in lines)
    if len(separator) > 1:
        return (line.rstrip("\r\n").split(separator) for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def head_rows(text: str, separator: str, limit: int | None = HEAD_ROWS) -> list[Row]:
    rows = split_rows(io.StringIO(text, newline=""), separator)
    return [[trimmed(cell) for cell in row] for row in islice(rows, limit)]


def find_separator(text: str, wanted: Sequence[str]) -> str:
    """The one under which a row names the wanted columns, and most rows are equally long."""

    def fit(separator: str) -> tuple[int, int, int]:
        rows = [row for row in head_rows(text, separator, 100) if any(row) and not _is_remark(row)]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        width, count = max(widths.items(), key=lambda entry: entry[::-1], default=(1, 0))
        if rows and len(rows[0]) == 1 and count < 0.6 * len(rows) and count < len(rows) - 3:
            width, count = 1, 0  # One column, in which a few values hold this character.
        header = max(rows, key=lambda row: _named(row, wanted), default=[])
        named = _named(header, wanted)
        return (named, 0, 1) if named and len(header) == 1 else (named, count, width)

    present = [separator for separator in _SEPARATORS if separator in text[:50_000]]
    aligned = [spaces for spaces in ("  ", " ") if _is_aligned(text, spaces)]
    return max(dict.fromkeys(["\t", *present, *aligned]), key=fit)


def _is_aligned(text: str, spaces: str) -> bool:
    """As a program prints a table: equally many cells in each row, and a word above a column of figures."""
    rows = [row for row in head_rows(text, spaces, 100) if row and not _is_remark(row)]
    if len(rows) < 3 or len({len(row) for row in rows}) > 1 or re.search("[\t;,|]", "".join(rows[0])):
        return False
    has_figures = any(all(map(FIGURE.fullmatch, cells[1:])) for cells in zip(*rows, strict=True))
    return has_figures and not any(map(FIGURE.fullmatch, rows[0]))


def find_basket_separator(text: str) -> str:
    """Baskets differ in length, so it is the one that most lines hold; failing that, spaces."""
    lines = text.splitlines()[:2000]
    uses = {separator: sum(separator in line for line in lines) for separator in _SEPARATORS}
    return max(uses, key=uses.__getitem__) if any(uses.values()) else " "


def find_header(rows: list[Row], wanted: Sequence[str]) -> int:
    """The header's row, from 1: the one that names the wanted columns, else the first mostly filled one."""
    named = [_named(row, wanted) for row in rows]
    if any(named):
        return named.index(max(named)) + 1
    filled = {n: sum(map(bool, row)) for n, row in enumerate(rows) if any(row) and not _is_remark(row)}
    usual = sorted(filled.values())[len(filled) * 3 // 4] if filled else 0
    for number, count in filled.items():
        is_title = usual == 1 and number + 1 not in filled and len(filled) > 2 and number == min(filled)
        # A frame's index is saved under a blank name.
        if count + (not rows[number][0]) >= 0.75 * usual and not is_title:
            return number + 1
    return 1


def column_names(header: Row, width: int) -> list[str]:
    """Unique and never blank."""
    names: dict[str, None] = {}
    for position in range(width):
        base = " ".join(header[position].split()) if position < len(header) else ""
        name = base = base or unnamed(position)
        copy = 1
        while name in names:
            name = f"{base} ({(copy := copy + 1)})"
        names[name] = None
    return list(names)


def unnamed(position: int) -> str:
    return f"column {position + 1}"


def find_column(name: str, names: Sequence[str]) -> str | None:
    """The column that `name` means, allowing for letter case and spacing."""
    alike = [name] if name in names else [other for other in names if folded(other) == folded(name)]
    return alike[0] if len(alike) == 1 else None


def missing_column(file: str, name: str, names: Sequence[str]) -> SushiError:
    listed = first_few([other[:40] for other in names], 15)
    close = get_close_matches(name, names, 1, 0.7)
    hint = f"Did you mean “{close[0]}”?" if close else f"Its columns are {listed}."
    return SushiError(f"{file} has no column “{name}”. {hint}")


def opening_rows(rows: list[Row]) -> dict[int, str]:
    """The first row below the header, if it is no data, with the reason."""
    if len(rows) < 2:
        return {}
    pairs = [(cell, below) for cell, below in zip(rows[0], rows[1], strict=False) if cell not in ("", "-")]
    if pairs and all(_UNIT.fullmatch(cell) and FIGURE.match(below) for cell, below in pairs):
        return {0: UNITS}
    return {0: TOTALS} if _is_totals(rows[0], rows[1:]) else {}


def closing_rows(rows: list[Row]) -> dict[int, str]:
    """Which of the file's last rows are no data, counted from the end (-1), with the reason."""
    closing: dict[int, str] = {}
    notes: dict[int, str] = {}
    is_wide = any(sum(map(bool, row)) > 1 for row in rows)
    for back in range(-1, -len(rows) - 1, -1):
        row = rows[back]
        if not any(row) or _is_totals(row, rows[:back]):
            # Lone sentences are notes only where something sets them off from the table.
            closing |= notes | {back: TOTALS if any(row) else EMPTY}
        elif row[0] == "```":
            closing[back] = NOTE
        elif is_wide and " " in row[0] and not any(row[1:]) and len(notes) < 5:
            notes[back] = NOTE
        else:
            break
    return closing


def sign_of_a_cut(rows: list[Row], width: int) -> str | None:
    """What shows that the last of these rows, which ends without a line break, is incomplete."""
    *others, last = rows
    if len(last) < width == len(others[-1]):
        return f"its last row has {len(last)} of {width} cells"
    seen, cell = Counter(row[-1] for row in others if len(row) == width), last[-1]
    if len(last) != width or seen.total() < 20 or cell in seen:
        return None
    # A new value is no surprise in a column where many stand only once.
    are_familiar = sum(count == 1 for count in seen.values()) <= seen.total() / 100
    is_stump = are_familiar and any(value.startswith(cell) for value in seen)
    # Dates and codes differ in their digits alone.
    form, *other_forms = {re.sub(r"\d", "0", value) for value in seen}
    is_short = not other_forms and 0 < len(cell) < len(form) > 7 and form.startswith(re.sub(r"\d", "0", cell))
    return f"its last cell, “{cell[:60]}”, is only the start of a value" if is_stump or is_short else None


def _is_totals(row: Row, others: list[Row]) -> bool:
    """A label such as "Total" leads figures and blanks, and is no value of the other rows."""
    words = [(n, cell) for n, cell in enumerate(row) if cell and not FIGURE.fullmatch(cell)]
    if len(words) != 1 or not TOTAL.fullmatch(words[0][1].rstrip(": ")):
        return False
    position, label = words[0]
    is_value = any(other[position : position + 1] == [label] for other in others)
    return label.lower() == "grand total" or not (any(row[:position]) or is_value)


def _is_remark(row: Row) -> bool:
    return bool(_REMARK.match(row[0])) and not any(row[1:])


def _named(row: Row, wanted: Sequence[str]) -> int:
    return len(set(map(folded, wanted)).intersection(map(folded, row))) if wanted else 0
