import os
import signal

import pytest


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """Keeps the user's caches, configuration and debuginfod servers out of the tests."""
    for variable, name in (("RUSTUP_HOME", ".rustup"), ("CARGO_HOME", ".cargo")):
        os.environ.setdefault(variable, os.path.expanduser(f"~/{name}"))
    os.environ["HOME"] = str(tmp_path_factory.mktemp("home"))
    for variable in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "DEBUGINFOD_URLS", "NO_COLOR"):
        os.environ.pop(variable, None)


@pytest.fixture(scope="session", autouse=True)
def usual_signals():
    """A background job or nohup ignores these, and so would the programs that the tests signal.
    Unlike being ignored, a handler is not inherited."""
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
