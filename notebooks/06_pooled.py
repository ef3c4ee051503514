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

data = os.environ.get("ASDLIB_DATA")  # a nilearn data folder
results = None  # a folder from `asdlib reproduce`; None is the record
recompute = False  # True reruns the experiments on ABIDE: about 1.5 minutes
recipe = "quick"  # with "paper", recomputing takes about 13 minutes

# %% tags=["experiment"]
import asdlib
import pandas as pd
import seaborn.objects as so
from asdlib import paper, plotting
from asdlib.paper import printed
from sklearn.model_selection import StratifiedKFold, cross_val_score

plotting.use_style()
record = paper.open_record(results, recompute, recipe, data)

# %%
if data:
    cohort = asdlib.load_abide(data)
else:
    cohort = asdlib.simulate_cohort(effect=0.07)

# %% tags=["remove-input"]
paper.describe_live(cohort)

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
#
# `evaluate` does what `cross_val_score` does, under either protocol. `k` fixes each classifier's
# count of edges at the paper's.


# %% tags=["experiment"]
def at_the_papers_counts(cohort, recipe, seed):
    counts = printed.chosen_counts()
    models = {
        name: asdlib.ThreeStageClassifier(
            name, recipe, k=counts[name], random_state=None
        )
        for name in asdlib.CLASSIFIERS
    }
    folds = asdlib.Folds(10, by_site=False)
    rows = pd.concat(
        asdlib.evaluate(
            models, cohort, cv=folds, protocol=protocol, random_state=seed
        ).tally()
        for protocol in ("published", "nested")
    )
    return {
        "table_11": asdlib.pool(rows.rename(columns={"model": "classifier"}))
    }


# %% tags=["experiment"]
record.run("tables", at_the_papers_counts, whole=True)

# %%
theirs = record["table_11"].query("count_rule == 'fixed'")
origin = record.origin("table_11")
rows = paper.side_by_side(11, theirs)
rows.insert(3, ("edges", ""), printed.chosen_counts())
paper.table(rows, f"Table 11, at the paper's counts of edges ({origin}).")

rows = paper.side_by_side(11, record["table_10"])
above = [(rate, printed.LABEL) for rate in ("sensitivity", "specificity")]
rows = rows.drop(columns=above)
ours = record["table_10"].set_index(["protocol", "classifier"])["n_features"]
rows.insert(3, ("edges", "published"), ours["published"])
rows.insert(4, ("edges", "nested"), ours["nested"])
title = "Table 11, at the counts that we chose in Table 10"
paper.table(rows, f"{title} ({record.origin('table_10')}).")

# %%
quoted = printed.rates(11).loc[list(asdlib.CLASSIFIERS), "accuracy"]
rows = paper.with_printed(theirs, quoted, "classifier")
dodge = so.Dodge(by=["color"])
(
    so.Plot(rows, x="accuracy", y="classifier", color="protocol")
    .add(so.Dot(), dodge, marker="protocol")
    .add(so.Range(), dodge, xmin="accuracy_low", xmax="accuracy_high")
    .scale(color=plotting.COLOURS, marker=plotting.MARKERS)
    .layout(size=(5.4, 3.8))
)

# %% tags=["remove-input"]
paper.caption(
    f"Accuracy at the paper's counts, with 95% intervals ({origin}).",
    "Compare each cross with the square to see what regenerates, and with the circle to see what holds.",
)

# %% tags=["remove-input"]
leaky, honest = (
    paper.pick(theirs, protocol=name, classifier="LR")
    for name in ("published", "nested")
)
tried = record["sensitivity"].query(
    "recipe == 'main' and n_features == @leaky.n_features"
)["accuracy"]
paper.say(f"""
    At {leaky["n_features"]} edges the paper prints {quoted["LR"]:.2f} for LR. We get {paper.with_interval(leaky)} under
    `published` and {paper.with_interval(honest)} under `nested`.

    The match with the paper is partly by construction. The paper does not give the student's penalty or say
    whether edges were scaled, and we chose both by their `published` accuracy. Over the choices that we tried,
    that figure runs from {tried.min():.2f} to {tried.max():.2f}; [the sensitivity chapter](14_sensitivity.py) has
    them all. The table's four rival methods have [a chapter of their own](11_rivals.py).
""")

# %% [markdown]
# ## Data, settings and downloads

# %% tags=["remove-input"]
record.show_sources()
