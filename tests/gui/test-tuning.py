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
            editor.activate("Sweep", "page tab")
            page = editor.find("Sweep", "panel")
            spend(editor, page, 1)
            editor.find("Measure", "push button", page).queryAction().doAction(0)
            editor.activate("C.j = 4")
            editor.wait_for_steps(["split C.j 4 -> jo ji"])

            editor.wait_until_gone("Sweep")
            editor.click("Tune")
            spend(editor, editor.find("Complete", "panel"), 3)
            editor.activate("Search", "push button")
            verdict = editor.find(re.compile("times as fast|^From more|^Nothing that")).name
            if not verdict.startswith("Nothing"):
                editor.activate("Add These Steps")
                editor.wait(lambda: len(editor.steps()) > 1, "the tuner's steps")
            self.assertEqual(editor.steps()[0], "split C.j 4 -> jo ji")
            editor.find("Proved for all sizes")


if __name__ == "__main__":
    harness.main()
