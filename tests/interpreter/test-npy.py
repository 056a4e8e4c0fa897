#!/usr/bin/python3
"""Holds the .npy reader and writer to NumPy's own. The argument is the program copy-npy."""
import io
import itertools
import pathlib
import subprocess
import sys
import tempfile
import unittest

import numpy as np

TYPES = ["b1", "f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]


def encode(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def with_header(header, data=b""):
    return b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header + data


def copy(contents):
    """For each file's bytes: the bytes written back, or the text of the refusal."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [pathlib.Path(folder, f"é {i}.npy") for i in range(len(contents))]
        for path, data in zip(paths, contents):
            path.write_bytes(data)
        subprocess.run([PROGRAM, *paths], check=True)
        results = [next(path.parent.glob(path.name + ".*")) for path in paths]
        return [p.read_bytes() if p.suffix == ".copy" else p.read_text() for p in results]


class Npy(unittest.TestCase):
    def test_what_numpy_writes(self):
        random = np.random.default_rng(1)
        layouts = [(code, (2, 3, 4), order, layout, (1, 0))
                   for code, order, layout in itertools.product(TYPES, "<>", "CF")]
        layouts += [("f8", shape, ">", layout, version) for shape, layout, version
                    in itertools.product([(), (0,), (3, 0, 2), (1,), (5, 1), (1,) * 15 + (2,)],
                                         "CF", [(1, 0), (2, 0), (3, 0)])]
        arrays = [np.array(random.integers(0, 2 if code == "b1" else 2**62, shape))
                  .astype(order + code, order=layout) for code, shape, order, layout, _ in layouts]
        copies = copy([encode(array, case[-1]) for array, case in zip(arrays, layouts)])
        for case, array, data in zip(layouts, arrays, copies):
            with self.subTest(case):
                read = np.load(io.BytesIO(data))
                self.assertEqual(read.dtype, array.dtype.newbyteorder("="))
                self.assertEqual(read.shape, array.shape)
                np.testing.assert_array_equal(read, array)

    def test_other_writers(self):
        header = b'{"shape":(2L,),"fortran_order":False,"descr":"b1"}'
        data, = copy([with_header(header, b"\0\7")])
        self.assertEqual(np.load(io.BytesIO(data)).view("u1").tolist(), [0, 1])

    def test_bfloat16(self):
        """As ml_dtypes writes it, on either kind of processor, and as NumPy writes it back."""
        header = b"{'descr': '%s', 'fortran_order': False, 'shape': (1,), }"
        files = [with_header(header % code, data)
                 for code, data in [(b"<V2", b"\x80\x3f"), (b">V2", b"\x3f\x80")]]
        for data in copy([*files, encode(np.array([0x3f80], "u2").view("V2"))]):
            self.assertEqual(np.load(io.BytesIO(data)).dtype, "V2")
            self.assertEqual(np.load(io.BytesIO(data)).view("u2").tolist(), [0x3f80])

    def test_refusals(self):
        archive = io.BytesIO()
        np.savez(archive, a=np.zeros(1))
        good = encode(np.zeros(4, "f4"))
        start = b"{'descr': '<f8', 'fortran_order': False, 'shape': "
        cases = [
            (encode(np.zeros(2, "V4")), "V4"),
            (encode(np.zeros(2, "c8")), "complex"),
            (encode(np.array([None])), "Python objects"),
            (encode(np.zeros(2, [("a", "f4")])), "records"),
            (encode(np.array(["ab"])), "<U2"),
            (encode(np.zeros((1,) * 17)), "limit of 16"),
            (archive.getvalue(), ".npz"),
            (b"", "not a .npy"),
            (b"1,2,3\n4,5,6\n", "not a .npy"),
            (good[:-1], "cut short"),
            (good[:20], "cut short"),
            (good[:6] + b"\4" + good[7:], "version 4"),
            (with_header(start + b"(-1,)}"), "damaged"),
            (with_header(start + b"(1, 2"), "damaged"),
            (with_header(start + b"(4294967296, 4294967296)}"), "cut short"),
            (with_header(start + b"(0, 4294967296, 4294967296)}"), "limit"),
        ]
        for (_, words), refusal in zip(cases, copy([data for data, _ in cases])):
            self.assertIn(words, refusal)


if __name__ == "__main__":
    PROGRAM = sys.argv.pop(1)
    unittest.main()
