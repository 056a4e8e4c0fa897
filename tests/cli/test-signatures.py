"""Views and outputs in place, as their callers meet them, and under `check` and `bench`."""

import ctypes
import mmap
import os
import re
from pathlib import Path

import numpy as np
from program import PROGRAM, call, main, refused, run, write

ADD = """kernel add(x: f32[H, W], d: f32[H, W]) -> y in x {
  sample H = 5, W = 19
  view x
  strided d
  y[i < H, j < W] = x[i, j] + d[i, j]
}
schedule add {
  split y.j 8 -> jo ji
  vectorize y.ji
}
schedule add as narrow when W < 4 {
}
"""


def load(text, *options):
    run("export", write("k.tw", text), "-o", "k.c", *options)
    call("cc", "-std=c11", "-O2", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "k.c",
         "-o", "k.so")
    return ctypes.CDLL(str(Path("k.so").resolve()))


def numbers(*values):
    return [ctypes.c_int64(value) for value in values]


def view(array, strides):
    return [ctypes.c_void_p(array.ctypes.data),
            *numbers(*(stride // array.itemsize for stride in array.strides[:strides]))]


def test_views_of_numpy():
    add = load(ADD).add
    header = Path("k.h").read_text()
    assert "float *x, int64_t x_stride0, const float *d, int64_t d_stride0," in header
    other = np.random.default_rng(1).random((60, 60), np.float32)
    for width in 3, 19:
        for d in (other[:5, :width], other[10:0:-2, :3 * width:3], other[:width, :5].T,
                  np.broadcast_to(other[0, :width], (5, width))):
            for rows in slice(1, 6), slice(8, 3, -1):
                image = np.arange(400, dtype=np.float32).reshape(10, 40)
                wanted = image.copy()
                wanted[rows, 7:7 + width] += d
                assert add(*numbers(5, width), *view(image[rows, 7:7 + width], 1), *view(d, 2)) == 0
                assert (image == wanted).all()


def test_a_crop_keeps_its_shuffles():
    text = """kernel grey(A: u8[H, W, 3]) -> B, T {
  sample H = 9, W = 40
  view A, B, T
  B[y < H, x < W] = u8((i32(A[y, x, 0]) + i32(A[y, x, 1]) + i32(A[y, x, 2])) / 3)
  T[x < W, y < H] = f32(B[y, x])
}
schedule grey {
  split B.x 16 -> xo xi
  vectorize B.xi
  tile T.x T.y 8 8 -> xo yo xi yi
  vectorize T.xi
}
"""
    done = call(PROGRAM, "export", write("k.tw", text), "-o", "k.c", "--target", "avx2")
    assert "lane by lane" not in done.stdout + done.stderr
    assert "if (A_stride1 == 3)" in Path("k.c").read_text()
    run("check", "k.tw")


def test_only_the_new_row_is_touched():
    """The other rows are on pages that cannot even be read."""
    width = mmap.PAGESIZE // 4
    steps = "split out.t 4 -> to ti\n split out.d 8 -> do di\n vectorize out.di"
    library = load("".join(f"""
kernel {name}(cache: f32[L, {width}], row: f32[{width}], {position}) -> out in cache {{
  out[t < L, d < {width}] = select({test}, row[d], cache[t, d])
}}
schedule {name} {{
  {steps}
}}
""" for name, position, test in [("by_size", "P: size", "t == P"),
                                 ("by_scalar", "p: i64", "t == p"),
                                 ("by_data", "p: i64[1]", "p[0] <= t and t < p[0] + 1")]))
    cache = np.frombuffer(mmap.mmap(-1, 9 * mmap.PAGESIZE), np.float32).reshape(9, width)
    protect = ctypes.CDLL(None).mprotect
    for page in *range(6), 7, 8:
        assert protect(*view(cache[page], 0), ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    # So many rows that a loop over them would never end.
    rows, position = 2**40, np.array([6])
    for value, append in enumerate([
            lambda *data: library.by_size(*numbers(rows, 6), *data),
            lambda *data: library.by_scalar(*numbers(rows), *data, *numbers(6)),
            lambda *data: library.by_data(*numbers(rows), *data, *view(position, 0))], 1):
        row = np.full(width, value, np.float32)
        assert append(*view(cache, 0), *view(row, 0)) == 0
        assert (cache[6] == value).all()


def planting(statement):
    """A compiler that puts the statement at the end of the kernel."""
    name = write(f"cc{len(os.listdir())}", f"""#!/bin/sh
for file; do
  case $file in *kernel.c) sed -i 's/^  TW_END$/  {statement}\\n&/' "$file";; esac
done
exec cc "$@"
""")
    os.chmod(name, 0o755)
    return f"--compiler={Path(name).resolve()}"


def test_check_guards_the_gaps():
    file = write("k.tw", "kernel k(x: f32[H, W]) -> y {\n sample H = 4, W = 5\n view x, y\n"
                 " y[i < H, j < W] = x[i, j] * 2\n}\n")
    gaps = "if (H > 1 \\&\\& W > 0 \\&\\& x_stride0 > W \\&\\& y_stride0 > W)"
    for statement, words in [
            ("y[W] = 1;", "between the elements of y"),
            ("*(volatile float *)(y + W) = y[W];", "reached between the elements of y"),
            ("(void)*(volatile const float *)(x + W);", "reached between the elements of x"),
            ("(void)*(volatile const float *)(x + x_stride0 - 1);",
             "reached between the elements of x"),
            ("y[y_stride0] = x[W] * 2;", "Strides: x_stride0 = ")]:
        done = call(PROGRAM, "check", file, planting(f"{gaps} {statement}"), status=1)
        assert words in done.stdout + done.stderr, done.stdout + done.stderr


GROW = "kernel grow(x: f32[n]) -> y in x {\n sample n = 100\n y[i < n] = x[i] + 100\n}\n"
DRIFT = "if (n > 0 \\&\\& x[n - 1] > 150) return 9;"


def test_timed_calls_start_from_the_same_data():
    file = write("k.tw", GROW)
    run("bench", file, "--seconds", "0.02", planting(DRIFT))
    refused("bench", file, planting(DRIFT.replace("150", "50")), saying="status 9", status=1)
    run("export", file, "-o", "k.c", "--main")
    source = Path("k.c").read_text()
    assert "  TW_END\n" in source
    write("k.c", source.replace("  TW_END\n", DRIFT.replace("\\", "") + "\n  TW_END\n"))
    call("cc", "-std=c11", "-O2", "-Wall", "-Wextra", "-Werror", *Path().glob("k*.c"), "-o", "main")
    assert re.search(r"ok\n.* ms", call("./main").stdout)


def test_run_gives_the_output_and_keeps_the_input():
    x = np.arange(6, dtype=np.float32).reshape(2, 3)
    np.save("x.npy", x)
    run("run", write("k.tw", ADD), "--in", "x=x.npy", "--in", "d=x.npy", "--out", "y=y.npy")
    assert (np.load("y.npy") == 2 * x).all() and (np.load("x.npy") == x).all()


def test_passes_keep_the_signature():
    file = write("k.tw", """const gain: f32[2] = [2, 3]
kernel k(x: f32[H, W], a: f32) -> y in x {
  view y
  y[i < H, j < W] = x[i, j] * gain[j % 2] + a
}
schedule k {
  pass specialize W=6
  pass hoist_constants
}
""")
    run("export", file, "-o", "k.c")
    header = Path("k.h").read_text()
    assert "int k(int64_t H, float *x, int64_t x_stride0, float a, const float *gain);" in header
    run("check", file, "--only-sizes")
    assert '"strides"' in run("show", file, "--json")


def test_intrinsics():
    intrinsic = """intrinsic twice(a: f32[n]) -> b {
  b[i < n] = a[i] * 2
  %s
  impl generic {
    body \"\"\"for (int64_t i = 0; i < n; i++) { b[i] = 0; b[i] += 2 * a[%s]; }\"\"\"
  }
}
"""
    dense, spread = intrinsic % ("", "i"), intrinsic % ("strided a", "i * a_stride0")

    def kernel(outputs, views, *steps):
        return (f"kernel k(x: f32[H, W]) -> {outputs} {{\n sample H = 3, W = 7\n {views}\n"
                " y[i < H, j < W] = x[i, j] * 2\n}\nschedule k {\n" + "\n".join(steps) + "\n}\n")

    row, whole = "tensorize y.j with twice", ["fuse y.i y.j -> f", "tensorize y.f with twice"]
    for text, words in [(dense + kernel("y", "strided x", row), "x_stride1"),
                        (dense + kernel("y", "view x", *whole), "x"),
                        (dense + kernel("y in x", "", row), ["one memory", "cache_read x at y.i"])]:
        refused("show", write("k.tw", text), saying=words)
    run("show", write("k.tw", dense + kernel("y", "", *whole)))
    for text in (spread + kernel("y", "view y\n strided x", row),
                 dense + kernel("y in x", "view x", "cache_read x at y.i -> row", row)):
        run("check", write("k.tw", text), "--only-sizes")


def test_views_show_one_memory():
    file = write("k.tw", ADD)
    memory = run("show", file, "--view", "memory", "--schedule", "default")
    assert "replaced in place" in memory and "y[" not in memory
    graph = run("show", file, "--view", "graph", "--format", "dot", "--schedule", "default")
    assert "output in x" in graph and "strided" in graph


main(globals())
