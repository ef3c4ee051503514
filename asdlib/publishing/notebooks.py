"""Jupytext sources through papermill."""

import re
import sys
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
        return KernelSpec(argv=[*command, "--log-level=CRITICAL"], language="python")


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
    _label_parameters(executed.cells)
    write_atomically(target, nbformat.writes(executed))


def _label_parameters(cells: list[nbformat.NotebookNode]) -> None:
    """Injected parameters are shown or folded away together with the defaults they replace."""
    visibility = []
    for cell in cells:
        tags = cell.metadata.get("tags", [])
        if "parameters" in tags:
            visibility = [tag for tag in tags if tag != "parameters"]
            cell.metadata["mystnb"] = {"code_prompt_show": "Show default parameters"}
        elif "injected-parameters" in tags:
            tags += visibility
            cell.metadata["mystnb"] = {"code_prompt_show": "Show the parameters of this build"}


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
