# mypy: ignore-errors
"""Serves an ASGI app as a WSGI one, so that no server has to be installed."""

import asyncio
import contextvars
import queue
import threading

import sayso_errors


class Bridge:
    def __init__(self, app, loop):
        self._app, self._loop, self._state = app, loop, {}
        threading.Thread(target=loop.run_forever, daemon=True).start()

    def start_up(self):
        """Runs the lifespan up to where it yields, and raises what it raises."""
        outcome, events = queue.Queue(), [{"type": "lifespan.startup"}]

        async def receive():
            return events.pop() if events else await self._waiting()

        async def send(message):
            if message["type"] == "lifespan.startup.complete":
                outcome.put(None)

        scope = {"type": "lifespan", "asgi": {"version": "3.0"}, "state": self._state}
        self._lifespan = self._run(scope, receive, send, outcome)
        error = outcome.get()
        if error:
            raise error

    async def _waiting(self):
        await self._loop.create_future()

    def _run(self, scope, receive, send, results):
        async def run():
            try:
                await self._app(scope, receive, send)
                results.put(None)
            except (Exception, SystemExit) as error:
                results.put(error)

        # The task inherits this thread's context, and so the request's list of errors.
        return contextvars.copy_context().run(asyncio.run_coroutine_threadsafe, run(), self._loop)

    def __call__(self, environ, start_response):
        body = environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
        sent, events = queue.Queue(), [{"type": "http.request", "body": body}]

        async def receive():
            return events.pop() if events else await self._waiting()

        async def send(message):
            sent.put(message)

        scope = self._scope(environ)
        task = self._run(scope, receive, send, sent)
        first = sent.get()
        environ["sayso.guessed"] = bool(scope.get("path_params") or scope["query_string"])
        if not isinstance(first, dict):
            raise first or RuntimeError("The app sent no response.")
        chunks = _chunks(sent, task)
        if first["status"] >= 500:  # its error is raised after its answer
            chunks = list(chunks)
            sayso_errors.note(sent.get())
        headers = [(k.decode("latin-1"), v.decode("latin-1")) for k, v in first.get("headers", ())]
        start_response(f"{first['status']} -", headers)
        return chunks

    def _scope(self, environ):
        names = {k: k[5:] for k in environ if k.startswith("HTTP_")}
        names.update({k: k for k in ("CONTENT_TYPE", "CONTENT_LENGTH") if environ.get(k)})
        path = environ["PATH_INFO"].encode("latin-1")
        return {
            "type": "http",
            "asgi": {"version": "3.0", "spec_version": "2.3"},
            "http_version": "1.1",
            "method": environ["REQUEST_METHOD"],
            "scheme": "http",
            "path": path.decode(errors="replace"),
            "raw_path": path,
            "root_path": "",
            "query_string": environ["QUERY_STRING"].encode("latin-1"),
            "headers": [
                (name.lower().replace("_", "-").encode(), environ[key].encode("latin-1"))
                for key, name in names.items()
            ],
            "client": ("127.0.0.1", 1),
            "server": ("127.0.0.1", int(environ["SERVER_PORT"])),
            "state": dict(self._state),
        }


def _chunks(sent, task):
    try:
        while True:
            message = sent.get()
            if not isinstance(message, dict):
                sent.put(message)
                return
            yield message.get("body", b"")
            if not message.get("more_body"):
                return
    except GeneratorExit:  # the client has left a stream that never ends
        task.cancel()
        raise
