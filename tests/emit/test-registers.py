#!/usr/bin/python3
"""The sums of a tile that fills the registers stay in them, and its multiplies and adds fuse."""
import platform
import re
import unittest

from exporting import EXAMPLES, Case, has_arm_tools

LAYER = """kernel k(X: f32[M, K], W: f32[K, N], bias: f32[N]) -> Y {
  P[i < M, j < N] = sum(k < K, X[i, k] * W[k, j])
  Y[i < M, j < N] = max(P[i, j] + bias[j], 0)
}
schedule k {
  split Y.j %d -> jo ji
  split Y.i %d -> io ii tail=shift
  reorder Y jo io ii ji
  unroll Y.ii
  vectorize Y.ji
  compute_at P Y.io
  reorder P k i j
  unroll P.i
  vectorize P.j
  pack W at Y.jo -> Wp
}
"""
SHARED_PRODUCTS = """kernel k(A: f32[6, 8 * n]) -> S {
  S[y < 2, x < 8 * n] = sum(r < 5, A[y + r, x] * A[y + r, x])
}
schedule k {
  split S.x 8 -> xo xi
  reorder S xo r y xi
  cache_write S at S.xo -> tile
  unroll S.r
  unroll S.y
  vectorize S.xi
}
"""
ON_X86 = unittest.skipUnless(platform.machine() == "x86_64", "needs compilers for x86")


class Registers(Case):
    def find_blocks(self, compiler, instruction, count):
        """The runs of assembly between labels and jumps that have that many of the instruction."""
        assembly = self.run_command(f"{compiler} -O2 -S k.c -o -")
        blocks = re.split(r"^\.L.*:.*$|^\t(?:j\w+|b\.?(?:ne|eq|gt|lt))\t.*$", assembly, flags=re.M)
        found = [block for block in blocks if block.count(instruction) == count]
        self.assertTrue(found, assembly)
        return found

    def assert_no_spill(self, compiler, instruction, count, stack):
        for block in self.find_blocks(compiler, instruction, count):
            self.assertNotRegex(block, stack)

    @ON_X86
    def test_a_constant_outlives_the_loop(self):
        for tile in (16, 6), (24, 4):
            self.export(LAYER % tile, "avx2")
            self.assert_no_spill("gcc", "vfmadd", 12, r"\(%r[sb]p\)")

    @ON_X86
    def test_nested_reduction_loops(self):
        self.export((EXAMPLES / "conv.tw").read_text(), "avx2", "--schedule fixed")
        self.assert_no_spill("gcc", "vfmadd", 12, r"\(%r[sb]p\)")

    @unittest.skipUnless(has_arm_tools(), "needs a compiler for Arm")
    def test_neon(self):
        self.export(LAYER % (16, 6), "neon")
        self.assert_no_spill("aarch64-linux-gnu-gcc", "fmla", 24, r"\[sp")

    @ON_X86
    def test_shared_products_fuse(self):
        self.export(SHARED_PRODUCTS, "avx2")
        for compiler in "gcc", "clang":
            self.find_blocks(compiler, "vfmadd", 10)


if __name__ == "__main__":
    unittest.main()
