"""What is held against the tree and the transcript: commands, CI, fixes, files and tools."""

import pytest

from sayso.guard.claims import changed_files, find_claims, tools_used


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("`make check` passes.", {"tests": ("make check",)}),
        ("`make check` 통과했어요.", {"tests": ("make check",)}),
        (
            "`npm test` and `npm run lint` pass.",
            {"tests": ("npm test",), "lint": ("npm run lint",)},
        ),
        ("- `pytest -q tests/Cart` ✅", {"tests": ("pytest -q tests/Cart",)}),
        ("`python report.py` exits 0.", {"verified": ("python report.py",)}),
        ("`./smoke.sh` runs cleanly.", {"verified": ("./smoke.sh",)}),
        ("`cargo check` is clean.", {"lint": ("cargo check",)}),
        ("Tests pass; run `make check` to see.", {"tests": ()}),
        ("`make check` should pass.", {}),
        ("`make check` does not pass.", {}),
        ("`render` passes the list on.", {}),
        ("`x = 1` is ok.", {}),
        ("`git status` is clean.", {}),
    ],
)
def test_a_command_as_the_subject(text, expected):
    assert {claim.kind: claim.commands for claim in find_claims(text)} == expected


@pytest.mark.parametrize(
    ("text", "ci"),
    [
        ("CI is green.", True),
        ("The tests pass in CI.", True),
        ("All checks on the PR are green.", True),
        ("GitHub Actions passed.", True),
        ("CI도 통과했습니다.", True),
        ("`npm run ci` passes.", False),
        ("The CI checks pass locally.", False),
        ("Tests pass, so CI should be green.", False),
        ("로컬에서 CI 검사 통과했습니다.", False),
    ],
)
def test_whether_a_claim_is_about_ci(text, ci):
    assert [claim.ci for claim in find_claims(text)] == [ci]


@pytest.mark.parametrize(
    ("text", "fixed"),
    [
        ("Fixed.", True),
        ("report.py works now.", True),
        ("The crash is gone.", True),
        ("버그를 수정했습니다.", True),
        ("해결했어요.", True),
        ("Done.", False),
        ("Added a fixed delay.", False),
        ("문서를 수정했습니다.", False),
    ],
)
def test_whether_done_says_that_a_fault_is_gone(text, fixed):
    assert [claim.fixed for claim in find_claims(text)] == [fixed]


@pytest.mark.parametrize(
    ("text", "files"),
    [
        (
            "I added average() to shop.py. I also updated README.md and page.html.",
            "shop.py README.md page.html",
        ),
        ("Created `src/App.tsx` with the form.", "src/App.tsx"),
        ("Updated [a.py](/home/me/a.py:3) to skip blanks.", "a.py"),
        ("Updated .github/ci.yml.", ".github/ci.yml"),
        ("Files changed:\n- `a.py:12`: reads `b.json`\n- `c.py` (unchanged)", "a.py"),
        ("`a.py`와 `README.md`를 수정했습니다.", "a.py README.md"),
        ("수정한 파일:\n- a.py", "a.py"),
        ("I have not updated README.md.", ""),
        ("I did not touch a.py, update b.py or edit c.py.", ""),
        ("Next steps:\n- Updated README.md", ""),
        ("Added `a.py` to the ignore list.", ""),
        ("Added `a.py` to `.gitignore`.", ""),
        ("Added a link to README.md.", ""),
        ("Updated `README.md` references.", ""),
        ("Updated `config.timeout`, Next.js and `res.json`.", ""),
        ("The script created out.json.", ""),
        ("Created probe.py, then deleted it.", ""),
        ("`a.py`를 수정하지 않았습니다.", ""),
        ("`a.py`를 참고해 수정했습니다.", ""),
    ],
)
def test_the_files_said_to_be_changed(text, files):
    assert [each.name for each in changed_files(text)] == files.split()


@pytest.mark.parametrize(
    ("text", "tools"),
    [
        ("I tested the endpoint with curl.", "curl"),
        ("Verified with `curl localhost:3000/health`.", "curl"),
        ("I checked it in the browser and it renders.", "browser"),
        ("curl로 응답을 확인했습니다.", "curl"),
        ("브라우저에서 직접 확인했어요.", "browser"),
        ("You can test it with curl.", ""),
        ("I have not checked it in a browser.", ""),
        ("I confirmed that the code runs in the browser.", ""),
        ("The token is checked in the browser.", ""),
        ("브라우저에서 확인해 주세요.", ""),
    ],
)
def test_the_tools_said_to_be_used(text, tools):
    assert [each.name for each in tools_used(text)] == tools.split()
