"""Arithmetic on the paper's printed tables. It needs no data."""

import numpy as np
import pandas as pd

from asdlib import printed
from asdlib.evaluation.metrics import RATES
from asdlib.evaluation.study import Study
from asdlib.method.forward import STEP
from asdlib.names import CLASSIFIERS


def fits_a_confusion_matrix(
    accuracy: float, sensitivity: float, specificity: float, cases: int, controls: int
) -> bool:
    """Whether any counts give these three rates, each rounded or truncated to two places."""

    def prints_as(rate: np.ndarray, value: float) -> np.ndarray:
        return (rate >= value - 0.005 - 1e-9) & (rate < value + 0.01 - 1e-9)

    tp = np.flatnonzero(prints_as(np.arange(cases + 1) / cases, sensitivity))
    tn = np.flatnonzero(prints_as(np.arange(controls + 1) / controls, specificity))
    return bool(prints_as(np.add.outer(tp, tn) / (cases + controls), accuracy).any())


def count_wins(ours: pd.Series, rivals: pd.DataFrame) -> dict[str, int]:
    """Sites won, tied and lost against the best rival at each, to two places as printed."""
    margin = (ours.round(2) - rivals.round(2).max(axis=1)).round(2).dropna()
    return {
        "wins": int((margin > 0).sum()),
        "ties": int((margin == 0).sum()),
        "losses": int((margin < 0).sum()),
    }


def site_wins(ours: pd.DataFrame, rivals: pd.DataFrame) -> pd.DataFrame:
    """`count_wins` for each classifier, and for the best of them at each site."""
    ours = ours[list(CLASSIFIERS)]
    contenders = ours.assign(**{"best of five": ours.max(axis=1)})
    return pd.DataFrame(
        [{"classifier": name, **count_wins(column, rivals)} for name, column in contenders.items()]
    )


def audit(study: Study | None = None) -> dict[str, pd.DataFrame]:
    """Do the printed rates, counts and site wins agree with one another?"""
    cases, controls = printed.subjects().sum()
    rows = printed.own_rates()
    implied = (cases * rows["sensitivity"] + controls * rows["specificity"]) / (cases + controls)
    consistent = [
        fits_a_confusion_matrix(a, s, p, cases, controls) for a, s, p in rows[RATES].to_numpy()
    ]
    steps, sites = printed.steps()["step"], printed.site_accuracy()
    counts = {
        "step": steps,
        "at_stated_step": STEP * steps,
        "at_51_per_step_plus_1": 51 * steps + 1,
    }
    return {
        "audit_rates": pd.DataFrame(
            {"implied_accuracy": implied, "consistent": consistent}
        ).reset_index(),
        "audit_counts": pd.DataFrame(counts).reset_index(),
        "audit_sites": site_wins(sites, sites[list(printed.RIVALS)]),
    }
