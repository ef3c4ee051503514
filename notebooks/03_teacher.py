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
# # Train the teacher
#
# The method has three stages. The first two rank the edges, and the third decides how many to keep.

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
from asdlib.figures import stages
from asdlib.pages import live_cohort, open_results, say, show
from sklearn.model_selection import train_test_split

recorded = open_results(["anatomy"], results, recompute, recipe, data)
cohort = live_cohort(data)
show(
    stages.three_stages(),
    "Figure 1. The three stages: teacher, student and forward selection.",
    "Only the codes pass from teacher to student, and only the ranking passes to the last stage.",
)

# %% [markdown]
# ## The network
#
# The *teacher* is a deep network that predicts the diagnosis $y$ from a subject's z-scored edges
# $x$. Its layers narrow to five units. Their output $c$ is the subject's *code*:
#
# $$
# h_0 = x, \qquad h_\ell = \tanh(W_\ell\, h_{\ell-1} + b_\ell), \qquad c = h_8
# $$
#
# A last layer turns the code into a probability for each group, and training lowers the
# cross-entropy:
#
# $$
# p = \operatorname{softmax}(V c + a), \qquad \mathcal L = -\frac1n \sum_{i=1}^n \log p_{i,\,y_i}
# $$
#
# During training, *dropout* silences a random share of each layer's units. The paper's layer widths
# are in a supplement that we could not obtain, so these are
# [our reconstruction](../book/reconstruction.md).
#
# A *recipe* is a set of training settings. `paper` follows the paper. `quick` takes seconds, and
# [gives similar accuracies](09_leakage.py). We hold a fifth of the subjects back, to see later
# what the teacher makes of strangers.

# %%
X_seen, X_new, y_seen, y_new = train_test_split(
    cohort.X, cohort.y, test_size=0.2, stratify=cohort.y, random_state=0
)
teacher = asdlib.train_teacher(X_seen, y_seen, recipe, random_state=0)
teacher.network

# %% tags=["hide-input"]
show(
    stages.losses(teacher.history),
    f"The teacher's training loss ({cohort.source}, {recipe} recipe).",
    "An epoch is one pass over the subjects. The loss starts near that of guessing, and falls.",
)

# %% [markdown]
# ## Its codes

# %%
codes_seen, codes_new = teacher.codes(X_seen), teacher.codes(X_new)
accuracy_seen = (teacher.predict(X_seen) == y_seen).mean()
accuracy_new = (teacher.predict(X_new) == y_new).mean()

# %% tags=["hide-input"]
parts = {
    "Subjects it trained on": (codes_seen, y_seen),
    "Subjects it never saw": (codes_new, y_new),
}
show(
    stages.codes(parts, cohort.group_names),
    f"Two of the five code units, one point per subject ({cohort.source}).",
    "The groups separate among the training subjects, and mix among the others.",
)
say(f"""
    The teacher labels {accuracy_seen:.0%} of its training subjects correctly, and {accuracy_new:.0%} of the rest.
    **The code of a training subject is close to a copy of their label.** Whatever is learned from such
    codes has, in effect, seen those labels. That is the key to the second part of this book.
""")

# %% [markdown]
# ## At full length on ABIDE

# %% tags=["hide-input"]
history = recorded["losses"].query("network == 'teacher'").set_index("epoch")
show(
    stages.losses(history[["loss"]]),
    "The training loss of the teacher behind the published tables (recorded).",
    "It trained on every subject, and at the paper's slow rate it is still learning when it stops.",
)

# %% [markdown]
# ## Data, settings and downloads

# %% tags=["remove-input"]
recorded.show_sources()
