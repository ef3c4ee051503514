"""Jupytext sources through papermill."""

import re
import sys
from itertools import pairwise
from pathlib import Path

import jupytext
import nbformat
import papermill
from jinja2 import Template
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager

from asdlib.errors import AsdlibError
from asdlib.files import write_atomically
from asdlib.sources import ROOT

STYLE = ROOT / "book" / "_static" / "asdlib.css"


class ThisPython(AsyncKernelManager):
    """Starts the running interpreter, whatever a user's own `python3` kernel points at."""

    @property
    def kernel_spec(self) -> KernelSpec:
        command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        return KernelSpec(argv=[*command, "--log-level=ERROR"], language="python")


def execute(source: Path, target: Path, parameters: dict[str, object], cwd: Path) -> None:
    """Run a py:percent notebook in `cwd`, with those of `parameters` that it declares."""
    notebook = jupytext.read(source)
    declaring = "".join(
        cell.source for cell in notebook.cells if "parameters" in cell.metadata.get("tags", [])
    )
    declared = {
        name: value
        for name, value in parameters.items()
        if re.search(rf"^{name} =", declaring, re.MULTILINE)
    }
    notebook.metadata.pop("jupytext", None)
    try:
        executed = papermill.execute_notebook(
            notebook, None, declared, cwd=cwd, progress_bar=False, kernel_manager_class=ThisPython
        )
    except papermill.PapermillExecutionError as error:
        raise AsdlibError(
            f"{source.name} failed in cell {error.exec_count}: {error.ename}: {error.evalue}"
        ) from error
    _treat_alike(executed.cells)
    write_atomically(target, nbformat.writes(executed))


def _treat_alike(cells: list[nbformat.NotebookNode]) -> None:
    """Injected parameters are shown or folded away together with the defaults they replace."""
    for defaults, injected in pairwise(cells):
        if "injected-parameters" in injected.metadata.get("tags", []):
            injected.metadata["tags"] += [
                tag for tag in defaults.metadata["tags"] if tag != "parameters"
            ]


def to_html(notebook: Path, template: Path) -> str:
    """An executed notebook's prose and output, without its code."""
    from nbconvert import HTMLExporter

    exporter = HTMLExporter(
        template_name="basic",
        exclude_input=True,
        exclude_output_prompt=True,
        exclude_input_prompt=True,
        exclude_anchor_links=True,
    )
    body, _ = exporter.from_filename(str(notebook))
    return Template(template.read_text("utf-8")).render(body=body, style=STYLE.read_text("utf-8"))
