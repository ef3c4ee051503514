"""New sites, confounds and subgroups."""

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from asdlib.data.abide_subjects import MOTION_LIMIT_MM
from asdlib.evaluation.metrics import Outcome, pool, tally
from asdlib.evaluation.protocols import nested, published, run_model, run_trials
from asdlib.evaluation.rankers import Ranker
from asdlib.evaluation.study import Fold, Study
from asdlib.experiments.common import HEADLINE_COUNT, METHOD, QUICK, REPEATS
from asdlib.experiments.rankers import ranker_outcomes
from asdlib.method.classifiers import make_classifier

AGE_GROUPS = {"under 12": 12, "12 to 17": 18, "18 and over": np.inf}
EVERY_SITE = "all sites"


def leave_site_out(
    study: Study, folds: list[Fold], ranker: Ranker = QUICK, classifier: str = "LR"
) -> pd.DataFrame:
    """Each site scored by a model that never saw it, then the sites together."""
    by_site = tally(ranker_outcomes(study, folds, {METHOD: ranker}, classifier=classifier))
    together = pool(by_site, over=["site"], independent=study.cohort.independent_share)
    return pd.concat(
        [
            pool(by_site, independent=study.cohort.independent_share),
            together.assign(site=EVERY_SITE),
        ],
        ignore_index=True,
    )


def without_imaging(
    study: Study, folds: list[Fold], predictors: dict[str, pd.DataFrame]
) -> list[Outcome]:
    """LR on each set of columns, with text columns as indicators."""
    model = make_pipeline(SimpleImputer(), StandardScaler(), make_classifier("LR", study.balanced))
    return [
        outcome
        for name, columns in predictors.items()
        for outcome in run_model(study, folds, name, model, pd.get_dummies(columns).to_numpy(float))
    ]


def confounds(study: Study) -> dict[str, pd.DataFrame]:
    """Does the accuracy survive a new site, and could motion, age, sex or site explain it?"""
    people = study.cohort.phenotypes.assign(site=study.cohort.sites)
    predictors = {name: people[[name]] for name in ("motion", "age", "sex", "site")}
    alone = without_imaging(study, study.folds(repeats=REPEATS), predictors | {"all four": people})
    tables = {
        "leave_site_out": leave_site_out(study, study.units(study.site_folds())),
        "confounds": pool(tally(alone)),
    }
    if study.sample:
        return tables

    still = study.folds(rows=np.flatnonzero(people["motion"] < MOTION_LIMIT_MM))
    trials = published(study, still, QUICK, counts=[HEADLINE_COUNT]) + nested(
        study, still, QUICK, counts=[HEADLINE_COUNT]
    )
    outcomes = run_trials(study, nested(study, study.folds(repeats=REPEATS), QUICK))
    ages = pd.cut(people["age"], [0, *AGE_GROUPS.values()], right=False, labels=list(AGE_GROUPS))
    parts = [
        part
        for values in (people["sex"], ages)
        for outcome in outcomes
        for part in outcome.split("subgroup", values.to_numpy(str))
    ]
    return tables | {
        "low_motion": pool(tally(run_trials(study, trials))),
        "subgroups": pool(tally(parts)),
    }
