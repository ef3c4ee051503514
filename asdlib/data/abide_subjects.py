"""ABIDE's phenotype file: the named subject sets and the paper's 17 sites."""

from io import BytesIO

import pandas as pd

from asdlib.data.ledger import Ledger
from asdlib.errors import InputError
from asdlib.names import SUBJECT_SETS

PHENOTYPE_FILE = "Phenotypic_V1_0b_preprocessed1.csv"
PHENOTYPE_ROWS = 1112
MOTION_LIMIT_MM = 0.2
# nilearn's quality_checked=True
PASSING_RATINGS = {
    "qc_rater_1": ["OK"],
    "qc_anat_rater_2": ["OK", "maybe"],
    "qc_func_rater_2": ["OK", "maybe"],
    "qc_anat_rater_3": ["OK"],
    "qc_func_rater_3": ["OK"],
}
COLUMNS = ["FILE_ID", "SITE_ID", "DX_GROUP", "AGE_AT_SCAN", "SEX", "func_mean_fd"]
SITE_SPELLINGS = {
    name.upper(): name
    for name in ("Caltech", "Leuven", "Olin", "Pitt", "Stanford", "Trinity", "Yale")
} | {"MAX_MUN": "MaxMun"}


def parse_phenotypes(content: bytes) -> pd.DataFrame:
    """The columns that asdlib uses, under plain names. A ValueError says what is wrong."""
    table = pd.read_csv(BytesIO(content), usecols=[*COLUMNS, *PASSING_RATINGS], na_values=[-9999])
    if not content.endswith(b"\n") or not table["DX_GROUP"].isin([1, 2]).all():
        raise ValueError("it is truncated, or has a DX_GROUP other than 1 and 2")
    sites = table["SITE_ID"].str.replace(r"_\d$", "", regex=True)
    return pd.DataFrame(
        {
            "id": table["FILE_ID"],
            "site": sites.replace(SITE_SPELLINGS),
            "autistic": table["DX_GROUP"] == 1,
            "age": table["AGE_AT_SCAN"],
            "sex": table["SEX"].map({1: "male", 2: "female"}),
            "motion": table["func_mean_fd"],
            "passed_qc": table[list(PASSING_RATINGS)].isin(PASSING_RATINGS).all(axis=1),
        }
    )


def select_subjects(phenotypes: pd.DataFrame, subjects: str) -> tuple[pd.DataFrame, Ledger]:
    """The rows of one named set, and a ledger of the others."""
    if subjects not in SUBJECT_SETS:
        raise InputError(
            f"Unknown subject set {subjects!r}. Choose from: {', '.join(SUBJECT_SETS)}."
        )
    has_file = phenotypes["id"] != "no_filename"
    still, passed = phenotypes["motion"] < MOTION_LIMIT_MM, phenotypes["passed_qc"]
    moved = f"mean framewise displacement not under {MOTION_LIMIT_MM} mm"
    keep, reason = {
        "all": (has_file, ""),
        "qc": (passed, "failed quality control"),
        "low-motion": (still, moved),
        "screened": (passed | still, f"failed quality control, and {moved}"),
    }[subjects]
    ledger = Ledger(
        [f"{len(phenotypes)} rows read from {PHENOTYPE_FILE} (ABIDE I has {PHENOTYPE_ROWS})"]
    )
    for row in phenotypes.index[~has_file]:
        ledger.exclude(f"line {row + 2}", "no preprocessed file")
    for name in phenotypes["id"][has_file & ~keep]:
        ledger.exclude(name, reason)
    return phenotypes[has_file & keep].reset_index(drop=True), ledger
