from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    GroupKFold,
    KFold,
    RepeatedStratifiedKFold,
    cross_val_predict,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import asdlib
from asdlib import ThreeStageClassifier, evaluate
from asdlib.evaluation.folds import make_folds
from asdlib.evaluation.metrics import COUNTS, Outcome, tally
from asdlib.evaluation.permutations import Null

SPLITTER = KFold(3, shuffle=True, random_state=4)


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(SelectKBest(k=20), LogisticRegression()),
        RandomForestClassifier(10, random_state=3),
        KNeighborsClassifier(4),
        FixedThresholdClassifier(LogisticRegression(), threshold=0.55),
        ThreeStageClassifier(),
        ThreeStageClassifier("DT", k=9, ranker=SelectKBest()),
        asdlib.TangentClassifier(),
    ],
    ids=lambda model: type(model).__name__,
)
def test_predictions_are_those_of_cross_val_predict(small, model):
    ours = evaluate(model, small, cv=SPLITTER).predictions
    assert ours["id"].tolist() == small.ids.tolist()
    assert np.array_equal(
        ours["predicted"], cross_val_predict(model, small.X, small.y, cv=SPLITTER)
    )
    if hasattr(model, "decision_function"):
        scores = cross_val_predict(model, small.X, small.y, cv=SPLITTER, method="decision_function")
        np.testing.assert_allclose(ours["score"], scores, atol=1e-5)


@pytest.mark.parametrize(
    "model",
    [make_pipeline(SelectKBest(k=100), LogisticRegression()), ThreeStageClassifier(k=100)],
    ids=["SelectKBest", "paper"],
)
def test_on_noise_nested_is_at_chance_and_published_is_not(model):
    noise = asdlib.simulate_cohort(200, 45, effect=0)
    nested, published = (
        evaluate(model, noise, cv=5, protocol=name).summary()["accuracy"].item()
        for name in ("nested", "published")
    )
    assert abs(nested - 0.5) < 0.09
    assert published > 0.7


@pytest.mark.parametrize("tampered", ["labels", "values"])
def test_a_test_fold_cannot_reach_its_ranking_or_count(small, tampered):
    fold = asdlib.Folds().split(small)[0]
    X, y = small.X.copy(), small.y.copy()
    if tampered == "labels":
        y[fold.test] = 1 - y[fold.test]
    else:
        X[fold.test] = 50 * X[fold.test, ::-1]

    def learned(cohort, protocol):
        result = evaluate(ThreeStageClassifier(), cohort, cv=[fold], protocol=protocol)
        return result.rankings.iloc[0].tolist(), result.tally()["n_features"].item()

    changed = replace(small, X=X, y=y)
    assert learned(changed, "nested") == learned(small, "nested")
    assert learned(changed, "published") != learned(small, "published")


class Counted(SelectKBest):
    def fit(self, X, y):
        print("fit", len(y))
        return super().fit(X, y)


def test_classifiers_share_a_ranking_and_a_sweep_equals_refitting(small, capsys):
    models = {name: ThreeStageClassifier(name, k=7, ranker=Counted()) for name in ("LR", "LD")}
    swept = evaluate(models, small, cv=4, counts=[7, 30, 5000]).summary(variants=True)
    assert capsys.readouterr().out == "fit 75\n" * 4
    assert swept["n_features"].tolist() == [7, 30, 120] * 2
    refitted = evaluate(models["LD"].set_params(k=30), small, cv=4, protocol="nested").summary()
    assert refitted[COUNTS].iloc[0].equals(swept[COUNTS].iloc[4])


def test_within_site_fits_each_site_alone_and_passes_over_a_tiny_one(small):
    sites = np.where(np.arange(100) < 3, "tiny", small.sites)
    cohort = replace(small, sites=sites)
    found = evaluate(RidgeClassifier(), cohort, cv=SPLITTER, within_site=True).predictions
    assert set(found["site"]) == set(small.sites)
    train, test = (rows[sites[rows] == sites[5]] for rows in next(SPLITTER.split(sites)))
    expected = RidgeClassifier().fit(small.X[train], small.y[train])
    scores = found.set_index("id").loc[small.ids[test], "score"]
    np.testing.assert_allclose(scores, expected.decision_function(small.X[test]), atol=1e-5)


def test_unseeded_estimators_are_seeded_at_any_depth(small):
    model = make_pipeline(StandardScaler(), make_pipeline(RandomForestClassifier(5)))
    first, again, other = (
        evaluate(model, small, cv=SPLITTER, random_state=seed).predictions for seed in (1, 1, 2)
    )
    assert first.equals(again) and not first.equals(other)
    assert model[-1][-1].random_state is None


def test_families_never_straddle_folds(small):
    families = (np.arange(100) // 4).astype(str)  # each spans two sites
    cohort = replace(small, families=families)
    for cv in (asdlib.Folds(), asdlib.Folds(5, 2, by_site=False), "site", GroupKFold(3)):
        for fold in make_folds(cv, cohort):
            assert not set(families[fold.train]) & set(families[fold.test])


class Strangers(ClassifierMixin, BaseEstimator):
    """Column 0 is the family. Refuses to score a relative of anyone that it learned from."""

    def __init__(self, unused=0):
        self.unused = unused

    def fit(self, X, y):
        self.families_, self.classes_ = set(X[:, 0]), np.array([0, 1])
        return self

    def predict(self, X):
        assert not self.families_ & set(X[:, 0])
        return np.zeros(len(X), int)


class NeedsGroups(Strangers):
    def fit(self, X, y, groups=None):
        assert np.array_equal(groups, X[:, 0].astype(int).astype(str))
        return super().fit(X, y)


@pytest.mark.parametrize("inner", [None, 3, KFold(3, shuffle=True), GroupKFold(3), "groups"])
@pytest.mark.parametrize("piped", [False, True])
def test_families_reach_inner_folds(small, inner, piped):
    family = np.arange(100) % 25
    cohort = replace(small, X=np.c_[family, small.X], families=family.astype(str))
    search = GridSearchCV(Strangers(), {"unused": [0]}, cv=inner, error_score="raise")
    model = NeedsGroups() if inner == "groups" else search
    model = make_pipeline("passthrough", model) if piped else model
    assert len(evaluate(model, cohort, cv=2).predictions) == 100


def test_folds_are_stratified_by_site_and_survive_tiny_sites(small):
    for fold in make_folds(asdlib.Folds(4), small):
        counts = small.subset(fold.test).site_counts().to_numpy()
        assert counts.min() == 4 and counts.max() <= 5
    tiny = replace(small, sites=(np.arange(100) // 4).astype(str))
    assert len(evaluate(RidgeClassifier(), tiny).tally()) == 10


def test_a_repeating_splitter_counts_each_subject_once(small):
    cv = RepeatedStratifiedKFold(n_splits=4, n_repeats=3, random_state=0)
    result = evaluate(RidgeClassifier(), small, cv=cv)
    assert result.summary()["repeats"].item() == 3
    assert result.predictions.groupby("repeat")["id"].nunique().tolist() == [100] * 3


def test_permutations_keep_each_sites_counts_and_each_familys_unity(small):
    people = np.arange(100) % 6 + 6 * (np.arange(100) // 12)  # pairs with one site and one label
    for cohort in (small, replace(small, families=people.astype(str))):
        y = Null(cohort, (), 0).labels(0)
        assert (y != cohort.y).mean() > 0.2
        assert replace(cohort, y=y).site_counts().equals(cohort.site_counts())
    assert pd.Series(y).groupby(people).nunique().max() == 1


def test_a_p_value_needs_permutations_and_is_never_zero(small):
    assert np.isnan(evaluate(RidgeClassifier(), small, cv=3).summary()["p_value"].item())
    result = evaluate(RidgeClassifier(), small, cv=3, permutations=19)
    assert result.summary()["p_value"].item() == 0.05
    assert abs(result.null()["auc"].mean() - 0.5) < 0.06
    assert asdlib.permutation_p(0.5, [0.5] * 19) == 1


def test_rates_auc_and_intervals_match_independent_code():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=80)
    scores = (truth - 0.5 + rng.standard_normal(80)).round(1)  # with ties
    outcomes = [
        Outcome({"model": "m", "repeat": r}, np.arange(80), truth, scores, scores > 0)
        for r in range(3)
    ]
    row, correct = asdlib.pool(tally(outcomes)).iloc[0], int(((scores > 0) == truth).sum())
    assert row["accuracy"] == correct / 80
    assert row["sensitivity"] == (scores[truth == 1] > 0).mean()
    assert row["auc"] == pytest.approx(roc_auc_score(truth, scores))
    # Three repeats of the same 80 people are still 80 people.
    wilson = binomtest(correct, 80).proportion_ci(method="wilson")
    assert (row["accuracy_low"], row["accuracy_high"]) == pytest.approx(wilson)


def test_best_count_is_the_smallest_of_the_best():
    rows = [
        ("LR", "fixed", n, 0, tp, 10 - tp, 5, 5, 0.5) for n, tp in ((150, 9), (50, 6), (100, 9))
    ]
    folds = pd.DataFrame(
        rows, columns=["classifier", "count_rule", "n_features", "fold", *COUNTS, "auc"]
    )
    assert asdlib.at_best_count(folds, ["classifier"])["n_features"].tolist() == [100]


def test_paired_tests_are_widened_for_overlapping_folds(small):
    models = {"a": RidgeClassifier(), "b": KNeighborsClassifier(1), "twin": RidgeClassifier()}
    result = evaluate(models, small)
    right = result.predictions.eval("right = y == predicted").pivot_table("right", "fold", "model")
    gains, tests = right["b"] - right["a"], result.compare()
    assert tests[["model", "reference"]].agg("-".join, axis=1).tolist() == [
        "b-a",
        "twin-a",
        "twin-b",
    ]
    assert tests["difference"][0] == pytest.approx(gains.mean())
    margin = 2.262 * gains.std() * (1 / 10 + 1 / 9) ** 0.5
    assert tests["high"][0] - gains.mean() == pytest.approx(margin, rel=1e-3)
    assert tests["p"][1] == 1
    assert tests["p_holm"][0] == pytest.approx(min(1, 3 * tests["p"][0]))
    assert evaluate(models["a"], small).compare().empty


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"protocol": "honest"}, "published, nested"),
        ({"cv": "sites"}, '"site"'),
        ({"cv": 1}, "2 to 100 folds"),
        ({"cv": [([0, 2], [1])]}, "only one group"),
        ({"cv": [([0, 1], np.arange(0))]}, "nobody to score"),
        ({"models": Ridge()}, "not a classifier"),
        ({"models": {"m": SelectKBest()}}, "'m' is not a classifier"),
        ({"models": ThreeStageClassifier(ranker=np.ones(3))}, "each of 120 edges"),
        ({"cohort": np.ones((3, 3))}, "from_arrays"),
    ],
)
def test_bad_arguments_are_named(small, settings, message):
    with pytest.raises(asdlib.InputError, match=message):
        evaluate(**({"models": RidgeClassifier(), "cohort": small} | settings))
