import shutil
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from syncline import formats
from syncline.audio import wav_bytes
from syncline.result import Alignment, Line, Sound, Span, Word


def make_line(text, *times, speaker=None):
    """A time is (start, end), with an optional confidence, or None for an unspoken word."""
    words, offset = [], 0
    for token, time in zip(text.split(), times, strict=True):
        offset = text.index(token, offset) + len(token)
        word = Word(token, None, None, 0.0, "unspoken", (offset - len(token), offset))
        if time:
            start, end, confidence = (*time, 0.9)[:3]
            cuts = np.linspace(start, end, 4).round(3).tolist()
            phones = tuple(Sound(*each) for each in zip(["K", "AE", "T"], cuts, cuts[1:], strict=False))
            word = replace(word, start=start, end=end, confidence=confidence, status="aligned", phones=phones)
        words.append(word)
    timed = [word for word in words if word.start is not None]
    if not timed:
        return Line(text, None, None, 0.0, "unspoken", tuple(words), speaker)
    return Line(text, timed[0].start, timed[-1].end, 0.9, "aligned", tuple(words), speaker)


@pytest.fixture
def line():
    return make_line


@pytest.fixture
def alignment(tmp_path):
    samples = np.zeros(8 * 16000)
    samples[8000:40000] = 0.3 * np.sin(np.arange(32000) / 5)
    path = tmp_path / "my talk #1.wav"
    path.write_bytes(wav_bytes(samples, 16000))
    lines = (
        make_line("One two, three.", (0.5, 1.0), (1.0, 1.6, 0.2), (2.0, 2.5)),
        make_line("Never said", None, None),
        make_line("four  five", (5.0, 5.6), (5.6, 6.5, 0.3)),
    )
    return Alignment(lines, 8.0, str(path), "en", ("builtin",), (Span(3.0, 4.5),))


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    playwright, name = pytest.importorskip("playwright.sync_api"), request.param
    executable = shutil.which(name) or shutil.which(f"{name}-esr") or pytest.skip(f"needs {name}")
    # This channel drives Mozilla's own build.
    firefox = {"channel": "moz-firefox", "firefox_user_prefs": {"media.cubeb.force_mock_context": True}}
    with playwright.sync_playwright() as driver:
        browser = getattr(driver, name).launch(
            executable_path=executable, **(firefox if name == "firefox" else {})
        )
        yield browser
        browser.close()


WIDTH = 1200
WORD_Y = 205


class Reviewer:
    """Uses the page with mouse and keys alone. The whole of an 8-second recording is in sight."""

    def __init__(self, page, folder):
        self.page, self.folder = page, folder

    def open(self, alignment):
        alignment.save(self.folder / "review.html")
        self.page.goto((self.folder / "review.html").as_uri())
        self.until("document.body.ariaBusy === 'false'")
        self.press("0")
        return self.page

    def reload(self):
        self.until("isKept")
        self.page.reload()
        self.until("document.body.ariaBusy === 'false'")

    def until(self, condition):
        # The page's policy forbids the eval that wait_for_function needs.
        for _ in range(1000):
            if self.page.evaluate(
                f"() => {{ const audio = document.querySelector('audio'); return {condition} }}"
            ):
                return
            self.page.wait_for_timeout(10)
        pytest.fail(f"Never true: {condition}")

    def point(self, time, y):
        box = self.page.locator("#timeline").bounding_box()
        return round(time / 8 * box["width"]), round(box["y"] + y)

    def drag(self, start, end, y=WORD_Y, release=True):
        self.page.mouse.move(*self.point(start, y))
        self.page.mouse.down()
        self.page.mouse.move(*self.point(end, y), steps=2)
        if release:
            self.page.mouse.up()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        return self.page.locator("#text").input_value() or self.page.locator("#text").get_attribute(
            "placeholder"
        )

    def click(self, text):
        self.page.locator("main").get_by_text(text, exact=True).click()

    def type(self, text):
        self.press("F2", "Backspace", *text, "Enter")

    def download(self):
        if self.page.context.browser.browser_type.name == "chromium":
            with self.page.expect_download() as download:
                self.press("Control+s")
            return download.value.suggested_filename, download.value.path().read_text("utf-8")
        # Playwright is not told of Firefox's downloads.
        self.page.evaluate("""() => {
            URL.createObjectURL = (blob) => ((window.blob = blob), "");
            HTMLAnchorElement.prototype.click = function () { window.fileName = this.download } }""")
        self.press("Control+s")
        return self.page.evaluate("async () => [fileName, await blob.text()]")

    def save(self):
        name, content = self.download()
        assert name == "review.corrected.json"
        (path := self.folder / name).write_text(content, "utf-8")
        result = formats.load(path)
        for line in result.lines:
            timed = [word for word in line.words if word.start is not None]
            assert not timed or (line.start, line.end) == (timed[0].start, timed[-1].end)
            for word in (word for word in timed if word.phones):
                assert (word.phones[0].start, word.phones[-1].end) == (word.start, word.end)
                assert all(phone.start < phone.end for phone in word.phones)
                assert all(a.end <= b.start for a, b in pairwise(word.phones))
        return result


@pytest.fixture
def user(browser, tmp_path):
    page = browser.new_page(viewport={"width": WIDTH, "height": 700})
    page.set_default_timeout(15_000)
    problems = []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("request", lambda request: request.url.startswith("http") and problems.append(request.url))
    yield Reviewer(page, tmp_path)
    page.close()
    assert not problems
