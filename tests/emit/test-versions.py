#!/usr/bin/python3
"""An exported function chooses its version at run time, on old processors too."""
import platform
import shutil
import unittest

from exporting import COMPILERS, STRICT, Case, has_arm_tools


def write_impl(target, attribute=""):
    """It leaves its target's name in `ran`, through a function whose name the others have too."""
    return f'''impl {target} {{
      prelude """
        extern const char *volatile ran;
        {attribute} static inline void sign(void) {{ ran = "{target}"; }}
      """
      body """sign(); for (int i = 0; i < 8; i++) b[i] = a[i] + 1;"""
    }}
'''


SIGNED = "split Q.j 8 -> jo ji\ntensorize Q.ji with signed8\n"
VECTORS = "split P.j 8 -> jo ji\nvectorize P.ji\n"
TEXT = f"""intrinsic signed8(a: f32[8]) -> b {{
  b[i < 8] = a[i] + 1
  {write_impl("generic")}{write_impl("neon")}
  {write_impl("avx2", "TW_TARGET")}{write_impl("avx512", "TW_TARGET")}
}}
kernel k(A: f32[m, n], gain: f32) -> Q {{
  assume n % 8 == 0
  P[i < m, j < n] = gain * A[i, j]
  Q[i < m, j < n] = P[i, j] + 1
}}
schedule k {{\n{SIGNED}{VECTORS}}}
schedule k for avx2, avx512 {{\n{SIGNED}{VECTORS}compute_at P Q.i\nparallel Q.i\n}}
schedule k as thin for avx2 when m <= 2 {{\ninline P\nunroll Q.i\n}}
"""

# For 2 and 3 rows: the status, the intrinsic that ran, whether there is scratch, and the result.
MAIN = r"""#include "k.h"
#include <stdio.h>
const char *volatile ran;
int main(void) {
  for (int m = 2; m <= 3; m++) {
    float a[3 * 16], q[3 * 16];
    for (int i = 0; i < 3 * 16; i++)
      a[i] = 2, q[i] = -1;
    ran = "-";
    int status = k(m, 16, a, 3, q);
    printf("%d %s %d %g; ", status, ran, k_workspace_size(m, 16, 2) > 0, q[m * 16 - 1]);
  }
  printf("%d", k(-1, 16, NULL, 0, NULL));
  return 0;
}
"""
GENERIC = "0 generic 1 7; 0 generic 1 7; 1"
AVX2 = "0 - 0 7; 0 avx2 1 7; 1"


class Versions(Case):
    def build(self, targets, compiler, options=""):
        self.export(TEXT, targets, options)
        self.write("main.c", MAIN)
        self.run_command(f"{compiler} -std=c11 -O2 {STRICT} main.c k.c -lm -o program")

    def assert_runs(self, expected):
        for processor, output in expected.items():
            with self.subTest(processor):
                printed = self.run_command(f"qemu-x86_64 -cpu {processor} ./program")
                self.assertEqual(printed, output)

    @unittest.skipUnless(shutil.which("qemu-x86_64") and platform.machine() == "x86_64", "no qemu")
    def test_older_processors(self):
        for compiler, flags in zip(COMPILERS, ("-fopenmp", "")):
            self.build("avx512,avx2,neon,generic", f"{compiler} {flags}")
            # Without xsave, the system would not keep the upper halves of the registers.
            self.assert_runs({"Nehalem": GENERIC, "SandyBridge": GENERIC, "Haswell": AVX2,
                              "Haswell,-xsave": GENERIC, "Haswell,-fma": GENERIC})
        self.build("avx2", "gcc")
        self.assert_runs({"SandyBridge": "4 - 0 -1; 4 - 0 -1; 4", "Haswell": AVX2})
        self.assertIn("4 for an x86 processor that has none", self.read("k.h"))
        self.build("avx512", "gcc", "--schedule none")
        self.assert_runs({"Haswell": "4 - 1 -1; 4 - 1 -1; 4"})

    @unittest.skipUnless(shutil.which("tcc"), "no tcc")
    def test_an_iso_compiler_takes_c99(self):
        self.export(TEXT.replace("impl generic", "impl c99"), "avx2,neon,c99")
        self.write("main.c", MAIN)
        self.run_command("tcc -Wall -Werror main.c k.c -lm -o program")
        self.assertEqual(self.run_command("./program"), GENERIC)

    @unittest.skipUnless(has_arm_tools(), "no cross compiler")
    def test_another_architecture(self):
        self.build("avx2,neon,generic", "aarch64-linux-gnu-gcc -static")
        self.assertEqual(self.run_command("qemu-aarch64 ./program"),
                         GENERIC.replace("generic", "neon"))


if __name__ == "__main__":
    unittest.main()
