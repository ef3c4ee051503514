"""asdlib beside ordinary implementations, measured in one run. Use an otherwise idle machine."""

import argparse
import ctypes
import json
import shutil
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

import numpy as np
import psutil
from nilearn.connectome import ConnectivityMeasure
from nilearn.datasets import fetch_abide_pcp
from sklearn.linear_model import RidgeCV
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from threadpoolctl import threadpool_limits

import asdlib
from asdlib.method.classifiers import make_classifier, score_prefixes
from asdlib.method.forward import SWEEP_COUNTS
from asdlib.method.recipes import resolve_recipe

HERE = Path(__file__).parent
SIZES = ((100, 30), (975, 90), (1035, 200), (10_000, 90))  # subjects, regions


def timed(work: Callable[[], object]) -> tuple[float, object]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def watched(work: Callable[[], object]) -> tuple[float, object, float]:
    """`timed`, and the most memory that the work added to this process, in GB."""
    if sys.platform == "linux":  # or memory that was freed earlier would be reused unseen
        ctypes.CDLL(None).malloc_trim(0)
    process, done = psutil.Process(), Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.02):
            sizes.append(process.memory_info().rss)

    Thread(target=watch, daemon=True).start()
    seconds, result = timed(work)
    done.set()
    return seconds, result, (max(sizes) - sizes[0]) / 1e9


def report(name: str, ours: float, ordinary: float, note: str = "") -> None:
    print(
        f"{name}: asdlib {ours:.2f} s, ordinary {ordinary:.2f} s, {ordinary / ours:.1f}x. {note}",
        flush=True,
    )


def in_python(*arguments: object, python: str = sys.executable) -> str:
    return subprocess.run(
        [python, *map(str, arguments)], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def training(options: argparse.Namespace) -> None:
    cohort, recipe = asdlib.load_abide(options.data), resolve_recipe("paper", epochs=options.epochs)
    asdlib.TeacherStudentSelector(epochs=1).fit(cohort.X, cohort.y)  # compile
    ours, _ = timed(lambda: asdlib.TeacherStudentSelector(recipe=recipe).fit(cohort.X, cohort.y))
    with TemporaryDirectory() as folder:
        problem = Path(folder) / "problem.npz"
        np.savez(problem, X=cohort.X, y=cohort.y, recipe=json.dumps(asdict(recipe)))
        if options.keras_python:
            seconds = in_python(HERE / "plain_keras.py", problem, python=options.keras_python)
        else:
            # In a new process, because torch's threads flush denormals only if told before they
            # start, and the baseline would be unfairly slow without.
            baseline = (
                "import sys, time, numpy, torch; torch.set_flush_denormal(True)\n"
                "from asdlib import TeacherStudentSelector as Selector\n"
                "data = numpy.load(sys.argv[1]); X, y = data['X'], data['y']\n"
                "Selector(epochs=1, solver='torch').fit(X, y)\n"
                "start = time.perf_counter()\n"
                f"Selector(recipe='paper', epochs={options.epochs}, solver='torch').fit(X, y)\n"
                "print(time.perf_counter() - start)"
            )
            seconds = in_python("-c", baseline, problem)
    rival = "Keras" if options.keras_python else "torch"
    report(f"paper fit against {rival}", ours, float(seconds))
    with threadpool_limits(1):
        quick, _ = timed(lambda: asdlib.TeacherStudentSelector().fit(cohort.X, cohort.y))
    print(f"quick fit on one core: {quick:.1f} s")


def sweep(options: argparse.Namespace) -> None:
    cohort = asdlib.load_abide(options.data)
    ranking = asdlib.TeacherStudentSelector().fit(cohort.X, cohort.y).ranking_
    X, y, counts = cohort.X[:, ranking].astype(float), cohort.y, [*SWEEP_COUNTS, len(ranking)]
    folds = list(StratifiedKFold(10, shuffle=True, random_state=0).split(X, y))

    def ours(name: str) -> np.ndarray:
        called = np.empty((len(counts), len(y)), dtype=bool)
        for train, test in folds:
            model, edges = make_classifier(name), np.arange(len(ranking))
            called[:, test] = score_prefixes(model, X[train], y[train], X[test], edges, counts) > 0
        return called

    def ordinary(name: str) -> np.ndarray:
        # cross_val_score's own loop, keeping the predictions so that they can be compared
        return np.array(
            [cross_val_predict(make_classifier(name), X[:, :k], y, cv=folds) for k in counts]
        )

    totals = np.zeros(2)
    with threadpool_limits(1):
        for name in ("LR", "SVM", "LD"):
            (fast, a), (slow, b) = timed(partial(ours, name)), timed(partial(ordinary, name))
            report(
                f"sweep, {name}", fast, slow, f"{(a != b).sum()} of {a.size} predictions differ."
            )
            totals += fast, slow
    report("sweep, all three", *totals)


def loading(options: argparse.Namespace) -> None:
    ids = [int(name[-7:]) for name in asdlib.load_abide(options.data).ids]

    def with_nilearn() -> np.ndarray:
        settings = {"band_pass_filtering": True, "quality_checked": False, "verbose": 0}
        series = fetch_abide_pcp(
            options.data, derivatives="rois_aal", SUB_ID=ids, **settings
        ).rois_aal
        measure = ConnectivityMeasure(kind="correlation", vectorize=True, discard_diagonal=True)
        return measure.fit_transform([subject[:, :90] for subject in series])

    shutil.rmtree(options.data / "ABIDE_pcp/asdlib")
    cold, cached = (timed(lambda: asdlib.load_abide(options.data))[0] for _ in range(2))
    with warnings.catch_warnings(action="ignore"):
        report("loading, cold", cold, timed(with_nilearn)[0], f"Cached: {cached:.2f} s.")
    print(
        "asdlib --help:"
        f" {min(timed(lambda: in_python('-m', 'asdlib', '--help'))[0] for _ in range(5)):.2f} s"
    )


def verdict(options: argparse.Namespace) -> None:
    """Ten folds with 999 permutations, on one core. The ordinary way is scaled from `--folds`."""
    for name in options.cohorts:
        if name in ("aal", "cc200"):
            subjects = "all" if name == "cc200" else "screened"
            cohort = asdlib.load_abide(options.data, name, subjects)
            series = [
                asdlib.load_series(options.data, each, name)[:, : len(cohort.regions)]
                for each in cohort.ids
            ]
        elif name == "aal116":  # 200 people, with the cerebellum
            everyone = asdlib.load_abide(options.data)
            series = [asdlib.load_series(options.data, each) for each in everyone.ids]
            rows = [k for k, each in enumerate(series) if each.std(axis=0).all()][::4][:200]
            series = [series[k] for k in rows]
            cohort = asdlib.Cohort.from_arrays(series, everyone.y[rows], everyone.sites[rows])
        else:
            simulated = asdlib.simulate_series(*map(int, name.split("x")), effect=0.1)
            series, people = list(simulated.series), simulated.participants
            cohort = asdlib.Cohort.from_arrays(series, people["group"], people["site"])
        folds = asdlib.Folds().split(cohort)
        model, some = asdlib.TangentClassifier(), folds[: options.folds]
        with threadpool_limits(1):
            ours, result, our_memory = watched(
                partial(asdlib.evaluate, model, cohort, permutations=999, progress=False)
            )
            if not some:
                print(f"verdict, {name}: asdlib {ours:.2f} s and {our_memory:.2f} GB.", flush=True)
                continue
            ordinary, aucs, memory = watched(partial(ordinary_verdict, series, cohort.y, some))
        note = f"AUC {result.tally()['auc'][: len(some)].mean():.3f} and {np.mean(aucs):.3f}."
        note += f" Memory {our_memory:.2f} and {memory:.2f} GB."
        report(f"verdict, {name}", ours, ordinary * len(folds) / len(some), note)


def ordinary_verdict(series: list[np.ndarray], y: np.ndarray, folds: list) -> list[float]:
    rng, aucs = np.random.default_rng(0), []
    targets = np.column_stack([y, *(rng.permutation(y) for _ in range(999))]).astype(float)
    for fold in folds:
        measure = ConnectivityMeasure(kind="tangent", vectorize=True, discard_diagonal=True)
        with warnings.catch_warnings(action="ignore"):
            train = measure.fit_transform([series[row] for row in fold.train])
            test = measure.transform([series[row] for row in fold.test])
        ridge = RidgeCV(np.logspace(-1, 4, 7), alpha_per_target=True)
        scores = ridge.fit(train, targets[fold.train]).predict(test)
        aucs.append(roc_auc_score(y[fold.test], scores[:, 0]))
    return aucs


def scaling(options: argparse.Namespace) -> None:
    for size in SIZES:
        print(in_python(HERE / "one_size.py", *size), end="", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (training, sweep, loading, verdict, scaling)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder that holds ABIDE")
    parser.add_argument("--only", action="append", choices=parts)
    parser.add_argument("--epochs", type=int, help="shorten the paper recipe")
    parser.add_argument(
        "--keras-python", help="compare with Keras, run by this Python, in place of torch"
    )
    parser.add_argument(
        "--cohorts", nargs="+", default=["aal116", "aal", "cc200"], help="or SUBJECTSxREGIONS"
    )
    parser.add_argument("--folds", type=int, default=1, help="of the ordinary ten; 0 skips it")
    chosen = parser.parse_args()
    for part_name in chosen.only or parts:
        parts[part_name](chosen)
