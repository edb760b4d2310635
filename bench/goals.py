"""The goals for viewing large profiles, each a ratio to another command in the same run."""

import dataclasses
import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Callable, Iterator, Sequence

import keys
import measure

HERE = Path(__file__).resolve().parent
HEADING = ["measure", "stackview", "against", "ratio", "goal", "met"]


@dataclasses.dataclass
class Row:
    name: str
    unit: str
    ours: float
    other_name: str
    other: float
    goal: float  # the highest ratio that meets it

    def cells(self) -> list[str]:
        digits, ratio = 2 if self.unit == "s" else 0, self.ours / self.other
        ours, other = (f"{value:,.{digits}f} {self.unit}" for value in (self.ours, self.other))
        met = "yes" if ratio <= self.goal else "no"
        return [self.name, ours, f"{self.other_name}, {other}", f"{ratio:.2f}", f"{self.goal}", met]


@dataclasses.dataclass
class Bench:
    directory: Path
    stackview: str
    released: str
    rounds: int
    cpu_time: bool

    def recording(self, name: str) -> Path:
        subprocess.run([HERE / "record", self.directory, name], check=True)
        return self.directory / f"{name}.data"

    def database(self, name: str, released: bool = False) -> str:
        """Makes it unless it is there."""
        path = self.directory / f"{name}{'.released' if released else ''}.db"
        program = self.released if released else self.stackview
        if path.exists():
            return str(path)
        print(f"making {path.name}", file=sys.stderr)
        if name == "merged":
            inputs = [self.database("python")] * 200
            subprocess.run([program, "merge", *inputs, "-o", path], check=True)
        elif name == "stacks":
            import_output(program, [sys.executable, str(HERE / "workloads" / "distinct.py")], path)
        elif name == "long":
            repeat = [str(HERE / "repeat"), str(self.recording("million")), "100"]
            import_output(program, repeat, path)
        else:
            subprocess.run([program, "import", self.recording(name), "-o", path], check=True)
        return str(path)

    def time(self, command: Sequence[str]) -> float:
        if self.cpu_time:
            return measure.cpu_seconds(command)
        return measure.run(command, measure.Result())

    def in_turn(self, run: Callable[[str], list[float]]) -> Iterator[tuple[float, float]]:
        """For each figure that `run` gives: its median for our build, and for the released one.
        A build whose first figure is over two seconds runs once."""
        ours, theirs = [run(self.stackview)], [run(self.released)]
        for _ in range(self.rounds - 1):
            for runs, program in (ours, self.stackview), (theirs, self.released):
                if runs[0][0] <= 2:
                    runs.append(run(program))
        return zip(medians(ours), medians(theirs))

    def browse(self, name: str, presses: str, *options: str) -> Iterator[tuple[float, float]]:
        """The first screen's seconds, or the median of those of the keys; then peak megabytes."""
        database = self.database(name)

        def run(program: str) -> list[float]:
            browser = keys.Browser([program, database, *options], self.cpu_time)
            first = browser.first_screen()
            times = [browser.press(key)[0] for key in presses] or [first]
            memory = browser.peak_memory()
            browser.close()
            return [statistics.median(times), memory / 1e6]

        return self.in_turn(run)


def medians(runs: Sequence[Sequence[float]]) -> list[float]:
    return [statistics.median(figures) for figures in zip(*runs)]


def import_output(program: str, command: list[str], database: Path) -> None:
    with subprocess.Popen(command, stdout=subprocess.PIPE) as writer:
        subprocess.run([program, "import", "-", "-o", database], stdin=writer.stdout, check=True)
    if writer.returncode:
        database.unlink()
        raise SystemExit(f"bench: {' '.join(command)} failed")


def versus_release(name: str, unit: str, pair: tuple[float, float], goal: float) -> Row:
    scale = 1e3 if unit == "ms" else 1
    return Row(name, unit, pair[0] * scale, "released", pair[1] * scale, goal)


def first_screen(bench: Bench) -> Iterator[Row]:
    yield versus_release("first screen of million", "ms", next(bench.browse("million", "")), 0.35)


def toggle(bench: Bench) -> Iterator[Row]:
    times = next(bench.browse("million", "iisssLLVVRR"))
    yield versus_release("a toggle on million", "ms", times, 0.25)


def stacks(bench: Bench) -> Iterator[Row]:
    times, memory = bench.browse("stacks", "")
    yield versus_release("first screen of stacks", "s", times, 0.24)
    yield versus_release("its memory", "MB", memory, 0.41)


def timeline(bench: Bench) -> Iterator[Row]:
    yield versus_release("timeline of long", "s", next(bench.browse("long", "5")), 0.03)


def time_range(bench: Bench) -> Iterator[Row]:
    report = ["report", bench.database("long"), "--time", "400-3600"]
    times = next(bench.in_turn(lambda program: [bench.time([program, *report])]))
    yield versus_release("`report --time 400-3600` on long", "s", times, 0.05)


def merged(bench: Bench) -> Iterator[Row]:
    times, memory = bench.browse("merged", "T", "--group", "none")
    yield versus_release("`T` on merged", "s", times, 0.14)
    yield versus_release("its memory", "MB", memory, 0.28)


def sql(bench: Bench) -> Iterator[Row]:
    database = bench.database("million")
    query = ["sqlite3", "-readonly", database, "SELECT * FROM top_functions LIMIT 10"]
    report = [bench.stackview, "report", database, "--view", "flat"]
    runs = [(bench.time(query) * 1e3, bench.time(report) * 1e3) for _ in range(bench.rounds)]
    ours, flat = medians(runs)
    yield Row("`top_functions` of million", "ms", ours, "`report --view flat`", flat, 5)


def size(bench: Bench) -> Iterator[Row]:
    files = bench.database("million"), bench.database("million", released=True)
    info = json.loads(subprocess.check_output([bench.stackview, "info", files[0], "--json"]))
    ours, theirs = (Path(file).stat().st_size / info["samples"] for file in files)
    yield versus_release("a sample of million", "bytes", (ours, theirs), 0.68)


ROWS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "first-screen": first_screen,
    "toggle": toggle,
    "stacks": stacks,
    "timeline": timeline,
    "time-range": time_range,
    "merged": merged,
    "sql": sql,
    "size": size,
}
