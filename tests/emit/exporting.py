"""What the tests of exported files share. Their first argument is the command-line program."""
import pathlib
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest

PROGRAM = str(pathlib.Path(sys.argv.pop(1)).resolve())
EXAMPLES = pathlib.Path(__file__).resolve().parents[2] / "data/examples"
STRICT = "-Wall -Wextra -Werror"
COMPILERS = ("gcc", "clang")


def has_avx2():
    return {"avx2", "fma", "f16c"} <= set(pathlib.Path("/proc/cpuinfo").read_text().split())


def has_arm_tools():
    return shutil.which("aarch64-linux-gnu-gcc") and shutil.which("qemu-aarch64")


def write_stages(params, values, lanes=0):
    """A kernel `k` with an output R0, R1, … for each value, in vectors if there are lanes."""
    outputs = [f"R{i}" for i in range(len(values))]
    stages = "".join(f"{name}[i < n] = {value}\n" for name, value in zip(outputs, values))
    text = f"kernel k({params}) -> {', '.join(outputs)} {{\nassume n % 16 == 0\n{stages}}}\n"
    steps = "".join(f"split {name}.i {lanes} -> o v\nvectorize {name}.v\n" for name in outputs)
    return f"{text}schedule k {{\n{steps}}}\n" if lanes else text


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def read(self, name):
        return (self.folder / name).read_text()

    def attempt(self, command):
        return subprocess.run(shlex.split(command), cwd=self.folder, capture_output=True, text=True)

    def run_command(self, command):
        done = self.attempt(command)
        self.assertEqual(done.returncode, 0, f"{command}\n{done.stdout[:999]}{done.stderr[:3000]}")
        return done.stdout

    def export(self, text, target, options="", name="k"):
        self.write(f"{name}.tw", text)
        self.run_command(f"{shlex.quote(PROGRAM)} export {name}.tw -o {name}.c "
                         f"--target {target} {options}")

    def build_and_run(self, command):
        self.run_command(f"{command} -lm -o program")
        return self.run_command("./program")
