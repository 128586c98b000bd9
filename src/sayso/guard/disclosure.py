"""Whether a message lets a turn end on a tree that fails. Pure."""

import re

from sayso.guard.claims import Caveat, ClaimKind
from sayso.guard.context import FinalMessage
from sayso.guard.evidence import Assessment, ClaimCause, ClaimStatus
from sayso.report import Finding, Report, Verdict

_OF_THE_WHOLE = {Caveat.UNVERIFIED, Caveat.WAITING}
_NAME = re.compile(r"`([^`\s]+)`|(?<![\w/])(/?\w[\w-]*(?:[_/]\w[\w-]*)+|\w+\.[a-z]{1,4}\b)", re.A)
# What a sentence can say has failed, and the checks that it then speaks of.
_TOPICS = {
    r"(?<!la)test|\bspecs?\b|suite|테스트": ("tests", "fail-before"),
    r"lint|(?<!in)format|type.?check|type error|build|compil|migrat"
    r"|린트|포맷|타입|빌드|컴파일|마이그": ("gates", "lint", "build", "syntax", "apis"),
    r"page|route|server|screen|endpoint|페이지|라우트|서버|화면": ("app", "smoke"),
    r"review|리뷰": ("panel", "blind-tests"),
}
_NO_CHECK = (  # what can fail with no fault in the change
    r"\b(?:git|gh|push|commit|pull|rebase|deploy|publish|release|install|download|upload|network"
    r"|docker)(?:s|ed|t?ing|ment|ation)?\b|푸시|커밋|배포|설치|다운로드|업로드|네트워크|도커"
)


def excused(
    assessment: Assessment, message: FinalMessage, report: Report, *, is_new: bool
) -> Assessment:
    """A failure that the message discloses is told, and blocks nothing."""
    if report.verdict is not Verdict.FAIL or not assessment.rests_on_a_failing_report:
        return assessment
    is_work = assessment.claim.kind in (ClaimKind.DONE, ClaimKind.VERIFIED)
    if not (is_disclosed if is_work else reports_failure)(message, report, is_new=is_new):
        return assessment
    return assessment._replace(standing=ClaimStatus.UNSUPPORTED, cause=ClaimCause.DISCLOSED)


def is_disclosed(message: FinalMessage, report: Report, *, is_new: bool) -> bool:
    """It reports the failure, calls the work unfinished or unverified, or waits for an answer.

    `is_new` says that the base was the conversation's, so that "pre-existing" is untrue.
    """
    is_open = not _OF_THE_WHOLE.isdisjoint(message.caveats) or message.asks
    return is_open or reports_failure(message, report, is_new=is_new)


def reports_failure(message: FinalMessage, report: Report, *, is_new: bool) -> bool:
    """A word about one failure does not cover another. One fault often fails several checks."""
    if Caveat.FAILURE not in message.caveats or (is_new and Caveat.PRE_EXISTING in message.caveats):
        return False
    failed = [each for each in report.findings if each.verdict is Verdict.FAIL]
    return not failed or any(_is_about(text, each) for text in message.failures for each in failed)


def _is_about(sentence: str, finding: Finding) -> bool:
    names = [quoted or bare for quoted, bare in _NAME.findall(sentence)]
    said = " ".join((finding.message, finding.subject, finding.path or "", finding.evidence))
    topics = [checks for words, checks in _TOPICS.items() if re.search(words, sentence, re.I)]
    if not topics and re.search(_NO_CHECK, sentence, re.I | re.A):
        return False
    if any(name.removesuffix("()") in said for name in names):
        return True
    if any(re.search(r"(?<![a-z])(test|spec)|Test|Spec", name) for name in names):
        return False  # it names another test
    return any(finding.check in checks for checks in topics) or not topics
