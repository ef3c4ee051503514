"""Error rates of the verdict, the edge list and the intervals, on seeded simulated cohorts.

Cohorts have a group difference only where `effect` plants one. The tests run a few of each.
"""

import argparse
from dataclasses import replace
from functools import cache

import joblib
import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import roc_auc_score

import asdlib

N_REGIONS, N_TIMEPOINTS, N_SITES = 16, 60, 4
COVARIATES = ["age", "motion"]
CAUSES = ("nothing", "site", "age", "motion", "family", "repeated scans", "all")
SHARES = {"1 to 1": 1 / 2, "1 to 5": 1 / 6}
RATES = ["accuracy", "balanced_accuracy", "sensitivity", "specificity", "auc"]
# How each influence changes the mixing of the regions' signals. It is the same in every cohort.
PATTERNS = np.random.default_rng(0).standard_normal((4 + N_SITES, N_REGIONS, N_REGIONS))
PATTERNS /= N_REGIONS**0.5


def simulate(cause: str, share: float, seed: int, effect: float = 0, n: int = 180) -> asdlib.Cohort:
    """A cohort in which `cause` influences both the group and the connectivity."""
    rng = np.random.default_rng([seed, CAUSES.index(cause), round(1 / share), n])
    on = {name: cause in (name, "all") for name in CAUSES}
    sizes = rng.integers(1, 4, n) if on["family"] or on["repeated scans"] else np.ones(n, int)
    family = np.repeat(np.arange(n), sizes)[:n]
    person = family if cause == "repeated scans" else np.arange(n)
    site, age = rng.integers(N_SITES, size=n)[family], rng.uniform(-1.7, 1.7, n)[person]
    motion = rng.lognormal(0, 0.5, n)

    risk = on["site"] * np.linspace(-1.5, 1.5, N_SITES)[site]
    risk += on["age"] * (0.8 * age + 0.5 * age**2) + on["motion"] * 1.5 * motion
    luck = rng.logistic(size=n)
    risk += np.where(rng.random(n) < 0.8, luck[family], luck)[person]
    y = risk > np.quantile(risk, 1 - share)

    weights = [on["age"] * age, on["age"] * expit(3 * age), on["motion"] * motion, effect * y]
    weights += [on["site"] * (site == k) for k in range(N_SITES)]
    mixing = np.eye(N_REGIONS) + 0.2 * np.tensordot(np.array(weights).T, PATTERNS, 1)
    mixing += 0.3 * rng.standard_normal(mixing.shape)[family] / N_REGIONS**0.5
    series = rng.standard_normal((n, N_TIMEPOINTS, N_REGIONS)) @ mixing
    return asdlib.Cohort.from_arrays(
        list(series),
        y,
        sites=site.astype(str),
        families=family if family[-1] < n - 1 else None,
        phenotypes=pd.DataFrame({"age": age, "motion": motion}),
    )


def p_value(cohort: asdlib.Cohort, model: object = None, **settings: object) -> float:
    settings = {"covariates": COVARIATES, "permutations": 199, "progress": False} | settings
    result = asdlib.evaluate(model or asdlib.TangentClassifier(), cohort, **settings)
    return result.summary()["p_value"].item()


def false_alarms(cause: str, groups: str, seed: int, n: int = 180) -> dict:
    cohort = simulate(cause, SHARES[groups], seed, n=n)
    result = asdlib.evaluate(
        asdlib.TangentClassifier(), cohort, covariates=COVARIATES, permutations=199, progress=False
    )
    plain, adjusted = (row for _, row in result.summary(variants=True).iterrows())
    return {
        "verdict": result.summary()["p_value"].item() <= 0.05,
        "any edge": asdlib.edge_tests(cohort, COVARIATES, 199)["p_fwe"].min() <= 0.05,
        "AUC": plain["auc"],
        "adjusted AUC": adjusted["auc"],
    }


def other_sizes(n: int, groups: str, seed: int) -> dict:
    """A large cohort shows a slight fault in allowing for the confounds."""
    return false_alarms("all", groups, seed, n)


def other_tests(cause: str, groups: str, seed: int) -> dict:
    cohort, other = (simulate(cause, SHARES[groups], 2 * seed + k) for k in (0, 1))
    few = replace(cohort, X=cohort.X[:, :15])
    return {
        "refitted": p_value(few, LinearDiscriminantAnalysis(), cv=3, permutations=19) <= 0.05,
        "external": p_value(cohort, test=other) <= 0.05,
    }


def power(effect: float, groups: str, seed: int) -> dict:
    cohort = simulate("nothing", SHARES[groups], seed, effect)
    return {
        "with covariates": p_value(cohort) <= 0.05,
        "without": p_value(cohort, covariates=()) <= 0.05,
    }


def coverage(effect: float, groups: str, seed: int) -> dict:
    """Whether each interval holds what a model fitted to nine tenths scores on new people."""
    cohort, model = simulate("nothing", SHARES[groups], seed, effect), asdlib.TangentClassifier()
    row = asdlib.evaluate(model, cohort, progress=False).summary().iloc[0]
    train = cohort.subset(asdlib.Folds().split(cohort)[0].train)
    new = population(effect, groups)
    scores = model.fit(train.X, train.y).decision_function(new.X)
    right = (scores > 0) == new.y
    recalls = [right[new.y == label].mean() for label in (1, 0)]
    truths = [right.mean(), np.mean(recalls), *recalls, roc_auc_score(new.y, scores)]
    return {
        rate: row[f"{rate}_low"] <= truth <= row[f"{rate}_high"]
        for rate, truth in zip(RATES, truths, strict=True)
    } | {"true AUC": truths[-1]}


@cache
def population(effect: float, groups: str) -> asdlib.Cohort:
    return simulate("nothing", SHARES[groups], 0, effect, 3000)


STUDIES = {
    false_alarms: CAUSES,
    other_sizes: (60, 1500),
    other_tests: ("all",),
    power: (0.2,),
    coverage: (0, 0.2, 0.45),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=200, help="per row")
    parser.add_argument("--only", action="append", choices=[each.__name__ for each in STUDIES])
    options = parser.parse_args()
    for study, settings in STUDIES.items():
        if study.__name__ in (options.only or [study.__name__]):
            calls = [(s, g, k) for s in settings for g in SHARES for k in range(options.cohorts)]
            rows = joblib.Parallel(-1)(joblib.delayed(study)(*call) for call in calls)
            table = pd.DataFrame(rows, pd.MultiIndex.from_tuples(calls)).astype(float)
            means = table.groupby(level=[0, 1], sort=False).mean().round(3)
            print(study.__name__, means.to_string(), sep="\n")
            print("mean", table.mean().round(3).to_dict(), flush=True)


if __name__ == "__main__":
    import calibration  # so that workers import it too, and keep `population`

    calibration.main()
