"""What an agent is told. Each prompt stands alone, since a command keeps no conversation."""

import secrets
from collections.abc import Iterator
from importlib import resources
from string import Template

from sayso.report import Finding, Intent
from sayso.tasks.machine import State
from sayso.tasks.model import Task

MAX_FINDINGS = 30


def prompt(task: Task, test_command: str | None) -> str:
    token = secrets.token_hex(4)
    ending = Template(_template("ending")).substitute(token=token)
    parts = [_template(task.state), *_notes(task, test_command), ending]
    sections = {
        "Requirements": task.requirements,
        "What the person who asked has added": "\n\n".join(task.answers),
        "Your last plan" if task.state is State.PLAN else "The plan": task.plan,
        "A person's report on why this was stuck": task.advice,
    }
    parts += [f"# {title}\n\n{text}" for title, text in sections.items() if text]
    evidence = {"findings": "\n\n".join(map(_finding, task.open[:MAX_FINDINGS]))}
    if task.open:
        parts.append("# The last round did not pass\n\nIts work is still in place. Fix this:")
        evidence |= {"output": task.output} if task.output else {}
        parts += [
            f"<<<BEGIN {n} {token}>>>\n{t}\n<<<END {n} {token}>>>" for n, t in evidence.items()
        ]
    return "\n\n".join(part.strip() for part in parts) + "\n"


def _notes(task: Task, test_command: str | None) -> Iterator[str]:
    if task.frozen:
        yield f"The tests of commit {task.frozen[:12]} are frozen. Put any more in new files."
    elif task.phase is State.IMPLEMENT and task.intent is not Intent.REFACTOR:
        yield "A change to code needs a test that fails without it."
    if test_command:
        yield f"The tests run with: {test_command}"
    if task.turn:
        yield "An earlier attempt at this was interrupted. Its edits may be incomplete."


def _finding(finding: Finding) -> str:
    place = ":".join(str(part) for part in (finding.path, finding.line) if part)
    lines = [f"- {place}: {finding.message}" if place else f"- {finding.message}"]
    lines += dict.fromkeys(filter(None, (finding.quote, finding.evidence)))
    if finding.repro:
        test = finding.repro
        lines += [f"A reviewer's test, {test.case or test.path}:", test.content]
    return "\n".join(lines)


def _template(name: str) -> str:
    return (resources.files("sayso.tasks") / "prompts" / f"{name}.md").read_text("utf-8")
