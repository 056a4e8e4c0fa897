"""Whole schedules by pointer alone. With a folder in TILEWRIGHT_SCREENSHOTS, it also takes the
pictures of docs/walkthrough.md."""

import os
import pathlib
import re
import subprocess
import unittest

import harness
from canvas import BLUR, MATMUL, Canvas


def photograph(editor, name, height, view="Canvas", above=0):
    if folder := os.environ.get("TILEWRIGHT_SCREENSHOTS"):
        box = editor.box(view)
        harness.xdotool("sleep", 3)  # for the preview to glide into place
        subprocess.run(["import", "-window", "root", "-crop",
                        f"{box.width}x{height}+{box.x}+{box.y - above}", "+repage", "-strip",
                        pathlib.Path(folder) / f"{name}.png"], check=True)


class Schedules(unittest.TestCase):
    def assert_checked(self, editor):
        editor.key("ctrl+r")
        editor.find(re.compile("^Proved for all sizes"))
        editor.find(re.compile("^Matches the reference"))

    def test_the_packed_tensorized_matmul_takes_at_most_12_gestures(self):
        with Canvas(text=MATMUL) as editor:
            editor.start_split("C.i", 6)
            photograph(editor, "walk-split", 390)
            editor.finish()
            editor.split("C.j", 16)
            editor.split("C.k", 256)
            editor.drop("grip C.jo", "loop C.io")
            editor.drop("grip C.ko", "loop C.jo")
            editor.hover("grip C.ki", "loop C.ii")
            photograph(editor, "walk-reorder", 450)
            editor.finish()
            editor.drop("write C", "loop C.io")
            editor.band("C.ki", "C")
            editor.release()
            photograph(editor, "walk-band", 800)
            editor.take_offer("gemm_6x16")
            editor.hover("read B in C", "loop C.jo", 0.7)
            photograph(editor, "walk-pack", 630)
            editor.finish()
            editor.drop("node A", "loop C.ko", 0.7)
            self.assertLessEqual(editor.gestures, 12)
            editor.wait_for_steps([
                "split C.i 6 -> io ii", "split C.j 16 -> jo ji", "split C.k 256 -> ko ki",
                "reorder C jo io ii", "reorder C ko jo io ii ji", "reorder C ki ii ji",
                "cache_write C at C.io -> Cw", "tensorize C.ki with gemm_6x16",
                "pack B at C.jo -> Bp", "pack A at C.ko -> Ap"])
            editor.wait_for_text("C text", "gemm_6x16")
            self.assert_checked(editor)
            editor.show_tab("Memory")
            editor.click("name C.io")
            photograph(editor, "walk-done", 800)
            photograph(editor, "walk-memory", 785, "Touched regions", above=46)

    def test_the_sliding_window_blur_takes_at_most_10_gestures(self):
        with Canvas(text=BLUR) as editor:
            editor.split("out.y", 32)
            editor.split("out.x", 16)
            editor.drop("tool Vectorize", "loop out.xi")
            editor.drop("tool Parallel", "loop out.yo")
            editor.drop("node bx", "loop out.yi", 0.4)
            editor.drop("buffer bx", "loop out.yo")
            editor.split("bx.x", 16)
            editor.drop("tool Vectorize", "loop bx.xi")
            self.assertLessEqual(editor.gestures, 10)
            editor.wait_for_steps([
                "split out.y 32 -> yo yi", "split out.x 16 -> xo xi", "vectorize out.xi",
                "parallel out.yo", "compute_at bx out.yi", "store_at bx out.yo",
                "split bx.x 16 -> xo xi", "vectorize bx.xi"])
            self.assertRegex(editor.find("buffer bx").description, r"^bx: u16\[[34], 640\]")
            self.assert_checked(editor)


if __name__ == "__main__":
    harness.main()
