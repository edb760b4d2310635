"""Measures the browser in a pseudo-terminal of 80x24."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time
from pathlib import Path
from typing import Sequence

QUIET_SECONDS = 0.1


class Browser:
    def __init__(self, command: Sequence[str], cpu_time: bool = False) -> None:
        self.cpu_time = cpu_time
        self.terminal, other_end = pty.openpty()
        fcntl.ioctl(other_end, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
        self.started = 0 if cpu_time else time.perf_counter()
        self.process = subprocess.Popen(
            command,
            stdin=other_end,
            stdout=other_end,
            stderr=other_end,
            env=dict(os.environ, TERM="xterm-256color", LC_ALL="C.UTF-8"),
            start_new_session=True,
        )
        os.close(other_end)

    def _status(self, field: str) -> str:
        lines = Path(f"/proc/{self.process.pid}/status").read_text().splitlines()
        return next(line.split()[1] for line in lines if line.startswith(f"{field}:"))

    def _is_idle(self) -> bool:
        return self._status("Threads") == "1" and self._status("State") == "S"

    def _now(self) -> float:
        if self.cpu_time:
            return time.clock_gettime((~self.process.pid << 3) | 2)  # as clock_getcpuclockid
        return time.perf_counter()

    def _settle(self, since: float, wanted: bytes) -> tuple[float, int]:
        """Reads until the browser is idle. Gives the seconds until `wanted`, or else until the last
        byte, and the bytes."""
        output, arrived = b"", since
        while True:
            if select.select([self.terminal], [], [], QUIET_SECONDS)[0]:
                is_awaited = not wanted or wanted not in output
                output += os.read(self.terminal, 1 << 16)
                arrived = self._now() if is_awaited else arrived
            elif self._is_idle():
                if wanted not in output:
                    raise SystemExit(f"bench: the browser does not show {wanted.decode()}")
                return arrived - since, len(output)

    def first_screen(self) -> float:
        """Until the tree is drawn. A large profile's finding follows that."""
        return self._settle(self.started, b"Total")[0]

    def press(self, key: str) -> tuple[float, int]:
        pressed = self._now()
        os.write(self.terminal, key.encode())
        return self._settle(pressed, b"")

    def peak_memory(self) -> int:
        return 1024 * int(self._status("VmHWM"))

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)
