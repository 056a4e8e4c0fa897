"""The commands on a kernel that has versions."""

import re
from pathlib import Path

from program import main, refused, run, run_json, write

KERNEL = """kernel k(A: i32[m, n]) -> B {
  sample m = 9, n = 10
  B[i < m, j < n] = 2 * A[i, j]
}
"""
TEXT = KERNEL + """schedule k {
  split B.j 4 -> jo ji
}
schedule k for c99 {
  reorder B j i
}
schedule k as thin for generic when m <= 4 {
  split B.j 2 -> jo ji
  unroll B.i
}
schedule k as exact when m == 6 and n == 7 {
  pass specialize n=7
}
"""


def list_versions(entries):
    return [(entry.get("schedule"), entry.get("when")) for entry in entries]


def test_each_is_proved_and_checked_up_to_its_threshold():
    path = write("k.tw", TEXT)
    expected = [("exact", "m == 6 and n == 7"), ("thin", "m <= 4"), ("default", None)]
    proofs = run_json("prove", path, "--all-sizes", "--target", "generic")["kernels"]
    assert list_versions(proofs) == expected
    checks = run_json("check", path, "--target", "generic", "--cflags=-O0")["kernels"]
    assert list_versions(checks) == [*expected, (None, None)]
    exact, thin, _, whole = ({(s["m"], s["n"]) for s in check["sizes"]} for check in checks)
    assert exact == {(6, 7)} and {m for m, _ in thin} == {0, 1, 2, 3, 4}
    assert {(4, 10), (5, 10), (6, 6), (6, 7), (6, 8), (5, 7), (7, 7)} <= whole


def test_an_equality_gives_constants():
    code = run("show", write("k.tw", TEXT), "--view", "c", "--target", "generic")
    body = re.search(r"int tw_k_as_exact_for_generic\(.*?\n}", code, re.S)[0]
    assert "i < 6" in body and "7 * i" in body
    assert "int k(int64_t m, int64_t n, const" in code


def test_sizes_choose_the_version_and_tuning_keeps_its_place():
    path = write("k.tw", TEXT)
    options = [path, "--target", "generic", "--size", "m=3"]
    assert "when m <= 4" in run("show", *options, "--view", "steps")
    run("tune", *options, "--sweep", "B.j=2", "--seconds", "0.01", "-o", path)
    assert "schedule k as tuned for generic when m <= 4 {" in Path(path).read_text()
    exported = run_json("export", path, "--target", "generic", "-o", "k.c")["kernels"][0]
    assert [each["schedule"] for each in exported["versions"]] == ["exact", "tuned", "default"]


def test_sizes_that_the_default_fixes_choose_the_version():
    text = KERNEL + "schedule k when m <= 4 {\n  unroll B.i\n}\n"
    for fixed, asked, is_thin in (3, 9, True), (9, 3, False):
        path = write("k.tw", text + f"schedule k {{\n  pass specialize m={fixed}\n}}\n")
        steps = run("show", path, "--view", "steps", "--size", f"m={asked}")
        assert ("when m <= 4" in steps) == is_thin


def test_refusals():
    path = write("k.tw", TEXT)
    refused("prove", path, "--target", "generic,avx2", saying="avx2 would never run")
    refused("prove", path, "--target", "avx2,", saying="no target")
    refused("prove", path, "--target", "c99", "--schedule", "thin", saying="not for c99")
    refused("bench", path, "--target", "generic", "--schedule", "thin", "--size", "m=5",
            saying="condition `m <= 4`")
    for condition in "m * n > 1e6", "f32(m) > f32(n)":
        write(path, f"{KERNEL}schedule k when {condition} {{}}")
        refused("prove", path, saying="only whole numbers")
    write(path, KERNEL + "schedule k when m < 9 {\n  pass specialize m=8\n}\n")
    refused("export", path, "-o", "k.c", saying="whether m is a parameter")


def test_all_versions_hoist_their_tables_or_none():
    kernel = "const w: i32[2] = [3, 5]\n" + KERNEL.replace("2 *", "w[j % 2] *")
    hoist = "pass hoist_constants"
    for default, thin in (hoist, ""), ("", hoist):
        path = write("k.tw", f"{kernel}schedule k {{{default}}}\nschedule k when m < 4 {{{thin}}}")
        refused("export", path, "-o", "k.c", saying="whether w is a parameter")
    assert "static const int32_t w" not in run("show", path, "--view", "c", "--pass", hoist[5:])


main(globals())
