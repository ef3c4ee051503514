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
# # Vary our reconstruction
#
# We had to [guess parts of the method](../book/reconstruction.md). Could a better guess close the gap
# between the protocols? We change one choice at a time in the `quick` recipe.

# %% tags=["parameters", "hide-input"]
import os

data = os.environ.get(
    "ASDLIB_DATA"
)  # a nilearn data folder; without one, live cells simulate
results = None  # a folder from `asdlib reproduce`; None is the record
recompute = False  # True runs this chapter's experiments here, on ABIDE
recipe = "quick"  # or "paper", which is slower

# %% tags=["hide-input"]
import pandas as pd
from asdlib.experiments.common import HEADLINE_COUNT
from asdlib.experiments.sensitivity import CONSENSUS, DEFAULT
from asdlib.figures import accuracy
from asdlib.pages import (
    open_results,
    pick,
    say,
    show,
    table,
    with_interval,
    with_intervals,
)

recorded = open_results(
    ["sensitivity"],
    results,
    recompute,
    recipe,
    data,
    also=["tables", "anatomy"],
)

# %% tags=["hide-input"]
everything = recorded["sensitivity"]
rows = everything.query("recipe == 'quick' and n_features == @HEADLINE_COUNT")
default = rows[rows["variant"] == DEFAULT]
kernels = default[default["classifier"] != "LR"]
kernels = kernels.assign(
    variant=kernels["classifier"].map(
        {"SVM": "SVM, radial kernel", "linear SVM": "SVM, linear kernel"}
    )
)
lr = rows[(rows["classifier"] == "LR") & (rows["variant"] != CONSENSUS)]
varied = pd.concat(
    [
        lr.sort_values(
            "variant", key=lambda name: name != DEFAULT, kind="stable"
        ),
        kernels,
    ]
)
show(
    accuracy.forest(varied, "variant", "protocol"),
    f"Accuracy at {HEADLINE_COUNT} edges for each variant, with LR unless stated (recorded).",
    "The choices move published more than nested, and no variant brings the two together.",
)

# %% tags=["remove-input"]
span = varied.groupby("protocol")["accuracy"].agg(["min", "max"])
honest = everything.query("protocol == 'nested'")
ceiling = honest.loc[honest["accuracy"].idxmax()]
consensus = pick(rows, variant=CONSENSUS, classifier="LR")
say(f"""
    `published` runs from {span.loc["published", "min"]:.2f} to {span.loc["published", "max"]:.2f}, and `nested` from
    {span.loc["nested", "min"]:.2f} to {span.loc["nested", "max"]:.2f}.
""")

# %% [markdown]
# ## The method's best chance

# %% tags=["remove-input"]
say(f"""
    Averaging the ranks of all the variants within each training fold smooths out the noise of a single
    fit, and leaks nothing. With LR at {HEADLINE_COUNT} edges it gives {with_interval(consensus)}.

    We can also cheat in the method's favour, and take the best of all {len(honest)} nested combinations of variant,
    classifier and count after seeing their scores. That is {ceiling["accuracy"]:.2f} ({ceiling["variant"]},
    {ceiling["classifier"]}, {ceiling["n_features"]} edges). It is an optimistic ceiling, not an estimate, and it is still far
    below the printed figure.
""")

# %% [markdown]
# ## The choices behind the headline
#
# The `paper` recipe's penalty and scaling were picked from these four by their `published` accuracy,
# in a pilot run, so the chosen one need not come first here. Only it was also run under `nested`
# with that slow recipe.

# %% tags=["hide-input"]
tried = with_intervals(
    everything.query("recipe == 'main' and n_features == @HEADLINE_COUNT"),
    "variant",
    ["accuracy"],
)
tried = tried.rename(columns={"accuracy": "published"})
tried.loc[DEFAULT, "nested"] = with_interval(
    pick(
        recorded["sweep"],
        protocol="nested",
        classifier="LR",
        n_features=HEADLINE_COUNT,
    )
)
table(tried, f"LR at {HEADLINE_COUNT} edges (recorded).")

# %% tags=["remove-input"]
loss = recorded["losses"].query("network == 'teacher'")["loss"].iloc[-1]
mixed = pick(everything, recipe="mixed", n_features=HEADLINE_COUNT)
say(f"""
    Why do we land a little under the printed figure? At the paper's learning rate our teacher is still
    [learning when it stops](03_teacher.py), with a loss of {loss:.2f}, so its codes are an imperfect copy of the
    labels. Give the same student the `quick` teacher, which has all but memorised them, and `published` rises
    to {mixed["accuracy"]:.2f}. The `published` figure measures how much of the labels reached the ranking, and a
    teacher of other widths could put it on either side of the paper's. We left the recipe as it was.
""")

# %% [markdown]
# ## Data, settings and downloads

# %% tags=["remove-input"]
recorded.show_sources()
