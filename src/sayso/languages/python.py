from sayso.languages.base import Language

PYTHON = Language(
    "python",
    *(".py", ".pyi", ".pyw"),
    directives=r"^\W{1,8}(?:cython|distutils):",
    generated_files=r".*(_pb2(_grpc)?\.py|\.pyi)",
    tool_files=r"(setup|noxfile|fabfile|conanfile|hatch_build|manage|_?version|__about__)\.py",
    suppressions=(
        r"# ?(?:(?:type|pyright|ty|pyrefly|mypy): ?ignore|(?:(?:ruff|flake8): ?)?noqa|nosec"
        r"|pylint: ?disable|pragma: no cover)"
    ),
    test_files=r"(test_.*|.*_tests?|tests?|conftest)\.py|.*\.ambr",
    runs_only_test_files=True,
    test_settings=(
        *("conftest.py", "pytest.", ".pytest.", "tox.ini", "noxfile.py", "sitecustomize.py"),
    ),
    disables_tests=r"xfail|expectedFailure",
    detects_tests=(
        r"PYTEST_(?:CURRENT_TEST|VERSION|XDIST_WORKER)|_called_from_test"
        r"""|["'](?:_?py\.?test|unittest)["'] (?:not )?in .*\b(?:sys\.|modules|argv|stack\()"""
        r"""|modules\.get\(["'](?:pytest|unittest)["']|["']test["'] (?:not )?in sys\.argv"""
        r"""|argv\[0\].*["']pytest|(?:stack\(\)|_getframe|f_back|co_name).*["']test_"""
    ),
    manifests=("pyproject.toml", "setup.py", "setup.cfg", "Pipfile"),
    package_files=(
        r"pyproject\.toml|setup\.(py|cfg)|Pipfile|.*(requirements|constraints).*\.(txt|in)"
        r"|environment\.ya?ml"
    ),
    lockfiles=("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock"),
    caches=("__pycache__", ".tox", ".nox", ".hypothesis"),
    outputs=(".pyz", ".pex", ".whl"),
    comment="#",
    fault="raise RuntimeError({});",
    is_script=True,
    programs=("python", "python3", "pytest", "uv"),
    homes=(("PYENV_ROOT", "~/.pyenv", ("",)),),
    system_folders=("etc/python3*",),
    user_settings=(".pyenv/version",),
    variables=("VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH", "PYENV_VERSION"),
    search_paths=("PYTHONPATH",),
)
