"""How far results move with the training seed. The record's tolerances come from here."""

from dataclasses import replace
from itertools import combinations

import pandas as pd

from asdlib.evaluation.metrics import fractions, pool, tally, with_rates
from asdlib.evaluation.protocols import Trial, published, run_trials
from asdlib.evaluation.rankers import TeacherStudent
from asdlib.evaluation.study import Study
from asdlib.experiments.common import COUNTS, HEADLINE_COUNT, QUICK
from asdlib.experiments.stability import selections
from asdlib.names import CLASSIFIERS

N_SEEDS = 3
SPREAD_COUNTS = (10, 60, HEADLINE_COUNT, 1000)


def seeds(study: Study) -> dict[str, pd.DataFrame]:
    """Repeat `published` on the same folds with other seeds, under both recipes."""
    folds, trials = study.folds(), []
    for run in study.units(range(N_SEEDS)):
        reseeded = replace(study, seed=study.seed + run)
        for recipe, ranker in (("main", TeacherStudent(study.recipe)), ("quick", QUICK)):
            trials += published(reseeded, folds, ranker, counts=COUNTS, recipe=recipe, run=run)
            if recipe == "main" and not study.sample:
                trials += published(
                    reseeded, folds, ranker, CLASSIFIERS, SPREAD_COUNTS, recipe="spread", run=run
                )
    by_fold = tally(run_trials(study, trials))
    is_spread = by_fold["recipe"] == "spread"
    tables = {"seeds": pool(by_fold[~is_spread])}
    if study.sample:
        return tables
    return tables | {"spread": _spread(by_fold[is_spread]), "seed_overlap": _overlap(study, trials)}


def _overlap(study: Study, trials: list[Trial]) -> pd.DataFrame:
    """How many top edges each pair of runs shares."""
    runs = {(t.tags["recipe"], t.tags["run"]): t for t in trials if t.tags["recipe"] != "spread"}
    selected = dict(zip(runs, selections(study, list(runs.values())), strict=True))
    rows = [
        (*a, *b, selected[a].sum(), (selected[a] & selected[b]).sum())
        for a, b in combinations(runs, 2)
    ]
    return pd.DataFrame(rows, columns=["recipe_a", "run_a", "recipe_b", "run_b", "top", "edges"])


def _spread(by_fold: pd.DataFrame) -> pd.DataFrame:
    """Per classifier and rate, the SD over seeds times the square root of the sample size.

    A better or worse ranking moves all folds together, so pooled cells vary more than single
    folds predict. The larger of the two estimates is kept.
    """
    estimates = []
    for table, cell in (
        (with_rates(by_fold), ["n_features", "fold"]),
        (pool(by_fold), ["n_features"]),
    ):
        for rate, (_, n) in fractions(table).items():
            scaled = table.assign(scaled=table[rate] * n**0.5)
            variance = (
                scaled.groupby(["classifier", *cell])["scaled"].var().groupby("classifier").mean()
            )
            estimates.append((variance**0.5).rename("spread").reset_index().assign(rate=rate))
    return pd.concat(estimates).groupby(["classifier", "rate"], as_index=False)["spread"].max()
