import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.runners.cargo import CARGO
from sayso.runners.libtest import CargoTarget, Section
from support import jobs
from support.tools import need

LIBRARY = """
    /// ```
    /// assert_eq!(shop::price(), 1);
    /// ```
    pub fn price() -> u8 { 1 }

    #[cfg(test)]
    mod tests {
        #[test]
        fn costs_one() { assert_eq!(super::price(), 1); }
    }
    """


def manifest(name):
    return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n'


@pytest.fixture
def crate(project):
    need("cargo")
    project.commit({"Cargo.toml": manifest("shop"), "src/lib.rs": LIBRARY})
    return project


def test_every_kind_of_test_is_reported_and_captured_output_fakes_none(crate, monkeypatch):
    monkeypatch.setenv("CARGO_TARGET_DIR", str(crate.root / "theirs"))
    crate.write(
        {
            "Cargo.toml": manifest("shop")
            + '[workspace]\nmembers = ["sub"]\n[[test]]\nname = "own"\nharness = false\n',
            "tests/own.rs": "fn main() { std::process::exit(1) }",
            "sub/Cargo.toml": manifest("sub"),
            "sub/src/main.rs": "mod cart;\nfn main() {}",
            "sub/src/cart.rs": r"""
                #[test] #[ignore = "slow"] fn later() {}
                #[test] #[should_panic] fn panics() { panic!() }
                #[test] fn lies() {
                    println!("test ghost ... ok\ntest result: ok. 9 passed; 0 failed; 0 ignored;");
                    assert_eq!(1, 2);
                }
                """,
        }
    )
    run = jobs.run(crate, CARGO)
    assert jobs.outcomes(run) == {
        "src/lib.rs::tests::costs_one": "passed",
        "src/lib.rs::price (doc test 1)": "passed",
        "tests/own.rs": "failed",
        "sub/src/main.rs::cart::later": "skipped",
        "sub/src/main.rs::cart::panics": "passed",
        "sub/src/main.rs::cart::lies": "failed",
    }
    lies = run.cases["sub/src/main.rs::cart::lies"]
    assert (lies.path, lies.line, lies.name) == ("sub/src/cart.rs", 3, ("lies",))
    assert "left: 1" in lies.message
    assert not run.problem
    assert not (crate.root / "theirs").exists()


@pytest.mark.parametrize(
    "body",
    [
        "std::process::exit(0)",
        r'use std::io::Write; std::io::stdout().write_all(b"\ntest b ... ok\n").unwrap()',
    ],
)
def test_an_early_exit_or_a_forged_line_is_never_a_pass(crate, body):
    crate.write({"src/lib.rs": f"#[test] fn a() {{ {body} }}"})
    assert "src/lib.rs ended early" in jobs.run(crate, CARGO).problem


def test_selection_builds_only_its_targets_and_a_compile_error_is_a_load_error(crate):
    crate.write({"tests/good.rs": "#[test] fn a() {}\n#[test] fn b() {}"})
    with jobs.job(crate, CARGO) as job:
        listed = CARGO.list_cases(job)
    assert list(jobs.outcomes(listed).values()) == ["listed"] * 4
    crate.write({"tests/bad.rs": "#[test] fn a() { shop::missing() }"})
    wanted = ["tests/good.rs::b", "src/lib.rs::price (doc test 1)"]
    run = jobs.run(crate, CARGO, cases=[listed.cases[id] for id in wanted])
    assert jobs.outcomes(run) == dict.fromkeys(wanted, "passed")
    assert len(jobs.run(crate, CARGO, files=["tests/good.rs", "tests/gone.rs"]).cases) == 2
    (error,) = jobs.run(crate, CARGO).load_errors
    assert "cannot find function `missing`" in error.message


def test_an_edit_dated_in_the_past_is_still_built(crate):
    command = "cargo test -q --lib -- --nocapture"
    with jobs.job(crate, CARGO, command=command) as job:
        assert list(jobs.outcomes(CARGO.run(job)).values()) == ["passed"]
        file = job.cwd / "src/lib.rs"
        file.write_text(file.read_text().replace("{ 1 }", "{ 2 }"))
        os.utime(file, (1, 1))
        assert list(jobs.outcomes(CARGO.run(job)).values()) == ["failed"]


def test_a_dependency_that_cannot_be_fetched_is_not_the_authors_fault(crate):
    crate.write({"Cargo.toml": manifest("shop") + '[dependencies]\nsayso-absent = "1"\n'})
    run = jobs.run(crate, CARGO, command="cargo test --offline")
    assert "cargo fetch" in run.problem
    assert not run.load_errors


def test_mixing_takes_inline_tests_and_their_dependencies_from_the_tests_side():
    old = LIBRARY.encode()
    new = old.replace(b"{ 1 }", b"{ 2 }").replace(b"costs_one", b"costs_two")
    mixed = CARGO.mix("src/lib.rs", old, new)
    assert b"{ 1 }" in mixed and b"costs_two" in mixed and b"costs_one" not in mixed
    old, new = b"[dependencies]\na = '1'\n", b"[dependencies]\n[dev-dependencies]\nb = '1'\n"
    assert CARGO.mix("Cargo.toml", old, new) == old + b"\n[dev-dependencies]\nb = '1'\n"


@given(st.lists(st.sampled_from(["ok", "FAILED", "ignored"]), min_size=1), st.data())
def test_output_that_is_cut_short_is_never_whole(words, data):
    counts = "{} passed; {} failed; {} ignored;".format(
        *map(words.count, ["ok", "FAILED", "ignored"])
    )
    lines = [f"running {len(words)} tests", *(f"test t{n} ... {w}" for n, w in enumerate(words))]
    lines.append(f"test result: ok. {counts}")
    kept = data.draw(st.integers(1, len(lines)))
    section = Section(CargoTarget("shop", ("lib",), "src/lib.rs"), doc=False)
    for line in lines[:kept]:
        section.add(line)
    assert section.whole is (kept == len(lines))
