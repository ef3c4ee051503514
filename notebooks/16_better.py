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
# Each model therefore has a short list of candidates, fixed before it was run, and chooses among them
# by an inner cross-validation. Every candidate is reported.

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
from asdlib.experiments.better import END_TO_END, RIDGE, TANGENT
from asdlib.figures import accuracy
from asdlib.pages import (
    live_cohort,
    open_results,
    pick,
    say,
    show,
    table,
    with_interval,
    with_intervals,
)
from sklearn.model_selection import train_test_split

recorded = open_results(
    ["better"], results, recompute, recipe, data, also=["leaks"]
)
cohort = live_cohort(data)
models = recorded["better_models"]


def family(*names):
    rows = models[models["model"].str.startswith(names)]
    return rows.assign(
        model=rows["model"].str.replace(r".*: ", "candidate: ", regex=True)
    )


def verdict(value, goal):
    return f"{value:.3f} against a goal of {goal:.2f}: {'met' if value >= goal else 'missed'}"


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
model.choice_, len(model.edges_), round(model.score(X_new, y_new), 2)

# %% tags=["hide-input"]
show(
    accuracy.forest(family(END_TO_END, RIDGE), "model", "scheme"),
    "The end-to-end network at 256 AAL edges, its candidates, and a ridge classifier on all edges (recorded).",
    "The first row is the result. Picking the best candidate's row instead would be a leak.",
)

# %% tags=["remove-input"]
sparse, dense = (
    pick(models, model=name, scheme="10-fold") for name in (END_TO_END, RIDGE)
)
method = pick(recorded["leaks"], protocol="nested", count_rule="chosen")
say(f"""
    Our aim was to match all {dense["n_features"]} edges with {sparse["n_features"]}. Over three repeats of ten folds the network
    scores {verdict(sparse["accuracy"], 0.68)}. On the same folds, ridge on all edges scores
    {dense["accuracy"]:.3f} and the paper's method {method["accuracy"]:.3f}.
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
# `TangentClassifier` first shrinks $C$ toward the identity, since a scan can have fewer time points
# than regions. Its candidates are ridge classifiers on:
#
# | Candidate | Input |
# | --- | --- |
# | correlation | the plain edges |
# | tangent, lightly shrunk tangent | $T$, with 30% or 5% shrinkage |
# | profile tangent | $T$ of the correlations between regions' rows of $C$, with 10% shrinkage |
# | blend, unit-length blend, radial blend | those three together: as they are, with each subject scaled to length 1, and under a radial kernel |
#
# It uses imaging alone, without even the site. The record runs it on the finer CC200 atlas with all
# of the paper's subjects; here it is on this page's cohort.

# %%
model = asdlib.TangentClassifier().fit(X, y)
model.choice_, round(model.score(X_new, y_new), 2)

# %% tags=["hide-input"]
show(
    accuracy.forest(family(TANGENT), "model", "scheme"),
    "The tangent ensemble and its candidates on CC200 (recorded).",
    "The tangent space adds a few points to plain correlations, and less on a new site. Blending adds nothing.",
)
chosen = models[models["model"].isin([END_TO_END, RIDGE, TANGENT])]
table(
    with_intervals(
        chosen, ["model", "atlas", "scheme"], ["accuracy", "auc"], 3
    ),
    "The results, with 95% intervals (recorded). better_models.csv, below, has every candidate.",
)

# %% tags=["remove-input"]
mixed, new = (
    pick(models, model=TANGENT, scheme=scheme)
    for scheme in ("10-fold", "leave-site-out")
)
say(f"""
    - Accuracy: {verdict(mixed["accuracy"], 0.74)}.
    - AUC: {verdict(mixed["auc"], 0.81)}.
    - Accuracy on new sites: {verdict(new["accuracy"], 0.71)}.

    The best leak-free figure that we found for this atlas and these subjects is 0.727, with an AUC of 0.779
    (quoted: the mean of the fold scores in [Kunda and colleagues' repository](https://github.com/kundaMwiza/fMRI-site-adaptation),
    whose method also sees the test subjects' features). Our interval is {with_interval(mixed, decimals=3)}, so
    the two cannot be told apart.

    One caution. The tangent space, and the 30% shrinkage, were already known to do well on ABIDE when we drew
    up the list, so only a new cohort can confirm these figures. And a model that is wrong for
    {1 - mixed["accuracy"]:.0%} of people is evidence of a group difference, not a test for autism.

    **What to use.** For accuracy, a ridge classifier on every edge, in tangent space. For a list of edges to
    follow up, the F-test, whose lists [repeat across independent samples](13_stability.py) far better than the
    student's.
""")

# %% [markdown]
# ## Data, settings and downloads

# %% tags=["remove-input"]
recorded.show_sources()
