"""Summaries against scikit-learn's average linkage, how they scale, their memory, and a sweep."""

import os
import tempfile
from collections.abc import Callable
from functools import partial

import sushi
from benchmarks.harness import QUICK, SHARED, Figures, peak_megabytes, timed
from sushi.evaluation.grid import Grid
from sushi.lattice.containment import build_lattice
from sushi.summaries.baselines import all_pairs
from sushi.summaries.forest import build_forest
from sushi.wording import duration

MALL = SHARED / "mall-survey" / "dataset.toml"
# Counts that give about 12,000, 100,000, 110,000 and 1,000,000 itemsets.
USUAL, HUNDRED_THOUSAND, LARGE, MILLION = (2500, 1800, 1700, 1200) if QUICK else (830, 405, 391, 147)
THREE_HUNDRED_THOUSAND, THREE_QUARTERS_OF_A_MILLION = (1500, 1400) if QUICK else (259, 170)


def mine_and_summarize(data: object, count: int, strategy: str, threads: int | None = None) -> object:
    return sushi.summarize(sushi.mine(data, min_count=count, threads=threads), strategy).metrics


def prepare_summary(strategy: str) -> Callable[[], object]:
    data = sushi.load(MALL)
    mine_and_summarize(data, 4000, strategy)
    return partial(mine_and_summarize, data, HUNDRED_THOUSAND, strategy)


def against_linkage(figures: Figures, data: object) -> None:
    itemsets = sushi.mine(data, min_count=USUAL)
    matrix = all_pairs.distances(sushi.summarize(itemsets, "top").similarity())
    all_pairs.link(matrix[:30, :30], 20)
    linkage = min(timed(partial(all_pairs.link, matrix, 20), warm=False)[0] for _ in range(2))
    for strategy, target in {"top": 300, "bottom": 300, "medoid": 20, "medoid-exact": 5}.items():
        seconds, _ = timed(partial(mine_and_summarize, data, USUAL, strategy, threads=1), repeat=9)
        work = f"Mining and `{strategy}`, {len(itemsets):,} itemsets, one thread"
        figures.faster(work, seconds, "average linkage on a ready matrix", linkage, target)


def scaling(figures: Figures, data: object) -> None:
    for strategy, counts, target in [
        ("medoid", (USUAL, LARGE), 25),
        ("top", (HUNDRED_THOUSAND, MILLION), 15),
        ("bottom", (HUNDRED_THOUSAND, MILLION), 15),
    ]:
        few, many = (sushi.mine(data, min_count=count) for count in counts)
        base, seconds = (timed(lambda i=i, s=strategy: sushi.summarize(i, s).metrics)[0] for i in (few, many))
        figures.at_most(
            f"`{strategy}`, {len(many):,} itemsets", seconds, f"{len(few):,} itemsets", base, target
        )
    itemsets = sushi.mine(data, min_count=HUNDRED_THOUSAND)
    seconds, _ = timed(partial(sushi.summarize, itemsets, "medoid-exact"), warm=False)
    figures.row(f"`medoid-exact`, {len(itemsets):,} itemsets", duration(seconds))
    for strategy in ("top", "bottom", "medoid"):
        work = f"Peak memory of mining and `{strategy}`, {len(itemsets):,} itemsets"
        figures.at_most(
            work, peak_megabytes(prepare_summary, strategy), "the paper", 400, 0.1, "{:.0f} MB".format
        )


def medoid_per_itemset(figures: Figures, data: object) -> None:
    few, many = (sushi.mine(data, min_count=count) for count in (USUAL, THREE_HUNDRED_THOUSAND))
    base, each = (timed(partial(sushi.summarize, i, "medoid"))[0] / len(i) * 1e6 for i in (few, many))
    work = f"`medoid` per itemset, of {len(many):,}"
    figures.at_most(work, each, f"of {len(few):,}", base, 1.5, "{:.1f} µs".format)
    most = sushi.mine(data, min_count=THREE_QUARTERS_OF_A_MILLION)
    seconds, _ = timed(partial(sushi.summarize, most, "medoid"))
    figures.row(f"`medoid`, {len(most):,} itemsets", duration(seconds))


def telling(figures: Figures, data: object) -> None:
    cases = [(data, USUAL), (data, LARGE)]
    cases += [(sushi.load(SHARED / name), None) for name in ("groceries/dataset.toml", "telco/telco.csv.gz")]
    for source, count in cases:
        itemsets = sushi.mine(source, min_count=count)
        medoid, ours = (timed(partial(sushi.summarize, itemsets, name))[0] for name in ("medoid", "telling"))
        figures.at_most(f"`telling`, {source.name}, {len(itemsets):,} itemsets", ours, "`medoid`", medoid, 2)


def sweeping(figures: Figures, data: object) -> None:
    itemsets, grid = sushi.mine(data, min_count=USUAL), Grid(ks="5 to 50 by 5")
    lattice, cells = build_lattice(itemsets), grid.cells()
    serial, _ = timed(lambda: [build_forest(lattice, cell.settings) for cell in cells])
    base = f"its {len(cells)} forests in turn"
    seconds, _ = timed(partial(sushi.sweep, itemsets, grid))
    figures.at_most(f"A sweep of {grid.n_points} points, library", seconds, base, serial, 0.7)
    first, again = dashboard_sweep()
    figures.at_most("The same as dashboard jobs, mining included", first, base, serial, 0.7)
    figures.at_most("The same again, from the dashboard's cache", again, base, serial, 0.05)


def dashboard_sweep() -> tuple[float, float]:
    """Through the page's own jobs and cache, once other sweeps have started the job processes."""
    os.environ["SUSHI_HOME"] = tempfile.mkdtemp()
    from sushi_dashboard.app import create_app
    from sushi_dashboard.pages.sweep.state import SweepState
    from sushi_dashboard.pages.sweep.work import follow
    from sushi_dashboard.services.sources import serve_first

    serve_first(str(MALL))

    def sweep(count: int, lambdas: str = "0:0.6:0.1") -> None:
        state = SweepState(
            strategies=Grid().strategies, thresholds=str(count), lambdas=lambdas, ks="5 to 50 by 5"
        )
        assert follow(state, to_the_end=True).sweep.to_frame()["failure"].is_null().all()

    with create_app().server.test_request_context():
        for warming in (1, 2):
            sweep(USUAL + warming, "0:1:0.01")
        return timed(partial(sweep, USUAL), repeat=1, warm=False)[0], timed(partial(sweep, USUAL))[0]


if __name__ == "__main__":
    table, survey = Figures("Summaries, on the mall survey"), sushi.load(MALL)
    for measure in (against_linkage, scaling, medoid_per_itemset, telling, sweeping):
        measure(table, survey)
