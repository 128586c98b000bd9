"""Which language a text is in, judged by its scripts."""

import re

_CODE = r"(?s)```.*?(?:```|$)|`[^`\n]*`"


def _script(character: str) -> str | None:
    if "가" <= character <= "힣" or "\u1100" <= character <= "\u1112":
        return "ko"
    if "ぁ" <= character <= "ヿ":
        return "ja"
    return "zh" if "一" <= character <= "\u9fff" else None


def languages_in(text: str) -> tuple[str, ...]:
    """The languages whose phrases could match. All of them borrow English words for tools."""
    found = set() if text.isascii() else {_script(character) for character in set(text)}
    if "zh" in found:
        found.add("ja")  # Terse Japanese can be all kanji.
    return ("en", *(language for language in ("ko", "ja", "zh") if language in found))


def language_of(text: str) -> str:
    """`ko`, `ja`, `zh`, or `en` for everything else. Code does not count."""
    if text.isascii():
        return "en"
    prose = re.sub(_CODE, " ", text)
    scripts = [_script(character) for character in prose if not character.isascii()]
    korean, kana, han = map(scripts.count, ("ko", "ja", "zh"))
    # Korean and Japanese prose is full of English terms, so a character weighs as much as a word.
    if max(korean, kana + han) * 2 <= sum(word.isascii() for word in prose.split()):
        return "en"
    if korean >= kana + han:
        return "ko"
    return "ja" if kana or "完了" in prose else "zh"
