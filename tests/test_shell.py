"""Splitting a command line, and finding the program behind its wrappers."""

import random
import shlex
import subprocess

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from sayso import shell
from support.tools import need


def lines(line):
    return [
        " && ".join(" ".join(part.words) + part.tail for part in (*command.before, command))
        for command in shell.commands_of(line)
    ]


@pytest.mark.parametrize(
    ("line", "parts"),
    [
        ("a && b; c\nd # e", ["a", "b", "c", "d"]),
        ('a \'x && y\' "$(b "c;d")" `e | f` ${g:-h;i} \\; \\\n j', None),
        ("a 2>&1 | b && c || d", ["a 2>&1 | b", "c || d"]),
        ("(cd web && A=1; a) && b", ["cd web && export A=1 && a", "b"]),
        ("cd && a", ["cd", "a"]),
        ("echo if then; a.b=c", ["echo if then", "a.b=c"]),
        ("(a; b) | c && d", ["eval '(a; b) | c'", "d"]),
        ("(a) > log; ! b; > log c", ["eval '(a) > log'", "eval '! b'", "eval '> log c'"]),
        ("if a; then b; fi; c", ["eval 'if a; then b; fi'", "c"]),
        ("case x in a) b;; c) d;; esac; e", ["eval 'case x in a) b;; c) d;; esac'", "e"]),
        ("[[ -f a ]] || b\n\nc", ["[[ -f a ]] || b", "c"]),
    ],
)
def test_a_line_is_split_into_parts_that_can_run_alone(line, parts):
    assert lines(line) == (parts or [line.replace(" \\\n", "")])


@pytest.mark.parametrize(
    "line",
    [
        *("a & b", "a 'b", "(a", "a)", "a &&", "&& a", "a >", "f() { a; }", "a <(b; c)"),
        *("[[ a && b ]]", "a <<E\nb\nE", "(" * 30 + "a" + ")" * 30, "a;" * 300, "a" * 3000),
    ],
    ids=lambda line: line[:20],
)
def test_a_line_that_cannot_be_split_safely_is_kept_whole(line):
    assert lines(line) == [f"eval {shlex.quote(line)}"]


@pytest.mark.parametrize("line", ["a | b", "a $B", 'a "$B"', "a *.go", "a 'b", "a\nb", "a # b"])
def test_a_line_that_needs_the_shell_has_no_simple_words(line):
    assert shell.simple_words(line) == []


@pytest.mark.parametrize(
    ("line", "program"),
    [
        ("A=1 env -u B timeout -k 5 60 .venv/bin/python3.12 -W error -m pytest -x", "pytest -x"),
        ("npx --yes -- vitest@3 run", "vitest run"),
        ("env -- -x", "-x"),
        ("nyc --reporter lcov mocha", "mocha"),
        ("mise exec node@22 -- jest", "jest"),
        ("mise exec", "mise exec"),
        ("docker compose exec -u me web rspec", "rspec"),
        ("docker build .", "docker build ."),
        ("python tool.py -m x", "python tool.py -m x"),
        ("A=1", ""),
    ],
)
def test_the_program_is_found_behind_its_wrappers(line, program):
    assert shell.unwrapped(line.split()) == program.split()


@pytest.mark.parametrize("line", ["a <(b; c) d", "a (b; c) d", "a d <<E\nb\nE"])
def test_what_is_passed_over_hides_no_later_command(line):
    nodes = shell.ParsedLine(f"{line}\ne").nodes
    assert [node.words for node in nodes] == [["a", "d"], ["e"]]


def test_a_backslash_quotes_one_character():
    assert shell.simple_words(r"a b\ c d\.e") == ["a", "b c", "d.e"]


@seed(11)
@given(st.lists(st.text(max_size=8), min_size=1, max_size=5))
def test_any_words_survive_quoting_and_splitting(words):
    line = shlex.join(["run", *words])
    (command,) = shell.commands_of(line)
    assert [shell.unquote(word) for word in command.words] == ["run", *words]
    assert shell.simple_words(line) == ["run", *words]


@seed(11)
@given(st.lists(st.sampled_from([*"|&;(){}<>'\"\\\n!#`$ ", "a", "if", "fi", "<<", "case"])))
def test_any_text_is_split_without_an_error(pieces):
    assert all(command.words for command in shell.commands_of("".join(pieces)))


def test_the_parts_of_a_line_print_what_bash_prints_for_the_whole():
    chance = random.Random(11)
    words = ["a", "'b; c'", '"d && \\"e\\""', "\\&", "$V", '"$(echo "f|g")"', "h#i", "`echo j`"]

    def line(depth):
        commands = [
            lambda: "echo " + " ".join(chance.choices(words, k=2)),
            lambda: f"V={chance.randrange(9)}",
            lambda: "false || echo $V 2>&1 | cat",
            lambda: f"( {line(depth + 1)} )",
            lambda: f"if true; then ( {line(depth + 1)} ); fi",
        ]
        chosen = chance.choices(commands[: 5 if depth < 2 else 3], k=chance.randint(1, 3))
        return chance.choice([" && ", "; ", "\n"]).join(command() for command in chosen)

    def printed(scripts):
        script = "\n".join(f"( {each}\n)" for each in scripts)
        return subprocess.check_output([need("bash"), "-c", script], text=True)

    whole = [line(0) for _ in range(40)]
    parts = [part for each in whole for part in lines(each)]
    assert len(parts) > len(whole)
    assert printed(parts) == printed(whole)
