"""Compares the IR, the C and the refusals with those on record: test-snapshots.py PROGRAM [--write]

There is a file for each example, and for each group of tests/schedule/scenarios.txt. Targets are
named, so that no file depends on the machine. `./dev snapshots` rewrites them all.
"""

import argparse
import difflib
import itertools
import os
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

HERE = Path(__file__).resolve().parent
TOP = HERE.parents[1]
# Every example is recorded for x86. These are for the other targets too.
PORTABLE_EXAMPLES = {"blur", "matmul_i8", "softmax", "tails"}
REFUSED = 2


class Snapshot:
    """Titled outputs of `tilewright show`."""

    def __init__(self, program: Path) -> None:
        self.program = program
        self.text = ""
        self.first_shown: dict[str, str] = {}

    def fold(self, title: str, paragraph: str) -> str:
        """All C has much the same pragmas and helpers, so a repeat only points to the first."""
        lines = paragraph.splitlines()
        if len(lines) < 4 or lines[0].startswith(" ") or lines[-1].startswith("  "):
            return paragraph
        first = self.first_shown.setdefault(paragraph, title)
        return paragraph if first == title else f"{lines[0]} … {len(lines)} lines, as in [{first}]"

    def show(self, title: str, arguments: list[str]) -> bool:
        """Returns whether the schedule was accepted."""
        done = subprocess.run([self.program, "show", *arguments], cwd=TOP, capture_output=True,
                              encoding="utf-8", env=os.environ | {"LC_ALL": "C.UTF-8"})
        if done.returncode not in (0, REFUSED):
            sys.exit(f"show {arguments} ended with {done.returncode}:\n{done.stderr}")
        paragraphs = done.stdout.split("\n\n")
        if "c" in arguments:
            paragraphs = [self.fold(title, paragraph) for paragraph in paragraphs]
        self.text += f"==== [{title}]\n{done.stderr}" + "\n\n".join(paragraphs).rstrip() + "\n\n"
        return done.returncode == 0

    def record(self, title: str, arguments: list[str], targets: list[str]) -> None:
        """The loops, the phases that made them, and the C for each target; or the refusal."""
        first = [*arguments, "--target", targets[0]]
        if self.show(title, first):
            self.show(f"{title}, phases", [*first, "--view", "phases"])
            for target in targets:
                self.show(f"{title}, {target}", [*arguments, "--view", "c", "--target", target])


def record_examples(program: Path) -> dict[Path, Snapshot]:
    snapshots: dict[Path, Snapshot] = defaultdict(lambda: Snapshot(program))
    for path in sorted(TOP.glob("data/examples/**/*.tw")):
        # The examples for an accelerator are in a folder that has the name of its target.
        targets = ["avx2", "avx512"] if path.parent.name == "examples" else [path.parent.name]
        if path.stem in PORTABLE_EXAMPLES:
            targets += ["neon", "generic", "c99"]
        heads = re.findall(r"^schedule (\w+)(?: as (\w+))?", path.read_text(), re.M)
        for kernel, name in dict.fromkeys(heads):
            arguments = [str(path.relative_to(TOP)), "--kernel", kernel]
            snapshots[name_file("examples", path.stem)].record(
                f"{kernel} as {name}" if name else kernel,
                arguments + (["--schedule", name] if name else []), targets)
    return snapshots


def record_scenarios(program: Path) -> dict[Path, Snapshot]:
    snapshots: dict[Path, Snapshot] = defaultdict(lambda: Snapshot(program))
    for scenario in (TOP / "tests/schedule/scenarios.txt").read_text().split("\n== ")[1:]:
        head, *lines = scenario.splitlines()
        name, kernel = head.split()
        arguments = ["tests/schedule/kernels.tw", "--kernel", kernel]
        arguments += [f"--step={step}"
                      for step in itertools.takewhile(lambda line: line[:1].isalpha(), lines)]
        snapshots[name_file("scenarios", name.split("/")[0])].record(name, arguments, ["avx2"])
    return snapshots


def name_file(folder: str, name: str) -> Path:
    return HERE / folder / f"{name.replace('_', '-')}.txt"


def compare(texts: dict[Path, str]) -> bool:
    """Reports in TAP."""
    print(f"1..{len(texts)}")
    all_match = True
    for number, (path, text) in enumerate(sorted(texts.items()), 1):
        recorded = path.read_text(encoding="utf-8") if path.exists() else ""
        name = str(path.relative_to(TOP))
        print("ok" if text == recorded else "not ok", number, name, flush=True)
        sys.stderr.writelines(difflib.unified_diff(
            recorded.splitlines(True), text.splitlines(True), name, "now"))
        all_match &= text == recorded
    if not all_match:
        print("If the change is meant, run `./dev snapshots` and commit it.", file=sys.stderr)
    return all_match


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=lambda path: Path(path).resolve())
    parser.add_argument("--write", action="store_true")
    parser.add_argument("--only-examples", action="store_true")
    options = parser.parse_args()
    snapshots = record_examples(options.program)
    if not options.only_examples:
        snapshots |= record_scenarios(options.program)
    # A file that nothing writes any more should be empty, and so fails or is removed.
    pattern = "examples/*.txt" if options.only_examples else "*/*.txt"
    texts = {path: "" for path in HERE.glob(pattern)}
    texts |= {path: snapshot.text.rstrip() + "\n" for path, snapshot in snapshots.items()}
    if not options.write:
        return 0 if compare(texts) else 1
    for path, text in texts.items():
        if text:
            path.parent.mkdir(exist_ok=True)
            path.write_text(text, encoding="utf-8")
        else:
            path.unlink()
    return 0


if __name__ == "__main__":
    sys.exit(main())
