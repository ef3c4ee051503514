"""Which edges to believe."""

import numpy as np
import pandas as pd

from asdlib import printed
from asdlib.data.cohort import Cohort
from asdlib.evaluation.protocols import Trial, nested, rankings
from asdlib.evaluation.study import N_FOLDS, Study
from asdlib.experiments.anatomy import count_by_anatomy, describe_edges
from asdlib.experiments.common import METHOD, QUICK, REPEATS
from asdlib.experiments.leakage import NESTED_PERMUTATIONS, permuted
from asdlib.experiments.rankers import RANKERS

STABLE_SHARE = 0.8
HALVINGS = 5


def top_count(cohort: Cohort) -> int:
    """The paper's 154, or a tenth of the edges of a small atlas."""
    return min(printed.CONNECTOGRAM_EDGES, max(1, cohort.X.shape[1] // 10))


def selections(study: Study, trials: list[Trial]) -> np.ndarray:
    """Whether each edge is among each trial's top ones, of shape (n_trials, n_edges)."""
    return np.array(
        [ranking.order.argsort() < top_count(study.cohort) for ranking in rankings(study, trials)]
    )


def edge_frequencies(cohort: Cohort, selected: np.ndarray) -> pd.DataFrame:
    """Edges that were ever selected, by name, the most often selected first."""
    edges = describe_edges(cohort).assign(frequency=selected.mean(axis=0))
    edges = edges[edges["frequency"] > 0].sort_values("frequency", ascending=False, kind="stable")
    return edges.assign(stable=edges["frequency"] >= STABLE_SHARE, rank=np.arange(len(edges)) + 1)


def stability(study: Study) -> dict[str, pd.DataFrame]:
    """Selection frequency over folds and seeds, against shuffled labels and disjoint halves."""
    tables = {"halves": _agreement_of_halves(study)}
    if study.sample:
        return tables
    real = selections(study, nested(study, study.folds(repeats=REPEATS), QUICK))
    shuffled = selections(study, permuted(study, nested, NESTED_PERMUTATIONS))
    edges = edge_frequencies(study.cohort, real)
    # Training folds share most of their subjects, so even noise is selected again and again.
    # Shuffled labels show how often.
    recurring = [
        {"labels": labels, "run": run, "min_folds": k, "edges": int((folds.sum(axis=0) >= k).sum())}
        for labels, selected in (("real", real), ("shuffled", shuffled))
        for run, folds in enumerate(np.split(selected, len(selected) // N_FOLDS))
        for k in range(1, N_FOLDS + 1)
    ]
    return tables | {
        "stable_edges": edges,
        "stable_anatomy": count_by_anatomy(
            study.cohort.regions, edges.loc[edges["stable"], "edge"].to_numpy()
        ),
        "recurrence": pd.DataFrame(recurring),
    }


def _agreement_of_halves(study: Study) -> pd.DataFrame:
    """How many top edges two rankings share when they have no subject in common."""
    rows, top = [], top_count(study.cohort)
    folds = study.folds(2, 1 if study.sample else HALVINGS, by_site=True)
    for name in (METHOD, "F-test"):
        selected = selections(study, nested(study, folds, RANKERS[name]))
        for repeat, shared in enumerate((selected[::2] & selected[1::2]).sum(axis=1)):
            rows.append((name, repeat, top, shared, top**2 / selected.shape[1]))
    return pd.DataFrame(rows, columns=["selection", "repeat", "top", "edges", "expected"])
