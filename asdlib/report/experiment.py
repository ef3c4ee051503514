"""What `analyze` computes on a user's cohort, under `nested` alone."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectKBest

from asdlib.data.cohort import Cohort
from asdlib.errors import InputError
from asdlib.evaluation.confounds import CovariateClassifier, design_matrix
from asdlib.evaluation.edges import edge_tests
from asdlib.evaluation.evaluate import evaluate
from asdlib.evaluation.folds import Folds, leave_site_out, usable_sites
from asdlib.evaluation.permutations import Null
from asdlib.evaluation.result import Evaluation
from asdlib.method.estimators import ThreeStageClassifier
from asdlib.method.forward import INNER_FOLDS
from asdlib.method.recipes import Recipe
from asdlib.method.student import rank_edges
from asdlib.models.tangent import TangentClassifier
from asdlib.models.tangent_space import are_correlations
from asdlib.names import SELECTIONS

Tables = dict[str, pd.DataFrame]
FOLDS, VERDICT_PERMUTATIONS = Folds(10), 999
STABLE_SHARE, TOP_EDGES = 0.8, 154
COUNTS = (10, 50, 100, 154, 256, 350, 500, 750, 1000, 2000)
EVERY_SITE = "all sites"


@dataclass(frozen=True)
class Plan:
    """The choices of one analysis."""

    models: tuple[str, ...] = tuple(SELECTIONS)
    covariates: tuple[str, ...] = ()
    classifier: str = "LR"
    recipe: str | Recipe = "quick"
    seed: int = 0
    permutations: int = 0
    verdict: bool = True

    def build(self, cohort: Cohort) -> dict[str, Any]:
        """Every model, by name."""
        same = (self.classifier, self.recipe, None, True)
        return {
            "tangent": TangentClassifier("tangent" if are_correlations(cohort.X) else "edges"),
            "paper": ThreeStageClassifier(*same),
            "F-test": ThreeStageClassifier(*same, ranker=SelectKBest(k="all")),
        }


def check_enough_subjects(cohort: Cohort) -> None:
    """Each of the ten folds should be able to hold someone from each group."""
    if (fewest := _smaller_group(cohort, np.arange(len(cohort.y)))) < FOLDS.n:
        unit = "subjects" if cohort.families is None else "unrelated families"
        raise InputError(
            f"{cohort.source}: the smaller group has {fewest} usable {unit}, and {FOLDS.n}-fold"
            f" cross-validation needs {FOLDS.n} in each. Add subjects, or see the ledger for who"
            " was left out."
        )


def analyse_cohort(cohort: Cohort, plan: Plan) -> tuple[Tables, dict]:
    """The report's tables, and the verdict's `space`, `permutations`, `p_value`, `unanswerable`."""
    every = plan.build(cohort)
    models = {name: every[name] for name in plan.models}
    tangent = {"tangent": every["tangent"]} if plan.verdict else {}
    unanswerable = Null(cohort, plan.covariates, 0).unanswerable
    if not plan.verdict:
        unanswerable = "the test on this many subjects does not fit in this machine's memory"
    refits = 0 if unanswerable else plan.permutations
    n_permutations = 0 if unanswerable else max(VERDICT_PERMUTATIONS, refits)

    same: dict = {"cv": FOLDS, "covariates": plan.covariates, "random_state": plan.seed}
    staged = {name: model for name, model in models.items() if name != "tangent"}
    tested = evaluate(tangent, cohort, permutations=n_permutations, **same) if tangent else None
    others = (
        evaluate(staged, cohort, permutations=refits, counts=COUNTS, **same) if staged else None
    )
    result = Evaluation.join([tested if "tangent" in models else None, others])
    everything = result.summary(variants=True).query("model in @models")
    tables = {
        "performance": result.summary(),
        "predictions": result.predictions,
        "comparisons": result.compare("paper" if "paper" in models else None, "balanced_accuracy"),
        "sweep": everything.query("count_rule == 'fixed'"),
        "folds": result.tally(variants=True),
        "confounds": _confounds(cohort, plan, tested),
        "edges": edge_tests(cohort, plan.covariates, VERDICT_PERMUTATIONS),
        "halves": _halves(cohort, plan, models.get("paper")),
    }
    verdict = {"space": every["tangent"].space, "unanswerable": unanswerable}
    if tested and n_permutations:
        found = tested.partial_correlations["tangent"]
        tables["verdict_permutations"] = pd.DataFrame({"partial_r": found[1:]})
        verdict |= {"partial_r": float(found[0]), "p_value": tested.summary()["p_value"].item()}
    if others and refits:
        tables["permutations"] = others.null()
    if "paper" in models:
        tables["stable_edges"] = _stable_edges(cohort, result.rankings.loc["paper"])
    if len(set(cohort.sites)) > 1:
        tables |= _site_tables(cohort, plan, models, result)
        tables["site_alone"] = tables["confounds"].query("model == 'site alone'")
    for name, table in tables.items():
        if "model" in table and name not in ("confounds", "site_alone", "predictions"):
            tables[name] = table.assign(selection=table["model"].map(SELECTIONS))
    return tables, verdict | {"permutations": n_permutations}


def analyse_external(cohort: Cohort, external: Cohort, plan: Plan, covariates: list[str]) -> Tables:
    """Each model fitted on all of `cohort`, and scored on `external`."""
    models = {name: model for name, model in plan.build(cohort).items() if name in plan.models}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "No permutation test")  # its p_value is NaN, and says so
        result = evaluate(
            models,
            cohort,
            test=external,
            covariates=covariates,
            permutations=VERDICT_PERMUTATIONS,
            random_state=plan.seed,
        )
    return {
        "external": result.summary(),
        "external_predictions": result.predictions,
        "external_ledger": external.ledger.to_frame(),
    }


def _confounds(cohort: Cohort, plan: Plan, tested: Evaluation | None) -> pd.DataFrame:
    """What site and covariates achieve with no imaging, and imaging with and without them."""
    inputs: dict[str, tuple] = {"site alone": ()} if len(set(cohort.sites)) > 1 else {}
    inputs |= {"site and covariates alone": plan.covariates} if plan.covariates else {}
    rows = [
        evaluate(
            {name: CovariateClassifier()}, cohort, cv=FOLDS, features=design_matrix(cohort, columns)
        ).summary()
        for name, columns in inputs.items()
    ]
    if tested:
        names = {"tangent": "imaging", "tangent: adjusted": "imaging, with those removed"}
        rows.append(tested.summary(variants=True).replace({"model": names})[: 1 + bool(inputs)])
    return pd.concat(rows or [pd.DataFrame(columns=["model"])], ignore_index=True)


def _top_count(cohort: Cohort) -> int:
    return min(TOP_EDGES, max(1, cohort.X.shape[1] // 10))


def _stable_edges(cohort: Cohort, scores: pd.DataFrame) -> pd.DataFrame:
    selected = scores.rank(axis=1, ascending=False, method="first") <= _top_count(cohort)
    edges = cohort.describe_edges().assign(frequency=selected.mean()).query("frequency > 0")
    edges = edges.sort_values("frequency", ascending=False, kind="stable")
    return edges.assign(stable=edges["frequency"] >= STABLE_SHARE, rank=np.arange(len(edges)) + 1)


def _halves(cohort: Cohort, plan: Plan, paper: ThreeStageClassifier | None) -> pd.DataFrame:
    """How many top edges each list shares between two halves that have nobody in common."""
    top, folds = _top_count(cohort), Folds(2).split(cohort)
    lists = {
        "F-test": [edge_tests(cohort.subset(f.test), plan.covariates, 0)["edge"] for f in folds]
    }
    if paper is not None:
        fixed = ThreeStageClassifier(**(paper.get_params() | {"k": top}))
        scores = evaluate(fixed, cohort, cv=folds, random_state=plan.seed).rankings
        lists["teacher-student"] = [rank_edges(row) for row in scores.to_numpy()]
    rows = [(name, top, len(set(a[:top]) & set(b[:top]))) for name, (a, b) in lists.items()]
    table = pd.DataFrame(rows, columns=["selection", "top", "edges"])
    return table.assign(expected=top**2 / cohort.X.shape[1])


def _site_tables(cohort: Cohort, plan: Plan, models: dict, pooled: Evaluation) -> Tables:
    tables = {"by_site": pooled.summary("site")}
    if "paper" in models and usable_sites(cohort, FOLDS.split(cohort)):
        paper = {"paper": models["paper"]}
        within = evaluate(paper, cohort, cv=FOLDS, within_site=True, random_state=plan.seed)
        tables["within_site"] = within.summary("site")
    folds = [f for f in leave_site_out(cohort) if _smaller_group(cohort, f.train) >= INNER_FOLDS]
    if folds:
        result = evaluate(models, cohort, cv=folds, random_state=plan.seed)
        together = result.summary().drop(columns="p_value").assign(site=EVERY_SITE)
        tables["leave_site_out"] = pd.concat([result.summary("site"), together], ignore_index=True)
    sites = cohort.site_counts().set_axis(["cases", "comparison"], axis=1)
    for name, why in {
        "within_site": "too small or one-sided" if "paper" in models else "needs --model paper",
        "leave_site_out": "too few subjects elsewhere",
    }.items():
        ran = sites.index.isin(tables[name]["site"] if name in tables else [])
        sites[name] = np.where(ran, "run", f"skipped: {why}")
    return tables | {"sites": sites.reset_index()}


def _smaller_group(cohort: Cohort, rows: np.ndarray) -> int:
    """The number of unrelated subjects in the smaller group of `rows`."""
    families = rows if cohort.families is None else cohort.families[rows]
    return min(len(set(families[cohort.y[rows] == label])) for label in (0, 1))
