"""Both reports in the Chromium on PATH: on a phone, on a projector and on paper."""

import pytest

import contextbath
from tests.browser import CHROMIUM, needs_chromium, playwright
from tests.workbench.billed import TASK, forget, replayed, write_log

pytestmark = needs_chromium
# A4 less the page's margins, in CSS pixels.
PAPER = 680
# Whatever reaches past the window, or holds more than it shows.
CUT_OFF = """() => [...document.querySelectorAll("body *")].filter(one => {
    const isClipped = getComputedStyle(one).overflowY != "visible" && one.scrollHeight > one.clientHeight + 1;
    const isTooWide = one.clientWidth && one.scrollWidth > one.clientWidth + 1;
    return isClipped || isTooWide || one.getBoundingClientRect().right > innerWidth;
}).map(one => one.outerHTML.slice(0, 80))"""
SMALLEST_TEXT = """() => Math.min(
    ...[...document.querySelectorAll("body *")].map(one => parseFloat(getComputedStyle(one).fontSize)))"""
CHART_SCALES = (
    """() => [...document.images].filter(one => one.offsetWidth).map(one => one.offsetWidth / one.naturalWidth)"""
)


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module", params=["bill", "scores"])
def report(request, tmp_path_factory, evaluation):
    folder = tmp_path_factory.mktemp("report")
    if request.param == "scores":
        return contextbath.report(evaluation, folder / "r.html", prices=contextbath.Prices(3, 0.3))
    logs = [
        write_log(folder / f"{'long_name_' * 9}{steps}.jsonl", steps, task=f"{TASK} {'y' * 300}") for steps in (20, 30)
    ]
    simulation = replayed(
        logs, {"talk": "talk", "a_long_name_" * 6: forget}, [4000, 8000, 12_000], [500, 1000, 2000], None
    )
    return contextbath.report(simulation, folder / "r.html", note="A note on the data. " * 5)


def opened(browser, report, width, height):
    page, requests = browser.new_page(viewport={"width": width, "height": height}), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
    return page


@pytest.mark.parametrize(
    ("width", "height", "smallest"), [(390, 844, 13), (1024, 768, 13), (1280, 720, 15), (1920, 1080, 22)]
)
def test_the_answer_fills_one_screen_and_nothing_scrolls_sideways(browser, report, width, height, smallest):
    page = opened(browser, report, width, height)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.evaluate(CUT_OFF) == []
    assert page.evaluate("document.querySelector('header').getBoundingClientRect().bottom") <= height
    assert page.evaluate(SMALLEST_TEXT) >= smallest
    assert min(page.evaluate(CHART_SCALES)) > 0.75


def test_it_prints_with_nothing_cut_off(browser, report):
    page = opened(browser, report, PAPER, 1000)
    on_screen = page.inner_text("body").split()
    page.emulate_media(media="print")
    assert page.evaluate(CUT_OFF) == []
    assert set(on_screen) <= set(page.inner_text("body").split())
    assert (
        page.evaluate("Math.max(...[...document.querySelectorAll('img, tr, .card')].map(e => e.offsetHeight))") < 1000
    )
    assert 2 <= page.pdf(format="A4").count(b"/Type /Page\n") <= 8
