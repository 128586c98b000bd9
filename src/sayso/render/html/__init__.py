"""A report, or a calibration, as one HTML file, which runs no script and makes no request."""

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from sayso import translation
from sayso.checks.coverage.summary import line_spans, lines_summary
from sayso.git import Repository
from sayso.record.calibration import Calibration
from sayso.render import calibration, gates, routes, wording
from sayso.render.accept import HowToAccept, at_a_terminal
from sayso.render.html.diff import read_diff
from sayso.render.html.pages import Pictures
from sayso.render.terminal import printable
from sayso.report import Proof, Report, Vote, count

MAX_FINDINGS, MAX_GAPS, MAX_ROUTES = 300, 100, 200


def render_html(
    report: Report, repository: Repository | None, advice: HowToAccept | None = None
) -> str:
    """The diff is shown where `repository` still has the report's trees."""
    findings = list(enumerate(report.findings[:MAX_FINDINGS], 1))
    diff = read_diff(report, repository, findings)
    gaps = wording.gaps(report, report.findings[:MAX_FINDINGS])
    pictures = Pictures(report, repository)
    return _page("report.html").render(
        report=report,
        advice=advice or at_a_terminal(report),
        findings=findings,
        gaps=gaps[:MAX_GAPS],
        all_gaps=gaps,
        diff=diff,
        placed={n for file in diff.files for row in file.rows for n, _ in row.findings},
        split={Vote.GO, Vote.NO_GO} <= {review.vote for review in report.reviews},
        lines=lines_summary(report.lines, 10),
        never_run={file.path: set(file.never_run) for file in report.lines},
        spans=line_spans,
        pages=pictures.pairs(),
        picture=pictures.url,
        shown_routes=routes.ordered(report.routes)[:MAX_ROUTES],
        routes=routes,
        gates=gates,
        wording=wording,
        count=count,
        Proof=Proof,
    )


def render_calibration_page(result: Calibration) -> str:
    return _page("calibration.html").render(result=result, words=calibration, wording=wording)


def _page(name: str) -> Template:
    return Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_visible,
    ).get_template(name, globals={"t": translation.translate, "language": translation.current()})


def _visible(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
