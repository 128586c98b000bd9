from sayso.languages.base import Language
from sayso.languages.c import NATIVE

RUST = Language(
    "rust",
    ".rs",
    tool_files=r"build\.rs",
    parser=("rustfmt", "--edition", "2021", "--emit", "stdout"),
    suppressions=r"#!?\[allow\(",
    test_files=r"tests?\.rs",
    inline_tests="#[cfg(test)]",
    disables_tests=r"#\[ignore",
    detects_tests=r"cfg!\((?:not\()?test\)",
    manifests=("Cargo.toml",),
    lockfiles=("Cargo.lock",),
    caches=("target",),
    outputs=NATIVE,
    dependency_lists=("Cargo.toml", ".cargo/config.toml"),
    fault='assert!("sayso".is_empty(), {});',
    programs=("cargo", "rustc"),
    homes=(
        ("RUSTUP_HOME", "~/.rustup", ("",)),
        ("CARGO_HOME", "~/.cargo", ("bin", "registry", "git")),  # not its credentials.toml
    ),
    updated=("settings.toml", "toolchains/*/bin/rustc"),
    user_settings=(".cargo/config.toml",),
    variables=("RUSTUP_TOOLCHAIN",),
)
