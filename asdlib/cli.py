"""The `asdlib` command. Each verb imports what it needs, so that `--help` is instant."""

import argparse
import io
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from asdlib import __version__
from asdlib.errors import AsdlibError, InputError
from asdlib.names import (
    ATLASES,
    CLASSIFIERS,
    DATA_VARIABLE,
    PIPELINES,
    RECIPE_NAMES,
    SELECTIONS,
    SUBJECT_SETS,
)
from asdlib.readers.options import option_fields
from asdlib.sources import RECORD
from asdlib.startup import collect_less

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130


def main(arguments: list[str] | None = None) -> int:
    """Run one verb, and return the exit status."""
    options = build_parser().parse_args(arguments)
    if arguments is None:  # the process is ours
        collect_less()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a site's name must not stop an ASCII terminal
    try:
        return options.run(options) or 0
    except (AsdlibError, OSError) as error:
        print(f"asdlib: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("asdlib: interrupted. Run the same command again to resume.", file=sys.stderr)
        return INTERRUPTED


def build_parser() -> argparse.ArgumentParser:
    """The whole command line. The book's reference page is generated from it."""
    parser = argparse.ArgumentParser(
        "asdlib",
        description=(
            "The executable companion to Khan et al. 2020. Research software, not a diagnostic"
            " tool."
        ),
    )
    parser.add_argument("--version", action="version", version=f"asdlib {__version__}")
    verbs = parser.add_subparsers(required=True, metavar="COMMAND")

    def verb(run: Callable[[argparse.Namespace], int | None]) -> argparse.ArgumentParser:
        added = verbs.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        added.set_defaults(run=run)
        return added

    command = verb(book)
    _add_data(command, "simulated data in the live cells")
    command.add_argument(
        "--out", type=Path, default="_build/html", metavar="DIR", help="default: %(default)s"
    )
    command.add_argument(
        "--results",
        type=Path,
        default=RECORD,
        metavar="DIR",
        help="show these results instead of the record",
    )
    command.add_argument(
        "--recomputed",
        type=Path,
        metavar="DIR",
        help="a rerun for the page on verification to report; default: --results, if given",
    )

    command = verb(fetch)
    _add_data(command)
    command.add_argument(
        "--cohort", choices=("abide", "cni"), default="abide", help="default: %(default)s"
    )
    command.add_argument(
        "--atlas", choices=ATLASES, default="aal", help="default: %(default)s; cni has aal or cc200"
    )
    # These stay None unless they are given, so that `fetch` can refuse them for another cohort.
    abide = command.add_argument_group("for abide only")
    abide.add_argument("--subjects", choices=SUBJECT_SETS, help="default: screened")
    abide.add_argument("--pipeline", choices=PIPELINES, help="default: cpac")
    for name, default in (("band-pass-filtering", "on"), ("global-signal-regression", "off")):
        abide.add_argument(
            f"--{name}", action=argparse.BooleanOptionalAction, help=f"default: {default}"
        )

    command = verb(reproduce)
    _add_data(command)
    command.add_argument(
        "--out", type=Path, default="_build/results", metavar="DIR", help="default: %(default)s"
    )
    command.add_argument(
        "--only",
        action="append",
        metavar="NAME",
        help="one experiment, such as tables; may be repeated",
    )
    _add_subjects(command)
    command.add_argument(
        "--sample",
        action="store_true",
        help="all of Tables 2 to 12 and part of the rest, checking each link against the record",
    )
    _add_training(command, "paper")

    command = verb(verify)
    command.add_argument("folder", type=Path, metavar="DIR", help="what `reproduce` wrote")
    command.add_argument(
        "--record",
        type=Path,
        default=RECORD,
        metavar="DIR",
        help="compare with this record instead of asdlib's",
    )

    command = verb(analyze)
    command.add_argument(
        "series",
        type=Path,
        metavar="SERIES_DIR",
        help="time series or matrices, one or more files per subject",
    )
    command.add_argument(
        "participants",
        type=Path,
        metavar="PARTICIPANTS",
        help="a .csv, .tsv or .xlsx table, one row per subject",
    )
    command.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="for the report and its tables"
    )
    command.add_argument("--overwrite", action="store_true", help="replace the report in DIR")
    command.add_argument(
        "--model",
        nargs="+",
        action="extend",
        type=lambda name: {known.lower(): known for known in SELECTIONS}.get(name.lower(), name),
        choices=list(SELECTIONS),
        metavar="NAME",
        help=f"any of {', '.join(SELECTIONS)}; default: all. The verdict is always the first's",
    )
    command.add_argument(
        "--covariates",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="columns to allow for besides site, or 'none'; default: age, sex and motion if found",
    )
    command.add_argument(
        "--external",
        nargs=2,
        type=Path,
        metavar=("SERIES_DIR", "PARTICIPANTS"),
        help="also fit on the whole cohort and score this other one, read with the same options",
    )
    command.add_argument(
        "--distinct-people",
        action="store_true",
        help="an ID that is in both cohorts names two different people",
    )
    command.add_argument(
        "--classifier",
        choices=CLASSIFIERS,
        default="LR",
        help="for paper and F-test; default: %(default)s",
    )
    command.add_argument(
        "--permutations",
        type=_natural,
        default=0,
        metavar="N",
        help="also test paper and F-test, by refitting them on N permutations",
    )
    command.add_argument("--penalty", type=float, help="the student's; default: the recipe's")
    _add_training(command, "quick")
    reading = command.add_argument_group("reading the cohort")
    for option in option_fields():
        reading.add_argument(f"--{option.name.replace('_', '-')}", **option.metadata)

    command = verb(example)
    command.add_argument("folder", type=Path, metavar="DIR", help="a new folder")
    return parser


def book(options: argparse.Namespace) -> None:
    """Execute every notebook and build the HTML book."""
    from asdlib.paper.book import build_book

    page = build_book(options.out, options.data, options.results, options.recomputed)
    print(f"The book is at {page}")


def fetch(options: argparse.Namespace) -> None:
    """Download the files of ABIDE, or of the CNI cohort, that are missing."""
    from asdlib.data.abide import load_abide
    from asdlib.data.cni import load_cni

    names = ["subjects", "pipeline", "band_pass_filtering", "global_signal_regression"]
    given = {name: value for name, value in _pick(options, names).items() if value is not None}
    if options.cohort == "abide":
        cohort = load_abide(options.data, options.atlas, **given)
    elif given:
        flags = [f"--{'no-' * (given[name] is False)}{name.replace('_', '-')}" for name in given]
        raise InputError(f"With --cohort cni, leave out what is ABIDE's only: {', '.join(flags)}.")
    else:
        cohort = load_cni(options.data, options.atlas)
    print(cohort.describe())


def reproduce(options: argparse.Namespace) -> None:
    """Recompute the experiments. Resumable."""
    from asdlib.paper.reproduce import reproduce

    names = ("subjects", "recipe", "seed", "sample", "jobs", "scheduler")
    reproduce(options.out, options.data, options.only, **_pick(options, names))
    print(f"The results are in {options.out}. Check them with `asdlib verify`.")


def verify(options: argparse.Namespace) -> int:
    """Compare recomputed results with the record."""
    from asdlib.paper.verify import verify

    verdict = verify(options.folder, options.record)
    outcome = f"FAILED: {len(verdict.problems)} problem(s)." if verdict.problems else "Verified."
    print(*verdict.notes, *verdict.problems, outcome, sep="\n")
    return FAILED if verdict.problems else 0


def analyze(options: argparse.Namespace) -> None:
    """Test whether connectivity predicts the groups in your own cohort, and write a report."""
    from asdlib.report.analyze import analyze

    names = ["model", "covariates", "external", "distinct_people", "classifier", "permutations"]
    names += ["recipe", "penalty", "seed", "jobs", "scheduler", "overwrite"]
    names += [option.name for option in option_fields()]
    report = analyze(options.series, options.participants, options.out, **_pick(options, names))
    print(f"The report is at {report}")


def example(options: argparse.Namespace) -> None:
    """Write a simulated cohort to try `analyze` on."""
    from asdlib.data.simulation import write_example

    write_example(options.folder)
    print(f"A simulated cohort is in {options.folder}")


def _pick(options: argparse.Namespace, names: Iterable[str]) -> dict:
    return {name: getattr(options, name) for name in names}


def _add_data(command: argparse.ArgumentParser, otherwise: str = "nilearn's own folder") -> None:
    command.add_argument(
        "--data",
        type=Path,
        default=os.environ.get(DATA_VARIABLE) or None,
        metavar="DIR",
        help=f"a nilearn data folder; default: ${DATA_VARIABLE}, or else {otherwise}",
    )


def _add_subjects(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--subjects", choices=SUBJECT_SETS, default="screened", help="default: %(default)s"
    )


def _add_training(command: argparse.ArgumentParser, recipe: str) -> None:
    command.add_argument(
        "--recipe", choices=RECIPE_NAMES, default=recipe, help="default: %(default)s"
    )
    command.add_argument(
        "--seed",
        type=_natural,
        default=0,
        metavar="N",
        help="for training; the folds stay the same",
    )
    command.add_argument(
        "--jobs", type=_jobs, default=-1, metavar="N", help="processes; default: one per core"
    )
    command.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


def _natural(text: str) -> int:
    if not (text.isdecimal() and int(text) < 10**9):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 to 999999999")
    return int(text)


def _jobs(text: str) -> int:
    if text != "-1" and not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError(f"{text!r} is not 1 or more, or -1 for every core")
    return int(text)
