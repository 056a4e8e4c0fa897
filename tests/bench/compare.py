"""Times exported kernels against tuned libraries, and prints a table of speeds.

Each row runs in a process of its own. Every contender's output is checked, and then they take
turns. The speed is the peer's best time over ours; the range is the middle half of the same ratio
taken round by round.
"""

import argparse
import fnmatch
import multiprocessing
import os
import re
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import contenders
import numpy as np
from rows import ROWS, make_data

EXAMPLES = Path(__file__).resolve().parents[2] / "data" / "examples"
OURS = "Tilewright"
TURN_SECONDS = 0.02
SLOWEST_COMPILER = 1.10  # times the first one named


def is_right(contender, output, right):
    output.view(np.uint8)[...] = 0xff
    contender.time(1)
    if output.dtype.kind != "f":
        return np.array_equal(output, right)
    return bool(np.abs(output - right).max() <= 1e-5 * np.abs(right).max())


def take_turns(field, row, seconds):
    """For each contender, its best time in each round."""
    batches = [max(1, int(2e-4 / min(c.time(1) for _ in range(3)))) for c in field]
    rounds, end = [], time.monotonic() + seconds
    while len(rounds) < 8 or time.monotonic() < end:
        bests = [0.0] * len(field)
        for turn in range(len(field)):
            index = (turn + len(rounds)) % len(field)
            if row.threads > 1:
                time.sleep(0.25)  # until the last one's idle threads stop spinning
            times, until = [], time.monotonic() + TURN_SECONDS * row.threads ** 2
            while len(times) < 3 or time.monotonic() < until:
                times.append(field[index].time(batches[index]))
            bests[index] = min(times)
        rounds.append(bests)
    return np.array(rounds).T


def build_ours(row, options, arrays, folder):
    wanted = [(OURS, EXAMPLES / f"{row.example}.tw", row.schedule)]
    wanted += [(Path(also).name, *also.partition(":")[::2]) for also in options.also]
    field = []
    for compiler in options.cc or ["gcc"]:
        for name, path, schedule in wanted:
            command = [options.tilewright, path, "--target", options.target]
            command += ["--schedule", schedule] if schedule else []
            label = f"{name}, {compiler}" if options.cc else name
            field.append(contenders.tilewright(label, command, compiler, row, arrays, folder))
    return field


def measure(row, options):
    """Returns the lines of the table, the versions, and whether our outputs were right."""
    inputs, right = make_data(row)
    output = right.astype(np.float32) if right.dtype.kind == "f" else right
    arrays = [contenders.place(array, i) for i, array in enumerate([*inputs, output])]
    with tempfile.TemporaryDirectory() as name:
        ours = build_ours(row, options, arrays, Path(name))
        field = ours + [c for peer in row.peers
                        for c in contenders.peer(peer, row, arrays, Path(name), options.target)]
    wrong = [c for c in field if not is_right(c, arrays[-1], right)]
    times = dict(zip(field, take_turns(field, row, options.seconds)))
    peers = {c.name: min((d for d in field if d.name == c.name), key=lambda d: times[d].min())
             for c in field[len(ours):]}
    lines = []
    for mine in ours:
        for number, peer in enumerate(peers.values()):
            speed = times[peer].min() / times[mine].min()
            low, high = np.quantile(times[peer] / times[mine], [0.25, 0.75])
            goal = row.goal if number == 0 else None
            remarks = [f"{c.name} is WRONG" for c in (mine, peer) if c in wrong]
            if output.dtype.kind != "f" and not remarks:
                remarks.append("both exact")
            if goal is not None and round(speed, 2) < goal:
                remarks.append("short")
            first = ours[ours.index(mine) % (1 + len(options.also))]
            if number == 0 and times[mine].min() > SLOWEST_COMPILER * times[first].min():
                remarks.append(f"{times[mine].min() / times[first].min() - 1:.0%} slower")
            lines.append([row.name, mine.name, f"{times[mine].min() * 1e3:.4g}", peer.name,
                          f"{times[peer].min() * 1e3:.4g}", f"{speed:.2f}",
                          f"{low:.2f}-{high:.2f}", f"{goal:.2f}" if goal else "",
                          ", ".join(remarks)])
    versions = [c.describe() for c in [*ours, *peers.values()]]
    return lines, versions, not set(wrong) & set(ours)


def measure_apart(row, options):
    """The libraries read their settings once, as they load."""
    for name in *contenders.AVX2_ONLY, "OPENBLAS_L2_SIZE":
        os.environ.pop(name, None)
    if options.target == "avx2":
        os.environ.update(contenders.AVX2_ONLY)
    for name in "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "HL_NUM_THREADS", "TVM_NUM_THREADS":
        os.environ[name] = str(row.threads)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, row, options).result()


def print_line(cells):
    widths = [15, 17, 8, 8, 8, 5, 9, 4, 0]
    print("| " + " | ".join(cell.ljust(width) for cell, width in zip(cells, widths)) + " |",
          flush=True)


def parse_options():
    parser = argparse.ArgumentParser("./dev bench peers", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", default=["*"],
                        help="or a pattern: " + " ".join(row.name for row in ROWS))
    parser.add_argument("--tilewright", required=True, help="the program")
    parser.add_argument("--cc", action="append", help="gcc (the default) or clang; or both")
    parser.add_argument("--target", default="native", choices=["native", "avx2"],
                        help="avx2 holds the peers to it too, on a processor that has more")
    parser.add_argument("--seconds", type=float, default=4, help="to time each row for")
    parser.add_argument("--also", action="append", default=[], metavar="FILE[:SCHEDULE]",
                        help="one more schedule of the row's kernel, to time beside the example's")
    options = parser.parse_args()
    for pattern in options.rows:
        if not fnmatch.filter([row.name for row in ROWS], pattern):
            parser.error(f"there is no row {pattern}")
    return options


def main():
    options = parse_options()
    print_line(["Work", "Ours", "ms", "Peer", "ms", "Speed", "Range", "Goal", "Remarks"])
    print_line(["---"] * 9)
    versions, is_fine = {}, True
    for row in ROWS:
        if not any(fnmatch.fnmatch(row.name, pattern) for pattern in options.rows):
            continue
        try:
            lines, used, is_right = measure_apart(row, options)
        except Exception as error:
            lines, used, is_right = [[row.name, *[""] * 7, f"FAILED: {error}"]], [], False
        for line in lines:
            print_line(line)
        versions.update(dict.fromkeys(used))
        is_fine &= is_right
    processor = re.findall(r"^(?:model name|cpu family|model)\s*: (.*)",
                           Path("/proc/cpuinfo").read_text(), re.M)[:3]
    print("\nProcessor (family, model, name):", ", ".join(processor))
    print("\n".join(versions))
    return 0 if is_fine else 1


if __name__ == "__main__":
    sys.exit(main())
