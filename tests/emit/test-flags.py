#!/usr/bin/python3
"""Exported C gives the language's values under any ordinary flags, or else does not compile."""
import platform
import re
import unittest

import numpy as np

from exporting import COMPILERS, STRICT, Case, has_arm_tools, has_avx2, write_stages

NUMBERS = [0, -0.0, 0.5, -0.5, 2.5, 3, 0.1, -7, 49, 1e30, -1e30, 3e9, 100, np.nan, np.inf, -np.inf]
# Each has its value in NumPy, and the ulps by which it may differ.
OPERATIONS = {
    "exp(a)": (lambda a, b: np.exp(a.astype("g")), 4),
    "log(a)": (lambda a, b: np.log(a.astype("g")), 4),
    "tanh(a)": (lambda a, b: np.tanh(a.astype("g")), 4),
    "exp(log(a)) >= 0": (lambda a, b: a >= 0, 0),
    "sqrt(a)": (lambda a, b: np.sqrt(a), 0),
    "b / sqrt(a)": (lambda a, b: b / np.sqrt(a), 0),
    "a / 49": (lambda a, b: a / a.dtype.type(49), 0),
    "a * 0.1": (lambda a, b: a * a.dtype.type(0.1), 0),
    "(a + b) - b": (lambda a, b: (a + b) - b, 0),
    "-(a - b)": (lambda a, b: -(a - b), 0),
    "a * 0": (lambda a, b: a * a.dtype.type(0), 0),
    "floor(a)": (lambda a, b: np.floor(a), 0),
    "round(a)": (lambda a, b: np.rint(a), 0),
    "select(a == a, max(a, -0.25), 7)": (lambda a, b: np.where(a == a, np.maximum(a, -0.25), 7), 0),
    "select(a > b, a, b)": (lambda a, b: np.where(a > b, a, b), 0),
    "not a < b": (lambda a, b: ~(a < b), 0),
    "sqrt(a) != sqrt(a)": (lambda a, b: ~(a >= 0), 0),
    "a < inf": (lambda a, b: a < np.inf, 0),
    "i32(a)": (lambda a, b: np.nan_to_num(a.astype("d")).clip(-2**31, 2**31 - 1).astype("i"), 0),
    "min(i32(u8(a)), 9)": (lambda a, b: np.nan_to_num(a).clip(0, 9).astype("i"), 0),
    "f64(f32(a))": (lambda a, b: a.astype("f").astype("d"), 0),
}
COUNT = len(NUMBERS) ** 2
DRIVER = """#include "k.h"
#include <stdio.h>
static double data[2 + OUTPUTS][COUNT];
int main(void) {
  FILE *file = fopen("data", "r+b");
  if (fread(data, sizeof *data, 2, file) != 2 || k(COUNT, ARGUMENTS) || fseek(file, 0, SEEK_SET))
    return 1;
  return fwrite(data, sizeof data, 1, file) != 1 || fclose(file);
}
""".replace("OUTPUTS", str(len(OPERATIONS))).replace("COUNT", str(COUNT)).replace(
    "ARGUMENTS", ", ".join(f"(void *)data[{i}]" for i in range(2 + len(OPERATIONS))))
PARTS = ("-O2 -ffinite-math-only -fassociative-math -freciprocal-math -fno-signed-zeros "
         "-fno-trapping-math -funsafe-math-optimizations -fno-math-errno")
ROUNDING = '''intrinsic narrow(a: f64[2]) -> b {
  b[i < 2] = f64(f32(a[i]))
  impl generic {
    body """double x = (float)a[0], y = (float)a[1]; b[0] = x; b[1] = y;"""
  }
}
kernel k(A: f64[n]) -> B {
  assume n % 2 == 0
  B[i < n] = f64(f32(A[i]))
}
schedule k {
  split B.i 2 -> o v
  tensorize B.v with narrow
}
'''
on_x86 = unittest.skipUnless(platform.machine() == "x86_64" and has_avx2(), "it needs AVX2")


class Flags(Case):
    def export_operations(self, kind, target, lanes):
        values = [re.sub(r"\b[ab]\b", r"\g<0>[i]", text) for text in OPERATIONS]
        self.export(write_stages(f"a: {kind}[n], b: {kind}[n]", values, lanes), target)
        self.write("driver.c", DRIVER)
        numbers = np.array(NUMBERS, {"f32": "f", "f64": "d"}[kind])
        self.inputs = np.tile(numbers, len(numbers)), np.repeat(numbers, len(numbers))

    def assert_right(self, compiler, flags, linker="", runner=""):
        """It links without the flags, which would make the process flush tiny numbers to zero."""
        if "Add -fno-finite-math-only" in self.attempt(f"{compiler} {flags} -E k.c").stderr:
            version = self.run_command(f"{compiler} -dumpversion")
            self.assertGreaterEqual(int(version.split(".")[0]), 17)
            flags += " -fno-finite-math-only"
        self.run_command(f"{compiler} {flags} {STRICT} -c k.c")
        self.run_command(f"{compiler} {linker} driver.c k.o -lm -o program")
        rows = (array.tobytes().ljust(8 * COUNT) for array in self.inputs)
        (self.folder / "data").write_bytes(b"".join(rows))
        self.run_command(f"{runner} ./program")
        data = (self.folder / "data").read_bytes()
        for row, (text, (compute, ulps)) in enumerate(OPERATIONS.items(), 2):
            with np.errstate(all="ignore"):
                right = compute(*self.inputs)
                right = right.astype(self.inputs[0].dtype) if ulps else right
                actual = np.frombuffer(data, right.dtype, COUNT, 8 * COUNT * row)
                is_right = (actual == right) & (np.signbit(actual) == np.signbit(right))
                is_right |= np.isnan(actual) & np.isnan(right)
                if ulps:
                    is_right |= abs(actual - right) <= ulps * abs(np.spacing(right))
            at = np.argmin(is_right)
            self.assertTrue(is_right[at], f"{compiler} {flags}: {text} is {actual[at]} for "
                                          f"{self.inputs[0][at]} and {self.inputs[1][at]}")

    def test_fast_math(self):
        for kind, target, lanes in ("f32", "c99", 0), ("f32", "native", 8), ("f64", "generic", 4):
            self.export_operations(kind, target, lanes)
            for compiler in COMPILERS:
                self.assert_right(compiler, "-Ofast")
                self.assert_right(compiler, PARTS)

    def test_other_flags(self):
        self.export_operations("f64", "native", 4)
        self.assert_right("gcc", "-Os -std=c2x -fsingle-precision-constant -funsigned-char")
        self.assert_right("gcc", "-O2 -ffast-math -flto", linker="-O2 -flto")

    @on_x86
    def test_x87(self):
        self.export_operations("f32", "generic", 2)
        self.assert_right("gcc", "-O1 -mfpmath=387")
        self.assertIn("#error", self.attempt("gcc -mno-sse2 -E k.c").stderr)

    @unittest.skipUnless(has_arm_tools(), "it needs a cross compiler and QEMU")
    def test_neon(self):
        self.export_operations("f32", "neon", 4)
        self.assert_right("aarch64-linux-gnu-gcc", "-Ofast", "-static", "qemu-aarch64")
        arm = "clang --target=aarch64-linux-gnu"
        self.run_command(f"{arm} {STRICT} -fsyntax-only k.c")
        done = self.attempt(f"{arm} -Ofast -S -emit-llvm -o - k.c")
        self.assertTrue("-fno-fast-math" in done.stderr if done.returncode
                        else not re.search(r"\b(fast|reassoc|nnan)\b", done.stdout))

    @on_x86
    def test_assembly(self):
        self.export_operations("f32", "avx2", 8)
        for compiler in COMPILERS:
            self.assert_right(compiler, "-O1 -masm=intel")
        # No AVX-512 need run: both dialects must assemble to the same instructions.
        self.export_operations("f32", "avx512", 16)
        listings = []
        for dialect in "att", "intel":
            self.run_command(f"gcc -O1 -masm={dialect} -c k.c")
            listings.append(self.run_command("objdump -d k.o"))
        self.assertIn("vscalefps", listings[0])
        self.assertEqual(*listings)

    @on_x86
    def test_wider_processor(self):
        self.export("kernel k(A: f32[m, 128], U: u8[m, 128]) -> B {\n"
                    "B[i < 128] = sum(r < m, floor(A[r, i]) * f32(max(U[r, i], 3)))\n}\n"
                    "schedule k {\nreorder B r i\nvectorize B.i\n}\n", "avx2")
        values = " + ".join(f"floor(a[i] * {j}) * ceil(a[i] / {j})" for j in range(2, 22))
        self.export(write_stages("a: f32[n]", [f"({values}) / (1 + a[i] * ({values} - 1))"], 16),
                    "avx2", name="other")
        for compiler in COMPILERS:
            for flags in "-march=x86-64-v4", "-mavx512f":
                self.run_command(f"{compiler} -O2 {flags} -c k.c other.c")

    def test_rounding_in_intrinsic(self):
        self.export(ROUNDING, "generic")
        self.write("main.c", '#include "k.h"\nint main(void) {\n'
                             "  double a[2] = {0.1, 0.2}, b[2];\n"
                             "  return k(2, a, b) || b[0] != 0.1f || b[1] != 0.2f;\n}\n")
        self.build_and_run("gcc -O2 main.c k.c")

    def test_table_of_doubles(self):
        self.export("kernel k(A: f64[n]) -> B {\nconst T: f64[2] = [0.1, 0.7]\n"
                    "B[i < n] = A[i] * T[i % 2]\n}\n", "generic", "--main")
        self.build_and_run("gcc -O2 -fsingle-precision-constant k_main.c k.c")

    @on_x86
    def test_prelude_that_flags_would_change(self):
        prelude = 'prelude """static double same(double x) { return x; }"""\n    body'
        self.export(ROUNDING.replace("body", prelude), "generic")
        for compiler in COMPILERS:
            self.assertIn("-fno-fast-math", self.attempt(f"{compiler} -Ofast -c k.c").stderr)
            self.run_command(f"{compiler} -Ofast -fno-fast-math -c k.c")

    def test_main_program_can_fail(self):
        self.export("kernel k(A: f64[n]) -> B {\nB[i < n] = A[i] * 0.1\n}\n", "generic", "--main")
        self.assertTrue(self.read("k_main.c").startswith("/* Generated by Tilewright."))
        self.build_and_run(f"gcc {STRICT} -Ofast -fsingle-precision-constant k_main.c k.c")
        source = self.read("k.c")
        for wrong in '__builtin_nan("")', '-__builtin_nan("")', "A[i] * 0.100001":
            self.write("k.c", source.replace("A[i] * 0.1", wrong))
            for compiler in COMPILERS:
                self.run_command(f"{compiler} -w -Ofast k_main.c k.c -lm -o program")
                done = self.attempt("./program")
                self.assertEqual((done.returncode, done.stdout.count("FAILED")), (1, 2))


class Warnings(Case):
    def test_index_tests_need_no_wide_vector(self):
        self.export("""kernel k(A: u8[m + 1, p]) -> Out {
            Turned[j < m + 1, l < p] = A[j, select(l == 0, p - 1, l - 1)]
            Out[j < m, l < p] = Turned[j, l] - Turned[j + 1, l]
        }
        schedule k {
            inline Turned
            fuse Out.j Out.l -> f
            split Out.f 8 -> o t
            unroll Out.t
            split Out.o 8 -> a v tail=peel
            vectorize Out.v
        }""", "generic")
        self.run_command(f"gcc {STRICT} -O2 -c k.c")


if __name__ == "__main__":
    unittest.main()
