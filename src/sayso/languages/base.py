"""The facts that a language can state. All but its name and suffixes are optional."""

from __future__ import annotations

Words = tuple[str, ...]


class Language:
    """No dataclass, and patterns are not compiled: the guard's hook imports this at every turn."""

    # Its source files
    # For suffixes whose ast-grep grammar is not `name`. Where it has none: `((None, suffixes),)`.
    grammars: tuple[tuple[str | None, Words], ...] = ()
    is_program = True  # and not markup, styles or settings
    package_is_folder = False  # the files of a folder share their names, and are imported as one
    embeds = ""  # starts a comment that builds the files which it names into the program
    directives = ""  # a pattern for the comments that its own tools act on
    generated_files = ""  # a pattern for a whole file name, as are all that end in `_files`
    tool_files = ""  # code that builds or configures the project, and is not its product
    # A command that reads a file from its input, runs none of it, and fails on a syntax error.
    parser: Words = ()
    sure_errors = ""  # a pattern for the errors of that command which no newer syntax explains
    suppressions = ""  # a pattern for what silences a type checker, a linter or coverage
    # Its tests
    test_files = ""
    test_folders: Words = ()  # beyond those of every language, such as "tests"
    test_hints: Words = ()  # a part of each such path that may lack "test" and "spec"
    runs_only_test_files = False  # so any other file in a folder of tests is a helper
    test_settings: Words = ()  # how the names of files that only configure tests start
    test_heading = ""  # starts each test, where no two in a folder may have the same name
    inline_tests = ""  # what starts the tests inside a source file
    disables_tests = ""  # a pattern for a line that does
    detects_tests = ""  # a pattern for code that asks whether tests are running
    # Its projects
    manifests: Words = ()
    # Those that list packages which the user installs by hand, and so may lack.
    package_files = ""
    lockfiles: Words = ()
    caches: Words = ()  # folders that a tool makes again when they are gone
    outputs: Words = ()  # the suffixes of what it is compiled or packed into
    # For a program with no suffix: bytes that it holds, and a pattern for its name in a manifest.
    binary_mark: tuple[bytes, str] | None = None
    # How the names of files end that can take a dependency from elsewhere on this machine.
    dependency_lists: Words = ()
    # If not by its path: a pattern for its name and version, and a folder below home that has it.
    linked_packages: tuple[str, str] | None = None
    # For "sayso doctor"
    comment = "//"
    # A statement that fails with the message `{}`. Its condition keeps compilers and linters from
    # calling the rest of the function unreachable. It needs a grammar.
    fault = ""
    is_script = False  # a statement can stand outside any function
    # Its toolchain
    programs: Words = ()
    # Where it keeps versions and packages: a variable, its default, and the parts that hold no
    # credentials, which the sandbox shows.
    homes: tuple[tuple[str, str, Words], ...] = ()
    updated: Words = ()  # globs in those folders, for what changes with its version
    system_folders: Words = ()  # globs from "/", which the sandbox shows too
    user_settings: Words = ()  # files below the home folder that choose or configure it
    variables: Words = ()  # that choose or configure it, and hold no secret
    search_paths: Words = ()  # variables that list folders of libraries
    cache_variables: Words = ()  # that name a folder which it must be able to write to

    def __init__(self, name: str, *suffixes: str, **facts: object) -> None:
        self.name, self.suffixes = name, suffixes
        for fact, value in facts.items():
            if not hasattr(Language, fact):
                raise TypeError(f'{name}: a language has no "{fact}"')
            setattr(self, fact, value)
