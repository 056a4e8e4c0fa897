"""Builds Tilewright's kernels and the peers as functions that can be timed alike."""

import ctypes
import importlib.metadata
import importlib.util
import json
import re
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np
from peers import ggml_library

PEERS = Path(__file__).parent / "peers"
LIBRARIES = {"loops": [], "openblas": ["-lopenblas"], "onednn": ["-ldnnl"],
             "libxsmm": ["-lxsmm", "-lxsmmnoblas", "-lm"]}
NAMES = {"loops": "plain C", "openblas": "OpenBLAS", "onednn": "oneDNN", "libxsmm": "libxsmm",
         "ggml": "ggml", "ggml-repack": "ggml, repacked", "ggml-flash": "ggml, flash"}
IS_AMD = "AuthenticAMD" in Path("/proc/cpuinfo").read_text()
# What each library would choose on this maker's processors if they had no AVX-512.
AVX2_ONLY = {"OPENBLAS_CORETYPE": "Zen" if IS_AMD else "Haswell", "DNNL_MAX_CPU_ISA": "AVX2",
             "LIBXSMM_TARGET": "hsw"}


def call(*command):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE,
                          text=True).stdout


def load(path, compiler, *words):
    call(compiler, "-shared", "-fPIC", "-Wl,-Bsymbolic", "-o", path, *words)
    return ctypes.CDLL(str(path))


@cache
def load_clock(folder):
    clock = load(folder / "clock.so", "cc", "-O2", PEERS / "clock.c").time_calls
    clock.restype = ctypes.c_double
    return clock


def place(array, number):
    """A copy that starts on a cache line, at an offset in its page that no other array has."""
    is_view = not array.flags.c_contiguous and array.strides[-1] == array.itemsize
    room = np.empty((len(array) * array.strides[0] if is_view else array.nbytes) + 8192, np.uint8)
    start = -room.ctypes.data % 4096 + number * 576 % 4096
    copy = np.ndarray(array.shape, array.dtype, room, start, array.strides if is_view else None)
    copy[...] = array
    return copy


class Contender:
    """A C function of integers and arrays."""

    def __init__(self, name, folder, function, arguments, describe):
        self.name, self.function, self.arguments = name, function, arguments
        self.describe, self.clock = describe, load_clock(folder)
        words = [a.ctypes.data if isinstance(a, np.ndarray) else a for a in arguments]
        self.words = (ctypes.c_int64 * 12)(*words)

    def time(self, count):
        seconds = self.clock(self.function, self.words, count)
        if seconds < 0:
            raise RuntimeError(f"{self.name} returned a failure")
        return seconds


def tilewright(name, command, compiler, row, arrays, folder):
    """Exports, proves, and compiles as the header says, with no flags for the processor."""
    source = folder / f"kernel{len(list(folder.glob('kernel*.c')))}.c"
    program, *arguments = command
    call(program, "prove", *arguments)
    exported = json.loads(call(program, "export", *arguments, "-o", source, "--json"))
    library = load(source.with_suffix(".so"), compiler, "-O2", "-ffp-contract=fast", source,
                   *exported["links"], *exported["flags"])
    symbol = exported["kernels"][0]["symbol"]
    prototype = re.search(rf"^int {symbol}\((.*?)\)", source.with_suffix(".h").read_text(),
                          re.M | re.S)[1]
    sizes, arguments, waiting = [], [], iter(arrays)
    for parameter in prototype.split(","):
        if "*" in parameter:
            arguments.append(array := next(waiting))
        elif stride := re.search(r"_stride(\d)$", parameter):
            arguments.append(array.strides[int(stride[1])] // array.itemsize)
        else:
            sizes.append(row.sizes[parameter.split()[-1]])
    arguments = [*sizes, *arguments]
    if exported["kernels"][0]["has_workspace"]:
        measure = library[f"{symbol}_workspace_size"]
        measure.restype = ctypes.c_size_t
        workspace = np.zeros(measure(*map(ctypes.c_int64, sizes), row.threads), np.uint8)
        arguments += [place(workspace, len(arrays)), row.threads]
        symbol += "_with_workspace"
    version = call(compiler, "--version").splitlines()[0]
    return Contender(name, folder, library[symbol], arguments, lambda: version)


def describe_buffer(array):
    """A halide_buffer_t, followed by its dimensions."""
    record = np.zeros(7 + 2 * array.ndim, np.uint64)
    code = {"i": 0, "u": 1, "f": 2}[array.dtype.kind]
    record[2] = array.ctypes.data
    record[4] = code | array.itemsize * 8 << 8 | 1 << 16 | array.ndim << 32
    record[5] = record[7:].ctypes.data
    record[7:].view(np.int32)[:] = [
        word for extent, stride in zip(array.shape[::-1], array.strides[::-1])
        for word in (0, extent, stride // array.itemsize, 0)]
    return record


def halide(row, arrays, folder, target):
    version = importlib.metadata.version("halide")
    call(sys.executable, PEERS / "halide-pipelines.py", row.example, folder, target)
    return [Contender("Halide", folder, load(path.with_suffix(".so"), "cc", path).pipeline,
                      list(map(describe_buffer, arrays)),
                      lambda path=path: f"Halide {version}, best of its schedules: {path.stem}")
            for path in sorted(folder.glob(f"{row.example}_*.o"))]


class Tvm:
    """It is called from Python, which adds about a microsecond."""

    name = "TVM"

    def __init__(self, row, arrays, target):
        import tvm
        from peers import tvm_matmul
        self.function = tvm_matmul.build(*row.sizes.values(), target)["main"]
        self.tensors = list(map(tvm.runtime.from_dlpack, arrays))
        self.describe = lambda: f"TVM {tvm.__version__}"

    def time(self, count):
        start = time.perf_counter()
        for _ in range(count):
            self.function(*self.tensors)
        return (time.perf_counter() - start) / count


class Scipy:
    """The compiled loop behind `matrix @ x`, without the checks and the allocation around it."""

    name = "SciPy"

    def __init__(self, row, arrays):
        from scipy.sparse import _sparsetools
        self.function = _sparsetools.csr_matvecs if "N" in row.sizes else _sparsetools.csr_matvec
        self.sizes = [row.sizes[name] for name in "MKN" if name in row.sizes]
        self.arrays = [array.ravel() for array in arrays]
        self.describe = lambda: f"SciPy {importlib.metadata.version('scipy')}"

    def time(self, count):
        start = time.perf_counter()
        for _ in range(count):
            self.arrays[-1].fill(0)
            self.function(*self.sizes, *self.arrays)
        return (time.perf_counter() - start) / count


def peer(name, row, arrays, folder, target):
    """One contender, or several schedules of one; none for TVM if it did not install."""
    if name == "tvm":
        return [Tvm(row, arrays, target)] if importlib.util.find_spec("tvm") else []
    if name == "scipy":
        return [Scipy(row, arrays)]
    if name == "halide":
        return halide(row, arrays, folder, target)
    limit = ["-mno-avx512f"] if target == "avx2" else []
    source, _, variant = name.partition("-")
    flags = ggml_library.find_flags(target) if source == "ggml" else LIBRARIES[name]
    library = load(folder / f"{name}.so", "cc", "-O3", "-march=native", *limit,
                   PEERS / f"{source}.c", *flags, *[f"-D{variant.upper()}"] * bool(variant))
    library.version.restype = ctypes.c_char_p
    return [Contender(NAMES[name], folder, library[row.example], [*row.sizes.values(), *arrays],
                      lambda: library.version().decode())]
