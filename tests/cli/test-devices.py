"""What the command line tells of a device's intrinsics and setups."""

import re
from pathlib import Path

from program import main, refused, run_json, write

FOLDER = Path(__file__).resolve().parents[2] / "data/examples/systolic"

DOUBLING = '''
target unit {
  prelude """static uint64_t now; static int64_t length;"""
  clock """return now;"""
}

intrinsic twice(a: i32[n]) -> b {
  assume n <= 8
  b[i < n] = 2 * a[i]
  impl unit {
    setup length(n) """length = n, now += 5;"""
    body """for (int i = 0; i < length; i++) b[i] = 2u * a[i];"""
  }
}

kernel doubled(A: i32[N]) -> B {
  sample N = 35
  B[i < N] = 2 * A[i]
}

schedule doubled {
  split B.i 8 -> io ii
  tensorize B.ii with twice
}
'''


def test_a_timeline_counts_only_the_setups_that_run():
    recorded = run_json("show", write("k.tw", DOUBLING), "--view", "timeline")["kernels"][0]
    totals = {total["name"]: (total["count"], total["length"]) for total in recorded["totals"]}
    assert totals == {"twice": (5, 0), "length": (2, 10)}, totals


def test_one_error_for_one_set_of_suspects():
    for name in ("systolic.c", "systolic.h"):
        write(name, (FOLDER / name).read_text())
    wrong = write("wrong.tw", (FOLDER / "systolic.tw").read_text().replace(">> 16", ">> 15"))
    errors = re.findall(r"error: ([^.]*)", refused("check", wrong, saying="store", status=1))
    assert len(errors) == len(set(errors)) > 0, errors


main(globals())
