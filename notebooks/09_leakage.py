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
# # Find where the 82% comes from
#
# *Leakage* is any route by which the test subjects influence the model that is scored on them. This
# chapter shows the `published` protocol's leak on pure noise, and then measures it on ABIDE.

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
import numpy as np
import pandas as pd
from asdlib.evaluation.inference import permutation_p
from asdlib.experiments.common import HEADLINE_COUNT
from asdlib.figures import accuracy
from asdlib.method.classifiers import make_classifier
from asdlib.pages import (
    open_results,
    pick,
    say,
    show,
    table,
    with_interval,
    with_intervals,
)
from asdlib.pages.headline import headline_figure
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

recorded = open_results(
    ["leaks", "permutations", "seeds"],
    results,
    recompute,
    recipe,
    data,
    also=["tables"],
)

# %% [markdown]
# ## Selection bias on pure noise
#
# These **simulated** subjects are random numbers with arbitrary labels, so no classifier can do
# better than 0.5 on new ones. First the wrong way: choose features on everyone, then cross-validate.

# %%
rng = np.random.default_rng(0)
X, y = rng.standard_normal((300, 2000)), np.arange(300) % 2

selector = asdlib.TeacherStudentSelector(k=100, recipe=recipe)
chosen_on_everyone = selector.fit_transform(X, y)
scores = cross_val_score(make_classifier("LR"), chosen_on_everyone, y)
print(f"Accuracy on noise: {scores.mean():.2f}")

# %% [markdown]
# Among thousands of features, some match the labels by luck, and the selector finds them. That luck
# covers the test subjects too, because the selector saw them. This is *selection bias*. The cure is
# to put selection inside the pipeline, so that each fold repeats it on its own training subjects.

# %%
pipeline = make_pipeline(selector, make_classifier("LR"))
print(f"Accuracy on noise: {cross_val_score(pipeline, X, y).mean():.2f}")

# %% [markdown]
# ## The quick recipe tracks the paper's
#
# The rest of this part needs hundreds of fits, so it uses the `quick` recipe.

# %% tags=["hide-input"]
seeds = recorded["seeds"].replace(
    {
        "recipe": {
            "main": recorded.entry("seeds")["settings"]["recipe"] + " recipe",
            "quick": "quick recipe",
        }
    }
)
leaks = recorded["leaks"]
tracking = pd.concat(
    {
        "published, mean of 3 seeds": seeds.pivot_table(
            "accuracy", "recipe", "n_features"
        ),
        "nested": pd.DataFrame(
            {
                seeds["recipe"].iloc[0]: recorded["sweep"]
                .query("protocol == 'nested' and classifier == 'LR'")
                .set_index("n_features")["accuracy"],
                "quick recipe": leaks.query(
                    "protocol == 'nested' and count_rule == 'fixed'"
                ).set_index("n_features")["accuracy"],
            }
        ).T,
    }
).dropna(axis=1)
table(
    tracking.T, "LR's accuracy by count of edges under each recipe (recorded)."
)

# %% tags=["remove-input"]
overlap = recorded["seed_overlap"]
shared = overlap.groupby(["recipe_a", "recipe_b"])["edges"].mean()
across = overlap.query("recipe_a != recipe_b")["edges"].mean()
at_headline = (
    seeds[seeds["n_features"] == HEADLINE_COUNT]
    .groupby("recipe", sort=False)["accuracy"]
    .agg(["min", "max"])
)
gaps = tracking.groupby(level=0, sort=False).diff().abs().max(axis=1).dropna()
say(f"""
    The two recipes differ by at most {gaps.iloc[0]:.2f} under `published` and {gaps.iloc[1]:.2f} under `nested`.
    At {HEADLINE_COUNT} edges, single `published` seeds of the
    {at_headline.index[0]} run from {at_headline.iloc[0, 0]:.2f} to {at_headline.iloc[0, 1]:.2f}. The recipes agree less on which edges to keep: they share {across:.0f}
    of the top {overlap["top"][0]}, where two seeds of the first share {shared["main", "main"]:.0f}.
""")

# %% [markdown]
# ## Shuffle the diagnoses
#
# A *permutation test* shuffles the labels and repeats everything, the ranking included. We shuffle
# within each site, which keeps every site's mix of groups and removes any link between a person's
# brain and their diagnosis.

# %% tags=["hide-input"]
show(
    headline_figure(recorded),
    "Figure 2 for LR, with the middle 95% of shuffled-label runs as bands (recorded).",
    "With nothing to find, published still traces the rise and fall of the paper's curve. Nested stays at chance. "
    "The lines use the paper recipe and the bands the quick one; the test below compares like with like.",
)

# %% tags=["remove-input"]
null = recorded["permutations"]
leaky_null = null.query(
    "protocol == 'published' and n_features == @HEADLINE_COUNT"
)["accuracy"]
honest_null = null.query("protocol == 'nested' and count_rule == 'chosen'")[
    "accuracy"
]
leaky = pick(
    recorded["seeds"], recipe="quick", run=0, n_features=HEADLINE_COUNT
)
honest = pick(leaks, protocol="nested", count_rule="chosen")
say(f"""
    At {HEADLINE_COUNT} edges, {len(leaky_null)} shuffles give `published` a mean accuracy of **{leaky_null.mean():.2f}**
    (range {leaky_null.min():.2f} to {leaky_null.max():.2f}). The real labels give {leaky["accuracy"]:.2f} with the same recipe
    (p = {permutation_p(leaky["accuracy"], leaky_null):.3f}). So there is real signal, but the bar to clear was never 0.5.

    Under `nested`, {honest["repeats"]} repeats of the cross-validation give **{with_interval(honest)}**. Its own {len(honest_null)}
    shuffles average {honest_null.mean():.2f} and reach at most {honest_null.max():.2f}
    (p = {permutation_p(honest["accuracy"], honest_null):.3f}; no smaller value is possible with that many).
    That is the part of the printed figure that carries over to a new person.
""")

# %% [markdown]
# ## Two leaks, separated
#
# `published` lets the test subjects in twice: into the ranking, and into the choice of how many edges
# to keep. We open each door on its own. The count runs from 50 to 500 in every case.

# %% tags=["hide-input"]
doors = leaks[leaks["count_rule"] != "fixed"].sort_values(
    "count_rule", ascending=False, kind="stable"
)
doors = doors.assign(
    count=doors["count_rule"].map(
        {
            "peeked": "count chosen on the reported folds",
            "chosen": "count chosen by inner cross-validation",
        }
    )
)
show(
    accuracy.forest(doors, "count", "protocol"),
    "LR with the ranking learned from everyone (published) or from each training fold (nested) (recorded).",
    "Changing who the ranking sees moves the result far more than changing where the count is chosen.",
)

# %% tags=["remove-input"]
cell = doors.set_index(["protocol", "count_rule"])["accuracy"]
say(f"""
    Starting from the fully nested {cell["nested", "chosen"]:.3f}, choosing the count on the reported folds adds
    {cell["nested", "peeked"] - cell["nested", "chosen"]:.3f}. Ranking on everyone adds
    {cell["published", "chosen"] - cell["nested", "chosen"]:.3f}. Both together give {cell["published", "peeked"]:.3f}.
""")

# %% [markdown]
# ## A kinder reading
#
# Perhaps the paper's teacher saw only a training split, and only the student saw everyone. The
# student never sees a label, so that leaks less. We try it with one 80% split, whose single list of
# edges then serves every fold, and with a new teacher for each fold.

# %% tags=["hide-input"]
kinder = recorded["kinder"].query("n_features == @HEADLINE_COUNT")
both = leaks.query("count_rule == 'fixed' and n_features == @HEADLINE_COUNT")
both = both.assign(reading=both["protocol"], subjects="everyone")
rows = pd.concat(
    [
        both[:1],
        kinder.sort_values(["reading", "subjects"], ascending=[False, True]),
        both[1:],
    ]
)
table(
    with_intervals(rows, ["reading", "subjects"], ["accuracy"]),
    f"LR at {HEADLINE_COUNT} edges under each reading, by who is scored (recorded).",
)

# %% tags=["remove-input"]
split = kinder[kinder["reading"] == "teacher on one 80% split"].set_index(
    "subjects"
)["accuracy"]
per_fold = pick(kinder, reading="teacher on each training fold")["accuracy"]
say(f"""
    One split gives {split["everyone"]:.2f}, but that mixes {split["seen by the teacher"]:.2f} on the people whom the teacher saw
    with {split["unseen by the teacher"]:.2f} on the rest. When no teacher sees the fold that is scored, the result is
    {per_fold:.2f}. Each reading is high only to the extent that the teacher has seen the labels being predicted.
""")

# %% [markdown]
# ## Data, settings and downloads

# %% tags=["remove-input"]
recorded.show_sources()
