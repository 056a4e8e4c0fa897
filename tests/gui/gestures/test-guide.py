"""The guided first schedule, from the welcome page, and Help."""

import re
import unittest

import harness
from gestures.canvas import Canvas


class Guide(unittest.TestCase):
    def test_it_follows_the_gestures_of_a_newcomer_to_a_packed_matmul(self):
        with Canvas(size=(1280, 720)) as editor:
            def asks(pattern):
                return re.search(pattern, editor.find(re.compile(pattern), "label").name)

            editor.click("Start the Guide")
            columns = int(asks(r"ruler of C\.j, to (\d+)")[1])
            editor.split("C.j", columns)
            asks(r"ruler of C\.i, to 6")
            editor.split("C.i", 4)
            asks("not the step that the guide asked for")
            editor.click("Undo It")
            asks(r"ruler of C\.i, to 6")
            editor.split("C.i", 6)
            asks(r"C\.jo by its grip")
            editor.drop("grip C.jo", "grip C.io")
            asks(r"C\.k by its grip")
            editor.drop("grip C.k", "grip C.ii")
            intrinsic = asks(r"choose (\w+)")[1]
            editor.drag("tool Tensorize", "loop C.k")
            editor.take_offer(intrinsic)
            asks("Drop Pack on")
            editor.drop("tool Pack", "loop C.jo", 0.8)
            asks(r"Vectorize on Bp\.ji")
            editor.drop("tool Vectorize", "loop Bp.ji")
            editor.click("Finish")
            editor.wait_until_gone("Make this matmul fast")
            self.assertEqual(editor.steps()[-3:], [f"tensorize C.k with {intrinsic}",
                                                   "pack B at C.jo -> Bp", "vectorize Bp.ji"])

            editor.key("F1")
            editor.find("Search the manual")
            editor.find(re.compile("^A kernel says what to compute"), "label")


if __name__ == "__main__":
    harness.main()
