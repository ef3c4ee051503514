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
# # What was verified
#
# The book shows recorded results. This page says how closely a rerun must match them, and what the
# build that made this page ran again. [The record](../book/record.md#verification) gives the method.

# %% tags=["parameters", "remove-input"]
results = None
recomputed = None  # a folder from `asdlib reproduce`

# %% tags=["hide-input"]
import asdlib
import pandas as pd
from asdlib import paper
from asdlib.paper import printed

record = paper.open_record(results)
limits = asdlib.tolerances()
verdict = asdlib.verify(recomputed) if recomputed else None
cells = verdict.cells if verdict else limits.head(0).assign(old=0, new=0)
cells = cells.assign(difference=(cells["new"] - cells["old"]).abs())

# %% tags=["remove-input"]
if not verdict:
    paper.paragraph(
        "This build recomputed nothing. It checked only that the record matches its checksums, itself and the "
        "chapters' code.",
        "asdlib-note",
    )
elif verdict.problems:
    paper.paragraph(
        f"Verification FAILED, with {len(verdict.problems)} problem(s). The first is: {verdict.problems[0]}",
        "asdlib-note",
    )
else:
    weaker = cells.loc[cells["check"] == "statistical", "table"].nunique()
    done = "was given results with" if recomputed == results else "recomputed"
    paper.say(f"""
        **This build {done} {len(cells):,} values in {cells["table"].nunique()} tables, and every one is within its tolerance of the record.**
        {f"Of those tables, {weaker} had only the weaker, statistical check, whose tolerances are wider than those below." * bool(weaker)}
    """)

# %% [markdown]
# ## The paper's tables and figures
#
# Each row shows one value, for LR where there is a classifier. The tolerance and the difference cover
# every cell of that table. Figure 1 is a diagram, and the paper prints no number in Figures 3 to 6.


# %% tags=["hide-input"]
def span(values, decimals):
    low, high = (
        f"{value:.{decimals}f}" for value in values.agg(["min", "max"])
    )
    return low if low == high else f"{low} to {high}"


def checked(table, column, decimals=0):
    """The tolerance of a table's column, and what this build found in it."""
    where = "table == @table and column.str.startswith(@column)"
    allowed, found = limits.query(where), cells.query(where)
    largest = f"{found['difference'].max():.{decimals}f}"
    return {
        "tolerance": span(allowed["allowed"], decimals),
        "with other networks": span(allowed["drift"], decimals),
        "compared": f"{len(found)} of {len(allowed)}",
        "largest difference": largest if len(found) else "–",
    }


def lr(table, measure="accuracy", summary="mean"):
    rows = record[table].query("classifier == 'LR'")
    rows = rows.query("count_rule == 'fixed'") if table == "table_11" else rows
    return rows.groupby("protocol")[measure].agg(summary)[
        ["published", "nested"]
    ]


def line(what, values, check, decimals=2):
    texts = ["–" if v is None else f"{v:.{decimals}f}" for v in values]
    names = [printed.LABEL, "published", "nested"]
    return dict(zip(names, texts, strict=True)) | {"of": what} | check


people = record["table_01"].query("subjects == 'all'").eval("autism + control")
sizes = [printed.subjects().sum().sum(), people.sum(), people.sum()]
rows = {"Table 1": line("subjects", sizes, checked("table_01", "autism"), 0)}
for number in range(2, 13):
    name = f"table_{number:02d}"
    if number == 10:
        values = [printed.chosen_counts()["LR"], *lr(name, "n_features")]
        rows["Table 10"] = line("edges", values, checked(name, "n_features"), 0)
    elif number == 12:
        values = [printed.site_accuracy()["LR"].mean(), *lr(name)]
        rows["Table 12"] = line(
            "sites' mean", values, checked(name, "accuracy", 3)
        )
    else:
        values = [printed.rates(number).loc["LR", "accuracy"], *lr(name)]
        rows[f"Table {number}"] = line(
            "accuracy", values, checked(name, "accuracy", 3)
        )
values = [printed.curve().max(), *lr("sweep", summary="max")]
rows["Figure 2"] = line("peak", values, checked("sweep", "accuracy", 3))

counts = record["anatomy"].groupby("kind")["edges"]
drawn = {
    "Figure 3": ("intralobe edges", counts.sum()["intralobe"]),
    "Figure 4": ("most at one lobe", counts.max()["interlobe"]),
    "Figure 5": ("edges drawn", len(record["edges"].head(printed.BRAIN_EDGES))),
    "Figure 6": (
        "crossing edges",
        paper.pick(record["anatomy"], category="between")["edges"],
    ),
}
ranking = checked("anatomy_trained", "the share", 3)
for name, (what, value) in drawn.items():
    rows[name] = line(what, [None, value, None], ranking, 0)
table = pd.DataFrame(rows).T.drop(columns="with other networks")
paper.table(
    table, "The paper's values, ours (recorded), and this build's check."
)

# %% [markdown]
# Figures 3 to 6 are drawn from one ranking, so their check is the share of its top edges that a new
# training replaces.
#
# ## Rankings
#
# A rerun trains the networks again, and its top 256 and top 1000 edges are compared with the record's.

# %% tags=["hide-input"]
names = limits.loc[limits["table"].str.endswith("_trained"), "table"].unique()
rankings = {
    name: checked(name, "the share of the top 256", 3) for name in names
}
table = pd.DataFrame(rankings).T.drop(columns="with other networks")
paper.table(
    table, "The share of the top 256 edges that may be replaced, and that was."
)

# %% [markdown]
# ## Every table of counts
#
# These figures count the cases who are labelled correctly in a row. The controls, and the two
# together, have the same tolerance, and a change of one subject more than it fails.
# *With other networks* applies where a rerun's own networks
# differ from the record's, as after `make reproduce` on another CPU.

# %% tags=["hide-input"]
names = limits.loc[limits["column"] == "tp", "table"].unique()
sizes = {
    name: paper.open_record()[name].eval("tp + fn + tn + fp") for name in names
}
table = pd.DataFrame({name: checked(name, "tp") for name in names}).T
table.insert(0, "predictions a row", [span(sizes[name], 0) for name in names])
paper.table(table, "Tolerances and differences, in subjects.")

# %% tags=["remove-input"]
if verdict:
    paper.say("## What `asdlib verify` said")
    for note in verdict.notes:
        paper.paragraph(note, "asdlib-sources")
