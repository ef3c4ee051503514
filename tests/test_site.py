"""The built book and JupyterLab in headless Chromium, with every outside host blocked."""

import base64
import os
import re
import secrets
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler
from urllib.parse import unquote, urldefrag

import numpy as np
import pytest
from conftest import serving
from matplotlib.image import imread
from playwright.sync_api import expect, sync_playwright

from asdlib.pages import pick
from asdlib.publishing.book import pages
from asdlib.record.store import Record
from asdlib.sources import RECORD, ROOT

pytestmark = pytest.mark.site
SITE = ROOT / "_build/html"
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--enable-unsafe-swiftshader",  # WebGL without a graphics card
]
# The least contrast between any text in the article and whatever lies behind it.
LEAST_CONTRAST = """() => {
  const rgba = text => [...text.match(/[\\d.]+/g).map(Number), 1];
  const over = (top, under) => under.map((c, k) => top[k] * top[3] + c * (1 - top[3]));
  const behind = e => !e ? [255, 255, 255]
    : over(rgba(getComputedStyle(e).backgroundColor), behind(e.parentElement));
  const light = rgb => rgb.map(c => ((c / 255 + 0.055) / 1.055) ** 2.4)
    .reduce((sum, c, k) => sum + c * [0.2126, 0.7152, 0.0722][k], 0.05);
  const texts = document.querySelectorAll("article :is(p, li, td, th, figcaption)");
  return Math.min(...[...texts].map(e => {
    const [a, b] = [light(over(rgba(getComputedStyle(e).color), behind(e))), light(behind(e))];
    return Math.max(a, b) / Math.min(a, b);
  }));
}"""


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site():
    assert SITE.exists(), "Run `make book` first."
    with serving(partial(Quiet, directory=SITE)) as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    assert program, "Install Chromium."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        context.set_default_timeout(60_000)
        yield context.new_page()


@pytest.mark.parametrize("name", pages())
def test_page(page, site, name):
    faults = []
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("requestfailed", lambda request: faults.append(request.url))
    page.on("response", lambda response: response.ok or faults.append(response.url))
    page.goto(f"{site}/{name}.html")
    expect(page.locator("article h1")).to_be_visible()
    expect(page.locator("article .math:not(:has(mjx-container))")).to_have_count(0, timeout=30_000)
    assert page.locator("mjx-merror, .output.stderr, .output.traceback").count() == 0
    assert not re.search(r"\bnan\b", " ".join(page.locator("article p").all_inner_texts()))
    assert faults == []

    for image in page.locator("article img").all():
        assert len(image.get_attribute("alt")) > 20 and image.evaluate("e => e.naturalWidth") > 0
    for link in set(page.eval_on_selector_all("a[href]", "all => all.map(a => a.href)")):
        if link.startswith(site):
            address, anchor = urldefrag(link)
            target = SITE / unquote(address.removeprefix(f"{site}/"))
            assert target.is_file(), link
            assert not anchor or f'id="{anchor}"' in target.read_text("utf-8"), link
    for theme in ("light", "dark"):
        page.evaluate("theme => document.documentElement.dataset.theme = theme", theme)
        assert page.evaluate(LEAST_CONTRAST) > 4.5, theme
    page.set_viewport_size({"width": 375, "height": 700})
    page.wait_for_function("document.documentElement.scrollWidth <= 375", timeout=5000)


def test_search_finds_the_connectogram(page, site):
    page.goto(f"{site}/search.html?q=connectogram")
    expect(page.locator("#search-results a[href*='08_anatomy']").first).to_be_visible(
        timeout=30_000
    )


def test_the_interactive_figure_switches_and_shows_recorded_values(page, site):
    page.goto(f"{site}/notebooks/05_forward_selection.html")
    figure = page.frame_locator("article iframe")
    point = figure.locator(".scatterlayer .trace").first.locator(".point").first
    page.locator("article iframe").scroll_into_view_if_needed()
    nested_height = point.bounding_box()["y"]
    figure.locator(".updatemenu-button", has_text="published").click()
    figure.locator("#figure").evaluate("plot => Plotly.redraw(plot)")
    assert point.bounding_box()["y"] < nested_height
    point.hover(force=True)
    accuracy = pick(Record(RECORD)["sweep"], protocol="published", classifier="LR", n_features=10)[
        "accuracy"
    ]
    expect(figure.locator(".hovertext")).to_contain_text(f"published {accuracy:.3f}")


def test_the_brain_is_drawn_in_three_dimensions(page, site, tmp_path):
    page.goto(f"{site}/notebooks/08_anatomy.html")
    expect(page.frame_locator("article iframe").locator("canvas").first).to_be_visible(
        timeout=60_000
    )
    page.locator("article iframe").screenshot(path=tmp_path / "view.png")
    red, _, blue = imread(tmp_path / "view.png")[..., :3].transpose(2, 0, 1)
    assert (red - blue > 0.5).sum() > 200 and (blue - red > 0.5).sum() > 200  # edges of both signs


def test_brainnet_downloads(page, site):
    page.goto(f"{site}/notebooks/08_anatomy.html")
    nodes, edges = (
        base64.b64decode(page.get_attribute(f"a[download$='{suffix}']", "href").split(",")[1])
        .decode()
        .splitlines()
        for suffix in (".node", ".edge")
    )
    matrix = np.loadtxt(edges)
    assert matrix.shape == (90, 90) and matrix.sum() == 100 and np.array_equal(matrix, matrix.T)
    assert [len(row.split()) for row in nodes] == [6] * 90


@pytest.fixture
def lab(tmp_path):
    """JupyterLab as postBuild sets it up, on a copy of the chapters."""
    for folder in ("notebooks", "results"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns(".*"))
    env = os.environ | {
        "HOME": str(tmp_path),
        "JUPYTER_CONFIG_DIR": str(tmp_path / ".jupyter"),
        "JUPYTER_TOKEN": secrets.token_hex(),
    }
    (viewer,) = re.findall("^jupytext-config .*", (ROOT / "postBuild").read_text(), re.MULTILINE)
    subprocess.run(viewer.split(), env=env, check=True)
    offline = [
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [
        "jupyter-lab",
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        f"--port={port}",
        *offline,
    ]
    with subprocess.Popen(command, cwd=tmp_path, env=env) as server:
        try:
            for _ in range(600):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/lab/tree/{{}}?token={env['JUPYTER_TOKEN']}"
        finally:
            server.terminate()


def test_a_chapter_opens_as_a_notebook_and_runs_in_jupyterlab(page, lab):
    page.set_viewport_size({"width": 1280, "height": 8000})  # Lab draws only the cells in view
    page.goto(lab.format("notebooks/03_teacher.py"))
    expect(page.locator(".jp-Notebook-ExecutionIndicator[data-status=idle]")).to_be_visible(
        timeout=90_000
    )
    page.wait_for_timeout(3000)
    last_output = page.locator(".jp-OutputArea-output", has_text="Training seed")
    # Lab sometimes drops a run that starts while its kernel is still connecting.
    for _ in range(4):
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.get_by_role("menuitem", name="Run All Cells", exact=True).click()
        with suppress(AssertionError):
            expect(last_output).to_be_visible(timeout=60_000)
            break
        page.reload()
        page.wait_for_timeout(10_000)
    expect(last_output).to_be_visible()
    assert page.locator(".jp-OutputArea-output img").count() == 4
