"""A history with fixes in it, and `command` reviewers whose mistakes on it are known."""

import subprocess
import textwrap

MONTH = 31 * 86400
# It knows a case by the line that the diff adds, as it finds that in its prompt.
_SCRIPT = """\
#!/bin/sh
here=$(dirname "$0")
line=$(sed -n 's/^+    //p' | head -n 1)
echo "$line" >> "$here/asked"
[ -f "$here/down" ] && { echo "out of order" >&2; exit 1; }
if grep -qxF "$line" "$here/unsure"; then echo '{"vote": "unknown", "findings": []}'
elif grep -qxF "$line" "$here/garbles"; then echo 'Looks good to me!'
elif grep -qxF "$line" "$here/refuses"; then
  printf '{"vote": "no-go", "findings": [{"quote": "%s", "severity": "blocking", ' "$line"
  echo '"message": "It is off by one."}]}'
else echo '{"vote": "go", "findings": []}'
fi
"""


def write_history(project, commits):
    """Each commit is a message and files. They are a month apart."""
    stream = b""
    for number, (message, files) in enumerate(commits):
        stream += b"commit refs/heads/main\ncommitter T <t@example.com> %d +0000\n" % (
            10**9 + number * MONTH
        )
        stream += _data(message)
        for name, text in files.items():
            stream += f"M 100644 inline {name}\n".encode() + _data(textwrap.dedent(text).lstrip())
    subprocess.run(["git", "fast-import", "--quiet"], cwd=project.root, input=stream, check=True)
    project.git("reset", "-q", "--hard")


def _data(text):
    return b"data %d\n%s\n" % (len(text.encode()), text.encode())


def fault(number):
    return f"return size < {number}"


def control(number):
    return f"return size * {number}"


def pairs(number):
    """The commits of so many fixes, and as many clean changes."""

    def module(kind, n, line):
        return {f"{kind}_{n}.py": f"def {kind}_{n}(size):\n    {line}\n"}

    first, later = {}, []
    for n in range(number):
        first |= module("fits", n, fault(n)) | module("scale", n, f"return {n} * size")
        later.append((f"Fix the bound of fits_{n}", module("fits", n, f"return size <= {n}")))
        later.append((f"Tidy scale_{n}", module("scale", n, control(n))))
    return [("Begin", first), *later, *aged(number // 4 + 1)]


def aged(number=1):
    """Commits after which the others have stood for a while."""
    return [(f"Note {n}", {"NOTES.md": f"{n}\n"}) for n in range(number)]


def scripted(panel, name, refuses=(), unsure=(), garbles=(), family=None):
    panel.says(name, "", family=family)
    (panel.folder / name / "run").write_text(_SCRIPT)
    lists = {"refuses": refuses, "unsure": unsure, "garbles": garbles, "asked": ()}
    for file, lines in lists.items():
        (panel.folder / name / file).write_text("".join(f"{line}\n" for line in lines))


def asked(panel, name):
    return (panel.folder / name / "asked").read_text().splitlines()
