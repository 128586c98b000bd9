import re

from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from sayso.render.markdown import COMMENT_BYTES, render_markdown, words
from sayso.report import Review, Severity, Usage, Verdict, Vote
from support.reports import HOSTILE, a_finding, a_report, hostile_report

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
# What GitHub or GitLab would turn into a mention, a reference, a link, an emoji or a formula.
LIVE = re.compile(r"[@#~&%]|[!$]\w|\$.*\$|://|www\.\w|:\w+:|(?i:gh-\d)")
PIECES = [*"`\\|*_<>[]()@#!~:\"'.- \n\r\t", "```", "a", "1", "www.a.b", "<b>", "GH-1", "`a`", "가"]


def shape(markdown):
    return [token.type for token in PARSER.parse(markdown)]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map(lambda p: "".join(p) + "x"))
@example(HOSTILE)
def test_hostile_text_changes_no_structure_and_mentions_nobody(text):
    markdown = render_markdown(hostile_report(text))
    assert shape(markdown) == shape(render_markdown(hostile_report("plain")))
    inline = [child for token in PARSER.parse(markdown) for child in token.children or ()]
    assert {t.type for t in inline} <= {"text", "code_inline", "strong_open", "strong_close"}
    assert [t.content for t in inline if t.type == "text" and LIVE.search(t.content)] == []
    assert not re.search(r"(?m)^/", markdown)  # GitLab's quick actions


def test_ordinary_sentences_read_as_they_were_written():
    plain = "It doesn't hold: 1,200 tests (3.5 s), 쿠폰이 틀립니다. See `total()`."
    assert words(plain) == plain
    assert words("Call total(x) in cart.py.") == "Call `total(x)` in `cart.py`."


def test_a_long_report_fits_a_comment_and_keeps_what_blocks():
    note = {"severity": Severity.ADVISORY, "verdict": Verdict.PASS, "evidence": "가" * 150}
    findings = (*(a_finding(line=n, **note) for n in range(2000)), a_finding(message="The one."))
    markdown = render_markdown(a_report(findings=findings), COMMENT_BYTES)
    assert COMMENT_BYTES - 2000 < len(markdown.encode()) <= COMMENT_BYTES
    assert markdown.startswith("## sayso: FAIL")
    assert "The one." in markdown and "does not fit" in markdown and "7c1e0000" in markdown


def test_the_cost_holds_a_referee_that_had_no_vote():
    review = Review(
        reviewer="a", family="openai", lens="", vote=Vote.NO_GO, usage=Usage(calls=1, cost=0.2)
    )
    report = a_report(reviews=(review,), usage=Usage(calls=2, cost=0.5))
    assert "Models: 2 requests, `$0.50`." in render_markdown(report)
