"""Serves files: `static_server.py PORT FOLDER...`. It imports the standard library alone.

The first folder is the site. The others are those above it, for a page that loads "../shared.js".
"""

import os
import sys
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


class _StaticHandler(SimpleHTTPRequestHandler):
    def translate_path(self, path: str) -> str:
        places = []
        for folder in sys.argv[2:]:
            self.directory = folder
            place = super().translate_path(path)
            places += [place, f"{place}.html"]  # hosts serve about.html as /about
        return next(filter(os.path.exists, places), places[0])

    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        """A 404 with no content type tells the browser client that no API is behind this server."""
        self.send_response(404)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        pass


class _StaticServer(ThreadingHTTPServer):
    request_queue_size = 128


if __name__ == "__main__":
    _StaticServer(("127.0.0.1", int(sys.argv[1])), _StaticHandler).serve_forever()
