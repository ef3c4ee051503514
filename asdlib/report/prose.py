"""The report's sentences. Each is plain text, since it may hold a user's names."""

import pandas as pd

from asdlib.evaluation.ridges import FEWEST_IN_REFERENCE
from asdlib.method.forward import CANDIDATE_COUNTS, INNER_FOLDS
from asdlib.models.ridge import TEST_ALPHA
from asdlib.paper.numbers import pick, with_interval
from asdlib.report.experiment import EVERY_SITE, FOLDS, VERDICT_PERMUTATIONS, Tables

RATE, ALPHA = "balanced_accuracy", 0.05
TITLES = {"tangent": "the tangent model", "paper": "the paper's method", "F-test": "the F-test"}


def verdict(settings: dict) -> str:
    """The answer in one sentence, and how many people it leaves out."""
    test, beyond = settings["verdict"], _allowed_for(settings)
    if test["unanswerable"]:
        answer = (
            f"Whether connectivity predicts the groups{beyond} cannot be answered from this cohort:"
            f" {test['unanswerable']}."
        )
    else:
        answer = f"Predicting the groups from connectivity{beyond} {_judge(test['p_value'])}."
    n, left_out = sum(group["n"] for group in settings["groups"]), settings["left_out"]
    return f"{answer} {n} people were analysed, and {left_out or 'none'} left out."


def findings(settings: dict, tables: Tables) -> list[str]:
    """What else a reader must know, the unwelcome parts included."""
    said = [
        f"{_title(row)} reaches a balanced accuracy of {with_interval(row, RATE)} on people it"
        f" never saw.{_tested(row, tables)}"
        for _, row in tables["performance"].iterrows()
    ]
    for _, row in tables["comparisons"].iterrows():
        other, gap = TITLES[row["reference"]], abs(row["difference"])
        said.append(
            f"{_title(row)} does {'better' if row['difference'] > 0 else 'worse'} than {other}, by"
            f" {gap:.2f} (p = {row['p_holm']:.3f})."
            if row["p_holm"] < ALPHA
            else f"{_title(row)} and {other} are tied: they are {gap:.2f} apart, which is within"
            " the noise of these folds."
        )
    confounds = tables["confounds"].set_index("model")
    if alone := [name for name in confounds.index if name.endswith("alone")]:
        said.append(
            f"With no imaging, {alone[-1]} {'reaches' if alone[-1] == 'site alone' else 'reach'}"
            f" {with_interval(confounds.loc[alone[-1]], RATE)}. The accuracies above include"
            " whatever connectivity shares with that."
        )
    if "imaging, with those removed" in confounds.index:
        said[-1] += (
            " With it removed inside each fold, the tangent model reaches"
            f" {with_interval(confounds.loc['imaging, with those removed'], RATE)}."
        )
    if "leave_site_out" in tables:
        rows = tables["leave_site_out"].tail(len(tables["performance"]))
        row = pick(rows, site=EVERY_SITE, model=rows["model"].iloc[0])
        if pd.notna(row[RATE]):
            said.append(
                f"On sites that it never saw, {TITLES[row['model']]} reaches"
                f" {with_interval(row, RATE)}."
            )
    for _, row in tables.get("external", pd.DataFrame()).iterrows():
        judged = "which cannot be tested there"
        if pd.notna(row["p_value"]):
            judged = f"which, beyond that cohort's sites and covariates, {_judge(row['p_value'])}"
        said.append(
            f"On the external cohort, {TITLES[row['model']]} reaches {with_interval(row, RATE)},"
            f" with an AUC of {with_interval(row, 'auc')}, {judged}."
        )
    return said


def methods(settings: dict, tables: Tables) -> str:
    """A paragraph to adapt for a paper."""
    recipe, (comparison, cases) = settings["recipe_values"], settings["groups"]
    families = ", with related samples kept in one fold" if settings["families"] else ""
    space = "the edges as they are, since they are not correlation matrices"
    if settings["verdict"]["space"] == "tangent":
        space = "correlation matrices, shrunk 30% toward the identity and mapped to tangent space"
    parts = [
        f"We classified {cases['n']} cases ({cases['name']}) and {comparison['n']} comparison"
        f" subjects ({comparison['name']}) from the connectivity of {len(tables['regions'])}"
        f" regions (Pearson correlations, where time series were given), under {FOLDS.n}-fold"
        f" cross-validation stratified by group and site{families}. The tangent model is a ridge"
        f" classifier on {space}, with its penalty from leave-one-out error and its threshold"
        " midway between the groups. All of this was learned from training subjects alone;"
        f" neighbouring folds shared a reference where {FEWEST_IN_REFERENCE} or more subjects were"
        " in all their training sets."
    ]
    if settings["verdict"]["permutations"]:
        parts.append(
            f"To test for prediction{_allowed_for(settings) or ','} that model was refitted, with"
            f" a fixed penalty of {TEST_ALPHA:g}, on"
            f" {settings['verdict']['permutations']} permutations of the labels' residuals, within"
            " site and by whole families. The statistic was the partial correlation of held-out"
            " scores with the groups. Numeric covariates entered as natural splines, and gaps as"
            " indicators. Where two or more things were allowed for, so was the probability of"
            " being a case that a logistic model of them gave."
        )
    if "paper" in settings["models"]:
        teacher, student = (
            f"{s['optimizer'].capitalize()}, learning rate {s['learning_rate']:g}, {s['epochs']}"
            f" epochs, batch {s['batch_size']}"
            + f", continued to at least {s['min_steps']} steps"
            * bool(s["min_steps"])
            for s in (recipe["teacher"], recipe["student"])
        )
        parts.append(
            "For teacher-student feature selection (Khan et al. 2020), edges were z-scored; a"
            f" teacher network (widths {'-'.join(map(str, recipe['teacher_widths']))}, code of"
            f" {recipe['code_size']}; {teacher}) learned the groups; and a student"
            f" ({recipe['student_width']} units, row-sparsity penalty {recipe['penalty']:g};"
            f" {student}) ranked the edges."
        )
    if set(settings["models"]) - {"tangent"}:
        parts.append(
            f"From each ranking, an inner {INNER_FOLDS}-fold cross-validation chose between"
            f" {CANDIDATE_COUNTS[0]} and {CANDIDATE_COUNTS[-1]} edges by balanced accuracy, for the"
            f" classifier {settings['classifier']} with scikit-learn's defaults and both groups"
            " weighted equally."
        )
    versions = ", ".join(f"{name} {version}" for name, version in settings["versions"].items())
    parts.append(
        f"Single edges were F-tested{_allowed_for(settings) or ','} with family-wise error"
        f" controlled by the largest F in {VERDICT_PERMUTATIONS} permutations. Intervals are"
        " Wilson's for rates and"
        " Newcombe's for AUC, widened for the overlap of folds. Models were compared by the"
        " corrected resampled t-test with Holm's adjustment. The seed was"
        f" {settings['seed']}. Versions: {versions}."
    )
    return " ".join(parts)


def _title(row: pd.Series) -> str:
    return TITLES[row["model"]].replace("the", "The", 1)


def _judge(p: float) -> str:
    return f"is {'' if p <= ALPHA else 'no '}better than chance (p = {p:.3f})"


def _tested(row: pd.Series, tables: Tables) -> str:
    """The verdict is the tangent model's own. Another model needs its own refits."""
    if row["model"] == "tangent":
        return ""
    if pd.isna(row["p_value"]):
        return " It was not itself tested; --permutations does that."
    n = tables["permutations"]["permutation"].nunique()
    if 1 / (n + 1) > ALPHA:
        return f" {n} is too few permutations to reach p = {ALPHA}; use at least 19."
    return f" By {n} refits of its own, that {_judge(row['p_value'])}."


def _allowed_for(settings: dict) -> str:
    *others, last = ["site"] * (settings["sites"] > 1) + settings["covariates"] or [""]
    return f", beyond {', '.join(others)}{' and ' * bool(others)}{last}," if last else ""
