#!/usr/bin/python3
"""Bitcasts keep every bit, joined bytes are one load, and blocks of weights unpack in vectors."""
import platform
import re
import shlex
import unittest

import numpy as np
from exporting import EXAMPLES, PROGRAM, STRICT, Case, has_arm_tools, has_avx2, write_stages

COUNT = 64
BYTES = np.random.default_rng(1).integers(0, 256, 8 * COUNT + 1, "u1")
on_x86 = unittest.skipUnless(platform.machine() == "x86_64" and has_avx2(), "it needs AVX2")


def join(kind, count, joint="|"):
    return f" {joint} ".join(f"({kind}(A[{count} * i + {k}]) << {8 * k})" for k in range(count))


def read(code, start=0):
    return BYTES[start:start + COUNT * int(code[2])].view(code)


JOINED = [
    (join("u16", 2), read("<u2")),
    (join("i16", 2, "^"), read("<i2")),
    (join("u32", 4, "+"), read("<u4")),
    (join("i64", 4), read("<u4")),
    (join("u64", 8), read("<u8")),
    ("i32(i8(A[2 * i + 2])) * 256 + i32(A[2 * i + 1])", read("<i2", 1)),
    ("(i32(i8(A[2 * i])) & 255) | i32(A[2 * i + 1]) << 8", read("<u2")),
    ("i64(u32(A[4 * i]) | u32(A[4 * i + 1]) << 8 | u32(A[4 * i + 2]) << 16) + "
     "(i64(i8(A[4 * i + 3])) << 24)", read("<i4")),
]
LOW, HIGH = read("<u2").astype("i8") & 255, read("<u2").astype("i8") >> 8
NEAR_MISSES = [
    ("u16(A[2 * i]) << 8 | u16(A[2 * i + 1])", read(">u2")),
    ("i32(i8(A[2 * i])) + i32(A[2 * i + 1]) * 256", LOW.astype("i1") + HIGH * 256),
    ("u16(A[2 * i]) | u16(A[2 * i + 1]) << 7", LOW | HIGH << 7),
    ("u16(A[2 * i]) | u16(A[2 * i]) << 8", LOW * 257),
    ("u32(A[2 * i]) | u32(u16(i8(A[2 * i + 1])) << 8 & 0xf000)", LOW | HIGH << 8 & 0xf000),
]


class Bits(Case):
    def compute(self, inputs, values, lanes, options):
        kinds = {"u1": "u8", "u2": "u16", "u4": "u32", "u8": "u64", "f4": "f32", "f2": "f16"}
        params = [f"{name}: {kinds[a.dtype.str[1:]]}[{'m' if len(a) > COUNT else 'n'}]"
                  for name, a in inputs.items()]
        text = write_stages(", ".join(["n: size", *params]), values, lanes)
        self.write("k.tw", text.replace("[m]", "[8 * n + 1]"))
        for name, array in inputs.items():
            np.save(self.folder / f"{name}.npy", array)
            options += f" --in {name}={name}.npy"
        outputs = "".join(f" --out R{i}=R{i}.npy" for i in range(len(values)))
        self.run_command(f"{shlex.quote(PROGRAM)} run k.tw --size n={COUNT} {options}{outputs}")
        return [np.load(self.folder / f"R{i}.npy") for i in range(len(values))]

    def test_joined_values(self):
        """Without its macro, the code takes the way of a big-endian processor."""
        values, answers = zip(*JOINED, *NEAR_MISSES)
        for lanes, options in [(0, "--target c99 --compiler tcc"), (0, f"--cflags '{STRICT}'"),
                               (16, f"--compiler clang --cflags '-O0 {STRICT}'"),
                               (16, "--target generic --cflags '-O0 -U__BYTE_ORDER__'")]:
            outputs = self.compute({"A": BYTES}, values, lanes, options)
            for value, actual, right in zip(values, outputs, answers):
                self.assertEqual(actual.tolist(), right.tolist(), f"{value} with {options}")

    def test_joined_loads(self):
        for lanes in 0, 16:
            self.export(write_stages("A: u8[8 * n + 1]", [v for v, _ in JOINED], lanes), "avx2")
            stores = re.findall(r"R\d\[[^;]*;", self.read("k.c"))
            self.assertGreaterEqual(len(stores), len(JOINED))
            for store in stores:
                self.assertEqual((store.count("join_bytes"), store.count("A[")), (1, 1), store)

    def test_payloads(self):
        """A NaN that is only moved keeps its bits, a signalling one too, and `check` knows it."""
        words = np.resize(np.array([0x7f800001, 0xffbfffff, 0x7fc12345, 1 << 31, 5], "u4"), COUNT)
        halves = np.resize(np.array([0x7c01, 0xfdff, 0x7e45, 0x8000, 5], "u2"), COUNT)
        inputs = {"U": words, "F": words.view("f4"), "H": halves.view("f2")}
        values = ["bitcast(f32, U[i])", "bitcast(i32, select(i < 70, F[i], 1))",
                  "bitcast(u32, bitcast(f32, U[i]))", "bitcast(bf16, H[i])",
                  "bitcast(f32, 0x7f800001)", "popcount(bitcast(i32, F[i]))"]
        answers = [words, words, words, halves, words[:1].repeat(COUNT),
                   np.array([bin(word).count("1") for word in words], "u4")]
        for lanes in 0, 16:
            outputs = self.compute(inputs, values, lanes, "--cflags -Ofast")
            for actual, right in zip(outputs, answers):
                self.assertEqual(actual.tobytes(), right.tobytes())
        self.run_command(f"{shlex.quote(PROGRAM)} check k.tw --only-sizes --size n={COUNT} "
                         "--in U=U.npy --in F=F.npy --in H=H.npy")

    def test_test_program(self):
        self.export(write_stages("A: f16[n], B: bf16[n], s: f16",
                                 ["bf16(f32(A[i]) * f32(s))", "select(i % 2 == 0, f16(B[i]), -1)"]),
                    "generic", "--main")
        self.run_command(f"gcc -O1 {STRICT} k_main.c k.c -lm -o program")
        self.write("k.c", self.read("k.c").replace("0xbc00", "0xbc01"))
        self.run_command("gcc k_main.c k.c -lm -o broken")
        self.run_command("./program")
        self.assertRegex(self.attempt("./broken").stdout, "of R1 is 0xbc01, not -1.0")

    def compile(self, example, target, compiler):
        self.export((EXAMPLES / f"{example}.tw").read_text(), target)
        self.run_command(f"{compiler} -O2 {STRICT} -c -save-temps k.c")
        return self.read("k.s")

    @on_x86
    def test_blocks_on_x86(self):
        for target in "avx2", "avx512":
            code = self.compile("matvec_q4_0", target, "gcc")
            self.assertRegex(code, "vcvtph2ps")
            self.assertNotRegex(code, r"movzbl|vpinsrb|blend|vcvtsi2ss")

    @on_x86
    def test_conversions_on_avx512(self):
        self.export(write_stages("A: f16[n]", ["f16(f32(A[i]) * 3)"], 16), "avx512")
        for compiler in "gcc", "clang":
            self.run_command(f"{compiler} -O1 {STRICT} -c -save-temps k.c")
            self.assertRegex(self.read("k.s"),
                             r"(?s)vcvtph2ps\s%ymm\d+, %zmm.*vcvtps2ph\s\$0, %zmm")

    @unittest.skipUnless(has_arm_tools(), "it needs aarch64-linux-gnu-gcc and qemu-aarch64")
    def test_neon(self):
        words = {"A": BYTES, "U": read("<u2"), "V": read("<u4"), "W": read("<u8")}
        outputs = self.compute(words, [f"popcount({name}[i])" for name in words], 16,
                               "--target neon --compiler aarch64-linux-gnu-gcc "
                               "--runner qemu-aarch64")
        for actual, array in zip(outputs, words.values()):
            self.assertEqual(actual.tolist(), [bin(word).count("1") for word in array[:COUNT]])
        values = ["f16(f32(A[i]) * 3)", "popcount(U[i])"]
        self.export(write_stages("A: f16[n], U: u8[n]", values, 16), "neon")
        self.run_command(f"aarch64-linux-gnu-gcc -O1 {STRICT} -S k.c")
        self.assertRegex(self.read("k.s"), r"(?s)fcvtl v.*fcvtn v.*cnt v")


if __name__ == "__main__":
    unittest.main()
