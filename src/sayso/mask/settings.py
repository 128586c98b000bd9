"""The secret values among a file's settings. Pure functions.

One loose reader serves dotenv, YAML, JSON, TOML, INI, XML and source code, since a file that no
parser would accept still holds its secrets.
"""

import re
from collections.abc import Iterator

from sayso import languages
from sayso.mask.shapes import SECRET_WORD, find, is_stand_in, looks_random, lowered

_SECRET_FILE = (
    r"(?i)(^|/)(\.env[^/]*|[^/]*\.(env|key|pem|ppk|tfvars)|env\.[^/]*|\.dev\.vars|\.flaskenv"
    r"|id_(rsa|dsa|ecdsa|ed25519)|\.(netrc|npmrc|pypirc|pgpass))$"
    r"|(^|[/_.-])(secrets?|credentials?|creds|passwords?|tokens?|(api)?keys?|envs)([/_.-]|$)"
)
_CONFIG_FILE = (
    r"(?i)\.(ya?ml|json[c5]?|toml|ini|cfg|co?nf|config|properties|xml|xcconfig|tfstate)$"
    r"|(^|/)\.\w+rc$"
)
_SOURCE_OF_SETTINGS = (
    r"(?i)(^|[/_.-])(config|settings|secrets?|credentials|local|env|keys)\b[^/]*$"
    r"|(^|/)\.?(secrets?|credentials)/"
)

_SECRET_KEY = (
    rf"(?:{SECRET_WORD}|_key|mnemonic|(?:seed|recovery)_phrase|(?:db|pg|sql|mail|smtp|ftp|ssh)pass"
    r"|(?:^|_)(?:pass|pw|pat|pin|salt|pepper|auth))s?"
)
_STAGE = r"_?\d+|_(prod(uction)?|live|stag(e|ing)|dev(elopment)?|test|local|old|new|value|plain)"
# Such a key most often names a column or an entry, which the code then spells out.
_LOOKUP_KEY = (
    r"(cache|partition|sort|range|primary|foreign|storage|routing|object|project|lock|queue"
    r"|topic|index|id|context|state|theme|query|group)_keys?$"
)
_PLAIN_KEY = (
    r"(^|_)(models?|lang|locale|name|version|release|sha|commit|region|host|domain|path|dir|file"
    r"|zone|tz|title|module|class|image|tag|branch|env|format|algorithm|cipher|type|header|prefix"
    r"|user|username|email|from|bucket|agent|colou?r|date|ttl|timeout|size|length|sock|agent_pid)$"
    r"|^(old)?pwd$"
)
# Alone, as in a list of passwords by service, these words say nothing of the value.
_CHOICE_KEY = (
    r"_(provider|backend|driver|engine|adapter|hasher|strategy|method|mode|database|schema|table"
    r"|charset|collation|encoding|llm|embeddings?|field|column|expiry|lifetime)$"
)
_USUAL = (
    r"(?i)postgres(ql)?|mysql|mariadb|mongo(db)?|redis|rabbitmq|minio(admin)?|admin(istrator)?"
    r"|localhost|development|production|staging|testing|default|disabled?|enabled?|required"
    r"|optional|undefined|bearer|password|secret|true|false|null|none"
)
_REFERENCE = (
    r"\$\{[\w{]|^(\$\(|\{\{|<%)|^[~^]?\d+\.\d+\.\d+$"
    r"|^<.*>$|^\$[A-Z_]+$|^%.*%$|^(~|\.\.?)/|\.(json|pem|key|crt|txt|ya?ml)$"
)
_QUOTED = r"""(?<!\\)(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.|'')*+'|`[^`\n]*+`)"""
# The value is only looked at, since it may hold more pairs.
_PAIR = (
    r"""(?<![\w.-])(?P<key>[\w.-]{1,100}+)["']?\]?[ \t]*+"""
    r"""(?:=>|:=|(?::[ ]\w{1,12}[ ])?=|:(?!//)|(?<=["']),|>(?=[^<\n]{1,999}+</)|value=)[ \t]*+"""
    rf"(?=(?P<value>(?:{_QUOTED})|\[(?:(?:{_QUOTED})|[, ])++\]|.{{0,500}}))"
)
_IN_TEXT = (
    r"(?:passw(?:or)?d|passphrase|pwd|_pass|secret|token|api_?key)(?:_?key)?"
    r"""["']?\]?[ \t]{0,40}+(?:=>|:=|(?::[ ]?\w{1,12}[ ]?)?=|:|(?<=["']),|>)[ \t]{0,40}+"""
    r"""(["']?)([^\s"'<>\\()\[\]{}|,;]{8,200}+)(?![(\[{])"""
)


def may_hold_secrets(path: str) -> bool:
    """By its name, for a file that git ignores."""
    if re.search(r"(?i)[._-](example|sample|template|dist|pub)\b[^/]*$|\block\b[^/]*$", path):
        return False
    if _is_code(path):
        return bool(re.search(_SOURCE_OF_SETTINGS, path))
    return bool(re.search(_CONFIG_FILE, path)) or is_secret_file(path)


def is_secret_file(path: str) -> bool:
    return bool(re.search(_SECRET_FILE, path))


def is_worth_reading(path: str, text: str) -> bool:
    """Most ignored JSON and XML is data, which this tells far faster than reading it would."""
    words = r"secret|pass|pw|token|credential|auth|key|salt|pepper|pin\b|pat\b|://"
    return is_secret_file(path) or bool(re.search(words, lowered(text)))


def _is_code(path: str) -> bool:
    """Its values stand in quotes, which those of a shell script need not."""
    language = languages.of(path)
    return (language.is_program and language.name != "bash") or path.lower().endswith(
        (".md", ".html")
    )


def secrets_of_file(path: str, text: str) -> Iterator[str]:
    """Of a file that `may_hold_secrets`."""
    is_code, is_secret = _is_code(path), is_secret_file(path)
    yield from (text[s.start : s.end] for s in find(text) if _is_own(text[s.start : s.end]))
    # A value with no key of its own belongs to the key above it, or else to the file.
    above: list[tuple[int, str]] = []
    own_key = "secret" if is_secret and not is_code and len(text.split()) <= 20 else ""
    for line in filter(str.strip, text.splitlines()):
        depth = len(line) - len(line.lstrip()) + line.lstrip().startswith("- ")
        above = [(indent, key) for indent, key in above if indent < depth]
        suspect = is_secret or any(_is_secret_key(key) for _, key in above)
        pairs = list(_pairs(line, quoted_only=is_code))
        for key, value in pairs or _bare(line, above[-1][1] if above else own_key, is_code):
            yield from secrets_in(key, value, suspect=suspect)
        above += [(depth, key) for key, value in pairs[-1:] if not value]
    if path.endswith((".netrc", ".pgpass")):
        yield from filter(_is_own, re.findall(r"(?m)(?:password\s+|:(?=[^:\s]+\s*$))(\S+)", text))


def secrets_in(key: str, value: str, *, suspect: bool = False) -> Iterator[str]:
    """The value, or parts of it. With `suspect`, a key that does not say so may name a secret."""
    if re.match(r"[\w+:.-]{1,40}://|\S+:\S+@tcp\(", value):
        yield from filter(_is_own, _in_url(value))
    elif parts := re.findall(r"(?i)[;\s](?:password|pwd|\w{0,20}key)=([^;\s]+)", value):
        yield from filter(_is_own, parts)
    elif _is_own(value := re.sub(r"(?i)^(bearer|basic|token) ", "", value)):
        yield from [value] if _is_secret(key, value, suspect) else []


def _is_secret(key: str, value: str, suspect: bool) -> bool:
    words = _words(key)
    if re.search(_PLAIN_KEY, words) or (re.search(_CHOICE_KEY, words) and not looks_random(value)):
        return False
    if re.search(_LOOKUP_KEY, words) and _is_name(value):
        return False
    if _is_secret_key(key):
        return not (value.isdigit() and re.search(r"tokens$|(^|_)(max|min|num)_", words))
    if re.search(rf"{_SECRET_KEY}_", words) and re.fullmatch(r"[A-Za-z]{3,}\d{2,}\w*", value):
        return True
    is_password = _looks_like_a_password(value) or (len(value) > 11 and looks_random(value))
    return is_password and bool(suspect or re.search(rf"{_SECRET_KEY}_", words))


def passwords_in(path: str, text: str) -> set[str]:
    """Those that a committed file spells out, and that are not random enough for `find`."""
    is_config, found = bool(re.search(_CONFIG_FILE, path)), set()
    for match in re.finditer(_IN_TEXT, lowered(text)):
        value = text[match.start(2) : match.end(2)]
        is_weak = match[0].startswith("passw") and re.fullmatch(r"[A-Za-z]+\d\w*", value)
        if (match[1] or is_config) and (is_weak or _looks_like_a_password(value)):
            found.add(value)
    return {value for value in found if _is_own(value) and not is_stand_in(value)}


def is_words(value: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z][a-z]*+(?:[ _.-]?[A-Za-z][a-z]++)*+|[A-Z_]+", value))


def is_too_short(value: str) -> bool:
    """Whether any text may hold it by chance, as it may "1234" or "root", and not "hunt3"."""
    return len(value) < 6 and not re.fullmatch(r"(?=.*[A-Za-z])(?=.*[\d!@#$%^&*])\S{5}", value)


def _is_name(value: str) -> bool:
    """Such as "tenant_id" or "cart.items.v2"."""
    return all(re.fullmatch(r"v?\d{,2}", p) or is_words(p) for p in re.split(r"[_.:/-]", value))


def _pairs(line: str, *, quoted_only: bool) -> Iterator[tuple[str, str]]:
    """A key that opens a block has an empty value."""
    quoted = r"""["'`]|\[\s*["']|[\w.]+\(""" if quoted_only else r"""\[?\s*["'`]"""
    for match in re.finditer(_PAIR, line):
        key, value = match["key"], match["value"].strip()
        if re.fullmatch(r"=*", value) and len(key) > 15 and match[0].endswith("="):
            continue  # the end of a line of base64
        if re.fullmatch(r"""[|>"'\[{(+-]*""", value):
            yield key, ""
        elif re.match(quoted, value):
            yield from ((key, each) for each in _strings(value))
        elif not quoted_only and not re.match(r"""[\[{].*[:,]""", value):
            is_inline = re.search(r"[{,]\s*\W?$", line[max(match.start() - 9, 0) : match.start()])
            end = r"[,}].*" if is_inline else ",$"
            yield key, re.sub(rf"(?<!\s)\s++[#;].*|</.*|{end}", "", value)


def _strings(text: str) -> list[str]:
    """Of a call such as `os.getenv("NAME", "value")`, the default alone."""
    quoted = re.findall(_QUOTED, text)
    chosen = quoted[1:2] if re.match(r"[\w.]+\(", text) else quoted
    return [each for one in chosen for each in _unquoted(one)]


def _bare(line: str, key: str, is_code: bool) -> list[tuple[str, str]]:
    """An entry of a list, a line of a long text, or all that a key file holds."""
    if strings := _strings(line.strip()):
        return [(key, each) for each in strings]
    value = line.strip().removeprefix("- ")
    return [] if is_code or value.startswith(("#", "[", ";", "//")) else [(key, value)]


def _unquoted(text: str) -> set[str]:
    """As it is written, and as it is read."""
    inner, escapes = text[1:-1], {"n": "\n", "r": "\r", "t": "\t"}
    read = re.sub(
        r"\\(?:u([0-9a-fA-F]{4})|(.))",
        lambda m: chr(int(m[1], 16)) if m[1] else escapes.get(m[2], m[2]),
        inner.replace("''", "'"),
    )
    return {read} if "\n" in read else {inner, read}


def _in_url(url: str) -> Iterator[str]:
    from urllib.parse import unquote

    # A password that should have been escaped is just the one that a parser's error shows.
    found = re.findall(r"(?:://|^)[^:/@]*+:(?!//|\d+/)(\S{1,200}?)@(?![^/]*@)", url)
    found += re.findall(rf"(?i)[?&;][\w-]{{0,30}}(?:{SECRET_WORD}|key|sig)=([^&;#\s]+)", url)
    # A webhook or a DSN holds its secret as a part of the path, or as the user.
    found += filter(looks_random, re.findall(r"(?<=[/=])[\w-]{20,}+(?![.])", url))
    return (each for value in found for each in {value, unquote(value)})


def _words(key: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[.-]", "_", key).lower()


def _is_secret_key(key: str) -> bool:
    words = _words(key)
    is_named = re.search(rf"{_SECRET_KEY}({_STAGE})?$", words)
    return bool(is_named) and not re.search(_PLAIN_KEY, words)


def _is_own(value: str) -> bool:
    """Whether it is neither a usual word, a path, nor the name of another setting."""
    is_path = re.match(r"/[\w.@-]*(/|\.\w)|/[a-z-]*$", value) and not looks_random(value)
    if is_path or is_too_short(value):
        return False
    return not (re.fullmatch(_USUAL, value) or re.search(_REFERENCE, value))


def _looks_like_a_password(value: str) -> bool:
    if len(value) < 8 or re.search(r"[\s/]|@[\w-]+\.\w|^#\w+$", value):
        return False
    return sum(bool(re.search(c, value)) for c in ("[a-z]", "[A-Z]", r"\d", "[!@#$%^&*?+~]")) >= 3
