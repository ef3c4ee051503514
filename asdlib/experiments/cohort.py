"""Table 1, the named subject sets, and a summary by which other copies of the data are known."""

import numpy as np
import pandas as pd

from asdlib.data.abide_subjects import select_subjects
from asdlib.data.cohort import Cohort
from asdlib.data.connectivity import to_matrix
from asdlib.errors import InputError
from asdlib.evaluation.study import Study
from asdlib.names import SUBJECT_SETS


def summarise(cohort: Cohort) -> pd.DataFrame:
    """Each region's mean connectivity at each site and in each group."""
    parts = {site: cohort.sites == site for site in sorted(set(cohort.sites.tolist()))}
    parts |= {name: cohort.y == label for label, name in enumerate(cohort.group_names)}
    means = {
        name: (
            to_matrix(cohort.X[rows].mean(axis=0, dtype=float), 0).sum(axis=1)
            / (len(cohort.regions) - 1)
        )
        for name, rows in parts.items()
    }
    table = pd.DataFrame(means, index=pd.Index(np.arange(len(cohort.regions)), name="region"))
    return table.melt(var_name="subjects", value_name="mean", ignore_index=False).reset_index()


def describe_cohort(study: Study) -> dict[str, pd.DataFrame]:
    """Who is in each subject set, by site and by group."""
    if study.enrolled is None:
        raise InputError("The experiment `cohort` needs ABIDE's phenotypes, as study.enrolled.")
    people = pd.concat(
        select_subjects(study.enrolled, name)[0].assign(subjects=name) for name in SUBJECT_SETS
    )
    people = people.assign(
        control=~people["autistic"],
        male=people["sex"] == "male",
        group=np.where(people["autistic"], "autism", "control"),
    )
    by_site = people.groupby(["subjects", "site"], as_index=False).agg(
        autism=("autistic", "sum"), control=("control", "sum")
    )
    by_group = people.groupby(["subjects", "group"], as_index=False).agg(
        n=("id", "size"), age=("age", "mean"), male=("male", "mean"), motion=("motion", "mean")
    )
    ledger = study.cohort.ledger.to_frame().groupby(["status", "reason"], sort=False).size()
    return {
        "table_01": by_site,
        "subject_sets": by_group,
        "exclusions": ledger.rename("n").reset_index(),
        "data_aal": summarise(study.cohort),
    }
