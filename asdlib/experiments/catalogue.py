"""Every experiment in the record. To add one, write its function and list it here."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from asdlib import printed
from asdlib.errors import InputError
from asdlib.evaluation.study import Study
from asdlib.experiments.anatomy import anatomy
from asdlib.experiments.audit import audit
from asdlib.experiments.better import better_models
from asdlib.experiments.cohort import describe_cohort
from asdlib.experiments.confounds import confounds
from asdlib.experiments.leakage import leaks, permutations
from asdlib.experiments.rankers import compare_rankers
from asdlib.experiments.rivals import run_rivals
from asdlib.experiments.seeds import seeds
from asdlib.experiments.sensitivity import sensitivity
from asdlib.experiments.sites import site_table
from asdlib.experiments.stability import stability
from asdlib.experiments.tables import pooled_tables

WHOLE = ""
PUBLISHED = "protocol == 'published'"
FIRST_FOLD = "repeat == 0 and fold == 0"


@dataclass(frozen=True)
class Experiment:
    """A function from a Study to tables.

    `sample` says what a sampled run must produce: for each such table, a pandas query that
    picks its rows, or `WHOLE`.
    """

    run: Callable[[Study], dict[str, pd.DataFrame]]
    sample: dict[str, str]
    needs_cc200: bool = False

    def sampled(self, tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
        """The part of `tables` that a sampled run covers."""
        return {
            name: tables[name].query(rows) if rows else tables[name]
            for name, rows in self.sample.items()
        }


EXPERIMENTS = {
    "cohort": Experiment(
        describe_cohort,
        dict.fromkeys(["table_01", "subject_sets", "exclusions", "data_aal"], WHOLE),
    ),
    "tables": Experiment(
        pooled_tables,
        {f"table_{number:02d}": PUBLISHED for number in (*printed.TABLE_COUNTS, 10, 11)}
        | {"sweep": PUBLISHED, "sweep_folds": f"{PUBLISHED} or fold == 0", "rankings": "fold == 0"},
    ),
    "sites": Experiment(site_table, {"table_12": PUBLISHED, "site_folds": PUBLISHED}),
    "anatomy": Experiment(anatomy, dict.fromkeys(["edges", "anatomy", "losses"], WHOLE)),
    "seeds": Experiment(seeds, {"seeds": "run == 0"}),
    "leaks": Experiment(leaks, {"leak_folds": f"{FIRST_FOLD} and count_rule != 'peeked'"}),
    "permutations": Experiment(permutations, {"permutations": f"{PUBLISHED} and permutation == 0"}),
    "rankers": Experiment(compare_rankers, {"ranker_folds": FIRST_FOLD}),
    "rivals": Experiment(run_rivals, {"rival_folds": FIRST_FOLD}),
    "confounds": Experiment(confounds, {"confounds": WHOLE, "leave_site_out": "site == 'Caltech'"}),
    "stability": Experiment(stability, {"halves": "repeat == 0"}),
    "sensitivity": Experiment(
        sensitivity, {"sensitivity": f"{PUBLISHED} and variant == 'penalty 0.003'"}
    ),
    "audit": Experiment(
        audit, dict.fromkeys(["audit_rates", "audit_counts", "audit_sites"], WHOLE)
    ),
    "better": Experiment(
        better_models,
        {"better_folds": f"scheme == '10-fold' and {FIRST_FOLD}", "data_cc200": WHOLE},
        needs_cc200=True,
    ),
}


def find_experiments(names: list[str] | None) -> dict[str, Experiment]:
    """The named experiments, or all of them, in the catalogue's order."""
    if unknown := [name for name in names or [] if name not in EXPERIMENTS]:
        raise InputError(
            f"Unknown experiment {unknown[0]!r}. Choose from: {', '.join(EXPERIMENTS)}."
        )
    return {name: found for name, found in EXPERIMENTS.items() if not names or name in names}
