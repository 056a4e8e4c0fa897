"""Checking and timing, and all the ways in which that fails."""

import json
import os
import pathlib
import re
import unittest

import numpy

import harness
from kernels import MATMUL, RIGHT_BODY, SCALE, doubling, scheduled

TIME = re.compile(r"^[\d.]+ .?s( ±\d\d?%| \(busy\))?$")


def list_processes(editor):
    """The names of all that have the editor's own home, the editor apart."""
    found = []
    for folder in pathlib.Path("/proc").glob("[0-9]*"):
        try:
            if (int(folder.name) != editor.process.pid and os.fsencode(f"HOME={editor.folder}")
                    in (folder / "environ").read_bytes().split(b"\0")):
                found.append((folder / "comm").read_text().strip())
        except OSError:
            pass
    return found


class Running(unittest.TestCase):
    def test_an_edit_is_checked_and_each_step_timed(self):
        with harness.Editor(text=scheduled(MATMUL, "split C.j 8 -> jo ji"),
                            automatic=True) as editor:
            editor.find("Proved for all sizes")
            editor.find("Not run yet")
            editor.add_step("unroll C.ji")
            editor.find("Matches the reference")
            editor.find(re.compile("GFLOP/s"))
            rows = editor.find("Steps", "list")
            editor.wait(lambda: sum(map(bool, map(TIME.match, editor.names(root=rows)))) == 3,
                        "a time for each step")
            editor.find(re.compile(r"^[\d.]+ .?s, from [\d.]+ .?s$"))

    def test_a_disturbed_time_is_marked_not_saved_and_taken_again(self):
        stall = ('static int calls; if (a == a_base && access(getenv("LOAD"), F_OK) == 0) '
                 "usleep(2000 << calls++ % 3); ")
        text = doubling(stall + RIGHT_BODY, "#include <stdlib.h>\n#include <unistd.h>")
        with harness.make_folder() as folder:
            load, project = folder / "load", folder / "k.twproj"
            load.touch()
            with harness.Editor(text=text, folder=folder, env={"LOAD": str(load)}) as editor:
                editor.click("Run")
                editor.answer("Trust and Run")
                row = editor.find("step tensorize B.x with double8")
                editor.find(re.compile(r" ms \(busy\)$"), root=row)
                editor.key("ctrl+shift+s")
                editor.choose_file(project)
                editor.wait_for_title(project.name)
                saved = json.loads(project.read_text())["measurements"]
                self.assertEqual([time for time in saved if time["seconds"] >= 0.002], [])
                editor.click("Run")
                editor.find(re.compile(r" ms \(busy\)$"), root=row)
                editor.find("Matches the reference")
                load.unlink()
                editor.find(re.compile(r" [nµ]s"), root=row)

    def test_a_missing_compiler_is_reported(self):
        with harness.Editor(text=MATMUL, env={"CC": "no-such-<b>compiler"}) as editor:
            editor.click("Run")
            editor.find("Could not compile")
            editor.find(re.compile("no-such-<b>compiler"), "label")

            editor.click("Target, compiler and threads")
            editor.replace_text("Compiler", "cc")
            editor.activate("target generic")
            editor.find(re.compile("^generic · "))
            editor.click("Run")
            editor.find("Matches the reference")

    def test_wrong_results_and_crashes_are_reported(self):
        wrong = RIGHT_BODY + " b[5] = 0;"
        with harness.Editor(text=doubling(wrong)) as editor:
            editor.click("Run")
            editor.answer("Trust and Run")
            editor.find("Wrong result")
            editor.find(re.compile(r"^B: \d+ wrong, in red"), "image")

            source = editor.text("Kernel text")
            crash = "b[0] = a[0]; __builtin_trap();"
            editor.replace_text("Kernel text", source.replace(wrong, crash))
            editor.find("Not run yet")
            editor.click("Run")
            editor.find("The check failed")
            editor.find(re.compile("crash"), "label")

    def test_foreign_c_waits_for_consent_which_is_remembered(self):
        spy = '#!/bin/sh\ntouch "$HOME/compiled"\nexec cc "$@"\n'
        with harness.make_folder() as folder:
            (folder / "spy").write_text(spy)
            (folder / "spy").chmod(0o755)
            options = dict(text=doubling(RIGHT_BODY), folder=folder, automatic=True,
                           env={"CC": str(folder / "spy")})
            with harness.Editor(**options) as editor:
                editor.add_step("split B.y 2 -> yo yi")
                editor.wait_for_text("C text", "yo")
                editor.click("Assembly")
                editor.find("Compile to Assembly")
                editor.click("Run")
                editor.find(re.compile("intrinsic double8"))
                editor.answer("Cancel")
                editor.find("Not run yet")
                self.assertFalse((folder / "compiled").exists())

                editor.click("Run")
                editor.answer("Trust and Run")
                editor.find("Matches the reference")
                self.assertTrue((folder / "compiled").exists())
                editor.key("ctrl+s")
                editor.wait_for_title("kernel.tw")
            with harness.Editor(**options) as editor:
                editor.click("Run")
                editor.find("Matches the reference")

    def test_a_hanging_kernel_is_stopped_and_leaves_nothing(self):
        hang = 'fclose(fopen(MARK, "w")); for (;;) sleep(1); b[0] = a[0];'
        with harness.make_folder() as folder:
            mark = folder / "hanging"
            prelude = f'#include <stdio.h>\n#include <unistd.h>\n#define MARK "{mark}"\n'
            with harness.Editor(text=doubling(hang, prelude), folder=folder) as editor:
                editor.click("Run")
                editor.answer("Trust and Run")
                editor.wait(mark.exists, "the kernel to start")
                self.assertNotEqual(list_processes(editor), [])
                editor.click("Stop")
                editor.wait(lambda: not list_processes(editor), "the kernel to end")

                mark.unlink()
                editor.click("Run")
                editor.wait(mark.exists, "the kernel to start again")
                editor.key("ctrl+w")
                editor.process.wait(harness.TIMEOUT)
                self.assertEqual(list_processes(editor), [])
                self.assertEqual(list((folder / "tmp").iterdir()), [])

    def test_the_users_own_inputs(self):
        with harness.Editor(text=SCALE) as editor:
            data = numpy.arange(35, dtype=numpy.float32).reshape(5, 7)
            numpy.save(editor.folder / "ramp.npy", data)
            numpy.save(editor.folder / "whole.npy", data.astype(numpy.int32))
            editor.click("Data")
            editor.click("input A")
            editor.choose_file(editor.folder / "whole.npy")
            editor.find(re.compile(r"(?=.*f32)(?=.*i32)"), "label")
            editor.click("input A")
            editor.choose_file(editor.folder / "ramp.npy")
            editor.find("A: f32[5, 7]", "image")
            editor.click("input alpha")
            editor.type("2.5\n")
            editor.activate("Show the Outputs")
            editor.find("B: f32[5, 7]", "image")
            editor.activate("Save B…")
            editor.choose_file(editor.folder / "out.npy")
            editor.wait_for_files("out.npy")
            numpy.testing.assert_array_equal(numpy.load(editor.folder / "out.npy"),
                                             2.5 * data + 0.5)

            editor.key("ctrl+shift+s")
            editor.choose_file(editor.folder / "scale.twproj")
            editor.wait_for_title("scale.twproj")
            self.assertIn("ramp.npy", str(json.loads((editor.folder / "scale.twproj").read_text())))


if __name__ == "__main__":
    harness.main()
