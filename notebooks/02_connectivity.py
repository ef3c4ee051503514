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
# # Turn time series into edges
#
# An *atlas* divides the brain into regions; the paper uses the 90 cerebral regions of the AAL atlas.
# A scan gives each region a signal over time. An *edge* is a pair of regions, and its value says how
# closely their two signals rise and fall together. Edges are the method's only input, and they are
# what the paper calls features.

# %% tags=["parameters", "hide-input"]
import os

data = os.environ.get(
    "ASDLIB_DATA"
)  # a nilearn data folder; without one, live cells simulate

# %% tags=["hide-input"]
import numpy as np
from asdlib.data.abide import load_series
from asdlib.data.connectivity import pearson_edges, to_matrix
from asdlib.data.simulation import simulate_series
from asdlib.figures import stages
from asdlib.pages import live_cohort, say, show
from asdlib.pages.results import WEAK_EFFECT

cohort = live_cohort(data)

# %% [markdown]
# ## One subject
#
# For regions $a$ and $b$ with signals $x_{ta}$ and $x_{tb}$ over $T$ time points, the edge is
# Pearson's correlation (the paper's Equation 1):
#
# $$
# r_{ab} = \frac{\sum_{t} (x_{ta} - \bar x_a)(x_{tb} - \bar x_b)}
# {\sqrt{\sum_{t} (x_{ta} - \bar x_a)^2 \; \sum_{t} (x_{tb} - \bar x_b)^2}}
# $$
#
# Change `subject` to look at someone else.

# %%
subject = 0
if data:
    series = load_series(data, cohort.ids[subject], cohort.sites[subject])
    series = series[:, :90]  # the file also has the cerebellum
else:
    series = simulate_series(effect=WEAK_EFFECT).series[subject]

edges = pearson_edges(series)
series.shape, edges.shape

# %% tags=["hide-input"]
show(
    stages.series_and_matrix(series, to_matrix(edges), cohort.regions["name"]),
    f"One subject's signals and correlation matrix ({cohort.source}).",
    "Each cell of the matrix compares two signals. It is symmetric, so half of it says everything.",
)

# %% [markdown]
# ## From a matrix to a row
#
# $R$ regions make $R(R-1)/2$ distinct pairs. We keep the matrix's upper triangle, row by row. That
# row is the subject's line in `cohort.X`, and NumPy's own correlation agrees with it.

# %%
upper = np.triu_indices(series.shape[1], k=1)
difference = np.corrcoef(series.T)[upper] - cohort.X[subject]
print(f"Largest difference: {np.nanmax(np.abs(difference)):.0e}")

# %% [markdown]
# `cohort.edges` names each column. A region that lay outside the scan has a constant signal and no
# correlation; its edges are set to 0, and the ledger lists the subject.

# %%
cohort.edges.head(3)

# %% tags=["remove-input"]
n_subjects, n_edges = cohort.X.shape
say(f"""
    This cohort has {n_edges} edges for {n_subjects} subjects, or {n_edges / n_subjects:.0f} edges a person.
    With more edges than people, some will separate the groups by luck alone. Choosing a few of them is
    the paper's aim, and telling luck from signal is this book's.
""")
