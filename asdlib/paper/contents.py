"""The book's pages, and the experiments that its chapters declare."""

import ast
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import yaml

from asdlib.errors import InputError
from asdlib.paper.digest import code_digest
from asdlib.paper.store import TRAINED, Record
from asdlib.sources import ROOT


@dataclass
class Experiment:
    """What the calls of `record.run` under one name declare, and their functions' checksums."""

    chapters: dict[Path, None] = field(default_factory=dict)  # a set that keeps its order
    code: dict[str, str] = field(default_factory=dict)
    whole: bool = False
    sample: dict[str, str] = field(default_factory=dict)
    tolerance: dict[str, float] = field(default_factory=dict)
    drift: dict[str, dict[str, float]] = field(default_factory=dict)
    follows: dict[str, str] = field(default_factory=dict)

    def sampled(self, tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
        """The part of `tables` that a sampled run covers."""
        wanted = {name: "" for name in tables if self.whole or name.endswith(TRAINED)}
        return {
            name: tables[name].query(rows) if rows else tables[name]
            for name, rows in (self.sample | wanted).items()
        }


def pages() -> list[str]:
    """Every entry in the table of contents."""
    toc = yaml.safe_load((ROOT / "_toc.yml").read_text("utf-8"))
    return [toc["root"], *(page["file"] for part in toc["parts"] for page in part["chapters"])]


def chapters(root: Path | None = None) -> list[Path]:
    """The pages that are notebooks."""
    return [path for page in pages() if (path := (root or ROOT) / f"{page}.py").exists()]


def find_experiments(
    names: list[str] | None = None, checksums: bool = True
) -> dict[str, Experiment]:
    """The named experiments, or all, from the chapters' calls of `record.run`."""
    found: dict[str, Experiment] = {}
    for path in chapters():
        statements = ast.parse(path.read_bytes()).body
        for line, statement in enumerate(statements):
            call = getattr(statement, "value", None)
            if isinstance(call, ast.Call) and ast.unparse(call.func) == "record.run":
                experiment = found.setdefault(ast.literal_eval(call.args[0]), Experiment())
                function = ast.unparse(call.args[1])
                experiment.chapters[path] = None
                if checksums and (not names or ast.literal_eval(call.args[0]) in names):
                    experiment.code[function] = code_digest(statements[:line], function)
                for keyword in call.keywords:
                    declared = getattr(experiment, str(keyword.arg))
                    setattr(
                        experiment, str(keyword.arg), declared | ast.literal_eval(keyword.value)
                    )
    if unknown := [name for name in names or [] if name not in found]:
        raise InputError(f"Unknown experiment {unknown[0]!r}. Choose from: {', '.join(found)}.")
    return {name: each for name, each in found.items() if not names or name in names}


def changed_experiments(record: Record) -> list[str]:
    """The chapters' experiments whose code is not that which made `record`."""
    return [
        name
        for name, experiment in find_experiments().items()
        if (record.experiments.get(name) or {}).get("code") != experiment.code
    ]
