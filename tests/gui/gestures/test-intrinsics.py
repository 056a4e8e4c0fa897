"""The examples about intrinsics, scheduled afresh by pointer; and repairs and new intrinsics."""

import re
import unittest

import harness
from canvas import Canvas

SPLIT = "split z.i 16 -> io ii"


def example(name, *steps):
    """Its text, with these steps in place of its own schedules."""
    text = (harness.SOURCE_ROOT / "data/examples" / f"{name}.tw").read_text()
    kernel = re.search(r"^kernel (\w+)", text, re.M)[1]
    lines = "".join(f"  {step}\n" for step in steps)
    return text[:text.index("\nschedule ")] + f"\nschedule {kernel} {{\n{lines}}}\n"


def tensorize(editor, loop, intrinsic):
    editor.band(loop, loop.split(".")[0])
    editor.release()
    editor.take_offer(intrinsic)


class Questions(unittest.TestCase):
    def test_tails(self):
        with Canvas(text=example("tails")) as editor:
            editor.split("z.i", 16)
            editor.drop("write z", "loop z.io")
            for intrinsic, label in [("add_upto16", "also does"), ("add16", "plain loops")]:
                tensorize(editor, "z.ii", intrinsic)
                self.assertIn(label, editor.find(f"call {intrinsic}").description)
                editor.key("ctrl+z")
                editor.wait_until_gone(f"call {intrinsic}")
            editor.drop("read x in z", "loop z.io", 0.25)
            editor.drop("read y in z", "loop z.io", 0.25)
            editor.click("loop z.io", button=3)
            editor.activate("Last tile", "menu item")
            editor.activate(re.compile("^Pad"), "menu item")
            editor.wait(lambda: "tail=pad" in editor.steps()[0], "a padded tail")
            editor.drop("intrinsic add16", "loop z.ii")
            self.assertIn("padded", editor.find("call add16").description)

    def test_abstract_operation(self):
        with Canvas(text=example("abstract")) as editor:
            editor.drop("intrinsic max16", "loop z.i")
            editor.wait_for_steps([SPLIT, "tensorize z.ii with max16"])
            for target, instruction in [("neon", "vmaxq_f32"), ("my_board", "board_max16")]:
                editor.click("Target, compiler and threads")
                editor.activate(f"target {target}")
                editor.wait_for_text("C text", instruction)

    def test_table_after_a_repair(self):
        with Canvas(text=example("table")) as editor:
            editor.band("y.i", "y")
            editor.release()
            editor.find("square_by_table differs in extent")
            editor.take_offer("square_by_table")
            editor.wait_for_steps(["split y.i 32 -> io ii", "tensorize y.ii with square_by_table"])
            editor.wait_for_text("C text", "static const int32_t")
            editor.key("ctrl+z")
            editor.wait_for_steps([])

    def test_reads_writes_and_dma(self):
        cached = ["split C.i 256 -> io ii", "cache_read B at C.io -> R scope=sram"]
        with Canvas(text=example("bus", *cached)) as editor:
            editor.hover("intrinsic dma_in", "loop C.ii")
            editor.release()
            editor.find("dma_in differs in operator")
            editor.key("Escape")
            editor.wait_until_gone("dma_in differs in operator")
            editor.drop("intrinsic dma_in", "loop R.d0")
            editor.drop("intrinsic bus_read", "read A in C")
            editor.drop("intrinsic bus_write", "write C")
            editor.wait_for_steps(cached + ["tensorize R.d0 with dma_in",
                                            "replace_load A with bus_read",
                                            "replace_store C with bus_write"])
            editor.find("call bus_read")
            editor.wait_for_text("C text", "hw_write(p_base")

    def test_scalar_with_a_new_intrinsic_and_its_own(self):
        with Canvas(text=example("scalar")) as editor:
            editor.band("Z.j", "Z")
            editor.release()
            editor.activate("New intrinsic from this region", "push button")
            editor.wait_for_steps(["tensorize Z.j with z_tile"])
            editor.wait_for_text("Kernel text", "intrinsic z_tile(")
            editor.key("ctrl+z")
            editor.wait_for_steps([])
            editor.wait_for_text("Kernel text", "z_tile", present=False)
            tensorize(editor, "Z.j", "axpy")
            editor.wait_for_text("C text", "alpha * gain[i], ")


harness.main()
