"""Start a dev server and open one page in headless Chromium. Print the seconds that it took."""

import argparse
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

QUIET = ("--no-first-run", "--disable-background-networking", "--disable-component-update")


def wait_for(server: subprocess.Popen[bytes], url: str) -> None:
    address = urlsplit(url)
    while server.poll() is None:
        try:
            socket.create_connection((address.hostname, address.port or 80)).close()
        except OSError:
            time.sleep(0.02)
        else:
            return
    sys.exit(f"The server ended with status {server.returncode} before it listened.")


def open_page(url: str, profile: str, picture: Path) -> None:
    command = ["chromium", "--headless", "--disable-gpu", *QUIET, f"--user-data-dir={profile}"]
    if os.geteuid() == 0:
        command.append("--no-sandbox")
    picture.unlink(missing_ok=True)
    subprocess.run([*command, f"--screenshot={picture}", url], stdout=sys.stderr, check=True)
    if not picture.exists():
        sys.exit(f"Chromium could not open {url}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("start", help="the command, for a shell")
    parser.add_argument("url")
    parser.add_argument("picture", type=Path, help="where the screenshot goes")
    options = parser.parse_args()
    with TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        started = time.monotonic()
        server = subprocess.Popen(options.start, shell=True, stdout=sys.stderr, process_group=0)
        try:
            wait_for(server, options.url)
            open_page(options.url, profile, options.picture)
            print(f"{time.monotonic() - started:.3f}")
        finally:
            if server.poll() is None:
                os.killpg(server.pid, signal.SIGKILL)


if __name__ == "__main__":
    main()
