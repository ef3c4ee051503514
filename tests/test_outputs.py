"""No command replaces a file that it did not write, or leaves a mix of two runs."""

import errno
import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import asdlib
from asdlib.cli import main
from asdlib.outputs import LIST, LOCK, OutputFolder
from asdlib.paper import book, reproduce
from asdlib.report import analyze
from asdlib.sources import RECORD, ROOT


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {
        name: path.read_bytes()
        for path in files
        if (name := path.relative_to(folder).as_posix()).split("/")[0] not in (LIST, LOCK, ".cache")
    }


def put(folder, **files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def output(path):
    return OutputFolder(path, "test", ["key", "tables/*"], "key", lambda _: {})


def write(path, **files):
    with output(path).claim() as stage:
        put(stage, **files)
        output(path).publish()


OLD = {"key": "old", "tables/a": "old", "tables/b": "old"}
NEW = {"key": "new", "tables/a": "new", "tables/c": "new"}


def test_its_own_files_are_replaced_and_others_are_kept(tmp_path):
    write(tmp_path, **OLD)
    put(tmp_path, notes="mine")
    write(tmp_path, **NEW)
    assert contents(tmp_path) == {k: v.encode() for k, v in (NEW | {"notes": "mine"}).items()}


@pytest.mark.parametrize(
    ("name", "why"), [("tables/a", "has been changed"), ("tables/c", "did not write")]
)
def test_an_edited_or_foreign_file_in_the_way_stops_everything(tmp_path, name, why):
    write(tmp_path, **OLD)
    put(tmp_path, **{name: "mine"})
    before = contents(tmp_path)
    with pytest.raises(asdlib.InputError, match=f"{name}.*{why}"):
        output(tmp_path).check()
    assert contents(tmp_path) == before


def test_a_file_that_appears_meanwhile_is_not_replaced(tmp_path):
    write(tmp_path, **OLD)
    put(tmp_path, unexpected="mine")
    with pytest.raises(asdlib.InputError, match="unexpected"):
        write(tmp_path, **NEW, unexpected="ours")
    assert contents(tmp_path)["unexpected"] == b"mine" and contents(tmp_path)["key"] == b"old"


def test_a_list_or_link_cannot_reach_outside_the_folder(tmp_path):
    put(tmp_path, **{"elsewhere/a": "mine", "out/key": ""})
    listed = dict.fromkeys(["key", "../elsewhere/a", str(tmp_path / "elsewhere/a")], ("any",))
    (tmp_path / "out" / LIST).write_text(json.dumps({"test": listed}))
    write(tmp_path / "out", key="new")
    (tmp_path / "out/tables").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(asdlib.InputError, match="tables could be replaced"):
        write(tmp_path / "out", **NEW)
    assert contents(tmp_path / "elsewhere") == {"a": b"mine"}


@pytest.mark.parametrize("step", range(7))
def test_a_failure_at_any_rename_leaves_the_old_result(tmp_path, monkeypatch, step):
    write(tmp_path, **OLD)
    before, calls, rename = contents(tmp_path), iter(range(99)), Path.replace

    def failing(source, target):
        if next(calls) == step:
            raise OSError(errno.ENOSPC, "No space left on device")
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", failing)
    with pytest.raises(OSError, match="No space"):
        write(tmp_path, **NEW)
    assert contents(tmp_path) == before


def test_a_kill_between_renames_is_no_result_and_the_next_run_recovers(tmp_path):
    write(tmp_path, **OLD)
    code = f"""
import os, pathlib
from asdlib.outputs import OutputFolder
path = pathlib.Path({str(tmp_path)!r})
out = OutputFolder(path, "test", ["key", "tables/*"], "key", lambda _: {{}})
rename = pathlib.Path.replace
pathlib.Path.replace = lambda a, b: os._exit(9) if b.name == "c" else rename(a, b)
with out.claim() as stage:
    (stage / "tables").mkdir()
    for name, text in {NEW}.items():
        (stage / name).write_text(text)
    out.publish()
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 9
    assert not (tmp_path / "key").exists()
    with output(tmp_path).claim():
        assert contents(tmp_path) == {name: text.encode() for name, text in OLD.items()}
    write(tmp_path, **NEW)
    assert contents(tmp_path) == {name: text.encode() for name, text in NEW.items()}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    asdlib.write_example(folder, n_subjects=30, n_regions=6)
    quick = ["--model", "tangent", "--jobs", "1", "--overwrite"]
    return ["analyze", str(folder / "series"), str(folder / "participants.tsv"), *quick]


@pytest.mark.parametrize("theirs", ["notes.txt", ".buildinfo", "settings.json", "manifest.json"])
@pytest.mark.parametrize("command", ["analyze", "reproduce", "book"])
def test_every_command_stops_at_someone_elses_folder(tmp_path, capsys, study, command, theirs):
    put(tmp_path, **{theirs: '{"tables": ["regions"]}', "index.html": "mine"})
    before = sorted(tmp_path.iterdir()), contents(tmp_path)
    assert main([*(study if command == "analyze" else [command]), "--out", str(tmp_path)]) == 2
    printed = capsys.readouterr()
    assert f"`asdlib {command}` did not write" in printed.err and not printed.out
    assert (sorted(tmp_path.iterdir()), contents(tmp_path)) == before


@pytest.mark.parametrize("command", ["analyze", "reproduce", "book"])
def test_a_second_run_is_told_that_the_folder_is_busy(tmp_path, capsys, study, command):
    with output(tmp_path).claim() as stage:
        assert main([*(study if command == "analyze" else [command]), "--out", str(tmp_path)]) == 2
        assert "is busy" in capsys.readouterr().err and stage.exists()


class Explosive:
    def __reduce__(self):
        return pytest.fail, ("a pickle was run",)


def test_analyze_replaces_a_version_1_report_whole_or_not_at_all(
    tmp_path, study, capsys, monkeypatch
):
    out = shutil.copytree(ROOT / "tests/report_version_1", tmp_path / "out")
    put(out, **{"report.html": "old", "notes.txt": "mine", ".cache/unfinished": ""})
    (out / ".cache" / ("0" * 32)).write_bytes(pickle.dumps(Explosive()))
    arguments, before = [*study, "--out", str(out)], contents(out)

    assert main([*arguments, "--regions", str(out / "tables/regions.csv")]) == 2
    assert "one of this command's inputs" in capsys.readouterr().err

    def full_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(analyze, "_write_page", full_disk)
        assert main(arguments) == 2
    assert contents(out) == before

    monkeypatch.setattr(analyze, "_write_page", lambda stage: put(stage, **{"report.html": "new"}))
    assert main(arguments) == 0
    after = contents(out)
    assert (after["report.html"], after["notes.txt"]) == (b"new", b"mine")
    assert {name for name in after if name.startswith("tables/")} == {
        f"tables/{name}.csv" for name in asdlib.read_report(out)[1]
    }


def test_reproduce_replaces_its_experiments_together_and_keeps_the_rest(
    tmp_path, small, monkeypatch
):
    out = shutil.copytree(RECORD, tmp_path / "out", ignore=shutil.ignore_patterns(".*"))
    before, failing = contents(out), {"audit"}

    def run_chapters(name, *_):
        if name in failing:
            raise KeyboardInterrupt
        return {f"new_{name}": pd.DataFrame({"n": [1]})}, {}

    monkeypatch.setattr(reproduce, "load_abide", lambda *_: small)
    monkeypatch.setattr(reproduce, "_run_chapters", run_chapters)
    arguments = [
        "reproduce",
        "--data",
        ".",
        "--out",
        str(out),
        "--only",
        "sites",
        "--only",
        "audit",
    ]
    assert main(arguments) == 130 and contents(out) == before
    failing.clear()
    assert main(arguments) == 0 and asdlib.verify(out, out).problems == []
    assert contents(out).keys() - before.keys() == {"new_sites.csv", "new_audit.csv"}
    assert "table_12.csv" not in contents(out) and "table_11.csv" in contents(out)


def test_a_book_from_the_first_release_is_known_for_ours(tmp_path):
    pages = ["index.html", ".buildinfo", "notebooks/09_leakage.html", "results/manifest.json"]
    put(tmp_path, **dict.fromkeys([*pages, "CNAME"], ""))
    assert set(book.output_folder(tmp_path).check()) == set(pages)
