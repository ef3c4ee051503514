"""How much each protocol depends on the choices that we had to reconstruct."""

from dataclasses import replace

import numpy as np
import pandas as pd

from asdlib.evaluation.metrics import pool, tally
from asdlib.evaluation.protocols import Trial, nested, published, rankings, run_trials
from asdlib.evaluation.rankers import Given, Ranker, TeacherStudent
from asdlib.evaluation.study import Fold, Study
from asdlib.experiments.common import HEADLINE_COUNT, QUICK
from asdlib.method.classifiers import LINEAR_SVM
from asdlib.method.recipes import RECIPES, resolve_recipe

DEFAULT, CONSENSUS = "our reconstruction", "consensus of all variants"
_WIDTHS = RECIPES["quick"].teacher_widths
CHANGES: dict[str, dict] = {
    "penalty 0.003": {"penalty": 0.003},
    "penalty 0.03": {"penalty": 0.03},
    "no scaling": {"standardize": False},
    "teacher half as wide": {"teacher_widths": tuple(width // 2 for width in _WIDTHS)},
    "teacher twice as wide": {"teacher_widths": tuple(width * 2 for width in _WIDTHS)},
    "code of 2": {"code_size": 2},
    "code of 10": {"code_size": 10},
}
# The choices that fixed the `paper` recipe. A nested run of each would take ten more long fits.
PAPER_CHANGES: dict[str, dict] = {
    DEFAULT: {},
    "penalty 0.01": {"penalty": 0.01},
    "penalty 0.1": {"penalty": 0.1},
    "no scaling": {"standardize": False},
}
CLASSIFIERS = ("LR", "SVM", LINEAR_SVM)
COUNTS = (50, 154, HEADLINE_COUNT, 500, 1000, 2000)


def sensitivity(study: Study) -> dict[str, pd.DataFrame]:
    """Change one choice at a time; then let every variant vote on each training fold's ranking."""
    folds = study.folds()
    variants = {
        name: TeacherStudent(replace(RECIPES["quick"], **CHANGES[name]))
        for name in study.units(CHANGES)
    }
    variants[DEFAULT] = QUICK
    trials = [
        trial
        for name, ranker in variants.items()
        for trial in published(
            study, folds, ranker, CLASSIFIERS, COUNTS, recipe="quick", variant=name
        )
    ]
    if not study.sample:
        trials += _nested_trials(study, variants)
        for name, change in PAPER_CHANGES.items():
            ranker = TeacherStudent(
                replace(resolve_recipe(study.recipe), **change) if change else study.recipe
            )
            trials += published(study, folds, ranker, counts=COUNTS, recipe="main", variant=name)
        # The `paper` teacher is still learning when it stops. What does that do to the leak?
        mixed = replace(resolve_recipe(study.recipe), teacher=RECIPES["quick"].teacher)
        trials += published(
            study,
            folds,
            TeacherStudent(mixed),
            counts=COUNTS,
            recipe="mixed",
            variant="quick teacher",
        )
    return {"sensitivity": pool(tally(run_trials(study, trials)))}


def _nested_trials(study: Study, variants: dict[str, TeacherStudent]) -> list[Trial]:
    def trials_of(name: str, ranker: Ranker, folds: list[Fold]) -> list[Trial]:
        return nested(
            study, folds, ranker, CLASSIFIERS, COUNTS, choose=False, recipe="quick", variant=name
        )

    folds = study.folds()
    trials = [
        trial for name, ranker in variants.items() for trial in trials_of(name, ranker, folds)
    ]
    ranked = list(zip(trials, rankings(study, trials), strict=True))
    for fold in folds:
        places = [r.order.argsort() for t, r in ranked if t.fold is fold and t.classifier == "LR"]
        trials += trials_of(CONSENSUS, Given(-np.mean(places, axis=0)), [fold])
    return trials
