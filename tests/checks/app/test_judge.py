"""What becomes of a route, from what the two trees showed."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.checks.app import errors, judge
from sayso.checks.app.driver import patterns
from sayso.checks.app.driver.choice import choose
from sayso.checks.app.driver.messages import AppEdits, Attempt, Sighting, Target
from sayso.checks.app.errors import TreeFiles
from sayso.checks.app.judge import Before, Judge
from sayso.checks.app.lines_ran import ran_and_idle
from sayso.checks.app.model import Excuse, Problem, ProblemKind, Route, Visit

SOURCES = TreeFiles("/snapshot", "", {"app.py", "server.js", "src/cart.ts"})
JUDGE = Judge(
    SOURCES, SOURCES, {"server.js": {7: "cart.total;", 8: "db.find();"}}, lambda name: name == "pg"
)
SLIP = "TypeError: total is not a function"
NO_VALUE = "TypeError: Cannot read properties of undefined (reading 'total')"


def answered(status=200, url="/cart", **visit):
    return Sighting(visit=Visit(status=status, url=url, **visit))


def failed(message, at="server.js:3", status=500, **sighting):
    text = f"{message}\n    at handle (/snapshot/{at}:9)"
    problem = Problem(ProblemKind.SERVER, f"HTTP {status}", text=text)
    return Sighting(visit=Visit(status=status, problems=(problem,)), **sighting)


def judged(first, before, second=None, **target):
    attempt = Attempt(Target(Route("/cart"), "/cart", **target), first, second or first)
    judgement = JUDGE.route(attempt, before)
    return judgement.cause or judgement.status


WORKED, NEW, UNSEEN = Before(answered()), Before(answered(404), is_new=True), Before()
NO_ROW = Excuse(SLIP, "data", "No row.", only_if_new=True)


@pytest.mark.parametrize(
    ("head", "base", "outcome"),
    [
        (answered(), UNSEEN, "worked"),
        (answered(url="/basket"), UNSEEN, "worked"),
        (answered(url="/login?next=/cart"), UNSEEN, "login"),
        (answered(url="/", asks_password=True), UNSEEN, "login"),
        (answered(403), UNSEEN, "login"),
        (answered(404), WORKED, "data"),
        (answered(None, timed_out=True), WORKED, "time"),
        (Sighting(visit=Visit(timed_out=True), refused=("db:5432",)), WORKED, "service"),
        (failed(SLIP), WORKED, "broken"),
        (failed(SLIP), NEW, "broken"),
        (failed(SLIP), Before(failed(SLIP, "server.js:30")), "broken-before"),
        (
            failed("Error: order 12 is odd"),
            Before(failed("Error: order 7 is odd")),
            "broken-before",
        ),
        (failed(SLIP), Before(failed("Error: another")), "broken-before"),
        (failed(SLIP), UNSEEN, "unclear"),
        (failed(SLIP, "server.js:7"), UNSEEN, "broken"),
        (failed("Error: odd", "node_modules/a/a.js:1"), NEW, "unclear"),
        (failed("Error: not implemented"), NEW, "unclear"),
        (failed("Error: closed for now", status=503), NEW, "unclear"),
        (failed("Error: connect ECONNREFUSED 127.0.0.1:5432"), WORKED, "service"),
        (failed("Error: SHOP_REGION must be set"), WORKED, "service"),
        (
            failed("TypeError: Cannot read properties of undefined (reading 'A_B')"),
            WORKED,
            "broken",
        ),
        (failed("Error: Missing API key"), WORKED, "service"),
        (failed("Error: Cannot find module 'pg'"), WORKED, "service"),
        (failed("Error: Cannot find module './gone'"), WORKED, "broken"),
        (failed(NO_VALUE, refused_earlier=("db:5432",)), WORKED, "service"),
        (failed(NO_VALUE, "server.js:7", refused_earlier=("db:5432",)), WORKED, "broken"),
        (failed(NO_VALUE, "server.js:8", refused_earlier=("db:5432",)), WORKED, "service"),
        (failed(SLIP, refused_earlier=("db:5432",)), WORKED, "broken"),
        (failed("ReferenceError: x is not defined", refused=("db:5432",)), WORKED, "broken"),
        (failed(SLIP, excuses=(NO_ROW,)), NEW, "data"),
        (failed(SLIP, excuses=(NO_ROW,)), WORKED, "broken"),
    ],
)
def test_a_route_is_blamed_only_on_evidence(head, base, outcome):
    assert judged(head, base) == outcome


CDN, API = "https://cdn.example.invalid/slick.min.js", "https://api.example.invalid/cart"


def opened(message="", *refused, line=3, first=True, **visit):
    """`first` says that the error came before any call was refused."""
    problem = Problem(ProblemKind.EXCEPTION, message, (("server.js", line),), "", first)
    return answered(problems=(problem,) * bool(message), refused=refused, in_browser=True, **visit)


@pytest.mark.parametrize(
    ("head", "base", "outcome"),
    [
        (opened(NO_VALUE, API), opened(), "broken"),
        (opened(NO_VALUE, API, first=False), opened(), "service"),
        (opened(NO_VALUE), opened("TypeError: Failed to fetch", API, first=False), "broken"),
        (opened(NO_VALUE, CDN), opened(), "service"),
        (opened(NO_VALUE, CDN), opened("", CDN), "broken"),
        (opened(NO_VALUE, "https://www.googletagmanager.com/gtag/js"), opened(), "broken"),
        (opened("TypeError: $(...).slick is not a function", CDN), opened("", CDN), "service"),
        (opened(SLIP, CDN, line=7), opened("ReferenceError: Slick is not defined", CDN), "broken"),
    ],
)
def test_a_refusal_excuses_only_the_errors_of_a_page_that_it_can_explain(head, base, outcome):
    assert judged(head, Before(base)) == outcome


NO_JSON, NO_SLICK = (
    "SyntaxError: Unexpected end of JSON input",
    "ReferenceError: Slick is not defined",
)


@pytest.mark.parametrize(
    ("head", "outcome"),
    [
        (opened(NO_JSON), "broken"),
        (opened(NO_JSON, first=False), "broken"),
        (opened(NO_JSON, API), "broken"),
        (opened(NO_JSON, API, first=False), "service"),
        (opened(NO_JSON, got_no_json=True), "service"),
    ],
)
def test_text_that_does_not_parse_is_put_down_to_a_call_only_if_one_went_wrong(head, outcome):
    assert judged(head, Before(opened("", API))) == outcome


@pytest.mark.parametrize(
    ("head", "base", "outcome"),
    [
        (opened(NO_SLICK, CDN), opened(NO_SLICK, CDN), "worked"),
        (opened(NO_SLICK, CDN), opened("", CDN), "service"),
        (opened(NO_SLICK, CDN), None, "service"),
        (opened(NO_SLICK, CDN, blank=True), opened(NO_SLICK, CDN), "service"),
        (opened(NO_SLICK, CDN, line=7), opened(NO_SLICK, CDN), "service"),
        (opened(SLIP, CDN), opened(SLIP, CDN), "broken-before"),
    ],
)
def test_a_drawn_page_works_if_it_misses_the_same_outside_script_as_the_base(head, base, outcome):
    assert judged(head, Before(base)) == outcome
    attempt = Attempt(Target(Route("/cart"), "/cart", changed=True), head, head)
    assert outcome != "worked" or JUDGE.needs_base(attempt)


def test_the_lines_from_an_exception_on_did_not_run():
    visit = opened(NO_SLICK, CDN, ran={"server.js": (2, 3, 4), "src/cart.ts": (5,)}).visit
    assert ran_and_idle(visit, "server.js") == ({2}, {3, 4})
    assert ran_and_idle(visit, "src/cart.ts") == ({5}, set())


@pytest.mark.parametrize(
    ("call", "lacks_api", "outcome"),
    [
        ("http://127.0.0.1:5173/api/cart", True, "service"),
        ("http://127.0.0.1:5173/api/cart", False, "worked"),
        (API, True, "worked"),
    ],
)
def test_a_page_that_calls_an_api_which_did_not_start_is_not_reached(call, lacks_api, outcome):
    assert judged(Sighting(visit=opened("", call).visit, lacks_api=lacks_api), UNSEEN) == outcome


@pytest.mark.parametrize(
    ("message", "unset", "outcome"),
    [
        (SLIP, answered(), "service"),
        (SLIP, failed(SLIP), "broken"),
        (SLIP, answered(404), "broken"),
        (SLIP, None, "broken"),
        ("ReferenceError: x is not defined", answered(), "broken"),
    ],
)
def test_a_route_that_works_without_a_made_up_value_is_not_blamed(message, unset, outcome):
    target = Target(Route("/cart"), "/cart")
    broken = JUDGE.route(Attempt(target, failed(message), failed(message)), WORKED)
    judgement = JUDGE.unless_made_up(broken, target, unset, ["CURRENCIES"])
    assert (judgement.cause or judgement.status) == outcome


def test_an_error_that_shows_once_does_not_block():
    assert judged(failed(SLIP), WORKED, second=answered()) == "unclear"


def test_a_made_up_id_blocks_a_new_route_only_for_a_name_that_does_not_exist():
    assert judged(failed(NO_VALUE), NEW, guessed=True) == "data"
    assert judged(failed("ReferenceError: x is not defined"), NEW, guessed=True) == "broken"


@pytest.mark.parametrize(
    ("head", "is_noted"), [(answered(404), True), (answered(url="/"), True), (answered(), False)]
)
def test_a_route_that_answers_otherwise_is_a_note(head, is_noted):
    assert bool(judge.note(Attempt(Target(Route("/cart"), "/cart"), head), WORKED)) == is_noted


@pytest.mark.parametrize(
    ("text", "message", "place"),
    [
        (
            'Traceback (most recent call last):\n  File "/snapshot/app.py", line 4, in a\n'
            '  File "/lib/site-packages/b.py", line 9, in b\nKeyError: 1\n',
            "KeyError: 1",
            ("app.py", 4),
        ),
        (
            "/snapshot/server.js:2\n  throw new Error(`Error: ${x}`);\n  ^\n\nError: Error: 3\n",
            "Error: Error: 3",
            ("server.js", 2),
        ),
        (f"[lint] app.py:1:2 Unused\n{SLIP}\n    at a (server.js:5:1)", SLIP, ("server.js", 5)),
        (f"\x1b[31m{SLIP}\n at file:///snapshot/dist/cart.js:5:1", SLIP, ("src/cart.ts", 5)),
    ],
)
def test_an_error_is_placed_in_the_projects_own_file(text, message, place):
    error = errors.read(Problem(ProblemKind.EXIT, "", text=text), SOURCES)
    assert (error.message, error.frames[0]) == (message, place)


@given(st.text() | st.text(alphabet='File "/.:(),line 12\nError'))
def test_any_output_gives_one_short_line(text):
    message = errors.read(Problem(ProblemKind.SERVER, "", text=text), SOURCES).message
    assert "\n" not in message and len(message) <= 300


@pytest.mark.parametrize(
    ("path", "route"),
    [
        ("/orders/new", "/orders/new"),
        ("/orders/7/?a=1", "/orders/{id:int}"),
        ("/orders/a/b", "/{rest:path}"),
    ],
)
def test_a_path_belongs_to_its_most_specific_route(path, route):
    assert patterns.best_match(["/{rest:path}", "/orders/{id:int}", "/orders/new"], path) == route


def test_changed_routes_come_first_and_those_that_spoil_others_last():
    routes = [
        Route("/logout", ("cart.py",), (20, 22)),
        Route("/about", ("about.py",), (1, 3)),
        Route("/cart", ("cart.py",), (1, 5)),
        Route("/cart/total", ("cart.py",), (8, 12)),
    ]
    chosen = choose(routes, AppEdits(lines={"cart.py": (9,)})).routes
    assert [each.route.path for each in chosen] == ["/cart/total", "/cart", "/logout"]


def test_every_route_is_requested_where_a_file_that_nothing_imports_loads_the_change():
    routes = [Route("/cart", ("cart.py",)), Route("/about", ("about.py",))]
    edits = AppEdits(lines={"money.py": (1,)}, loaded_by={"money.py": ("cart.py", "tags.py")})
    assert [each.route.path for each in choose(routes, edits).routes] == ["/cart", "/about"]
