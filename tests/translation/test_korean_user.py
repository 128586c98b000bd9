"""A Korean user's commands and turns, through the real program."""

import re
import subprocess
import sys

from rich.cells import cell_len

from sayso.config import load
from support import guard
from support.guard import Talk

KOREAN = {"LC_ALL": "ko_KR.UTF-8", "LANGUAGE": ""}


def english_in(text):
    """Two plain words in a row, outside quotes, commands and the quoted failure."""
    lines = (line for line in text.splitlines() if not re.search(r"Error|Traceback|self\.", line))
    bare = re.sub(r'"[^"\n]*"|`[^`\n]*`|sayso \w+', "…", "\n".join(lines))
    return re.findall(r"(?<![\w.-])[A-Za-z][a-z]+ [a-z]{2,}(?![\w.-])", bare)


def test_a_report_made_in_one_language_shows_in_the_other_and_its_json_is_the_same(project):
    guard.set_up(project)
    project.edit("calc.py", "a + b", "a - b")
    made = project.sayso("check", env=KOREAN)
    assert (made.code, english_in(made.stdout)) == (1, [])
    assert "test_add" in made.stdout
    assert "AssertionError: -1 != 5" in made.stdout
    assert not re.search("[가-힣]", project.sayso("show").stdout)
    for form in ("json", "sarif"):
        shown = project.sayso("show", "--format", form, env=KOREAN).stdout
        assert not re.search(r"[가-힣]|\\u[a-d]", shown)
    assert english_in(project.sayso("show", "--format", "markdown", env=KOREAN).stdout) == []
    page = project.sayso("show", "--format", "html", env=KOREAN).stdout
    assert '<html lang="ko">' in page
    assert not [title for title in re.findall("<h[12]>(.*)</h", page) if title.isascii()]


def test_help_fits_the_terminal_and_an_error_is_korean_but_for_its_json(project):
    shown = project.sayso("check", "--help", env=KOREAN | {"COLUMNS": "70"}).stdout
    assert english_in(shown) == []
    assert max(map(cell_len, shown.splitlines())) <= 70
    refused = project.sayso("log", "-n", "x", "--json", env=KOREAN)
    assert (refused.code, english_in(refused.stderr)) == (2, [])
    assert refused.json["error"].isascii()


def test_a_korean_prompt_gets_a_korean_block_under_an_english_locale(project):
    guard.set_up(project)
    talk = Talk(project)
    talk.prompt("덧셈 함수를 고쳐 주세요")
    project.edit("calc.py", "a + b", "a - b")
    answer = talk.stop("All tests pass.")
    assert "All tests pass" in answer.block
    assert "AssertionError: -1 != 5" in answer.block
    assert english_in(f"{answer.block}\n{answer.notice}") == []


def test_the_setting_changes_no_config_and_belongs_to_the_user(project, home):
    before = load(None)
    (home / ".config/sayso").mkdir(parents=True)
    (home / ".config/sayso/sayso.toml").write_text('language = "ko"\n')
    assert load(None) == before
    project.commit({"sayso.toml": 'language = "ko"\n'})
    refused = project.sayso("config")
    assert (refused.code, english_in(refused.stderr)) == (2, [])
    assert str(home / ".config/sayso/sayso.toml") in refused.stderr


def test_english_loads_no_catalogue():
    script = """if True:
        import sys
        from sayso.guard.messages import fit_to_say
        fit_to_say("The checks fail.")
        print([name for name in sys.modules if name.startswith("sayso.translation.")])
    """
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert ran.stdout == "[]\n"
