"""The one-file build, where nothing is installed."""

import os
import shutil

import pytest
from harness import SOURCE, STACKVIEW, run
from sample_programs import stackview_is_sanitized


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    if stackview_is_sanitized():
        pytest.skip("a sanitizer needs more of the system than a bundle has")
    path = tmp_path_factory.mktemp("bundle") / "stackview"
    run(SOURCE / "packaging" / "bundle", STACKVIEW, path, env=os.environ | {"CC": "cc"})
    return path


def test_it_imports_and_reports_in_an_empty_root(bundle, tmp_path):
    enter = ["chroot"] if os.geteuid() == 0 else ["unshare", "--map-root-user", "--root"]
    if run(*enter, "/", "true", status=None).returncode:
        pytest.skip("this user may not change the root directory")
    (tmp_path / "tmp").mkdir()
    shutil.copy(bundle, tmp_path)
    (tmp_path / "in.folded").write_text("main;_ZN3svc3runEv 3\n")
    done = run(*enter, tmp_path, "/stackview", "export", "/in.folded", "--group", "none")
    assert done.stdout == "main;svc::run 3\n"


def test_it_unpacks_once_with_shared_libraries_and_licences(bundle, tmp_path):
    for _ in range(2):
        run(bundle, "--version", env={"XDG_CACHE_HOME": str(tmp_path)})
    (unpacked,) = (tmp_path / "stackview-bundle").iterdir()
    assert (unpacked / "lib" / "libdw.so.1").is_file()
    assert (unpacked / "licences" / "stackview").read_text() == (SOURCE / "LICENSE").read_text()
