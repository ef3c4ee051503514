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
# # Check the printed tables
#
# Some checks need no data, only arithmetic on the printed numbers. They show where the tables
# disagree with one another. They cannot show why, and we do not guess. The chapter ends with a
# scorecard of the paper's claims.

# %% tags=["parameters", "hide-input"]
import os

data = os.environ.get(
    "ASDLIB_DATA"
)  # a nilearn data folder; without one, live cells simulate
results = None  # a folder from `asdlib reproduce`; None is the record
recompute = False  # True runs this chapter's experiments here, on ABIDE
recipe = "quick"  # or "paper", which is slower

# %% tags=["hide-input"]
from asdlib import printed
from asdlib.experiments.audit import fits_a_confusion_matrix
from asdlib.figures import accuracy
from asdlib.pages import open_results, say, show, table
from asdlib.pages.scorecard import scorecard

others = ["cohort", "tables", "sites", "anatomy", "seeds", "sensitivity"]
recorded = open_results(
    ["audit"], results, recompute, recipe, data, also=others
)

# %% [markdown]
# ## Accuracy, sensitivity and specificity
#
# With $P$ autistic participants and $N$ controls, accuracy is a weighted mean of the other two, so it
# must lie between them:
#
# $$
# \text{accuracy} = \frac{P \cdot \text{sensitivity} + N \cdot \text{specificity}}{P + N}
# $$
#
# For each printed row we look for a *confusion matrix* (whole numbers of right and wrong answers in
# each group) that gives all three figures, allowing each to be rounded or truncated. Here is the
# SVM's row in Table 11.

# %%
cases, controls = printed.subjects().sum()
row = printed.rates(11).loc["SVM"]
row.to_dict(), fits_a_confusion_matrix(*row, cases, controls)

# %% tags=["hide-input"]
rates = recorded["audit_rates"].merge(printed.own_rates().reset_index())
show(
    accuracy.printed_against_implied(rates),
    "The authors' rows in Tables 2 to 9 and 11 (quoted), against the accuracy that they imply.",
    "A consistent row lies on the line. The others fall on both sides of it.",
)

# %% tags=["remove-input"]
wins = recorded["audit_sites"].set_index("classifier")
lr, best = wins.loc["LR"], wins.loc["best of five"]
counts = (
    recorded["audit_counts"]
    .set_index("classifier")
    .assign(printed=printed.chosen_counts())
)
say(f"""
    Of the {len(rates)} rows, {(~rates["consistent"]).sum()} fit no confusion matrix. Averaging rates over folds rather than
    pooling them changes little when the folds are of nearly equal size and mix, but could matter otherwise.
""")

# %% [markdown]
# ## Site wins

# %% tags=["remove-input"]
say(f"""
    The paper reports that LR is best at 13 of 17 sites. In its Table 12, against the best rival at each site, LR
    wins {lr["wins"]}, ties {lr["ties"]} and loses {lr["losses"]}. The best of its five classifiers wins {best["wins"]} and ties
    {best["ties"]}, which makes {best["wins"] + best["ties"]} if the tie counts.
""")

# %% [markdown]
# ## Counts of edges

# %% tags=["remove-input"]
say(f"""
    The sweep's step is stated as 50. In {(counts["printed"] == counts["at_51_per_step_plus_1"]).sum()} of Table 10's {len(counts)} rows, the count is
    51 times the step, plus 1. We report both the paper's counts and our own.
""")
table(
    counts.set_axis(
        ["step (quoted)", "50 × step", "51 × step + 1", "count (quoted)"],
        axis=1,
    ),
    "Table 10, checked.",
)

# %% [markdown]
# ## Wording
#
# Section 1 sorts the weights in descending order and section 3.3.3 in increasing order. Algorithm 2's
# threshold is given no value. The second mention of training the "TNN" in section 4 appears to mean
# the student. [Our reconstruction](../book/reconstruction.md) says how we read each.
#
# ## Scorecard
#
# *Regenerated* means that we obtain the claim under `published`; for an accuracy, that our 95%
# interval covers it. It does not mean that the claim holds for new people, which is what the `nested`
# figures show. *Not regenerated* may reflect our reconstruction or our subset of the data.

# %% tags=["hide-input"]
table(scorecard(recorded), "The paper's claims, judged from the record.")

# %% [markdown]
# ## Data, settings and downloads

# %% tags=["remove-input"]
recorded.show_sources()
