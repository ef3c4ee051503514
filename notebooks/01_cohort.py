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
# # Meet the cohort
#
# The paper uses ABIDE I, which pools resting-state fMRI scans of autistic people and of
# non-autistic comparison participants ("controls") from many sites. The diagnoses are the sites'
# own. This chapter regenerates Table 1, and shows how our subjects differ from the paper's.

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
from asdlib import printed
from asdlib.figures import stages
from asdlib.pages import live_cohort, open_results, pick, say, show, table

recorded = open_results(["cohort"], results, recompute, recipe, data)

# %% [markdown]
# ## Load it
#
# `live_cohort` calls `asdlib.load_abide(data)` when there is a data folder, and
# `asdlib.simulate_cohort()` when there is none. Every loader keeps a *ledger* of who was left out
# and why, so that no subject count goes unexplained.

# %%
cohort = live_cohort(data)
print(cohort)
print(cohort.ledger)

# %% [markdown]
# ## Table 1
#
# The set `all` is everyone with a preprocessed scan, as in the paper. The set `screened` keeps
# those who passed quality control or moved little. **The record uses `screened`.**

# %% tags=["hide-input"]
counts = recorded["table_01"].set_index(["subjects", "site"])
quoted = printed.subjects()
table_1 = pd.concat(
    {
        "printed (quoted)": quoted,
        "all": counts.loc["all"],
        "screened": counts.loc["screened"],
    },
    axis=1,
)
table_1.loc["Total"] = table_1.sum()
table(table_1, "Table 1. Subjects at each site (recorded).")

# %% tags=["remove-input"]
sets = recorded["subject_sets"].set_index(["subjects", "group"])
everyone, screened = sets.loc["all"], sets.loc["screened"]
lost = everyone["n"] - screened["n"]
agreeing = (counts.loc["all"].reindex(quoted.index) == quoted).all(axis=1)
losses = (counts.loc["all"] - counts.loc["screened"]).sum(axis=1).nlargest(4)
say(f"""
    Our `all` equals the paper's table at {agreeing.sum()} of its {len(quoted)} sites. `screened` has
    {screened["n"].sum()} of those {everyone["n"].sum()} people. The {lost.sum()} that it leaves out
    ({lost["autism"]} autistic, {lost["control"]} controls) both moved more and failed quality control, and come
    mostly from {", ".join(losses.index)}.

    We use `screened` because those are the AAL files that we had. **They came from public copies,
    and were not compared with the originals**; the [data card](../book/data.md) gives their origin.
    With the download, `asdlib reproduce --subjects all` runs on the paper's {everyone["n"].sum()}.
""")

# %% tags=["hide-input"]
show(
    stages.site_counts(counts.loc["screened"]),
    "Screened subjects at each site (recorded).",
    "A few large sites dominate, and the smallest have too few people to judge a classifier by.",
)

# %% [markdown]
# ## The groups differ in more than diagnosis
#
# *Motion* is mean framewise displacement: how far the head moves between one image and the next.
# It alters measured connectivity, so a classifier could learn it in place of anything about autism.

# %% tags=["hide-input"]
table(
    sets.rename(
        columns={
            "age": "mean age",
            "male": "share male",
            "motion": "mean motion, mm",
        }
    ),
    "The four named subject sets (recorded).",
)

# %% tags=["remove-input"]
moved = {
    group: pick(recorded["subject_sets"], subjects="screened", group=group)[
        "motion"
    ]
    for group in ("autism", "control")
}
say(f"""
    Even after screening, autistic participants moved {moved["autism"]:.3f} mm on average and controls
    {moved["control"]:.3f} mm. [A later chapter](12_confounds.py) measures how much that matters.
""")

# %% [markdown]
# ## Data, settings and downloads

# %% tags=["remove-input"]
recorded.show_sources()
