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
# # Decide which edges to believe
#
# An edge is worth a second look if it is chosen again when the subjects and the seed change. We
# count how often each edge is in the top 154 over 30 training folds, each with its own seed, and call
# it *stable* if it is there in at least 80% of them.

# %% tags=["parameters", "hide-input"]
import os

data = os.environ.get(
    "ASDLIB_DATA"
)  # a nilearn data folder; without one, live cells simulate
results = None  # a folder from `asdlib reproduce`; None is the record
recompute = False  # True runs this chapter's experiments here, on ABIDE
recipe = "quick"  # or "paper", which is slower

# %% tags=["hide-input"]

from asdlib.data.atlas import aal_regions
from asdlib.figures import chance
from asdlib.figures.connectogram import connectogram
from asdlib.pages import open_results, say, show, table

recorded = open_results(["stability"], results, recompute, recipe, data)

# %% [markdown]
# ## Against chance
#
# Any two training folds share most of their subjects, so an edge that matches the labels by luck is
# chosen again and again too. The fair yardstick is the same procedure on shuffled labels.

# %% tags=["hide-input"]
recurrence = recorded["recurrence"]
show(
    chance.recurrence(recurrence),
    "Edges that recur among the ten folds of one cross-validation (recorded).",
    "The blue line would have to rise above the grey band to be evidence of signal. It hardly does.",
)

# %% tags=["remove-input"]
real, shuffled = (
    recurrence.query("labels == @name and min_folds == 8")["edges"]
    for name in ("real", "shuffled")
)
halves = (
    recorded["halves"].groupby("selection")[["edges", "expected", "top"]].mean()
)
ours = halves.loc["teacher-student"]
say(f"""
    With real labels, {real.mean():.0f} edges on average recur in at least 8 of 10 folds. With shuffled labels,
    {shuffled.mean():.0f} do (range {shuffled.min()} to {shuffled.max()}). **Noise recurs across folds about as often as the real
    selection does.**

    A stricter test splits the cohort into halves with nobody in common. Their top {ours["top"]:.0f} edges share
    {ours["edges"]:.0f} on average, where random lists would share {ours["expected"]:.0f}. The F-test's lists share
    {halves.loc["F-test", "edges"]:.0f}. So some edges do differ between the groups in a repeatable way, but this ranking is a poor way
    to find them: it prefers edges that add something new to those already chosen, and which those are depends on
    the sample. **No single edge in the paper's kind of list should be believed without another cohort.**
""")

# %% [markdown]
# ## The stable edges

# %% tags=["hide-input"]
edges = recorded["stable_edges"]
stable = edges[edges["stable"]]
show(
    connectogram(stable, aal_regions()),
    f"The {len(stable)} stable edges, signed by the difference between the groups (recorded).",
    f"{(stable['effect_size'] < 0).sum()} are lower on average in the autistic group and {(stable['effect_size'] > 0).sum()} are higher. Treat them as leads to test in another cohort.",
)
named = stable[["region_a", "region_b", "frequency", "effect_size"]]
table(
    named.set_axis(["region", "paired with", "share of folds", "d"], axis=1),
    "The stable edges by name (recorded). Cohen's d is measured on the same subjects, so it is overstated.",
)

# %% [markdown]
# ## Do they gather anywhere?

# %% tags=["hide-input"]
counts = recorded["stable_anatomy"]
show(
    chance.counts(counts, ["intralobe", "interlobe", "hemisphere"]),
    "Stable edges by lobe and hemisphere, beside random edges (recorded).",
    "A bar that ends within its black line is what chance would give.",
)

# %% tags=["remove-input"]
unusual = counts[counts["p"] < 0.05]
listed = "; ".join(
    f"{row.kind} {row.category}, {row.edges} against {row.expected:.1f} expected, p = {row.p:.3f}"
    for row in unusual.itertuples()
)
say(f"""
    Of these {len(counts)} counts, {len(unusual)} differ from chance at p < 0.05{f" ({listed})" if listed else ""}, and
    {(counts["p"] < 0.05 / len(counts)).sum()} after Bonferroni's correction for looking at {len(counts)}. The chance model draws edges
    independently, while real edges that share a region move together, so even these p-values are generous.
""")

# %% [markdown]
# ## Data, settings and downloads

# %% tags=["remove-input"]
recorded.show_sources()
