"""Which proxy a request to a model goes through. None stands between sayso and this machine."""

import ipaddress
import re
import socket
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import urlsplit

_PROXIES = ("http_proxy", "https_proxy", "all_proxy")
# Only some clients read a range.
_LOOPBACK = ("localhost", ".localhost", "127.0.0.1", "127.0.0.0/8", "0.0.0.0", "::1")


def is_loopback(url: str) -> bool:
    name = _hostname(url)
    if address := _address(name):
        return address.is_loopback or address.is_unspecified
    return name.rpartition(".")[2] == "localhost"


def proxy_for(url: str) -> str | None:
    """As the environment, or else the system's settings, choose it."""
    from urllib.request import getproxies, proxy_bypass  # slow to load

    proxies, parts = getproxies(), urlsplit(url)
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or is_loopback(url):
        return None
    entries = proxies.get("no", "").replace(",", " ").split()
    if any(_exempts(entry, url) for entry in entries) or proxy_bypass(parts.netloc.split("@")[-1]):
        return None
    # GNOME writes "socks://" for a SOCKS 5 proxy.
    return re.sub(r"^socks://", "socks5://", proxy) if "://" in proxy else f"http://{proxy}"


def with_loopback_exempt(env: Mapping[str, str]) -> dict[str, str]:
    """A program's environment, in which NO_PROXY covers this machine."""
    if not any(value for name, value in env.items() if name.lower() in _PROXIES):
        return dict(env)
    listed = f"{env.get('no_proxy', '')} {env.get('NO_PROXY', '')}".replace(",", " ").split()
    named = [_hostname(value) for value in env.values() if is_loopback(value)]
    exempt = "*" if "*" in listed else ",".join(dict.fromkeys([*listed, *_LOOPBACK, *named]))
    return {**env, "NO_PROXY": exempt, "no_proxy": exempt}


def _exempts(entry: str, url: str) -> bool:
    """The forms of NO_PROXY that curl or Go read, and `urllib` does not."""
    name = _hostname(url)
    if address := _address(name):
        with suppress(ValueError):
            return address in ipaddress.ip_network(entry.strip("[]"), strict=False)
    return (entry.startswith("*") and name.endswith(entry[1:].lower())) or _hostname(entry) == name


def _hostname(url: str) -> str:
    try:
        return (urlsplit(url).hostname or "").rstrip(".")
    except ValueError:
        return ""


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with suppress(OSError, ValueError):
        return ipaddress.IPv4Address(socket.inet_aton(name))  # also "127.1"
    with suppress(ValueError):
        address = ipaddress.IPv6Address(name)
        return address.ipv4_mapped or address
    return None
