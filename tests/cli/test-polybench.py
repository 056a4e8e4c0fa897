"""The 30 kernels of the benchmark PolyBench/C 4.2, written from their definitions.

Each is proved for all sizes, and its C is compared with NumPy, with no steps and with its schedule.
"""

import ctypes
import re
from pathlib import Path

import numpy as np

from polybench import references
from program import call, main, refused, run, run_json

FOLDER = Path(__file__).resolve().parent / "polybench"
# None is a multiple of a tile, and most span several.
SIZES = {"m": 37, "n": 21, "p": 10, "q": 19, "r": 9, "w": 13, "h": 35, "P": 11, "Q": 3, "R": 4,
         "T": 9}
TYPES = {"f64": np.float64, "f32": np.float32, "i32": np.int32, "u8": np.uint8}
SCALARS = {"int64_t": ctypes.c_int64, "double": ctypes.c_double, "float": ctypes.c_float}


def draw(random, kind, extents):
    shape = [SIZES[extent] for extent in extents.split(", ")]
    if kind[0] != "f":
        return random.integers(0, 4 if kind == "u8" else 99, shape).astype(TYPES[kind])
    values = random.random(shape) / shape[0]
    # A heavy diagonal spares the factorizations their pivots.
    return (values + np.eye(*shape) if len(shape) == 2 else values).astype(TYPES[kind])


def compare(library, header, name):
    """A reference takes the arguments of the C function by name, and writes where that does."""
    declaration = re.search(rf"The kernel {name}\.(.*?)int {name}\((.*?)\)", header, re.S)
    comment, parameters = declaration.groups()
    random = np.random.default_rng(1)
    tensors = {tensor: draw(random, kind, extents)
               for tensor, kind, extents in re.findall(r"(\w+): (\w+)\[(.*?)\]", comment)}
    expected = {tensor: values.copy() for tensor, values in tensors.items()}
    scalars, arguments = {}, []
    for *_, kind, parameter in (each.replace("*", " ").split() for each in parameters.split(",")):
        if parameter in tensors:
            arguments.append(ctypes.c_void_p(tensors[parameter].ctypes.data))
        else:
            scalars[parameter] = SIZES.get(parameter, 0.25 * (1 + len(scalars) % 3))
            arguments.append(SCALARS[kind](scalars[parameter]))
    assert getattr(library, name)(*arguments) == 0
    getattr(references, name)(**expected, **scalars)
    for tensor, values in tensors.items():
        tolerance = 1e-5 if values.dtype == np.float32 else 1e-11
        np.testing.assert_allclose(values, expected[tensor], rtol=tolerance, equal_nan=False,
                                   atol=tolerance * abs(values).max(), err_msg=f"{name}: {tensor}")


def examine(file, count):
    path = FOLDER / f"{file}.tw"
    for schedule in "none", "default":
        run("prove", path, "--schedule", schedule, "--all-sizes")
        exported = run_json("export", path, "--schedule", schedule, "-o", f"{schedule}.c")
        assert len(exported["kernels"]) == count
        call("cc", "-shared", "-fPIC", f"{schedule}.c", "-lm", "-o", f"{schedule}.so")
        library = ctypes.CDLL(Path(f"{schedule}.so").resolve())
        for kernel in exported["kernels"]:
            compare(library, Path(f"{schedule}.h").read_text(), kernel["symbol"])
        for size in re.findall(r"alloc .*", run("show", path, "--schedule", schedule)):
            assert not re.search(r"\bT\b", size), f"{size} grows with the number of steps"


def test_products():
    examine("products", 15)


def test_solvers():
    examine("solvers", 8)


def test_stencils():
    examine("stencils", 7)


def test_a_delay_is_offered():
    refused("show", FOLDER / "stencils.tw", "--kernel", "jacobi_1d", "--schedule", "none", "--step",
            "compute_with U.j V.i", saying=["Let U run behind", "skew U.j by U.t 1 -> j delay=1"])


def test_a_shared_reduction_loop_takes_no_threads():
    refused("show", FOLDER / "products.tw", "--kernel", "bicg", "--schedule", "none",
            "--step", "reorder s i j", "--step", "compute_with s.i q.i", "--step", "parallel q.i",
            saying="s.i is a reduction loop")


main(globals())
