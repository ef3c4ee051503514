"""A model in a fold, taken through its stages so that shared parts are fitted once."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from asdlib.data.cohort import Cohort
from asdlib.evaluation import ridges, tasks
from asdlib.evaluation.folds import Fold
from asdlib.evaluation.metrics import Outcome
from asdlib.evaluation.replay import RankingLog, Request
from asdlib.evaluation.runner import Arrays, Runner
from asdlib.method.estimators import ThreeStageClassifier
from asdlib.method.forward import usable_counts


@dataclass
class Job:
    """One model in one fold. Each stage replaces a part of `model` by what it learned."""

    name: str
    model: BaseEstimator
    cohort: Cohort
    run: int
    fold: Fold
    leaky: bool
    sites: list[str] | None
    features: np.ndarray | None
    batch: ridges.Batch | None  # what a tangent model shares with its neighbouring folds
    sampled: bool
    count_rule: str = "chosen"

    @property
    def tags(self) -> dict[str, object]:
        return {"permutation": self.run, "repeat": self.fold.repeat, "fold": self.fold.number}

    def lesson(self, rows: np.ndarray) -> tasks.Lesson:
        families = None if self.cohort.families is None else self.cohort.families[rows]
        return tasks.Lesson(rows, self.cohort.y[rows], families, self.features)

    def selection_lesson(self) -> tasks.Lesson:
        """The protocols differ in this alone."""
        return self.lesson(np.arange(len(self.cohort.y)) if self.leaky else self.fold.train)

    def splits(self) -> list[tuple[np.ndarray, np.ndarray]]:
        train, test, sites = self.fold.train, self.fold.test, self.cohort.sites
        if self.sites is None:
            return [(train, test)]
        local = [(train[sites[train] == site], test[sites[test] == site]) for site in self.sites]
        return [split for split in local if len(split[1])]


def share_first_steps(jobs: list[Job], runner: Runner) -> None:
    """Under `published`, a pipeline becomes its last step, on features learned from everyone."""
    while piped := [job for job in jobs if job.leaky and isinstance(job.model, Pipeline)]:
        longer = [job for job in piped if len(job.model) > 1]
        work = [partial(tasks.transform, job.model[:-1], job.selection_lesson()) for job in longer]
        for job, found in zip(longer, runner.map(work, "Fitting on everyone"), strict=True):
            job.features = found["features"]
        for job in piped:
            job.model = job.model[-1]


def rank_and_choose(
    jobs: list[Job], runner: Runner, log: RankingLog | None
) -> dict[tuple, np.ndarray]:
    """Models that differ only in their classifier or count share one ranking."""
    staged = [job for job in jobs if isinstance(job.model, ThreeStageClassifier)]
    unranked = [job for job in staged if hasattr(job.model.make_ranker(), "fit")]
    for job, scores in zip(unranked, _rank(unranked, runner, log), strict=True):
        job.model = clone(job.model).set_params(ranker=scores, recipe="quick")
    for job in staged:
        job.count_rule = "chosen" if job.model.k is None else "fixed"
    # Otherwise the count is chosen within the model's own fit.
    ahead = [j for j in staged if j.model.k is None and (j.leaky or j.sites is not None)]
    work = [partial(tasks.choose, job.model, job.selection_lesson()) for job in ahead]
    for job, found in zip(ahead, runner.map(work, "Choosing counts"), strict=True):
        job.model = clone(job.model).set_params(k=int(found["k"]))
    return {(job.name, *job.tags.values()): job.model.ranker for job in staged}


def _rank(jobs: list[Job], runner: Runner, log: RankingLog | None) -> list[np.ndarray]:
    lessons = [(job.model.make_ranker(), job.selection_lesson()) for job in jobs]

    def train(positions: Iterable[int]) -> list[np.ndarray]:
        work = [partial(tasks.rank, *lessons[k]) for k in positions]
        return [found["scores"] for found in runner.map(work, "Ranking edges")]

    if log is None:
        return train(range(len(jobs)))
    requests = [
        Request(ranker, lesson.rows, lesson.labels, job.sampled)
        for job, (ranker, lesson) in zip(jobs, lessons, strict=True)
    ]
    return log.scores(requests, train)


def score(jobs: list[Job], runner: Runner, counts: list[int], protocol: str) -> Iterator[Outcome]:
    """Fit each job's model, and yield its answers for the held-out subjects."""
    parts = [
        (job, train, test, usable_counts(counts, len(job.model.ranker)) if staged else [])
        for job in jobs
        for staged in [isinstance(job.model, ThreeStageClassifier)]
        for train, test in job.splits()
    ]
    work = [
        partial(tasks.score, job.model, job.lesson(train), test, swept)
        for job, train, test, swept in parts
        if not job.batch
    ]
    alone = iter(runner.map(work, "Classifying", repeating=False))
    batched = _score_batches(jobs, runner)
    for job, _, test, swept in parts:
        found = next(batched if job.batch else alone)
        tags: dict = {"model": job.name, "protocol": protocol, "count_rule": job.count_rule}
        tags |= {"n_features": int(found["n_features"]), **job.tags}
        own = Outcome(tags, test, job.cohort.y[test], found["scores"], found["predicted"])
        yield replace(own, agreement=found.get("agreement"))
        for changes, scores in _variants(found, swept, job.name):
            if (changed := tags | changes) != tags:
                yield replace(own, tags=changed, scores=scores, predicted=scores > 0, variant=True)


def _score_batches(jobs: list[Job], runner: Runner) -> Iterator[Arrays]:
    work = []
    for batch, group in groupby(jobs, lambda job: job.batch):
        if batch:
            members = list(group)
            splits = [(job.lesson(job.fold.train), job.fold.test) for job in members]
            work.append(partial(ridges.score, members[0].model, batch, splits))
    for found in runner.map(work, "Fitting ridges", repeating=False):
        yield from ridges.by_split(found)


def _variants(found: Arrays, counts: list[int], name: str) -> Iterator[tuple[dict, np.ndarray]]:
    for k, count in enumerate(counts):
        yield {"count_rule": "fixed", "n_features": count}, found["sweep"][k]
    for k, candidate in enumerate(found.get("candidate_names", ())):
        yield {"model": f"{name}: {candidate}"}, found["candidates"][k]
