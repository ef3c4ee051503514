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
# # Map the edges onto the brain
#
# The paper ends by drawing its top edges. This chapter regenerates Figures 3 to 6 from the ranking
# that was learned from everyone, and adds two things: each edge's sign, and the counts that random
# edges would give. One ranking is one draw of a noisy process, so read
# [which edges to believe](13_stability.py) before leaning on any of them.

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
from asdlib.data.atlas import aal_regions
from asdlib.figures import chance
from asdlib.figures.brain import brain_views, brainnet_files
from asdlib.figures.connectogram import connectogram
from asdlib.figures.interactive import rotatable_view
from asdlib.pages import embed, offer, open_results, pick, say, show, table

recorded = open_results(["anatomy"], results, recompute, recipe, data)

# %% [markdown]
# ## Connectograms
#
# A *connectogram* sets the regions on a circle and draws each edge as a chord. An edge is
# *intralobe* if both of its regions lie in the same lobe, on either side of the brain, and otherwise
# *interlobe*. The sign comes from Cohen's $d$, the difference between the group means in units of
# their pooled standard deviation:
#
# $$
# d = \frac{\bar r_\text{autism} - \bar r_\text{control}}{s_\text{pooled}}
# $$

# %%
regions, edges = aal_regions(), recorded["edges"]
top = edges.head(printed.CONNECTOGRAM_EDGES)  # try fewer

lobes = regions["lobe"].to_numpy()
intralobe = lobes[top["i"]] == lobes[top["j"]]

# %% tags=["hide-input"]
show(
    connectogram(top[intralobe], regions),
    f"Figure 3a. The {intralobe.sum()} intralobe edges among the top {len(top)} (recorded).",
    "The left hemisphere is on the left, and the frontal lobe is at the top.",
)
show(
    connectogram(top[~intralobe], regions),
    f"Figure 3b. The {(~intralobe).sum()} interlobe edges among the top {len(top)} (recorded).",
    "They reach every lobe, and both signs are common.",
)

# %% tags=["remove-input"]
say(f"""
    The paper describes underconnectivity, but its ranking has no sign. Of these {len(top)} edges,
    {(top["effect_size"] < 0).mean():.0%} are lower on average in the autistic group; of all {len(edges)} edges,
    {(edges["effect_size"] < 0).mean():.0%} are. The differences are small: the median size of $d$ among the top edges is
    {top["effect_size"].abs().median():.2f}, and it was measured on the subjects who chose them.
""")

# %% [markdown]
# ## Lobes
#
# A large lobe has more pairs to offer, so it collects more edges by chance. The black bars show how
# many a random set of the same size would give it.

# %% tags=["hide-input"]
counts = recorded["anatomy"]
show(
    chance.counts(counts, ["interlobe"]),
    "Figure 4. Interlobe edges that touch each lobe (recorded).",
    "The frontal lobe leads, and it leads among random edges too.",
)

# %% [markdown]
# ## In the brain

# %% tags=["hide-input"]
strongest = edges.head(printed.BRAIN_EDGES)
show(
    brain_views(strongest, regions),
    f"Figure 5. The top {len(strongest)} edges from the left, above and the right (recorded).",
    "The brain is drawn as if transparent. A larger node has more of these edges.",
)
embed(
    rotatable_view(strongest, regions),
    f"The top {len(strongest)} edges in three dimensions (recorded).",
    "Drag to turn the brain; point at a node for its name. The colours are those of Figure 5.",
)

# %% [markdown]
# The paper drew its figure with BrainNet Viewer. These two files hold ours in its format.

# %% tags=["hide-input"]
offer(
    {
        f"top_edges{suffix}": text
        for suffix, text in brainnet_files(strongest, regions).items()
    }
)

# %% [markdown]
# ## Hemispheres

# %% tags=["hide-input"]
show(
    chance.counts(counts, ["hemisphere"]),
    "Figure 6. Edges within each hemisphere and between them (recorded).",
    "About half cross the midline, and so do about half of all pairs.",
)
between = pick(counts, category="between")
say(f"""
    The paper notes more edges between the hemispheres than within either. We find {between["edges"]}, where
    random edges give {between["expected"]:.0f} on average (95% range {between["low"]:.0f} to {between["high"]:.0f}).
""")

# %% [markdown]
# ## The edges by name

# %% tags=["hide-input"]
named = strongest.set_index("rank")[
    ["region_a", "region_b", "mean_case", "mean_control", "effect_size"]
]
table(
    named.set_axis(
        ["region", "paired with", "mean r, autism", "mean r, control", "d"],
        axis=1,
    ),
    f"The top {len(named)} edges (recorded). edges.csv, below, ranks them all.",
)

# %% [markdown]
# ## Data, settings and downloads

# %% tags=["remove-input"]
recorded.show_sources()
