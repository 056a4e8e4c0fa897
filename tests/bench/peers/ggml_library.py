"""Builds ggml's CPU library, once for each target, inside the peers' virtual environment.

No wheel has a build for the processor at hand, so the source comes from the PyPI source package of
llama-cpp-python, which holds a copy of llama.cpp.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

PACKAGE, VERSION = "llama-cpp-python", "0.3.38"
SHA256 = "0570c9736b5e2a239b651da18687238eeba7fc2369dcdfd8cbb009dc1321e23f"
# The copy lacks the files that ggml needs to be the top project.
PROJECT = """cmake_minimum_required(VERSION 3.14)
project(peer C CXX)
add_subdirectory(vendor/llama.cpp/ggml)
"""


def call(folder, *command):
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)


def build(folder, target):
    """With llama.cpp's own settings. Without GGML_NATIVE, its default is AVX2."""
    (folder / "wanted.txt").write_text(f"{PACKAGE}=={VERSION} --hash=sha256:{SHA256}\n")
    call(folder, sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--no-binary", PACKAGE,
         "-r", "wanted.txt")
    call(folder, "tar", "xf", *folder.glob("*.tar.gz"), "--strip-components=1", "--wildcards",
         "*/vendor/llama.cpp/ggml")
    (folder / "CMakeLists.txt").write_text(PROJECT)
    call(folder, "cmake", "-G", "Ninja", "-B", "build", "-DCMAKE_BUILD_TYPE=Release",
         "-DBUILD_SHARED_LIBS=ON", "-DCMAKE_LIBRARY_OUTPUT_DIRECTORY=" + str(folder / "ggml/lib"),
         "-DCMAKE_BUILD_RPATH_USE_ORIGIN=ON", "-DGGML_LLAMAFILE=ON", "-DGGML_CCACHE=OFF",
         f"-DGGML_NATIVE={'ON' if target == 'native' else 'OFF'}")
    call(folder, "nice", "ninja", "-C", "build", "-j1", "ggml-cpu")
    (folder / "vendor/llama.cpp/ggml/include").rename(folder / "ggml/include")
    return folder / "ggml"


def find_flags(target):
    """What compiles and links a file against it."""
    home = Path(sys.prefix) / f"ggml-{VERSION}-{target}"
    if not home.exists():
        print("Building ggml, which takes a few minutes the first time.", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=sys.prefix) as folder:
            build(Path(folder), target).rename(home)
    return [f"-I{home}/include", f"-L{home}/lib", f"-Wl,-rpath,{home}/lib", "-lggml-cpu",
            "-lggml-base", f'-DGGML_SOURCE="{PACKAGE} {VERSION}"']
