#!/usr/bin/python3
"""Finds the names that this system's C library and compilers own.

Run from the top of the source tree, it adds them to codegen/emit/library-names.inc. It removes
none, so the list may grow on several systems.
"""
import pathlib
import re
import subprocess
import textwrap

ISO = """assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp signal
    stdalign stdarg stdatomic stdbit stdbool stdckdint stddef stdint stdio stdlib stdnoreturn string
    threads time uchar wchar wctype"""
POSIX = """aio arpa/inet cpio dirent dlfcn endian fcntl fmtmsg fnmatch ftw glob grp iconv langinfo
    libgen libintl monetary mqueue net/if netdb netinet/in netinet/tcp nl_types poll pthread pwd
    regex sched search semaphore spawn strings sys/ipc sys/mman sys/msg sys/resource sys/select
    sys/sem sys/shm sys/socket sys/stat sys/statvfs sys/time sys/times sys/types sys/uio sys/un
    sys/utsname sys/wait syslog tar termios ucontext ulimit unistd utime utmpx wordexp"""
GNU = """alloca argp argz byteswap envz err error execinfo fts getopt ifaddrs malloc mcheck mntent
    obstack printf pty shadow stdio_ext sys/auxv sys/epoll sys/eventfd sys/file sys/inotify
    sys/ioctl sys/mount sys/param sys/prctl sys/ptrace sys/random sys/sendfile sys/signalfd
    sys/statfs sys/sysinfo sys/sysmacros sys/timerfd sys/timex sys/xattr sysexits utmp"""
EVERY_HEADER = f"{ISO} {POSIX} {GNU}"
EVERY_FEATURE = ["-std=gnu2x", "-D_GNU_SOURCE", "-O2"]
LIST = pathlib.Path(__file__).resolve().parents[2] / "codegen/emit/library-names.inc"


def include(headers):
    return "".join(f"#if __has_include(<{name}.h>)\n#include <{name}.h>\n#endif\n"
                   for name in headers.split())


def run(command, text=""):
    done = subprocess.run([*command, "-xc", "-"], input=text, capture_output=True, text=True)
    return done.stdout + done.stderr


def find_words(text):
    return set(re.findall(r"\b[A-Za-z]\w*", text))


def find_macros(compiler, source):
    return set(re.findall(r"^#define ([A-Za-z]\w*)", run([*compiler, "-E", "-dM"], source), re.M))


def find_taken(compiler, source, words):
    """Those of the words that cannot be declared as something else after the source."""
    probes = "".join(f"#undef {word}\nextern struct tw_probe *{word};\n" for word in words)
    said = run([*compiler, "-fsyntax-only", "-w", "-fno-diagnostics-show-caret"],
               f'{source}#line 0 "probes"\n{probes}')
    return {words[int(line) // 2] for line in re.findall(r"^probes:(\d+):\d+: error", said, re.M)}


def find_declared(compiler, source):
    words = sorted(find_words(run([*compiler, "-E", "-P"], source)))
    keywords = find_taken(compiler, "", words)
    return find_taken(compiler, source, words) - keywords


def find_builtins():
    """The functions that gcc or clang knows without any header."""
    program = subprocess.check_output(["gcc", "-print-prog-name=cc1"], text=True).strip()
    words = set(re.findall(rb"__builtin_([a-z]\w*)\0", pathlib.Path(program).read_bytes()))
    probes = "".join(f'#if __has_builtin({word})\n"{word}"\n#endif\n'
                     for word in map(bytes.decode, words))
    return {name for compiler in ("gcc", "clang")
            for name in re.findall(r'^"(\w+)"$', run([compiler, "-E", "-P"], probes), re.M)}


def find_all():
    compiler, source = ["gcc", *EVERY_FEATURE], include(EVERY_HEADER)
    return find_macros(compiler, source) | find_declared(compiler, source) | find_builtins()


def main():
    old = dict(re.findall(r"(\w+)\[\] = \{(.*?)\};", LIST.read_text(), re.S))
    groups = {"math_names": find_declared(["gcc"], include("math")),
              "common_names": find_declared(["gcc"], include("stdio stdlib string")),
              "other_names": find_all()}
    text = ("/* The names that C libraries own, written by tests/emit/library.py. Each line has a "
            "space on both\n * sides of every word. */\n")
    taken = set()
    for group, names in groups.items():
        names = (names | find_words(" ".join(re.findall('".*"', old.get(group, ""))))) - taken
        taken |= names
        lines = textwrap.wrap(" ".join(sorted(names)), 90, break_long_words=False)
        rows = "".join(f'    " {line} ",\n' for line in lines)
        text += f"static const char *const {group}[] = {{\n{rows}    NULL,\n}};\n"
    LIST.write_text(text)


if __name__ == "__main__":
    main()
