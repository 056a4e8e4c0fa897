"""The cache of compiled programs saves time, and never changes a verdict."""

import os
import subprocess
from pathlib import Path

from program import PROGRAM, call, main, run, write

SCALE = '''\
kernel scale(A: f32[8]) -> B {
  B[i < 8] = 2 * A[i]
}
intrinsic twice(a: f32[8]) -> b {
  b[i < 8] = 2 * a[i]
  impl generic {
    prelude """
      #include <math.h>
      PRELUDE
    """
    LINK
    body """for (int i = 0; i < 8; i++) b[i] = GAIN * a[i];"""
  }
}
schedule scale {
  tensorize B.i with twice
}
'''


def scale(prelude="enum { GAIN = 2 };", link=""):
    return write("k.tw", SCALE.replace("PRELUDE", prelude).replace("LINK", link))


def environment(**folders):
    return {**os.environ, **{name: os.path.abspath(path) for name, path in folders.items()}}


def count_compiles(*arguments, **options):
    if not Path("cc.sh").exists():
        os.chmod(write("cc.sh", '#!/bin/sh\necho >>calls\nexec cc "$@"\n'), 0o755)
    write("calls", "")
    run(*arguments, "--compiler", "./cc.sh", **options)
    return len(Path("calls").read_text())


def test_the_same_text_compiles_once():
    parallel = write("p.tw", "kernel p(A: f32[N]) -> B {\n  B[i < N] = exp(A[i])\n}\n"
                     "schedule p {\n  split B.i 16 -> io ii\n  vectorize B.ii\n"
                     "  parallel B.io\n}\n")
    for command in [scale()], [parallel, "--cflags", "-O1 -DX=1 -fno-plt"]:
        assert count_compiles("check", *command) > 0
        assert count_compiles("check", *command) == 0


def test_a_changed_header_is_seen_however_it_is_reached():
    os.mkdir("include")
    write("flags", "-Iinclude")
    with_flag = ["--cflags", "-Iinclude"]
    for header, prelude, flags, folders in [
            ("hw.h", '#include "hw.h"', [], {}),
            ("hw.h", '#  include"hw.h"', with_flag, {}),
            ("include/a.h", "#include <a.h>", with_flag, {}),
            ("include/b.h", "#include <b.h>", [], {"CPATH": "include"}),
            ("include/c.h", "#include <c.h>", ["--cflags", "@flags"], {}),
            ("include/d.h", f"#include <{os.getcwd()}/include/d.h>", [], {}),
            ("include/e.h", f"#define HW <{os.getcwd()}/include/e.h>\n#include HW", [], {}),
            ("include/f.h", "", ["--cflags=--include=include/f.h"], {}),
            ("include/fenv.h", "#include <fenv.h>", [], {"C_INCLUDE_PATH": "include"})]:
        for gain, status in (2, 0), (3, 1):
            write(header, f"enum {{ GAIN = {gain} }};")
            run("check", scale(prelude), *flags, status=status, env=environment(**folders))


def test_a_changed_library_or_linked_file_is_seen():
    for gain, status in (2, 0), (3, 1):
        write("gain.c", f"int GAIN = {gain};")
        run("check", scale("extern int GAIN;", 'link "gain.c"'), status=status)
        call("cc", "-c", "gain.c")
        call("ar", "r", "libgain.a", "gain.o")
        run("check", scale("extern int GAIN;"), "--cflags", "-Wl,libgain.a", status=status)


def test_damaged_entries_are_replaced():
    own = environment(XDG_CACHE_HOME="cache")
    compiles = count_compiles("check", scale(), env=own)
    for damage in (lambda whole: b"", lambda whole: whole[:len(whole) // 2],
                   lambda whole: whole[:64] + bytes(500) + whole[564:]):
        for entry in Path("cache/tilewright/compiled").iterdir():
            entry.write_bytes(damage(entry.read_bytes()))
        assert count_compiles("check", "k.tw", env=own) >= compiles
        assert count_compiles("check", "k.tw", env=own) == 0


def test_one_usable_folder_is_enough():
    write("file", "")
    run("check", scale(), env=environment(XDG_CACHE_HOME="file"))
    run("check", scale(), env=environment(TMPDIR="missing"))
    private = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*private, "mount", "-t", "tmpfs", "tmpfs", "."]).returncode != 0:
        print("# Full and noexec folders were not tried: nothing may be mounted here.")
        return
    os.mkdir("odd")
    for variable in "XDG_CACHE_HOME", "TMPDIR":
        for options in "noexec", "size=4k", "ro":
            call(*private, "sh", "-c", 'mount -t tmpfs -o $1 tmpfs odd && "$0" check k.tw && '
                 '"$0" check k.tw', PROGRAM, options, env=environment(**{variable: "odd"}))


main(globals())
