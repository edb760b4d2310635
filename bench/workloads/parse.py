"""Keeps the interpreter busy with deep, real recursion: parses its own library for N seconds."""

import ast
import itertools
import pathlib
import sys
import time


def main(seconds: float) -> None:
    deadline = time.monotonic() + seconds
    for path in itertools.cycle(sorted(pathlib.Path(ast.__file__).parent.glob("*.py"))):
        tree = ast.parse(path.read_bytes())
        ast.dump(tree)
        compile(tree, path.name, "exec")
        if time.monotonic() > deadline:
            return


main(float(sys.argv[1]))
