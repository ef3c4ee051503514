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
# # Classify within each site
#
# For Table 12 the paper keeps the edges that it chose on all sites together, and runs a 5-fold
# cross-validation inside each site.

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
import pandas as pd
from asdlib import printed
from asdlib.evaluation.metrics import COUNTS, with_rates
from asdlib.figures import accuracy
from asdlib.method.classifiers import make_classifier
from asdlib.names import CLASSIFIERS
from asdlib.pages import (
    live_cohort,
    open_results,
    paper_tables,
    say,
    show,
    table,
)
from sklearn.model_selection import cross_val_score

recorded = open_results(["sites"], results, recompute, recipe, data)
cohort = live_cohort(data)

# %% [markdown]
# ## One site, live
#
# We choose edges twice: once on everyone, and once on everyone outside the site. Then we
# cross-validate inside the site on each list. Only the first list has seen the site's labels.

# %%
site = pd.Series(cohort.sites).mode()[0]  # the largest; try another
here = cohort.sites == site

for name, rows in {
    "chosen on everyone": slice(None),
    "chosen elsewhere": ~here,
}.items():
    selector = asdlib.TeacherStudentSelector(k=256, recipe=recipe).fit(
        cohort.X[rows], cohort.y[rows]
    )
    scores = cross_val_score(
        make_classifier("LR"),
        selector.transform(cohort.X[here]),
        cohort.y[here],
    )
    print(f"{site}, edges {name}: {scores.mean():.2f}")

# %% [markdown]
# ## Table 12
#
# The recorded `nested` column is kinder than that cell. Its five folds each take a fifth of every
# site. The ranking and the count come from the pooled training part, which includes the site's own
# training subjects, and the classifier is then fitted within the site. `published` uses the same
# folds.

# %% tags=["hide-input"]
table_12 = recorded["table_12"]
table(
    paper_tables.site_accuracies(table_12, "LR"), "Table 12, LR (recorded).", 2
)
lr = table_12[table_12["classifier"] == "LR"]
show(
    accuracy.forest(
        paper_tables.with_printed(lr, printed.site_accuracy()["LR"], "site"),
        "site",
        "protocol",
    ),
    "LR within each site, with 95% intervals (recorded).",
    "The intervals are wide: at a small site, two or three people move the accuracy by a tenth.",
)

# %% tags=["remove-input"]
overall = with_rates(lr.groupby("protocol")[COUNTS].sum())["accuracy"]
above = (lr["accuracy_low"] > 0.5).groupby(lr["protocol"]).sum()
say(f"""
    Over all sites' subjects, LR is right for {overall["published"]:.0%} under `published` and {overall["nested"]:.0%}
    under `nested`. The interval lies wholly above 0.5 at {above["published"]} and {above["nested"]} of the
    {lr["site"].nunique()} sites respectively. At a site with unequal groups, always guessing the larger one
    also beats 0.5. The paper's count of site wins is [recounted with its rivals](11_rivals.py).
""")

# %% [markdown]
# ### The other four classifiers

# %% tags=["hide-input"]
for name in CLASSIFIERS[1:]:
    table(
        paper_tables.site_accuracies(table_12, name),
        f"Table 12, {name} (recorded).",
    )

# %% [markdown]
# ## Data, settings and downloads

# %% tags=["remove-input"]
recorded.show_sources()
