"""Doing better without leakage. Every candidate that was tried is reported."""

from dataclasses import replace

import pandas as pd
from sklearn.base import BaseEstimator

from asdlib.errors import InputError
from asdlib.evaluation.metrics import pool, tally
from asdlib.evaluation.protocols import run_model
from asdlib.evaluation.study import Study
from asdlib.experiments.cohort import summarise
from asdlib.experiments.common import REPEATS, ridge
from asdlib.models.end_to_end import EndToEndClassifier
from asdlib.models.tangent import TangentClassifier

END_TO_END, TANGENT, RIDGE = "end-to-end", "tangent ensemble", "ridge on all edges"


def better_models(study: Study) -> dict[str, pd.DataFrame]:
    """One network that selects and classifies on AAL, and the tangent ensemble on CC200."""
    if study.cc200 is None:
        raise InputError("The experiment `better` needs the CC200 cohort as well, as study.cc200.")
    folds = pd.concat(
        [
            _cross_validate(study, "aal", END_TO_END, EndToEndClassifier()),
            _cross_validate(study, "aal", RIDGE, ridge()),
            _cross_validate(
                replace(study, cohort=study.cc200), "cc200", TANGENT, TangentClassifier()
            ),
        ],
        ignore_index=True,
    )
    return {
        "better_models": pool(folds),
        "better_folds": folds,
        "data_cc200": summarise(study.cc200),
    }


def _cross_validate(study: Study, atlas: str, name: str, model: BaseEstimator) -> pd.DataFrame:
    schemes = {"10-fold": study.units(study.folds(repeats=REPEATS))}
    if not study.sample:
        schemes["leave-site-out"] = [
            replace(fold, tags={"repeat": 0, "fold": k})
            for k, fold in enumerate(study.site_folds())
        ]
    n_edges = study.cohort.X.shape[1]
    n_features = min(getattr(model, "k", n_edges), n_edges)
    return tally(
        outcome
        for scheme, folds in schemes.items()
        for outcome in run_model(
            study, folds, name, model, atlas=atlas, scheme=scheme, n_features=n_features
        )
    )
