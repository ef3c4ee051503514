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
# # Add edges one step at a time
#
# Stage 3 gives a classifier the top 50 edges, then the top 100, and so on, and keeps the count that
# scores best. The paper calls this sequential forward feature selection; as the order is fixed in
# advance, we call it a *sweep*. This chapter regenerates Figure 2 and Tables 2 to 10.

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
from asdlib.figures import accuracy
from asdlib.figures.interactive import interactive_sweeps
from asdlib.method.classifiers import make_classifier
from asdlib.pages import (
    embed,
    live_cohort,
    open_results,
    paper_tables,
    pick,
    say,
    show,
    table,
)
from sklearn.model_selection import train_test_split

recorded = open_results(["tables"], results, recompute, recipe, data)
cohort = live_cohort(data)

# %% [markdown]
# ## Two protocols
#
# In *10-fold cross-validation* the subjects are dealt into ten *folds*. Each fold in turn is held out
# and scored by a classifier $f$ trained on the other nine. With $S_k$ the top $k$ edges, the sweep
# picks
#
# $$
# k^* = \arg\max_k \; \frac1n \sum_{i=1}^n \mathbf 1\!\left[ f_{-\text{fold}(i)}(x_{i,\,S_k}) = y_i \right]
# $$
#
# The classifier never sees the fold that it is scored on. But $S_k$ and $k^*$ are learned from labels
# too, and the two *protocols* differ in whose:
#
# | Protocol | Ranking and count are learned from | It answers |
# | --- | --- | --- |
# | `published` | every subject, before cross-validation | Can the printed numbers be regenerated? |
# | `nested` | each fold's training subjects alone | How well is a new person classified? |
#
# Here is the difference on one split. We sweep a ranking over the subjects that it was learned from,
# as `published` does, and then score the same edges on people who were set aside.

# %%
classifier = "LR"  # or "SVM", "LD", "RF", "DT"
counts = [10, 50, 100, 250, 500, 1000, 2000]

X, X_new, y, y_new = train_test_split(
    cohort.X, cohort.y, test_size=0.3, stratify=cohort.y, random_state=0
)
ranking = asdlib.TeacherStudentSelector(recipe=recipe).fit(X, y).ranking_

on_the_same = asdlib.sweep(X, y, ranking, classifier, counts)["accuracy"]
on_strangers = [
    make_classifier(classifier)
    .fit(X[:, ranking[:k]], y)
    .score(X_new[:, ranking[:k]], y_new)
    for k in counts
]

# %% tags=["hide-input"]
live = pd.DataFrame(
    {"published": on_the_same, "nested": on_strangers}
).reset_index()
show(
    accuracy.curves(
        live.melt("n_features", var_name="protocol", value_name="accuracy"),
        "protocol",
    ),
    f"One ranking, scored on the people it saw and on others ({cohort.source}).",
    "The edges are the same in both curves. Only the people differ.",
)

# %% [markdown]
# ## Figure 2
#
# The five classifiers are logistic regression (LR), a support vector machine (SVM), linear
# discriminant analysis (LD), a random forest (RF) and a decision tree (DT).

# %% tags=["hide-input"]
sweep, chosen = recorded["sweep"], printed.chosen_counts()
show(
    accuracy.sweeps(sweep, (chosen.min(), chosen.max())),
    "Figure 2. Accuracy against the number of edges, under each protocol (recorded).",
    "The shaded band spans the paper's chosen counts, between the regions that it calls biased and "
    "variance. The peak that it describes appears under published, and not under nested.",
)
embed(
    interactive_sweeps(sweep),
    "Figure 2, interactive (recorded).",
    "The buttons switch protocol. Point at a marker to read both protocols' values.",
)


# %% tags=["remove-input"]
def lr(protocol, count):
    return pick(sweep, protocol=protocol, classifier="LR", n_features=count)[
        "accuracy"
    ]


best, everything = chosen["LR"], sweep["n_features"].max()
say(f"""
    Under `published`, LR reaches {lr("published", best):.2f} at {best} edges and falls to
    {lr("published", everything):.2f} with all {everything}. The paper reads that fall as overfitting. Under `nested`
    there is no such fall: LR scores {lr("nested", best):.2f} and {lr("nested", everything):.2f}. With every edge kept, the
    ranking cannot matter, so the protocols meet. What fades on the right of the `published` curve is the
    advantage of having chosen the edges with the test subjects in view.

    LD's sharp dip is a different matter. It comes where the edges about equal the training subjects in number,
    and the covariance matrix that LD inverts is nearly singular.
""")

# %% [markdown]
# ## Tables 2 to 9
#
# *Accuracy* (acc.) is the share of all subjects who are labelled correctly. *Sensitivity* (sens.) is
# that share among autistic participants, and *specificity* (spec.) among controls. The ± is half the
# width of a 95% Wilson interval.

# %% tags=["hide-input"]
for number, count in printed.TABLE_COUNTS.items():
    rows = paper_tables.side_by_side(number, recorded[f"table_{number:02d}"])
    table(rows, f"Table {number}. The top {count} edges (recorded).")

# %% tags=["remove-input"]
quoted = paper_tables.printed_curve()
gaps = (
    pd.Series({count: lr("published", count) for count in quoted.index})
    - quoted
)
say(f"""
    The middle of the printed curve regenerates better than its ends. For LR, `published` minus printed is
    {gaps[best]:+.2f} at {best} edges, but {gaps.iloc[0]:+.2f} at {gaps.index[0]} and {gaps.iloc[-1]:+.2f} at {gaps.index[-1]}.
    Some printed accuracies lie far below the 0.5 of guessing; the lowest of ours is {sweep["accuracy"].min():.2f}.
""")

# %% [markdown]
# ## Table 10
#
# Under `published`, each classifier's count is the best point of its curve above. Under `nested`,
# each fold chooses its own, from 50 to 500, by a further 5-fold cross-validation of its training
# subjects.

# %% tags=["hide-input"]
table(
    paper_tables.chosen_counts(recorded["table_10"]),
    "Table 10. The chosen number of edges (recorded).",
)

# %% [markdown]
# ## Data, settings and downloads

# %% tags=["remove-input"]
recorded.show_sources()
