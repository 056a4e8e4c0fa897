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


def main():
    parser = argparse.ArgumentParser("./dev bench tuner", description=__doc__)
    parser.add_argument("kernels", nargs="*", help=" ".join(path.stem for path in FILES))
    parser.add_argument("--tilewright", required=True, help="the program")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--steps", action="store_true", help="print each winner")
    options = parser.parse_args()
    print("| Kernel | Schedules timed | No schedule, ms | Its own, ms | Tuned, ms | Speed |")
    print("| --- " * 6 + "|")
    for path in FILES:
        if not options.kernels or path.stem in options.kernels:
            compare(path, options)


if __name__ == "__main__":
    main()
