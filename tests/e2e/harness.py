"""Builds programs, records them and runs stackview, for the end-to-end tests."""

import collections
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
SAMPLES = SOURCE / "samples"
PROGRAMS = SOURCE / "tests" / "e2e" / "programs"
STACKVIEW = os.environ.get("STACKVIEW", str(SOURCE / "build" / "stackview"))
CALL_GRAPH = {"dwarf": ["--call-graph", "dwarf"], "fp": ["-g"], "none": []}


def unavailable(reason):
    """Skips the test, except in CI, where everything must run."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def require(*tools):
    for tool in tools:
        if not shutil.which(tool):
            unavailable(f"{tool} is not installed")


def npm_file(name):
    """A file of one of the npm packages that .ci/run installs."""
    path = Path(os.environ.get("STACKVIEW_NPM", SOURCE / "build" / "npm"), "node_modules", name)
    if not path.exists():
        unavailable(f"{path} is missing: `.ci/run packages` installs it")
    return path


def run(*command, status=0, text=True, timeout=300, **options):
    """Runs a command and checks its exit status; status=None accepts any."""
    words = [str(word) for word in command]
    require(words[0], *(f"ld.{word[9:]}" for word in words if word.startswith("-fuse-ld=")))
    done = subprocess.run(words, capture_output=True, text=text, timeout=timeout, **options)
    assert status is None or done.returncode == status, f"{words}: {done.stderr}"
    return done


def stackview(*arguments, **options):
    return run(STACKVIEW, *arguments, **options)


def stackview_json(*arguments, **options):
    return json.loads(stackview(*arguments, **options).stdout)


def require_recent_rustc():
    """The samples build with Debian 12's rustc 1.63; the tests' own programs and flags do not."""
    release = run("rustc", "--version").stdout.split()[1]
    if [int(part) for part in release.split(".")[:2]] < [1, 77]:
        unavailable(f"rustc {release} is older than 1.77; on Debian 12, install rustc-web")


def compile_program(compiler, source, output, *flags):
    """Compiles one file with gcc, g++, clang, clang++ or rustc."""
    if compiler == "rustc":
        require_recent_rustc()
    run(compiler, source, "-o", output, *flags)
    return Path(output)


def require_recording():
    require("perf")
    paranoid = Path("/proc/sys/kernel/perf_event_paranoid")
    if not paranoid.exists() or (os.geteuid() != 0 and int(paranoid.read_text()) > 2):
        unavailable("perf may not record here: see kernel.perf_event_paranoid")


def user_callchains():
    """Newer kernels refuse a call chain that may include them to a user who may not see them."""
    paranoid = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    return ["--user-callchains"] if os.geteuid() != 0 and paranoid >= 2 else []


def record(output, *command, mode="dwarf", event="cpu-clock:u", perf=("-N",), rate=2000, **options):
    """Records a command of our own. Pass perf=() to let perf fill its build-ID cache."""
    require_recording()
    sampling = ["-e", event, *(["-F", rate] if rate else []), *CALL_GRAPH[mode], *perf]
    sampling += user_callchains()
    quick = ["-q", "--no-bpf-event"]
    run("perf", "record", *quick, *sampling, "-o", output, "--", *command, **options)
    return Path(output)


def perf_stacks(recording):
    """Each sample's frames, leaf first, as the module, the offset in its file and the name."""
    script = ["perf", "script", "-i", recording, "--no-inline", "-F"]
    # Newer versions print whole addresses, and offsets only in a field that older ones lack.
    done = run(*script, "tid,ip,sym,dso,dsoff", status=None)
    stacks = []
    for line in (run(*script, "tid,ip,sym,dso") if done.returncode else done).stdout.splitlines():
        if frame := re.fullmatch(r"\t *(\w+) (.*) \((.*?)(?:\+0x(\w+))?\)", line):
            stacks[-1].append((frame[3], int(frame[4] or frame[1], 16), frame[2]))
        elif line:
            stacks.append([])
    return stacks


def import_recording(recording, *options):
    database = Path(recording).with_suffix(".db")
    stackview("import", recording, "-o", database, "--force", *options)
    return database


def folded(file, *options):
    """Sample counts by stack, each a tuple of names from the command to the leaf."""
    counts = collections.Counter()
    export = stackview("export", file, "--format", "folded", "--weight", "samples", *options)
    for line in export.stdout.splitlines():
        stack, count = line.rsplit(" ", 1)
        counts[tuple(stack.split(";"))] += float(count)
    return counts
