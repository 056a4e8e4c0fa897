"""Schedules kernels in the editor by pointer alone, and times each in turns with the tuner's.

A gesture is one press of the button: a drag, a click that selects, or a click that opens a row.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import harness
from gestures.canvas import Canvas

KERNELS = Path(__file__).resolve().parent / "kernels"
ROUNDS = 8
MOST_GESTURES = 15
LEAST_SPEED = 0.8


def select(editor, first, last, others=()):
    """The rows from `first` to `last`, and then `others`."""
    editor.click(name_of(editor, first))
    with editor.holding("shift"):
        editor.click(name_of(editor, last))
    with editor.holding("ctrl"):
        for stage in others:
            editor.click(name_of(editor, stage))


def name_of(editor, stage):
    """Where a row has the stage's name, and nothing else that could be picked up."""
    row = editor.box(f"stage {stage}")
    return row.x + 20, row.y + min(row.height // 2, 10)


def attention(editor):
    editor.click("fold O")
    editor.split("O.i", 6)
    editor.drop(name_of(editor, "score_sum"), "loop O.io")
    select(editor, "score_sum", "O")
    editor.drop("tool Vectorize", "stage P")


def enhance(editor):
    select(editor, "mask", "sharp", ["grad_x", "grad_y"])
    editor.drop(name_of(editor, "mask"), "stage ratio", 0.9)
    editor.click("fold result")
    editor.drop("grip result.y", "loop result.c")
    editor.drop(name_of(editor, "luminance"), "loop result.y")
    select(editor, "luminance", "result")
    editor.drop("buffer luminance", "root")
    editor.drop("tool Vectorize", "stage luminance")


def schedule_by_pointer(name, make_gestures, saved):
    """Returns the number of gestures."""
    text = (KERNELS / f"{name}.tw").read_text().split("\nschedule ")[0]
    with Canvas(text=text) as editor:
        make_gestures(editor)
        editor.key("ctrl+s")
        kernel = editor.folder / "kernel.tw"
        editor.wait(lambda: "vectorize" in kernel.read_text(), "the saved schedule")
        saved.write_text(kernel.read_text())
        return editor.gestures


def compare(name, make_gestures, options):
    def run(*arguments):
        command = [options.tilewright, *arguments, "--threads=1", "--json"]
        return json.loads(subprocess.check_output(command))

    with tempfile.TemporaryDirectory() as folder:
        made = Path(folder) / "made.tw"
        gestures = schedule_by_pointer(name, make_gestures, made)
        run("check", made)
        tuned = Path(options.tuned or folder) / f"{name}-tuned.tw"
        if not tuned.exists():
            run("tune", KERNELS / f"{name}.tw", "--schedule=none", f"--seconds={options.seconds}",
                "-o", tuned)
        rounds = [[run("bench", file, "--seconds=0.2")["seconds"] for file in (made, tuned)]
                  for _ in range(ROUNDS)]
        if options.steps:
            print(made.read_text(), file=sys.stderr)
    own, found = map(min, zip(*rounds))
    print(f"| {name} | {gestures} | {own * 1e3:.3g} | {found * 1e3:.3g} | {found / own:.2f} |",
          flush=True)
    return gestures <= MOST_GESTURES and found / own >= LEAST_SPEED


def main():
    scripts = {script.__name__: script for script in (attention, enhance)}
    parser = argparse.ArgumentParser("./dev bench gestures", description=__doc__)
    parser.add_argument("kernels", nargs="*", help=" ".join(scripts))
    parser.add_argument("--tilewright", required=True, help="the program")
    parser.add_argument("--seconds", type=float, default=60, help="of tuning, for each kernel")
    parser.add_argument("--tuned", metavar="FOLDER",
                        help="keep each KERNEL-tuned.tw here, and take those that are here already")
    parser.add_argument("--steps", action="store_true", help="print what the gestures made")
    options = parser.parse_args()
    if unknown := set(options.kernels) - set(scripts):
        parser.error(f"there are no gestures for {', '.join(sorted(unknown))}")
    if "TILEWRIGHT_GUI_DISPLAY" not in os.environ:
        harness.run_on_private_display()
    print("| Kernel | Gestures | By pointer, ms | Tuned, ms | Speed |")
    print("| --- " * 5 + "|")
    results = [compare(name, scripts[name], options) for name in options.kernels or scripts]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
