"""A report as SARIF 2.1.0, within what GitHub's code scanning accepts."""

import json
import re
from collections import Counter
from urllib.parse import quote

from sayso import __version__
from sayso.render import wording
from sayso.render.terminal import printable
from sayso.report import Finding, Report, Severity, Verdict, advisory, blocking

# GitHub keeps 5,000 results of a run, and refuses a file of over 10 MB once it is compressed.
MAX_RESULTS, MAX_MESSAGE_BYTES, MAX_NOTIFICATIONS = 5000, 1500, 200
Json = dict[str, object]


def render_sarif(report: Report) -> str:
    everything = [*_unexplained(report), *report.findings]
    findings = sorted(everything, key=lambda f: f.severity is Severity.ADVISORY)[:MAX_RESULTS]
    rules = sorted(set(map(_rule_id, findings)))
    repeats: Counter[str] = Counter()
    results = []
    for finding in findings:
        repeats[finding.id] += 1
        results.append(_result(finding, f"{finding.id}:{repeats[finding.id]}"))
    whole = all(Verdict.UNVERIFIED not in (check.verdict, check.floor) for check in report.checks)
    run = {
        "tool": {
            "driver": {"name": "sayso", "version": __version__, "rules": [*map(_rule, rules)]}
        },
        "invocations": [
            {"executionSuccessful": whole, "toolExecutionNotifications": _notifications(report)}
        ],
        "results": results,
        "properties": {"verdict": report.verdict, "base": report.base, "head": report.head},
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    log = {"$schema": schema, "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=2, ensure_ascii=False) + "\n"


def _unexplained(report: Report) -> list[Finding]:
    """A result for each check that refuses with no finding, or the scan would look clean."""
    explained = {
        finding.check for finding in report.findings if finding.verdict is not Verdict.PASS
    }
    return [
        blocking(advisory(c.name, c.verdict, c.summary or c.verdict, subject=c.name), c.verdict)
        for c in report.checks
        if c.verdict is not Verdict.PASS and c.name not in explained
        if report.verdict is not Verdict.PASS
    ]


def _rule_id(finding: Finding) -> str:
    return re.sub(r"[^\w/-]", "-", f"{finding.check}/{finding.rule}", flags=re.ASCII)[:100]


def _rule(id: str) -> Json:
    check, _, rule = id.partition("/")
    name = rule.replace("-", " ").capitalize() or check
    return {
        "id": id,
        "shortDescription": {"text": name},
        "fullDescription": {"text": f"{name}, found by sayso's {check} check."},
        "help": {"text": 'Run "sayso show" for the evidence, or open the run\'s HTML report.'},
    }


def _result(finding: Finding, fingerprint: str) -> Json:
    body = "\n".join([finding.message, f"({wording.origin(finding)})", finding.evidence])
    # GitHub shows no result without a place, so one about the whole change is put on the root.
    uri = quote((finding.path or "").lstrip("/"), errors="backslashreplace") or "."
    location = {
        "artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": max(finding.line or 1, 1)},
    }
    result: Json = {
        "ruleId": _rule_id(finding),
        "level": _level(finding.verdict),
        "message": _message(body),
        "locations": [{"physicalLocation": location}],
        # GitHub's upload adds "primaryLocationLineHash", and warns of one that is there already.
        "partialFingerprints": {"saysoFinding/v1": fingerprint},
        "properties": {"severity": finding.severity, "proof": finding.proof},
    }
    if finding.dismissed:
        result["suppressions"] = [{"kind": "external", "justification": finding.dismissed[:200]}]
    return result


def _notifications(report: Report) -> list[Json]:
    body = [
        (
            _level(check.verdict),
            f"{check.name}: {check.verdict}. {wording.summary(check, report.findings)}",
        )
        for check in report.checks
        if check.verdict is not Verdict.PASS
    ]
    if (more := len(report.findings) - MAX_RESULTS) > 0:
        body.append(("warning", f"{more:,} more findings are left out."))
    gaps = wording.gaps(report, report.findings)
    body += [("note", f"Not checked: {gap.what} ({gap.why})") for gap in gaps]
    return [{"level": level, "message": _message(text)} for level, text in body[:MAX_NOTIFICATIONS]]


def _level(verdict: Verdict) -> str:
    return {Verdict.FAIL: "error", Verdict.PASS: "note"}.get(verdict, "warning")


def _message(text: str) -> Json:
    """In SARIF's plain text, square brackets make links and braces make placeholders."""
    text = printable(text).strip().encode()[:MAX_MESSAGE_BYTES].decode(errors="ignore")
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\[\]\\]", r"\\\g<0>", text))}
