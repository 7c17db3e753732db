"""The public names: the manual lists them all and truly, results show themselves, and types reach users."""

import html
import inspect
import pickle
import re
import subprocess
import sys
from pathlib import Path
from typing import get_args, get_type_hints

import numpy as np
import polars as pl
import pytest
import typer
from typer.testing import CliRunner

import sushi
from sushi.wording import notebook_table
from sushi_dashboard.command import app

ROOT = Path(__file__).resolve().parents[1]
LIBRARY = (ROOT / "docs/library.md").read_text()
CALLS = dict(re.findall(r"^\| `(\w+)\((.*?)\)` \|", LIBRARY, re.MULTILINE))
TYPES = dict(re.findall(r"^\| `([A-Z]\w+)` \|.*\|(.*)\|$", LIBRARY, re.MULTILINE))
RESULTS = re.findall(r"^\| `([A-Z]\w+)` \|", LIBRARY.partition("## Other types")[0], re.MULTILINE)


def test_the_manual_has_every_public_name_and_command():
    assert {*CALLS, *TYPES} == set(sushi.__all__)
    listed = re.findall(r"^\| `sushi ([\w-]+)", (ROOT / "docs/reference.md").read_text(), re.MULTILINE)
    assert set(listed) == set(typer.main.get_command(app).commands)


def test_help_stands_under_headings_and_is_not_cut_short():
    commands, options = (CliRunner().invoke(app, [*name, "--help"]).output for name in ([], ["scores"]))
    assert commands.index("To act:") < commands.index("goes-with") < commands.index("To study patterns:")
    assert "...\n" not in commands.partition("\n")[2]
    assert options.index("--days") < options.index("Which column holds what") < options.index("--customer")


def test_the_parameters_that_it_names_exist():
    for name, listed in CALLS.items():
        assert set(re.findall(r"\w+", listed)) <= set(inspect.signature(getattr(sushi, name)).parameters), (
            name
        )


def test_the_attributes_that_it_names_exist():
    for name, listed in TYPES.items():
        kind = getattr(sushi, name)
        for attribute, is_called in re.findall(r"`(\w+)(\(\))?`", listed):
            assert hasattr(kind, attribute) or attribute in kind.__annotations__, (name, attribute)
            assert callable(getattr(kind, attribute, None)) == bool(is_called), (name, attribute)


def test_calls_give_public_types_and_results_have_a_frame_and_a_table():
    for name in CALLS:
        returned = get_type_hints(getattr(sushi, name))["return"]
        for kind in get_args(returned) or [returned]:
            assert not kind.__module__.startswith("sushi") or kind.__name__ in {*RESULTS, "Audience"}, name
    for name in RESULTS:
        assert {"to_frame", "_repr_html_"} <= set(dir(getattr(sushi, name))), name


def test_a_data_set_is_a_frame_and_shows_no_ids():
    rows = {"who": ["ann", "ann", "bob", "cyd"], "product": ["tea", "jam", None, "tea"], "paid": [1, 2, 3, 4]}
    data = sushi.load(pl.DataFrame(rows), id="who", roles={"product": "product", "amount": "paid"})
    frame = data.to_frame().select("who", pl.col("items").list.sort(), data.revenue).sort("who")
    assert frame.rows() == [("ann", ["jam", "tea"], 3), ("bob", [], 3), ("cyd", ["tea"], 4)]
    assert "<table" in data._repr_html_() and "cyd" not in data._repr_html_()
    shown = sushi.mine(data, min_count=1)._repr_html_()
    assert shown.index("tea") < shown.index("jam")


def test_a_table_has_whole_names_and_says_what_it_leaves_out():
    name = "<b>A name that is a good deal longer than thirty letters"
    frame = pl.DataFrame(
        {"items": [[name, "tea"]] * 30, "revenue": 1234567.8, "share": 0.125, "margin": None}
    )
    shown = notebook_table("$1 or $2", frame)
    for text in (f"{html.escape(name)} + tea", ">1,234,568<", ">0.125<", "first 15 of 30 rows"):
        assert text in shown
    assert shown.count("<tr>") == 16 and "margin" not in shown


@pytest.fixture(scope="module")
def shop():
    return sushi.load("example:shop")


@pytest.mark.parametrize(
    ("slip", "answer"),
    [
        (
            lambda _: sushi.overview(pl.DataFrame()),
            "“data” takes a Dataset, not a DataFrame. Get .* sushi.load",
        ),
        (lambda shop: sushi.summarize(shop), "takes Itemsets, not a Dataset. Get that from sushi.mine"),
        (lambda shop: sushi.scores(shop, "responded"), "“days” takes a number, not 'responded'"),
        (lambda shop: sushi.customers(shop, "Baby"), "takes an Audience, not 'Baby'"),
        (lambda shop: sushi.profile(shop, sushi.personas(shop, k=1)[0]), r"Pass its \.audience"),
        (lambda shop: sushi.define_audience(shop, outcomes={"bought": "no"}), "True or False .*with 'no'"),
        (lambda shop: sushi.define_audience(shop, top=("Revenue", 9)), r"takes \(a number, text\)"),
        (lambda shop: sushi.customers(shop, sushi.Audience(), suppress=shop.to_frame()), "takes a list"),
        (lambda _: sushi.load("example:shop", date_order="DMY"), "takes 'dmy', 'mdy' or 'ymd'"),
        (lambda shop: sushi.bought(shop, "babyy"), "Did you mean “Buys: Baby”"),
        (lambda shop: sushi.load(shop), "Give a file's path"),
        (lambda shop: sushi.segments(shop, kind="stage").audience(9), "no segment “9”"),
    ],
)
def test_a_slip_gets_a_plain_answer(shop, slip, answer):
    with pytest.raises(sushi.SushiError, match=answer):
        slip(shop)


def test_one_name_or_audience_stands_for_a_list_of_one(shop):
    parents = sushi.bought(shop, "Baby", days=np.int64(90))
    assert sushi.customers(shop, parents, columns="email").columns == ["customer", "email"]
    assert sushi.define_audience(shop, among=parents) == sushi.define_audience(shop, among=[parents])
    assert "days=90" in repr(parents) and "spend" not in repr(parents)
    assert pickle.loads(pickle.dumps(sushi.bought)) is sushi.bought


def test_a_quarter_as_pandas_names_it_gives_a_report(shop, tmp_path):
    sushi.report(shop.by(period="2026Q3"), str(tmp_path / "report.html"), "The third quarter")
    assert "£105,132" in (tmp_path / "report.html").read_text()


def test_rules_take_a_threshold_and_lead_with_revenue_as_the_page_does(shop):
    found = sushi.rules(shop, 0.3, min_support="2%")
    assert found.to_frame().equals(sushi.rules(sushi.mine(shop, min_support="2%"), 0.3).to_frame())
    for rules in (found, sushi.goes_with(shop, "Pasta")):
        assert len(rules) > 2 and (np.diff(rules.extra_revenue) <= 0).all()


def test_a_rule_that_leads_to_a_trait_claims_no_revenue(shop):
    frame = sushi.rules(shop, 0.05, min_support="2%", all=True).to_frame()
    goods = pl.col("consequents").list.eval(pl.element().str.starts_with("Buys"))
    mixed = frame.filter(goods.list.any(), ~goods.list.all())
    assert len(mixed) and (mixed["extra_revenue"] == 0).all()
    assert (frame.filter(goods.list.all())["extra_revenue"] != 0).all()


def test_the_shop_knows_its_mailing(shop):
    named = sushi.campaign(shop, "autumn mailing", "held back", start="2026-09-14", cost=800)
    assert sushi.campaign(shop).sentences() == named.sentences()


def test_mypy_sees_the_types_from_outside(tmp_path):
    pytest.importorskip("mypy", reason="needs mypy, from the dev extra")
    program = (
        "import sushi\nreveal_type(sushi.mine(sushi.load('a.csv')).to_frame())\nsushi.overview('a.csv')\n"
    )
    (tmp_path / "program.py").write_text(program)
    command = [sys.executable, "-m", "mypy", "program.py"]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert 'Revealed type is "polars.dataframe.frame.DataFrame"' in said
    assert 'expected "Dataset"' in said and "Found 1 error" in said
