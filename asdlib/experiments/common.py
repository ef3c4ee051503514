"""Settings and steps that several of the book's second-part experiments share."""

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from asdlib.evaluation.protocols import Trial, nested
from asdlib.evaluation.rankers import Given, TeacherStudent
from asdlib.evaluation.study import Fold, Study

QUICK = TeacherStudent("quick")
METHOD, NO_SELECTION = "teacher-student", "no selection"
REPEATS = 3
HEADLINE_COUNT = 256
COUNTS = (10, 50, 100, 154, HEADLINE_COUNT, 350, 500, 750, 1000, 2000)


def unselected(study: Study, folds: list[Fold], classifier: str, **tags: object) -> list[Trial]:
    """A classifier on every edge."""
    n_edges = study.cohort.X.shape[1]
    return nested(
        study, folds, Given(np.zeros(n_edges)), [classifier], [n_edges], choose=False, **tags
    )


def final_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Each ranker's result at its chosen count; for no selection, at all edges."""
    return table[(table["count_rule"] == "chosen") | (table["selection"] == NO_SELECTION)]


def ridge() -> Pipeline:
    """A ridge classifier on all edges, with its penalty from leave-one-out on the training rows."""
    return make_pipeline(StandardScaler(), RidgeClassifierCV(np.logspace(2, 6, 9)))
