"""A chapter's view of the record: its experiments are run here, or their tables are read."""

import inspect
import os
from collections.abc import Callable
from dataclasses import asdict, dataclass
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from IPython.display import HTML, display

from asdlib.data.abide import load_abide
from asdlib.data.cohort import Cohort
from asdlib.errors import InputError
from asdlib.method.recipes import resolve_recipe
from asdlib.paper.digest import digest_in_kernel
from asdlib.paper.display import paragraph
from asdlib.paper.store import DATA_TOLERANCE, TRAINED, Record, Tables, on_other_data, read_rankings
from asdlib.sources import RECORD

RECOMPUTED = Path("../_build/recomputed")


@dataclass(frozen=True)
class Recomputation:
    """What a dict given as `recompute` may set. The names are `asdlib reproduce`'s options."""

    only: list[str] | None = None
    out: str | None = None
    cache: str | None = None
    subjects: str = "screened"
    seed: int = 0
    sample: bool = False
    jobs: int = 1  # to stay within Binder's memory
    scheduler: str | None = None


class ChapterRecord:
    """Tables by name, as in `record["table_11"]`: recomputed here if they were, else recorded."""

    def __init__(
        self, recorded: Record, wanted: Recomputation | None, recipe: str, data: str | None
    ) -> None:
        self._wanted, self._recipe, self._data = wanted, recipe, data
        self._recorded, self._used = recorded, dict[tuple[Record, str], None]()
        self._shipped = Record(RECORD)  # for what another release's folder lacks
        self._homes = {
            table: (record, name)
            for record in (self._shipped, recorded)
            for name, entry in record.experiments.items()
            for table in (entry or {}).get("tables", ())
        }

    def run(
        self,
        name: str,
        experiment: Callable[..., Tables],
        *,
        whole: bool = False,
        sample: dict[str, str] | None = None,
        tolerance: dict[str, float] | None = None,
        drift: dict[str, dict[str, float]] | None = None,
        follows: dict[str, str] | None = None,
    ) -> None:
        """Declare an experiment, and compute it if `recompute` asks for it.

        The keywords are for `asdlib verify`, which reads them from the chapter's source, so write
        them out. Calls that use one name share them.

        Parameters
        ----------
        name : str
            For `asdlib reproduce --only`. Calls that use one name each add a part to it.
        experiment : function
            Returns tables by name. It is given whichever of `cohort` (ABIDE on AAL), `cc200`,
            `data`, `recipe` and `seed` it takes.
        whole : bool
            Even `--sample` computes all of this part.
        sample : dict, optional
            The rows that `--sample` computes in full: a pandas query per table, or "" for all.
        tolerance : dict, optional
            By column, how far a rerun may differ. Other columns must come back as they are.
        drift : dict, optional
            Wider tolerances, for the rows of a query, where a rerun's own networks differ.
        follows : dict, optional
            For a table, the other table from which it can be recomputed.
        """
        wanted = self._wanted
        if wanted is None or (wanted.only and name not in wanted.only):
            self._label_other_code(name, experiment.__name__)
            return
        from asdlib.evaluation.replay import RankingLog
        from asdlib.evaluation.runner import Defaults, computing, package_versions

        takes = inspect.signature(experiment).parameters
        cohorts = {"aal": load_abide(self._data, "aal", wanted.subjects)}
        if "cc200" in takes:
            cohorts["cc200"] = load_abide(self._data, "cc200", "all")
        given: dict = {"cohort": cohorts["aal"], "cc200": cohorts.get("cc200"), "data": self._data}
        given |= {"recipe": self._recipe, "seed": wanted.seed}
        folder = Path(wanted.out or RECOMPUTED / self._recipe) / experiment.__name__
        fresh = Record(folder, create=True)
        data = {atlas: describe_data(cohort, atlas) for atlas, cohort in cohorts.items()}
        log, trained = RankingLog(whole=whole), name + TRAINED
        comparable = not on_other_data({"data": data}) and self._shipped.path(trained).exists()
        if wanted.sample and comparable:
            log.recorded = read_rankings(self._shipped[trained])
        cache = Path(wanted.cache or RECOMPUTED / ".cache")
        defaults = Defaults(cache, wanted.sample and not whole, log)
        with computing(defaults, wanted.jobs, wanted.scheduler):
            tables = experiment(**{key: value for key, value in given.items() if key in takes})
        if log.trained:
            tables[trained] = log.to_frame()
        settings = {"recipe": self._recipe, "recipe_values": asdict(resolve_recipe(self._recipe))}
        provenance = {
            "data": data,
            "settings": settings | {"seed": wanted.seed, "sample": wanted.sample},
            "versions": package_versions(),
        }
        fresh.write(name, tables, provenance)
        self._homes |= dict.fromkeys(tables, (fresh, name))

    def __getitem__(self, table: str) -> pd.DataFrame:
        home = self._home(table)
        if home not in self._used and on_other_data(self.entry(table)):
            paragraph(f"`{home[1]}` used different data than asdlib's record.", "asdlib-note")
        if home not in self._used and home[0] is self._shipped:
            note = f"The results folder lacks `{table}`, which is taken from asdlib's own record."
            paragraph(note, "asdlib-note")
        self._used[home] = None
        return home[0][table]

    def entry(self, table: str) -> dict:
        """The `data`, `settings` and `versions` behind a table, as the manifest has them.

        Parameters
        ----------
        table : str

        Returns
        -------
        dict
        """
        record, name = self._home(table)
        return record.entry(name)

    def origin(self, *tables: str) -> str:
        """What made these tables, in words for a caption.

        Parameters
        ----------
        *tables : str

        Returns
        -------
        str
        """
        stored = (self._recorded, self._shipped)
        fresh = [self._home(table)[0] not in stored for table in tables]
        if not any(fresh):
            return "recorded"
        return f"{'' if all(fresh) else 'partly '}recomputed here, {self._recipe} recipe"

    def show_sources(self) -> None:
        """Show the data, seed and versions of each experiment that was read, and link its files."""
        described: dict[str, list[str]] = {}
        for record, name in self._used:
            links = [
                f'<a href="{escape(Path(os.path.relpath(record.path(table))).as_posix())}"'
                f" download>{table}.csv</a>"
                if record is not self._shipped
                else f"{table}.csv, in asdlib's own record"
                for table in record.entry(name)["tables"]
            ]
            described.setdefault(_describe(record.entry(name)), []).append(
                f"<li><code>{name}</code>: {', '.join(links)}</li>"
            )
        parts = [
            f"<p>{escape(text)}</p><ul>{''.join(items)}</ul>" for text, items in described.items()
        ]
        display(HTML(f'<div class="asdlib-sources">{"".join(parts)}</div>'))

    def _label_other_code(self, name: str, function: str) -> None:
        entry = self._recorded.experiments.get(name) or self._shipped.experiments.get(name)
        if entry and "code" not in entry:
            note = (
                f"asdlib {entry['versions']['asdlib']} stored these results in format version 1,"
                " which lacks a checksum of the code. The code above may not be what made them."
            )
        elif entry and digest_in_kernel(function) not in (None, entry["code"].get(function)):
            note = (
                f"{function} is not the code that made the recorded results below. Set"
                " recompute = True to see what it gives."
            )
        else:
            return
        paragraph(note, "asdlib-note")

    def _home(self, table: str) -> tuple[Record, str]:
        if table not in self._homes:
            folder = self._recorded.folder
            raise InputError(
                f"{folder} has no table `{table}`. Set `recompute = True`, or run its experiment"
                f" with `asdlib reproduce --only NAME --out {folder}`."
            )
        return self._homes[table]


def open_record(
    results: str | None = None,
    recompute: bool | dict[str, Any] = False,
    recipe: str = "quick",
    data: str | None = None,
) -> ChapterRecord:
    """Open the book's results for a notebook.

    Parameters
    ----------
    results : path, optional
        A folder from `asdlib reproduce`. The default is asdlib's own record.
    recompute : bool or dict
        Run the notebook's experiments. A dict also sets options of `asdlib reproduce`, as in
        `{"only": ["leaks"], "jobs": 2}`.
    recipe : "quick" or "paper"
    data : path, optional
        A nilearn data folder, which recomputing needs.

    Returns
    -------
    ChapterRecord

    Examples
    --------
    >>> from asdlib.paper import open_record
    >>> len(open_record()["table_10"])
    10
    """
    if recompute and not data:
        raise InputError(
            "`recompute` needs ABIDE. Run `asdlib fetch --data DIR`, and set `data` to DIR."
        )
    options = recompute if isinstance(recompute, dict) else {}
    wanted = Recomputation(**options) if recompute else None
    return ChapterRecord(Record(results or RECORD), wanted, recipe, data)


def describe_data(cohort: Cohort, atlas: str) -> dict:
    """The manifest's account of a cohort, with whether it differs from the record's."""
    different = False
    if (RECORD / f"data_{atlas}.csv").exists():
        known = Record(RECORD)[f"data_{atlas}"]
        both = cohort.region_means().merge(known, "outer", on=["subjects", "region"])
        different = not np.allclose(both["mean_x"], both["mean_y"], rtol=0, atol=DATA_TOLERANCE)
    return {
        "source": cohort.source,
        "n_subjects": len(cohort.y),
        "fingerprint": cohort.fingerprint,
        "different_data": different,
    }


def _describe(entry: dict) -> str:
    data = " and ".join(
        f"{d['source']} ({d['n_subjects']} people; fingerprint {d['fingerprint'][:8]})"
        for d in entry["data"].values()
    )
    versions = ", ".join(f"{name} {version}" for name, version in entry["versions"].items())
    settings = entry["settings"]
    return (
        f"Data: {data}. Training seed: {settings['seed']}. Main recipe: {settings['recipe']}."
        f" Versions: {versions}."
    )
