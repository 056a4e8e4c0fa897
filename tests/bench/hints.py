"""Takes the first hint up to eight times, and times the result in turns with a peer.

The peer of a matrix product is OpenBLAS, on as many threads. That of any other kernel is what the
tuner finds for it from no schedule. The speed is the peer's best time over ours.
"""

import argparse
import fnmatch
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import compare
from rows import Row, gemm

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parents[1] / "data" / "examples"
MOST_HINTS = 8
ROUNDS = 8

PRODUCTS = {"sgemm-256": gemm(256, 256, 256), "sgemm-512": gemm(512, 512, 512),
            "sgemm-1024": gemm(1024, 1024, 1024), "sgemm-odd": gemm(1000, 999, 1001),
            "sgemm-small-odd": gemm(333, 301, 275)}
# Each is a file, and the schedule from which the hints start.
KERNELS = {
    "attention-own": (HERE / "kernels" / "attention.tw", "default"),
    **{name: (HERE / "kernels" / f"{name}.tw", "none")
       for name in ("attention", "enhance", "layer", "scores", "distances", "unsharp")},
    **{name: (EXAMPLES / f"{name}.tw", "none")
       for name in ("conv", "dense", "softmax", "layer_norm", "blur", "harris")},
}


def run(options, *arguments):
    command = [options.tilewright, *map(str, arguments), f"--threads={options.threads}",
               f"--target={options.target}", "--json"]
    return json.loads(subprocess.check_output(command))


def as_flags(steps):
    return [f"--step={step}" for step in steps]


def follow_hints(options, start):
    """The hints that were taken. `start` are the arguments that name a schedule."""
    taken, steps = [], []
    while len(taken) < MOST_HINTS:
        shown = run(options, "show", *start, *as_flags(steps), "--view=hints")
        if not shown["kernels"][0]["hints"]:
            break
        taken.append(shown["kernels"][0]["hints"][0])
        steps += taken[-1]["steps"]
    return taken


def list_steps(hints):
    return [step for hint in hints for step in hint["steps"]]


def race_product(name, options, folder):
    """Returns the hints, the times after them in ms, the peer's name and its time."""
    sizes = ",".join(f"{size}={value}" for size, value in PRODUCTS[name].items())
    example = EXAMPLES / "matmul.tw"
    hints = follow_hints(options, [example, "--schedule=none", f"--size={sizes}"])
    hinted = folder / "hinted.tw"
    hinted.write_text(example.read_text() + "\n".join(
        ["schedule matmul as hinted {", *list_steps(hints), "}\n"]))
    row = Row(name, "matmul", PRODUCTS[name], ["openblas"], threads=options.threads)
    lines, _, is_right = compare.measure_apart(row, argparse.Namespace(
        tilewright=options.tilewright, target=options.target, cc=None, seconds=2,
        also=[f"{hinted}:hinted"]))
    if not is_right:
        sys.exit(f"{name}: the result is wrong")
    _, _, ours, peer, theirs, *_ = lines[-1]
    return hints, [float(ours)], peer, float(theirs)


def race_tuner(name, options, folder):
    """Likewise."""
    path, schedule = KERNELS[name]
    tuned = (options.tuned or folder) / path.name
    if not tuned.exists():
        run(options, "tune", path, "--schedule=none", f"--seconds={options.seconds}", "-o", tuned)
    start = [path, f"--schedule={schedule}"]
    hints = follow_hints(options, start)
    counts = range(len(hints) + 1) if options.each else [len(hints)]
    field = [*([*start, *as_flags(list_steps(hints[:count]))] for count in counts), [tuned]]
    rounds = [[run(options, "bench", *entrant, "--seconds=0.1")["seconds"] for entrant in field]
              for _ in range(ROUNDS)]
    *ours, theirs = (1e3 * min(times) for times in zip(*rounds))
    return hints, ours, "the tuner", theirs


def main():
    names = [*PRODUCTS, *KERNELS]
    parser = argparse.ArgumentParser("./dev bench hints", description=__doc__)
    parser.add_argument("kernels", nargs="*", default=["*"], help="or patterns: " + " ".join(names))
    parser.add_argument("--tilewright", required=True, help="the program")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--target", default="native")
    parser.add_argument("--seconds", type=float, default=60, help="to tune each kernel for")
    parser.add_argument("--tuned", type=Path, metavar="FOLDER",
                        help="keep the tuner's files here, and use those that are here already")
    parser.add_argument("--each", action="store_true",
                        help="against the tuner, also time the start and what each hint leaves")
    parser.add_argument("--steps", action="store_true", help="print the hints")
    options = parser.parse_args()
    for pattern in options.kernels:
        if not fnmatch.filter(names, pattern):
            parser.error(f"there is no kernel {pattern}")
    if options.tuned:
        options.tuned.mkdir(parents=True, exist_ok=True)
    print("| Kernel | Hints taken | After them, ms | Peer | Its ms | Speed |")
    print("| --- " * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            if not any(fnmatch.fnmatch(name, pattern) for pattern in options.kernels):
                continue
            race = race_product if name in PRODUCTS else race_tuner
            hints, ours, peer, theirs = race(name, options, Path(folder))
            print(f"| {name} | {len(hints)} | {', '.join(f'{time:.4g}' for time in ours)} "
                  f"| {peer} | {theirs:.4g} | {theirs / ours[-1]:.2f} |", flush=True)
            for hint in hints if options.steps else []:
                print(f"# {hint['title']}", *hint["steps"], sep="\n")


if __name__ == "__main__":
    main()
