import os

import pytest


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """Keeps the user's caches, configuration and debuginfod servers out of the tests."""
    for variable, name in (("RUSTUP_HOME", ".rustup"), ("CARGO_HOME", ".cargo")):
        os.environ.setdefault(variable, os.path.expanduser(f"~/{name}"))
    os.environ["HOME"] = str(tmp_path_factory.mktemp("home"))
    for variable in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "DEBUGINFOD_URLS", "NO_COLOR"):
        os.environ.pop(variable, None)
