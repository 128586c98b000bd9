import json

import pytest
from playwright.sync_api import sync_playwright

from support import keys
from support.history import fault, pairs, scripted, write_history
from support.panel import finding, no_go
from support.reports import HOSTILE
from support.tools import need

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
NAME = "<img src=x>검토자" + "w" * 60


def test_the_page_plots_the_rates_fits_a_phone_and_keeps_text_as_text(project, panel, calibrate):
    program, file = need("chromium"), project.root.parent / "page.html"
    said = f"<script>alert(1)</script> \u202e {keys.github_token()}"
    write_history(project, [(f"{subject} {said}", files) for subject, files in pairs(4)])
    scripted(panel, "openai", map(fault, range(3)))
    panel.says("google", no_go(finding("return size", "", HOSTILE)))
    command = json.dumps([str(panel.folder / "google/run")])
    panel.settings = f'[[reviewers]]\nname = "{NAME}"\ncommand = {command}\n'
    del panel.seats["google"]

    assert str(file) in calibrate("--yes", "--html", file).stdout

    assert keys.github_token() not in file.read_text() and "\u202e" not in file.read_text()
    with sync_playwright() as playwright:
        browser, seen = playwright.chromium.launch(executable_path=program, args=QUIET), []
        page = browser.new_context(offline=True).new_page()
        page.on("request", lambda request: seen.append(request.url))
        page.on("console", lambda message: seen.append(message.text))
        page.goto(file.as_uri())
        page.locator("details").evaluate_all("all => all.forEach(e => e.open = true)")
        assert seen == [file.as_uri()] and page.locator("script, img, a").count() == 0
        assert "한국어 문장도" in page.inner_text("#cases") and NAME in page.inner_text("#plot")
        for width, scheme in ((375, "dark"), (920, "light")):
            page.set_viewport_size({"width": width, "height": 700})
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate("document.documentElement.scrollWidth") == width
            red = page.evaluate("+getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
            assert (red < 50) == (scheme == "dark")
            axis, dot = (page.locator(part).first.bounding_box() for part in ("svg", "circle"))
            along = (dot["x"] + dot["width"] / 2 - axis["x"]) / axis["width"]
            assert along == pytest.approx(0.75, abs=0.01)
