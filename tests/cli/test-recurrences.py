"""Holds `check` to finding faults in the C of recurrences, and to saying where it could not.

Each fault is planted by a compiler that edits the C first. It drops one term in one late
iteration, where the ranges of plain interval arithmetic have long been infinite.
"""

import glob
import json
import os
import shlex
import sys

from program import PROGRAM, call, main, refused, run, run_json, write

PLANTER = """
import os, re, sys
constant, test, *command = sys.argv[1:]
for path in [word for word in command if word.endswith("kernel.c")]:
    text, count = re.subn(re.escape(constant) + r"f?\\b",
                          lambda found: f"({test} ? 0 : {found[0]})", open(path).read())
    assert count > 0
    open(path, "w").write(text)
os.execvp(command[0], command)
"""

FILTER = """
kernel ring(x: f32[n]) -> {output} {{
  sample n = 300
  y[i < n] = x[i] + select(i > 1, 1.8 * y[i - 1] - 0.875 * y[i - 2], 0)
  z[i < n] = y[i] * 3
}}
"""

WAVE = """
kernel wave(A: f32[n], T: size) -> Out {
  sample T = 60, n = 20
  U[t < T + 1, i < n] = select(t < 2, A[i], 2 * U[t - 1, i] - U[t - 2, i] +
    0.375 * (U[t - 1, max(i - 1, 0)] - 2 * U[t - 1, i] + U[t - 1, min(i + 1, n - 1)]))
  Out[i < n] = U[T, i]
}
"""

CHOLESKY = """
kernel factor(A: f64[n, n]) -> L {
  sample n = 24
  rest[i < n, j < n] = A[i, j] - 0.875 * sum(k < n, select(k < j <= i, L[i, k] * L[j, k], 0))
  L[i < n, j < n] = select(j > i, 0, select(j == i, sqrt(rest[i, j]), rest[i, j] / L[j, j]))
}
"""


def check(text, *flags, status=0):
    done = call(PROGRAM, "check", write("k.tw", text), "--only-sizes", "--json", *flags,
                status=status)
    return json.loads(done.stdout)["kernels"][0]


def assert_caught(text, constant, test):
    right = check(text)
    assert right["inconclusive_sizes"] == [], right["summary"]
    script = os.path.abspath(write("plant.py", PLANTER))
    planter = shlex.join([sys.executable, script, constant, test, "cc"])
    wrong = check(text, "--compiler", planter, status=1)
    assert wrong["failure"]["element"], wrong["summary"]
    return wrong


def test_a_filter_that_is_an_output():
    wrong = assert_caught(FILTER.format(output="y"), "0.875", "i == 280")
    assert wrong["failure"]["element"] == "y[280]" and "1 of the 300" in wrong["summary"]


def test_a_filter_that_is_not():
    wrong = assert_caught(FILTER.format(output="z"), "0.875", "i == 280")
    assert wrong["failure"]["element"] == "z[280]"


def test_reductions_over_time_share_its_loop():
    text = """
    kernel decay(A: i32[n], T: size) -> total, peak {
      sample T = 10
      U[t < T, i < n] = select(t == 0, A[i], U[t - 1, i] - U[t - 1, max(i - 1, 0)])
      total[i < n] = sum(t < T, U[t, i])
      peak[i < n] = argmax(t < T, U[t, i] % 4)
    }
    schedule decay {
      reorder total t i
      reorder peak t i
      compute_with total.t U.t
      compute_with peak.i U.i
    }
    """
    check(text)
    run("prove", "k.tw", "--all-sizes")
    assert "alloc U: i32[2, n]" in run("show", "k.tw")


def test_a_wave():
    assert_caught(WAVE, "0.375", "t == 50")


def test_a_factorization():
    wrong = assert_caught(CHOLESKY, "0.875", "i == 22")
    assert wrong["failure"]["element"].startswith("L[22, ")


def test_smaller_sizes_stand_in_for_a_long_run():
    result = check(WAVE.replace("f32", "i32").replace("0.375", "3"), "--size", "T=3000", "--size",
                   "n=3000")
    assert result["inconclusive_sizes"] == [{"n": 3000, "T": 3000}], result
    assert result["sizes"][0]["T"] > 100 and "takes too long" in result["summary"]


def test_a_check_that_cannot_fail_does_not_pass():
    chaos = """
    kernel chaos(x: f32[1]) -> last {
      s[i < 200] = select(i == 0, x[0], 3 * sin(2 * s[i - 1]) + 1)
      last[] = s[199]
    }
    """
    refused("check", write("k.tw", chaos), saying=["could not be checked", "magnifies"])
    assert run_json("check", write("k.tw", chaos.replace("-> last", "-> s, last")))["passed"]


def test_the_exported_program_says_what_it_compared():
    run("export", write("k.tw", WAVE), "--main", "-o", "wave.c")
    call("cc", "-O1", *glob.glob("*.c"), "-lm", "-o", "wave")
    lines = call("./wave").stdout.splitlines()
    assert "wave(n = 5, T = 5): ok" in lines, lines
    assert "wave(n = 20, T = 60): ran, with no value to compare" in lines, lines


main(globals())
