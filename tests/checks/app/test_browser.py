"""What the client makes of real pages in a real Chromium."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from sayso.checks.app.browser.client import Browser
from sayso.checks.app.browser.locate import find_browser
from sayso.checks.app.model import BrowserGone, ProblemKind
from support.tools import need

PAGE = "<!doctype html><title>Shop</title><h1>Shop</h1>"
# The browser is told to resolve no name but localhost.
OUTSIDE = "https://outside.example.invalid"


class Site(BaseHTTPRequestHandler):
    """Serves a folder. "/status/N" answers with N, and "/drop" not at all."""

    def do_GET(self):
        if self.path == "/drop":
            return
        file = self.server.folder / (self.path[1:] or "index.html")
        status = 200 if file.is_file() else 404
        self.send_response(int(self.path[8:]) if self.path.startswith("/status/") else status)
        self.send_header("Content-Type", "text/javascript" if file.suffix == ".js" else "text/html")
        self.end_headers()
        self.wfile.write(file.read_bytes() if file.is_file() else b"Nothing here")

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    profile = tmp_path_factory.mktemp("browser")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(profile))
        started = Browser(need("chromium"), profile)
    yield started
    started.close()


@pytest.fixture
def visit(browser, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Site)
    server.folder = tmp_path
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def open_page(html, script="", *, path="/", headers=(), timeout=120):
        (tmp_path / "index.html").write_text(html + "<script src=app.js></script>" * bool(script))
        (tmp_path / "app.js").write_text(script)
        url, picture = f"http://127.0.0.1:{server.server_port}{path}", tmp_path / "page.png"
        return browser.open(
            url, root=tmp_path, headers=dict(headers), screenshot=picture, timeout=timeout
        )

    yield open_page
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize(
    ("script", "kinds"),
    [
        ("alert('Hello'); debugger; setInterval(() => {}, 10);", []),
        ("Promise.reject(new Error('late'));", ["exception"]),
        ("setTimeout(() => missing(), 100);", ["exception"]),
        ("function (", ["exception"]),
        ("console.error(new Error('logged'));", ["console"]),
        ("function handleError(e) { console.error(e); } handleError(new Error('x'));", ["console"]),
        ("throw new DOMException('no gesture', 'NotAllowedError');", ["console"]),
        ("fetch('/status/500');", ["server"]),
        ("import('/gone.js').catch(() => {});", ["script"]),
    ],
)
def test_each_way_in_which_a_script_fails_has_its_kind(visit, script, kinds):
    seen = visit(PAGE, script)

    assert [problem.kind for problem in seen.problems] == kinds
    assert (seen.status, seen.timed_out) == (200, False)


@pytest.mark.parametrize("path", ["/status/500", "/drop"])
def test_a_page_that_the_server_fails_to_give_is_the_servers_error(visit, path):
    assert [problem.kind for problem in visit(PAGE, path=path).problems] == [ProblemKind.SERVER]


def test_an_error_has_its_line_in_a_script_and_in_the_page(visit):
    seen = visit(f"{PAGE}\n<script>\n\nnull.inline;\n</script>", "\nnull.inFile;")

    assert [each.frames[0] for each in seen.problems] == [("index.html", 4), ("app.js", 2)]


def test_an_error_says_whether_a_refused_call_came_first(visit):
    script = f"fetch('{OUTSIDE}/a').catch(() => null.second); null.first;"

    seen = visit(f"{PAGE}<img src='{OUTSIDE}/logo.png'>", script)

    assert [problem.before_refusals for problem in seen.problems] == [True, False]
    assert seen.refused == (f"{OUTSIDE}/a",)


def test_a_page_gives_its_lines_links_and_picture(visit, tmp_path):
    script = "function onClick() {\n  console.log('never');\n}\nconsole.log('always');\n"

    seen = visit(f"{PAGE}<a href=/cart>Cart</a><input type=password>", script)

    assert 4 in seen.ran["app.js"]
    assert 2 in set(seen.idle["app.js"]) - set(seen.ran["app.js"])
    assert seen.links == (f"{seen.url}cart",)
    assert (seen.asks_password, seen.blank) == (True, False)
    assert (tmp_path / "page.png").read_bytes().startswith(b"\x89PNG")


def test_a_login_reaches_its_own_page_and_not_the_next(visit):
    script = "if (document.cookie) throw new Error(document.cookie);"

    logged_in = visit(PAGE, script, headers={"Cookie": "session=abc"})

    assert [problem.message for problem in logged_in.problems] == ["Error: session=abc"]
    assert not visit(PAGE, script).problems


def test_a_page_that_never_ends_does_not_hold_up_the_next(visit):
    assert visit(PAGE, "for (;;);", timeout=0.5).timed_out
    assert not visit(PAGE).timed_out


def test_a_program_that_is_no_browser_is_given_up(tmp_path):
    with pytest.raises(BrowserGone):
        Browser(need("false"), tmp_path)


def test_a_snap_is_not_chosen(tmp_path):
    (launcher := tmp_path / "chromium").write_text("#!/bin/sh\nexec /snap/bin/chromium\n")
    launcher.chmod(0o755)

    assert find_browser(str(launcher)) is None
