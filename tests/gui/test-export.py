"""Export writes the whole schedule with today's data, or asks; and it asks before losing a file."""

import json
import re
import unittest

import harness
import numpy as np
from kernels import MATMUL, SCALE, doubling, scheduled

STEPS = ["split C.i 4 -> io ii", "split C.j 8 -> jo ji", "split C.k 2 -> ko ki"]


def export(editor, name):
    editor.choose_file(editor.folder / name)
    editor.wait_for_files(name)
    return (editor.folder / name).read_text()


class Export(unittest.TestCase):
    def test_editing_does_not_rewind_and_exporting_a_part_asks(self):
        with harness.Editor(text=scheduled(MATMUL, *STEPS)) as editor:
            editor.click(editor.box(f"step {STEPS[0]}").at(0.3), repeat=2)
            editor.find("Text of the step")
            editor.type("6\n")
            editor.wait_for_steps([STEPS[0].replace("4", "6"), *STEPS[1:]])
            editor.key("ctrl+e")
            self.assertIn("ko", export(editor, "edited.c"))

            editor.click(editor.box(f"step {STEPS[1]}").at(0.3))
            editor.find("Step 2 of 3")
            editor.key("ctrl+e")
            editor.answer("Export the Part")
            self.assertNotIn("ko", export(editor, "part.c"))
            editor.key("ctrl+e")
            editor.answer("Export All Steps")
            self.assertIn("ko", export(editor, "whole.c"))
            editor.wait_until_gone("Step 2 of 3")

    def test_refused_steps_and_missing_schedules_ask(self):
        with harness.Editor(text=scheduled(MATMUL, STEPS[0], "unroll C.nothing")) as editor:
            editor.find("1 step refused")
            editor.key("ctrl+e")
            editor.find(re.compile("Step 2 is refused"))
            editor.answer("Export Anyway")
            self.assertIn("io", export(editor, "k.c"))

            path = editor.folder / "p.twproj"
            path.write_text(json.dumps({"format": "tilewright-project", "version": 1,
                                        "source": SCALE, "schedule": "fast"}))
            editor.key("ctrl+o")
            editor.choose_file(path)
            editor.find("Schedule missing")
            editor.key("ctrl+e")
            editor.find(re.compile("no schedule named fast"))
            editor.answer("Cancel")

    def test_wrong_c_and_a_hand_written_header_ask(self):
        with harness.Editor(text=doubling("for (int x = 0; x < 8; x++) b[x] = a[x];")) as editor:
            header = editor.folder / "hw.h"
            header.write_text("int mine;\n")
            editor.click("Run")
            editor.answer("Trust and Run")
            editor.find(re.compile("^(The check failed|Wrong result)$"))
            for answer in ["Cancel", "Replace"]:
                self.assertEqual(header.read_text(), "int mine;\n")
                editor.key("ctrl+e")
                editor.find(re.compile("failed its check"))
                editor.answer("Export Anyway")
                editor.choose_file(editor.folder / "hw.c")
                editor.find(re.compile("hw.h is not a file that Tilewright generated"))
                editor.answer(answer)
            editor.wait(lambda: "twice" in header.read_text(), "the header")

    def test_imports_and_tables_are_read_again(self):
        text = ('import "consts.tw"\nconst t = load "t.npy"\n'
                + SCALE.replace("0.5", "offset + t[x % 2]"))
        with harness.make_folder() as folder:
            def set_values(offset, entry):
                (folder / "consts.tw").write_text(f"const offset = {offset}\n")
                np.save(folder / "t.npy", np.full(2, entry, "f"))

            with harness.Editor(text=text, folder=folder) as editor:
                editor.find(re.compile("there is no file"))
                set_values(111, 222)
                editor.wait_for_text("C text", "222")
                editor.add_step("split B.x 4 -> xo xi")
                editor.click("Run")
                editor.find("Matches the reference")
                set_values(333, 444)
                editor.find("Not run yet")
                editor.wait_for_text("C text", "444")
                editor.key("alt+3", "ctrl+z")
                editor.wait_for_steps([])
                editor.key("ctrl+e")
                code = export(editor, "k.c")
                self.assertEqual(set(re.findall(r"111|222|333|444", code)), {"333", "444"})


if __name__ == "__main__":
    harness.main()
