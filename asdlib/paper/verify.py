"""`asdlib verify`: a folder's integrity, and then each of its tables against the record."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from asdlib.errors import InputError
from asdlib.paper.compare import Comparison, compare_table
from asdlib.paper.contents import Experiment, find_experiments
from asdlib.paper.drift import drifting_where_tied, one_tie, same_scores
from asdlib.paper.integrity import check_integrity, whole_sources
from asdlib.paper.statistical import compare_statistically
from asdlib.paper.store import TRAINED, Record, on_other_data
from asdlib.sources import RECORD

# These describe the data, so on data that is known to be different they are expected to differ.
DATA_TABLES = {"exclusions", "data_aal", "data_cc200"}
CELL_COLUMNS = ["experiment", "table", "check", "row", "column", "old", "new", "allowed"]


@dataclass
class Verdict:
    """What `verify` found.

    Attributes
    ----------
    problems : list of str
        Empty if verification passed.
    notes : list of str
        What was and was not compared.
    cells : DataFrame
        A row per compared value: its `experiment`, `table`, `row` and `column`, the `old` and `new`
        value, the `allowed` difference, and the `check`: "tight", "drift" or "statistical".
    """

    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    cells: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=CELL_COLUMNS))

    def _add(self, experiment: str, table: str, check: str, comparison: Comparison) -> None:
        self.problems += [f"{table}.csv: {problem}" for problem in comparison.problems]
        if comparison.cells:
            new = pd.concat(comparison.cells).assign(
                experiment=experiment, table=table, check=check
            )
            parts = [self.cells, new] if len(self.cells) else [new]
            self.cells = pd.concat(parts, ignore_index=True)[CELL_COLUMNS]


def verify(folder: str | Path, record: str | Path | None = None) -> Verdict:
    """Compare every experiment that was run into a folder with the record.

    Parameters
    ----------
    folder : path
        What `asdlib reproduce` wrote.
    record : path, optional
        The default is asdlib's own.

    Returns
    -------
    Verdict
    """
    new, old = Record(folder), Record(record or RECORD)
    itself = new.folder.resolve() == old.folder.resolve()
    verdict, declared = Verdict(), find_experiments(checksums=False)
    for each in [old] if itself else [old, new]:
        verdict.problems += check_integrity(each, declared)
    if verdict.problems or itself:
        verdict.notes.append("Checked integrity only; nothing was compared.")
        return verdict
    for name in new.experiments:
        if name in old.experiments:
            _compare_experiment(name, declared.get(name, Experiment()), new, old, verdict)
        else:
            verdict.problems.append(f"The record has no experiment `{name}` to compare with.")
    if absent := [name for name in old.experiments if name not in new.experiments]:
        verdict.notes.append(f"Not recomputed, so not compared: {', '.join(absent)}.")
    return verdict


def tolerances() -> pd.DataFrame:
    """How far `verify` lets each value of the record move, on the record's seed.

    Returns
    -------
    DataFrame
        A row per `experiment`, `table`, `row` and `column`, with the difference that is `allowed`
        where a rerun has the record's networks, and the `drift` that is allowed where it has not.
    """
    record, parts = Record(RECORD), []
    for name, experiment in find_experiments(checksums=False).items():
        for table, rows in record.tables(name).items():
            sourced = table in experiment.follows
            tight, loose = (
                compare_table(rows, rows, experiment, drifted, sourced).cells
                for drifted in (False, True)
            )
            if tight:
                wider = pd.concat(loose).rename(columns={"allowed": "drift"})
                both = pd.concat(tight).merge(wider[["row", "column", "drift"]])
                parts.append(both.assign(experiment=name, table=table))
    return pd.concat(parts)[["experiment", "table", "row", "column", "allowed", "drift"]]


def _compare_experiment(
    name: str, experiment: Experiment, new: Record, old: Record, verdict: Verdict
) -> None:
    entry, reference = new.entry(name), old.entry(name)
    expected, found = old.tables(name), new.tables(name)
    if sample := entry["settings"]["sample"]:
        expected = experiment.sampled(expected)
    notes = ["a sample"] if sample and not experiment.whole else []
    if reasons := _why_not_comparable(entry, reference):
        notes += [*reasons, "so only the WEAKER, statistical check"]
        notes += _compare_loosely(name, found, expected, new, old, verdict)
    else:
        notes.append(_compare_tightly(name, experiment, found, expected, entry, verdict))
        if entry["code"] != reference["code"]:
            notes.append("its code is not the record's")
    n_rows = sum(len(found[table]) for table in expected if table in found)
    verdict.notes.append(f"{name}: {n_rows} rows in {len(expected)} table(s); {'; '.join(notes)}.")


def _why_not_comparable(entry: dict, reference: dict) -> list[str]:
    reasons = [
        f"{key} {entry['settings'][key]}, unlike the record"
        for key in ("seed", "recipe")
        if entry["settings"][key] != reference["settings"][key]
    ]
    if on_other_data(entry) or on_other_data(reference):
        reasons.append("DIFFERENT DATA from the record's")
    if "code" not in entry or "code" not in reference:
        reasons.append("format version 1, which has no rankings or checksums of code")
    return reasons


def _compare_tightly(
    name: str, experiment: Experiment, found: dict, expected: dict, entry: dict, verdict: Verdict
) -> str:
    trained, sample = name + TRAINED, entry["settings"]["sample"]
    if trained in found and trained in expected and sample and not experiment.whole:
        known = expected[trained]
        # It trains only some of the rankings, but with none that link would go unchecked.
        chosen = known["name"].isin(found[trained]["name"])
        expected[trained] = known[chosen] if chosen.any() else known
    drifted, note = True, "the record's seed"
    if trained in found and trained in expected:
        same = set(found[trained]["ranking"]) == set(expected[trained]["ranking"])
        drifted = not (same or sample)
        note = f"{len(found[trained])} ranking(s) trained, {'identical' if same else 'compared'}"
        note += "; counts from the recorded rankings" * sample + "; wider tolerances" * drifted
    sources, tie = whole_sources(experiment, entry), None if drifted else one_tie(found, expected)
    if tie:
        note += "; one fold chose another count, so its rows have the wider tolerances"
    for table in expected | found:
        loose = drifted and bool(experiment.drift)
        if table not in found or table not in expected:
            result = Comparison([f"the table is {'not checked' if table in found else 'missing'}"])
        else:
            pair, sourced = (found[table], expected[table]), sources.get(table) in found
            loose, declared = loose and not same_scores(*pair), experiment
            if tie and "count_rule" in expected[table]:
                loose, declared = True, drifting_where_tied(experiment, tie, expected[table])
            result = compare_table(*pair, declared, loose, sourced)
        verdict._add(name, table, "drift" if loose else "tight", result)
    return note


def _compare_loosely(
    name: str, found: dict, expected: dict, new: Record, old: Record, verdict: Verdict
) -> list[str]:
    if "tolerances" not in old.manifest:
        raise InputError(f"{old.folder} has no tolerances. Run the experiment `seeds` into it.")
    entry, lacking = new.entry(name), set()
    earlier = "code" not in entry  # it cannot have the rows and columns that were added since
    n_subjects = old.entry(name)["data"]["aal"]["n_subjects"]
    for table, rows in expected.items():
        if table.endswith(TRAINED) or (table in DATA_TABLES and on_other_data(entry)):
            continue
        result = Comparison(["the table is missing"])
        if table in found:
            rows = rows[rows.columns.intersection(found[table].columns)] if earlier else rows
            result = compare_statistically(
                found[table], rows, old.manifest["tolerances"], n_subjects
            )
        if earlier and any(problem.endswith("missing") for problem in result.problems):
            lacking.add(table)
            result.problems = [each for each in result.problems if not each.endswith("missing")]
        verdict._add(name, table, "statistical", result)
    return [f"it lacks part of {', '.join(sorted(lacking))}"] if lacking else []
