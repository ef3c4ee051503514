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
# # Classify the pooled sites
#
# Table 11 holds the paper's headline: each classifier at its chosen count of edges, on all sites
# together.

# %% tags=["parameters", "hide-input"]
import os

data = os.environ.get(
    "ASDLIB_DATA"
)  # a nilearn data folder; without one, live cells simulate
results = None  # a folder from `asdlib reproduce`; None is the record
recompute = False  # True runs this chapter's experiments here, on ABIDE
recipe = "quick"  # or "paper", which is slower

# %% tags=["hide-input"]
import asdlib
from asdlib import printed
from asdlib.figures import accuracy
from asdlib.pages import (
    live_cohort,
    open_results,
    paper_tables,
    pick,
    say,
    show,
    table,
    with_interval,
)
from sklearn.model_selection import StratifiedKFold, cross_val_score

recorded = open_results(
    ["tables"], results, recompute, recipe, data, also=["sensitivity"]
)
cohort = live_cohort(data)

# %% [markdown]
# ## All three stages in one estimator
#
# `ThreeStageClassifier` ranks, chooses a count and classifies inside a single `fit`. scikit-learn
# hands `fit` the training subjects only, so cross-validating it *is* the `nested` protocol. Three
# folds keep this cell quick.

# %%
model = asdlib.ThreeStageClassifier(
    classifier="LR", recipe=recipe, random_state=0
)
folds = StratifiedKFold(3, shuffle=True, random_state=0)
scores = cross_val_score(model, cohort.X, cohort.y, cv=folds)
print(f"Nested accuracy: {scores.mean():.2f}")

# %% [markdown]
# ## Table 11

# %% tags=["hide-input"]
rows = recorded["table_11"]
ours, theirs = (
    rows[rows["count_rule"] == rule] for rule in ("chosen", "fixed")
)
table(
    paper_tables.side_by_side(11, theirs),
    "Table 11, at the paper's counts of edges (recorded).",
)
table(
    paper_tables.side_by_side(11, ours),
    "Table 11, at the counts that we chose in Table 10 (recorded).",
)
quoted = printed.rates(11)["accuracy"]
show(
    accuracy.forest(
        paper_tables.with_printed(
            theirs, quoted.drop(list(printed.RIVALS)), "classifier"
        ),
        "classifier",
        "protocol",
    ),
    "Accuracy at the paper's counts, with 95% intervals (recorded).",
    "Compare each cross with the square to see what regenerates, and with the circle to see what"
    " holds.",
)

# %% tags=["remove-input"]
leaky, honest = (
    pick(theirs, protocol=name, classifier="LR")
    for name in ("published", "nested")
)
tried = recorded["sensitivity"].query(
    "recipe == 'main' and n_features == @leaky.n_features"
)["accuracy"]
say(f"""
    At {leaky["n_features"]} edges the paper prints {quoted["LR"]:.2f} for LR. We get {with_interval(leaky)} under
    `published` and {with_interval(honest)} under `nested`.

    The match with the paper is partly by construction. The paper does not give the student's penalty or say
    whether edges were scaled, and we chose both by their `published` accuracy. Over the choices that we tried,
    that figure runs from {tried.min():.2f} to {tried.max():.2f}; [the sensitivity chapter](14_sensitivity.py) has
    them all. The table's four rival methods have [a chapter of their own](11_rivals.py).
""")

# %% [markdown]
# ## Data, settings and downloads

# %% tags=["remove-input"]
recorded.show_sources()
