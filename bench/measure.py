"""Measures one run of a command: its time, or its memory."""

import dataclasses
import os
import resource
import signal
import statistics
import subprocess
import threading
import time
from pathlib import Path
from typing import Sequence

LIMIT_SECONDS = 60.0


@dataclasses.dataclass
class Result:
    times: list[float] = dataclasses.field(default_factory=list)
    memory: int = 0
    stopped: bool = False

    @property
    def median(self) -> float:
        return statistics.median(self.times)


def private_memory(pid: int) -> int:
    """Resident anonymous bytes of a process and its descendants; mapped files do not count."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    own = [int(line.split()[1]) for line in status.splitlines() if line.startswith("RssAnon")]
    return 1024 * sum(own) + sum(private_memory(int(child)) for child in children)


def run(command: Sequence[str], result: Result, watch_memory: bool = False) -> float:
    """Runs the command with its output discarded, and returns the seconds that it took."""
    started = time.perf_counter()
    nowhere = subprocess.DEVNULL
    process = subprocess.Popen(
        command, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True
    )
    limit = threading.Timer(LIMIT_SECONDS, os.killpg, (process.pid, signal.SIGKILL))
    limit.start()
    while watch_memory and process.poll() is None:
        result.memory = max(result.memory, private_memory(process.pid))
        time.sleep(0.002 if time.perf_counter() - started < 2 else 0.1)
    status = process.wait()
    seconds = time.perf_counter() - started
    limit.cancel()
    result.stopped |= seconds >= LIMIT_SECONDS
    if status and not result.stopped:
        raise SystemExit(f"bench: {' '.join(command)} failed with status {status}")
    return seconds


def cpu_seconds(command: Sequence[str]) -> float:
    """User and system time, which other work on the machine changes less than the elapsed time."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
