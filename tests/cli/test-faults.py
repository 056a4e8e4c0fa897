"""What `check` says of C that is wrong, crashes or hangs, and of compilers that fail."""

import os
import platform
import subprocess
import time
from pathlib import Path

from program import PROGRAM, main, refused, run, run_json, write

ADD = '''\
kernel add(A: f32[N], B: f32[N]) -> C {
  sample N = 40
  C[i < N] = A[i] + B[i]
}
intrinsic add8(a: f32[n], b: f32[n]) -> c {
  assume n <= 8
  c[i < n] = a[i] + b[i]
  impl generic {
    prelude """
      #include <stdio.h>
      #include <stdlib.h>
    """
    body """for (int i = 0; i < n; i++) c[i] = a[i] + b[i]; FAULT"""
  }
}
schedule add {
  split C.i 8 -> io ii
  tensorize C.ii with add8
}
'''
DOT = '''\
intrinsic dot(a: f32[n], b: f32[n]) -> c {
  strided b
  c[] = sum(k < n, a[k] * b[k])
  impl generic {
    update """for (int64_t k = 0; k < n; k++) *c += a[k] * b[k * b_stride0];"""
    init """*c = 0;"""
  }
}
'''
USE_DOT = """\
kernel long_dot(A: f32[N], B: f32[N]) -> S {
  sample N = 300000
  S[] = sum(k < N, A[k] * B[k])
}
schedule long_dot {
  tensorize S.k with dot
}
"""


def faulty(text):
    return write("k.tw", ADD.replace("FAULT", text))


def test_a_wrong_element_is_named_with_the_sizes_and_both_values():
    file = faulty("if (n == 7) c[5] += 1;")
    failure = run_json("check", file, status=1)["kernels"][0]["failure"]
    assert failure["sizes"] == {"N": 7} and failure["element"] == "C[5]"
    assert float(failure["actual"]) == float(failure["expected"]) + 1
    assert failure["intrinsic"] == "add8"
    refused("check", file, "--blame", status=1,
            saying=["k.tw:5:", "add8", "N = 7", "C[5] is", "tensorize C.ii"])


def test_faults_of_memory_are_named():
    for fault, saying in [("c[n] = 0;", "past the end of C"),
                          ("c[-1] = 0;", "before the start of C"),
                          ("(void)((volatile const float *)b)[n];", "past the end of B"),
                          ("*(float *)a = 0;", "wrote to its input A"),
                          ("c[1 << 17] = 0;", "crashed"),
                          ("abort();", "crashed"), ("exit(0);", "crashed")]:
        refused("check", faulty(fault), status=1, saying=saying)


def test_an_element_that_is_never_written():
    file = write("k.tw", ADD.replace("FAULT", "").replace("i = 0;", "i = a_offset == 123456;"))
    refused("check", file, "--size", "N=4000000", status=1, saying=["C[123456]", "never"])


def test_what_the_c_prints_does_no_harm():
    run("check", faulty('puts("hello");'))


def test_a_hang_meets_the_time_limit():
    refused("check", faulty("for (;;);"), "--time-limit", "0.1", status=1, saying="time limit")


def test_one_dropped_term_of_a_long_sum_fails():
    run("check", write("k.tw", DOT + USE_DOT))
    file = write("k.tw", DOT.replace("*c +=", "if (k != 200000) *c +=") + USE_DOT)
    refused("check", file, status=1, saying=["N = 300000", "S[] is"])


def test_lost_precision_fails():
    text = ADD.replace("f32", "f64").replace("FAULT", "if (n) c[0] = (float)c[0];")
    refused("check", write("k.tw", text), status=1, saying="C[0] is")


def test_each_text_of_an_intrinsic_is_held_to_its_description():
    assert "dot for generic matches" in run("check", write("k.tw", DOT))
    for right, wrong, saying in [("k * b_stride0", "k", "b_stride0 = "),
                                 ("for (", "*c = 0; for (", "`update`"),
                                 ("*c = 0", "*c = 1", "`init`"),
                                 ("k < n; k++", "k < n - (n == 33); k++", "n = 33")]:
        refused("check", write("k.tw", DOT.replace(right, wrong)), status=1, saying=saying)


def test_a_compiler_that_is_missing_or_fails():
    file = faulty("")
    refused("check", file, status=3, saying="no-such-cc", env=os.environ | {"CC": "no-such-cc"})
    refused("bench", file, "--compiler", "true", status=3, saying="Is it a C compiler?")
    refused("check", file, "--runner", "no-such-runner", status=3, saying="no-such-runner")
    refused("check", faulty("undeclared++;"), status=3, saying="undeclared")


def test_other_compilers_and_sanitizers():
    run("check", faulty(""), "--compiler", "tcc", "--target", "c99")
    refused("check", faulty("volatile int most = 2147483647; most = most + 1;"),
            "--compiler", "clang", "--cflags", "-fsanitize=undefined -fno-sanitize-recover",
            status=1, saying="signed integer overflow")


def test_neon_runs_under_an_emulator_or_through_simde():
    if platform.machine() != "x86_64":
        return
    file = write("k.tw", ADD.replace("FAULT", "").replace("with add8", "with add_f32"))
    cross = ["--target", "neon", "--compiler", "aarch64-linux-gnu-gcc"]
    assert run_json("check", file, *cross, "--runner", "qemu-aarch64")["ran_on"] == "runner"
    assert "through SIMDe, not on neon hardware" in run("check", file, "--target", "neon")
    refused("bench", file, "--target", "neon", saying="cannot be timed")


def test_linking_with_fast_math_fails_no_right_kernel():
    file = write("k.tw", "kernel k(A: f32[n], B: f32[n]) -> C {\n  C[i < n] = A[i] * B[i]\n}\n"
                 "schedule k {\n  parallel C.i\n}\n")
    for compiler in "gcc", "clang":
        run("check", file, "--compiler", compiler, "--cflags=-ffast-math", "--threads", "2")


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_killing_the_program_leaves_no_child_and_no_file():
    file = faulty('mkdir("started", 0700); flock(open("started", 0), LOCK_EX); '
                  'mkdir("locked", 0700); for (;;) pause();')
    headers = "".join(f"#include <{name}.h>\n" for name in ("fcntl", "sys/file", "sys/stat"))
    write(file, Path(file).read_text().replace("#include <stdio.h>",
                                               headers + "#include <unistd.h>"))
    os.mkdir("tmp")
    with subprocess.Popen([PROGRAM, "check", file, "--time-limit", "100"],
                          env={**os.environ, "TMPDIR": os.path.abspath("tmp")}) as process:
        wait_until(Path("locked").exists)
        assert os.listdir("tmp")
        process.kill()
    subprocess.run(["flock", "--timeout", "60", "started", "true"], check=True)
    wait_until(lambda: not os.listdir("tmp"))


main(globals())
