"""Compressed files, archives, and databases that are packed or piped."""

import bz2
import glob
import gzip
import io
import lzma
import os
import subprocess
import tarfile
import zipfile

import pytest
from harness import STACKVIEW, folded, import_recording, record, run, stackview
from inputs import build_situations, query
from perf_writer import KERNEL, KERNEL_PID, USER, Recording

TEXT = b"a;b 2\na;c 345\n"
STACKS = {("a", "b"): 2, ("a", "c"): 345}


def tar(files, mode="w"):
    """A value is a file's bytes, or the target of a symbolic link."""
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode=mode) as archive:
        for name, contents in files.items():
            entry = tarfile.TarInfo(name)
            if isinstance(contents, bytes):
                entry.size = len(contents)
                archive.addfile(entry, io.BytesIO(contents))
            else:
                entry.type, entry.linkname = tarfile.SYMTYPE, str(contents)
                archive.addfile(entry)
    return out.getvalue()


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return out.getvalue()


OTHERS = {"README": b"Here is the profile.\nIt is slow.\n", "empty": b""}
PACKINGS = {
    "plain": lambda data: data,
    "gz": gzip.compress,
    "joined-gz": lambda data: gzip.compress(data[:5]) + gzip.compress(data[5:]),
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: run("zstd", input=data, text=False).stdout,
    "tar.gz": lambda data: tar({**OTHERS, "run/x": data}, "w:gz"),
    "zip": lambda data: zipped({"größe/x": data, **OTHERS}),
    "nested": lambda data: zipped({"in.tar.xz": tar({"x.gz": gzip.compress(data)}, "w:xz")}),
}


@pytest.fixture(autouse=True)
def temporary_directory(tmp_path_factory, monkeypatch):
    directory = tmp_path_factory.mktemp("temporary")
    monkeypatch.setenv("TMPDIR", str(directory))
    yield
    assert not list(directory.iterdir())


def small_recording():
    recording = Recording()
    event = recording.event(chain=True)
    recording.comm(7, "prog")
    for _ in range(3):
        recording.sample(event, 7, 0x1000)
    return recording


@pytest.fixture(scope="module")
def contents(tmp_path_factory):
    text = tmp_path_factory.mktemp("packed") / "a.folded"
    text.write_bytes(TEXT)
    return {
        "text": (TEXT, 347),
        "database": (import_recording(text).read_bytes(), 347),
        "file mode": (small_recording().contents(), 3),
        "pipe mode": (small_recording().contents(pipe=True), 3),
    }


@pytest.mark.parametrize("packing", PACKINGS)
def test_packing_and_piping_change_nothing(contents, tmp_path, packing):
    for kind, (data, samples) in contents.items():
        packed = PACKINGS[packing](data)
        (tmp_path / "plain").write_bytes(data)
        (tmp_path / "packed").write_bytes(packed)
        expected = folded(tmp_path / "plain")
        assert sum(expected.values()) == samples
        assert folded(tmp_path / "packed") == expected, kind
        export = ["export", "--format", "folded"]
        piped = stackview(*export, "-", input=packed, text=False, cwd=tmp_path).stdout
        assert piped == stackview(*export, tmp_path / "plain", text=False).stdout, kind
        assert (tmp_path / "packed").read_bytes() == packed


def test_a_packed_database_is_merged_and_shared_but_not_changed(contents, tmp_path):
    (tmp_path / "a.db.xz").write_bytes(lzma.compress(contents["database"][0]))
    stackview("merge", "a.db.xz", "a.db.xz", "-o", "both.db", cwd=tmp_path)
    assert sum(folded(tmp_path / "both.db").values()) == 2 * 347
    stackview("share", "a.db.xz", "-o", "shared.db", cwd=tmp_path)
    assert folded(tmp_path / "shared.db") == folded(tmp_path / "a.db.xz") == STACKS
    assert "is a database" in stackview("import", "a.db.xz", status=1, cwd=tmp_path).stderr
    assert "unpack it" in stackview("note", "a.db.xz", "hi", status=1, cwd=tmp_path).stderr
    assert sorted(os.listdir(tmp_path)) == ["a.db.xz", "both.db", "shared.db"]


def test_the_binaries_of_perf_archive_name_the_code(tmp_path):
    program = build_situations(tmp_path)
    elsewhere = {**os.environ, "HOME": str(tmp_path), "PERF_BUILDID_DIR": str(tmp_path / ".debug")}
    record(tmp_path / "perf.data", program, "threads", mode="fp", perf=(), env=elsewhere)
    expected = folded(tmp_path / "perf.data")
    assert any("spin" in stack for stack in expected)
    program.unlink()
    # What perf archive writes, less the system's libraries, which are slow to compress.
    run("tar", "cjf", "symbols.tar.bz2", "-C", ".debug", ".build-id", f".{program}", cwd=tmp_path)
    run("tar", "czf", "all.tar.gz", "perf.data", "symbols.tar.bz2", cwd=tmp_path)
    assert folded(tmp_path / "all.tar.gz") == expected
    sources = "SELECT symbol_source FROM module WHERE path LIKE '%/prog'"
    assert query(tmp_path / "all.tar.gz.db", sources) == [("the archive",)]


def test_an_archives_kallsyms_and_perf_map_name_the_code(tmp_path):
    kernel, build_id = 0xFFFFFFFF81000000, "ab" * 20
    recording = Recording()
    event = recording.event(chain=True)
    recording.comm(7, "prog")
    recording.mmap(KERNEL_PID, "[kernel.kallsyms]_text", kernel, 1 << 20, offset=kernel)
    recording.build_id("[kernel.kallsyms]", build_id, kernel=True)
    recording.mmap(7, "//anon", 0x1000, 0x1000)
    recording.sample(event, 7, kernel + 0x110, chain=[KERNEL, kernel + 0x110, USER, 0x1010])
    files = {
        "perf.data": recording.contents(),
        "perf-7.map": b"1000 100 compiled\n",
        f"[kernel.kallsyms]/{build_id}/kallsyms": b"ffffffff81000000 T _text\n"
        b"ffffffff81000100 T far_kernel\nffffffff81000200 T _etext\n",
    }
    (tmp_path / "a.tar").write_bytes(tar(files))
    assert [stack[-2:] for stack in folded(tmp_path / "a.tar")] == [("compiled", "far_kernel")]


def test_a_directory_of_threads_is_one_recording(tmp_path):
    program = build_situations(tmp_path)
    record(tmp_path / "perf.data", program, "threads", mode="fp", perf=("-N", "--threads"))
    run("tar", "cf", "a.tar", "perf.data", cwd=tmp_path)
    assert folded(tmp_path / "a.tar") == folded(tmp_path / "perf.data") != {}


def test_an_archive_writes_nothing_outside(tmp_path):
    files = {
        "link": tmp_path,
        "link/through": b"x",
        f"{tmp_path}/absolute": b"x",
        f"../../../../../../..{tmp_path}/relative": b"x",
        "../../perf.data": small_recording().contents(),
        "perf.data.old": small_recording().contents(),
    }
    stackview("info", "-", input=tar(files), text=False, cwd=tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_killed_import_leaves_nothing_unpacked(tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped({"x": TEXT * 2_000_000}))
    command = [STACKVIEW, "import", tmp_path / "a.zip"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        while process.poll() is None and not glob.glob(os.environ["TMPDIR"] + "/*/*"):
            pass
        process.kill()
        process.stderr.read()  # ends when the process that cleans up has ended too
    assert not os.listdir(os.environ["TMPDIR"])


def test_gzipped_text_is_read_up_to_a_cut(tmp_path):
    (tmp_path / "cut").write_bytes(gzip.compress(TEXT, 0)[:-10])
    assert "cut off" in stackview("import", tmp_path / "cut").stderr
    assert folded(tmp_path / "cut.db") == {("a", "b"): 2}


def layered(pack):
    data = TEXT
    for _ in range(5):
        data = pack(data)
    return data


REFUSALS = {
    "checksum": (lambda: gzip.compress(TEXT, 0).replace(b"345", b"945"), "damaged"),
    "tar checksum": (
        lambda: gzip.compress(tar({"x": TEXT}), 0).replace(b"c 345", b"c 945"),
        "damaged",
    ),
    "cut xz": (lambda: lzma.compress(TEXT)[:-20], "cut off"),
    "cut tar": (lambda: tar({"x": TEXT})[:520], "cut off"),
    "cut zip": (lambda: zipped({"x": TEXT * 9})[:40], "cut off"),
    "nothing": (lambda: tar(OTHERS), "holds no recording"),
    "two": (lambda: zipped({"one": TEXT, "two": TEXT}), "both one and two"),
    "bomb": (lambda: PACKINGS["zst"](b"a 1\n" + b"#" * (1 << 20) + b"\n") * 400, "expands"),
    "layers": (lambda: layered(gzip.compress), "layers"),
    "archives": (lambda: layered(lambda data: tar({"x": data})), "within each other"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_what_cannot_be_unpacked_gets_a_message(tmp_path, case):
    make, words = REFUSALS[case]
    (tmp_path / "input").write_bytes(make())
    assert words in stackview("import", "input", status=1, cwd=tmp_path).stderr
    assert os.listdir(tmp_path) == ["input"]
