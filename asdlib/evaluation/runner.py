"""Runs independent tasks in parallel, and keeps each result as it arrives."""

import hashlib
import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib
from tqdm import tqdm

from asdlib.data.cohort import Cohort
from asdlib.evaluation.cluster import Cluster
from asdlib.files import write_atomically

NUMERICAL_PACKAGES = ("numpy", "scipy", "scikit-learn", "torch", "numba")
Task = Callable[..., Any]


def package_versions() -> dict[str, str]:
    """The versions that a result can depend on."""
    return {name: version(name) for name in ("asdlib", *NUMERICAL_PACKAGES)}


@cache
def code_digest() -> str:
    """A checksum of the code that tasks run, so that an edited method is never served old work."""
    package = Path(__file__).parents[1]
    digest = hashlib.sha256(repr(package_versions()).encode())
    for folder in ("data", "method", "models", "evaluation", "experiments"):
        for path in sorted((package / folder).glob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()


class Runner:
    """Calls `task(cohort, **arguments)` many times, once for each distinct set of arguments.

    Parameters
    ----------
    cache : Path, optional
        Where finished work is kept between runs, under a key of data, arguments and code.
    jobs : int
        Local processes; -1 is one per core.
    scheduler : str, optional
        A Dask scheduler's address. Replaces the local processes.
    progress : bool
    """

    def __init__(
        self,
        cache: Path | None = None,
        jobs: int = 1,
        scheduler: str | None = None,
        progress: bool = False,
    ) -> None:
        self.cache, self.jobs, self.progress = cache, jobs, progress
        self._cluster = Cluster(scheduler, code_digest) if scheduler else None
        self._finished: dict[str, Any] = {}

    def map(self, cohort: Cohort, task: Task, calls: list[dict], label: str) -> list:
        """The task's result for each call, in order."""
        context = (task.__module__, task.__qualname__, cohort.fingerprint, code_digest())
        keys = [joblib.hash((context, call)) for call in calls]
        distinct = dict(zip(keys, calls, strict=True))
        pending = {key: call for key, call in distinct.items() if not self._recall(key)}
        if pending:
            compute = self._cluster.compute if self._cluster else self._compute_locally
            done = len(distinct) - len(pending)
            with tqdm(
                desc=label,
                total=len(distinct),
                initial=done,
                disable=not self.progress,
                mininterval=1,
            ) as bar:
                for key, result in compute(cohort, task, pending):
                    self._keep(key, result)
                    bar.update()
        return [self._finished[key] for key in keys]

    def close(self) -> None:
        """Disconnect from the cluster, if there is one."""
        if self._cluster:
            self._cluster.close()

    def _compute_locally(
        self, cohort: Cohort, task: Task, calls: dict[str, dict]
    ) -> Iterator[tuple[str, Any]]:
        # A lone task stays in this process, where training can use every core. Batches of one
        # keep a slow task from holding finished ones back from the cache.
        jobs = self.jobs if len(calls) > 1 else 1
        parallel = joblib.Parallel(jobs, return_as="generator_unordered", batch_size=1)
        return parallel(
            joblib.delayed(_keyed)(key, task, cohort, call) for key, call in calls.items()
        )

    def _recall(self, key: str) -> bool:
        if key not in self._finished and self.cache and (self.cache / key).exists():
            # A power cut can leave a renamed file empty; that task is simply run again.
            with suppress(EOFError, pickle.UnpicklingError):
                self._finished[key] = pickle.loads((self.cache / key).read_bytes())
        return key in self._finished

    def _keep(self, key: str, result: Any) -> None:
        self._finished[key] = result
        if self.cache:
            write_atomically(self.cache / key, pickle.dumps(result))


def _keyed(key: str, task: Task, cohort: Cohort, call: dict) -> tuple[str, Any]:
    return key, task(cohort, **call)
