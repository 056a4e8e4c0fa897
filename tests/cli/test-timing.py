"""What `bench` says of where the time goes, and of a machine that is busy."""

import os
import subprocess
from pathlib import Path

from program import main, run_json, write

WAVES = '''\
kernel waves(A: f32[65536]) -> C {
  B[i < 65536] = sin(sin(sin(A[i])))
  C[i < 65536] = B[i] + 1
}
intrinsic wave(a: f32[1024]) -> b {
  b[i < 1024] = sin(sin(sin(a[i])))
  impl generic {
    prelude """void wave_of(const float *a, float *b);"""
    link "wave.c"
    body """wave_of(a, b);"""
  }
}
schedule waves {
  split B.i 1024 -> io ii
  STEP
}
'''
WAVE = """#include <math.h>
void wave_of(const float *a, float *b) {
  for (int i = 0; i < 1024; i++) b[i] = sinf(sinf(sinf(a[i])));
}
"""


def test_a_stage_has_the_time_of_what_it_calls():
    write("wave.c", WAVE)
    for compiler in "gcc", "clang":
        for step in "", "tensorize B.ii with wave", "tensorize B.ii with wave\n  parallel B.io":
            profile = run_json("bench", write("k.tw", WAVES.replace("STEP", step)), "--profile",
                               "--seconds", "0.05", "--compiler", compiler, "--cflags=-lm")
            shares = {each["stage"]: each["share"] for each in profile["profile"]}
            assert shares["B"] > 0.7 and shares.get(None, 0) < 0.1, (compiler, step, shares)


def test_a_steady_load_is_reported():
    """Every long call is slowed alike, so the spread does not show it."""
    if not Path("/proc/self/schedstat").exists():
        return
    write("k.tw", "kernel k(A: f32[4096]) -> B {\n"
          "  B[i < 4096] = sum(j < 4096, sin(A[i] + A[j]))\n}\n")
    pinned = {"preexec_fn": lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])}
    with subprocess.Popen(["timeout", "60", "sh", "-c", "while :; do :; done"], **pinned) as load:
        try:
            assert run_json("bench", "k.tw", **pinned)["is_busy"]
        finally:
            load.terminate()


def test_the_default_threads_follow_the_affinity_mask():
    write("k.tw", "kernel k(A: f32[64]) -> B {\n  B[i < 64] = A[i]\n}\n"
          "schedule k {\n  parallel B.i\n}\n")
    allowed = sorted(os.sched_getaffinity(0))
    for mask in allowed[:1], allowed[:2]:
        timing = run_json("bench", "k.tw", "--seconds", "0.01",
                          preexec_fn=lambda: os.sched_setaffinity(0, mask))
        assert timing["threads"] == len(mask)


def test_threads_spin_only_where_they_are_timed():
    """On a busy machine, spinning at a barrier in each step of a recurrence looks like a hang."""
    write("k.tw", "kernel k(A: f32[64]) -> B {\n  B[i < 64] = A[i]\n}\n"
          "schedule k {\n  parallel B.i\n}\n")
    write("note.sh", f'echo "${{OMP_WAIT_POLICY-usual}}" > {os.getcwd()}/policy\nexec "$@"\n')
    plain = {name: value for name, value in os.environ.items() if name != "OMP_WAIT_POLICY"}
    for command, chosen, policy in [(["check"], {}, "passive"),
                                    (["check"], {"OMP_WAIT_POLICY": "active"}, "active"),
                                    (["bench", "--seconds", "0.01"], {}, "usual")]:
        run_json(*command, "k.tw", "--runner", f"sh {os.getcwd()}/note.sh", env=plain | chosen)
        assert Path("policy").read_text().strip() == policy, command


main(globals())
