"""The list of steps, the kernel text, and the views that follow them."""

import re
import unittest

import harness
from kernels import MATMUL, SCALE, scheduled

SPLIT = "split C.j 8 -> jo ji"
REORDER = "reorder C jo k ji"
VECTORIZE = "vectorize C.ji"
STEPS = [SPLIT, REORDER, VECTORIZE]


def click_step(editor, step, repeat=1):
    editor.click(editor.box(f"step {step}").at(0.2, 0.2), repeat=repeat)


class Steps(unittest.TestCase):
    def test_typed_with_completion_and_refused_with_a_reason(self):
        with harness.Editor(text=MATMUL) as editor:
            editor.key("ctrl+l")
            editor.type("spl\t")
            editor.find("C.k", "push button")
            editor.type("C.j\t8 -> jo ji\n")
            editor.wait_for_steps([SPLIT])
            editor.wait_for_text("C text", "jo = ")

            editor.add_step("unroll C.jj")
            editor.find(re.compile(r"jj.*ji"), "label")
            self.assertEqual(editor.steps(), [SPLIT])
            self.assertEqual(editor.text("New step"), "unroll C.jj")
            editor.key("Escape", "ctrl+z")
            editor.wait_for_steps([])
            editor.wait_for_text("C text", "jo = ", present=False)
            editor.click("Redo")
            editor.wait_for_steps([SPLIT])

    def test_viewed_changed_switched_off_and_deleted(self):
        with harness.Editor(text=scheduled(MATMUL, *STEPS)) as editor:
            editor.click("Loop IR")
            editor.wait_for_text("Loop IR text", "jo")
            editor.click("(no schedule)")
            editor.wait_for_text("Loop IR text", "jo", present=False)
            editor.find("loop C.j")
            editor.click("Show the Whole Schedule")
            editor.find("loop C.ji")

            click_step(editor, SPLIT, repeat=2)
            editor.find("Text of the step")
            editor.type("16\n")
            wider = "split C.j 16 -> jo ji"
            editor.wait_for_steps([wider, REORDER, VECTORIZE])
            editor.wait_for_text("Loop IR text", "16")

            editor.key("ctrl+space")
            editor.wait_for_steps([f"{wider} (off)", f"{REORDER} (refused)",
                                   f"{VECTORIZE} (refused)"])
            editor.key("ctrl+space")
            editor.wait_for_steps([wider, REORDER, VECTORIZE])

            editor.move(f"step {REORDER}")
            editor.click(editor.find("Delete step", root=editor.find(f"step {REORDER}")))
            editor.wait_for_steps([wider, VECTORIZE])

    def test_an_entry_acts_as_one_and_opens_to_its_lines(self):
        rows, entry = "split C.i 2 -> io ii", "entry Rows of 8"
        text = scheduled(MATMUL, rows, "# entry: Rows of 8", *STEPS, "# end of entry")
        with harness.Editor(text=text) as editor:
            editor.find(entry)
            editor.key("alt+2", "alt+Up")
            editor.wait_for_steps([*STEPS, rows])
            editor.key("ctrl+space")
            editor.find(f"{entry} (off)")
            editor.key("ctrl+space", "ctrl+shift+c", "Delete")
            editor.wait_for_steps([rows])
            editor.key("ctrl+v")
            editor.wait_for_steps([rows, *STEPS])

            editor.click(editor.find("Open or close", root=editor.find(entry)))
            click_step(editor, SPLIT, repeat=2)
            editor.find("Text of the step")
            editor.type("16\n")
            editor.find("entry Vectorize C")

            editor.click("(no schedule)")
            editor.find("loop C.j")
            editor.click(re.compile("^Next hint: "))
            editor.wait(lambda: editor.steps()[0] != rows, "the hint's steps to go in first")

    def test_text_errors_keep_the_last_schedule_and_edits_replay(self):
        with harness.Editor(text=scheduled(MATMUL, SPLIT, "unroll C.ji")) as editor:
            editor.replace_text("Kernel text", MATMUL.replace("B[k, j]", "Bb[k, j]"))
            editor.find(re.compile(r"Line 3, column 42: .*Bb"))
            editor.find("loop C.ji")
            editor.wait_for_text("C text", "jo = ")

            editor.replace_text("Kernel text", re.sub(r"\bj\b", "n", MATMUL))
            editor.wait_for_steps([f"{SPLIT} (refused)", "unroll C.ji (refused)"])
            editor.find("loop C.n")
            editor.replace_text("Kernel text", MATMUL.replace("A[i, k] *", "A[i, k] +"))
            editor.wait_for_steps([SPLIT, "unroll C.ji"])
            editor.find("Proved for all sizes")

    def test_a_kernel_is_chosen_and_selection_is_linked(self):
        with harness.Editor(text=SCALE + scheduled(MATMUL, SPLIT)) as editor:
            for kernel, steps in ("scale", []), ("matmul", [SPLIT]):
                editor.click("Kernels")
                editor.activate(kernel, "menu item")
                editor.key("Escape")
                editor.wait_for_text("C text", f"int {kernel}(")
                editor.wait_for_steps(steps)
            editor.click(editor.box("loop C.k").at(0.4))

            def selected_line():
                view = editor.find("C text", "text")
                number = re.search(r"\d+", view.description)
                return number and editor.text("C text").splitlines()[int(number[0]) - 1]

            self.assertRegex(editor.wait(selected_line, "a selected line"), r"for \(\w+ k\b")

    def test_named_schedules_copying_and_comparing(self):
        with harness.Editor(text=scheduled(MATMUL, *STEPS, name="fast")) as editor:
            editor.key("alt+2", "ctrl+c")
            editor.choose("Schedules", "New Empty Schedule…", "n")
            editor.replace_text("Name of the new schedule", "slow_one")
            editor.answer("Add")
            editor.wait_for_steps([])
            editor.key("alt+2", "ctrl+v")
            editor.wait_for_steps(STEPS)
            editor.key("alt+2", "Delete")
            editor.wait_for_steps(STEPS[:2])

            editor.choose("Schedules", "New Version…", "v")
            editor.replace_text("Condition on the sizes", "m <= 4")
            editor.find(re.compile("m is not one. Did you mean M"))
            editor.replace_text("Condition on the sizes", "M <= 4")
            editor.answer("Add")
            editor.add_step("unroll C.i")
            editor.wait_for_steps([*STEPS[:2], "unroll C.i"])
            editor.find("Proved under its condition")
            editor.choose("Other exports", "C for Several Targets…", "r")
            editor.answer("Export…")
            editor.choose_file(editor.folder / "all.c")
            editor.wait_for_files("all.h")
            self.assertRegex((editor.folder / "all.h").read_text(),
                             r"generic: version when M <= 4\n.*generic: slow_one")
            editor.key("alt+2", "ctrl+z", "ctrl+z")
            editor.wait_for_steps(STEPS[:2])

            editor.key("ctrl+d")
            comparison = editor.find("Compare Schedules")
            editor.find("C", "page tab", root=comparison).queryAction().doAction(0)
            editor.wait(lambda: (code := editor.lookup("C text", root=comparison))
                        and "matmul" in code.queryText().getText(0, -1), "the C of one side")
            editor.activate("Time Both")
            editor.find(re.compile(r"^(fast|slow_one) is [\d.]+ times as fast"))


if __name__ == "__main__":
    harness.main()
