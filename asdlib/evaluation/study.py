"""A cohort, the settings of a run and its folds: what every experiment is given."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
import pandas as pd

from asdlib.data.cohort import Cohort
from asdlib.evaluation.runner import Runner, Task
from asdlib.method.folds import stratified_splits
from asdlib.method.recipes import Recipe

N_FOLDS = 10
Unit = TypeVar("Unit")


@dataclass(frozen=True)
class Fold:
    """Rows to learn from and rows to score, under labels `y`. `tags` name the fold in tables."""

    y: np.ndarray
    train: np.ndarray
    test: np.ndarray
    tags: dict[str, object]
    seed_offset: int = 0


@dataclass(frozen=True)
class Study:
    """Everything that an experiment needs.

    Attributes
    ----------
    cohort : Cohort
    recipe : str or Recipe
        For the paper's tables. Experiments that need many fits always use "quick".
    seed : int
        Seeds training. Folds and label permutations do not depend on it.
    balanced : bool
        Give both groups the same total weight.
    sample : bool
        Compute only the first unit (fold, permutation, variant) of each experiment.
    cc200 : Cohort, optional
        The second atlas, for the experiments that use it.
    enrolled : DataFrame, optional
        ABIDE's whole phenotype table, for Table 1.
    """

    cohort: Cohort
    recipe: str | Recipe = "quick"
    seed: int = 0
    balanced: bool = False
    sample: bool = False
    runner: Runner = field(default_factory=Runner)
    cc200: Cohort | None = None
    enrolled: pd.DataFrame | None = None

    def map(self, task: Task, calls: list[dict], label: str) -> list:
        """Run `task(cohort, **call)` for each call."""
        return self.runner.map(self.cohort, task, calls, label)

    def units(self, units: Iterable[Unit]) -> list[Unit]:
        """All of `units`, or only the first when sampling."""
        return list(units)[: 1 if self.sample else None]

    def folds(
        self,
        n_folds: int = N_FOLDS,
        repeats: int = 1,
        *,
        y: np.ndarray | None = None,
        rows: np.ndarray | None = None,
        by_site: bool = False,
    ) -> list[Fold]:
        """Folds of `rows` (default: everyone), stratified by label and optionally by site."""
        cohort = self.cohort
        y = cohort.y if y is None else y
        rows = np.arange(len(y)) if rows is None else rows
        strata = 2 * np.unique(cohort.sites, return_inverse=True)[1] + y if by_site else y
        families = None if cohort.families is None else cohort.families[rows]
        return [
            Fold(
                y, rows[train], rows[test], {"repeat": repeat, "fold": k}, 1 + repeat * n_folds + k
            )
            for repeat in range(repeats)
            for k, (train, test) in enumerate(
                stratified_splits(strata[rows], n_folds, families, repeat)
            )
        ]

    def site_folds(self) -> list[Fold]:
        """Leave one site out. Relatives of its subjects leave the training set too."""
        cohort, folds = self.cohort, []
        for k, site in enumerate(sorted(set(cohort.sites.tolist()), key=str.casefold)):
            away = here = cohort.sites == site
            if cohort.families is not None:
                away = np.isin(cohort.families, cohort.families[here])
            folds.append(
                Fold(cohort.y, np.flatnonzero(~away), np.flatnonzero(here), {"site": site}, 1 + k)
            )
        return folds

    def permuted_labels(self, permutation: int) -> np.ndarray:
        """Labels shuffled within each site. A family's labels move together."""
        cohort = self.cohort
        rng = np.random.default_rng([permutation, len(cohort.y)])
        families = np.arange(len(cohort.y)) if cohort.families is None else cohort.families
        # Families are exchangeable only with others of the same size at the same sites.
        blocks = defaultdict(list)
        for rows in pd.Series(families).groupby(families).indices.values():
            rows = rows[np.argsort(cohort.sites[rows], kind="stable")]
            blocks[tuple(cohort.sites[rows])].append(
                rng.permutation(rows) if len(set(cohort.sites[rows])) == 1 else rows
            )
        y = cohort.y.copy()
        for members in map(np.array, blocks.values()):
            y[members] = cohort.y[rng.permutation(members)]
        return y
