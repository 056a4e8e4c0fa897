"""Assumptions on data and products of sizes, as the commands and a caller of the C meet them."""

import ctypes
from pathlib import Path

import numpy as np
from program import PROGRAM, call, main, refused, run, write

EMBED = """kernel embed(table: f32[V, D], token: i32[T], first: i32) -> y {
  assume 0 <= token < V, 0 <= first < V
  y[t < T, d < D] = table[token[t], d] - table[first, d]
}
"""

ROWS = """kernel rows(A: f32[H * W]) -> Y {
  sample H = 3, W = 9
  P[t < H * W] = A[t] * 2
  Y[i < H, j < W] = P[i * W + j]
}
schedule rows {
  compute_at P Y.i
}
schedule rows as even when H * W % 2 == 0 {
}
"""

DOT = """intrinsic small_dot(a: u8[n], b: i8[n]) -> c {
  assume a < LIMIT
  c[] = sum(k < n, i32(a[k]) * i32(b[k]))
  impl generic {
    body "*c = 0; for (int64_t k = 0; k < n; k++) *c += (int8_t)a[k] * b[k];"
  }
}
kernel dots(A: u8[M, K], B: i8[K]) -> C {
  sample M = 2, K = 9
  assume A <= MOST
  C[i < M] = sum(k < K, i32(A[i, k]) * i32(B[k]))
}
schedule dots {
  tensorize C.k with small_dot
}
"""


def load(text):
    run("export", write("k.tw", text), "-o", "k.c")
    call("cc", "-std=c11", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "k.c", "-o", "k.so")
    return ctypes.CDLL(str(Path("k.so").resolve()))


def numbers(*values):
    return [ctypes.c_int64(value) for value in values]


def dot(limit, most):
    return write("k.tw", DOT.replace("LIMIT", str(limit)).replace("MOST", str(most)))


def test_drawn_data_meets_the_assumptions():
    run("check", write("k.tw", EMBED))
    run("export", "k.tw", "-o", "k.c", "--main")
    call("cc", "-fsanitize=address", "k.c", "k_main.c", "-o", "main", "-lm")
    assert "ok" in call("./main").stdout


def test_the_exported_program_has_the_bounds_that_were_drawn():
    run("export", write("k.tw", """kernel k(A: i32[n], length: i32[m]) -> Y {
  Y[i < m] = sum(p < min(i64(length[i]), n), A[p])
}"""), "-o", "k.c", "--main")
    call("cc", "k.c", "k_main.c", "-o", "main", "-lm")
    assert "ok" in call("./main").stdout


def test_the_function_tests_scalars_and_the_header_names_the_rest():
    embed = load(EMBED).embed
    assert embed(*numbers(5, 0, 0), None, None, 4, None) == 0
    assert embed(*numbers(5, 0, 0), None, None, 5, None) == 2
    assert "of each element of token" in Path("k.h").read_text()


def test_a_fixed_scalar_must_meet_them():
    write("k.tw", EMBED)
    run("export", "k.tw", "-o", "k.c", "--pass", "specialize first=4 V=5")
    for values in "first=-1", "first=5 V=5", "V=5 first=5":
        refused("export", "k.tw", "-o", "k.c", "--pass", f"specialize {values}",
                saying="breaks the assumption")


def test_a_hidden_constant_does_not_bound_a_reduction():
    count = load("""const most = 2
kernel count(length: i32[1]) -> terms {
  assume 0 <= length <= most
  first[] = 0
  const most = 100
  terms[] = first[] + sum(k < length[0], 1)
}""").count
    terms = ctypes.c_int32()
    assert count(ctypes.byref(ctypes.c_int32(70)), ctypes.byref(terms)) == 0
    assert terms.value == 70


def test_a_fixed_size_reaches_the_mask_of_a_term():
    run("check", "--only-sizes", write("k.tw", """kernel k(A: i32[n]) -> total {
  kept[i < n] = select(i + 2 < n, A[i], 0)
  total[] = sum(i < n, kept[i])
}"""), "--pass", "specialize n=50")


def test_the_users_data_is_tested():
    np.save("table.npy", np.ones((5, 2), np.float32))
    np.save("token.npy", np.array([0, 4, 5], np.int32))
    refused("run", write("k.tw", EMBED), "--in", "table=table.npy", "--in", "token=token.npy",
            "--in", "first=0", saying=["k.tw:2:", "token[2] is 5 in token.npy", "V = 5"])


def test_the_starts_of_rows_are_offered_an_assumption():
    rows = """kernel k(A: f32[n], start: {}[m + 1]) -> Y {{
  {}
  Y[i < m] = sum(start[i] <= p {} start[i + 1], A[p])
}}"""
    offer = "assume 0 <= start <= n"
    for kind in "i32", "i64", "u32":
        refused("show", write("k.tw", rows.format(kind, "", "<")), saying=offer)
        run("show", write("k.tw", rows.format(kind, offer, "<")))
    done = call(PROGRAM, "show", write("k.tw", rows.format("i32", offer, "<=")), status=2)
    assert offer not in done.stderr


def test_an_intrinsic_may_assume_what_follows():
    run("check", dot(128, 127))
    refused("show", dot(128, 128), saying="it assumes a < 128, which does not follow for A")


def test_the_edge_of_an_assumption_is_drawn():
    done = call(PROGRAM, "check", dot(129, 100), status=1)
    assert "small_dot" in done.stdout + done.stderr


def test_the_last_bin_is_drawn():
    write("k.tw", """kernel k(I: i32[n]) -> count {
  count[b < 300] = sum(t < n, select(i64(I[t]) == b, 1, 0))
}""")
    script = write("cc.sh", """for word; do
  case $word in *kernel.c) sed -i 's/&& b < 300/\\&\\& b < 299/' "$word";; esac
done
exec cc "$@"
""")
    done = call(PROGRAM, "check", "k.tw", "--step", "scatter count.b", "--compiler",
                f"sh {Path(script).resolve()}", status=1)
    assert "count[299]" in done.stdout + done.stderr


def test_products_that_overflow_are_refused():
    rows = load(ROWS).rows
    assert rows(*numbers(1 << 32, 1 << 32), None, None) == 1
    assert rows(*numbers(1 << 29, 1 << 28), None, None) == 1
    assert rows(*numbers(0, 7), None, None) == 0


def test_a_shape_decides_the_last_factor():
    np.save("A.npy", np.arange(15, dtype=np.float32))
    run("run", write("k.tw", ROWS), "--in", "A=A.npy", "--size", "H=5", "--out", "Y=Y.npy")
    assert np.array_equal(np.load("Y.npy"), 2 * np.arange(15).reshape(5, 3))
    refused("run", "k.tw", "--in", "A=A.npy", "--size", "H=4", saying="A")


main(globals())
