"""The paper's claims, each judged from the record by a stated rule."""

import pandas as pd

from asdlib import printed
from asdlib.experiments.audit import count_wins
from asdlib.experiments.common import HEADLINE_COUNT
from asdlib.experiments.sensitivity import DEFAULT
from asdlib.names import PROTOCOLS
from asdlib.pages.numbers import pick, with_interval
from asdlib.pages.results import Results

CLAIMED_WINS = 13
# (the claim, whether it regenerates or None if it cannot be tested, the evidence)
Claim = tuple[str, bool | None, str]
VERDICTS = {True: "regenerated", False: "not regenerated", None: "not testable"}


def scorecard(recorded: Results) -> pd.DataFrame:
    """One row per claim. Verdicts are for `published`; the evidence adds `nested`."""
    parts = (_cohort, _headlines, _curve, _comparisons, _settings, _anatomy)
    rows = [(claim, VERDICTS[holds], why) for part in parts for claim, holds, why in part(recorded)]
    return pd.DataFrame(rows, columns=["The paper reports", "Verdict", "Evidence"])


def _covers(row: pd.Series, value: float) -> bool:
    """Whether our 95% interval includes a value that was printed to two places."""
    return bool(row["accuracy_low"] - 0.005 <= value <= row["accuracy_high"] + 0.005)


def _cohort(recorded: Results) -> list[Claim]:
    ours, quoted = (
        recorded["table_01"].query("subjects == 'all'").set_index("site"),
        printed.subjects(),
    )
    same = (ours.loc[quoted.index, quoted.columns] == quoted).all(axis=1)
    return [
        (
            "The subjects of Table 1",
            bool(same.all()),
            f"Equal at {same.sum()} of {len(same)} sites.",
        )
    ]


def _headlines(recorded: Results) -> list[Claim]:
    claims: list[Claim] = []
    for name in printed.chosen_counts().index:
        quoted = printed.rates(11).loc[name, "accuracy"]
        leaky, honest = (
            pick(recorded["table_11"], protocol=p, classifier=name, count_rule="fixed")
            for p in PROTOCOLS
        )
        evidence = f"published {with_interval(leaky)}; nested {with_interval(honest)}."
        claims.append((f"{name} reaches {quoted:.2f} (Table 11)", _covers(leaky, quoted), evidence))
    return claims


def _curve(recorded: Results) -> list[Claim]:
    cells = [
        (row["protocol"], _covers(row, printed.rates(number).loc[row["classifier"], "accuracy"]))
        for number in printed.TABLE_COUNTS
        for _, row in recorded[f"table_{number:02d}"].iterrows()
    ]
    covered = pd.DataFrame(cells, columns=["protocol", "ok"]).groupby("protocol")["ok"]
    lr = recorded["sweep"].query("classifier == 'LR'").pivot(index="n_features", columns="protocol")
    peak, last = lr["accuracy"].loc[HEADLINE_COUNT], lr["accuracy"].iloc[-1]
    ends = lr["accuracy_high"]["published"].iloc[[0, -1]].max()
    ours = (
        recorded["table_10"].query("protocol == 'published'").set_index("classifier")["n_features"]
    )
    near = (ours - printed.chosen_counts()).abs() <= 50
    return [
        (
            "The accuracies of Tables 2 to 9",
            bool(covered.mean()["published"] >= 0.9),
            (
                f"Our interval covers {covered.sum()['published']} of the"
                f" {covered.size()['published']} under published, and {covered.sum()['nested']}"
                " under nested. The rule asks for nine in ten."
            ),
        ),
        (
            "Accuracy rises and then falls as edges are added (Figure 2)",
            bool(peak["published"] > ends),
            (
                f"From {HEADLINE_COUNT} edges to all, LR changes by"
                f" {last['published'] - peak['published']:+.2f} under published and"
                f" {last['nested'] - peak['nested']:+.2f} under nested."
            ),
        ),
        (
            "The best counts of Table 10",
            bool(near.all()),
            f"Ours are within one step of 50 for {near.sum()} of {len(near)} classifiers.",
        ),
    ]


def _comparisons(recorded: Results) -> list[Claim]:
    best_rival = printed.rates(11).loc[list(printed.RIVALS), "accuracy"].max()
    leaky, honest = (
        pick(recorded["table_11"], protocol=p, classifier="LR", count_rule="fixed")
        for p in PROTOCOLS
    )
    sites = (
        recorded["table_12"]
        .query("classifier == 'LR'")
        .pivot(index="site", columns="protocol", values="accuracy")
    )
    wins = {
        p: count_wins(sites[p], printed.site_accuracy()[list(printed.RIVALS)]) for p in PROTOCOLS
    }
    level = {p: wins[p]["wins"] + wins[p]["ties"] for p in PROTOCOLS}
    return [
        (
            "It outperforms four earlier methods (Table 11)",
            bool(leaky["accuracy_low"] > best_rival),
            (
                f"The best quoted rival has {best_rival:.2f}. LR has {leaky['accuracy']:.2f} under"
                f" published, but {honest['accuracy']:.2f} under nested."
            ),
        ),
        (
            f"LR is best at {CLAIMED_WINS} of {len(sites)} sites (Table 12)",
            level["published"] >= CLAIMED_WINS,
            (
                f"Against the quoted rivals it wins or ties at {level['published']} under published"
                f" and {level['nested']} under nested."
            ),
        ),
        (
            "It could be deployed clinically after further checks",
            None,
            (
                "No data here can show that. On people that it never saw, LR is wrong for"
                f" {1 - honest['accuracy']:.0%}."
            ),
        ),
    ]


def _settings(recorded: Results) -> list[Claim]:
    rows = recorded["sensitivity"].query(
        f"classifier == 'LR' and n_features == {HEADLINE_COUNT} and recipe == 'quick'"
    )
    sizes = {
        p: [pick(rows, protocol=p, variant=v) for v in ("code of 2", DEFAULT, "code of 10")]
        for p in PROTOCOLS
    }
    listed = {p: ", ".join(f"{row['accuracy']:.2f}" for row in sizes[p]) for p in PROTOCOLS}
    two, five, ten = sizes["published"]
    by_recipe = (
        recorded["seeds"]
        .query(f"n_features == {HEADLINE_COUNT}")
        .groupby("recipe")["accuracy"]
        .mean()
    )
    return [
        (
            "A code of 5 is better than smaller and larger ones",
            bool(five["accuracy_low"] > max(two["accuracy"], ten["accuracy"])),
            (
                f"Codes of 2, 5 and 10 give {listed['published']} under published and"
                f" {listed['nested']} under nested."
            ),
        ),
        (
            "Adam does as well as Adadelta",
            bool(
                by_recipe["quick"] >= by_recipe["main"] - (five["accuracy"] - five["accuracy_low"])
            ),
            (
                f"Over seeds, published LR averages {by_recipe['quick']:.2f} with our Adam recipe"
                f" and {by_recipe['main']:.2f} with Adadelta. Nested, on one seed, gives"
                f" {sizes['nested'][1]['accuracy']:.2f} with Adam."
            ),
        ),
    ]


def _anatomy(recorded: Results) -> list[Claim]:
    lobes, sides = (
        recorded["anatomy"].query(f"kind == '{kind}'").set_index("category")
        for kind in ("interlobe", "hemisphere")
    )
    leading, largest = lobes["edges"].nlargest(2).index, lobes["expected"].idxmax()
    between = sides.loc["between"]
    return [
        (
            "Frontal and parietal lobes lead among interlobe edges (Figure 4)",
            set(leading) == {"frontal", "parietal"},
            f"Ours are {' and '.join(leading)}. The {largest} lobe leads by chance too.",
        ),
        (
            "More edges cross the hemispheres than stay in either (Figure 6)",
            sides["edges"].idxmax() == "between",
            (
                f"{between['edges']} cross. Random edges give {between['low']:.0f} to"
                f" {between['high']:.0f}."
            ),
        ),
        (
            "The selected edges show underconnectivity",
            None,
            "The paper's edges are unsigned, so they cannot show a direction.",
        ),
        ("The edge lists in its supplement", None, "We could not obtain the supplement."),
    ]
