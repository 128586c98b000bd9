# mypy: ignore-errors
"""Starts a Python web app: loads it, gives it a fresh database, lists its routes, and serves it."""

import contextvars
import importlib
import logging
import os
import socketserver
import sys
from wsgiref import simple_server
from wsgiref.util import is_hop_by_hop

import sayso_errors
import sayso_restart
from sayso_project import PLAN


class _WsgiServer(socketserver.ThreadingMixIn, simple_server.WSGIServer):
    daemon_threads = True
    request_queue_size = 128  # a page asks for all its files at once

    def server_bind(self):
        # The usual one looks up this machine's name, which is slow with no network.
        socketserver.TCPServer.server_bind(self)
        self.server_name, self.server_port = "localhost", self.server_address[1]
        self.setup_environ()


class _Handler(simple_server.WSGIRequestHandler):
    def log_message(self, *_):
        pass


def _reporting(app):
    """An app that prints one traceback for each 5xx answer, before the answer is sent."""

    def answer(environ, start_response):
        sayso_errors.handled.set([])

        def start(status, headers, exc_info=None):
            error = sayso_errors.last_error()
            if status.startswith("5") and error:
                sayso_errors.report(error, environ.get("sayso.guessed", False))
            # wsgiref refuses these, and other servers do not.
            kept = [(k, v) for k, v in headers if not is_hop_by_hop(k)]
            return start_response(status, kept, exc_info)

        try:
            return app(environ, start)
        except Exception as error:
            sayso_errors.note(error)
            start("500 Internal Server Error", [("Content-Type", "text/plain")], sys.exc_info())
            return [b"Internal Server Error"]

    return lambda *args: contextvars.copy_context().run(answer, *args)


def _start():
    stop_watching = sayso_restart.watch()
    try:
        return importlib.import_module(PLAN["framework"]).start()
    except (Exception, SystemExit) as error:
        sayso_restart.again_if_it_helps(error)
        sayso_errors.report(error)
        sys.stdout.flush()
        os._exit(1)  # the app's own threads would keep it alive
    finally:
        stop_watching()


def main():
    port = int(sys.argv[1])
    del sys.argv[1:]  # for an app that parses its arguments as it loads
    sys.path[:0] = PLAN["path"]
    sayso_errors.watch_connections()
    # The frameworks and the apps log the same errors in many forms, and `report` prints each once.
    logging.disable(logging.CRITICAL)
    app = _start()
    server = simple_server.make_server("127.0.0.1", port, _reporting(app), _WsgiServer, _Handler)
    server.serve_forever()


if __name__ == "__main__":
    main()
