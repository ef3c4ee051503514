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
# # Do better without leakage
#
# What should you use instead? We try two things, with every step fitted inside the training fold.
# Fresh folds are still the same people, so trying many models and reporting the best would leak too.
# Each model therefore makes its own choices within its training subjects, and we say what else was
# tried.

# %% tags=["parameters", "hide-input"]
import os

data = os.environ.get("ASDLIB_DATA")  # a nilearn data folder
results = None  # a folder from `asdlib reproduce`; None is the record
# Recomputing downloads CC200.
recompute = False  # True reruns the experiments on ABIDE: about 6 minutes
recipe = "quick"  # this chapter does not use it

# %% tags=["experiment"]
import asdlib
import numpy as np
import pandas as pd
import seaborn.objects as so
from asdlib import paper, plotting
from sklearn.linear_model import RidgeClassifierCV
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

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
# ## The experiment
#
# Each model is scored on three repeats of ten folds, and on sites that it never saw. The sections
# below explain the models.


# %% tags=["experiment"]
def better_models(cohort, cc200):
    ridge = make_pipeline(
        StandardScaler(), RidgeClassifierCV(np.logspace(2, 6, 9))
    )
    atlases = {
        "aal": (
            cohort,
            {
                "end-to-end": asdlib.EndToEndClassifier(),
                "ridge on all edges": ridge,
            },
        ),
        "cc200": (
            cc200,
            {
                "tangent": asdlib.TangentClassifier(),
                "plain edges": asdlib.TangentClassifier("edges"),
            },
        ),
    }
    schemes = {
        "10-fold": asdlib.Folds(10, repeats=3, by_site=False),
        "leave-site-out": "site",
    }
    folds = pd.concat(
        asdlib.evaluate(models, people, cv=cv)
        .tally(variants=True)
        .assign(atlas=atlas, scheme=scheme)
        for atlas, (people, models) in atlases.items()
        for scheme, cv in schemes.items()
    ).drop(columns="count_rule")
    return {
        "better_models": asdlib.pool(folds),
        "better_folds": folds,
        "data_cc200": cc200.region_means(),  # to recognise these data by
    }


# %% tags=["experiment"]
record.run(
    "better",
    better_models,
    sample={
        "better_folds": "scheme == '10-fold' and repeat == 0 and fold < 2",
        "data_cc200": "",
    },
    tolerance={"accuracy": 0.005, "mean": 1e-05, "auc": 0.001},
    follows={"better_models": "better_folds"},
)

# %% [markdown]
# ## Select and classify in one network
#
# The paper's closing suggestion is to train selection and classification together. Our
# `EndToEndClassifier` puts a gate $g_e \in \{0, 1\}$ on each edge, and during training closes the
# gates of the weakest weights until $k$ remain:
#
# $$
# \operatorname{logit}\, p = \sum_e g_e\, w_e\, x_e + b, \qquad \sum_e g_e \le k
# $$
#
# The gated weights learn either from the *labels*, or *guided* by a second, ungated set that trains
# alongside them, each with light or heavy weight decay. That makes four candidates.

# %%
X, X_new, y, y_new = train_test_split(
    cohort.X, cohort.y, test_size=0.2, stratify=cohort.y, random_state=0
)
model = asdlib.EndToEndClassifier(k=256).fit(X, y)
print(f"Chose {model.choice_!r}, and kept {len(model.edges_)} edges.")
print(f"Accuracy on the people set aside: {model.score(X_new, y_new):.2f}")

# %%
models, origin = record["better_models"], record.origin("better_models")


def plot_atlas(atlas):
    rows = models[models["atlas"] == atlas]
    names = rows["model"].str.replace(".*: ", "candidate: ", regex=True)
    return (
        so.Plot(rows, x="accuracy", y=names)
        .facet(row="scheme")
        .add(so.Range(), xmin="accuracy_low", xmax="accuracy_high")
        .add(so.Dot())
        .label(y="")
        .layout(size=(5.4, 1.2 + 0.28 * len(rows)))
    )


plot_atlas("aal")

# %% tags=["remove-input"]
paper.caption(
    f"The end-to-end network at 256 AAL edges, its candidates, and a ridge classifier on all edges ({origin}).",
    "The first row is the result. Picking the best candidate's row instead would be a leak.",
)
sparse, dense = (
    paper.pick(models, model=name, scheme="10-fold")
    for name in ("end-to-end", "ridge on all edges")
)
method = paper.pick(record["leaks"], protocol="nested", count_rule="chosen")
paper.say(f"""
    With {sparse["n_features"]} edges, over three repeats of ten folds, the network scores {sparse["accuracy"]:.3f}. On the
    same folds, ridge on all {dense["n_features"]} edges scores {dense["accuracy"]:.3f} and the paper's method {method["accuracy"]:.3f}.
""")

# %% [markdown]
# ## The strongest model that we could build
#
# Correlation matrices do not vary freely: their entries constrain one another. The *tangent space*
# undoes much of that, by expressing each subject's matrix $C$ as a deviation from a reference
# $\bar C$, learned from the training subjects:
#
# $$
# T = \log\!\left(\bar C^{-1/2}\, C\, \bar C^{-1/2}\right)
# $$
#
# `TangentClassifier` first shrinks $C$ 30% toward the identity, since a scan can have fewer time
# points than regions. It then fits a ridge classifier to $T$, with the penalty that has the least
# leave-one-out error. With `space="edges"` it fits the same ridge to the plain correlations.
# To save time, `evaluate` has [neighbouring folds share a reference](../book/statistics.md#folds-that-share-a-reference),
# from people whom none of them tests.
#
# It uses imaging alone, without even the site. The record runs it on the finer CC200 atlas with all
# of the paper's subjects; here it is on this page's cohort.

# %%
model = asdlib.TangentClassifier().fit(X, y)
print(f"Accuracy on the people set aside: {model.score(X_new, y_new):.2f}")

# %%
plot_atlas("cc200")

# %% tags=["remove-input"]
paper.caption(
    f"The ridge classifier on CC200, in tangent space and on the plain edges ({origin}).",
    "The tangent space adds a few points to plain correlations, and little or nothing on a new site.",
)

# %% [markdown]
# The table leaves out the candidates, which are in `better_models.csv`, below.

# %%
chosen = models[~models["model"].str.contains(":")]
index, rates = ["model", "atlas", "scheme"], ["accuracy", "auc"]
table = paper.with_intervals(chosen, index, rates, decimals=3)
paper.table(table, f"The results, with 95% intervals ({origin}).")

# %% [markdown]
# That table's AUC counts only pairs of people in the same fold. On new sites, those are pairs within
# a site, and a large site has far more of them. Here are the other two ways to count.


# %% tags=["experiment"]
def auc_on_new_sites(cc200):
    result = asdlib.evaluate(asdlib.TangentClassifier(), cc200, cv="site")
    people = result.predictions
    aucs = {
        "within sites, weighted by pairs": result.summary()["auc"].item(),
        "mean over sites": result.tally()["auc"].mean(),
        "everyone pooled": roc_auc_score(people["y"], people["score"]),
    }
    return {"new_site_auc": pd.DataFrame(aucs.items(), columns=["kind", "auc"])}


# %% tags=["experiment"]
record.run("better", auc_on_new_sites)

# %%
aucs = record["new_site_auc"].set_index("kind").set_axis(["AUC"], axis=1)
title = "The tangent model on sites that it never saw"
paper.table(aucs, f"{title} ({record.origin('new_site_auc')}).", decimals=3)

# %% tags=["remove-input"]
mixed = models.query("atlas == 'cc200' and scheme == '10-fold'").iloc[0]
paper.say(f"""
    The best figure that we found for this atlas and these subjects, from a method that never sees a test label, is
    0.727, with an AUC of 0.779 (quoted: the mean of the fold scores in
    [Kunda and colleagues' repository](https://github.com/kundaMwiza/fMRI-site-adaptation); that method does see the
    test subjects' features). Our interval is {paper.with_interval(mixed, decimals=3)}, so the two cannot be told apart.

    One caution. The tangent space, and the 30% shrinkage, were picked from seven variants (other shrinkages,
    connectivity profiles and blends) that were all scored on ABIDE, so only [a new cohort](17_external.py) can confirm these figures. And a model that is wrong for
    {1 - mixed["accuracy"]:.0%} of people is evidence of a group difference, not a test for autism.

    **What to use.** For accuracy, a ridge classifier on every edge, in tangent space. For a list of edges to
    follow up, [the F-test](13_stability.py), whose lists repeat across independent samples far better than the
    student's within ABIDE. [On another study's children](17_external.py), its top edges classified no better than the student's.
""")

# %% [markdown]
# ## Data, settings and downloads

# %% tags=["remove-input"]
record.show_sources()
