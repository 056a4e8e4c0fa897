"""The examples for an accelerator, mapped afresh by pointer. With a folder in
TILEWRIGHT_SCREENSHOTS, it also takes the picture of docs/canvas.md."""

import contextlib
import os
import pathlib
import re
import shutil
import unittest

import harness
from canvas import Canvas

EXAMPLES = harness.SOURCE_ROOT / "data/examples/systolic"


@contextlib.contextmanager
def unscheduled(name):
    with harness.make_folder() as folder:
        shutil.copytree(EXAMPLES, folder, dirs_exist_ok=True)
        path = folder / f"{name}.tw"
        path.write_text(path.read_text().partition("\nschedule ")[0])
        with Canvas(path=path, folder=folder, size=(1280, 960)) as editor:
            yield editor


def find_pipelines(editor):
    return [step for step in editor.steps() if step.startswith("pipeline ")]


def find_depth(editor):
    return editor.wait(lambda: editor.names("depth ", editor.find("Canvas")), "a depth")[0]


def deepen(editor):
    """Drags the first depth one stop to the right."""
    x, y = editor.point(find_depth(editor))
    editor.press((x, y))
    editor.glide((x + 26, y), 3)
    editor.finish()


class Mappings(unittest.TestCase):
    def assert_mapped(self, editor):
        self.assertLessEqual(editor.gestures, 8)
        editor.wait(lambda: editor.find("device state").description ==
                    "The processor only makes the calls.", "nothing to be left for the processor")
        self.assertTrue(find_pipelines(editor))
        verdict = editor.find("Not run yet")
        editor.key("ctrl+r")
        editor.answer("Trust and Run")
        editor.find("Proved for all sizes", root=verdict.parent)
        editor.find("Matches the reference", root=verdict.parent)

    def test_product(self):
        with unscheduled("product") as editor:
            editor.drop("node B", "memory scratchpad")
            editor.drop("intrinsic multiply", "node S")
            deepen(editor)
            self.assert_mapped(editor)

    def test_strided_convolution(self):
        with unscheduled("strided_conv") as editor:
            editor.drop("intrinsic multiply", "node S")
            deepen(editor)
            self.assert_mapped(editor)

    def test_two_layers(self):
        with unscheduled("two_layers") as editor:
            editor.drop("intrinsic multiply", "node S1")
            editor.drop("intrinsic multiply", "node S2")
            deepen(editor)
            self.assertEqual(editor.find("segment A").parent.name, "memory scratchpad")
            self.assert_mapped(editor)


class Gestures(unittest.TestCase):
    def test_an_example_is_changed_and_saved_elsewhere(self):
        with Canvas(size=(1280, 720)) as editor:
            editor.activate("Matmul on an accelerator", "push button")
            depth = find_depth(editor)
            if folder := os.environ.get("TILEWRIGHT_SCREENSHOTS"):
                editor.key("ctrl+r")
                editor.answer("Trust and Run")
                editor.find(re.compile("^Matches the reference"))
                editor.show_tab("Timeline")
                editor.move((800, 705))
                harness.xdotool("sleep", 8)  # for the times of the entries
                editor.screenshot(pathlib.Path(folder) / "hardware.png")
            start, [pipeline] = editor.steps(), find_pipelines(editor)
            deeper = re.sub(r"\d+$", lambda number: str(int(number[0]) + 1), pipeline)
            editor.click(depth, button=4)
            editor.wait_for_steps([deeper if step == pipeline else step for step in start])

            editor.click("call multiply")
            editor.key("Delete")
            verdict = editor.find("Touches device memory")
            editor.click("touch in S")
            editor.wait(lambda: verdict.name != "Touches device memory", "the touch to go")

            editor.key("ctrl+s")
            editor.choose_file(editor.folder / "mine.tw")
            editor.wait_for_files("mine.tw")
            self.assertIn("systolic_multiply",
                          harness.command("show", editor.folder / "mine.tw", "--view", "c"))


if __name__ == "__main__":
    harness.main()
