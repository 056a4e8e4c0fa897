"""Tunes kernels from no schedule, and times each result in turns with the file's own schedule.

The kernels in kernels/ were not used to develop the tuner's rules.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
FILES = [*(HERE.parents[1] / "data" / "examples" / f"{name}.tw"
           for name in ("matmul", "dense", "conv", "blur")),
         *(HERE / "kernels" / f"{name}.tw" for name in ("distances", "scores", "unsharp"))]
ROUNDS = 8
SYSTOLIC = HERE.parents[1] / "data" / "examples" / "systolic"
# For each kernel of the simulated accelerator, the flags that pick the best schedule in its file.
ON_DEVICE = {"product": ["--schedule=fastest"], "strided_conv": [], "two_layers": []}


def compare(path, options):
    def run(*arguments):
        command = [options.tilewright, *arguments, "--threads=1"]
        return json.loads(subprocess.check_output([*command, "--json"]))

    with tempfile.TemporaryDirectory() as folder:
        tuned = Path(folder) / "tuned.tw"
        result = run("tune", path, "--schedule=none", f"--seconds={options.seconds}", "-o", tuned)
        rounds = [[run("bench", file, "--seconds=0.2")["seconds"] for file in (path, tuned)]
                  for _ in range(ROUNDS)]
    given, found = map(min, zip(*rounds))
    start = result["before"]
    before = "over " * (start["samples"] == 0) + f"{start['seconds'] * 1e3:.4g}"
    print(f"| {path.stem} | {result['measured']} | {before} "
          f"| {given * 1e3:.4g} | {found * 1e3:.4g} | {given / found:.2f} |", flush=True)
    if options.steps:
        print("\n".join(result["steps"]))


def compare_ticks(name, options):
    def run(command, *arguments):
        return json.loads(subprocess.check_output(
            [options.tilewright, command, SYSTOLIC / f"{name}.tw", *arguments, "--json"]))

    given = run("bench", *ON_DEVICE[name])["ticks"]
    result = run("tune", "--schedule=none", f"--seconds={options.seconds}")
    found = result["after"]["ticks"]
    print(f"| {name} | {result['measured']} | {given:,} | {found:,} | {given / found:.3f} |",
          flush=True)
    if options.steps:
        print("\n".join(result["steps"]))


def main():
    parser = argparse.ArgumentParser("./dev bench tuner", description=__doc__)
    parser.add_argument("kernels", nargs="*",
                        help=" ".join([*(path.stem for path in FILES), *ON_DEVICE]))
    parser.add_argument("--tilewright", required=True, help="the program")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--steps", action="store_true", help="print each winner")
    options = parser.parse_args()
    paths = [path for path in FILES if not options.kernels or path.stem in options.kernels]
    names = [name for name in ON_DEVICE if not options.kernels or name in options.kernels]
    if paths:
        print("| Kernel | Schedules timed | No schedule, ms | Its own, ms | Tuned, ms | Speed |")
        print("| --- " * 6 + "|")
    for path in paths:
        compare(path, options)
    if names:
        print("\n| Kernel | Schedules timed | Its own, ticks | Tuned, ticks | Speed |")
        print("| --- " * 5 + "|")
    for name in names:
        compare_ticks(name, options)


if __name__ == "__main__":
    main()
