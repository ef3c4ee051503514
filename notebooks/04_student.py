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
# # Train the student and rank the edges
#
# The teacher spreads what it knows over every edge. The *student* is a small network that must
# reproduce the teacher's codes while paying for each edge that it uses. The edges that it pays most
# for are taken to matter most. The idea is Mirzaei and colleagues' {cite:p}`mirzaei2019`.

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
from asdlib.pages import live_cohort, open_results, say, show, table

recorded = open_results(["anatomy"], results, recompute, recipe, data)
cohort = live_cohort(data)

# %% [markdown]
# ## The penalty
#
# The student has one hidden layer of 100 units. Row $W_{e}$ of its first weight matrix holds the 100
# weights that leave edge $e$. With the codes $c$ standardised, it minimises
#
# $$
# \mathcal L = \frac{1}{5n} \sum_{i=1}^n \lVert c_i - \hat c_i \rVert^2
# + \lambda \sum_{e} \lVert W_{e} \rVert_2,
# \qquad \hat c = V^\top \max(0,\; W^\top x + b) + a
# $$
#
# The second term charges for each row's length, not its square, so it pushes whole rows to zero and
# switches their edges off. This is called *row sparsity*, and $\lambda$ is the *penalty*.
#
# Here both networks see every subject, as we take the paper's to have done.

# %%
teacher = asdlib.train_teacher(cohort.X, cohort.y, recipe)
codes = teacher.codes(cohort.X)

student = asdlib.train_student(cohort.X, codes, recipe)
unpenalised = asdlib.train_student(cohort.X, codes, recipe, penalty=0)

# %% tags=["hide-input"]
show(
    stages.weight_norms(
        {"with the penalty": student.scores, "without it": unpenalised.scores}
    ),
    f"The length of each edge's row of weights, longest first ({cohort.source}).",
    "The penalty drives most rows toward zero. Without it, every edge keeps a similar weight.",
)
say(
    f"The penalised student explains {student.explained:.0%} of the variance of the codes."
)

# %% [markdown]
# ## The ranking
#
# An edge's score is its squared length, $s_e = \lVert W_e \rVert_2^2$: the diagonal of $W W^\top$ in
# the paper's Algorithm 1. The *ranking* lists the edges from the highest score down.

# %%
ranking = asdlib.rank_edges(student.scores)
cohort.edges.assign(score=student.scores).iloc[ranking[:5]]

# %% [markdown]
# ## Too large a penalty
#
# If edges cost too much, the student gives up and predicts the average code. Its weights then hold
# only noise, yet they can still be sorted. asdlib stops rather than hand back such a ranking.

# %%
try:
    asdlib.train_student(cohort.X, codes, "quick", penalty=3)
except asdlib.CollapsedStudentError as error:
    print(error)

# %% [markdown]
# ## At full length on ABIDE

# %% tags=["hide-input"]
history = recorded["losses"].query("network == 'student'").set_index("epoch")
show(
    stages.losses(
        history[["loss", "penalty"]].rename(
            columns={"loss": "mean squared error"}
        )
    ),
    "The two terms of the loss for the student behind the published tables (recorded).",
    "The penalty falls as rows shrink, and the error settles well below 1, the error of a collapsed"
    " student.",
)
top = recorded["edges"].set_index("rank").head(10)
table(
    top[["region_a", "region_b", "score"]],
    "Its ten highest-ranked edges (recorded).",
    4,
)

# %% [markdown]
# ## Data, settings and downloads

# %% tags=["remove-input"]
recorded.show_sources()
