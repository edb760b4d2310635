"""Measures the browser in a pseudo-terminal of 80x24."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time
from typing import Sequence

QUIET_SECONDS = 0.4


class Browser:
    def __init__(self, command: Sequence[str]) -> None:
        self.terminal, other_end = pty.openpty()
        fcntl.ioctl(other_end, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            command,
            stdin=other_end,
            stdout=other_end,
            stderr=other_end,
            env=dict(os.environ, TERM="xterm-256color", LC_ALL="C.UTF-8"),
            start_new_session=True,
        )
        os.close(other_end)

    def _settle(self, since: float, wanted: bytes) -> tuple[float, int]:
        """Reads until `wanted` has come and output stops: seconds to the last byte, and bytes."""
        output, last = b"", since
        while True:
            patience = QUIET_SECONDS if output and wanted in output else 120
            if not select.select([self.terminal], [], [], patience)[0]:
                return last - since, len(output)
            output += os.read(self.terminal, 1 << 16)
            last = time.perf_counter()

    def first_screen(self) -> float:
        return self._settle(self.started, b"%")[0]

    def press(self, key: str) -> tuple[float, int]:
        pressed = time.perf_counter()
        os.write(self.terminal, key.encode())
        return self._settle(pressed, b"")

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)
