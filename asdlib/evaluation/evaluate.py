"""The one path from a model and a cohort to held-out predictions."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, is_regressor

from asdlib.data.cohort import Cohort
from asdlib.data.external import align, stack
from asdlib.errors import InputError
from asdlib.evaluation.confounds import remove
from asdlib.evaluation.folds import Folds, make_folds, standardise, usable_sites
from asdlib.evaluation.jobs import Job, rank_and_choose, score, share_first_steps
from asdlib.evaluation.metrics import Outcome
from asdlib.evaluation.permutations import Null
from asdlib.evaluation.result import REAL_LABELS, Evaluation
from asdlib.evaluation.ridges import make_batches
from asdlib.evaluation.runner import DEFAULTS, Runner
from asdlib.method.binary import integer_seed, seeded
from asdlib.models.tangent import TangentClassifier
from asdlib.names import PROTOCOLS

SEED_STRIDE = 1000
SAMPLED_FOLDS = 2


def evaluate(
    models: Mapping[str, BaseEstimator] | BaseEstimator,
    cohort: Cohort,
    *,
    cv: Any = 10,
    protocol: str = "nested",
    covariates: Sequence[str] = (),
    permutations: int = 0,
    test: Cohort | None = None,
    counts: Iterable[int] = (),
    within_site: bool = False,
    features: np.ndarray | None = None,
    n_jobs: int | None = None,
    random_state: int | None = 0,
    cache: str | Path | None = None,
    progress: bool = True,
) -> Evaluation:
    """Cross-validate classifiers on the same folds of a cohort.

    Parameters
    ----------
    models : dict of name to scikit-learn classifier, or one classifier
        Each fold gets a fresh copy. The folds of a `TangentClassifier` share the `reference` of
        its `fit` with their neighbours; in a `Pipeline` they do not.
    cohort : Cohort
    cv : int, "site", Folds, a scikit-learn splitter, or a list of (train, test) rows
        A number gives folds that are stratified by group and site and keep families whole. "site"
        leaves one site out. A splitter is used as given, with the families as its groups.
        Whatever the outer folds, a model's own inner folds keep families whole.
    protocol : "nested" or "published"
        Under "nested", everything is learned from each training fold. "published" measures a
        leak: a `Pipeline`'s steps before the last, or a `ThreeStageClassifier`'s ranking and count,
        are learned from everyone. Other models have no such part, and run as under "nested".
    covariates : sequence of str
        Columns of `cohort.phenotypes`, numeric or categorical, that the `p_value` allows for
        besides site. They do not change a model's predictions.
    permutations : int
        Refit on this many permutations that respect site, covariates and families, to get a
        `p_value`. For a `TangentClassifier` they are nearly free; any other model repeats its
        whole cross-validation each time.
    test : Cohort, optional
        Fit on all of `cohort` and score these people, in place of `cv`. Regions are aligned by
        name, and anyone who is in both is refused. Covariates and permutations are then its own.
    counts : iterable of int
        Also score each `ThreeStageClassifier` at these counts of edges, from the same ranking.
    within_site : bool
        Fit and score a classifier at each site of each fold. Rankings and counts still come from
        all sites. A site is passed over unless every fold has two of each group to learn from.
    features : ndarray of shape (n_subjects, n_features), optional
        Inputs to use in place of the edges.
    n_jobs : int, optional
        Processes; -1 is one per core. None follows `joblib.parallel_config`, which can name Dask.
    random_state : int or None
        Deals the folds when `cv` is a number, and seeds every estimator, at any depth, whose own
        `random_state` is None. Under "nested" each fold gets another seed.
    cache : path, optional
        A folder for finished fits, so that a run resumes. They are keyed by the data, the settings
        and the code that the model can reach, but not by files that the model reads.
    progress : bool
        Show a bar for work that takes over two seconds.

    Returns
    -------
    Evaluation
        Every model's held-out predictions. Its `summary` gives the rates and intervals.

    Examples
    --------
    >>> import asdlib
    >>> from sklearn.linear_model import RidgeClassifier
    >>> cohort = asdlib.simulate_cohort(n_subjects=60, n_regions=12)
    >>> result = asdlib.evaluate({"ridge": RidgeClassifier()}, cohort, cv=5)
    >>> len(result.predictions), result.summary()["model"].tolist()
    (60, ['ridge'])
    """
    named = dict(models) if isinstance(models, Mapping) else {type(models).__name__: models}
    counts, covariates = list(counts), [covariates] if isinstance(covariates, str) else covariates
    _check(named, cohort, protocol, permutations, counts, features)
    seed, defaults, leaky = integer_seed(random_state), DEFAULTS.get(), protocol == "published"
    cv, scored, n_known = standardise(cv, seed), cohort, 0
    if test is not None:
        if leaky or within_site or features is not None:
            raise InputError(
                '`test` takes the protocol "nested", and no `within_site` or `features`.'
            )
        (cohort, scored), n_known = align(cohort, test), len(cohort.y)
        cohort = stack(cohort, scored)
        cv = [np.split(np.arange(len(cohort.y)), [n_known])]

    permutations = min(permutations, 1) if defaults.sample else permutations
    null = Null(scored, list(covariates), cv.seed if isinstance(cv, Folds) else seed)
    unanswerable = null.unanswerable if permutations else None
    if unanswerable:
        warnings.warn(f"No permutation test is possible: {unanswerable}.", stacklevel=2)
        permutations = 0
    # A ridge is tested on permuted residuals in one pass, and so is any model on another cohort.
    ridges = [name for name, model in named.items() if type(model) is TangentClassifier]
    ridges = ridges if test is None and not within_site else []
    needs_targets = (ridges and permutations) or test is not None
    targets = null.residuals(permutations) if needs_targets else np.empty(0)
    adjustment = (
        null.design if permutations or covariates else None,
        targets if permutations else None,
    )
    refitted = {} if test is not None else {k: m for k, m in named.items() if k not in ridges}

    jobs = []
    for run in range(REAL_LABELS, permutations if refitted else 0):
        labelled = cohort if run == REAL_LABELS else replace(cohort, y=null.labels(run))
        folds = make_folds(cv, labelled)
        sites = usable_sites(labelled, folds) if within_site else None
        if sites == []:
            raise InputError("No site has two of each group to learn from in every fold.")
        for name, model in (named if run == REAL_LABELS else refitted).items():
            batches = make_batches(folds, len(cohort.y), *adjustment) if name in ridges else None
            for k, fold in enumerate(folds):
                sampled = run < 1 and (leaky or k < SAMPLED_FOLDS)
                if defaults.sample and not sampled:
                    continue
                # Folds must not agree merely by starting alike.
                own = seeded(model, seed if leaky else seed + SEED_STRIDE * (1 + fold.serial))
                batch = batches[k] if batches else None
                setting = labelled, run, fold, leaky, sites, features, batch, sampled
                jobs.append(Job(name, own, *setting))

    runner = Runner(cohort.X, cache or defaults.cache, n_jobs, progress)
    share_first_steps(jobs, runner)
    rankings = rank_and_choose(jobs, runner, defaults.rankings)
    outcomes = [replace(o, rows=o.rows - n_known) for o in score(jobs, runner, counts, protocol)]
    if test is not None:
        outcomes = [_against(targets, null.with_risk, outcome) for outcome in outcomes]
    agreement = _correlations(outcomes, targets) if permutations else {}
    return Evaluation(scored, outcomes, rankings, agreement, unanswerable)


def _against(targets: np.ndarray, design: np.ndarray, outcome: Outcome) -> Outcome:
    """A model that never saw this cohort stays as it is when the cohort's labels are permuted."""
    scores = remove(design, outcome.scores.astype(float))
    agreement = scores @ targets / max(scores.std(), 1e-12)
    return outcome if outcome.variant else replace(outcome, agreement=agreement)


def _correlations(outcomes: list[Outcome], targets: np.ndarray) -> dict[str, np.ndarray]:
    """By model, the partial correlation of held-out scores with each column of `targets`."""
    tested: dict[str, list] = defaultdict(list)
    for outcome in outcomes:
        if outcome.agreement is not None:
            tested[outcome.tags["model"]].append(outcome)
    found = {}
    for name, parts in tested.items():
        rows = np.concatenate([part.rows for part in parts])
        scale = len(rows) * np.sqrt(np.square(targets[rows]).mean(axis=0)).clip(1e-12)
        found[name] = np.sum([part.agreement for part in parts], axis=0) / scale
    return found


def _check(
    models: dict,
    cohort: Cohort,
    protocol: str,
    permutations: int,
    counts: list[int],
    features: np.ndarray | None,
) -> None:
    if not isinstance(cohort, Cohort):
        raise InputError("`cohort` must be a Cohort. Make one with asdlib.Cohort.from_arrays.")
    if protocol not in PROTOCOLS:
        raise InputError(f"Unknown protocol {protocol!r}. Choose from: {', '.join(PROTOCOLS)}.")
    if permutations < 0 or min(counts, default=1) < 1:
        raise InputError("`permutations` must be 0 or more, and each of `counts` 1 or more.")
    if features is not None and len(features) != len(cohort.y):
        raise InputError(f"`features` has {len(features)} rows for {len(cohort.y)} subjects.")
    if not models:
        raise InputError("Give at least one model.")
    for name, model in models.items():
        usable = not isinstance(model, type) and all(hasattr(model, a) for a in ("fit", "predict"))
        if not usable or (isinstance(model, BaseEstimator) and is_regressor(model)):
            raise InputError(
                f"The model {name!r} is not a classifier. Give an instance with `fit` and"
                " `predict`, or a dict of them; put a selector in a Pipeline before one."
            )
