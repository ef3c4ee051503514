"""Tables 2 to 11 and Figure 2: the pooled 10-fold sweep under both protocols."""

import numpy as np
import pandas as pd

from asdlib import printed
from asdlib.evaluation.metrics import at_best_count, pool, tally
from asdlib.evaluation.protocols import Trial, nested, published, rankings, run_trials
from asdlib.evaluation.rankers import TeacherStudent
from asdlib.evaluation.study import Study
from asdlib.method.forward import SWEEP_COUNTS
from asdlib.names import CLASSIFIERS

RANKS_RECORDED = 256


def sweep_counts(study: Study) -> list[int]:
    """The sweep's steps, the counts in Tables 2 to 10, and all edges."""
    paper = {*printed.TABLE_COUNTS.values(), *printed.chosen_counts()}
    return sorted({*SWEEP_COUNTS, *paper, study.cohort.X.shape[1]})


def published_trials(study: Study) -> list[Trial]:
    """The paper's experiment, as we read it."""
    return published(
        study, study.folds(), TeacherStudent(study.recipe), CLASSIFIERS, sweep_counts(study)
    )


def pooled_tables(study: Study) -> dict[str, pd.DataFrame]:
    """Sweep five classifiers along the ranking, and report the paper's counts and the best ones."""
    trials = published_trials(study) + nested(
        study,
        study.units(study.folds()),
        TeacherStudent(study.recipe),
        CLASSIFIERS,
        sweep_counts(study),
    )
    folds = tally(run_trials(study, trials))
    best = at_best_count(folds[folds["protocol"] == "published"], ["classifier"])
    folds = pd.concat([best, folds], ignore_index=True)
    pooled = pool(folds)
    sweep, chosen = (pooled[pooled["count_rule"] == rule] for rule in ("fixed", "chosen"))

    n_edges = study.cohort.X.shape[1]
    at_paper_count = sweep["n_features"] == sweep["classifier"].map(printed.chosen_counts()).clip(
        upper=n_edges
    )
    return {
        **{
            f"table_{number:02d}": sweep[sweep["n_features"] == min(count, n_edges)]
            for number, count in printed.TABLE_COUNTS.items()
        },
        "table_10": chosen,
        "table_11": pd.concat([chosen, sweep[at_paper_count]]),
        "sweep": sweep,
        "sweep_folds": folds,
        "rankings": _top_edges(study, [trial for trial in trials if trial.classifier == "LR"]),
    }


def _top_edges(study: Study, trials: list[Trial]) -> pd.DataFrame:
    tops = []
    for trial, ranking in zip(trials, rankings(study, trials), strict=True):
        protocol, fold = trial.tags["protocol"], trial.fold.tags["fold"]
        if protocol == "nested" or fold == 0:  # `published` has one ranking for all folds
            top = ranking.order[:RANKS_RECORDED]
            tops.append(
                pd.DataFrame(
                    {
                        "protocol": protocol,
                        "fold": fold,
                        "rank": np.arange(len(top)) + 1,
                        "edge": top,
                    }
                )
            )
    return pd.concat(tops)
