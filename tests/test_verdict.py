"""The permutation test, the tangent model and intervals. benchmarks/calibration.py is larger."""

from dataclasses import replace
from runpy import run_path

import numpy as np
import pandas as pd
import pytest
import torch
from nilearn.connectome import sym_matrix_to_vec
from scipy import stats
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GroupShuffleSplit, cross_val_predict

import asdlib
from asdlib import TangentClassifier, evaluate
from asdlib.data.connectivity import to_edges
from asdlib.data.simulation import planted_edges
from asdlib.evaluation.confounds import CovariateClassifier, design_matrix
from asdlib.evaluation.folds import make_folds
from asdlib.evaluation.permutations import Null
from asdlib.evaluation.ridges import make_batches
from asdlib.evaluation.runner import Defaults, computing
from asdlib.models.ridge import Ridge, penalised_inverses
from asdlib.models.tangent_space import Space, logarithm
from asdlib.sources import ROOT

STUDY = run_path(str(ROOT / "benchmarks/calibration.py"))
simulate = STUDY["simulate"]


def rejections(cohorts, **settings):
    return sum(STUDY["p_value"](c, cv=3, permutations=39, **settings) <= 0.05 for c in cohorts)


@pytest.mark.parametrize("share", [1 / 2, 1 / 6])
def test_the_verdict_holds_its_level_only_because_it_allows_for_the_confounds(share):
    cohorts = [simulate("all", share, seed, n=120) for seed in range(20)]
    assert rejections(cohorts) <= 3  # 4 or more has a chance under 2%
    assert rejections(cohorts[:6], covariates=()) >= 3


def test_repeated_scans_are_one_persons_evidence():
    cohorts = [simulate("repeated scans", 1 / 2, seed, n=90) for seed in range(60)]
    assert rejections(cohorts) <= 7  # 8 or more has a chance of 1%
    assert rejections([replace(c, families=None) for c in cohorts[:4]]) >= 3


def test_confounds_that_add_in_the_odds_are_no_signal_in_a_large_cohort(monkeypatch):
    def cohort(seed):
        rng = np.random.default_rng(seed)
        age, motion = rng.standard_normal((2, 1000))
        X = 0.1 * rng.standard_normal((1000, 6))
        X[:, 0] += 0.3 * age * motion
        y = age + motion + rng.logistic(size=1000) > 2.2
        people = pd.DataFrame({"age": age, "motion": motion})
        return replace(asdlib.simulate_cohort(1000, 4), X=X, y=y.astype(int), phenotypes=people)

    def alarms():
        edges = (asdlib.edge_tests(each, ["age", "motion"], 99)["p_fwe"] for each in cohorts)
        return rejections(cohorts, model=model), sum(p.min() <= 0.05 for p in edges)

    cohorts, model = [cohort(seed) for seed in range(20)], TangentClassifier("edges")
    assert max(alarms()) <= 3
    monkeypatch.setattr(Null, "with_risk", property(lambda null: null.design))
    assert min(alarms()) >= 6


def test_a_planted_effect_is_found_despite_the_confounds():
    assert rejections(simulate("all", 1 / 2, seed, effect=0.7) for seed in range(4)) == 4


def test_removing_covariates_neither_leaks_nor_falls_below_chance():
    rows = pd.concat(
        evaluate(TangentClassifier(), simulate("age", 1 / 2, seed), cv=5, covariates="age").summary(
            variants=True
        )
        for seed in range(10)
    )
    plain, adjusted = rows.groupby("model")["auc"].mean()
    assert plain > 0.65 and abs(adjusted - 0.5) < 0.04


def test_permuted_labels_keep_their_link_with_the_covariates():
    cohort = simulate("motion", 1 / 2, 0)
    motion = cohort.phenotypes["motion"]

    def link(covariates):
        null = Null(cohort, covariates, 0)
        return np.mean([np.corrcoef(null.labels(k), motion)[0, 1] for k in range(10)])

    assert link(["motion"]) == pytest.approx(np.corrcoef(cohort.y, motion)[0, 1], abs=0.05)
    assert abs(link([])) < 0.1 < link(["motion"])


def test_the_fast_test_gives_the_models_own_predictions(small):
    plain, tested = (evaluate(TangentClassifier(), small, permutations=n) for n in (0, 999))
    assert plain.predictions.equals(tested.predictions)
    assert tested.summary()["p_value"].item() == 0.001


def primal_weights(X, free, target, alpha):
    both = np.c_[X, free]
    penalty = np.diag([alpha] * X.shape[1] + [0] * free.shape[1])
    return np.linalg.lstsq(both.T @ both + penalty, both.T @ target)[0]


def primal_scores(X, free, train, test, target, alpha):
    """By the textbook: regress `free` out of the features, within the training rows."""
    left = X - free @ np.linalg.lstsq(free[train], X[train])[0]
    return left[test] @ primal_weights(X[train], free[train], target, alpha)[: X.shape[1]]


@pytest.mark.parametrize("n_features", [9, 40])
def test_a_ridge_on_part_of_a_kernel_is_the_one_that_plain_refitting_would_pick(n_features):
    rng, picked = np.random.default_rng(0), set()
    X = rng.standard_normal((30, n_features)) / n_features**0.5
    free = np.c_[np.ones(30), rng.standard_normal(30)]
    train, test = np.arange(6, 30), np.array([4, 0, 2])
    families, both = np.arange(24) // 2 * (np.arange(24) > 5), np.c_[X, free][train]
    for y in (X[train, :1] * [0, 6, 300] + rng.standard_normal((24, 3))).T > 0:
        ridge = Ridge(train, test, y.astype(int), free, families)
        left_out = {}
        for alpha, inverse in penalised_inverses(X, ridge.alphas):
            ridge.offer(alpha, inverse)
            others = families != families[:, None]
            fits = [primal_weights(X[train[k]], free[train[k]], y[k], alpha) for k in others]
            left_out[alpha] = y - (both * fits).sum(axis=1)
            expected = primal_scores(X, free, train, test, y, alpha)
            np.testing.assert_allclose(ridge.refit(inverse, y[:, None])[:, 0], expected)
        assert ridge.alpha == min(left_out, key=lambda alpha: np.square(left_out[alpha]).sum())
        np.testing.assert_allclose(ridge.residuals, left_out[ridge.alpha], atol=1e-3)
        np.testing.assert_allclose(
            ridge.scores, primal_scores(X, free, train, test, y, ridge.alpha)
        )
        picked.add(ridge.alpha)
    assert len(picked) > 1


def references(cv, cohort):
    folds = make_folds(cv, cohort)
    batches = make_batches(folds, len(cohort.y), None, None)
    return [(fold, batch.reference) for fold, batch in zip(folds, batches, strict=True)]


@pytest.mark.parametrize("space", ["tangent", "edges"])
@pytest.mark.parametrize(
    ("cv", "n", "n_shared"),
    [
        (asdlib.Folds(10), 180, 2),
        (asdlib.Folds(5, repeats=2), 180, 4),
        ("site", 180, 2),
        (GroupShuffleSplit(2, train_size=0.5, test_size=0.1, random_state=0), 180, 1),
        ([(np.arange(90) // 2, np.arange(40, 60)), (np.arange(60), np.arange(60, 90))], 180, 0),
        (asdlib.Folds(10), 40, 0),
        (asdlib.Folds(10), 1500, 2),
    ],
    ids=["ten", "repeats", "sites", "shuffled", "bootstrap", "few", "many"],
)
def test_each_fold_is_a_fit_on_its_training_rows_and_its_reference(space, cv, n, n_shared):
    cohort = simulate("family", 1 / 2, 0, effect=0.4, n=n)
    found = evaluate(TangentClassifier(space), cohort, cv=cv).predictions
    folds = references(cv, cohort)
    assert len({tuple(rows) for _, rows in folds if rows is not None}) == n_shared
    for fold, reference in folds[:1] + folds[-1:]:
        known = None if reference is None else np.isin(fold.train, reference)
        model = TangentClassifier(space).fit(
            cohort.X[fold.train], cohort.y[fold.train], cohort.families[fold.train], known
        )
        scores = found.query("repeat == @fold.repeat and fold == @fold.number")["score"]
        expected = model.decision_function(cohort.X[np.sort(fold.test)])
        np.testing.assert_allclose(scores, expected, atol=1e-5)


def test_sharing_a_reference_barely_changes_the_scores():
    cohort, model = asdlib.simulate_cohort(200, 30, effect=0.08), TangentClassifier()
    splits = [fold[:2] for fold in asdlib.Folds().split(cohort)]
    apart = cross_val_predict(model, cohort.X, cohort.y, cv=splits, method="decision_function")
    assert np.corrcoef(evaluate(model, cohort).predictions["score"], apart)[0, 1] > 0.99


def test_nothing_of_a_test_subject_reaches_the_others_in_the_fold():
    cohort = simulate("all", 1 / 2, 0, effect=0.4)
    folds = asdlib.Folds().split(cohort)
    changed, kept = np.array_split(folds[0].test, 2)
    X, y = cohort.X.copy(), cohort.y.copy()
    X[changed], y[changed] = 0.9, 1 - y[changed]
    before, after = (
        evaluate(TangentClassifier(), each, cv=folds, covariates="age").predictions["score"]
        for each in (cohort, replace(cohort, X=X, y=y))
    )
    np.testing.assert_allclose(before[kept], after[kept], atol=1e-5)
    assert (before - after)[folds[1].test].abs().max() > 0.01  # where they are learned from


def test_the_verdict_is_a_refit_on_each_permutation():
    cohort = simulate("all", 1 / 2, 0, effect=0.4)
    null = Null(cohort, ["age"], 0)
    targets, scores = null.residuals(5), np.empty((180, 6))
    for (train, test, *_), reference in references(asdlib.Folds(), cohort):
        X = Space("tangent").fit_transform(cohort.X, reference).astype(float)
        found = primal_scores(X, null.design, train, test, targets[train], alpha=10)
        scores[test] = found / np.sqrt(np.square(found).mean(axis=0))
    expected = (scores * targets).mean(axis=0) / targets.std(axis=0)
    result = evaluate({"ridge": TangentClassifier()}, cohort, covariates="age", permutations=5)
    np.testing.assert_allclose(result.partial_correlations["ridge"], expected, atol=1e-4)


def test_a_sample_of_folds_keeps_their_reference(small):
    whole = evaluate(TangentClassifier(), small).predictions
    with computing(Defaults(sample=True), jobs=1):
        sample = evaluate(TangentClassifier(), small).predictions
    assert sample["score"].tolist() == whole.query("fold < 2")["score"].tolist()


@pytest.mark.parametrize("effect", [0.04, 0.1])
def test_two_penalties_serve_many_subjects_as_well_as_seven(effect, monkeypatch):
    # With about as many subjects as edges, a wrong penalty does the most harm.
    cohort = asdlib.simulate_cohort(1400, 50, effect=effect)
    two = evaluate(TangentClassifier(), cohort).summary()["auc"].item()
    monkeypatch.setattr("asdlib.models.ridge.MOST_SEARCHED", 1400)
    assert two > evaluate(TangentClassifier(), cohort).summary()["auc"].item() - 0.005


def test_the_logarithm_agrees_with_that_of_the_eigenvalues():
    values = np.geomspace(1 / 25, 25, 40)
    axes = np.linalg.qr(np.random.default_rng(0).standard_normal((40, 40)))[0]
    found = logarithm(torch.tensor(axes * values @ axes.T, dtype=torch.float32)).numpy()
    np.testing.assert_allclose(axes.T @ found @ axes, np.diag(np.log(values)), atol=0.002)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda c: {"sites": (np.arange(100) // 4).astype(str)}, "fewer than 6 people"),
        (lambda c: {"sites": c.y.astype(str)}, "coincide with the sites"),
        (lambda c: {"sites": (c.y ^ (np.arange(100) < 3)).astype(str)}, "coincide with the sites"),
        (lambda c: {"phenotypes": pd.DataFrame({"score": c.y * 3})}, "covariates give the groups"),
    ],
)
def test_an_unanswerable_question_gets_no_p_value(small, change, reason):
    cohort = replace(small, **change(small))
    with pytest.warns(UserWarning, match=reason):
        result = evaluate(
            TangentClassifier(), cohort, covariates=list(cohort.phenotypes), permutations=99
        )
    assert result.summary()["p_value"].isna().all() and reason in result.unanswerable
    assert asdlib.edge_tests(cohort, list(cohort.phenotypes))["p_fwe"].isna().all()


def test_gaps_and_categories_cost_nobody(small):
    people = pd.DataFrame({"age": np.arange(100.0), "scanner": ["a", "b", None, "c", "a"] * 20})
    people.loc[:9, "age"] = np.nan
    cohort = replace(small, phenotypes=people)
    result = evaluate(TangentClassifier(), cohort, covariates=list(people), permutations=19)
    assert len(result.predictions) == 100 and result.summary()["p_value"].item() == 0.05
    with pytest.raises(asdlib.InputError, match="'iq' is not in the phenotypes, which have age"):
        evaluate(TangentClassifier(), cohort, covariates=["iq"])


@pytest.mark.parametrize("n_subjects", [100, 134, 200])
def test_balanced_sites_alone_score_chance(n_subjects):
    cohort = asdlib.simulate_cohort(n_subjects, 4)
    row = evaluate(CovariateClassifier(), cohort, features=design_matrix(cohort, ())).summary()
    assert row[["balanced_accuracy", "auc"]].to_numpy().tolist() == [[0.5, 0.5]]


def test_the_tangent_model_finds_a_small_group():
    cohort = asdlib.simulate_cohort(600, 30, effect=0.08)
    cohort = cohort.subset((cohort.y == 0) | (np.arange(600) < 120))
    models = {"default": TangentClassifier(), "plain": TangentClassifier(balanced=False)}
    rows = evaluate(models, cohort, cv=5).summary().set_index("model")
    assert rows.loc["default", ["sensitivity", "specificity"]].min() > 0.6
    assert rows.loc["plain", "sensitivity"] < 0.5


def test_the_tangent_model_refuses_what_cannot_be_correlations():
    cohort = asdlib.simulate_cohort(30, 40)
    lower = sym_matrix_to_vec(asdlib.to_matrix(cohort.X), discard_diagonal=True)
    fitted = TangentClassifier().fit(cohort.X.round(2), cohort.y)
    for values in (lower, 3 * np.arctanh(cohort.X)):
        for use in (fitted.predict, lambda X: TangentClassifier().fit(X, cohort.y)):
            with pytest.raises(asdlib.InputError, match='triangle="lower"'):
                use(values)
        assert TangentClassifier("edges").fit(values, cohort.y).score(values, cohort.y) > 0.6


def test_intervals_cover_chance_on_noise_where_wilsons_own_do_not():
    rng, rows = np.random.default_rng(0), []
    y, fold = np.arange(100) % 2, np.arange(100) // 10
    for cohort in range(1000):
        X = rng.standard_normal((100, 300))
        scores = ((X @ X.T) * (fold[:, None] != fold)) @ (y - 0.5)  # each fold's mean difference
        controls, cases = scores.reshape(10, 5, 2).transpose(2, 0, 1)
        tp, tn = (cases > 0).sum(axis=1), (controls <= 0).sum(axis=1)
        auc = (cases[:, :, None] > controls[:, None]).mean(axis=(1, 2))
        rows.append(np.c_[np.full(10, cohort), tp, 5 - tp, tn, 5 - tn, auc])
    table = asdlib.pool(
        pd.DataFrame(np.vstack(rows), columns=["cohort", "tp", "fn", "tn", "fp", "auc"])
    )
    for rate in ("accuracy", "balanced_accuracy", "auc"):
        assert 0.93 < table.eval(f"{rate}_low <= 0.5 <= {rate}_high").mean() < 0.975
    assert ((table["accuracy"] - 0.5).abs() <= 1.96 * 0.05).mean() < 0.91


def test_edge_tests_are_the_f_test_and_find_the_planted_edges(small):
    one_site = replace(small, sites=np.full(100, "all"))
    tests = asdlib.edge_tests(one_site)
    expected = stats.f_oneway(small.X[small.y == 0], small.X[small.y == 1]).statistic
    np.testing.assert_allclose(tests["f"], expected[tests["edge"]], rtol=1e-3, atol=1e-4)
    assert set(tests.query("p_fwe <= 0.05")["edge"]) == set(planted_edges(16))


def test_edge_tests_hold_their_level_only_because_they_allow_for_the_confounds():
    cohorts = [simulate("all", 1 / 2, seed) for seed in range(20)]
    with_them, without = (
        sum(asdlib.edge_tests(cohort, covariates, 99)["p_fwe"].min() <= 0.05 for cohort in cohorts)
        for covariates in (["age", "motion"], [])
    )
    assert with_them <= 3 and without >= 10


@pytest.fixture(scope="module")
def other():
    return asdlib.simulate_cohort(40, 16, effect=0.25, seed=1)


def test_an_external_cohort_is_aligned_by_name_and_never_learned_from(small, other):
    order = np.random.default_rng(0).permutation(16)
    shuffled = replace(
        other,
        X=to_edges(asdlib.to_matrix(other.X)[:, order][:, :, order]),
        regions=other.regions.iloc[order].reset_index(drop=True),
    )
    result = evaluate(RidgeClassifier(), small, test=shuffled, permutations=99)
    expected = RidgeClassifier().fit(small.X, small.y).decision_function(other.X)
    np.testing.assert_allclose(result.predictions["score"], expected, atol=1e-5)
    assert result.predictions["id"].tolist() == other.ids.tolist()
    assert result.summary()[["folds", "p_value"]].to_numpy().tolist() == [[1, 0.01]]
    flipped = evaluate(
        RidgeClassifier(), small, test=replace(other, y=1 - other.y), permutations=99
    )
    assert flipped.summary()["p_value"].item() == 1


def test_shared_people_and_other_regions_are_refused_by_name(small, other):
    ids, X = other.ids.astype(object), other.X.copy()
    ids[3], X[5] = "7", small.X[10].round(2)
    renamed = other.regions.replace("R2", "Elsewhere")
    for change, message in (
        ({"ids": ids.astype(str)}, "in both cohorts: 7"),
        ({"X": X}, rf"{other.ids[5]} \(as sub-011\)"),
        ({"regions": renamed}, "Elsewhere, R2 are in only one"),
        ({"group_names": ("case", "control")}, "Make it the same"),
    ):
        with pytest.raises(asdlib.InputError, match=message):
            evaluate(RidgeClassifier(), small, test=replace(other, **change))
