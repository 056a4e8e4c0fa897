"""The translation, and a locale whose decimal mark is a comma."""

import re
import subprocess
import unittest

import harness
from kernels import SCALE, scheduled


class Languages(unittest.TestCase):
    def test_chinese_loads_for_the_window_and_the_core(self):
        with harness.make_folder() as folder:
            env = make_locale(folder, "zh_CN")
            with harness.Editor(text=SCALE.replace("* A[", "* Z["), folder=folder,
                                env=env, size=(1280, 720)) as editor:
                editor.find("运行", "push button")
                editor.find(re.compile(r"^第 3 行，第 \d+ 列：.*[一-鿿]"))

    def test_a_decimal_comma_changes_no_file(self):
        with harness.make_folder() as folder:
            env = make_locale(folder, "de_DE")
            text = scheduled(SCALE, "split B.x 8 -> xo xi", "vectorize B.xi")
            with harness.Editor(text=text, folder=folder, env=env) as editor:
                editor.click("Run")
                editor.find("Matches the reference")
                editor.find(re.compile(r"^\d+,\d+ GFLOP/s"))
                editor.key("ctrl+e")
                editor.choose_file(folder / "scale.c")
                editor.wait_for_files("scale.c", "scale.h")
                editor.key("ctrl+shift+s")
                editor.choose_file(folder / "scale.twproj")
                editor.wait_for_title("scale.twproj")
            (folder / "plain").mkdir()
            harness.command("export", folder / "scale.twproj", "-o", folder / "plain/scale.c")
            for name in ("scale.c", "scale.h"):
                self.assertEqual((folder / name).read_text(), (folder / "plain" / name).read_text())
            self.assertIn("0.5f", (folder / "scale.c").read_text())


def make_locale(folder, name):
    subprocess.run(["localedef", "-f", "UTF-8", "-i", name, folder / f"{name}.UTF-8"], check=True)
    return {"LOCPATH": str(folder), "LC_ALL": f"{name}.UTF-8"}


if __name__ == "__main__":
    harness.main()
