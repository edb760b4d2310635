"""`stackview cargo`, on a crate whose manifest asks for stripped binaries."""

import os
import subprocess

import pytest
from harness import folded, require, require_recording, stackview

MANIFEST = """[package]
name = "app"
version = "0.1.0"
edition = "2021"

[profile.release]
strip = true
"""
LIBRARY = """/// ```
/// assert!(false);
/// ```
#[inline(always)]
pub fn churn() -> u64 {
    (0..60_000_000u64).fold(0, |sum, at| unsafe { std::ptr::read_volatile(&(sum ^ at)) })
}

#[test]
fn in_library() {
    assert!(std::path::Path::new("Cargo.toml").exists());
    churn();
}
"""
MAIN = """fn main() {
    let words: Vec<String> = std::env::args().skip(1).collect();
    println!("{:?} {}", words, std::env::var("CARGO_PKG_NAME").unwrap());
    app::churn();
}

#[test]
fn in_program() {
    app::churn();
}
"""


@pytest.fixture(scope="module")
def crate(tmp_path_factory):
    require("cargo")
    require_recording()
    top = tmp_path_factory.mktemp("it's a crate")
    (top / "src").mkdir()
    for name, text in {"Cargo.toml": MANIFEST, "src/lib.rs": LIBRARY, "src/main.rs": MAIN}.items():
        (top / name).write_text(text)
    return top


def cargo(directory, *words, **options):
    return stackview("cargo", *words, cwd=directory, stdin=subprocess.DEVNULL, **options)


def test_run_records_the_program_with_its_inlined_frames(crate):
    done = cargo(crate, "-F", 4000, "run", "--offline", "--release", "--", "a 'b'", "", "$x")
    assert done.stdout == """["a 'b'", "", "$x"] app\n"""
    counts = folded(crate / "perf.db")
    assert {stack[0] for stack in counts} <= {"app", "sh"}
    assert sum(n for stack, n in counts.items() if "app::churn" in stack) > counts.total() / 2
    assert (crate / "Cargo.toml").read_text() == MANIFEST


def test_test_records_every_test_program_in_its_own_directory(crate):
    done = cargo(crate / "src", "-F", 4000, "test", "--offline", "--release")
    assert done.stdout.count("test result: ok. 1 passed") == 2
    names = {name for stack in folded(crate / "src" / "perf.db") for name in stack}
    assert {"app::in_library", "app::in_program"} <= names and not {"rustc", "cargo"} & names


def test_nothing_is_written_without_a_program(crate, tmp_path):
    assert "cargo failed" in cargo(tmp_path, "run", status=1).stderr
    output = ["-o", tmp_path / "perf.db"]
    assert "no program" in cargo(crate, *output, "locate-project", status=1).stderr
    assert not os.listdir(tmp_path)
