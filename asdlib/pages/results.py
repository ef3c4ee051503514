"""Where a chapter's data and results come from, always said on the page."""

import os
from collections.abc import Sequence
from html import escape
from pathlib import Path

import pandas as pd
from IPython.display import HTML, display

from asdlib.data.abide import load_abide
from asdlib.data.cohort import Cohort
from asdlib.data.simulation import simulate_cohort
from asdlib.errors import InputError
from asdlib.pages.display import paragraph
from asdlib.record.store import Record
from asdlib.sources import RECORD

RECOMPUTED = Path("../_build/recomputed")
WEAK_EFFECT = 0.07  # leaves the simulated groups about as hard to tell apart as ABIDE's


def live_cohort(data: str | None) -> Cohort:
    """ABIDE if there is a data folder, and otherwise a simulated cohort. The page says which."""
    cohort = load_abide(data) if data else simulate_cohort(effect=WEAK_EFFECT)
    note = (
        f"The live cells on this page run on {cohort.source} ({len(cohort.y)} people)."
        if data
        else (
            f"The live cells on this page run on simulated data ({len(cohort.y)} made-up subjects "
            "with planted edges and site effects), because no data folder was given. "
            "Results marked as recorded come from ABIDE."
        )
    )
    paragraph(note, "asdlib-note")
    return cohort


class Results:
    """The tables of some experiments. `results["table_11"]` is one of them."""

    def __init__(self, sources: dict[str, Record]) -> None:
        self._sources = sources
        self._homes = {
            table: record
            for name, record in sources.items()
            for table in record.entry(name)["tables"]
        }

    def __getitem__(self, table: str) -> pd.DataFrame:
        return self._homes[table][table]

    def entry(self, experiment: str) -> dict:
        """One experiment's data, settings and versions."""
        return self._sources[experiment].entry(experiment)

    def show_sources(self) -> None:
        """Each experiment's data, seed and versions, and links to its tables."""
        described: dict[str, list[str]] = {}
        for name, record in self._sources.items():
            entry = record.entry(name)
            links = [
                f'<a href="{escape(Path(os.path.relpath(record.path(table))).as_posix())}"'
                f" download>{table}.csv</a>"
                for table in entry["tables"]
            ]
            described.setdefault(_describe(entry), []).append(
                f"<li><code>{name}</code>: {', '.join(links)}</li>"
            )
        parts = [
            f"<p>{escape(text)}</p><ul>{''.join(items)}</ul>" for text, items in described.items()
        ]
        display(HTML(f'<div class="asdlib-sources">{"".join(parts)}</div>'))


def open_results(
    own: list[str],
    results: str | None = None,
    recompute: bool = False,
    recipe: str = "quick",
    data: str | None = None,
    also: Sequence[str] = (),
) -> Results:
    """A chapter's `own` experiments, recorded or recomputed, and those it `also` refers to."""
    recorded = fresh = Record(results or RECORD)
    if recompute:
        from asdlib.record.reproduce import reproduce

        if not data:
            raise InputError(
                "`recompute` needs ABIDE. Run `asdlib fetch --data DIR`, and set `data` to DIR."
            )
        # One process, to stay within Binder's memory.
        fresh = reproduce(RECOMPUTED / recipe, data, own, recipe=recipe, jobs=1)
        paragraph(f"Recomputed here: {', '.join(own)}, with the {recipe} recipe.", "asdlib-note")
    opened = Results(dict.fromkeys(own, fresh) | dict.fromkeys(also, recorded))
    if any(
        d["different_data"] for name in (*own, *also) for d in opened.entry(name)["data"].values()
    ):
        paragraph("These results come from different data than asdlib's record.", "asdlib-note")
    return opened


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
