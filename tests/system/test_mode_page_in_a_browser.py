"""The page of `mode explain` as Chromium lays it out: on a laptop, on a phone and on paper."""

import subprocess
from pathlib import Path

import pytest
from support.browser import chromium
from support.commands import run

LAPTOP, PHONE, PAPER = 1200, 400, 720
HOSTILE = "<script>window.ran=1</script>"
HOSTILE_FILE = "<img src=x onerror='window.ran=1'>" + "w" * 100 + ".py"
IGE = Path(__file__).parents[2] / "examples" / "ige.py"
RIGHT = "it.getBoundingClientRect().right"


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    (folder / HOSTILE_FILE).write_text(
        "from counterchain import BlockMode\n"
        "step = lambda cipher, n, block: (n + 2**64, block ^ cipher.encrypt(n.double()))\n"
        f"MODE = BlockMode({HOSTILE!r}, step, step, stream=True)\n"
    )
    modes = {"cc": "cc", "ccm": "ccm", "ige": IGE, "hostile": HOSTILE_FILE}
    for name, mode in modes.items():
        run("mode", "explain", mode, "-o", f"{name}.html", cwd=folder)
    return {name: folder / f"{name}.html" for name in modes}


@pytest.fixture(params=["cc", "ccm", "ige", "hostile"])
def page(request, pages):
    return pages[request.param]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as browser:
        yield browser


def test_it_loads_nothing_else_and_its_pictures_decode(browser, page):
    browser.open(page, LAPTOP)
    asked = [it["params"] for it in browser.events if it["method"] == "Network.requestWillBeSent"]
    urls = [it["request"]["url"] for it in asked]
    assert [url for url in urls if not url.startswith("data:")] == [page.as_uri()]
    assert set(browser.each("img", "it.complete && it.naturalWidth")) == {96}


@pytest.mark.parametrize("width", [LAPTOP, PHONE])
def test_it_fits_and_can_be_read(browser, page, width):
    browser.open(page, width)
    assert browser.value("document.documentElement.scrollWidth") <= width
    assert max(browser.each("svg, img, table, dd, pre", RIGHT)) <= width
    assert min(browser.each("p, td, li, dt", "parseFloat(getComputedStyle(it).fontSize)")) >= 12
    scales = browser.each("svg", "it.getBoundingClientRect().width / it.viewBox.baseVal.width")
    assert min(filter(None, scales)) > 0.7
    shown = "[...it.querySelectorAll('svg')].filter(svg => svg.checkVisibility()).length"
    assert set(browser.each(".diagram", shown)) == {1}


def test_each_label_is_inside_its_box(browser, page):
    browser.open(page, LAPTOP)
    room = "it.previousElementSibling.getBBox().width - it.getBBox().width"
    assert min(browser.each("svg:not(.narrow) text", room)) > 2


def test_a_hostile_name_stays_text(browser, pages):
    browser.open(pages["hostile"], LAPTOP)
    assert browser.each("h1, title", "it.textContent") == [HOSTILE, HOSTILE]
    assert browser.each("header code", "it.textContent") == [HOSTILE_FILE]
    assert browser.each("script, [onerror]", "it.tagName") == []
    assert browser.value("window.ran") is None


def test_it_prints(browser, pages, tmp_path):
    browser.open(pages["cc"], PAPER, media="print")
    assert max(browser.each("svg, img, table, dd, pre", RIGHT)) <= PAPER
    (tmp_path / "cc.pdf").write_bytes(browser.pdf())
    text = subprocess.check_output(["pdftotext", tmp_path / "cc.pdf", "-"], text=True)
    assert "How the MAC is made" in text.split("\f")[0]
    assert "The MAC misses it" in text
