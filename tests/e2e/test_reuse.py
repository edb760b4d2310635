"""Which database a recording gets, when it is reused, and what may be replaced."""

import os
import shutil

import pytest
from harness import STACKVIEW, folded, record, run, stackview, stackview_json
from perf_writer import Recording
from sample_programs import sample_program


def write_recording(path, samples):
    recording = Recording()
    event = recording.event()
    recording.comm(7, "prog")
    for _ in range(samples):
        recording.sample(event, 7, ip=0x1000)
    return recording.write(path)


def samples_in(*file, **options):
    return stackview_json("info", *file, "--json", **options)["samples"]


def imports(*arguments):
    return "wrote" in stackview("info", *arguments).stderr


def names_in(directory):
    return sorted(file.name for file in directory.iterdir())


@pytest.mark.parametrize("name, database", [("a.data", "a.db"), ("a.data.old", "a.data.old.db")])
def test_the_database_lies_beside_the_recording(tmp_path, name, database):
    assert samples_in(write_recording(tmp_path / name, 3)) == 3
    assert names_in(tmp_path) == sorted([name, database])


def test_a_read_only_place_uses_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "locked").mkdir()
    recording = write_recording(tmp_path / "locked" / "a.data", 3)
    recording.parent.chmod(0o555)
    assert imports(recording) and not imports(recording)
    assert names_in(recording.parent) == ["a.data"]
    assert len(list((tmp_path / "cache").rglob("*a.db"))) == 1


def test_reuse_lasts_while_recording_and_options_do(tmp_path):
    recording = write_recording(tmp_path / "a.data", 3)
    assert imports(recording)
    assert not imports(recording) and not imports(recording, "--jobs", 1)
    assert imports(recording, "--no-source") and not imports(recording, "--no-source")
    write_recording(recording, 5)
    assert samples_in(recording) == 5
    assert samples_in(tmp_path / "a.db.old") == 3


def test_a_debug_file_that_appears_causes_a_new_import(tmp_path):
    program = shutil.copy(sample_program("c"), tmp_path)
    debug = tmp_path / "words.debug"
    run("objcopy", "--only-keep-debug", program, debug)
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program)
    hidden = debug.rename(tmp_path / "hidden")
    recording = record(tmp_path / "a.data", program, 0.1)
    first = stackview("info", recording).stderr
    assert f"{program} lacks names" in first and "--debug-dir" in first
    assert not imports(recording)
    hidden.rename(debug)
    assert any("main" in stack for stack in folded(recording))


def test_only_force_replaces_another_file(tmp_path):
    recording = write_recording(tmp_path / "a.data", 3)
    other = write_recording(tmp_path / "b.data", 4)
    stackview("import", other, "-o", tmp_path / "a.db")
    assert "--force" in stackview("info", recording, status=1).stderr
    assert samples_in(tmp_path / "a.db") == 4
    (tmp_path / "a.db").write_text("my thesis")
    assert "--force" in stackview("import", recording, status=1).stderr
    assert (tmp_path / "a.db").read_text() == "my thesis"
    assert samples_in(recording, "--force") == 3


def test_the_input_is_never_the_output(tmp_path):
    recording = write_recording(tmp_path / "a.data", 3)
    assert "input" in stackview("import", recording, "-o", recording, "--force", status=1).stderr
    assert samples_in(recording) == 3


def test_a_database_cannot_go_to_standard_output(tmp_path):
    recording = write_recording(tmp_path / "a.data", 3)
    stackview("import", recording, "-o", "-", cwd=tmp_path, status=2)
    assert names_in(tmp_path) == ["a.data"]


def test_notes_are_not_lost_to_a_new_import(tmp_path):
    recording = write_recording(tmp_path / "a.data", 3)
    stackview("import", recording)
    stackview("note", tmp_path / "a.db", "keep me")
    assert not imports(recording)
    write_recording(recording, 5)
    assert "notes" in stackview("info", recording, status=1).stderr
    assert "keep me" in stackview("note", tmp_path / "a.db").stdout


def test_a_failed_import_leaves_the_old_database_and_no_litter(tmp_path):
    recording = write_recording(tmp_path / "a.data", 3)
    stackview("import", recording)
    recording.write_bytes(b"PERFILE2\0\1")
    stackview("import", recording, status=1)
    assert names_in(tmp_path) == ["a.data", "a.db"]
    assert samples_in(tmp_path / "a.db") == 3


def test_the_default_file_is_the_newer(tmp_path):
    assert "stackview record" in stackview(cwd=tmp_path, status=1).stderr
    recording = write_recording(tmp_path / "perf.data", 3)
    assert "3 samples" in stackview(cwd=tmp_path).stdout
    write_recording(recording, 5)
    os.utime(recording, (1, 1))
    assert "3 samples" in stackview(cwd=tmp_path).stdout
    os.utime(recording, (2**32, 2**32))
    assert "5 samples" in stackview(cwd=tmp_path).stdout


@pytest.mark.parametrize(
    "command, expected",
    [
        ("diff <(echo 'main;a 10') <(echo 'main;a 90')", "+80"),
        ("diff --force <(echo 'main;a 10') <(echo 'main;a 90')", "+80"),
        ("export - <<< 'main;a 7'", "main;a 7"),
        ("report /dev/stdin < ../a.data", "3 samples"),
        ("info /dev/fd/5 5< ../a.data", "3"),
        ("report --time 0-100 - < <(cat ../a.data)", "3 samples"),
        ("<(echo 'main;a 7')", "7 samples"),
    ],
)
def test_reading_a_pipe_leaves_every_file_alone(tmp_path, command, expected):
    write_recording(tmp_path / "a.data", 3)
    here = tmp_path / "here"
    here.mkdir()
    for count in (1, 2):
        stackview("import", "-", input=f"main {count}", cwd=here)
    before = {file.name: file.read_bytes() for file in here.iterdir()}
    assert sorted(before) == ["perf.db", "perf.db.old"]
    places = {**os.environ, "TMPDIR": str(here), "XDG_CACHE_HOME": str(here)}
    done = run("bash", "-c", f'"$0" {command}', STACKVIEW, cwd=here, env=places)
    assert expected in done.stdout and "wrote" not in done.stderr
    assert {file.name: file.read_bytes() for file in here.iterdir()} == before


def test_a_database_that_cannot_be_kept_as_old_is_not_replaced(tmp_path):
    stackview("import", "-", input="main 1", cwd=tmp_path)
    (tmp_path / "perf.db.old").mkdir()
    done = stackview("import", "-", input="main 2", cwd=tmp_path, status=1)
    assert "cannot keep the earlier" in done.stderr
    assert samples_in(tmp_path / "perf.db") == 1
