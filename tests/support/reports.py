"""Reports that are made up in memory, one of them with hostile text in every field."""

from sayso.report import (
    Answered,
    Binding,
    Cell,
    CheckResult,
    Decision,
    FileLines,
    Finding,
    FollowUp,
    GateKind,
    GateResult,
    GateStatus,
    NotChecked,
    Proof,
    Report,
    Repro,
    Review,
    RouteResult,
    RouteStatus,
    Severity,
    Usage,
    Verdict,
    Vote,
)

HOSTILE = (
    '"></pre></code></style><script>document.title="owned"</script><img src=pixel.png> '
    "@octocat @acme/team #1 GH-2 [click](page.html) ![x](pixel.png) www.example.com a@example.com "
    "https://example.com :tada: $x$ *bold* | a | b | `tick ``` {0} 100%0A \x1b[31m \u202e\n"
    "```\n# heading\n/merge\n::error::forged\r::add-mask::x\n ##[error]forged\n<!-- \n|-|-|\n"
    + "`" * 300
    + "\n한국어 문장도 그대로 읽힙니다."
)


def a_finding(**fields):
    usual = {"source": "tests", "rule": "regression", "message": "It broke.", "path": "cart.py"}
    blocks = {"severity": Severity.BLOCKING, "verdict": Verdict.FAIL, "line": 2}
    return Finding(**(usual | blocks | fields))


def a_report(verdict=Verdict.FAIL, **fields):
    check = CheckResult(name="tests", verdict=verdict, summary="1 of 2 broke")
    usual = {"id": "7c1e0000", "base": None, "head": None, "checks": (check,)}
    return Report(verdict=verdict, **(usual | {"created": "2026-01-02T03:04:05+00:00"} | fields))


def hostile_report(text=HOSTILE, **fields):
    finding = a_finding(
        **dict.fromkeys(("source", "rule", "path", "message", "evidence", "note"), text),
        dismissed=text,
        reviewers=(text,),
        proof=Proof.REPRODUCED,
        repro=Repro(text, text),
    )
    answers = (Answered(text, text, text),)
    reviews = tuple(
        Review(
            **dict.fromkeys(("reviewer", "family", "lens", "why", "model"), text),
            vote=vote,
            checklist=answers,
            requirements=answers,
            not_isolated=(text,),
            usage=Usage(calls=1, input_tokens=1200, cost=0.21),
        )
        for vote in (Vote.GO, Vote.NO_GO)
    )
    counts = {"passed": 1, "failed": 1, "skipped": 0, "seconds": 1}
    gate = dict.fromkeys(("tool", "command", "folder", "title", "source"), text)
    decision = Decision(
        run=text, binding=Binding(text), verdict=Verdict.FAIL, reason=text, by=text, created=text
    )
    usual = {
        **dict.fromkeys(("id", "compared", "tier_reason", "rule"), text),
        "checks": (CheckResult(name=text, verdict=Verdict.FAIL, summary=text),),
        "findings": (finding,),
        "reviews": reviews,
        "not_checked": (NotChecked(text, text),),
        "cells": (Cell(suite=text, code="new", tests="new", purpose=text, **counts),),
        "routes": (RouteResult(app=text, route=text, status=RouteStatus.BROKEN, detail=text),),
        "gates": (GateResult(kind=GateKind.LINT, status=GateStatus.BROKEN, **gate),),
        "lines": (
            FileLines(path=text, changed=2, ran=1, never_run=(2,), by=(text,)),
            FileLines(path=text, changed=1, ran=0, not_measured=text),
        ),
        "authors": (text,),
        "requirements": (text,),
        "earlier": (FollowUp(text, text, text),),
        "decision": decision,
        "overruled": Verdict.NEEDS_HUMAN,
    }
    return a_report(**(usual | fields))
