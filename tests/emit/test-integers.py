#!/usr/bin/python3
"""Integer vectors get their instructions, and keep their values at the edges of every type."""
import platform
import re
import shlex
import unittest

import numpy as np
from exporting import PROGRAM, STRICT, Case, has_arm_tools, has_avx2
from integer_forms import FORMS, REDUCTIONS

TYPES = {"u8": "u1", "i8": "i1", "u16": "u2", "i16": "i2", "u32": "u4", "i32": "i4"}
LANES = {"avx2": 32, "avx512": 64, "neon": 16, "generic": 16}
EDGES = 16
COUNT = EDGES * EDGES
ROW = 75  # terms of a reduction: whole vectors, and a short tile
INPUT = re.compile(r"\b([ui]\d+[abc])\b(?:@(\d)(\+\d)?|(/2))?")
SCHEDULED = """kernel k(A: i8[M, K], B: i8[K, 19], X: u8[K + 4]) -> C, Blur, Twice, Shifted {
  sample M = 3, K = 77
  const taps: i32[5] = [1, 4, 6, 4, 1]
  C[i < M, j < 19] = sum(k < K, i32(A[i, k]) * i32(B[k, j]))
  Blur[i < K] = u8((sum(k < 5, i32(X[i + k]) * taps[k]) + 8) >> 4)
  Twice[i < M] = sum(k < K, i32(A[i, k]) * i32(X[k]))
  Shifted[i < M] = sum(k < K, i32(A[i, k]) * i32(X[k]))
}
schedule k {
  split C.k 2 -> ko ki
  split C.j 8 -> jo ji
  reorder C i jo ko ki ji
  unroll C.ki
  vectorize C.ji
  split Blur.i 16 -> io ii
  vectorize Blur.ii
  compute_at Blur_sum Blur.io
  reorder Blur_sum k i
  unroll Blur_sum.k
  vectorize Blur_sum.i
  split Twice.k 32 -> ko ki
  rfactor Twice.ki -> Wide
  vectorize Wide.ki
  split Twice.ki 8 -> group lane
  rfactor Twice.lane -> Narrow
  vectorize Narrow.lane
  split Shifted.k 20 -> ko ki
  rfactor Shifted.ki -> Overlapping
  reorder Overlapping ki ko
  split Overlapping.ki 16 -> tile lane tail=shift
  reorder Overlapping ko lane
  vectorize Overlapping.lane
}
"""
on_x86 = unittest.skipUnless(platform.machine() == "x86_64" and has_avx2(), "it needs AVX2")


def index_inputs(form, index):
    return INPUT.sub(lambda m: f"{m[1]}[{m[2] or 1} * ({index}){m[3] or m[4] or ''}]", form)


def write_kernel(forms, reductions, lanes):
    """Each form has a parallel loop, which makes it a function of its own."""
    stages, steps = [], []
    for i, (form, *_) in enumerate(forms):
        stages.append(f"R{i}[i < {COUNT}] = {index_inputs(form, 'i')}")
        steps += [f"split R{i}.i {lanes} -> form{i} v", f"vectorize R{i}.v",
                  f"parallel R{i}.form{i}"]
    for i, (reducer, term, width, *_) in enumerate(reductions, len(forms)):
        term = index_inputs(term, f"64 * form{i} + k")
        stages.append(f"R{i}[form{i} < 14] = {reducer}(k < {ROW}, {term})")
        steps += [f"split R{i}.k {width} -> ko ki", f"rfactor R{i}.ki -> P{i}",
                  f"vectorize P{i}.ki", f"compute_at P{i} R{i}.form{i}", f"parallel R{i}.form{i}"]
    params = [f"{name}{letter}: {name}[{4 * COUNT}]" for name in TYPES for letter in "abc"]
    params += [f"{name}s: {name}" for name in ("u8", "i8", "i16")]
    outputs = ", ".join(stage.split("[")[0] for stage in stages)
    return "\n".join([f"kernel k({', '.join(params)}) -> {outputs} {{", *stages, "}",
                      "schedule k {", *steps, "}\n"])


def make_inputs(code):
    """Each pair of edges, runs of the extremes side by side, and then anything."""
    limits = np.iinfo(code)
    low, high = limits.min, limits.max
    edges = np.array([low, low + 1, high, high - 1, high // 2, high // 2 + 1, -1, -2, 0, 1, 2, 7,
                      128, 255, 256, 65535]).astype(code)
    random = np.random.default_rng(limits.bits)
    pairs = np.tile(edges, EDGES), np.repeat(edges, EDGES), random.choice(edges, COUNT)
    runs = np.array([low, high] * 16, code).repeat(8), np.array([low, high] * 8, code).repeat(16)
    return [np.concatenate([pairs[i], runs[i % 2], random.integers(low, high, 2 * COUNT, code)])
            for i in range(3)]


class Integers(Case):
    def assert_exact(self, target, options, lanes=0, forms=FORMS, reductions=REDUCTIONS):
        self.write("k.tw", write_kernel(forms, reductions, lanes or LANES[target]))
        given = "--in u8s=11 --in i8s=-3 --in i16s=-32765"
        for name, code in TYPES.items():
            for letter, data in zip("abc", make_inputs(code)):
                np.save(self.folder / f"{name}{letter}.npy", data)
                given += f" --in {name}{letter}={name}{letter}.npy"
        self.run_command(f"{shlex.quote(PROGRAM)} check k.tw --only-sizes --threads 1 {given} "
                         f"--target {target} {options}")

    def list_mnemonics(self, target, compiler):
        """For each form, in order."""
        self.export(write_kernel(FORMS, REDUCTIONS, LANES[target]), target)
        self.run_command(f"{compiler} -O1 -fno-inline {STRICT} -c -save-temps k.c")
        bodies = dict(re.findall(r"^k\w*_form(\d+)_task[\w.]*:(.*?)\.size", self.read("k.s"),
                                 re.M | re.S))
        return [" ".join(re.findall(r"^\t([a-z]\w*)", bodies[str(i)], re.M))
                for i in range(len(FORMS) + len(REDUCTIONS))]

    def assert_instructions(self, target, compiler, column, scalar):
        for row, code in zip(FORMS + REDUCTIONS, self.list_mnemonics(target, compiler)):
            wanted = row[column].split() + [f"!{scalar}"] * (row in FORMS)
            for name in wanted:
                with self.subTest(form=row[:-2], instruction=name):
                    is_there = bool(re.search(rf"\b({name.lstrip('!')})\b", code))
                    self.assertEqual(is_there, name[0] != "!", code)

    @on_x86
    def test_avx2(self):
        self.assert_instructions("avx2", "gcc", -2, r"vpextr[bw]|vpinsr[bw]")
        self.assert_exact("avx2", "--compiler gcc --cflags '-O1 -masm=intel'")

    @on_x86
    def test_avx512(self):
        code = " ".join(self.list_mnemonics("avx512", "clang"))
        for name in "vpsravw", "vpmovusdw", "vpmovswb", "vpmaddubsw", "vpsadbw", "vpmulhrsw":
            self.assertIn(name, code)

    def show(self, options):
        return self.run_command(f"{shlex.quote(PROGRAM)} show k.tw --target avx2 "
                                f"--after select_instructions {options}")

    def test_schedules(self):
        self.write("k.tw", SCHEDULED)
        nest = self.show("")
        self.assertRegex(nest, r"C_acc\[.*dot_pairs\(i16\(interleave\(B\[")
        self.assertIn("alloc Blur_sum: u16[", nest)
        self.assertRegex(nest, r"Wide_acc\[.*dot_pairs\(i16\(A\[")
        self.assertRegex(nest, r"Twice\[.*sum_lanes")
        # Its second tile clears some lanes again, so no term may move to another.
        self.assertNotRegex(nest, r"Overlapping.*dot_pairs\(i16\(A\[")
        # The caller may pass other taps.
        self.assertIn("alloc Blur_sum: i32[", self.show("--pass hoist_constants"))
        self.run_command(f"{shlex.quote(PROGRAM)} check k.tw --only-sizes --cflags -O0")

    def test_generic(self):
        self.assert_exact("generic", "--compiler gcc --cflags -O0")

    @unittest.skipUnless(has_arm_tools(), "it needs aarch64-linux-gnu-gcc and qemu-aarch64")
    def test_neon(self):
        self.assert_instructions("neon", "aarch64-linux-gnu-gcc", -1, "umov|ldrs?[bh]")
        self.assert_exact("neon", "--compiler aarch64-linux-gnu-gcc --runner qemu-aarch64 "
                                  "--cflags -O1")


if __name__ == "__main__":
    unittest.main()
