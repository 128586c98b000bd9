"""What a failure's own words say of its cause."""

import pytest

from sayso.runners import failures
from sayso.runners.failures import Obstacle

DEEP = "/" + "deep/" * 22 + "a.sock"
WORDS = {
    Obstacle.BUSY_PORT: [
        "OSError: [Errno 98] Address already in use (while attempting to bind on address",
        "Error: listen EADDRINUSE: address already in use :::3000",
        "listen tcp :8080: bind: address already in use",
        "Error: Port 5173 is already in use",
        "Web server failed to start. Port 8080 was already in use.",
    ],
    Obstacle.LONG_SOCKET_PATH: [
        "OSError: AF_UNIX path too long",
        f"Error: listen EINVAL: invalid argument {DEEP}",
        f"listen unix {DEEP}: bind: invalid argument",
        'Error { kind: InvalidInput, message: "path must be shorter than SUN_LEN" }',
    ],
    Obstacle.NO_NETWORK: [
        "socket.gaierror: [Errno -3] Temporary failure in name resolution",
        "URLError: <urlopen error [Errno 8] nodename nor servname provided, or not known>",
        "Error: getaddrinfo ENOTFOUND api.example.com",
        "OSError: [Errno 97] Address family not supported by protocol",
    ],
    Obstacle.NO_SERVICE: [
        "ConnectionRefusedError: [Errno 111] Connection refused",
        "ConnectionRefusedError: [Errno 61] Connect call failed ('127.0.0.1', 5432)",
        "Error: connect ECONNREFUSED 127.0.0.1:6379",
        "httpx.ConnectError: All connection attempts failed",
        "TypeError: fetch failed",
    ],
    Obstacle.READ_ONLY: [
        "OSError: [Errno 30] Read-only file system: 'data/a'",
        "sqlite3.OperationalError: attempt to write a readonly database",
    ],
    Obstacle.FULL_DISK: ["Error: ENOSPC: no space left on device, write"],
    Obstacle.NO_PERMISSION: [
        "PermissionError: [Errno 1] Operation not permitted",
        "PermissionError: [Errno 13] Permission denied: '/var/log/shop'",
        "Error: listen EPERM: operation not permitted 127.0.0.1",
        "listen tcp :80: bind: permission denied",
        "open /etc/shop.conf: permission denied",
        'Os { code: 13, kind: PermissionDenied, message: "Permission denied" }',
    ],
    Obstacle.EXHAUSTED: ["OSError: [Errno 24] Too many open files"],
    Obstacle.NO_DISPLAY: ["TclError: no display name and no $DISPLAY environment variable"],
}


@pytest.mark.parametrize("obstacle", WORDS)
def test_each_system_and_language_has_its_own_words_for_an_obstacle(obstacle):
    found = {message: failures.outside_cause(message) for message in WORDS[obstacle]}
    assert {m: cause and cause.obstacle for m, cause in found.items()} == dict.fromkeys(
        WORDS[obstacle], obstacle
    )


@pytest.mark.parametrize(
    "message",
    [
        "KeyError: 'SHOP_URL'",
        "ImproperlyConfigured: Set the SHOP_URL environment variable",
        "error: Environment variable not found: SHOP_URL.",
        'Error: Missing required env var "SHOP_URL"',
        "run.sh: line 3: SHOP_URL: unbound variable",
        "SHOP_URL must be set: NotPresent",
        "Error: SHOP_URL is not set",
    ],
)
def test_a_variable_that_is_not_set_is_named(message):
    cause = failures.outside_cause(message)
    assert (cause.obstacle, cause.name) == (Obstacle.NO_VARIABLE, "SHOP_URL")


@pytest.mark.parametrize(
    "message",
    [
        "/bin/sh: 1: ffmpeg: not found",
        "bash: line 1: ffmpeg: command not found",
        "Error: spawnSync ffmpeg ENOENT",
        'exec: "ffmpeg": executable file not found in $PATH',
        'java.io.IOException: Cannot run program "ffmpeg": error=2, No such file or directory',
    ],
)
def test_a_program_that_is_not_installed_is_named(message):
    cause = failures.outside_cause(message)
    assert (cause.obstacle, cause.name) == (Obstacle.NO_PROGRAM, "ffmpeg")


@pytest.mark.parametrize(
    "message",
    [
        "assert 90 == 81",
        "KeyError: 'total'",
        "KeyError: 'EUR'",
        "django.core.exceptions.PermissionDenied: Permission denied",
        "PermissionError: only an owner may delete a shop",
        "Error: order 7: not found",
        "NameError: name 'MAX_SIZE' is not defined",
        "ValueError: user_name is required",
    ],
)
def test_an_applications_own_errors_point_at_nothing_outside(message):
    assert failures.outside_cause(message) is None


def test_a_variable_is_found_by_its_whole_name_in_either_case():
    names = ["OPENAI_API_KEY", "API_KEY", "HOME"]
    message = "1 validation error for Settings at home\nopenai_api_key\n  Field required"
    assert failures.named_variables(message, names) == ["OPENAI_API_KEY"]


@pytest.mark.parametrize(
    "message",
    [
        "FileNotFoundError: [Errno 2] No such file or directory: 'data/a.csv'",
        "Error: ENOENT: no such file or directory, open 'data/a.csv'",
        "open data/a.csv: no such file or directory",
        "cat: data/a.csv: No such file or directory",
        "java.io.FileNotFoundException: data/a.csv (No such file or directory)",
    ],
)
def test_a_file_that_is_not_there_is_named(message):
    assert failures.missing_files(message) == ["data/a.csv"]


@pytest.mark.parametrize(
    ("message", "error", "frame"),
    [
        ("Overdrawn: by 3\nshop/cart.py:14", "Overdrawn", ("shop/cart.py", 14)),
        ("AssertionError [ERR_ASSERTION]: 1\n  at f (a.js:3:9)", "AssertionError", ("a.js", 3)),
        ("java.lang.Error: x\n\tat shop.Cart.add(Cart.java:7)", "Error", ("Cart.java", 7)),
        ("cart_test.go:12: got 1, want 2", "", ("cart_test.go", 12)),
        ("thread 'adds' panicked at src/lib.rs:3:5:\nboom", "", ("src/lib.rs", 3)),
        ('SyntaxError: invalid syntax\nFile "cart.py", line 5', "SyntaxError", ("cart.py", 5)),
    ],
)
def test_a_failure_gives_its_type_and_place(message, error, frame):
    assert (failures.error_type(message), failures.frames(message)) == (error, [frame])
