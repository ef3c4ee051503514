"""The paper's rivals, run on the same subjects, edges and folds as Tables 11 and 12."""

import pandas as pd

from asdlib.evaluation.metrics import pool, tally
from asdlib.evaluation.protocols import run_model
from asdlib.evaluation.study import Fold, Study
from asdlib.experiments.sites import SITE_FOLDS, usable_sites, within
from asdlib.models.diagnet import DiagNetClassifier
from asdlib.models.heinsfeld import HeinsfeldClassifier

RIVALS = {"Heinsfeld": HeinsfeldClassifier(), "ASD-DiagNet": DiagNetClassifier()}


def run_rivals(study: Study) -> dict[str, pd.DataFrame]:
    """Heinsfeld's autoencoders and ASD-DiagNet, adapted to AAL-90, pooled and within each site."""

    def cross_validate(folds: list[Fold]) -> pd.DataFrame:
        return tally(
            outcome
            for name, model in RIVALS.items()
            for outcome in run_model(study, folds, name, model, protocol="nested")
        )

    pooled = cross_validate(study.units(study.folds()))
    tables = {"rivals": pool(pooled), "rival_folds": pooled}
    if not study.sample:
        folds = study.folds(SITE_FOLDS, by_site=True)
        local = [within(study, fold, site) for site in usable_sites(study, folds) for fold in folds]
        tables["rival_sites"] = pool(cross_validate([fold for fold in local if len(fold.test)]))
    return tables
