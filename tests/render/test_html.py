import json

import pytest
from msgspec.structs import replace
from playwright.sync_api import sync_playwright

from sayso.git import Repository, read_change
from sayso.record.reports import Record
from sayso.record.screenshots import keep_screenshot
from sayso.render.html import render_html
from sayso.render.markdown import render_markdown
from sayso.render.sarif import render_sarif
from sayso.report import RouteResult, RouteStatus
from support import keys
from support.reports import HOSTILE, a_finding, a_report, hostile_report
from support.tools import need

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
OLD = "".join(f"value_{n} = {n}\n" for n in range(1, 41))


@pytest.fixture(scope="module")
def browser():
    program = need("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a page, and holds that it asked for nothing more and drew no complaint."""
    seen, context = [], browser.new_context(offline=True)

    def open_page(html, width=375, scheme="light"):
        (tmp_path / "report.html").write_text(html, encoding="utf-8")
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 700})
        page.emulate_media(color_scheme=scheme)
        page.on("request", lambda request: seen.append(request.url))
        page.on("console", lambda message: seen.append(message.text))
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield open_page
    context.close()
    assert set(seen) == {(tmp_path / "report.html").as_uri()}


def page_of(project, report):
    repository = Repository.find(project.root)
    change = read_change(repository, "HEAD")
    return render_html(replace(report, base=change.base.id, head=change.head.id), repository)


def test_hostile_text_stays_text_and_fits_a_phone(project, opened):
    project.commit()
    project.write({"<img src=x>.html": HOSTILE.encode(), "w" * 200: "가" * 900})
    page = opened(page_of(project, hostile_report()))
    assert page.locator("script, img, body style, a:not([href^='#'])").count() == 0
    for part in ("header", "#checks", "#findings", "#reviewers", "#change", "#not-checked"):
        said = page.inner_text(part)
        assert '<script>document.title="owned"</script>' in said and "한국어 문장도" in said
        assert "\\u202e" in said and "\u202e" not in said
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    clipped = "[...document.querySelectorAll('.card')].filter(e => e.scrollWidth > e.clientWidth)"
    assert page.evaluate(f"{clipped}.length") == 0


def test_a_changed_page_stands_beside_its_old_self(project, browser, opened):
    project.commit()
    record, tab = Record.of(Repository.find(project.root)).folder, browser.new_page()

    def picture(width):
        tab.set_viewport_size({"width": width, "height": 100})
        return keep_screenshot(record, tab.screenshot())

    usual = {"app": "Vite", "status": RouteStatus.WORKED, "changed": True}
    routes = (
        RouteResult(route="/", screenshot_before=picture(200), screenshot=picture(300), **usual),
        RouteResult(route="/pruned", screenshot=str(record / "screenshots" / "gone.png"), **usual),
    )
    project.write({"a.txt": "a"})
    page = opened(page_of(project, a_report(routes=routes)), 1100)
    images = page.locator("#pages img").all()
    assert [image.evaluate("e => e.naturalWidth") for image in images] == [200, 300]
    before, after = (image.bounding_box() for image in images)
    assert before["y"] == after["y"] and before["x"] + before["width"] < after["x"]
    assert "/pruned" in page.inner_text("#routes")


def test_the_verdict_leads_and_split_reviewers_stand_side_by_side(opened):
    html = render_html(hostile_report("plain"), None)
    light, dark = opened(html, 1100), opened(html, 1100, "dark")
    assert light.inner_text("body").split()[:2] == ["✗", "FAIL"]
    one, other = (card.bounding_box() for card in light.locator(".reviewer").all())
    assert one["y"] == other["y"] and one["x"] + one["width"] < other["x"]
    assert "Rejected by plain, where sayso said needs-human" in light.inner_text("header")
    assert "2 requests, 2,400 tokens, $0.42" in light.inner_text("footer")
    red = "+getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]"
    assert light.evaluate(red) > 200 > 50 > dark.evaluate(red)


def test_a_finding_stands_under_its_line_even_far_from_any_edit(project, opened):
    project.commit({"cart.py": OLD, "other.py": OLD})
    project.edit("cart.py", "value_2 = 2\n", "value_2 = 0\nextra = 1\n")
    findings = (a_finding(), a_finding(line=31), a_finding(path="other.py", line=9))
    page = opened(page_of(project, a_report(findings=findings)))
    above = "all => all.map(e => e.previousElementSibling.lastChild.textContent)"
    lines = page.locator(".remark").evaluate_all(above)
    assert lines == ["value_2 = 0", "value_30 = 30", "value_9 = 9"]
    assert "value_15" not in page.inner_text("#change")


def test_no_secret_reaches_the_page(project):
    project.commit({".env": "DB=hunter-two\n", "old.py": f"KEY = '{keys.github_token()}'\n"})
    project.write({".env": None, "notes.txt": "DB=hunter-two\n", "prod.env": "A=hunter-three\n"})
    project.write({"old.py": keys.private_key(), "odd.py": "x = 'hunter-four'\n"})
    html = page_of(project, a_report(findings=(a_finding(source="secrets", path="odd.py"),)))
    assert "hunter" not in html and html.count("Withheld") == 3
    assert keys.github_token()[4:20] not in html and keys.private_key().split("\n")[2] not in html


def test_a_huge_change_is_cut_and_keeps_its_findings(project):
    project.commit()
    project.write({f"f{n}.txt": "line\n" * 2000 for n in range(20)} | {"a.bin": b"\0\1"})
    html = page_of(project, a_report(findings=(a_finding(path="f9.txt", line=1900),)))
    assert len(html) < 1_000_000 and 'id="line-1"' in html and "Not shown: binary" in html
    assert "Lines that do not fit" in html and "Files that do not fit" in html


def test_without_its_trees_a_report_still_shows(project):
    repository = Repository.find(project.root)
    gone = render_html(a_report(base="1" * 40, head="2" * 40, findings=(a_finding(),)), repository)
    assert "It broke." in gone and "The diff cannot be shown" in gone
    artifact = render_html(a_report(head="3" * 24, findings=(a_finding(),)), repository)
    assert "It broke." in artifact and "The change" not in artifact


def test_findings_with_no_place_show_in_every_form(project):
    findings = (a_finding(path=None, line=None), a_finding(line=None), a_finding(path=None))
    for trees in ({}, {"head": "an artifact's key"}):
        report = a_report(findings=findings, **trees)
        page = render_html(report, Repository.find(project.root))
        for form in (page, render_markdown(report), render_sarif(report)):
            assert form.count("It broke.") == 3 and "None" not in form


def test_show_prints_each_format(project):
    Record.of(Repository.find(project.root)).save(a_report(findings=(a_finding(),)))
    starts = {"html": "<!doctype html>", "markdown": "## sayso: FAIL", "sarif": '{\n  "$schema"'}
    for form, start in starts.items():
        assert project.sayso("show", "7c1e", "--format", form).stdout.startswith(start)
    assert json.loads(project.sayso("show", "--format", "json").stdout)["verdict"] == "fail"
    assert project.sayso("show", "--json", "--format", "html").code == 2
