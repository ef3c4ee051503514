from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

import asdlib
from asdlib.evaluation.inference import compare_to, permutation_p
from asdlib.evaluation.metrics import COUNTS, Outcome, at_best_count, pool, tally
from asdlib.evaluation.protocols import fold_seed, nested, published, rankings, run_trials
from asdlib.evaluation.study import Study
from asdlib.experiments.common import QUICK


def test_on_random_labels_nested_is_at_chance_and_published_is_not():
    study = Study(asdlib.simulate_cohort(200, 45, effect=0))
    trials = published(study, study.folds(), QUICK, counts=[100]) + nested(
        study, study.folds(), QUICK
    )
    accuracy = pool(tally(run_trials(study, trials))).set_index("protocol")["accuracy"]
    assert abs(accuracy["nested"] - 0.5) < 0.09
    assert accuracy["published"] > 0.7


@pytest.mark.parametrize("tampered", ["labels", "values"])
def test_a_test_fold_cannot_reach_its_ranking_or_count(small, tampered):
    fold = Study(small).folds()[0]
    X, y = small.X.copy(), small.y.copy()
    if tampered == "labels":
        y[fold.test] = 1 - y[fold.test]
    else:
        X[fold.test] = 50 * X[fold.test, ::-1]

    def learned(cohort, protocol):
        study = Study(cohort)
        trials = protocol(study, [replace(fold, y=cohort.y)], QUICK, counts=[10])
        counts = [outcome.tags["n_features"] for outcome in run_trials(study, trials)]
        return rankings(study, trials)[0].scores.tolist(), counts

    changed = replace(small, X=X, y=y)
    assert learned(changed, nested) == learned(small, nested)
    assert learned(changed, published) != learned(small, published)


def test_nested_is_the_estimator_cross_validated(small):
    study = Study(small)
    fold = study.folds()[3]
    (outcome,) = run_trials(study, nested(study, [fold], QUICK))
    model = asdlib.ThreeStageClassifier(random_state=fold_seed(study, fold))
    model.fit(small.X[fold.train], small.y[fold.train])
    assert outcome.tags["n_features"] == model.selector_.k
    np.testing.assert_allclose(
        outcome.scores, model.decision_function(small.X[fold.test]), atol=1e-3
    )


def test_families_never_straddle_folds(small):
    families = (np.arange(100) // 4).astype(str)  # each spans two sites
    study = Study(replace(small, families=families))
    for fold in study.folds() + study.folds(5, by_site=True) + study.site_folds():
        assert not set(families[fold.train]) & set(families[fold.test])


def test_permutations_keep_each_sites_counts_and_each_familys_unity(small):
    people = np.arange(100) % 6 + 6 * (np.arange(100) // 12)  # pairs with one site and one label
    for cohort in (small, replace(small, families=people.astype(str))):
        y = Study(cohort).permuted_labels(0)
        assert (y != cohort.y).mean() > 0.2
        assert replace(cohort, y=y).site_counts().equals(cohort.site_counts())
    assert pd.Series(y).groupby(people).nunique().max() == 1


def test_rates_auc_and_intervals_match_independent_code():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=80)
    scores = (truth - 0.5 + rng.standard_normal(80)).round(1)  # with ties
    outcomes = [
        Outcome({"model": "m", "repeat": r}, np.arange(80), truth, scores) for r in range(3)
    ]
    row, correct = pool(tally(outcomes)).iloc[0], int(((scores > 0) == truth).sum())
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
    assert at_best_count(folds, ["classifier"])["n_features"].tolist() == [100]


def test_paired_test_is_widened_for_overlapping_folds():
    gains = np.array([1, 2, 0, 3, 1, 2, 1, 0, 2, 3])
    rows = [
        (name, 0, k, 30 + on * gain, 20 - on * gain, 25, 25)
        for name, on in (("a", 0), ("b", 1))
        for k, gain in enumerate(gains)
    ]
    folds = pd.DataFrame(rows, columns=["model", "repeat", "fold", "tp", "fn", "tn", "fp"])
    row = compare_to(folds, "model", "a").iloc[0]
    assert row["difference"] == pytest.approx(0.015)
    assert row["high"] - 0.015 == pytest.approx(
        2.262 * gains.std(ddof=1) / 100 * (1 / 10 + 1 / 9) ** 0.5, rel=1e-3
    )


def test_a_permutation_p_value_is_never_zero():
    assert permutation_p(0.9, pd.Series([0.5] * 19)) == 0.05
    assert permutation_p(0.5, pd.Series([0.5] * 19)) == 1
