"""The panes, Find, the passes, the IR tree, hints, the roofline and blame, by pointer."""

import pathlib
import re
import unittest

import harness

PLUGINS = pathlib.Path(harness.PROGRAM).parents[1] / "tests/library"

MATMUL = """kernel matmul(A: f32[M, K], B: f32[K, N]) -> C {
  sample M = 100, N = 200, K = 300
  C[i < M, j < N] = sum(k < K, A[i, k] * B[k, j])
}
"""

SCALE = """kernel scale(A: f32[n]) -> B {
  sample n = 100
  B[i < n] = A[i] * A[i] + 2
}

schedule scale {
  split B.i 8 -> io ii
  vectorize B.ii
}
"""
SCALE_STEPS = ["split B.i 8 -> io ii", "vectorize B.ii"]


def open_tab(editor, name):
    editor.click(editor.find(name, "page tab"))


class Panes(unittest.TestCase):
    def fits_a_small_window(self, editor):
        self.assertGreaterEqual(editor.box("Canvas").width, 600)
        edge = editor.box("Maximize the tabs").x
        for tab in editor.find("Memory", "page tab").parent:
            box = editor.box(tab)
            self.assertLessEqual(box.x + box.width, edge, tab.name)

    def finds(self, editor):
        editor.key("ctrl+f")  # No text is on view, so the kernel opens.
        editor.type("A[")
        editor.find("1 of 2")
        editor.key("Return")
        editor.find("2 of 2")
        editor.key("ctrl+g")
        editor.find("1 of 2")
        editor.type("z")
        editor.find("Not found")
        editor.key("Escape")
        editor.wait_until_gone("Not found")
        open_tab(editor, "Loop IR")
        editor.wait_for_text("Loop IR text", "vectorized")
        editor.key("ctrl+f")
        editor.type("vectorized")
        editor.find("1 of 1")
        editor.key("Escape")

    def maximizes(self, editor):
        before = editor.box("Canvas")
        editor.key("ctrl+m")
        editor.wait(lambda: editor.box("Loop IR text").width > 1200, "the tab to fill the window")
        editor.key("Escape")
        editor.wait_until_gone("Show All Panes")
        editor.click("Maximize the canvas")
        editor.wait(lambda: editor.box("Canvas").width == 1280, "the canvas to fill the window")
        editor.click("Show All Panes")
        editor.wait(lambda: editor.box("Canvas") == before, "the canvas to be as it was")

    def test_panes_find_and_the_remembered_layout(self):
        with harness.make_folder() as folder:
            with harness.Editor(text=SCALE, folder=folder, size=(1280, 720)) as editor:
                self.fits_a_small_window(editor)
                self.finds(editor)
                self.maximizes(editor)
                before = editor.box("Canvas")
                divider = (before.x + before.width + 2, before.y + 200)
                editor.drag(divider, (divider[0] - 60, divider[1]))
                editor.wait(lambda: editor.box("Canvas").width == before.width - 60, "the divider")
                editor.key("F9")
                editor.wait_until_gone("Kernel text")
                canvas = editor.box("Canvas")
                self.assertEqual(canvas.x + canvas.width, before.x + before.width - 60)
            with harness.Editor(text=SCALE, folder=folder, size=None) as editor:
                self.assertEqual((editor.size, editor.box("Canvas")), ((1280, 720), canvas))
                editor.find("Loop IR text")
                editor.key("F9")
                editor.find("Kernel text")
                editor.click("Collapse or open the kernel")
                editor.wait_for_steps(SCALE_STEPS)
                editor.key("ctrl+question")
                editor.find("Go to the tabs", "label")


class Inspect(unittest.TestCase):
    def test_tree_and_passes(self):
        with harness.Editor(text=SCALE) as editor:
            open_tab(editor, "Tree")
            tree = editor.find("IR tree")
            editor.find("i64  0…12", root=tree)
            store = editor.find(re.compile(r"^B\[.*\] = "), "label", tree)
            editor.click(store, repeat=2)
            editor.find("i64  0…99", root=tree)
            graph = editor.find("Expression graph")
            editor.wait(lambda: graph.clear_cache() or graph.description
                        == "B[8 * io + ii]; +; *; A[8 * io + ii]; 2.0", lambda: graph.description)

            editor.click(editor.find(re.compile("^for io"), "label", tree))
            open_tab(editor, "Loop IR")
            text = editor.find("Loop IR text", "text")
            editor.wait(lambda: text.clear_cache() or "line 2" in text.description, "the selection")

            open_tab(editor, "C")
            code = editor.find("C text", "text")
            editor.wait(lambda: code.clear_cache() or "hot loop" in code.description, "the loop")
            line = int(code.description.split()[-1])
            self.assertIn("tw_f32x", editor.text("C text").splitlines()[line])

            open_tab(editor, "Passes")
            editor.click("pass simplify")
            passes = editor.names("pass ")
            for _ in range(passes.index("pass vectorize") - passes.index("pass simplify")):
                editor.key("Down")
            editor.key("Return")
            editor.find("This is the IR after the pass vectorize; later passes change it.")
            editor.wait_for_text("IR after the pass", "ramp(")
            self.assertRegex(editor.text("IR after the pass"), r"(?m)^- +vectorized for ii")
            # The canvas shows the full tiles and the tail apart.
            editor.wait(lambda: len(editor.names("statement B")) == 2, "the nest after the pass")

            editor.click("Nodes")
            editor.find("f32×8", root=editor.find("Nodes after the pass"))
            editor.click("Changes")

            editor.click("run vectorize")
            editor.wait_for_steps(SCALE_STEPS + ["pass vectorize enabled=false"])
            editor.wait_for_text("IR after the pass", "ramp(", present=False)
            editor.click("run vectorize")
            editor.wait_for_steps(SCALE_STEPS)

            editor.choose("Add Pass", "specialize", "Return")
            editor.answer("Add")
            editor.wait_for_steps(SCALE_STEPS + ["pass specialize n=100"])
            editor.wait_for_text("IR after the pass", "A: f32[100]")
            editor.click("Configure specialize")
            editor.replace_text("Options of specialize", "n=64")
            editor.answer("Apply")
            editor.wait_for_text("IR after the pass", "A: f32[64]")
            editor.click("Remove specialize")
            editor.wait_for_steps(SCALE_STEPS)

    def test_the_open_tree_follows_edits(self):
        with harness.Editor(text=SCALE) as editor:
            open_tab(editor, "Tree")
            tree = editor.find("IR tree")

            def wait_for_loops(*names):
                def read():
                    return [loop[1] for node in editor.walk(tree) if node.getRoleName() == "label"
                            and (loop := re.search(r"for (\w+)", node.name or ""))]
                editor.wait(lambda: read() == list(names), read)

            wait_for_loops("io", "ii")
            editor.key("ctrl+l")
            editor.type("split B.io 4 -> a b")
            editor.key("Return")
            wait_for_loops("a", "b", "ii")
            editor.key("alt+2", "Up", "Up", "Up")
            wait_for_loops("i")
            editor.key("Down")
            wait_for_loops("io", "ii")
            self.assertIsNone(editor.lookup(re.compile("^vectorized"), root=tree))
            editor.key("Down")
            editor.find(re.compile("^vectorized for ii"), "label", tree)

    def test_plugin_and_blame(self):
        text = SCALE.replace("  vectorize", "  pass off_by_one\n  vectorize")
        with harness.Editor(text=text, size=(1280, 720)) as editor:
            open_tab(editor, "Passes")
            editor.find("not loaded")
            editor.choose("Add Pass", "Load a Plugin…", "l")
            editor.choose_file(PLUGINS / "off_by_one.so")
            editor.wait_until_gone("not loaded")
            open_tab(editor, "Check")
            editor.click(editor.find("Run", "push button"))
            editor.click(editor.find("Find the Cause", "push button"))
            editor.find(re.compile("first wrong after the pass off_by_one, of step 2"))
            editor.click(editor.find("Switch Step 2 Off", "push button"))
            editor.wait_until_gone("Switch Step 2 Off")
            editor.click(editor.find("Run", "push button"))
            editor.find(re.compile("Matches the reference"))

    def test_hints_and_roofline(self):
        with harness.Editor(text=MATMUL) as editor:
            open_tab(editor, "Hints")
            editor.click("Apply hint: C is computed one element at a time")
            editor.wait(lambda: any("tensorize C." in step for step in editor.steps()), "the steps")
            editor.wait_until_gone("C is computed one element at a time")

            open_tab(editor, "Roofline")
            editor.click(editor.find("Measure", "push button"))

            def has_one_share():
                names = editor.names()
                summary = re.compile(r"(\S+ GFLOP/s), (.+): (.+% of what .+)")
                if not (found := next(filter(None, map(summary.fullmatch, names)), None)):
                    return False
                names.remove(found[0])
                rest = "\n".join(names)
                # A disturbed time has a warning in the place of its share.
                return (found[1] in rest and found[2] in rest
                        and (found[3] in rest or "The machine was busy" in rest))

            editor.wait(has_one_share, "the plot to agree with the headline and the status bar")

    def test_timeline(self):
        example = pathlib.Path(__file__).resolve().parents[2] / "data/examples/systolic/product.tw"
        with harness.Editor(path=example) as editor:
            editor.find("systolic", "label")
            open_tab(editor, "Timeline")
            editor.click(editor.find("Measure", "push button"))
            editor.find(re.compile("C text of the target systolic"))
            editor.answer("Trust and Run")
            editor.find(re.compile(r"^multiply is busy \d+% of the time"))
            editor.find(re.compile(r"^The processor waits for loads [\d.]+% of the time"))
            picture = editor.find(re.compile("^Timeline of "))
            self.assertIn("multiply: 640 times on processor, 10240 ticks", picture.description)

            def close_up():
                picture.clear_cache()
                return [int(number) for number in re.findall(r"\d+", picture.name)]

            length, _ = close_up()
            box = editor.box(picture)
            whole_run = box.y + 40
            editor.drag((box.x + box.width // 2, whole_run), (box.x + box.width - 30, whole_run))
            editor.wait(lambda: close_up()[1] > 9000, "the close-up to follow the pointer")
            editor.click((box.x + box.width // 2, whole_run), button=4)
            editor.wait(lambda: close_up()[0] < length, "the wheel to zoom")
            editor.key("Home")
            editor.wait(lambda: close_up()[1] == 0, "the start of the run")
            editor.click("Show more of the run", repeat=2)
            editor.wait(lambda: close_up()[0] > length, "the button to zoom")


if __name__ == "__main__":
    harness.main()
