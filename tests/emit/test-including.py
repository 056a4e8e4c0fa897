#!/usr/bin/python3
"""Exported files among a program's other headers and sources."""
import re
import shlex
import unittest

import library
from exporting import COMPILERS, EXAMPLES, PROGRAM, STRICT, Case, has_avx2

USES_EVERYTHING = '''intrinsic twice(I: f32[4]) -> b {
  b[i < 4] = 2 * I[i]
  impl generic {
    prelude """static float add(float x, float y) { return x + y; }"""
    body """for (int i = 0; i < 4; i++) b[i] = add(I[i], I[i]);"""
  }
}
kernel NAME(A: f32[N]) -> B {
  assume N % 8 == 0
  const target: f32[2] = [1, FACTOR]
  const taps: f32[2] = [FACTOR, 1]
  P[i < N] = 2 * A[i]
  B[i < N] = max(exp(P[i]), 0) * target[i % 2] * taps[i % 2]
}
schedule NAME {
  split P.i 4 -> o v
  tensorize P.v with twice
  split B.i 8 -> o v
  vectorize B.v
  parallel B.o
}
'''
NEEDS_FLAGS = '''intrinsic twice(a: f32[4]) -> b {
  b[i < 4] = 2 * a[i]
  impl TARGET {
    prelude """#include "hw.h" """
    body """hw_twice(a, b);"""
  }
}
kernel k(A: f32[4]) -> B {
  B[i < 4] = 2 * A[i]
}
schedule k {
  tensorize B.i with twice
}
'''
HARDWARE = """#include <immintrin.h>
static inline void hw_twice(const float *a, float *b) {
  _mm_storeu_ps(b, _mm_fmadd_ps(_mm_loadu_ps(a), _mm_set1_ps(1), _mm_loadu_ps(a)));
}
"""
EVERY_HEADER = library.include(library.EVERY_HEADER)
EVERY_FEATURE = " ".join(library.EVERY_FEATURE)


class Including(Case):
    def export_everything(self, name, factor, target):
        self.export(USES_EVERYTHING.replace("NAME", name).replace("FACTOR", factor), target,
                    name=name)

    def test_one_translation_unit(self):
        self.export_everything("first", "3", "native")
        self.export_everything("second", "5", "generic")
        self.write("main.c", '#include <complex.h>\n#define N 8\n#define taps 7\n'
                             '#include "first.c"\n#include "second.c"\n'
                             "int main(void) {\n  float a[N] = {0}, b[N], c[N];\n"
                             "  return first(N, a, b) || second(N, a, c) || b[7] != 3 ||\n"
                             "      c[6] != 5 || taps != 7 || cimag(I) != 1;\n}\n")
        self.build_and_run(f"gcc -O2 {STRICT} -fopenmp main.c")
        self.build_and_run(f"clang -O2 {STRICT} main.c")

    def test_library_intrinsic_twice(self):
        text = ("kernel NAME(A: f32[6, n], B: f32[n, 16]) -> C {\n"
                "C[i < 6, j < 16] = sum(k < n, A[i, k] * B[k, j])\n}\n"
                "schedule NAME {\ntensorize C.i with gemm_6x16\n}\n")
        for name in "first", "second":
            self.export(text.replace("NAME", name), "generic", name=name)
        self.write("both.c", '#include "first.c"\n#include "second.c"\n')
        self.run_command(f"gcc {STRICT} -c both.c")

    def test_nothing_leaks(self):
        self.write("after.c", '#include "k.c"\n#include <math.h>\n'
                              "static void forgotten(void) {}\n"
                              "int is_nan(float x) { return x != x; }\n"
                              "int main(void) {\n  volatile float x = NAN;\n  return is_nan(x);\n}")
        for target, headers in ("generic", ""), ("avx2", ""), ("avx512", "#include <math.h>\n"):
            self.export_everything("k", "3", target)
            self.write("plain.c", f'{headers}#include <stdlib.h>\n#include "k.h"\n')
            for compiler in COMPILERS:
                macros = [set(self.run_command(f"{compiler} -E -dM {name}").splitlines())
                          for name in ("plain.c", "k.c")]
                leaked = [line for line in macros[0] ^ macros[1] if "TW_PRELUDE" not in line]
                self.assertEqual(leaked, [], target)
                self.assertIn("forgotten", self.attempt(f"{compiler} -Wall -c after.c").stderr)
        # The including file still has the arithmetic that it asked for, in which nothing is NaN.
        self.export("kernel k(A: f32[n]) -> B {\nB[i < n] = exp(A[i] * 2)\n}\n", "generic")
        for compiler in COMPILERS:
            self.build_and_run(f"{compiler} -O2 -ffast-math after.c")

    def test_list_of_library_names_is_complete(self):
        listed = library.find_words(library.LIST.read_text())
        missing = library.find_declared(["gcc", "-std=c11"], library.include(library.ISO)) - listed
        self.assertEqual({name for name in missing if not name.startswith("stdc_")}, set())

    def test_library_names_are_refused(self):
        for name in ("fmaximum", "sinpif32", "stdc_bit_width", "getline", "SIGINT", "pthread_t",
                     "error", "strfromd", "ffsimax", "thrd_create"):
            self.write("k.tw", f"kernel {name}() -> B {{\nB[] = 1\n}}\n")
            done = self.attempt(f"{shlex.quote(PROGRAM)} export k.tw -o k.c")
            self.assertIn("attr symbol", done.stderr, name)

    def test_names_of_the_main_program(self):
        names = "quantize step best start end calls wrong i test_value A_data".split()
        self.export("".join(f"kernel {name}(A: f32[2]) -> B {{\nB[j < 2] = A[j]\n}}\n"
                            for name in names), "generic", "--main")
        self.run_command(f"gcc {STRICT} -D_GNU_SOURCE k_main.c k.c -o program")

    def test_parameters_named_like_macros(self):
        macros = library.find_macros(["gcc", *library.EVERY_FEATURE], EVERY_HEADER)
        # All the short ones, and a sample of the rest, but for the language's own words.
        names = sorted({name for name in macros if len(name) < 4} - {"and", "not", "or"} |
                       set(sorted(macros)[5::200]) | {"complex", "noreturn", "st_mtime", "B0"})
        names = [name for name in names if not name.islower() or name not in
                 library.find_words((EXAMPLES.parents[1] / "docs/language.md").read_text())]
        params = ", ".join(f"{name}: f32[n]" for name in names)
        total = " + ".join(f"{name}[ECHO]" for name in names)
        self.export(f"kernel k({params}) -> out {{\nVEOF[ECHO < n] = {total}\n"
                    "out[i < n] = VEOF[i]\n}\n", "generic")
        self.write("header.c", f'{EVERY_HEADER}#include "k.h"\n')
        self.write("source.c", f'{EVERY_HEADER}#include "k.c"\n')
        for compiler in COMPILERS:
            self.run_command(f"{compiler} {EVERY_FEATURE} -fsyntax-only header.c source.c")
        self.write("header.cc", '#include <complex.h>\n#include <termios.h>\n#include "k.h"\n')
        self.run_command(f"clang {STRICT} -fsyntax-only header.cc")

    @unittest.skipUnless(has_avx2(), "it needs AVX2")
    def test_following_the_header_compiles(self):
        (self.folder / "out").mkdir()
        self.write("hw.h", HARDWARE)
        for target, wanted in ("board", "-march=native"), ("avx2", "-mfma"):
            self.export(NEEDS_FLAGS.replace("TARGET", target), target, "-o out/k.c")
            header = self.read("out/k.h")
            flags = re.search(r"Compile with (.*?)\.\s", header)[1]
            self.assertIn(wanted, flags.split())
            self.assertRegex(header, r"-I .*\n \*   hw\.h")
            for compiler in COMPILERS:
                self.run_command(f"{compiler} {flags} -I. -c out/k.c")


if __name__ == "__main__":
    unittest.main()
