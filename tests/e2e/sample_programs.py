"""The programs of samples/, each built once for all tests.

Builds are kept in the directory that STACKVIEW_TEST_CACHE names, or until pytest ends. They are
shared: a test that changes or deletes one works on a copy.
"""

import atexit
import fcntl
import functools
import hashlib
import os
import shutil
import tempfile
from pathlib import Path

from harness import SAMPLES, STACKVIEW, require, require_recent_rustc, run, unavailable

COMPILERS = {"c": "gcc", "cpp": "g++", "rust": "rustc", "tokio": "rustc"}
SOURCES = {"c": "words.c", "cpp": "orders.cpp", "rust": "routes.rs", "tokio": "service/**/*.*"}
CRATES = Path(os.environ.get("CRATES", "/usr/share/cargo/registry"))


@functools.cache
def cache_directory():
    if kept := os.environ.get("STACKVIEW_TEST_CACHE"):
        return Path(kept).resolve()
    directory = tempfile.mkdtemp(prefix="stackview-samples-")
    atexit.register(shutil.rmtree, directory, ignore_errors=True)
    return Path(directory)


def fingerprint(name, compiler, flags):
    """Changes with all that goes into a build. Cargo's sample is built from a copy of its source;
    the others name their source's place in their debug info."""
    place = "" if name == "tokio" else str(SAMPLES)
    digest = hashlib.sha256(repr((place, run(compiler, "--version").stdout, flags)).encode())
    for source in [SAMPLES / "build", *sorted(SAMPLES.glob(SOURCES[name]))]:
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


@functools.cache
def sample_program(name, *flags, compiler=None):
    """The path of the sample "c", "cpp", "rust" or "tokio", built with these extra flags.
    Its argument is the number of seconds to run."""
    compiler = compiler or COMPILERS[name]
    if "-Cdebuginfo=line-tables-only" in flags:
        require_recent_rustc()
    if name == "tokio":
        require("cargo")
        if not any(CRATES.glob("tokio-1*")) or not any(CRATES.glob("futures-0*")):
            unavailable("librust-tokio-dev and librust-futures-dev are not installed")
    directory = cache_directory() / f"{name}-{fingerprint(name, compiler, flags)}"
    directory.mkdir(parents=True, exist_ok=True)
    with open(directory / "built", "a+") as built:
        fcntl.flock(built, fcntl.LOCK_EX)
        built.seek(0)
        program = built.read()
        if not program:
            environment = os.environ | ({} if compiler == "rustc" else {"CC": compiler})
            environment |= {"CXX": compiler} if name == "cpp" else {}
            build = run(SAMPLES / "build", name, directory, *flags, env=environment, timeout=900)
            program = build.stdout.strip()
            built.write(program)
    return Path(program)


@functools.cache
def stackview_is_sanitized():
    symbols = run("nm", STACKVIEW, status=None).stdout
    return "__asan_" in symbols or "__tsan_" in symbols


def source_line(source, words):
    """The number of the first line of a file under samples/ that holds these words."""
    lines = (SAMPLES / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if words in line)
