"""The HTTP server behind the script."""

import contextlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.mocks import wires
from support.mocks.steps import Fail, Hang, Raw, Seen, Subagent, concrete, delegation

_WIRES = {
    r"/messages$": "anthropic",
    r"/responses$": "responses",
    r"/chat/completions$": "chat",
    r"/models/(.+):(?:streamG|g)enerateContent$": "gemini",
}


class MockModel:
    """Serves while it is entered. `url` is its root, and OpenAI's clients want `url + "/v1"`."""

    def __init__(self, *steps):
        self.requests = []  # each `Seen`, in order
        self.refreshed = {}  # the answer to a request for new login tokens
        self._lock, self._closed = threading.Lock(), threading.Event()
        self.script(*steps)

    def script(self, *steps):
        """Replace what is left of the script."""
        with self._lock:
            self._steps, self._children = list(steps) or ["Done."], []

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.mock = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, seen):
        with self._lock:
            self.requests.append(seen)
            # A subagent's request holds its prompt, but not the call that gave it.
            children = (
                steps
                for prompt, tool, steps in self._children
                if prompt in seen.text and tool not in seen.called
            )
            steps = next(children, self._steps)
            if isinstance(steps[0], Subagent):
                calls, child = delegation(steps[0], seen.wire)
                self._children.append((steps[0].prompt, calls[0].name, child))
                steps[:1] = calls
            step = steps.pop(0) if len(steps) > 1 else steps[0]
        step = concrete(step(seen) if callable(step) else step, seen)
        if isinstance(step, Hang):
            self._closed.wait()
        return step


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        path = self.path.partition("?")[0]
        for pattern, wire in _WIRES.items():
            if found := re.search(pattern, path):
                body = json.loads(raw)
                headers = {name.lower(): value for name, value in self.headers.items()}
                stream = bool(body.get("stream")) or ":stream" in path
                seen = Seen(wire, body.get("model") or found[1], stream, headers, body)
                with contextlib.suppress(ConnectionError):
                    self._play(self.server.mock._answer(seen), seen)
                return
        if path == "/oauth/token":
            self._send(200, json.dumps(self.server.mock.refreshed))
        else:
            self._send(404, "{}")

    def do_GET(self):
        # This status sends Codex from WebSockets to plain HTTP at once.
        self._send(426 if self.headers.get("upgrade") else 404, "{}")

    def do_CONNECT(self):
        """The clients use the mock as their proxy, so that they reach nothing else."""
        self._send(403, "{}")

    def _play(self, step, seen):
        if isinstance(step, Fail):
            wait = {} if step.retry_after is None else {"retry-after": f"{step.retry_after:g}"}
            self._send(step.status, json.dumps(wires.error(step, seen.wire)), wait)
        elif isinstance(step, Raw):
            self._send(200, step.body, {"content-type": step.content_type})
        elif not isinstance(step, Hang):
            whole, events, closing = wires.reply(step, seen)
            cut = getattr(step, "stop", "") == "cut"
            if seen.stream:
                stream = "".join(map(_event, events if cut else events + closing))
                self._send(200, stream, {"content-type": "text/event-stream"})
            else:
                body = json.dumps(whole)
                self._send(200, body[:-10] if cut else body, {"content-length": len(body)})

    def _send(self, status, body, headers=()):
        data = body.encode()
        self.send_response(status)
        usual = {"content-type": "application/json", "content-length": len(data)}
        for name, value in (usual | dict(headers)).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


def _event(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
