"""Korean grammar that depends on what fills a placeholder."""

import re

# Each particle's forms after a final consonant, and after a vowel.
_PAIRS = (("은", "는"), ("이", "가"), ("을", "를"), ("과", "와"), ("으로", "로"))
_FORMS = {form: pair for pair in _PAIRS for form in pair}
_PARTICLE = re.compile(rf"([\"'`]?)({'|'.join(_FORMS)})(?![가-힣])")
# How digits and English words end when a Korean reads them out.
_ENDS_IN_L = re.compile(r"(?:[178lLR]|[^aeiou]le|[iou]le)$")
_ENDS_IN_ANOTHER = re.compile(r"(?:[036mnMN]|ng|[aio][mn]e|[aeiou](?:ck|pp|[bckpt]))$")
_ENDINGS = ("니다", "세요")
_L = 8  # the number of ㄹ among a syllable's finals


def after(value: str, rest: str) -> str:
    """`rest`, with the form of its opening particle that suits `value`."""
    if not (particle := _PARTICLE.match(rest)):
        return rest
    closed, opened = _FORMS[particle[2]]
    final = _final(value)
    is_open = not final or (final == _L and opened == "로")
    return particle[1] + (opened if is_open else closed) + rest[particle.end() :]


def _final(value: str) -> int:
    """0 after a vowel."""
    word = value.rstrip("\"'`)]}/._*… ")[-4:]
    if "가" <= word[-1:] <= "힣":
        return (ord(word[-1]) - ord("가")) % 28
    return _L if _ENDS_IN_L.search(word) else int(bool(_ENDS_IN_ANOTHER.search(word)))


def is_sentence(text: str) -> bool:
    return any(ending in text for ending in _ENDINGS)


def joint(left: str, separator: str) -> str:
    """A finished sentence takes a full stop, where English goes on with a comma or a semicolon."""
    return ". " if separator in ("; ", ", ") and left.endswith(_ENDINGS) else separator
