"""One GET, and its redirects as far as they stay on the server."""

import contextlib
import html
import http.client
import json
import re
import time
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import quote, urljoin, urlsplit

from sayso.checks.app.model import NO_ANSWER, Problem, ProblemKind, Visit

_MAX_BYTES, _MAX_REDIRECTS = 2**20, 6
_LINK = re.compile(r"""<a\s[^<>]{0,500}?\bhref\s*=\s*["']([^"'<>]+)""", re.IGNORECASE)
_PASSWORD = re.compile(r"""<input\s[^<>]{0,500}?\btype\s*=\s*["']?password""", re.IGNORECASE)


class Fetched(NamedTuple):
    visit: Visit
    is_html: bool = False
    record: Mapping[str, str] = {}  # the plain fields of the first item, in a JSON answer


def fetch(url: str, headers: Mapping[str, str], seconds: float) -> Fetched:
    deadline = time.monotonic() + seconds
    try:
        for _ in range(_MAX_REDIRECTS):
            answer, body = _get(url, headers, deadline)
            moved = answer.status // 100 == 3 and answer.getheader("Location")
            earlier, url = url, urljoin(url, moved or url)
            if not moved or not path_on(earlier, url):
                break
    except TimeoutError:
        return Fetched(Visit(url=url, timed_out=True))
    except (OSError, ValueError, http.client.HTTPException):
        dropped = Problem(ProblemKind.SERVER, NO_ANSWER)
        return Fetched(Visit(url=url, problems=(dropped,)))
    is_html = "html" in answer.getheader("Content-Type", "")
    markup = body if is_html else ""
    failed = Problem(ProblemKind.SERVER, f"HTTP {answer.status}", text=_text(body, is_html))
    visit = Visit(
        status=answer.status,
        url=url,
        problems=(failed,) if answer.status >= 500 else (),
        links=tuple(_links(url, markup)),
        asks_password=bool(_PASSWORD.search(markup)),
    )
    return Fetched(visit, is_html, {} if is_html else _first_record(body))


def path_on(origin: str, url: str) -> str:
    """The path and query of an address on this server; empty for any other."""
    with contextlib.suppress(ValueError):
        ours, parts = urlsplit(origin), urlsplit(url)
        if (parts.scheme, parts.netloc) == (ours.scheme, ours.netloc):
            return (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    return ""


def _get(
    url: str, headers: Mapping[str, str], deadline: float
) -> tuple[http.client.HTTPResponse, str]:
    path = quote(path_on(url, url), safe="%/:?&=@!$'()*+,;~")
    seconds = max(deadline - time.monotonic(), 0.01)
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=seconds)
    with contextlib.closing(connection):
        connection.request("GET", path, headers={"Accept": "text/html,*/*;q=0.8", **headers})
        answer, body = connection.getresponse(), b""
        if "event-stream" not in answer.getheader("Content-Type", ""):
            while len(body) < _MAX_BYTES and time.monotonic() < deadline:
                if not (chunk := answer.read1(65536)):
                    break
                body += chunk
    return answer, body.decode(errors="replace")


def _links(url: str, markup: str) -> Iterator[str]:
    for link in _LINK.findall(markup):
        with contextlib.suppress(ValueError):
            yield urljoin(url, html.unescape(link))


def _text(body: str, is_html: bool) -> str:
    """An error page's words."""
    if not is_html:
        return body[:4000].replace("\\n", "\n")
    shown = re.sub(r"(?is)<(style|script)\b.*?(</\1>|\Z)", "", body[:200_000])
    lines = html.unescape(re.sub(r"<[^<>]*>", "\n", shown)).replace("\xa0", " ")
    return re.sub(r"\n\s*\n", "\n", lines).strip()[:4000]


def _first_record(body: str) -> dict[str, str]:
    """In `[{…}]`, or in `{"items": [{…}]}` however deep."""
    with contextlib.suppress(ValueError, RecursionError):
        pending = [json.loads(body)]
        for value in pending:
            if isinstance(value, list) and value and isinstance(value[0], dict):
                return {k: str(v) for k, v in value[0].items() if isinstance(v, str | int)}
            pending += value.values() if isinstance(value, dict) else ()
    return {}
