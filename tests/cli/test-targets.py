"""A `target` block goes with its kernels, and its clock gives their times and their timelines."""

import os
import re
from pathlib import Path

from program import call, main, refused, run, run_json, write

# All of this simulator is in a header, so its clock is a static variable of the kernel's file.
UNIT = """\
#include <stdint.h>
#include <string.h>
static uint64_t now, engine, ends[64];
static int64_t started;
static void unit_fetch(const float *from, float *to, int64_t n) {
  memcpy(to, from, n * sizeof *to);
  ends[started++ % 64] = engine = (OVERLAPS || engine < now ? now : engine) + 10;
}
static void unit_wait(int64_t pending) {
  uint64_t end = started > pending ? ends[(started - pending - 1) % 64] : 0;
  now = end > now ? end : now;
}
static void unit_scale(const float *a, float *b, int64_t n) {
  for (int64_t i = 0; i < n; i++)
    b[i] = GAIN * a[i];
  now += 16;
}
"""

TARGET = '''\
target unit {
  prelude """
    #include "unit.h"
    #define SCALE_TILE() unit_scale(a, b, n)
  """
  cflags "-DGAIN=2 -DOVERLAPS=0"
  clock """return now;"""
}
intrinsic fetch(s: f32[n]) -> d {
  assume n <= 16
  d[i < n] = s[i]
  impl unit {
    body """unit_fetch(s, d, n);"""
    wait dma """unit_wait(pending);"""
  }
}
intrinsic twice(a: f32[n]) -> b {
  assume n <= 16
  b[i < n] = 2 * a[i]
  impl unit {
    body """SCALE_TILE();"""
  }
}
'''

KERNEL = '''\
import "parts/unit.tw"
kernel scale(A: f32[N]) -> B {
  sample N = 64
  B[i < N] = 2 * A[i]
}
schedule scale for unit {
  split B.i 16 -> io ii
  cache_read A at B.io -> As
  tensorize As.d0 with fetch
  tensorize B.ii with twice
}
'''

AHEAD = ["--step", "pipeline B.io depth=2"]


def scale(target=TARGET, kernel=KERNEL):
    os.makedirs("parts", exist_ok=True)
    write("parts/unit.h", UNIT)
    write("parts/unit.tw", target)
    return write("k.tw", kernel)


def timeline(*arguments):
    return run_json("show", "--view", "timeline", *arguments)["kernels"][0]


def spans(recorded, name, lane):
    return [(event["begin"], event["begin"] + event["length"]) for event in recorded["events"]
            if (event["name"], event["lane"]) == (name, lane)]


def test_the_one_declared_target_is_the_default():
    assert run_json("export", scale(), "-o", "k.c")["kernels"][0]["versions"][0]["target"] == "unit"
    assert "unit.h" not in run("show", "k.tw", "--view", "c", "--target", "generic")
    assert run_json("list", "targets", "k.tw")["targets"][-1]["name"] == "unit"
    assert "unit.h" not in run("show", scale(TARGET + "target other {}\n"), "--view", "c")
    run("show", "k.tw", "--view", "c", "--target", "other")


def test_bench_counts_ticks():
    timing = run_json("bench", scale())
    assert (timing["ticks"], timing["samples"], timing["gflops"]) == (4 * (10 + 16), 2, None)
    assert timing["seconds"] > 0
    assert "stood still" in run("bench", "k.tw", "--schedule", "none")
    assert "in loops" in run("bench", scale(kernel=KERNEL.replace("tensorize B.ii", "#")))
    refused("bench", "k.tw", "--profile", saying="timeline")
    refused("bench", scale(TARGET.replace("return now", "return -now")),
            saying="backwards", status=1)


def test_a_sweep_goes_by_ticks():
    points = run_json("tune", scale(), "--sweep", "B.i=8,16")["points"]
    assert [(point["ticks"], point["is_best"]) for point in points] == [(208, False), (104, True)]


def test_an_export_builds_with_what_it_lists():
    os.makedirs("parts/with space")
    write("parts/with space/gain.h", "#define GAIN gain()\nfloat gain(void);\n")
    write("parts/gain.c", "#include <math.h>\nvolatile float eight = 8;\n"
          "float gain(void) { return cbrtf(eight); }\n")
    target = TARGET.replace('cflags "-DGAIN=2', '''link "gain.c"\ncflags "-I 'with space' -lm''')
    scale(target.replace('#include "unit.h"', '#include <gain.h>\n#include "unit.h"'))
    # The exported header has the name of the target's.
    built = run_json("export", "k.tw", "-o", "unit.c", "--main")
    call("cc", "-Wall", "-Werror", *built["cflags"], "unit.c", "unit_main.c", *built["links"],
         *built["flags"], "-o", "test")
    assert "  104 ticks" in call("./test").stdout
    header = Path("unit.h").read_text()
    assert "-DOVERLAPS=0" in header and "gain.c" in header and os.getcwd() not in header
    # With no calls, all the prelude's functions are unused.
    os.remove("unit.h")
    built = run_json("export", "k.tw", "-o", "plain.c", "--schedule", "none")
    call("cc", "-Wall", "-Werror", *built["cflags"], "-c", "plain.c")


def test_a_scalar_hides_the_offset_of_an_operand():
    write("k.tw", "kernel k(A: i32[4], zero: i32) -> B {\n  B[i < 4] = A[i] + zero\n}\n"
          "intrinsic shift(a: i32[4], a_offset: i32) -> b {\n  b[i < 4] = a[i] + a_offset\n"
          '  impl generic { body "for (int i = 0; i < 4; i++) b[i] = 1u * a[i] + a_offset;" }\n}\n')
    run("check", "k.tw", "--only-sizes", "--step", "tensorize B.i with shift")


def test_flags_never_meet_a_shell():
    scale(TARGET.replace("-DGAIN=2", "-DGAIN=2 '-DNOTE=$(touch made)' -DMORE=`false`;"))
    run("bench", "k.tw")
    assert not Path("made").exists()


def test_each_text_finds_the_header_beside_it():
    for folder, gain in ("two", 2), ("three", 3):
        os.mkdir(folder)
        # The program that calls the kernel has a header of this name too.
        write(f"{folder}/protocol.h", f"enum {{ {folder} = {gain} }};\n")
        write(f"{folder}/part.tw", f'''\
intrinsic by_{folder}(a: f32[4]) -> b {{
  b[i < 4] = {gain} * a[i]
  impl generic {{
    prelude """#include "protocol.h" """
    body """for (int i = 0; i < 4; i++) b[i] = {folder} * a[i];"""
  }}
}}
''')
    write("k.tw", 'import "two/part.tw"\nimport "three/part.tw"\n'
          "kernel k(A: f32[4]) -> C {\n  B[i < 4] = 2 * A[i]\n  C[i < 4] = 3 * B[i]\n}\n"
          "schedule k {\n  tensorize B.i with by_two\n  tensorize C.i with by_three\n}\n")
    run("check", "k.tw", "--only-sizes")
    write("three/protocol.h", "enum { three = 4 };\n")
    run("check", "k.tw", "--only-sizes", status=1)


def test_a_builtin_target_has_a_block_too():
    write("k.tw", 'target generic { prelude """#define BY 2""" }\n'
          'target c99 { prelude """/* for c99 */""" }\n'
          "kernel k(A: f32[]) -> B {\n  B[] = A[]\n}\n"
          'intrinsic copy(a: f32[]) -> b {\n  b[] = a[]\n'
          '  impl generic { body """*b = *a * BY / 2;""" }\n}\n')
    assert "#define BY" in run("show", "k.tw", "--view", "c", "--target", "generic")
    assert "#define BY" not in run("show", "k.tw", "--view", "c", "--target", "avx2")
    calling = run("show", "k.tw", "--view", "c", "--target", "avx2",
                  "--step", "replace_load A with copy")
    assert "#define BY" in calling and "for c99" not in calling
    both = run("show", "k.tw", "--view", "c", "--target", "avx2,c99")
    assert both.count("/* for c99 */") == 1


def test_a_timeline_shows_stalls_and_overlap():
    plain = timeline(scale())
    fetches = [(t, t + 10) for t in (0, 26, 52, 78)]
    assert spans(plain, "fetch", 1) == spans(plain, "dma", 0) == fetches
    assert spans(plain, "twice", 0) == [(t, t + 16) for t in (10, 36, 62, 88)]
    assert plain["lanes"][1] == {"queue": "dma", "busy": 40, "stalls": 40, "waits": 4}
    ahead = timeline("k.tw", *AHEAD)
    assert spans(ahead, "fetch", 1) == [(0, 10), (10, 20), (26, 36), (42, 52)]
    assert spans(ahead, "dma", 0) == [(0, 10)] and ahead["length"] == 74
    assert re.search(r"twice +4 × +64 ticks +86.5%",
                     run("show", "k.tw", "--view", "timeline", *AHEAD))
    run("show", "k.tw", "--view", "timeline", "--at", "50", "-o", "t.svg")
    assert "<svg" in Path("t.svg").read_text()
    refused("show", "k.tw", "--view", "timeline", "--schedule", "none", saying="Tensorize")


def test_a_wait_for_room_is_a_stall():
    recorded = timeline(scale(TARGET.replace("wait dma", "wait dma capacity 1")), *AHEAD)
    assert spans(recorded, "dma", 0) == [(0, 10)] and spans(recorded, "fetch", 0) == []


def test_a_queue_is_never_busier_than_the_run_is_long():
    target = TARGET.replace("OVERLAPS=0", "OVERLAPS=1")
    kernel = KERNEL.replace("at B.io", "at root")
    kernel = kernel.replace("tensorize As.d0", "split As.d0 2 -> o i\ntensorize As.i")
    recorded = timeline(scale(target, kernel))
    assert recorded["length"] == 74 and recorded["lanes"][1]["busy"] <= 74


def test_a_long_run_is_totalled_in_full():
    recorded = timeline(scale(), "--size", "N=160000")
    assert recorded["kept_length"] < recorded["length"] == 260000
    assert [(total["count"], total["length"]) for total in recorded["totals"]] == [
        (10000, 100000), (10000, 160000), (10000, 100000)]


def test_without_a_clock_a_timeline_is_in_wall_time():
    recorded = timeline(scale(TARGET.replace('clock """return now;"""', "")))
    assert recorded["unit"] == "nanoseconds"
    assert [total["count"] for total in recorded["totals"]] == [4, 4, 4]


main(globals())
