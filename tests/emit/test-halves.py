#!/usr/bin/python3
"""Every f16 and bf16 value widens exactly, and each midpoint between two, and its neighbours in
every wider type, round as they must. The second argument is the program `interpret`.

The right answers come from a table of each format's numbers, which NumPy confirms, and ml_dtypes
too where it is installed, as it is for build-peers/bin/python."""
import functools
import importlib.util
import pathlib
import platform
import shlex
import sys
import unittest

import numpy as np
from exporting import PROGRAM, STRICT, Case, has_arm_tools, has_avx2

INTERPRET = str(pathlib.Path(sys.argv.pop(1)).resolve())
FRACTION_BITS = {"f16": 10, "bf16": 7}
CODES = {"f16": "f2", "bf16": "V2", "f32": "f4", "f64": "f8", "i32": "i4", "u32": "u4", "i64": "i8",
         "u64": "u8", "i16": "i2", "i8": "i1", "bool": "b1"}
ALL_BITS = np.arange(1 << 16).astype("u2")
EXACT = np.longdouble  # it holds any integer of 64 bits
on_x86 = unittest.skipUnless(platform.machine() == "x86_64" and has_avx2(), "it needs AVX2")
np.seterr(all="ignore")


@functools.cache
def list_sizes(half):
    """The number for each pattern without a sign, up to the power of two that is infinity."""
    fraction = FRACTION_BITS[half]
    exponent, digits = np.divmod(np.arange(0x8000 - (1 << fraction) + 1), 1 << fraction)
    bias = (1 << 14 - fraction) - 1
    return np.ldexp(np.where(exponent, digits + (1 << fraction), digits).astype(EXACT),
                    np.maximum(exponent, 1) - bias - fraction)


def list_midpoints(half):
    return (list_sizes(half)[1:] + list_sizes(half)[:-1]) / 2


def decode(kind, array):
    if kind not in FRACTION_BITS:
        return array.astype(EXACT)
    sizes = np.append(list_sizes(kind)[:-1], [np.inf, np.nan])
    bits = array.view("u2")
    return np.copysign(sizes[np.minimum(bits & 0x7fff, len(sizes) - 1)], 0.5 - (bits >> 15))


def round_to(half, numbers):
    midpoints = list_midpoints(half)
    down, up = (np.searchsorted(midpoints, abs(numbers), side) for side in ("left", "right"))
    bits = np.where(np.isnan(numbers), 0x7fff, np.where(down % 2, up, down))
    return (bits | np.signbit(numbers) << 15).astype("u2").view(CODES[half])


def convert(kind, numbers):
    if kind in FRACTION_BITS:
        return round_to(kind, numbers)
    if kind[0] in "iu":
        numbers = np.clip(np.nan_to_num(numbers), *(EXACT(end) for end in get_ends(kind)))
    return numbers.astype(CODES[kind])


def get_ends(kind):
    return np.iinfo(CODES[kind]).min, np.iinfo(CODES[kind]).max


def make_hard_floats(half, code):
    ties = list_midpoints(half).astype(code)
    limits, words = np.finfo(code), f"u{code[1]}"
    nans = np.array(np.inf, code).view(words) + np.array([1, 1 << limits.nmant - 1], words)
    sizes = np.concatenate([ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf),
                            list_sizes(half).astype(code), nans.view(code),
                            np.array([limits.max, limits.smallest_subnormal, np.inf], code)])
    return np.concatenate([sizes, -sizes, np.array([-1, -2]).astype(words).view(code)])


def make_hard_integers(half, kind):
    low, high = get_ends(kind)
    ties = [int(tie) for tie in list_midpoints(half) if 1 <= int(tie) <= high]
    numbers = [sign * (tie + step) for tie in ties for step in (-1, 0, 1) for sign in (1, -1)]
    return np.array([n for n in [*numbers, low, high] if low <= n <= high], CODES[kind])


@functools.cache
def list_conversions():
    """Each input as its name, type and array, and the types that it goes to with their arrays."""
    inputs = []
    for half, other in ("f16", "bf16"), ("bf16", "f16"):
        goals = ["f32", "f64", other, "i8", "u64", "bool"]
        inputs.append((half, ALL_BITS.view(CODES[half]), goals))
        inputs += [(kind, make_hard_floats(half, CODES[kind]), [half]) for kind in ("f32", "f64")]
        inputs += [(kind, make_hard_integers(half, kind), [half])
                   for kind in ("i16", "i32", "u32", "i64", "u64")]
    return [(f"A{i}", kind, array, {to: convert(to, decode(kind, array)) for to in goals})
            for i, (kind, array, goals) in enumerate(inputs)]


def write_kernel(widths):
    """Each conversion in a stage for each number of lanes."""
    params, stages, steps = [], {}, []
    for name, kind, array, goals in list_conversions():
        params.append(f"{name}: {kind}[{len(array)}]")
        for to in goals:
            for lanes in widths:
                stage = f"{name}_{to}_{lanes}"
                stages[stage] = f"{stage}[i < {len(array)}] = {to}({name}[i])"
                steps += [f"split {stage}.i {lanes} -> o v", f"vectorize {stage}.v"] * (lanes > 1)
    return "\n".join([f"kernel k({', '.join(params)}) -> {', '.join(stages)} {{", *stages.values(),
                      "}", "schedule k {", *steps, "}\n"])


class Halves(Case):
    def assert_same(self, kind, inputs, actual, right):
        """Any NaN will do for another."""
        self.assertEqual(actual.dtype, right.dtype)
        words = f"u{right.itemsize}"
        differs = np.flatnonzero(actual.view(words) != right.view(words))
        wrong = differs[~(np.isnan(decode(kind, actual[differs])) &
                          np.isnan(decode(kind, right[differs])))][:5]
        self.assertFalse(len(wrong), f"{inputs[wrong]} give {actual[wrong]}, not {right[wrong]}")

    def assert_right(self, options, widths):
        """With no options, in the interpreter."""
        self.write("k.tw", write_kernel(widths))
        command = f"{shlex.quote(PROGRAM)} run k.tw {options}"
        for name, _, array, goals in list_conversions():
            np.save(self.folder / f"{name}.npy", array)
            outputs = [f"{name}_{to}_{lanes}" for to in goals for lanes in widths]
            command += f" --in {name}={name}.npy" + "".join(f" --out {o}={o}.npy" for o in outputs)
        self.run_command(command if options else f"{shlex.quote(INTERPRET)} k.tw")
        for name, kind, array, goals in list_conversions():
            for to, right in goals.items():
                for lanes in widths:
                    with self.subTest(f"{kind} to {to} in {lanes} lanes"):
                        actual = np.load(self.folder / f"{name}_{to}_{lanes}.npy")
                        self.assert_same(to, array, actual, right)

    def assert_library_agrees(self, half, dtype, sources):
        for _, kind, array, goals in list_conversions():
            if kind == half:
                self.assert_same("f32", array, array.view(dtype).astype("f4"), goals["f32"])
            elif kind in sources and half in goals:
                self.assert_same(half, array, array.astype(dtype).view(CODES[half]), goals[half])

    def test_numpy_agrees(self):
        self.assert_library_agrees("f16", np.float16, ["f32", "f64", "i32", "u32", "i64", "u64"])

    @unittest.skipUnless(importlib.util.find_spec("ml_dtypes"), "it needs ml_dtypes")
    def test_ml_dtypes_agrees(self):
        """It takes wider types through f32, and so rounds them twice."""
        self.assert_library_agrees("bf16", importlib.import_module("ml_dtypes").bfloat16,
                                   ["f32", "i16"])

    def test_interpreter(self):
        self.assert_right("", [1])

    def test_tcc(self):
        self.assert_right("--target c99 --compiler tcc", [1])

    def test_generic(self):
        self.assert_right(f"--target generic --compiler gcc --cflags '-Ofast {STRICT}'", [1, 4])

    @on_x86
    def test_avx2(self):
        self.assert_right(f"--target avx2 --compiler gcc --cflags '-O1 -masm=intel {STRICT}'",
                          [1, 8])

    @on_x86
    def test_clang(self):
        self.assert_right(f"--target avx2 --compiler clang --cflags '-O1 -ffast-math {STRICT}'",
                          [1, 8])

    def test_avx512(self):
        self.assert_right("--target avx512 --compiler gcc --cflags -O0", [16])

    @unittest.skipUnless(has_arm_tools(), "it needs aarch64-linux-gnu-gcc and qemu-aarch64")
    def test_neon(self):
        self.assert_right("--target neon --compiler aarch64-linux-gnu-gcc --runner qemu-aarch64 "
                          f"--cflags '-O1 {STRICT}'", [1, 4])


if __name__ == "__main__":
    unittest.main()
