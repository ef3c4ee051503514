"""The one container that every loader returns and every experiment takes."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from asdlib.data.atlas import edge_table
from asdlib.data.ledger import Ledger


@dataclass(frozen=True, eq=False, repr=False)
class Cohort:
    """Connectivity and labels, one row per sample.

    Attributes
    ----------
    X : ndarray of shape (n_subjects, n_edges)
        The upper triangle of each connectivity matrix, row by row.
    y : ndarray of shape (n_subjects,)
        1 for the case group (autism in ABIDE), 0 for the comparison group.
    sites, ids : ndarray of str, shape (n_subjects,)
    regions : DataFrame
        One row per region: `name` and, where known, `lobe`, `hemisphere`, `x`, `y`, `z`.
    ledger : Ledger
        Who was left out, and why.
    source : str
        What the data are, in words fit for a caption.
    group_names : tuple of str
        The names of labels 0 and 1.
    families : ndarray of str, shape (n_subjects,), or None
        Rows that share a value never straddle folds.
    phenotypes : DataFrame
        `age`, `sex` and `motion` per subject, where known.
    """

    X: np.ndarray
    y: np.ndarray
    sites: np.ndarray
    ids: np.ndarray
    regions: pd.DataFrame
    ledger: Ledger
    source: str
    group_names: tuple[str, str] = ("control", "autism")
    families: np.ndarray | None = None
    phenotypes: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def edges(self) -> pd.DataFrame:
        """One row per column of `X`, with its two regions by position (`i`, `j`) and by name."""
        return edge_table(self.regions)

    @property
    def independent_share(self) -> float:
        """Families per subject: 1 when nobody is related."""
        return 1.0 if self.families is None else len(set(self.families)) / len(self.y)

    @cached_property
    def fingerprint(self) -> str:
        """A checksum of everything that a fit can depend on."""
        digest = hashlib.sha256(np.ascontiguousarray(self.X).data)
        for labels in (self.y, self.sites, self.families):
            digest.update(repr(np.asarray(labels).tolist()).encode())
        return digest.hexdigest()

    def site_counts(self) -> pd.DataFrame:
        """Subjects per site and group."""
        counts = pd.crosstab(pd.Series(self.sites, name="site"), self.y)
        counts = counts.reindex(columns=[1, 0], fill_value=0)
        return counts.set_axis(list(self.group_names[::-1]), axis="columns")

    def describe(self) -> str:
        """The ledger and the group counts by site, as plain text."""
        return f"{self.source}\n{self.ledger}\n{self.site_counts().to_string()}"

    def __repr__(self) -> str:
        return f"Cohort({self.source}: {len(self.y)} subjects, {self.X.shape[1]} edges)"
