"""What `verify` accepts and rejects, by mutating each column of each table of the record."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from conftest import experiment_cells
from sklearn.base import clone

import asdlib
from asdlib.cli import main
from asdlib.evaluation.metrics import COUNTS, with_intervals, with_rates
from asdlib.evaluation.replay import RankingLog
from asdlib.evaluation.runner import Defaults, computing
from asdlib.method import classifiers
from asdlib.method.student import Student
from asdlib.paper import contents
from asdlib.paper.cells import label_columns
from asdlib.paper.compare import compare_table, subjects_allowed
from asdlib.paper.integrity import BOUNDS, RATIOS, contradictions
from asdlib.paper.statistical import compare_statistically
from asdlib.paper.store import TRAINED, Record, read_rankings
from asdlib.sources import RECORD, ROOT

EXPERIMENTS, ORIGINAL = contents.find_experiments(), Record(RECORD)
HOMES = {table: name for name, entry in ORIGINAL.experiments.items() for table in entry["tables"]}


def consistent(table):
    """With rates and intervals to match the counts, as a faulty run would write them."""
    rated = with_rates(table)
    return (with_intervals(rated) if "folds" in table else rated)[table.columns]


def lowered(table, subjects):
    """Some cases who were found, or else controls who were cleared, are now missed."""
    cases = np.minimum(subjects, table["tp"])
    controls = np.minimum(subjects - cases, table["tn"])
    moved = {"tp": -cases, "fn": cases, "tn": -controls, "fp": controls}
    return consistent(table.assign(**{k: table[k] + v.astype(int) for k, v in moved.items()}))


def size(table):
    return table[COUNTS].sum(axis=1)


def largest(table):
    """One row is enough, unless its p-value is adjusted for the others."""
    return table.index if "p_holm" in table else [size(table).idxmax()]


def caught(name, old, new, source=None):
    experiment, sourced = EXPERIMENTS[HOMES[name]], source is not None
    return any(contradictions(new, source)) or bool(
        compare_table(new, old, experiment, False, sourced).problems
    )


def mutations(table, tolerance):
    """For each column, the table with that column changed a little in one row."""
    one, counted = table.index == table.index[0], set(COUNTS) <= set(table)
    for column, values in table.items():
        if values.dtype == bool:
            changed = ~values
        elif not pd.api.types.is_numeric_dtype(values):
            changed = values + "!"
        elif column in RATIOS + BOUNDS:
            changed = values.fillna(0) + 0.001
        elif column == "auc" and counted:
            step = subjects_allowed(tolerance["accuracy"], size(table)) / size(table)
            changed = values.fillna(0) + (step + 0.001) * np.where(values > 0.5, -1, 1)
        elif column in label_columns(table) or pd.api.types.is_integer_dtype(values):
            changed = values + 1 + tolerance.get(column, 0)
        else:
            changed = values.fillna(0) * 1.001 + np.copysign(1.1, values) * tolerance.get(
                column, 1e-4
            )
        mutant = table.assign(**{column: values.mask(one, changed)})
        yield column, consistent(mutant) if counted and column in (*COUNTS, "auc") else mutant


@pytest.mark.parametrize("name", [name for name in HOMES if not name.endswith(TRAINED)])
def test_a_small_change_in_any_column_fails(name):
    experiment, table, source = EXPERIMENTS[HOMES[name]], ORIGINAL[name], None
    if set(COUNTS) <= set(table):
        table = table.loc[largest(table)]  # and as if its folds had changed to match
    elif name in experiment.follows:
        source = ORIGINAL[experiment.follows[name]]
    else:
        table = table.iloc[np.unique([0, len(table) // 2, len(table) - 1])]
    assert not caught(name, table, table, source)
    changed = mutations(table, experiment.tolerance)
    assert [column for column, new in changed if not caught(name, table, new, source)] == []
    assert caught(name, table, table.assign(extra=1.0), source)
    for column in table.select_dtypes(float).columns.difference(RATIOS + BOUNDS):
        if table[column].abs().max() > 0:
            assert caught(name, table, table.assign(**{column: -table[column]}), source), column


@pytest.mark.parametrize("name", [name for name in HOMES if "tp" in ORIGINAL[name]])
def test_one_subject_beyond_the_tolerance_fails_and_that_is_under_two_points_when_pooled(name):
    table = ORIGINAL[name]
    allowed = subjects_allowed(EXPERIMENTS[HOMES[name]].tolerance["accuracy"], size(table))
    assert (((allowed + 1) / size(table))[size(table) > 150] <= 0.02).all()
    assert (allowed[size(table) < 200] == 2).all()
    row = largest(table)
    table, allowed = table.loc[row], allowed.loc[row]
    assert not caught(name, table, lowered(table, allowed))
    assert caught(name, table, lowered(table, allowed + 1))


@pytest.mark.parametrize("name", [name for name in HOMES if name.endswith(TRAINED)])
def test_a_ranking_with_other_top_edges_fails(name):
    table = ORIGINAL[name].head(1)
    (ranking,) = read_rankings(table).values()
    n_replaced = 8 if table["recipe"][0] == "paper" else 150

    def holding(edges):
        return table.assign(ranking=" ".join(map(str, edges)))

    assert not caught(name, table, holding(np.roll(ranking, -1)))
    assert caught(name, table, holding(np.roll(ranking, -n_replaced)))
    assert caught(name, table, holding([*ranking[:-1], ranking[0]]))


def faulty(folder, name, change):
    """One experiment of the record with each table through `change`, and checksums to match."""
    tables = {key: change(key, rows) for key, rows in ORIGINAL.tables(name).items()}
    tables = {key: rows for key, rows in tables.items() if rows is not None}
    Record(folder, create=True).write(name, tables, ORIGINAL.entry(name))
    return folder


def everything_lower(points):
    """In every fold and every pooled row, from other networks, so that only drift can excuse it."""

    def change(name, table):
        if name.endswith(TRAINED):
            nudged = [np.r_[r[:-2], r[:-3:-1]] for r in read_rankings(table).values()]
            return table.assign(ranking=[" ".join(map(str, each)) for each in nudged])
        if source := EXPERIMENTS[HOMES[name]].follows.get(name):
            pooled = asdlib.pool(change(source, ORIGINAL[source]))
            labels = [each for each in label_columns(table) if each != "n_features"]
            return table[labels + ["n_features"] * ("n_features" in table)].merge(pooled)
        if "tp" not in table:
            return table
        return lowered(table.assign(auc=table["auc"] * 0.999), (points * size(table)).round())

    return change


def edit(wanted, change):
    return lambda name, table: change(table) if name == wanted else table


@pytest.mark.parametrize(
    ("name", "change", "named"),
    [
        ("tables", everything_lower(0.02), "table_11.csv: all rows: mean accuracy"),
        ("rivals", everything_lower(0.02), "rivals.csv: model=Heinsfeld"),
        ("teachers", edit("teachers", lambda t: lowered(t, 0.02 * size(t))), "accuracy is"),
        (
            "sensitivity",
            edit("sensitivity", lambda t: consistent(t.assign(**(2 * t[COUNTS])))),
            "the number of cases is",
        ),
        ("sites", edit("table_12", lambda t: lowered(t, 1 + 0 * t.tp)), "tp is"),
        ("rivals", edit("rivals", lambda t: t.assign(auc_low=t.auc_low + 0.005)), "auc_low is"),
        ("rankers", edit("ranker_tests", lambda t: t.assign(p=t.p / 2)), "p is"),
        ("anatomy", edit("edges", lambda t: t.assign(effect_size=-t.effect_size)), "effect_size"),
        ("tables", edit("table_05", lambda t: t[1:]), "n_features=90: missing"),
        ("tables", edit("table_05", lambda t: None), "the table is missing"),
        ("rivals", edit("rival_sites", lambda t: t[:0]), "rival_sites.csv"),
        ("audit", edit("audit_sites", lambda t: t[:0]), "the table is empty"),
        ("audit", edit("audit_sites", lambda t: pd.concat([t, t[:1]])), "occurs twice"),
    ],
)
def test_a_faulty_run_fails_by_name(tmp_path, name, change, named):
    assert any(named in line for line in asdlib.verify(faulty(tmp_path, name, change)).problems)


def test_other_networks_with_the_same_results_pass_under_the_wider_tolerances(tmp_path):
    verdict = asdlib.verify(faulty(tmp_path, "sites", everything_lower(0)))
    assert verdict.problems == [] and set(verdict.cells["check"]) == {"drift"}


@pytest.mark.parametrize(
    ("folds", "also_lower", "passes"), [([3], "", True), ([3, 4], "", False), ([3], "SVM", False)]
)
def test_one_near_tie_between_counts_excuses_its_own_rows(tmp_path, folds, also_lower, passes):
    table = ORIGINAL["site_folds"]
    rows = table.eval("protocol == 'nested' and classifier == 'LR' and fold in @folds")
    table = lowered(table.assign(n_features=table["n_features"] + 50 * rows), 2 * rows)
    table["auc"] *= 1 - 0.01 * rows
    other = table.eval("protocol == 'nested' and classifier == @also_lower and site == 'NYU'")
    table = lowered(table, other & (table["fold"] < 4))
    tables = {"site_folds": table, "table_12": asdlib.pool(table)}
    verdict = asdlib.verify(faulty(tmp_path, "sites", tables.get))
    assert (verdict.problems == []) == passes


@pytest.mark.parametrize(("n_rankings", "passes"), [(1, True), (0, False)])
def test_a_sample_must_have_trained_a_ranking(tmp_path, n_rankings, passes):
    tables, entry = (
        EXPERIMENTS["beyond"].sampled(ORIGINAL.tables("beyond")),
        ORIGINAL.entry("beyond"),
    )
    tables["beyond_trained"] = tables["beyond_trained"][:n_rankings]
    entry = entry | {"settings": entry["settings"] | {"sample": True}}
    Record(tmp_path, create=True).write("beyond", tables, entry)
    assert (asdlib.verify(tmp_path).problems == []) == passes


def test_an_exact_copy_has_every_table_checked(tmp_path):
    copy = shutil.copytree(RECORD, tmp_path / "copy", ignore=shutil.ignore_patterns(".*"))
    verdict = asdlib.verify(copy)
    assert verdict.problems == []
    unseen = set(HOMES) - set(verdict.cells["table"])
    assert all(table in EXPERIMENTS[HOMES[table]].follows for table in unseen)


def test_an_edited_or_deleted_file_and_an_unfinished_run_are_named(tmp_path, capsys):
    copy = Record(faulty(tmp_path, "rivals", lambda _, table: table))
    copy["rivals"].eval("accuracy = accuracy + 0.01").to_csv(copy.path("rivals"), index=False)
    copy.path("rival_sites").unlink()
    copy.expect(["tables"])
    assert main(["verify", str(tmp_path)]) == 1
    said = capsys.readouterr().out
    assert "rivals.csv: changed" in said and "rivals.csv, line 2: accuracy" in said
    assert "rival_sites.csv: the table is missing" in said and "`tables` has not finished" in said


def test_a_folder_of_version_1_gets_the_weaker_check():
    verdict = asdlib.verify(ROOT / "tests/record_version_1")
    assert verdict.problems == [] and set(verdict.cells["check"]) == {"statistical"}
    assert "format version 1" in verdict.notes[0] and "WEAKER" in verdict.notes[0]


@pytest.fixture
def sweep_once(monkeypatch):
    """The pooled sweep for LR on a simulated cohort, with the rankings that it trained."""
    cohort, cells = asdlib.simulate_cohort(400, 60), experiment_cells("05_forward_selection.py")
    monkeypatch.setitem(vars(asdlib), "CLASSIFIERS", ["LR"])
    monkeypatch.setitem(vars(asdlib), "SWEEP_COUNTS", [])

    def run(seed=0, recorded=None, shift=0.0):
        log = RankingLog(read_rankings(recorded["trained"]) if recorded else {}, whole=True)
        with computing(Defaults(sample=True, rankings=log), jobs=1):
            tables = cells["sweep_pooled"](replace(cohort, X=cohort.X + shift), "quick", seed)
        return tables | {"trained": log.to_frame()}

    return run


def test_each_link_fails_alone(sweep_once, monkeypatch):
    old, scores = sweep_once(), Student.scores.fget
    declared = replace(EXPERIMENTS["tables"], drift={"": {"ranking": 0.5}})

    def failing(new):
        return {k for k in old if compare_table(new[k], old[k], declared, False, False).problems}

    rounded = sweep_once(recorded=old, shift=np.float32(1e-7))
    assert not rounded["trained"].equals(old["trained"]) and failing(rounded) == set()
    with monkeypatch.context() as patch:
        patch.setattr(Student, "scores", property(lambda student: -scores(student)))
        assert failing(sweep_once(recorded=old)) == {"trained"}
    weaker = classifiers.make_classifier("LR").set_params(C=0.1)
    monkeypatch.setattr("asdlib.method.estimators.make_classifier", lambda *_: clone(weaker))
    assert {"sweep", "table_10"} <= failing(sweep_once(recorded=old)) <= set(old) - {"trained"}


def test_on_another_seed_chance_passes_and_a_broken_ranking_fails(sweep_once, monkeypatch):
    old, scores, tolerances = sweep_once(), Student.scores.fget, ORIGINAL.manifest["tolerances"]
    del old["trained"]

    def failing(new):
        return {k for k in old if compare_statistically(new[k], old[k], tolerances, 400).problems}

    assert failing(sweep_once(seed=1)) == set()
    monkeypatch.setattr(Student, "scores", property(lambda student: -scores(student)))
    assert failing(sweep_once()) >= {"table_02", "table_10", "sweep", "rankings"}
