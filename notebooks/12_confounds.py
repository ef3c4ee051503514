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
# # Test new sites and confounds
#
# Ten-fold cross-validation tests on new people from familiar scanners. This chapter asks whether the
# `nested` result survives a new site, and whether a *confound* (something that differs between the
# groups, other than autism) could explain it.

# %% tags=["parameters", "hide-input"]
import os

data = os.environ.get(
    "ASDLIB_DATA"
)  # a nilearn data folder; without one, live cells simulate
results = None  # a folder from `asdlib reproduce`; None is the record
recompute = False  # True runs this chapter's experiments here, on ABIDE
recipe = "quick"  # or "paper", which is slower

# %% tags=["hide-input"]
from asdlib.experiments.common import HEADLINE_COUNT, METHOD, NO_SELECTION
from asdlib.experiments.confounds import EVERY_SITE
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
    ["confounds"], results, recompute, recipe, data, also=["leaks"]
)

# %% [markdown]
# ## Leave one site out
#
# All three stages learn from the other sites, and the model is scored on the one that is left.

# %% tags=["hide-input"]
sites = recorded["leave_site_out"]
show(
    accuracy.forest(sites, "site", "selection"),
    "LR's accuracy at each site when trained on all the others, with 95% intervals (recorded).",
    "The last row pools every subject. Single sites scatter around it, with wide intervals.",
)

# %% tags=["remove-input"]
mixed = pick(recorded["leaks"], protocol="nested", count_rule="chosen")
new, unselected = (
    pick(sites, site=EVERY_SITE, selection=name)
    for name in (METHOD, NO_SELECTION)
)
say(f"""
    On new sites the method scores {with_interval(new)}, against {with_interval(mixed)} when sites are
    mixed across folds. Keeping every edge gives {with_interval(unselected)}.
""")

# %% [markdown]
# ## Without any imaging
#
# How well does LR do from motion, age, sex or site alone?

# %% tags=["hide-input"]
alone = recorded["confounds"]
table(
    with_intervals(alone, "model", ["accuracy", "auc"]),
    "Three repeats of ten folds (recorded). AUC is the chance that an autistic participant scores above a control.",
)

# %% tags=["remove-input"]
best = alone.loc[alone["accuracy"].idxmax()]
majority = (mixed["tn"] + mixed["fp"]) / mixed[["tp", "fn", "tn", "fp"]].sum()
leaky, honest = (
    pick(recorded["low_motion"], protocol=name, count_rule="fixed")
    for name in ("published", "nested")
)
say(f"""
    Always answering "control" scores {majority:.2f}. The best of these, {best["model"]}, scores {best["accuracy"]:.2f}, with
    an AUC of {best["auc"]:.2f} against the method's {mixed["auc"]:.2f}. So confounds carry some information, but less
    than the edges do.
""")

# %% [markdown]
# ## People who moved little

# %% tags=["remove-input"]
say(f"""
    On the {honest[["tp", "fn", "tn", "fp"]].sum()} subjects of the `low-motion` set, LR at {HEADLINE_COUNT} edges scores
    {with_interval(honest)} under `nested`, and {with_interval(leaky)} under `published`. The result does not rest on
    those who moved most. This cannot rule out smaller effects of motion.
""")

# %% [markdown]
# ## By sex and age
#
# These are the pooled model's held-out predictions, split afterwards. The subgroups have unequal
# shares of autistic participants, so compare *balanced accuracy*, the mean of sensitivity and
# specificity.

# %% tags=["hide-input"]
groups = (
    recorded["subgroups"]
    .set_index("subgroup")
    .loc[["female", "male", "under 12", "12 to 17", "18 and over"]]
    .reset_index()
)
summary = with_intervals(groups, "subgroup", ["balanced_accuracy", "accuracy"])
summary["autistic"] = (
    (groups["tp"] + groups["fn"]) // groups["repeats"]
).to_numpy()
summary["controls"] = (
    (groups["tn"] + groups["fp"]) // groups["repeats"]
).to_numpy()
table(summary, "Nested results by subgroup (recorded).")
say(
    f"There are only {summary.loc['female', 'autistic']} autistic female participants, so this cohort says little about them."
)

# %% [markdown]
# ## Data, settings and downloads

# %% tags=["remove-input"]
recorded.show_sources()
