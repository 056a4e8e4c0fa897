#!/usr/bin/python3
"""The language means the same in exported C. The argument is the command-line program."""
import ctypes
import mmap
import os
import pathlib
import subprocess
import sys
import tempfile
import unittest

import numpy as np

CORNERS = """
kernel corners(register: u8[4], A: i32[8], F: f64[4], for: f32)
    -> double, rotated, floored, lowest, pi, clamped, narrowed {
  double[int < 4] = (register[int] + 100) / 2
  rotated[i < 8] = A[(i - 3) % 8]
  floored[i < 8] = A[i] / i32(i - 3)
  lowest[] = reduce_max(k < 1, A[k])
  pi[i < 4] = F[i] * 3.141592653589793
  clamped[i < 4] = select(F[i] > 0, f32(F[i]) * for, inf)
  narrowed[i < 4] = u8(F[i] * 200)
}

schedule corners {
  vectorize double.int
  split rotated.i 4 -> while do
  unroll rotated.do
  vectorize floored.i
  vectorize narrowed.i
}
"""
LOWEST = -2**31


class Exported(unittest.TestCase):
    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))

    def export(self, text, name="k.tw", **env):
        (self.folder / name).write_bytes(text.encode())
        subprocess.run([PROGRAM, "export", name, "-o", "k.c"], cwd=self.folder, check=True,
                       env={**os.environ, **env}, stdout=subprocess.DEVNULL)
        return (self.folder / "k.c").read_bytes() + (self.folder / "k.h").read_bytes()

    def load(self, text):
        self.export(text)
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", "k.c", "-o", "k.so", "-lm"],
                       cwd=self.folder, check=True)
        return ctypes.CDLL(str(self.folder / "k.so"))

    def test_arithmetic(self):
        inputs = [np.array([200, 0, 155, 156], "u1"),
                  np.array([LOWEST, 7, LOWEST, 5, -7, -7, 7, 0], "i4"),
                  np.array([1, -1, 2, 0.5])]
        expected = [np.array([22, 50, 127, 0], "u1"),
                    np.roll(inputs[1], 3),
                    np.array([715827882, -4, LOWEST, 0, -7, -4, 2, 0], "i4"),
                    np.array(LOWEST, "i4"),
                    inputs[2] * np.pi,
                    np.array([2.5, np.inf, 5, 1.25], "f4"),
                    np.array([200, 0, 255, 100], "u1")]
        outputs = [np.ones_like(array) for array in expected]
        status = self.load(CORNERS).corners(*[a.ctypes for a in inputs], ctypes.c_float(2.5),
                                            *[a.ctypes for a in outputs])
        self.assertEqual(status, 0)
        for output, wanted in zip(outputs, expected):
            np.testing.assert_array_equal(output, wanted)

    def test_past_32_bits(self):
        """Only the pages that are touched take memory."""
        length = 700_000_001
        pages = mmap.mmap(-1, 8 * length, mmap.MAP_PRIVATE | 0x4000)  # MAP_NORESERVE
        large = np.frombuffer(pages, "u1").reshape(8, length)
        large[:, -1] = range(1, 9)
        for steps in ["", "vectorize B.i"]:
            self.setUp()
            last = np.zeros(8, "u1")
            self.load("kernel k(A: u8[8, n + 1]) -> B { B[i < 8] = A[i, n] }\n"
                      f"schedule k {{ {steps} }}").k(ctypes.c_int64(length - 1), large.ctypes,
                                                     last.ctypes)
            self.assertEqual(last.tolist(), list(range(1, 9)))

    def test_same_bytes_from_any_file_and_locale(self):
        clean = self.export(CORNERS)
        windows = "\ufeff# é\n" + CORNERS.replace("  ", "\t").replace("\n", " \r\n").rstrip()
        self.assertEqual(self.export(windows), clean)
        subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", self.folder / "de_DE"],
                       check=True)
        german = {"LOCPATH": str(self.folder), "LC_ALL": "de_DE"}
        self.assertEqual(subprocess.check_output(["locale", "decimal_point"], env=german), b",\n")
        self.assertEqual(self.export(CORNERS, **german), clean)


if __name__ == "__main__":
    PROGRAM = os.path.abspath(sys.argv.pop(1))
    unittest.main()
