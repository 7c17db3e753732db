import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats as peer

from sushi import stats


@given(st.sampled_from([1, 7, 60, 5000, 200_000]), st.floats(0, 1), st.floats(0, 1), st.floats(-6, 6))
def test_fisher_matches_scipy(total, first_share, second_share, deviations):
    first, second = round(first_share * total), round(second_share * total)
    expected = first * second / total
    both = int(
        np.clip(expected + deviations * expected**0.5, max(first + second - total, 0), min(first, second))
    )
    ours = stats.fisher_above(both, first, second, total)[0]
    assert ours == pytest.approx(peer.hypergeom.sf(both - 1, total, second, first), rel=1e-6)


def test_holm_steps_down_and_never_falls():
    assert stats.holm(np.array([0.04, 0.01, 0.03, 0.9])) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_intervals_match_scipy():
    for hits, count in [(0, 20), (7, 20), (500, 500)]:
        wilson = peer.binomtest(hits, count).proportion_ci(method="wilson")
        assert stats.share_interval(hits, count) == pytest.approx(tuple(wilson))
    values = np.array([3.0, 8.0, 1.0, 9.0, 5.0])
    assert stats.mean_interval(values) == pytest.approx(
        tuple(peer.ttest_1samp(values, 0).confidence_interval()), rel=0.01
    )


def test_the_correction_counts_candidates_that_have_no_p_value():
    assert stats.significant([0.001, 0.02]).tolist() == [True, True]
    assert stats.significant([0.001, 0.02], tried=40).tolist() == [True, False]
    assert not stats.significant([0.001, 0.02], tried=1e30).any()
    assert stats.significant([]).tolist() == []


SPEND = {
    "normal": (lambda random, n: random.normal(5, 1, n), 5),
    "skewed": (lambda random, n: random.lognormal(0, 1, n), np.exp(0.5)),
    "very skewed": (lambda random, n: random.lognormal(0, 1.5, n), np.exp(1.125)),
    "mostly zeros": (
        lambda random, n: random.lognormal(0, 1, n) * (random.random(n) < 0.25),
        np.exp(0.5) / 4,
    ),
}


@pytest.mark.parametrize("n", [15, 50, 400])
@pytest.mark.parametrize("kind", SPEND)
def test_the_interval_of_a_mean_covers_on_spend(kind, n):
    random, (draw, mean) = np.random.default_rng(1), SPEND[kind]
    samples = np.array([draw(random, n) for _ in range(1000)])
    low, high = np.array([stats.mean_interval(sample) for sample in samples]).T
    assert np.mean((low <= mean) & (mean <= high)) >= 0.93
    # Any interval covers if it is wide enough.
    assert np.median(high - low) <= 3 * 2 * stats.Z_95 * np.concatenate(samples).std() / np.sqrt(n)


def test_the_interval_of_a_mean_covers_where_a_few_wholesalers_buy(shared):
    lines = pl.read_csv(shared / "online-retail" / "online_retail.csv.gz", infer_schema=False)
    amount = (pl.col("Quantity").cast(float) * pl.col("UnitPrice").cast(float)).sum()
    spend = lines.drop_nulls("CustomerID").group_by("CustomerID").agg(amount)["Quantity"].sort().to_numpy()
    for n in 15, 50, 150, 400:
        low, high = np.array([*map(stats.mean_interval, np.random.default_rng(4).choice(spend, (1000, n)))]).T
        assert np.mean((low <= spend.mean()) & (spend.mean() <= high)) >= 0.93


@pytest.mark.parametrize(("n", "m", "factor"), [(30, 30, 1.5), (450, 50, 1), (450, 50, 1.5), (20, 2000, 1)])
@pytest.mark.parametrize("kind", SPEND)
def test_the_interval_of_a_difference_covers_on_spend(kind, n, m, factor):
    random, (draw, mean) = np.random.default_rng(2), SPEND[kind]
    found = [stats.compare_means(factor * draw(random, n), draw(random, m)) for _ in range(600)]
    assert np.mean([each.low <= (factor - 1) * mean <= each.high for each in found]) >= 0.93
    assert all((each.p_value < stats.ALPHA) == (each.low > 0 or each.high < 0) for each in found)


def test_equal_groups_are_compared_as_welch_does():
    ours = np.random.default_rng(3).normal(0, 1, 40)
    welch = peer.ttest_ind(ours + 0.5, ours, equal_var=False)
    assert stats.compare_means(ours + 0.5, ours) == pytest.approx(
        (0.5, *welch.confidence_interval(), welch.pvalue)
    )


def test_means_without_spread_or_members():
    assert stats.compare_means(np.zeros(40), np.zeros(9)) == (0, 0, 0, 1)
    assert stats.compare_means(np.ones(40), np.zeros(9)).p_value < 1e-6
    assert stats.compare_means(np.ones(1), np.arange(9.0))[1:] == (-np.inf, np.inf, 1)
    assert stats.mean_interval(np.full(5, 2.0)) == (2, 2)


def test_shares_are_compared_as_in_newcombes_example():
    found = stats.compare_shares(56, 70, 48, 80)
    assert found[:3] == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)
    assert found.p_value == pytest.approx(2 * peer.fisher_exact([[56, 14], [48, 32]], "greater").pvalue)


@pytest.mark.parametrize(
    ("table", "close"),
    [
        ((1, 1, 95, 100), False),
        ((3, 3, 100, 100), False),
        ((0, 50, 0, 50), False),
        ((950, 1000, 95, 100), True),
    ],
)
def test_a_handful_is_never_about_the_same(table, close):
    hits, count, other_hits, other_count = table
    assert stats.surely_close(np.array([hits]), count, np.array([other_hits]), other_count)[0] == close
