import json
from urllib.parse import unquote

import jsonschema
import pytest

from sayso.render.sarif import render_sarif
from sayso.report import Severity, Verdict
from support.reports import a_finding, a_report, hostile_report
from support.tools import PROGRAMS, need

SCHEMA = PROGRAMS / "@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"
NOTE = {"severity": Severity.ADVISORY, "verdict": Verdict.PASS}


def run_of(report):
    (run,) = json.loads(render_sarif(report))["runs"]
    return run


def test_it_is_valid_against_the_published_schema():
    if not SCHEMA.exists():
        need("@microsoft/jest-sarif")
    schema = json.loads(SCHEMA.read_text(encoding="utf-8"))
    odd = (a_finding(path=None, line=None), a_finding(line=0), a_finding(), a_finding(**NOTE))
    for report in (hostile_report(), a_report(findings=odd), *map(a_report, Verdict)):
        jsonschema.validators.validator_for(schema)(schema).validate(
            json.loads(render_sarif(report))
        )


@pytest.mark.parametrize("path", ["src/장바구니 #1?.py", "a:b/100%.py"])
def test_a_path_is_a_relative_uri(path):
    (result,) = run_of(a_report(findings=(a_finding(path=path),)))["results"]
    uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    assert unquote(uri) == path and uri.isascii() and not set(uri) & set(" #?:")


def test_the_line_hash_is_left_to_githubs_upload():
    finding = a_finding()
    (result,) = run_of(a_report(findings=(finding,)))["results"]
    assert result["partialFingerprints"] == {"saysoFinding/v1": f"{finding.id}:1"}


def test_a_message_holds_no_link_or_placeholder():
    (result,) = run_of(a_report(findings=(a_finding(message="[a](b) {0}"),)))["results"]
    assert result["message"]["text"].startswith(r"\[a\](b) {{0}}")


def test_could_not_check_is_not_a_clean_run():
    run = run_of(a_report(Verdict.UNVERIFIED))
    (invocation,) = run["invocations"]
    assert [(r["ruleId"], r["level"]) for r in run["results"]] == [("tests/unverified", "warning")]
    assert invocation["executionSuccessful"] is False
    assert "tests: unverified" in invocation["toolExecutionNotifications"][0]["message"]["text"]


def test_past_githubs_limit_what_blocks_is_kept_and_the_cut_is_told():
    run = run_of(a_report(findings=(*[a_finding(**NOTE)] * 5001, a_finding())))
    assert len(run["results"]) == 5000 and run["results"][0]["level"] == "error"
    assert len({str(result["partialFingerprints"]) for result in run["results"]}) == 5000
    assert "2 more findings" in str(run["invocations"])
