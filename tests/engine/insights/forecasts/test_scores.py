import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import roc_auc_score

import sushi
from sushi.cli.app import run
from sushi.insights.audiences.members import members
from sushi.insights.forecasts.backtest import Backtest, Ranking
from sushi.insights.forecasts.conditions import by_score
from sushi.insights.forecasts.scores import Question
from sushi.sales.membership import positions
from tests.engine.insights.forecasts.shops import day, loaded, shop_lines


@pytest.fixture(scope="module")
def lines():
    return shop_lines(customers=3000)


@pytest.fixture(scope="module")
def found(lines):
    return sushi.scores(loaded(lines), days=60)


def test_scores_come_true_on_later_days_and_the_backtest_says_so(lines, found):
    early, late = lines.filter(pl.col("day") < day(240)), lines.filter(pl.col("day") >= day(240))
    frame = sushi.scores(loaded(early), days=60).to_frame()
    bought = frame["customer"].is_in(late["customer"].implode())
    spent = late.filter(pl.col("customer").is_in(frame["customer"].implode())).select(
        pl.col("quantity").dot("price")
    )
    assert abs(frame["chance"].mean() - bought.mean()) < 0.03
    assert frame["expected_spend"].sum() == pytest.approx(spent.item(), rel=0.1)

    test = found.backtest
    assert (test.tested, test.actual) == (len(frame), pytest.approx(bought.mean()))
    assert test.predicted == pytest.approx(frame["chance"].mean())
    assert test.auc == pytest.approx(roc_auc_score(bought, frame["chance"]))
    assert test.auc > test.rival.auc > 0.7
    assert test.actual_spend == pytest.approx(spent.item())
    assert not found.cautions()


def test_nothing_after_a_periods_end_reaches_the_fit(lines):
    cut_short = loaded(lines.filter(pl.col("day") <= day(219)))
    seen_from = loaded(lines).by(period=f"{day(0)}..{day(219)}")
    assert_frame_equal(*(sushi.scores(data, 30).to_frame() for data in (cut_short, seen_from)))


def test_a_periods_scores_are_tested_on_customers_who_had_bought_as_lately(lines):
    test = sushi.scores(loaded(lines).by(period=f"{day(260)}..{day(299)}"), 60).backtest
    lately = set(lines.filter(pl.col("day").is_between(day(200), day(239)))["customer"])
    again = lately & set(lines.filter(pl.col("day") >= day(240))["customer"])
    assert (test.tested, test.actual) == (len(lately), pytest.approx(len(again) / len(lately)))


def test_reasons_and_value_at_risk_agree_with_a_plain_count(lines, found):
    plain = lines.group_by("customer").agg(
        ago=(day(299) - pl.max("day")).dt.total_days(),
        known=(day(299) - pl.min("day")).dt.total_days() + 1,
        visits=pl.n_unique("day"),
        spend=pl.col("quantity").dot("price"),
    )
    frame = found.to_frame().join(plain, on="customer", maintain_order="left")
    assert len(frame) == len(plain) and frame["chance"].is_sorted(descending=True)
    assert frame["days_since_purchase"].to_list() == frame["ago"].to_list()
    usual = frame["spend"] * 60 / frame["known"].clip(60)
    assert np.allclose(frame["value_at_risk"], usual * (1 - frame["chance"]))
    best, worst = frame.row(0, named=True), frame.row(-1, named=True)
    assert f"bought on {best['visits']} days" in best["raised_by"]
    assert f"{worst['ago']} days ago" in worst["lowered_by"]
    assert frame.select(pl.coalesce("raised_by", "lowered_by")).to_series().null_count() == 0


def test_a_mistyped_year_and_a_late_refund_do_not_make_everyone_lapse(lines, found):
    stray = lines.head(2).with_columns(
        order=-1, day=pl.Series([day(9000), day(330)]), quantity=pl.Series([1, -1])
    )
    assert sushi.scores(loaded(pl.concat([lines, stray], how="vertical_relaxed")), 60).as_of == found.as_of


def test_a_season_that_came_last_year_is_expected_again():
    lines = shop_lines(customers=2500, days=730)
    is_quiet = (pl.col("day").dt.month() < 11) & (pl.col("order") % 2 == 0)
    test = sushi.scores(loaded(lines.filter(~is_quiet)), 60).backtest
    assert abs(test.predicted - test.actual) < 0.04
    assert test.predicted_spend == pytest.approx(test.actual_spend, rel=0.15)


@pytest.mark.parametrize(
    ("rows", "days", "message"),
    [
        (pl.col("day") < day(100), 90, "Look ahead by at most 44 days"),
        (pl.col("customer").is_in(["c1", "c2", "c3", "c4", "c5", "c6"]), 30, "Too few customers"),
        (pl.col("day") == pl.min("day").over("customer"), 30, "Too few customers bought again"),
        (True, 0, "1 to 730 days"),
    ],
)
def test_too_little_to_go_by_predicts_nothing(lines, rows, days, message):
    with pytest.raises(sushi.SushiError, match=message):
        sushi.scores(loaded(lines.filter(rows)), days)


def test_the_curve_and_its_best_depth_are_those_of_a_plain_count():
    rng = np.random.default_rng(1)
    chance = rng.random(1000)
    yes = rng.random(1000) < chance
    assert Ranking.of(chance.round(1), yes).auc == pytest.approx(roc_auc_score(yes, chance.round(1)))
    profits = np.append(0, np.cumsum(10 * yes[np.argsort(-chance)] - 6))[::10]
    depth = Backtest.of(chance, yes, "", chance).depth(2000, cost=6, worth=10)
    assert (depth.profit, depth.profit_of_all) == pytest.approx((2 * profits.max(), 2 * profits[-1]))
    assert depth.customers == 20 * profits.argmax()
    assert Backtest.of(chance, yes, "", chance).depth(2000, cost=11, worth=10).customers == 0
    with pytest.raises(sushi.SushiError, match="must cost"):
        Backtest.of(chance, yes, "", chance).depth(10, float("nan"), 1)


def members_table(n=2000, informative=True, seed=2):
    rng = np.random.default_rng(seed)
    age, plan, town = (
        rng.integers(18, 80, n),
        rng.choice(["basic", "plus", "family"], n),
        rng.choice([*"ABCDEF"], n),
    )
    truth = 1 / (1 + np.exp(1 + informative * ((age - 50) / 30 - 1.5 * (plan == "basic"))))
    left = rng.random(n) < truth
    return pl.DataFrame(
        {
            "customer_id": [f"m{number}" for number in range(n)],
            "age": age,
            "plan": plan,
            "town": town,
            "exit_survey": np.where(left, "sent", "not sent"),
            "churned": pl.Series(np.where(left, "yes", "no")).scatter(np.arange(0, n, 5), None),
        }
    ), truth


def test_an_outcome_is_scored_where_it_is_blank_and_not_by_a_column_that_leaks():
    table, truth = members_table()
    found = sushi.scores(sushi.load(table), outcome="Churned")
    frame = table.with_columns(truth=truth).join(found.to_frame(), on="customer_id")
    blank = frame.filter(pl.col("churned").is_null())
    assert found.left_out == ("exit_survey",)
    assert len(blank) == blank["actual"].null_count() == 400 and found.backtest.tested == 1600
    assert (blank["chance"] - blank["truth"]).abs().mean() < 0.05
    likeliest = found.to_frame().row(0, named=True)
    assert "Plan: basic" in likeliest["raised_by"] and "Age: " in likeliest["raised_by"]


def test_noise_is_not_learnt_by_heart():
    tables = (members_table(informative=False, seed=seed)[0].drop("exit_survey") for seed in range(5))
    found = [sushi.scores(sushi.load(table)) for table in tables]
    assert np.mean([each.backtest.auc for each in found]) < 0.53
    assert all("no better than chance" in each.cautions()[0] for each in found)


def test_data_that_cannot_be_scored_says_why():
    with pytest.raises(sushi.SushiError, match="who bought and when"):
        sushi.scores(sushi.load("example:pizzeria"))
    with pytest.raises(sushi.SushiError, match="Too few to tell"):
        sushi.scores(sushi.load(members_table(50)[0]), outcome="churned")


def test_an_audience_takes_the_top_by_a_score(lines, found):
    people = loaded(lines).by("customer")
    audience = sushi.Audience.of(by_score(Question(60), "value_at_risk", top=25))
    again = sushi.Audience.model_validate_json(audience.model_dump_json())
    chosen = people.ids.gather(positions(members(people, again)))
    assert set(chosen) == set(found.to_frame().top_k(25, by="value_at_risk")["customer"])


def test_the_command_writes_the_table_and_says_how_deep_to_mail(lines, tmp_path, capsys):
    lines.write_csv(source := tmp_path / "orders.csv")
    with pytest.raises(SystemExit) as stop:
        run(
            [
                "scores",
                str(source),
                "--days",
                "30",
                "--contact-cost",
                "1",
                "--response-worth",
                "3",
                "--out",
                str(tmp_path / "s.csv"),
            ]
        )
    written = pl.read_csv(tmp_path / "s.csv")
    assert stop.value.code == 0 and written.columns[:3] == ["customer", "chance", "expected_spend"]
    assert len(written) == lines["customer"].n_unique()
    assert "Contact the likeliest" in capsys.readouterr().err
