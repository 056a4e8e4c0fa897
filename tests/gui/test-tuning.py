"""The tuner's dialog."""

import re
import unittest

import harness
from kernels import MATMUL, scheduled


def spend(editor, page, seconds):
    editor.find("Seconds to spend", "spin button", page).queryValue().currentValue = seconds


class Tuning(unittest.TestCase):
    def test_a_sweep_and_then_a_search_give_ordinary_steps(self):
        with harness.Editor(text=scheduled(MATMUL, "split C.j 8 -> jo ji")) as editor:
            editor.click("Tune")
            editor.activate("Sweep a Factor", "page tab")
            page = editor.find("Sweep a Factor", "panel")
            spend(editor, page, 1)
            editor.find("Measure", "push button", page).queryAction().doAction(0)
            point = editor.find("C.j = 4", root=page)
            editor.find(re.compile(r"\d .?s$"), "label", point)
            point.queryAction().doAction(0)
            editor.wait_for_steps(["split C.j 4 -> jo ji"])

            editor.wait_until_gone("Sweep a Factor")
            editor.click("Tune")
            spend(editor, editor.find("Find Faster Steps", "panel"), 600)
            editor.activate("Search", "push button")
            editor.find(re.compile(r"^Times of ([2-9]|\d\d+) schedules"), "image")
            self.assertIsNone(editor.lookup("Add These Steps"))
            editor.activate("Stop Searching")
            if editor.find(re.compile("^Add These Steps|^Nothing that")).name.startswith("Add"):
                editor.activate("Add These Steps")
                editor.wait(lambda: len(editor.steps()) > 1, "the tuner's steps")
                editor.find(re.compile("Found by the tuner"))
            self.assertEqual(editor.steps()[0], "split C.j 4 -> jo ji")
            editor.find("Proved for all sizes")


if __name__ == "__main__":
    harness.main()
