"""A folder of CSV tables and the manifest that vouches for them."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd

from asdlib.errors import InputError
from asdlib.files import write_atomically

FORMAT_VERSION = 2
TRAINED = "_trained"  # ends the name of the table that holds an experiment's whole rankings
MANIFEST = "manifest.json"
DIGITS = 6
DATA_TOLERANCE = 1e-3  # on the means by which a copy of the data is recognised
Tables = dict[str, pd.DataFrame]


def to_csv(table: pd.DataFrame) -> str:
    """A table as text, the same on every platform."""
    return table.to_csv(index=False, float_format=f"%.{DIGITS}g", lineterminator="\n")


def read_rankings(table: pd.DataFrame) -> dict[str, np.ndarray]:
    """Edge indices, best first, by name, from a table whose name ends in `TRAINED`."""
    pairs = zip(table["name"], table["ranking"], strict=True)
    return {name: np.array(ranking.split(), int) for name, ranking in pairs}


def on_other_data(entry: dict) -> bool:
    """Whether an experiment's entry in a manifest says that its data were not the record's."""
    return any(data["different_data"] for data in entry["data"].values())


class Record:
    """Results on disk. `record["table_11"]` reads one table.

    `experiments` maps each experiment's name to its data, settings, versions and table
    checksums, or to None if it was begun and has not finished.
    """

    def __init__(self, folder: str | Path, create: bool = False) -> None:
        self.folder = Path(folder)
        path = self.folder / MANIFEST
        if create and not path.exists():
            self.manifest: dict = {"format_version": FORMAT_VERSION, "experiments": {}}
            return
        try:
            self.manifest = json.loads(path.read_bytes())
            version, _ = self.manifest["format_version"], self.experiments
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{path} is missing or damaged. Give a folder that `asdlib reproduce` wrote."
            ) from error
        if version not in range(1, FORMAT_VERSION + 1):
            raise InputError(
                f"{path} has format version {version}, and this asdlib reads up to "
                f"{FORMAT_VERSION}. Upgrade asdlib."
            )

    @property
    def experiments(self) -> dict[str, dict | None]:
        return self.manifest["experiments"]

    def entry(self, experiment: str) -> dict:
        """The manifest's account of one finished experiment."""
        if not (entry := self.experiments.get(experiment)):
            raise InputError(
                f"{self.folder} has no results for `{experiment}`. "
                f"Run `asdlib reproduce --only {experiment} --out {self.folder}`."
            )
        return entry

    def path(self, table: str) -> Path:
        return self.folder / f"{table}.csv"

    def __getitem__(self, table: str) -> pd.DataFrame:
        return pd.read_csv(self.path(table))

    def tables(self, experiment: str) -> dict[str, pd.DataFrame]:
        """Every table of one experiment."""
        return {name: self[name] for name in self.entry(experiment)["tables"]}

    def checksum(self, table: str) -> str:
        return hashlib.sha256(self.path(table).read_bytes()).hexdigest()

    def expect(self, experiments: list[str]) -> None:
        """Note what a run will compute, so that one cut short cannot pass for complete."""
        for name in experiments:
            self.experiments.setdefault(name, None)
        self.save()

    def write(self, experiment: str, tables: dict[str, pd.DataFrame], provenance: dict) -> None:
        """Write one experiment's tables, and then the manifest that lists them."""
        for name, table in tables.items():
            write_atomically(self.path(name), to_csv(table))
        self.manifest["format_version"] = FORMAT_VERSION
        self.experiments[experiment] = {
            **provenance,
            "tables": {name: self.checksum(name) for name in tables},
        }
        self.save()

    def save(self) -> None:
        write_atomically(
            self.folder / MANIFEST, json.dumps(self.manifest, indent=1, sort_keys=True) + "\n"
        )
