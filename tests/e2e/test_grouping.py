"""Rows that stand for several things: packages, and the functions of stripped code."""

import re
import sqlite3
from contextlib import closing

import pytest
from harness import (
    PROGRAMS,
    compile_program,
    folded,
    import_recording,
    record,
    run,
    stackview,
    stackview_json,
)
from sample_programs import sample_program
from terminal import ENTER, Terminal

PACKAGES = {
    "serde_json::de::from_str": "serde_json",
    "<regex::Regex as core::clone::Clone>::clone": "regex",
    "<alloc::vec::Vec<T> as serde::ser::Serialize>::serialize": "serde",
    "<tokio::net::TcpStream as app::Peer>::name": "app",
    "<&T as core::fmt::Debug>::fmt": "core",
    "<dyn rayon::Job>::run": "rayon",
    "void Eigen::internal::gemm<double>(double*)": "Eigen",
    "main::{lambda(int)#1}::operator()(int) const": "[no package]",
    "net/http.(*conn).serve": "net/http",
    "github.com/lib/pq.Open.func1": "github.com/lib/pq",
    "main.work": "main",
    "java.util.HashMap.hash": "java.util",
    "java/util/zip/CRC32:.update": "java/util/zip",
    "memcpy": "[no package]",
}


def rows(database, *options):
    return stackview_json("report", database, "--format=json", "--min-percent=0", *options)["rows"]


@pytest.fixture
def names(tmp_path):
    """Each name has a bit of its own as its count."""
    path = tmp_path / "names.folded"
    path.write_text("".join(f"{name} {1 << bit}\n" for bit, name in enumerate(PACKAGES)))
    return path


def test_packages_by_name(names):
    found = {row["name"]: row["self"]["samples"] for row in rows(names, "--by=package")}
    assert {
        name: package
        for bit, name in enumerate(PACKAGES)
        for package in found
        if found[package] >> bit & 1
    } == PACKAGES


def test_a_package_opens_into_its_functions(names):
    with Terminal(names) as terminal:
        terminal.press("3vvv", "/net/http", ENTER, "s")
        assert "▸ net/http" in terminal.cursor_line()
        terminal.press(ENTER)
        assert "functions of net/http" in terminal.text() and "serve" in terminal.cursor_line()


def test_rust_is_grouped_and_placed_by_crate(tmp_path):
    database = import_recording(record(tmp_path / "p.data", sample_program("rust"), "0.3"))
    found = {row["name"] for row in rows(database, "--by=package")}
    assert {"routes", "core", "alloc", "std"} <= found
    assert "core/function.rs:" in stackview("report", database).stdout


@pytest.fixture(scope="module", params=["-no-pie", "-static"])
def stripped(tmp_path_factory, request):
    """The recording of a stripped program, and its functions' ranges as nm gave them."""
    folder = tmp_path_factory.mktemp("stripped")
    program = compile_program("gcc", PROGRAMS / "stripped.c", folder / "app", "-O1", request.param)
    symbols = re.findall(r"^(\w+) (\w+) t (heavy|light)$", run("nm", "-S", program).stdout, re.M)
    run("strip", program)
    ranges = {name: range(int(at, 16), int(at, 16) + int(size, 16)) for at, size, name in symbols}
    return record(folder / "p.data", program), ranges


def test_stripped_code_has_a_row_for_each_function(stripped):
    recording, ranges = stripped
    database = import_recording(recording)
    script = run("perf", "script", "-i", recording, "-G", "-F", "ip").stdout
    addresses = [int(word, 16) for word in script.split()]
    found = {row.get("address"): row for row in rows(database, "--view=flat")}
    for span in ranges.values():
        row = found[hex(span.start)]
        assert row["name"] == "[unknown]"
        assert row["self"]["samples"] == sum(address in span for address in addresses)
    leaves = {stack[-1] for stack in folded(database, "--names=raw")}
    assert {f"[unknown app+{at:#x}]" for at in addresses if at in ranges["heavy"]} <= leaves

    heavy = f"[unknown app+{ranges['heavy'].start:#x}]"
    listed = re.findall(r" ([0-9a-f]{6}):.*", stackview("annotate", database, heavy).stdout)
    listed = [int(address, 16) for address in listed]
    assert listed[0] == ranges["heavy"].start and all(at in ranges["heavy"] for at in listed)
    assert {at for at in addresses if at in ranges["heavy"]} < set(listed)


def test_a_note_on_stripped_code_does_not_depend_on_its_bounds(stripped):
    recording, ranges = stripped
    database = import_recording(recording)
    heavy = f"[unknown app+{ranges['heavy'].start:#x}]"
    stackview("note", database, "--at", heavy, "look here")
    with closing(sqlite3.connect(database)) as connection:
        (path,) = connection.execute("SELECT path FROM note").fetchone()
    assert tuple(path.split("\n"))[-1] in {stack[-1] for stack in folded(database, "--names=raw")}
    with Terminal(database) as terminal:
        assert "look here" in terminal.text() and heavy in terminal.cursor_line()
