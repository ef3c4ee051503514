"""Figures 3 to 6: where the top edges lie, beside what chance would give."""

import numpy as np
import pandas as pd
from scipy import stats

from asdlib import printed
from asdlib.data.cohort import Cohort
from asdlib.evaluation.protocols import published, rankings
from asdlib.evaluation.rankers import TeacherStudent
from asdlib.evaluation.study import Study


def describe_edges(cohort: Cohort) -> pd.DataFrame:
    """Every edge by name, with its mean in each group and Cohen's d of cases minus controls."""
    cases, controls = (cohort.X[cohort.y == label] for label in (1, 0))
    means = [group.mean(axis=0, dtype=float) for group in (cases, controls)]
    squares = sum(len(group) * group.var(axis=0, dtype=float) for group in (cases, controls))
    spread = np.sqrt(squares / (len(cohort.y) - 2))
    effect = (means[0] - means[1]) / np.where(spread > 0, spread, 1)
    edges = cohort.edges.assign(mean_case=means[0], mean_control=means[1], effect_size=effect)
    return edges.rename_axis("edge").reset_index()


def count_by_anatomy(regions: pd.DataFrame, selected: np.ndarray) -> pd.DataFrame:
    """Counts of `selected` edges per category, with the mean and 95% range of random edges."""
    ends = [regions.iloc[side].reset_index() for side in np.triu_indices(len(regions), 1)]
    lobe_a, lobe_b = (end["lobe"] for end in ends)
    side_a, side_b = (end["hemisphere"] for end in ends)
    categories = {}
    for lobe in regions["lobe"].unique():
        categories["intralobe", lobe] = (lobe_a == lobe) & (lobe_b == lobe)
        categories["interlobe", lobe] = (lobe_a == lobe) != (lobe_b == lobe)
    for side in ("left", "right"):
        categories["hemisphere", f"within {side}"] = (side_a == side) & (side_b == side)
    categories["hemisphere", "between"] = side_a != side_b
    rows = []
    for (kind, name), members in categories.items():
        chance, count = (
            stats.hypergeom(len(members), members.sum(), len(selected)),
            members[selected].sum(),
        )
        p = min(1, 2 * min(chance.cdf(count), chance.sf(count - 1)))
        rows.append((kind, name, count, members.mean() * len(selected), *chance.interval(0.95), p))
    return pd.DataFrame(rows, columns=["kind", "category", "edges", "expected", "low", "high", "p"])


def anatomy(study: Study) -> dict[str, pd.DataFrame]:
    """The ranking learned from everyone: its edges, its anatomy, and the losses that led to it."""
    (ranking,) = rankings(study, published(study, study.folds()[:1], TeacherStudent(study.recipe)))
    edges = describe_edges(study.cohort).assign(score=ranking.scores).iloc[ranking.order]
    assert ranking.history is not None
    return {
        "edges": edges.assign(rank=np.arange(len(edges)) + 1),
        "anatomy": count_by_anatomy(
            study.cohort.regions, ranking.order[: printed.CONNECTOGRAM_EDGES]
        ),
        "losses": ranking.history.reset_index(),
    }
