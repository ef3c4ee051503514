"""`asdlib book`: execute every chapter, then build the HTML strictly."""

import shutil
import subprocess
import sys
from fnmatch import fnmatch
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import nbformat
import yaml
from tqdm import tqdm

from asdlib.data.abide import load_abide
from asdlib.errors import AsdlibError, InputError
from asdlib.files import write_atomically
from asdlib.outputs import ANY_CONTENT, LIST, Listing, OutputFolder
from asdlib.paper.contents import changed_experiments, chapters, find_experiments
from asdlib.paper.extension import executed_path
from asdlib.paper.integrity import check_integrity
from asdlib.paper.notebooks import COLLECT_LESS, execute
from asdlib.paper.repository import github_address
from asdlib.paper.store import Record
from asdlib.sources import RECORD, ROOT

SITE = ("*.html", "*.js", "objects.inv", ".buildinfo", "_*/*", "book/*", "notebooks/*", "results/*")
MOST_KERNELS = 4


def build_book(
    out: Path, data: Path | None = None, results: Path = RECORD, recomputed: Path | None = None
) -> Path:
    """Build the book into `out`, and return its front page. A failure leaves `out` as it was.

    The page on verification compares `recomputed`, or else `results`, with asdlib's record.
    """
    if not find_spec("jupyter_book"):
        raise AsdlibError("Building the book needs Jupyter Book: install asdlib's `book` extra.")
    folder = output_folder(out)
    folder.check()
    if problem := next(check_integrity(Record(results), find_experiments(checksums=False)), None):
        raise InputError(f"The results are not intact. {problem}")
    own = results.resolve() == RECORD.resolve()
    if own and (stale := changed_experiments(Record(RECORD))):
        raise InputError(
            f"The experiment `{stale[0]}` in the chapters is not the one that made the record. Run"
            f" `asdlib reproduce --only {stale[0]} --out {RECORD}`, or build from another folder"
            " with --results."
        )
    if recomputed:
        Record(recomputed)  # refused now, rather than after the chapters have run
    if data:
        load_abide(data)  # fetch and cache once, before the chapters ask for it together

    with folder.claim() as site, TemporaryDirectory() as scratch:
        stage = Path(scratch)
        _copy_sources(stage, results)
        parameters: dict[str, object] = {"results": "../results"}
        if not own:  # which may be a mere copy, and the page must not call that a rerun
            parameters["recomputed"] = parameters["results"]
        for name, place in {"data": data, "recomputed": recomputed}.items():
            if place:  # through a link, because a page shows its parameters
                (stage / name).symlink_to(place.resolve(), target_is_directory=True)
                parameters[name] = f"../{name}"
        _execute_chapters(stage, parameters)
        for link in ("data", "recomputed"):
            (stage / link).unlink(missing_ok=True)
        launch = f"{COLLECT_LESS}; from jupyter_book.cli.main import main; main()"
        command = [sys.executable, "-c", launch, "build", "."]
        strict = ["--all", "-W", "-n", "--keep-going", "-q"]
        built = subprocess.run(command + strict, cwd=stage, capture_output=True, text=True)
        if built.returncode:
            raise AsdlibError(f"Jupyter Book failed:\n{built.stdout}{built.stderr}")
        shutil.copytree(stage / "results", stage / "_build/html/results")
        shutil.copytree(stage / "_build/html", site, dirs_exist_ok=True)
        folder.publish()
    return out / "index.html"


def output_folder(path: Path) -> OutputFolder:
    """Where the built book goes."""
    return OutputFolder(path, "book", SITE, "index.html", _listed_by_first_release)


def _listed_by_first_release(site: Path) -> Listing:
    """It kept no list, so its book is known by its own pages."""
    marks = (".buildinfo", "notebooks/09_leakage.html", "results/manifest.json")
    if (site / LIST).exists() or not all((site / name).exists() for name in marks):
        return {}
    names = (path.relative_to(site).as_posix() for path in site.rglob("*"))
    return {name: [ANY_CONTENT] for name in names if any(fnmatch(name, p) for p in SITE)}


def book_config(address: str | None) -> dict:
    """`_config.yml`, with source and Binder buttons if the repository has a public address."""
    config = yaml.safe_load((ROOT / "_config.yml").read_text("utf-8"))
    if address:
        config["repository"]["url"] = address
        config["launch_buttons"]["binderhub_url"] = "https://mybinder.org"
        config["html"] |= dict.fromkeys(
            ["use_repository_button", "use_edit_page_button", "use_issues_button"], True
        )
    return config


def _copy_sources(stage: Path, results: Path) -> None:
    ignored = shutil.ignore_patterns(".*", "__pycache__", "*.ipynb")
    for source, name in (
        (ROOT / "book", "book"),
        (ROOT / "notebooks", "notebooks"),
        (results, "results"),
    ):
        shutil.copytree(source, stage / name, ignore=ignored)
    for name in ("_toc.yml", "CHANGELOG.md"):
        shutil.copyfile(ROOT / name, stage / name)
    (stage / "_config.yml").write_text(yaml.safe_dump(book_config(github_address(ROOT))), "utf-8")


def _execute_chapters(stage: Path, parameters: dict[str, object]) -> None:
    sources = chapters(stage)[::-1]  # the first are the quickest, so no core waits at the end
    # Processes, because papermill changes the working directory. joblib also shares out the cores.
    parallel = joblib.Parallel(
        min(joblib.cpu_count(), MOST_KERNELS), return_as="generator_unordered", batch_size=1
    )
    calls = (joblib.delayed(_execute_chapter)(source, stage, parameters) for source in sources)
    for _ in tqdm(parallel(calls), "Executing chapters", len(sources)):
        pass


def _execute_chapter(source: Path, stage: Path, parameters: dict[str, object]) -> None:
    executed = execute(source, parameters, source.parent)
    write_atomically(stage / executed_path(source.read_text("utf-8")), nbformat.writes(executed))
