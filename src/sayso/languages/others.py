"""Languages of which sayso knows only a few facts."""

from sayso.languages.base import Language
from sayso.languages.c import NATIVE

ALL = (
    Language(
        "bash",
        *(".sh", ".bash"),
        test_files=r"(test_.*|tests?)\.sh|.*\.bats",
        outputs=(".sh",),
        comment="#",
        fault='[ -z "$0" ] || {{ echo {} >&2; exit 70; }};',
        is_script=True,
    ),
    Language(
        "csharp",
        ".cs",
        test_files=r".*[a-z0-9](Tests?|IT|Spec)\.cs",
        fault='if ("sayso".Length > 0) throw new System.Exception({});',
        programs=("dotnet",),
    ),
    Language(
        "lua",
        ".lua",
        test_files=r"(.*_spec|test_.*)\.lua",
        comment="--",
        fault="if math.pi > 3 then error({}) end;",
        is_script=True,
    ),
    Language(
        "php",
        ".php",
        test_files=r".*[a-z0-9](Tests?|IT|Spec)\.php",
        test_settings=("phpunit.",),
        manifests=("composer.json",),
        dependency_lists=("composer.json",),
        fault="if (M_PI > 3) throw new \\RuntimeException({});",
        is_script=True,
        programs=("php",),
    ),
    Language(
        "swift",
        ".swift",
        directives=r"^\W{1,8}swift-tools-version",
        test_files=r".*[a-z0-9](Tests?|IT|Spec)\.swift",
        outputs=NATIVE,
        fault='precondition("sayso".isEmpty, {});',
    ),
    Language("dart", ".dart"),
    Language("elixir", ".ex", ".exs", is_script=True),
    Language("haskell", ".hs"),
    Language("perl", ".pl", ".pm", grammars=((None, (".pl", ".pm")),), search_paths=("PERL5LIB",)),
    Language("solidity", ".sol"),
    Language("css", ".css", is_program=False),
    Language("hcl", ".tf", ".hcl", is_program=False),
    Language("html", ".html", ".htm", is_program=False),
    Language("json", ".jsonc", is_program=False),
    Language("nix", ".nix", is_program=False),
    Language("yaml", ".yml", ".yaml", is_program=False),
)
