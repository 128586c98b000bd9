"""The few calls to GitHub's REST API."""

import time
from collections.abc import Mapping
from typing import TypeVar
from urllib.parse import quote

import httpx2
import msgspec
from msgspec import Struct

from sayso.ci.event import Account, PullRequest

MAX_PAGES, ATTEMPTS, LONGEST_WAIT = 30, 3, 60
T = TypeVar("T")


class GitHubError(Exception):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Comment(Struct, frozen=True):
    id: int
    body: str = ""
    user: Account | None = None  # None once the account is deleted


class PullReview(Struct, frozen=True):
    state: str
    commit_id: str | None = None
    user: Account | None = None
    body: str | None = None


class _Permission(Struct):
    permission: str


class GitHub:
    def __init__(self, env: Mapping[str, str]) -> None:
        root = env.get("GITHUB_API_URL") or "https://api.github.com"
        self._url = f"{root}/repos/{env.get('GITHUB_REPOSITORY', '')}"
        headers = {
            "Authorization": f"Bearer {env['GITHUB_TOKEN'].strip()}",
            "Accept": "application/vnd.github+json",
            "X-GitHub-Api-Version": "2022-11-28",
            "User-Agent": "sayso",
        }
        self._client = httpx2.Client(headers=headers, timeout=30)

    def pull_request(self, number: int) -> PullRequest:
        return _decoded(self._call("GET", f"pulls/{number}"), PullRequest)

    def reviews(self, number: int) -> list[PullReview]:
        """Oldest first."""
        return self._all(f"pulls/{number}/reviews", list[PullReview])

    def comments(self, number: int) -> list[Comment]:
        return self._all(f"issues/{number}/comments", list[Comment])

    def may_write(self, login: str) -> bool:
        try:
            answer = self._call("GET", f"collaborators/{quote(login, safe='')}/permission")
        except GitHubError as error:
            if error.status == 404:
                return False
            raise
        # The "maintain" role is given as "write", and "triage" as "read".
        return _decoded(answer, _Permission).permission in ("admin", "write")

    def add_comment(self, number: int, body: str) -> None:
        self._call("POST", f"issues/{number}/comments", {"body": body})

    def edit_comment(self, comment: Comment, body: str) -> None:
        self._call("PATCH", f"issues/comments/{comment.id}", {"body": body})

    def _all(self, path: str, shape: type[list[T]]) -> list[T]:
        items: list[T] = []
        for page in range(1, MAX_PAGES + 1):
            answer = self._call("GET", f"{path}?per_page=100&page={page}")
            items += _decoded(answer, shape)
            if "next" not in answer.links:
                return items
        raise GitHubError(f"{path} has over {len(items):,} entries")

    def _call(self, method: str, path: str, body: dict[str, str] | None = None) -> httpx2.Response:
        for attempt in range(1, ATTEMPTS + 1):
            try:
                answer = self._client.request(method, f"{self._url}/{path}", json=body)
            except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
                raise GitHubError(f"{method} {path}: {type(error).__name__}") from error
            if answer.is_success:
                return answer
            wait = _wait(answer, method)
            if wait is None or wait > LONGEST_WAIT or attempt == ATTEMPTS:
                break
            time.sleep(wait)
        text = " ".join(answer.text.split())[:200]
        raise GitHubError(f"{method} {path}: {answer.status_code} {text}", answer.status_code)


def _wait(answer: httpx2.Response, method: str) -> float | None:
    """The seconds after which the call may be repeated; None where it may not."""
    if answer.is_server_error:
        return None if method == "POST" else 1  # the comment may have been made all the same
    after, reset = (answer.headers.get(name, "") for name in ("retry-after", "x-ratelimit-reset"))
    if after.isdecimal():
        return int(after)
    if answer.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(int(reset) - time.time(), 1)
    return LONGEST_WAIT if answer.status_code == 429 else None


def _decoded(answer: httpx2.Response, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(answer.content, type=shape)
    except (ValueError, RecursionError) as error:
        raise GitHubError(f"its answer cannot be read ({error})") from error
