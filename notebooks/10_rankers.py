# ---
# jupyter:
#   jupytext:
#     text_representation:
#       extension: .py
#       format_name: percent
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Compare the ranking with simpler ones
#
# Two neural networks are a costly way to rank edges. Under `nested`, do they beat the ordinary ways?
#
# | Selection | Ranks an edge by |
# | --- | --- |
# | random edges | nothing: the floor |
# | F-test | its own difference between the groups |
# | ridge weights | its weight in a linear classifier on all z-scored edges |
# | L1 | its weight in a sparse logistic regression, with ties broken by the F-test |
# | recursive elimination | how long it survives as a ridge classifier drops 100 edges at a time |
# | no selection | (every edge is kept) |
#
# All use LR, the same three repeats of ten folds, and the same inner choice of count.

# %% tags=["parameters", "hide-input"]
import os

data = os.environ.get(
    "ASDLIB_DATA"
)  # a nilearn data folder; without one, live cells simulate
results = None  # a folder from `asdlib reproduce`; None is the record
recompute = False  # True runs this chapter's experiments here, on ABIDE
recipe = "quick"  # or "paper", which is slower

# %% tags=["hide-input"]
from asdlib.experiments.common import METHOD, NO_SELECTION, final_rows
from asdlib.figures import accuracy
from asdlib.method.classifiers import make_classifier
from asdlib.pages import (
    live_cohort,
    open_results,
    say,
    show,
    table,
    with_intervals,
)
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline

recorded = open_results(["rankers"], results, recompute, recipe, data)
cohort = live_cohort(data)

# %% [markdown]
# The F-test baseline is one line. Put any scikit-learn selector in its place.

# %%
baseline = make_pipeline(SelectKBest(k=256), make_classifier("LR"))
folds = StratifiedKFold(10, shuffle=True, random_state=0)
scores = cross_val_score(baseline, cohort.X, cohort.y, cv=folds)
print(f"Nested accuracy: {scores.mean():.2f}")

# %% tags=["hide-input"]
rankers = recorded["rankers"]
curves = rankers[
    (rankers["count_rule"] == "fixed") & (rankers["selection"] != NO_SELECTION)
]
show(
    accuracy.curves(curves, "selection"),
    "Nested accuracy against the number of edges, for each ranking (recorded).",
    "Every informed ranking beats random edges when few are kept. They differ little from one another.",
)

# %% [markdown]
# ## Paired tests
#
# Methods that share folds can be compared fold by fold. But the training sets overlap, so an ordinary
# t-test is too confident. We use Nadeau and Bengio's correction, which widens the variance of the
# mean difference over $J$ folds from $s^2/J$ to
#
# $$
# \left(\frac1J + \frac{n_\text{test}}{n_\text{train}}\right) s^2,
# $$
#
# and Holm's adjustment for making six comparisons.

# %% tags=["hide-input"]
final = final_rows(rankers).set_index("selection")
tests = recorded["ranker_tests"].set_index("selection")
summary = with_intervals(final.reset_index(), "selection", ["accuracy"], 3)
summary["median edges"] = final["n_features"]
summary["minus teacher-student"] = tests.apply(
    lambda row: (
        f"{row['difference']:+.3f} ({row['low']:+.3f} to {row['high']:+.3f})"
    ),
    axis=1,
)
summary["adjusted p"] = tests["p_holm"]
table(
    summary,
    "Nested accuracy at the chosen count, with 95% intervals (recorded).",
    3,
)

# %% tags=["remove-input"]
informed = tests.drop("random edges")["difference"]
say(f"""
    The teacher-student ranking scores {final.loc[METHOD, "accuracy"]:.3f}. The informed alternatives lie between
    {informed.min():+.3f} and {informed.max():+.3f} of that, and even random edges are only
    {-tests.loc["random edges", "difference"]:.3f} behind, which suggests a weak signal spread over many edges. After adjustment,
    {(tests["p_holm"] < 0.05).sum()} of the {len(tests)} differences have p below 0.05. That is not proof of equality, but nothing here
    repays the cost of training two networks.
""")

# %% [markdown]
# ## Data, settings and downloads

# %% tags=["remove-input"]
recorded.show_sources()
