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
from asdlib.sources import ROOT

STYLE = ROOT / "book" / "_static" / "asdlib.css"
COLLECT_LESS = "from asdlib.startup import collect_less; collect_less()"


class ThisPython(AsyncKernelManager):
    """Starts the running interpreter, whatever a user's own `python3` kernel points at."""

    @property
    def kernel_spec(self) -> KernelSpec:
        launch = "import runpy; runpy.run_module('ipykernel_launcher', run_name='__main__')"
        command = [sys.executable, "-c", f"{COLLECT_LESS}; {launch}", "-f", "{connection_file}"]
        return KernelSpec(argv=[*command, "--log-level=CRITICAL"], language="python")


def execute(
    source: Path, parameters: dict[str, object], cwd: Path, only_tagged: str | None = None
) -> nbformat.NotebookNode:
    """Run a py:percent notebook in `cwd`, with those of `parameters` that it declares.

    With `only_tagged`, just those cells are run, and their progress is shown as it comes.
    """
    notebook = jupytext.read(source)
    options: dict = {"cwd": cwd, "progress_bar": False, "kernel_manager_class": ThisPython}
    if only_tagged:
        wanted = {"parameters", only_tagged}
        notebook.cells = [c for c in notebook.cells if wanted & set(c.metadata.get("tags", []))]
        options |= {"stderr_file": sys.stderr}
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
        executed = papermill.execute_notebook(notebook, None, declared, **options)
    except papermill.PapermillExecutionError as error:
        raise AsdlibError(
            f"{source.name} failed in cell {error.exec_count}: {error.ename}: {error.evalue}"
        ) from error
    _label_parameters(executed.cells)
    # myst-nb's own setting, for a page that is passed on: a warning names this machine's paths.
    quiet = notebook.metadata.get("mystnb", {}).get("output_stderr") == "remove"
    _finish_outputs(executed.cells, quiet)
    return executed


def _finish_outputs(cells: list[nbformat.NotebookNode], quiet: bool) -> None:
    """Drop progress bars, or all stderr if `quiet`. Make captions into alternative text."""
    picture = None
    for cell in (cell for cell in cells if cell.cell_type == "code"):
        cell.outputs = [
            o for o in cell.outputs if o.get("name") != "stderr" or not (quiet or _is_progress(o))
        ]
        for output in cell.outputs:
            if "image/svg+xml" in output.get("data", {}):
                picture = cell
            elif picture and (alt := output.get("metadata", {}).get("alt")):
                picture.metadata.setdefault("mystnb", {})["image"] = {"alt": alt}
                picture = None


def _is_progress(output: nbformat.NotebookNode) -> bool:
    """tqdm redraws its bar after a carriage return, and ends it with a bare newline."""
    return output.text.startswith("\r") or output.text == "\n"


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
