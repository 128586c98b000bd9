# mypy: ignore-errors
# Put into a file of the project, for its own Python: see at_run_time.py, which fills in the strings
# in capitals. It notes that an object has a member, and the file in which that was written.
def _sayso_member(number, owner, seen=set(), open=open):  # noqa: B006
    import contextlib
    import sys

    # What tests make their stand-ins from.
    def is_stand_in(value):
        kind = type(value)
        return kind.__name__ == "SimpleNamespace" or any(
            "mock" in str(base.__module__) for base in kind.__mro__
        )

    names = "NAMES"
    with contextlib.suppress(Exception):
        if (number, type(owner)) not in seen:
            value = getattr(owner, names[f"{number}"])
            if not (is_stand_in(owner) or is_stand_in(value)):
                seen.add((number, type(owner)))
                code = getattr(value, "__code__", None)
                module = sys.modules.get(
                    (value if isinstance(value, type) else type(owner)).__module__
                )
                origin = code.co_filename if code else getattr(module, "__file__", None)
                with open("LOG", "a", encoding="utf-8") as log:
                    log.write(f"{number} {origin or 'built-in'}\n")
    return owner
