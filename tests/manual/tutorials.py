"""Runs tutorials from start to end in an empty folder, and compares their output with the page's.

    tutorials.py PAGE...

A block marked `file=NAME` is added to that file. In a `console` block, a line that starts with `$ `
is run, and the lines below it are its output, in which `...` stands for any text. The words must be
the same. Another CPU rounds differently, so a number may be off by a tenth, plus ten in its last
digit. `candor-train` and a `python` with the package must be on the path. A block marked
`needs=PROGRAM` is passed over where that is missing.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
NUMBER = r"(\d+(?:\.\d+)?)"


def agrees(shown, actual):
    pattern, numbers = "", []
    for n, part in enumerate(re.split(rf"(^\.\.\.\n|\.\.\.|{NUMBER[1:-1]})", shown, flags=re.M)):
        if n % 2 == 0:
            pattern += re.escape(part)
        elif part.startswith("..."):
            pattern += r"(?:.*\n)*?" if part.endswith("\n") else ".*?"
        else:
            pattern += NUMBER
            numbers.append(part)
    match = re.fullmatch(pattern, actual)
    return bool(match) and all(map(is_near, numbers, match.groups()))


def is_near(shown, actual):
    last_digit = 10.0 ** -len(shown.partition(".")[2])
    return abs(float(shown) - float(actual)) <= 0.1 * float(shown) + 10 * last_digit


def run_commands(block, folder):
    for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            cwd=folder,
            env={**os.environ, "CANDOR": str(PROJECT)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if done.returncode != 0 or not agrees(shown, done.stdout):
            sys.exit(f"$ {command}\nended with {done.returncode}:\n{done.stdout}\nand not\n{shown}")


def run_page(page):
    with tempfile.TemporaryDirectory() as folder:
        for marks, block in re.findall(r"^```(.+)\n((?s:.*?))^```$", page.read_text(), re.M):
            options = dict(re.findall(r"(\w+)=(\S+)", marks))
            if "file" in options:
                with Path(folder, options["file"]).open("a") as file:
                    file.write(block + "\n")
            elif not marks.startswith("console"):
                sys.exit(f"{page}: nothing runs the block marked {marks}")
            elif shutil.which(options.get("needs", "bash")):
                run_commands(block, folder)
    print(f"{page.name} runs as it says")


if __name__ == "__main__":
    assert agrees("a 100 b ...\n...\n", "a 95 b c\nd\n") and not agrees("a 100\n", "a 70\n")
    assert not agrees("a\n", "b\n") and len(sys.argv) > 1
    for name in sys.argv[1:]:
        run_page(Path(name))
