"""The paper's tables, with printed, `published` and `nested` figures side by side."""

import pandas as pd

from asdlib import printed
from asdlib.evaluation.metrics import RATES
from asdlib.names import CLASSIFIERS, PROTOCOLS

QUOTED = "printed (quoted)"
SHORT = dict(zip(RATES, ["acc.", "sens.", "spec."], strict=True))


def by_protocol(rows: pd.DataFrame, index: str = "classifier") -> dict[str, pd.DataFrame]:
    return {name: rows[rows["protocol"] == name].set_index(index) for name in PROTOCOLS}


def side_by_side(number: int, rows: pd.DataFrame) -> pd.DataFrame:
    """One of Tables 2 to 9 and 11. Computed accuracies carry the half-width of their interval."""
    parts = {QUOTED: printed.rates(number)}
    for name, part in by_protocol(rows).items():
        margin = (part["accuracy_high"] - part["accuracy_low"]) / 2
        parts[name] = part[RATES].assign(
            accuracy=part["accuracy"].map("{:.2f}".format) + margin.map(" ±{:.2f}".format)
        )
    return pd.concat(parts, axis=1).rename(columns=SHORT).loc[list(CLASSIFIERS)]


def chosen_counts(table_10: pd.DataFrame) -> pd.DataFrame:
    """Table 10."""
    published, nested = by_protocol(table_10).values()
    columns = {
        QUOTED: printed.chosen_counts(),
        "published": published["n_features"],
        "nested, median": nested["n_features"],
        "nested, range": nested["n_features_min"].astype(str)
        + " to "
        + nested["n_features_max"].astype(str),
    }
    return pd.DataFrame(columns).loc[list(CLASSIFIERS)]


def site_accuracies(table_12: pd.DataFrame, classifier: str) -> pd.DataFrame:
    """Table 12 for one classifier, with each site's subjects in the paper and here."""
    parts = by_protocol(table_12[table_12["classifier"] == classifier], "site")
    columns = {
        ("subjects", "paper"): printed.subjects().sum(axis=1),
        ("subjects", "here"): parts["nested"][["tp", "fn", "tn", "fp"]].sum(axis=1),
        ("accuracy", QUOTED): printed.site_accuracy()[classifier],
        **{("accuracy", name): part["accuracy"] for name, part in parts.items()},
    }
    return pd.DataFrame(columns).reindex(printed.subjects().index)


def printed_curve(classifier: str = "LR") -> pd.Series:
    """The printed accuracy at each count of edges in Tables 2 to 11."""
    counts = printed.TABLE_COUNTS | {11: printed.chosen_counts()[classifier]}
    return pd.Series(
        {count: printed.rates(n).loc[classifier, "accuracy"] for n, count in counts.items()}
    ).sort_index()


def with_printed(rows: pd.DataFrame, quoted: pd.Series, label: str) -> pd.DataFrame:
    """`rows` under the printed accuracies, which become a third `protocol` for a forest plot."""
    first = quoted.rename("accuracy").rename_axis(label).reset_index().assign(protocol=QUOTED)
    return pd.concat([first, rows], ignore_index=True)
