"""Whether a folder of results agrees with its checksums, and with itself."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from asdlib.data.atlas import aal_regions
from asdlib.evaluation.comparison import compare, holm
from asdlib.evaluation.metrics import COUNTS, RATES, pool, with_intervals, with_rates
from asdlib.paper.cells import label_columns, labelled
from asdlib.paper.contents import Experiment
from asdlib.paper.store import Record
from asdlib.paper.tables import count_by_anatomy

RATIOS = [*RATES, "balanced_accuracy"]
BOUNDS = [f"{rate}_{side}" for rate in (*RATIOS, "auc") for side in ("low", "high")]
ROUNDING = 2e-6  # a file keeps six digits
KINSHIP = 1e-4  # an interval allows for relatives, whom its row does not count


def check_integrity(record: Record, declared: Mapping[str, Experiment]) -> Iterator[str]:
    """A line for each unfinished experiment, altered file, or value that others contradict."""
    if not record.experiments:
        yield f"{record.folder}: there are no results"
    for name, entry in record.experiments.items():
        if entry is None:
            yield f"{record.folder}: `{name}` has not finished; run `asdlib reproduce` again"
            continue
        present = [table for table in entry["tables"] if record.path(table).exists()]
        for table, checksum in entry["tables"].items():
            if table not in present:
                yield f"{record.path(table)}: the table is missing"
            elif record.checksum(table) != checksum:
                yield f"{record.path(table)}: changed since it was written (its checksum differs)"
        sources = whole_sources(declared.get(name, Experiment()), entry)
        for table in present:
            try:
                source = record[sources[table]] if sources.get(table) in present else None
                problems = list(contradictions(record[table], source))
            except (ValueError, TypeError, KeyError, IndexError):
                problems = ["not the table of numbers that its columns promise"]
            yield from (f"{record.path(table)}, {problem}" for problem in problems)


def whole_sources(experiment: Experiment, entry: Mapping) -> dict[str, str]:
    """For each table that follows from another, that other, if the run kept all of it."""
    if "code" not in entry:  # format version 1
        return {}
    cut = entry["settings"]["sample"] and not experiment.whole
    return {
        table: source
        for table, source in experiment.follows.items()
        if not (cut and experiment.sample.get(source) != "")
    }


def contradictions(table: pd.DataFrame, source: pd.DataFrame | None) -> Iterator[str]:
    """A line for each value that is not what its row, or the table's `source`, gives."""
    for expected in recomputed(table, source):
        for column in expected:
            slack = KINSHIP if column in BOUNDS else ROUNDING
            same = np.isclose(table[column], expected[column], 5 * ROUNDING, slack, equal_nan=True)
            for row in np.flatnonzero(~same):
                yield (
                    f"line {row + 2}: {column} is {table[column].iloc[row]}, but recomputing it"
                    f" gives {expected[column].iloc[row]:.6g}"
                )


def recomputed(table: pd.DataFrame, source: pd.DataFrame | None) -> Iterator[pd.DataFrame]:
    """The columns of `table` that follow from others, row for row."""
    if set(COUNTS) <= set(table):
        rated = with_rates(table)
        yield rated[table.columns.intersection(RATIOS)]
        if "folds" in table:
            yield with_intervals(rated)[BOUNDS]
    if {"p_value", "p_holm"} <= set(table):
        yield holm(table["p_value"]).to_frame("p_holm")
    if source is not None:
        labels = label_columns(table)
        found = labelled(_from_source(table, source), labels)
        found = found.reindex(labelled(table, labels).index)
        yield found[table.columns.intersection(found.select_dtypes("number").columns)]


def _from_source(table: pd.DataFrame, source: pd.DataFrame) -> pd.DataFrame:
    if set(COUNTS) <= set(table):
        return pool(source)
    if "difference" in table:  # paired tests between each model's own counts of edges
        model = label_columns(table)[0]
        chosen = source["count_rule"] == "chosen"
        own = source[chosen | ~chosen.groupby(source[model]).transform("any")]
        own = own.rename(columns={model: "model"})
        tests = compare(own, own["model"].iloc[0])
        return tests.rename(columns={"model": model})
    n_edges = table.loc[table["kind"] == "hemisphere", "edges"].sum()
    top = source[source["stable"]] if "stable" in source else source.nsmallest(n_edges, "rank")
    return count_by_anatomy(aal_regions(), top["edge"].to_numpy())
