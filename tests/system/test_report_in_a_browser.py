"""The report as Chromium lays it out: on a laptop, on a phone and on paper."""

import shutil
import subprocess

import pytest
from support.browser import chromium
from support.commands import run
from support.vectors import FIXTURES

LAPTOP, PHONE = (1280, 800), (400, 800)
BOTTOM = "it.getBoundingClientRect().bottom"


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    results = shutil.copytree(FIXTURES / "results-v2", tmp_path_factory.mktemp("a") / "results")
    run("experiment", "report", results)
    return results / "report.html"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as browser:
        yield browser


def test_the_conclusion_is_on_the_first_screen(browser, page):
    browser.open(page, *LAPTOP)
    assert "MAC" in browser.each(".alarm", "it.innerText")[0]
    assert "Fig. 5" in browser.each(".conclusion img", "it.alt")[0]
    assert browser.each(".ledger h3", "it.textContent")[:2] == ["What holds", "What does not"]
    for part in ".alarm", ".ledger li", ".conclusion img":
        assert 0 < max(browser.each(part, BOTTOM)) <= LAPTOP[1], part


def test_every_verdict_links_to_evidence_that_is_there(browser, page):
    browser.open(page, *LAPTOP)
    assert all(browser.each(".verdicts .verdict:not(.not_testable)", "!!it.closest('a')"))
    for link in set(browser.each("a", "it.getAttribute('href')")):
        if link.startswith("#"):
            assert browser.value(f"!!document.getElementById({link[1:]!r})"), link
        else:
            assert (page.parent / link).is_file(), link


def test_it_loads_nothing_else(browser, page):
    browser.open(page, *LAPTOP)
    asked = [it["params"] for it in browser.events if it["method"] == "Network.requestWillBeSent"]
    urls = [it["request"]["url"] for it in asked]
    assert [url for url in urls if not url.startswith("data:")] == [page.as_uri()]


def test_it_fits_a_phone(browser, page):
    browser.open(page, *PHONE)
    assert browser.value("document.documentElement.scrollWidth") <= PHONE[0]
    assert browser.each(".alarm", BOTTOM)[0] <= PHONE[1]
    assert min(browser.each("p, td, li", "parseFloat(getComputedStyle(it).fontSize)")) >= 12
    # A plot that was drawn for a page and then shrunk could not be read.
    assert min(browser.each("img", "it.width / it.naturalWidth")) > 0.8


def test_it_prints(browser, page, tmp_path):
    browser.open(page, 720, media="print")
    assert max(browser.each("table, img", "it.getBoundingClientRect().right")) <= 720
    (tmp_path / "report.pdf").write_bytes(browser.pdf())
    text = subprocess.check_output(["pdftotext", tmp_path / "report.pdf", "-"], text=True)
    first_page = " ".join(text.split("\f")[0].split()).lower()
    assert all(words in first_page for words in ("what holds", "what does not", "mac", "fig. 5"))
