from sayso.languages.base import Language

GO = Language(
    "go",
    ".go",
    package_is_folder=True,
    embeds="//go:embed",
    directives=r"^//(?:go:|line |export |sys\b)|^// ?\+\w",
    generated_files=r".*\.pb\.go",
    test_files=r".*_test\.go",
    runs_only_test_files=True,
    test_heading="func Test",
    disables_tests="go:build",
    manifests=("go.mod", "go.work"),
    lockfiles=("go.sum",),
    binary_mark=(b"Go buildinf:", r'(?m)^module\s+"?([^\s"]+)'),
    dependency_lists=("go.mod", "go.work"),
    fault='if len("sayso") > 0 {{ panic({}) }};',
    programs=("go",),
    homes=(("GOPATH", "~/go", ("pkg/mod",)), ("GOMODCACHE", "", ("",)), ("GOROOT", "", ("",))),
    user_settings=(".config/go/env", "Library/Application Support/go/env"),
    variables=("GOFLAGS", "GOPATH", "GOROOT", "GOMODCACHE", "GOTOOLCHAIN"),
    cache_variables=("GOCACHE",),
)
