"""Writing a record, resuming one, and what `verify` accepts and rejects."""

import json
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import asdlib
from asdlib.cli import main
from asdlib.evaluation import rankers, runner
from asdlib.evaluation.metrics import with_rates
from asdlib.evaluation.runner import Runner
from asdlib.evaluation.study import Study
from asdlib.experiments import tables
from asdlib.experiments.audit import audit, fits_a_confusion_matrix
from asdlib.experiments.catalogue import EXPERIMENTS
from asdlib.experiments.cohort import summarise
from asdlib.record import reproduce
from asdlib.record.compare import compare_table
from asdlib.record.store import Record
from asdlib.record.verify import verify
from asdlib.sources import RECORD


@pytest.fixture
def copy(tmp_path):
    return Record(shutil.copytree(RECORD, tmp_path / "copy", ignore=shutil.ignore_patterns(".*")))


def rewrite(record, experiment, table, change):
    """Alter a table as a faulty run would, with a checksum to match."""
    contents = record.tables(experiment)
    contents[table] = change(contents[table])
    record.write(
        experiment, {k: v for k, v in contents.items() if v is not None}, record.entry(experiment)
    )


def test_the_record_is_whole_and_an_exact_copy_verifies(copy):
    assert set(copy.experiments) == set(EXPERIMENTS)
    assert not any(entry["settings"]["sample"] for entry in copy.experiments.values())
    assert verify(copy.folder).problems == []
    assert main(["verify", str(RECORD)]) == 0


def test_every_sample_selects_rows_of_the_record():
    for name, experiment in EXPERIMENTS.items():
        assert all(len(rows) for rows in experiment.sampled(Record(RECORD).tables(name)).values())


def test_an_edited_number_is_named(copy, capsys):
    edited = copy["table_11"]
    edited.loc[0, "accuracy"] += 0.01
    edited.to_csv(copy.path("table_11"), index=False)
    assert main(["verify", str(copy.folder)]) == 1
    printed = capsys.readouterr().out
    assert "table_11.csv: changed" in printed and "table_11.csv, line 2: accuracy" in printed


def test_a_deleted_table_fails(copy):
    copy.path("table_05").unlink()
    assert verify(copy.folder).problems == [f"{copy.path('table_05')}: the table is missing"]


def test_an_unfinished_run_fails(tmp_path):
    Record(tmp_path, create=True).expect(["tables"])
    assert "`tables` has not finished" in verify(tmp_path).problems[0]


@pytest.mark.parametrize(
    ("experiment", "table", "change", "named"),
    [
        ("tables", "table_05", lambda t: None, "the table is missing"),
        (
            "tables",
            "table_05",
            lambda t: t[1:],
            "classifier=LR, count_rule=fixed, n_features=90: missing",
        ),
        (
            "tables",
            "table_10",
            lambda t: with_rates(t.assign(tp=t.tp - 150, fn=t.fn + 150)),
            "accuracy is",
        ),
        ("tables", "rankings", lambda t: t.assign(edge=4004 - t.edge), "top edges recur"),
        (
            "anatomy",
            "edges",
            lambda t: t.assign(edge=t.edge.to_numpy()[::-1]),
            "0% of the record's top",
        ),
        ("anatomy", "anatomy", lambda t: t.assign(edges=t.edges * 2), "edges is"),
        ("anatomy", "losses", lambda t: t.assign(loss=1.0), "network=student: loss is"),
        ("better", "better_models", lambda t: t.assign(auc=t.auc - 0.06), "auc is"),
        ("rankers", "ranker_tests", lambda t: t.assign(difference=0.2), "difference is"),
        ("seeds", "spread", lambda t: t.assign(spread=t.spread * 3), "spread is"),
        (
            "cohort",
            "table_01",
            lambda t: t.assign(autism=t.autism + 1),
            "site=NYU, subjects=all: autism",
        ),
        ("audit", "audit_rates", lambda t: t.assign(consistent=True), "consistent is"),
    ],
)
def test_each_kind_of_table_can_fail(copy, experiment, table, change, named):
    rewrite(copy, experiment, table, change)
    problems = verify(copy.folder).problems
    assert all(problem.startswith(f"{table}.csv") for problem in problems)
    assert any(named in problem for problem in problems)


def test_a_newer_format_is_refused(copy):
    (copy.folder / "manifest.json").write_text(json.dumps(copy.manifest | {"format_version": 2}))
    with pytest.raises(asdlib.InputError, match="format version 2"):
        Record(copy.folder)


def test_another_seed_passes_and_a_broken_ranking_fails(monkeypatch):
    cohort = asdlib.simulate_cohort(400, 60)
    monkeypatch.setattr(tables, "CLASSIFIERS", ["LR"])
    monkeypatch.setattr(tables, "SWEEP_COUNTS", [])

    def run(seed):
        return EXPERIMENTS["tables"].sampled(
            tables.pooled_tables(Study(cohort, seed=seed, sample=True))
        )

    def failing(new):
        tolerances = Record(RECORD).manifest["tolerances"]
        return {name for name in old if list(compare_table(new[name], old[name], tolerances, 400))}

    old = run(0)
    assert failing(run(1)) == set()
    for broken in (np.argsort, lambda scores: np.random.default_rng(0).permutation(len(scores))):
        monkeypatch.setattr(rankers, "rank_edges", broken)
        assert failing(run(0)) >= {"table_02", "table_11", "sweep", "rankings"}


def test_slightly_different_data_is_labelled_and_still_runs(small, tmp_path, monkeypatch):
    Record(tmp_path, create=True).write("cohort", {"data_aal": summarise(small)}, {})
    monkeypatch.setattr(reproduce, "RECORD", tmp_path)
    for shift, different in ((5e-4, False), (2e-3, True)):
        study = Study(replace(small, X=small.X + shift))
        record = reproduce.write_record(study, {"audit": EXPERIMENTS["audit"]}, tmp_path / "out")
        assert record.entry("audit")["data"]["aal"]["different_data"] is different
        assert ("DIFFERENT DATA" in verify(record.folder).notes[0]) is different


def test_cached_work_is_reused_only_for_the_same_data_settings_and_code(
    small, tmp_path, monkeypatch
):
    def run(cohort, **settings):
        return Runner(tmp_path).map(cohort, clock, [settings], "")[0]

    first = run(small, seed=0)
    assert run(replace(small), seed=0) == first
    others = [
        run(small, seed=1),
        run(replace(small, X=small.X * 2), seed=0),
        run(replace(small, y=1 - small.y), seed=0),
    ]
    monkeypatch.setattr(runner, "code_digest", lambda: "edited")
    assert first not in [*others, run(small, seed=0)]


def clock(cohort, seed):
    return time.perf_counter_ns()


RUN = """
import sys, pathlib, asdlib
from asdlib.evaluation.runner import Runner
from asdlib.evaluation.study import Study
from asdlib.experiments.catalogue import find_experiments
from asdlib.record.reproduce import write_record
out = pathlib.Path(sys.argv[1])
study = Study(asdlib.simulate_cohort(60, 16), runner=Runner(out / ".cache", int(sys.argv[2])))
write_record(study, find_experiments(["rankers"]), out)
"""


def test_a_killed_run_resumes_to_the_same_bytes_at_other_jobs(tmp_path):
    def command(name, jobs):
        return [sys.executable, "-c", RUN, tmp_path / name, jobs]

    with subprocess.Popen(command("killed", "1")) as process:
        while len(kept := list(tmp_path.glob("killed/.cache/[!.]*"))) < 15:
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGKILL)
    assert Record(tmp_path / "killed").experiments == {"rankers": None}
    written = [path.stat().st_mtime_ns for path in kept]
    subprocess.run(command("killed", "2"), check=True)
    subprocess.run(command("whole", "1"), check=True)
    assert [path.stat().st_mtime_ns for path in kept] == written
    assert Record(tmp_path / "killed").manifest == Record(tmp_path / "whole").manifest


def test_the_printed_arithmetic():
    assert fits_a_confusion_matrix(0.82, 0.80, 0.84, 505, 530)
    assert fits_a_confusion_matrix(0.82, 0.83, 0.83, 505, 530)  # each could be 0.826
    assert not fits_a_confusion_matrix(0.81, 0.80, 0.92, 505, 530)
    checked = audit()
    assert checked["audit_rates"]["consistent"].value_counts().to_dict() == {False: 36, True: 9}
    wins = checked["audit_sites"].set_index("classifier")
    assert wins.loc[["LR", "best of five"]].to_numpy().tolist() == [[11, 1, 5], [12, 1, 4]]


def test_the_record_holds_no_subject():
    for path in RECORD.glob("*.csv"):
        assert not pd.read_csv(path, dtype=str).stack().str.contains(r"_00\d{5}").any()
