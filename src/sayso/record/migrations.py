"""Bringing what earlier releases stored up to date, as it is read. No file is rewritten."""

import msgspec

# At first only a finding's note told these two facts. The words are those of that release.
_OUTVOTED, _NOT_RUN = "outvoted", "its test was not run: "


def migrated(content: bytes) -> bytes:
    """Of any JSON document that may hold findings. Raises what decoding it raises."""
    if b'"outvoted":' in content or not any(x.encode() in content for x in (_OUTVOTED, _NOT_RUN)):
        return content
    pending = [document := msgspec.json.decode(content)]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            if "severity" in value and isinstance(note := value.get("note"), str):
                _, was_not_run, why = note.partition(_NOT_RUN)
                value["outvoted"] = note.startswith(_OUTVOTED)
                value["repro_not_run"] = why if was_not_run else None
            pending += value.values()
        elif isinstance(value, list):
            pending += value
    return msgspec.json.encode(document)
