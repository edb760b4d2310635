"""Runs the real program in a pseudo-terminal, and reads its screen through pyte.

with Terminal(database) as terminal:
    terminal.press("3", DOWN)
    assert "main" in terminal.cursor_line()
"""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time

import pyte
from harness import STACKVIEW

UP, DOWN, RIGHT, LEFT = "\x1bOA", "\x1bOB", "\x1bOC", "\x1bOD"
ENTER, ESCAPE, BACKSPACE, TAB, DELETE = "\r", "\x1b", "\x7f", "\t", "\x1b[3~"
REDRAW = "\x0c"
CLEAR = b"\x1b[H\x1b[2J"
PATIENCE = 60


class Screen(pyte.Screen):
    """Adds the sequences that ncurses sends to an xterm and pyte lacks."""

    last = " "

    def draw(self, data):
        self.last = data[-1]
        super().draw(data)

    def repeat(self, count=1):
        self.draw(self.last * count)

    def scroll(self, count, step, edge):
        row = self.cursor.y
        self.cursor.y = (self.margins or (0, self.lines - 1))[edge]
        for _ in range(count or 1):
            step()
        self.cursor.y = row

    def scroll_up(self, count=1):
        self.scroll(count, self.index, 1)

    def scroll_down(self, count=1):
        self.scroll(count, self.reverse_index, 0)


class Stream(pyte.ByteStream):
    csi = {**pyte.ByteStream.csi, "b": "repeat", "S": "scroll_up", "T": "scroll_down"}
    events = pyte.ByteStream.events | {"repeat", "scroll_up", "scroll_down"}


def take_terminal():
    fcntl.ioctl(1, termios.TIOCSCTTY, 0)


class Terminal:
    """Starts `stackview ARGUMENTS` and waits for `ready`. None in `env` removes a variable."""

    def __init__(self, *arguments, size=(80, 24), env=None, ready="1 Tree", **options):
        self.master, self.slave = pty.openpty()
        os.set_blocking(self.master, False)
        self.modes = termios.tcgetattr(self.slave)
        self.screen = Screen(*size)
        self.stream = Stream(self.screen)
        self.output = bytearray()
        self.set_size(*size)
        variables = {**os.environ, "TERM": "xterm-256color", "LC_ALL": "C.UTF-8", **(env or {})}
        self.process = subprocess.Popen(
            [options.pop("program", STACKVIEW), *map(str, arguments)],
            **{"stdin": self.slave, "stdout": self.slave, "stderr": self.slave, **options},
            env={name: value for name, value in variables.items() if value is not None},
            start_new_session=True,
            preexec_fn=take_terminal,
        )
        if ready:
            self.wait_for(ready)
            self.press()

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        """Quits, and checks that the program ends well, which includes the sanitizers' view."""
        try:
            if not failure and self.process.poll() is None:
                assert self.quit() == 0, self.output[-4000:].decode(errors="replace")
        finally:
            self.process.kill()
            self.process.wait()
            self.hang_up()
            os.close(self.slave)

    def hang_up(self):
        if self.master is not None:
            os.close(self.master)
        self.master = None

    def set_size(self, columns, rows):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        self.set_size(columns, rows)
        self.press()

    def read(self, timeout):
        if not select.select([self.master], [], [], timeout)[0]:
            return False
        data = os.read(self.master, 1 << 16)
        self.output += data
        if self.stream:
            self.stream.feed(data)
        return True

    def wait_until(self, condition, what="a condition"):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            ended = self.process.poll() is not None
            if (not self.read(0.01) and ended or time.monotonic() > deadline) and not condition():
                tail = self.output[-3000:].decode(errors="replace") if ended else ""
                raise AssertionError(f"waited in vain for {what}:\n{self.text()}\n{tail}")

    def wait_for(self, text):
        self.wait_until(lambda: text in self.text(), repr(text))

    def send(self, keys):
        """Types without waiting for the result."""
        data = keys.encode()
        while data:
            if select.select([], [self.master], [], 0)[1]:
                data = data[os.write(self.master, data) :]
            else:
                assert self.read(0.01) or self.process.poll() is None, self.output[-4000:]

    def is_idle(self):
        """Whether the program has read every key, and sleeps until the next."""
        unread = select.select([self.slave], [], [], 0)[0]
        with open(f"/proc/{self.process.pid}/stat") as status:
            return not unread and status.read().rsplit(")", 1)[1].split()[0] == "S"

    def settle(self):
        self.wait_until(self.is_idle, "the program to rest")
        while self.read(0):
            pass

    def press(self, *keys):
        """Types, and returns once the screen shows the whole result.

        A redraw follows the keys: it starts by clearing the screen, which a resize also does.
        """
        start = len(self.output)
        self.send("".join(keys) + REDRAW)
        self.wait_until(lambda: CLEAR in self.output[start:], "a redraw")
        self.settle()

    def click(self, x, y, button=0):
        """Buttons 64 and 65 are the wheel, which is never released."""
        event = f"\x1b[<{button};{x + 1};{y + 1}"
        self.press(event + "M", "" if button >= 64 else event + "m")

    def quit(self):
        """Closes any dialog and the program, and returns the exit status."""
        self.send("\x03" * 4)
        return self.wait_for_exit()

    def wait_for_exit(self):
        self.wait_until(lambda: self.process.poll() is not None, "the program to end")
        while self.read(0):
            pass
        return self.process.returncode

    def lines(self):
        return [line.rstrip() for line in self.screen.display]

    def text(self):
        return "\n".join(self.lines())

    def line_with(self, text):
        return self.lines()[self.find(text)[1]]

    def cursor_line(self):
        """The last row that bears the cursor's arrow, so a dialog's if there is one."""
        marked = [line for line in self.lines() if line.startswith(">")]
        assert marked, self.text()
        return marked[-1]

    def find(self, text):
        """The column and row where the text first shows."""
        for y, line in enumerate(self.lines()):
            if text in line:
                return line.index(text), y
        raise AssertionError(f"{text!r} is not on the screen:\n{self.text()}")

    def cell(self, text):
        """The first cell of the text, with its fg, bg, bold, underscore and reverse."""
        x, y = self.find(text)
        return self.screen.buffer[y][x]
