"""Every test and interval, and the one policy for many tests.

**The policy.** A list of findings may hold a false one in at most 1 of 20 data sets, counting all that could
have been reported and not only what passed a filter. So pass the p-values of a list through `significant`,
with `tried` if there were more candidates than p-values. Where candidates cannot be counted, as in a search,
choose on one half of the customers and test on the other.

    share_interval(hits, count)                  a rate
    mean_interval(values)                        an average, also of spend
    compare_shares(hits, count, other_hits, …)   the difference of two rates, its interval and its p-value
    compare_means(ours, theirs)                  the same for two averages
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sushi.compiled.arrays import Counts, Flags, Floats
from sushi.compiled.jit import helper, kernel

ALPHA = 0.05
Z_95 = 1.959963984540054
CLOSE = 1.25
"""Two figures whose ratio is surely below this are about the same."""
TAIL_VALUES, TAIL_STRETCH = 8, 31
"""See `_upper_end`. Set by simulation, as the least that covers on 15 to 500 lognormal and real amounts."""


class Comparison(NamedTuple):
    """Ours less theirs, with its 95% interval. The p-value is two-sided, and not yet corrected."""

    difference: float
    low: float
    high: float
    p_value: float


def holm(p_values: Floats, tried: float = 0) -> Floats:
    """Corrected so that the chance of even one false finding is at most the level.

    `tried` is the number of candidates, where only some of them have their p-value here.
    """
    order = np.argsort(p_values, kind="stable")
    corrected = np.empty(len(order))
    remaining = max(float(tried), len(order)) - np.arange(len(order))
    corrected[order] = np.maximum.accumulate(p_values[order] * remaining)
    return np.minimum(corrected, 1.0)


def significant(p_values: ArrayLike, tried: float = 0) -> Flags:
    """Which of a list's tests may be reported."""
    return holm(np.atleast_1d(np.asarray(p_values, np.float64)), tried) < ALPHA


def patterns_tried(items: int, length: int) -> int:
    """What a pattern of two or more among so many items is corrected for: all of its length, since in sparse
    data the frequent ones are the lucky few among millions. Lengths share the level as 1/2, 1/6, 1/12, …"""
    return length * (length - 1) * max(math.comb(items, min(length, items // 2)), 1)


def fisher_above(both: ArrayLike, first: ArrayLike, second: ArrayLike, total: int) -> Floats:
    """One-sided Fisher test: the chance that sets of `first` and `second` share `both` or more of `total`."""
    tables = np.array(np.broadcast_arrays(*np.atleast_1d(both, first, second)), np.int64)
    chances = np.empty(tables.shape[1])
    _upper_tails(tables, int(total), chances)
    return chances


def shares_differ(hits: ArrayLike, count: int, other_hits: ArrayLike, other_count: int) -> Floats:
    """Two-sided Fisher test, for many pairs of shares at once."""
    all_hits, total = np.add(hits, other_hits), count + other_count
    more, less = (
        fisher_above(hits, count, all_hits, total),
        fisher_above(other_hits, other_count, all_hits, total),
    )
    return np.minimum(2 * np.minimum(more, less), 1.0)


def excess_above(excess: Floats, variance: Floats) -> Floats:
    """Bennett's bound on the chance that a count lies so far above its mean. It holds for counts that are
    added over strata, and for rare items, whose chance the normal curve would put far too low."""
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = np.maximum(excess, 0) / variance
        return np.where(variance > 0, np.exp(-variance * ((1 + ratio) * np.log1p(ratio) - ratio)), 1.0)


def sum_above(total: float, squares: float) -> float:
    """One-sided test that independent scores, with this sum and this sum of squares, lie above 0."""
    return normal_above(total / math.sqrt(squares)) if squares > 0 else 1.0


def clustered_above(scores: Floats, clusters: Counts) -> float:
    """The same where the scores of one cluster, such as a customer's orders, are not independent."""
    sums = np.bincount(clusters, scores)
    return sum_above(float(sums.sum()), float(sums @ sums))


def normal_above(z: float) -> float:
    return math.erfc(z / math.sqrt(2)) / 2


def share_interval(hits: float, count: int) -> tuple[float, float]:
    """Wilson's 95% interval, which stays sensible near 0 and 1."""
    low, high = _wilson(hits, count)
    return float(low), float(high)


def compare_shares(hits: int, count: int, other_hits: int, other_count: int) -> Comparison:
    """Newcombe's interval, which is made of the two Wilson intervals, and Fisher's test."""
    ours, theirs = hits / count, other_hits / other_count
    (low, high), (other_low, other_high) = (
        share_interval(hits, count),
        share_interval(other_hits, other_count),
    )
    return Comparison(
        ours - theirs,
        ours - theirs - math.hypot(ours - low, other_high - theirs),
        ours - theirs + math.hypot(high - ours, theirs - other_low),
        float(shares_differ(hits, count, other_hits, other_count)[0]),
    )


def surely_close(count: Counts, size: int, other_count: Counts, other_size: int) -> Flags:
    """Whether two shares are within a quarter of each other, at both ends of their ratio's interval too."""
    with np.errstate(divide="ignore", invalid="ignore"):
        ours, theirs = np.log(count / size), np.log(other_count / other_size)
        low, high, other_low, other_high = np.log([*_wilson(count, size), *_wilson(other_count, other_size)])
        least = ours - theirs - np.hypot(ours - low, other_high - theirs)
        most = ours - theirs + np.hypot(high - ours, theirs - other_low)
        return np.maximum(-least, most) < math.log(CLOSE)


def mean_interval(values: Floats) -> tuple[float, float]:
    """A 95% interval that holds for spend too: Student's, stretched on the side of a long tail.

    It has no ends for fewer than two values.
    """
    if len(values) < 2:
        return -math.inf, math.inf
    ordered = np.sort(values).astype(np.float64)
    low, high = -_upper_end(-ordered[::-1]), _upper_end(ordered)
    return max(low, 0.0) if ordered[0] >= 0 else low, high


def compare_means(ours: Floats, theirs: Floats) -> Comparison:
    """Welch's interval and test, mended for spend; values adjusted for a covariate may be passed too.

    A group that happens to lack the big spenders looks both poorer and surer than it is. So neither group's
    variance is taken to be below that within both together.
    """
    from scipy.special import stdtr

    gap = float(ours.mean() - theirs.mean())
    sizes = np.array([len(ours), len(theirs)])
    if sizes.min() < 2:
        return Comparison(gap, -math.inf, math.inf, 1.0)
    variances = np.array([ours.var(ddof=1), theirs.var(ddof=1)], np.float64)
    parts = np.maximum(variances, np.average(variances, weights=sizes - 1)) / sizes
    error = math.sqrt(parts.sum())
    if error <= 1e-12 * max(abs(ours.mean()), abs(theirs.mean())):
        # Each group has one value throughout. If they differ, one way of dealing them out in all gives that.
        same = math.isclose(ours.mean(), theirs.mean())
        return Comparison(
            gap, gap, gap, 1.0 if same else float(shares_differ(sizes[0], sizes[0], 0, sizes[1])[0])
        )
    freedom = 1 / ((parts / parts.sum()) ** 2 / (sizes - 1)).sum()
    half = _student(freedom) * error
    return Comparison(gap, gap - half, gap + half, float(2 * stdtr(freedom, -abs(gap) / error)))


def odds_differ(first: np.ndarray, second: np.ndarray) -> tuple[Floats, Floats]:
    """For many pairs of tables: the sign of the second's odds less the first's, and the two-sided p-value.

    Each is tests by cells by groups. Two cells (with, without) compare odds; four (both, one, the other,
    neither) compare odds ratios. Only the groups, such as each customer's orders, need be independent: this
    is the score test with Yates's correction and a cluster-robust variance, never below the plain one.
    """
    own = np.array([1.0, -1.0] if first.shape[1] == 2 else [1.0, -1.0, -1.0, 1.0])
    cells, signs = np.concatenate([first, second], axis=1), np.concatenate([-own, own])
    seen = cells.sum(axis=2) + 0.5
    # Without a difference, the table with the same margins has so much moved out of the cells with a plus.
    low, high = -seen[:, signs < 0].min(axis=1), seen[:, signs > 0].min(axis=1)
    for _ in range(45):
        moved = (low + high) / 2
        fitted = seen - moved[:, None] * signs
        is_short = np.log(fitted) @ signs > 0
        low, high = np.where(is_short, moved, low), np.where(is_short, high, moved)
    plain = (1 / fitted).sum(axis=1)
    robust = np.einsum("tc,tcg->tg", signs / fitted, cells).var(axis=1) * cells.shape[2]
    scores = np.maximum(np.abs(moved) - 0.5, 0) * plain / np.sqrt(np.maximum(plain, robust))
    return np.sign(moved), np.array([2 * normal_above(z) for z in scores.tolist()])


def compare_weighted(ours: Floats, theirs: Floats, weights: Floats) -> Comparison:
    """As `compare_means`, against an average whose weights add up to 1."""
    from scipy.special import stdtr

    their_mean, effective = weights @ theirs, 1 / float(weights @ weights)
    gap, squares = float(ours.mean() - their_mean), (theirs - their_mean) ** 2
    spread = max(ours.var(ddof=1), weights @ squares) if len(ours) > 1 else math.inf
    error = math.sqrt(spread / len(ours) + max(weights**2 @ squares, spread / effective))
    if not 0 < error < math.inf or effective < 2:
        return Comparison(gap, -math.inf, math.inf, 1.0)
    half = _student(freedom := min(len(ours), effective) - 1) * error
    return Comparison(gap, gap - half, gap + half, float(2 * stdtr(freedom, -abs(gap) / error)))


def effect_above(first: Comparison, second: Comparison) -> float:
    """One-sided test that a difference is larger than another, which is of other people."""
    error = math.hypot(first.difference - first.low, second.high - second.difference) / Z_95
    return normal_above((first.difference - second.difference) / error) if error > 0 else 1.0


def detectable(deviation: float, size: int, other_size: int, tests: int = 1) -> float:
    """The least difference of two means that shows 4 times in 5, where it is one of so many tests."""
    from scipy.special import ndtri

    return float(ndtri(1 - ALPHA / 2 / tests) + ndtri(0.8)) * deviation * math.sqrt(1 / size + 1 / other_size)


def _wilson(hits: Counts | float, count: int) -> tuple[Floats, Floats]:
    widened = count + Z_95**2
    centre = (hits + Z_95**2 / 2) / widened
    half = Z_95 * np.sqrt(hits * (count - hits) / count + Z_95**2 / 4) / widened
    return np.maximum(centre - half, 0.0), np.minimum(centre + half, 1.0)


def _student(freedom: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 1 - ALPHA / 2))


def _upper_end(ordered: Floats) -> float:
    """A small sample of spend has mostly missed the biggest spenders, so one is added: beyond the largest
    value by the spread of the top few, as far as the sample leans that way. The end is then that of the
    Bayesian bootstrap, from its first three moments (Cornish and Fisher)."""
    n, t = len(ordered), _student(len(ordered) - 1)
    plain = float(ordered.mean() + t * ordered.std(ddof=1) / math.sqrt(n))
    above, below = ordered[-1] - np.median(ordered), np.median(ordered) - ordered[0]
    if above <= below:
        return plain
    lean = (above - below) / (above + below)
    spread = ordered[-1] - ordered[-max(2, min(n // 2, TAIL_VALUES))]
    padded = np.append(ordered, ordered[-1] + lean * spread * TAIL_STRETCH / math.sqrt(n + 25))
    centred = padded - padded.mean()
    variance, third = (centred**2).mean() / (n + 2), 2 * (centred**3).mean() / ((n + 2) * (n + 3))
    stretched = padded.mean() + t * math.sqrt(variance) + third / variance * (t * t - 1) / 6
    return float(plain + min(4 * lean, 1.0) * max(stretched - plain, 0.0))


@kernel
def _upper_tails(tables: Counts, total: int, chances: Floats) -> None:
    for test in range(len(chances)):
        chances[test] = upper_tail(tables[0, test], tables[1, test], tables[2, test], total)


@helper
def upper_tail(both: int, first: int, second: int, total: int) -> float:
    """The hypergeometric tail. It is summed away from the mode, so that the terms shrink."""
    if both * total > first * second:
        return _tail_from(both, first, second, total)
    return 1.0 - _tail_from(first - both + 1, first, total - second, total)


@helper
def binomial_is_rare(count: int, trials: int, log_chance: float, log_limit: float) -> bool:
    """Whether `count` is above the binomial mean, with a tail from there that is below the limit.

    The tail lies between Chernoff's bound and that bound over √(2·trials), which settles most cases.
    Otherwise its terms are summed, in units of the limit.
    """
    chance, share = math.exp(log_chance), count / trials
    if share <= chance * (1 + 1e-6):
        return False
    misses = trials - count
    log_term = count * log_chance + misses * math.log1p(-chance)
    bound = log_term - count * math.log(share) - (misses * math.log1p(-share) if misses else 0.0)
    if bound <= log_limit or bound - math.log(2 * trials) / 2 > log_limit:
        return bound <= log_limit
    log_term += math.lgamma(trials + 1.0) - math.lgamma(count + 1.0) - math.lgamma(misses + 1.0)
    term, tail = math.exp(log_term - log_limit), 0.0
    while term > tail * 1e-12 and tail <= 1:
        tail += term
        term *= (trials - count) / (count + 1) * chance / (1 - chance)
        count += 1
    return tail <= 1


@helper
def _tail_from(both: int, first: int, second: int, total: int) -> float:
    if both > min(first, second):
        return 0.0
    ways = _log_choose(second, both) + _log_choose(total - second, first - both)
    term, tail = math.exp(ways - _log_choose(total, first)), 0.0
    while term > tail * 1e-13:
        tail += term
        term *= (first - both) / (both + 1) * (second - both) / (total - first - second + both + 1)
        both += 1
    return tail


@helper
def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1.0) - math.lgamma(k + 1.0) - math.lgamma(n - k + 1.0)
