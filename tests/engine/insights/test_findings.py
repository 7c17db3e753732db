"""The findings, and the report that is made of them."""

import re
from dataclasses import replace
from html import unescape

import numpy as np
import polars as pl
import pytest

import sushi
from sushi.cli.app import run
from sushi.errors import SushiError
from sushi.examples.mall import MALL, mall_tables
from sushi.export.report.page import report_html
from sushi.export.report.pins import Pin
from sushi.insights.audiences.members import audience_size
from sushi.insights.changes.news import news_of
from sushi.insights.findings.headlines import headlines
from sushi.sales.build import build_dataset
from tests.engine.insights.described import described
from tests.made_up import from_baskets


def text_of(page):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", page.partition("<body>")[2])).split())


@pytest.fixture(scope="module")
def shop():
    """Tea and jam go together, sofas lose money, and a few customers bring most of the sales."""
    rng, lines = np.random.default_rng(0), []
    for customer in range(1000):
        goods = {*rng.choice(["rice", "oil", "soap", "salt", "sofa"], 2)}
        goods |= (
            {"<b>tea</b>", "=jam & {{ 7*7 }}"}
            if customer < 150
            else {"<b>tea</b>"}
            if customer < 200
            else set()
        )
        sales = (10_000 if customer % 10 == 0 else 100) / len(goods)
        lines += [
            (f"id{customer}", good, sales, -rng.uniform(50, 70) if good == "sofa" else 10, 1)
            for good in goods
        ]
    frame = pl.DataFrame(
        [*lines, ("id0", "oil", 5.0, 5.0, -1)], ["id", "buys", "sales", "profit", "units"], orient="row"
    )
    toml = """id = "id"
        measures = {sales.column = "sales", units.column = "units", profit.column = "profit"}
        filters = [{column = "units", above = 0, reason = "returned"}]"""
    return described(toml, frame, ["buys"])


def test_the_headlines_state_what_was_put_in(shop):
    findings = sushi.findings(shop)
    assert [found.name for found in findings.outcomes] == ["sales", "profit"]
    lines = {line.title: line for line in headlines(findings)}
    assert findings.concentration.top_tenth == pytest.approx(1_000_000 / 1_090_000)
    assert lines["The top tenth"].figure == "92%"
    pair = lines["Goes together"]
    assert (pair.figure, audience_size(shop, pair.audience)) == ("75%", 50)
    assert "5.0 times as likely: 15% of all" in pair.detail
    assert "sofa" in lines["Negative profit"].claim


def test_the_report_stands_alone_and_states_its_basis(shop):
    page = report_html(sushi.findings(shop), "<script>alert(1)</script>")
    assert not re.search(r"<(script|img|iframe)\b|<b>tea|https?:|url\(|\bid\d", page)
    assert page.count("<svg") > 3
    text = text_of(page)
    for expected in (
        "<script>alert(1)</script>",
        "<b>tea</b>",
        "=jam & {{ 7*7 }}",
        "1,000 customers",
        "Only rows where units is above 0.",
        "Left out 1 row of table: returned.",
        "Up to 10 personas",
    ):
        assert expected in text


def test_the_mall_leaves_out_what_is_known_only_afterwards():
    mall = build_dataset(MALL.description, mall_tables(customers=3000))
    assert "Left out as known only afterwards: voucher." in text_of(report_html(sushi.findings(mall)))
    assert (
        "Voucher"
        in sushi.findings(mall, outcomes=["responded"], beforehand=["voucher"]).outcomes[0].groups[0].label
    )
    with pytest.raises(SushiError, match="no “churned”"):
        sushi.findings(mall, outcomes=["churned"])


def test_data_with_little_to_say_still_gives_a_report():
    assert "No persona stands out" in text_of(report_html(sushi.findings(from_baskets("tea"))))
    frame = pl.DataFrame({"town": ["Ayr", "Ayr", "Bath"] * 40, "won": "no"})
    text = text_of(report_html(sushi.findings(described('outcomes.won.column = "won"', frame, ["town"]))))
    assert "“won” is no for every customer" in text
    assert "What is commonest Trait Customers Share Ayr 80 67%" in text


def test_the_command_writes_the_page_and_refuses_other_files(tmp_path, capsys):
    for name, status in (("report.pdf", 2), ("report.html", 0)):
        with pytest.raises(SystemExit) as ended:
            run(["report", "example:pizzeria", "--out", str(tmp_path / name), "--title", "Toppings"])
        assert ended.value.code == status
    assert "must end in .html" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]
    text = text_of((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert text.startswith("Toppings Pizzeria · 1,156 pizzas")
    assert "Galbrun" in text


def test_a_group_makes_one_headline_and_the_top_tenth_is_of_customers():
    rng, order = np.random.default_rng(1), np.arange(2000)
    is_big = order % 500 < 50
    sales = np.where(is_big, 900, 100) + rng.uniform(-1, 1, 2000)
    frame = pl.DataFrame({"Customer ID": order % 500, "plan": np.where(is_big, "gold", "basic")})
    frame = frame.with_columns(sales=sales, profit=sales - 100)
    toml = 'sales.customer = "Customer ID"\nmeasures = {sales.column = "sales", profit.column = "profit"}'
    data = replace(described(toml, frame, ["plan"]), unit="order")
    findings = sushi.findings(data)
    assert [found.groups[0].label for found in findings.outcomes] == ["gold", "gold"]
    lines = {line.title: line for line in headlines(findings)}
    assert "High sales" in lines and "High profit" not in lines
    tenth = lines["The top tenth"]
    assert (tenth.figure, tenth.claim) == (
        "50%",
        "of the customers’ sales comes from the top 50, a tenth of them",
    )
    assert not len(findings.personas) and audience_size(data, findings.groups[0]) == 200


def test_two_colours_of_one_product_come_after_other_pairs():
    baskets = [["red alarm clock", "green alarm clock"]] * 200 + [["tea", "jam"]] * 50
    baskets += [[good] for good in ("red alarm clock", "green alarm clock", "tea", "jam")] * 10 + [
        ["oil"]
    ] * 700
    frame = pl.DataFrame({"buys": baskets}).with_row_index("id").explode("buys", empty_as_null=True)
    pairs = sushi.findings(described('id = "id"', frame, ["buys"])).pairings
    assert [{pair.first.name, pair.second.name} for pair in pairs] == [{"tea", "jam"}, set(baskets[0])]


def test_the_month_of_a_call_makes_no_persona_unless_asked():
    rng = np.random.default_rng(2)
    columns = {name: rng.choice(["x", "y", "z"], 900) for name in "abcdef"}
    frame = pl.DataFrame(columns | {"month": np.where(columns["a"] == "x", "May", "June")})
    data = described("", frame, frame.columns)
    assert not len(sushi.personas(data))
    assert "Not used as traits: month." in text_of(report_html(sushi.findings(data)))
    assert "Month: May" in sushi.personas(data, calendar=True)[0].traits
    assert len(sushi.personas(described("", frame, ["a", "b", "month"])))


def test_what_gives_the_outcome_away_makes_no_persona():
    rng = np.random.default_rng(3)
    won = rng.random(1000) < 0.2
    plan = np.where(rng.random(1000) < np.where(won, 0.6, 0.3), "gold", "basic")
    frame = pl.DataFrame({"won": won, "gift": np.where(won, "sent", "not sent"), "plan": plan})
    data = described('outcomes.won.column = "won"', frame, ["gift", "plan"])
    assert (len(sushi.personas(data)), sushi.personas(data).afterwards) == (0, ("gift",))
    assert "Gift: sent" in sushi.personas(data, beforehand=["gift"])[0].traits
    assert len(sushi.findings(data, beforehand=["gift"]).personas)


def test_pins_come_first_and_once_and_a_dropped_finding_goes(shop):
    findings = sushi.findings(shop)
    first, second, third, *_ = map(Pin.of, headlines(findings))
    chart = Pin(title="Sales", picture="data:image/png;base64,AAAA", comment="<i>See</i> March")
    page = report_html(findings, pins=[chart, third.changed(comment="Mine")], dropped=[second.key])
    text = text_of(page)
    assert (
        text.index("<i>See</i> March")
        < text.index(third.claim)
        < text.index("Mine")
        < text.index(first.claim)
    )
    assert (text.count(third.claim), second.claim in text) == (1, False)
    assert '<img src="data:image/png;base64,AAAA"' in page
    with pytest.raises(SushiError, match="picture"):
        Pin(title="Sales", picture="chart.png")


def test_the_report_opens_with_the_totals_and_counts_customers(tmp_path, capsys):
    data = sushi.load("example:shop").by(period="2025-Q2")
    totals, text = sushi.overview(data), text_of(report_html(sushi.findings(data), news=news_of(data)))
    opening = [
        "Q2 2025: main findings",
        totals.money(totals.revenue),
        "Net revenue by month",
        "May 2025",
        "in Q2 2025 against Q1 2025",
        "What to do",
        "Who the customers are",
    ]
    assert sorted(opening, key=text.index) == opening
    assert f"of the {totals.customers:,} customers" in text and "Only Q2 2025." in text
    with pytest.raises(SushiError, match="no customers in 2031"):
        sushi.findings(data.by(period="2031"))
    for options, unit in (([], "customer"), (["--by", "order"], "order")):
        with pytest.raises(SystemExit):
            run(["personas", "example:shop", "--period", "2025-Q2", "--k", "1", *options])
        said = capsys.readouterr().err
        assert f"{len(data.by(unit)):,} {unit}s" in said and ("favourites" in said) == (unit == "customer")
