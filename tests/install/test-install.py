#!/usr/bin/python3
"""Installs the build folder that is named under a DESTDIR, and uses what was installed."""
import json
import os
import pathlib
import re
import subprocess
import sys
import tempfile
import unittest

TOP = pathlib.Path(__file__).resolve().parents[2]
ID = "org.tilewright.Tilewright"


def run(*command, **env):
    """What it prints. It must succeed."""
    result = subprocess.run(command, env={**os.environ, **env}, cwd=FOLDER, text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert result.returncode == 0, f"{command}:\n{result.stdout}"
    return result.stdout


def list_files(folder):
    return [path.relative_to(folder) for path in folder.rglob("*")]


class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        options = json.loads((BUILD / "meson-info/intro-buildoptions.json").read_text())
        cls.options = {option["name"]: option["value"] for option in options}
        run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", FOLDER / "root é")
        cls.prefix = FOLDER / "root é" / cls.options["prefix"].lstrip("/")
        cls.share = cls.prefix / cls.options["datadir"]
        cls.program = cls.prefix / "bin/tilewright"

    def require_editor(self):
        if not self.options["editor"]:
            self.skipTest("the editor is not built")

    def test_files(self):
        for pattern in ["libtilewright.so", "tilewright.h", "tilewright.pc", "_tilewright",
                        "intrinsics/elementwise.tw", "doc/tilewright/language.md",
                        "zh_CN/LC_MESSAGES/tilewright.mo"]:
            self.assertTrue(list(self.prefix.rglob(pattern)), pattern)

    def test_whole_folders(self):
        for source, folder in ("data/examples", "tilewright/examples"), ("docs", "doc/tilewright"):
            self.assertCountEqual(list_files(self.share / folder), list_files(TOP / source))

    def test_examples(self):
        for example in self.share.glob("tilewright/examples/*.tw"):
            run(self.program, "show", example, "--schedule", "none")
        run(self.program, "check", self.share / "tilewright/examples/transpose.tw", "--only-sizes")

    def test_accelerator_finds_its_imports_and_its_simulator(self):
        for name in "product", "strided_conv", "two_layers":
            example = self.share / f"tilewright/examples/systolic/{name}.tw"
            self.assertIn("systolic_multiply", run(self.program, "show", example, "--view", "c"))
        run(self.program, "check", example, "--only-sizes")

    def test_desktop(self):
        self.require_editor()
        entry = self.share / f"applications/{ID}.desktop"
        self.assertEqual(run("desktop-file-validate", entry), "")
        run("appstreamcli", "validate", "--no-net",
            self.share / f"metainfo/{ID}.metainfo.xml")
        run("xmllint", "--noout", self.share / f"icons/hicolor/scalable/apps/{ID}.svg")
        run("xmllint", "--noout", "--relaxng",
            "/usr/share/gtksourceview-5/language-specs/language2.rng",
            self.share / "gtksourceview-5/language-specs/tilewright.lang")
        self.assertIn("tilewright", run(self.prefix / "bin/tilewright-editor", "--version").lower())

    def test_mime_types(self):
        self.require_editor()
        self.assertEqual(
            run("update-mime-database", self.share / "mime", XDG_DATA_HOME=str(self.share)), "")
        for name, kind in [("k.tw", "text/x-tilewright"),
                           ("k.twproj", "application/x-tilewright-project")]:
            (FOLDER / name).write_text("text\n")
            self.assertIn(kind, run("gio", "info", "-a", "standard::content-type", name,
                                    XDG_DATA_HOME=str(self.share)))

    def test_man_pages(self):
        for page in self.share.glob("man/man1/*"):
            self.assertEqual(run("groff", "-man", "-ww", "-z", page), "")
        page = (self.share / "man/man1/tilewright.1").read_text().replace("\\-", "-")
        commands = re.findall(r"^  ([a-z]+) ", run(self.program, "--help"), re.MULTILINE)
        options = {option for command in commands
                   for option in re.findall(r"--[a-z-]+", run(self.program, command, "--help"))}
        self.assertEqual(set(re.findall(r"--[a-z-]+", page)), options)
        for command in commands:
            self.assertRegex(page, rf'\.BR? "?{command}\b')

    def complete(self, *words):
        script = ('source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))\n'
                  '_tilewright "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"')
        return run("bash", "-c", script, "bash",
                   self.share / "bash-completion/completions/tilewright", self.program,
                   *words).split()

    def test_completion(self):
        (FOLDER / "mine.tw").write_text("kernel blur() -> B {}\nschedule blur as fast {}")
        (FOLDER / "mine.txt").write_text("")
        self.assertEqual(self.complete("ex"), ["export"])
        self.assertEqual(self.complete("check", "mi"), ["mine.tw"])
        self.assertEqual(self.complete("prove", "mine.tw", "--all"), ["--all-sizes"])
        self.assertEqual(self.complete("check", "mine.tw", "--target", "avx"), ["avx2", "avx512"])
        self.assertEqual(self.complete("check", "mine.tw", "--kernel", ""), ["blur"])
        self.assertEqual(self.complete("check", "mine.tw", "--schedule", ""), ["none", "fast"])


if __name__ == "__main__":
    BUILD = pathlib.Path(sys.argv.pop(1)).resolve()
    with tempfile.TemporaryDirectory(prefix="tw-install-") as name:
        FOLDER = pathlib.Path(name)
        unittest.main()
