"""The chance of a yes-or-no outcome, also where it is blank. No row is scored by a fit that saw it."""

from typing import NamedTuple

import numpy as np
import polars as pl

from sushi import progress
from sushi.compiled.arrays import Flags, Floats
from sushi.errors import SushiError
from sushi.insights.forecasts.backtest import Backtest
from sushi.insights.forecasts.learner import Additive, boosted_trees, chance_of
from sushi.insights.forecasts.predictors import Predictors
from sushi.insights.forecasts.reasons import SHOWN, Reasons, Strongest
from sushi.insights.outcomes.halves import MIN_KNOWN, buyer_ids, split
from sushi.insights.outcomes.target import Target
from sushi.insights.sampling import draw
from sushi.sales.dataset import Dataset
from sushi.sales.membership import unpack
from sushi.wording import counted

FOLDS = 5
FEWEST_OF_EACH = 15
MOST_LEARNT = 150_000
BATCH = 50_000
MOST_FOR_TREES = 30
SHARES_OF_TREES, BOLDNESS = (0, 0.25, 0.5, 0.75, 1), (0.25, 0.5, 0.7, 0.85, 1)


class Responding(NamedTuple):
    figures: pl.DataFrame
    reasons: Reasons
    backtest: Backtest
    left_out: tuple[str, ...]


def forecast_outcome(data: Dataset, target: Target, afterwards: set[str], beforehand: set[str]) -> Responding:
    known, yes = unpack(target.known, len(data)), target.values > 0
    _require_both(target.name, yes[known], data.unit)
    predictors = Predictors.of(data, target, split(data, target), afterwards, beforehand)
    if not len(topics := predictors.topics):
        raise SushiError(f"No column is left from which to tell “{target.name}” beforehand.")

    luck = draw(buyer_ids(data), "scores", 0)
    folds, order = np.divmod(luck * FOLDS, 1)
    may_teach = known & (order < MOST_LEARNT / known.sum())
    additive, trees = np.zeros((2, len(data)))
    main = Strongest(*(np.zeros((len(data), min(SHOWN, topics.max() + 1)), t) for t in (np.int32, float)))
    rival = np.zeros(len(data))
    for fold in range(FOLDS):
        progress.report("Scoring each fifth from the others", fold / FOLDS)
        taught = np.flatnonzero(may_teach & (folds != fold))
        _require_both(target.name, yes[taught], data.unit, fewest=1)
        table = predictors.table(taught)
        model = Additive.fit(table, yes[taught], predictors.curved, c=0.2)
        effects = model.effects(table, topics)
        if fold == 0:
            strongest = np.argsort(-effects.std(axis=0), kind="stable")[:MOST_FOR_TREES]
        rounds, leaves = (120, 31) if len(taught) > 20_000 else (60, 8)
        forest = boosted_trees(
            _for_trees(predictors, table, effects, strongest), yes[taught], rounds, leaves, 0.08
        )
        own = folds == fold
        for rows in _batches(own | ~known):
            # Blank rows were seen by no fold, so they get the mean of all.
            table, weight = predictors.table(rows), np.where(known[rows], 1, 1 / FOLDS)
            effects = model.effects(table, topics)
            additive[rows] += weight * model.log_odds(table)
            trees[rows] += weight * forest.decision_function(
                _for_trees(predictors, table, effects, strongest)
            )
            effects, rows = effects[own[rows]], rows[own[rows]]
            main.topics[rows], main.effects[rows] = Strongest.of(effects)
            rival[rows] = effects[:, strongest[0]]

    chance = _blended(additive, trees, yes, known)
    figures = pl.DataFrame({"chance": chance}).with_columns(
        actual=pl.when(pl.Series(known)).then(pl.Series(yes))
    )
    backtest = Backtest.of(
        chance[known], yes[known], f"“{predictors.names[strongest[0]]}” alone", rival[known]
    )
    return Responding(figures, Reasons.of(main, predictors.words()), backtest, predictors.left_out)


def _for_trees(predictors: Predictors, table: Floats, effects: Floats, topics: np.ndarray) -> Floats:
    """One column per topic: a number as it is, and anything else as its effect, which orders its values."""
    n_numbers = len(predictors.numbers)
    return np.hstack([table[:, :n_numbers], effects[:, n_numbers:]])[:, topics]


def _blended(additive: Floats, trees: Floats, yes: Flags, known: Flags) -> Floats:
    """The mix that fits the unseen rows best, drawn towards the overall share where it is too sure."""
    overall = np.log(yes[known].sum() / (~yes[known]).sum())
    mixes = (additive + share * (trees - additive) for share in SHARES_OF_TREES)
    blends = (overall + boldness * (mix - overall) for mix in mixes for boldness in BOLDNESS)
    return chance_of(min(blends, key=lambda blend: _log_loss(blend[known], yes[known])))


def _batches(wanted: Flags) -> list[np.ndarray]:
    rows = np.flatnonzero(wanted)
    return [rows[start : start + BATCH] for start in range(0, len(rows), BATCH)]


def _log_loss(log_odds: Floats, yes: Flags) -> float:
    return float(np.logaddexp(0, np.where(yes, -log_odds, log_odds)).sum())


def _require_both(name: str, yes: Flags, unit: str, fewest: int = FEWEST_OF_EACH) -> None:
    if min(yes.sum(), (~yes).sum()) < fewest or (fewest > 1 and len(yes) < MIN_KNOWN):
        raise SushiError(
            f"Too few to tell: “{name}” is yes for {counted(int(yes.sum()), unit)} "
            f"and no for {(~yes).sum():,}. Scores take {FEWEST_OF_EACH} of each, and {MIN_KNOWN} in all."
        )
