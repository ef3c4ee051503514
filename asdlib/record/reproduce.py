"""Recompute experiments on ABIDE and write them as a record."""

import platform
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import numpy as np

from asdlib.data.abide import load_abide, load_phenotypes
from asdlib.data.cohort import Cohort
from asdlib.evaluation.runner import Runner, package_versions
from asdlib.evaluation.study import Study
from asdlib.experiments.catalogue import Experiment, find_experiments
from asdlib.experiments.cohort import summarise
from asdlib.method.recipes import resolve_recipe
from asdlib.record.store import Record
from asdlib.record.tolerances import DATA_TOLERANCE, measure_tolerances
from asdlib.sources import RECORD

CACHE = ".cache"


def reproduce(
    out: str | Path,
    data_dir: str | Path | None = None,
    only: list[str] | None = None,
    *,
    subjects: str = "screened",
    recipe: str = "paper",
    seed: int = 0,
    sample: bool = False,
    jobs: int = -1,
    scheduler: str | None = None,
    progress: bool = True,
) -> Record:
    """Run the experiments named in `only`, or all. Work already cached in `out` is not redone."""
    say = print if progress else lambda _: None
    experiments = find_experiments(only)
    resolve_recipe(recipe)
    with closing(Runner(Path(out) / CACHE, jobs, scheduler, progress)) as runner:
        cohort = load_abide(data_dir, "aal", subjects)
        say(cohort.describe())
        needs_cc200 = any(experiment.needs_cc200 for experiment in experiments.values())
        cc200 = load_abide(data_dir, "cc200", "all") if needs_cc200 else None
        study = Study(
            cohort,
            recipe,
            seed,
            sample=sample,
            runner=runner,
            cc200=cc200,
            enrolled=load_phenotypes(data_dir),
        )
        return write_record(study, experiments, Path(out), say)


def write_record(
    study: Study,
    experiments: dict[str, Experiment],
    out: Path,
    say: Callable[[str], object] = print,
) -> Record:
    """Run each experiment, and store it with its provenance as soon as it finishes."""
    cohorts = {"aal": study.cohort, "cc200": study.cc200}
    data = {atlas: _describe_data(cohort, atlas) for atlas, cohort in cohorts.items() if cohort}
    for described in data.values():
        if described["different_data"]:
            say(
                f"Different data from the record's: {described['source']}. Results are labelled so."
            )
    settings = {
        "recipe": study.recipe if isinstance(study.recipe, str) else "custom",
        "recipe_values": asdict(resolve_recipe(study.recipe)),
        "seed": study.seed,
        "sample": study.sample,
    }
    versions = {"python": platform.python_version(), **package_versions()}
    record = Record(out, create=True)
    record.expect(list(experiments))
    for number, (name, experiment) in enumerate(experiments.items(), 1):
        say(f"[{number}/{len(experiments)}] {name}")
        tables = experiment.run(study)
        if "spread" in tables:
            record.manifest["tolerances"] = measure_tolerances(
                tables["spread"], tables["seed_overlap"]
            )
        used = data if experiment.needs_cc200 else {"aal": data["aal"]}
        record.write(
            name,
            experiment.sampled(tables) if study.sample else tables,
            {"data": used, "settings": settings, "versions": versions},
        )
    return record


def _describe_data(cohort: Cohort, atlas: str) -> dict:
    different = False
    if (RECORD / f"data_{atlas}.csv").exists():
        both = summarise(cohort).merge(
            Record(RECORD)[f"data_{atlas}"], "outer", on=["subjects", "region"]
        )
        different = not np.allclose(both["mean_x"], both["mean_y"], rtol=0, atol=DATA_TOLERANCE)
    return {
        "source": cohort.source,
        "n_subjects": len(cohort.y),
        "fingerprint": cohort.fingerprint,
        "different_data": different,
    }
