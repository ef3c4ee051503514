"""Who is learned from and who is scored."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from asdlib.data.cohort import Cohort
from asdlib.errors import InputError
from asdlib.method.folds import stratified_splits


class Fold(NamedTuple):
    """One split of a cohort.

    Attributes
    ----------
    train, test : ndarray of int
        Rows of the cohort.
    repeat, number : int
        The `repeat` and `fold` that tables give it.
    serial : int
        Its place among the folds of all repeats, which decides its training seed.
    """

    train: np.ndarray
    test: np.ndarray
    repeat: int
    number: int
    serial: int


@dataclass(frozen=True)
class Folds:
    """Stratified folds that keep families whole, for the `cv` of `evaluate`.

    Parameters
    ----------
    n : int
        Folds in each repeat.
    repeats : int
        How many times to deal the subjects afresh.
    by_site : bool
        Stratify by site as well as by group.
    seed : int
        Decides the deal, and the label permutations.

    Examples
    --------
    >>> import asdlib
    >>> folds = asdlib.Folds(5, repeats=2).split(asdlib.simulate_cohort(40, 6))
    >>> len(folds), len(folds[0].test)
    (10, 8)
    """

    n: int = 10
    repeats: int = 1
    by_site: bool = True
    seed: int = 0

    def split(self, cohort: Cohort) -> list[Fold]:
        """Deal a cohort's subjects into folds.

        Parameters
        ----------
        cohort : Cohort

        Returns
        -------
        list of Fold, of length n * repeats
            Any part of the list serves as a `cv`.
        """
        units = len(cohort.y if cohort.families is None else set(cohort.families))
        if not 2 <= self.n <= units or self.repeats < 1:
            raise InputError(
                f"{self.repeats} repeat(s) of {self.n} fold(s) cannot be dealt. Ask for 1 or more"
                f" repeats of 2 to {units} folds, the number of unrelated subjects."
            )
        sites = np.unique(cohort.sites, return_inverse=True)[1] if self.by_site else 0
        strata = 2 * sites + cohort.y
        if np.bincount(strata).max() < self.n:  # every site is too small to reach every fold
            strata = cohort.y
        return [
            Fold(train, test, repeat, k, repeat * self.n + k)
            for repeat in range(self.repeats)
            for k, (train, test) in enumerate(
                stratified_splits(strata, self.n, cohort.families, self.seed + repeat)
            )
        ]


def make_folds(cv: Any, cohort: Cohort) -> list[Fold]:
    """The folds that a `cv` argument stands for."""
    if isinstance(cv, Folds):
        splits: Any = cv.split(cohort)
    elif isinstance(cv, str):
        if cv != "site":
            raise InputError(f'`cv` is a number of folds, "site" or a splitter, not {cv!r}.')
        splits = leave_site_out(cohort)
    elif hasattr(cv, "split"):
        splits = cv.split(cohort.X, cohort.y, cohort.families)
    else:
        splits = cv
    folds, rows = [], np.arange(len(cohort.y))
    repeat, number, scored = 0, 0, np.zeros(len(rows), bool)
    for serial, split in enumerate(splits):
        if not isinstance(split, Fold):
            train, test = (rows[part] for part in split)
            if scored[test].any():  # someone is scored again, and intervals must count them once
                repeat, number, scored = repeat + 1, 0, np.zeros_like(scored)
            split = Fold(train, test, repeat, number, serial)
            scored[test], number = True, number + 1
        if len(set(cohort.y[split.train])) < 2:
            raise InputError(
                f"Fold {split.number} has only one group to learn from. Use fewer folds or, if"
                " groups coincide with sites, do not leave sites out."
            )
        if not len(split.test):
            raise InputError(f"Fold {split.number} has nobody to score. Leave it out of `cv`.")
        folds.append(split)
    if not folds:
        raise InputError("`cv` gives no folds.")
    return folds


def usable_sites(cohort: Cohort, folds: list[Fold]) -> list[str]:
    """Sites that keep two subjects of each group to learn from in every fold."""
    sites, codes = np.unique(cohort.sites, return_inverse=True)
    sizes = [np.bincount((2 * codes + cohort.y)[f.train], minlength=2 * len(sites)) for f in folds]
    fewest = np.min(sizes, axis=0).reshape(-1, 2).min(axis=1)
    return sorted(sites[fewest >= 2].tolist(), key=str.casefold)


def standardise(cv: Any, seed: int) -> Any:
    """A number as `Folds`, and an iterator as a list, so that `cv` can be dealt more than once."""
    if isinstance(cv, Integral):
        return Folds(int(cv), seed=seed)
    return cv if hasattr(cv, "split") else list(cv)


def leave_site_out(cohort: Cohort) -> list[Fold]:
    """A fold per site. Relatives of its subjects leave the training set with them."""
    sites = sorted(set(cohort.sites.tolist()), key=str.casefold)
    if len(sites) < 2:
        raise InputError("Leaving a site out needs two sites or more, and this cohort has one.")
    families = np.arange(len(cohort.y)) if cohort.families is None else cohort.families
    tests = [np.flatnonzero(cohort.sites == site) for site in sites]
    return [
        Fold(np.flatnonzero(~np.isin(families, families[test])), test, 0, k, k)
        for k, test in enumerate(tests)
    ]
