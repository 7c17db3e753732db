"""A few made-up orders in the shape of each known export, with totals that can be added by eye."""

import re
from pathlib import Path

import polars as pl
import pytest

import sushi
from sushi.inference.platforms import known_exports

# The orders, customers and net revenue of each file in exports/.
TOTALS = {
    "Shopify's order export": (3, 2, 47),
    "WooCommerce's order export": (2, 2, 55),
    "WooCommerce's orders report": (2, 1, 45),
    "Stripe's payments export": (2, 2, 18),
    "Square's item details": (2, 1, 29),
    "Square's transactions": (2, 1, 44),
    "Etsy's sold order items": (2, 2, 47),
    "Etsy's sold orders": (2, 1, 55),
    "Amazon's report of all orders": (2, None, 29),
    "Amazon's order report": (1, 1, 30),
}


def file_of(name):
    return Path(__file__).parent / "exports" / (re.sub(r"\W+", "-", name.lower().replace("'s", "")) + ".csv")


@pytest.mark.parametrize("name", [export.name for export in known_exports()])
def test_a_known_export_needs_no_correction(name):
    data = sushi.load(file_of(name))
    found, notes = sushi.overview(data), data.report.notes()
    assert f"{file_of(name).name} has the columns of {name}." in notes
    assert (found.orders, found.customers, found.revenue) == TOTALS[name]
    assert not any(note.startswith("Check") for note in notes)
    assert not any("Xia" in value or "pending" in value for value in data.catalog.values)


def test_an_orders_total_is_shared_among_its_lines():
    lines = sushi.load(file_of("Shopify's order export")).sales.lines
    assert lines.amount[:2].tolist() == pytest.approx([27 * 10 / 30, 27 * 20 / 30])


def test_a_status_in_unknown_words_under_an_unknown_heading_is_asked_about():
    def load(**roles):
        lines = [
            (f"A{n // 2}", ["chai", "mkate", "wali"][n % 3], 2.5, "imelipwa" if n % 20 > 1 else "imeghairiwa")
            for n in range(200)
        ]
        frame = pl.DataFrame(lines, ["order", "product", "amount", "hali"], orient="row")
        data = sushi.load(frame, roles=roles)
        return [note for note in data.report.notes() if note.startswith("Check")], sushi.overview(
            data
        ).revenue

    (question,), revenue = load()
    assert "--status hali" in question and revenue == 500
    assert "--unpaid imeghairiwa" in load(status="hali")[0][0]
    assert load(status="hali", unpaid="imeghairiwa") == ([], 450) and load(status="") == ([], 500)
