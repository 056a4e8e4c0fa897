"""From the unscheduled matmul to exported C that runs, by pointer; and from the gallery."""

import re
import subprocess
import unittest

import harness
from gestures.canvas import Canvas

CALLER = r"""
#include "product.h"
enum { M = 13, K = 7, N = 37 };
int main(void) {
  static float a[M * K], b[K * N], c[M * N];
  for (int i = 0; i < M * K; i++) a[i] = i % 5 - 2;
  for (int i = 0; i < K * N; i++) b[i] = i % 7 - 3;
  if (matmul(M, K, N, a, b, c) != 0) return 1;
  for (int i = 0; i < M * N; i++) {
    float sum = 0;
    for (int k = 0; k < K; k++) sum += a[i / N * K + k] * b[k * N + i % N];
    if (c[i] != sum) return 2;
  }
  return 0;
}
"""


def lift(editor, loop, above):
    grip = editor.box(f"grip {loop}").at()
    editor.press(grip)
    editor.glide((grip[0], editor.box(f"loop {above}").at()[1]), 3)
    editor.finish()


def compile_and_run(folder, *sources):
    subprocess.run(["cc", "-std=c11", "-Wall", "-Wextra", "-Werror", *sources, "-lm"], cwd=folder,
                   check=True)
    subprocess.run(["./a.out"], cwd=folder, check=True, stdout=subprocess.DEVNULL)


class MainJob(unittest.TestCase):
    def schedule_by_pointer(self, editor):
        editor.split("C.j", 16)
        editor.split("C.i", 6)
        editor.wait_for_text("C text", "io = ")
        lift(editor, "C.jo", "C.ii")
        lift(editor, "C.k", "C.ii")
        editor.drop("write C", "loop C.jo")
        editor.find("node Cw")
        editor.drop("tool Vectorize", "loop C.ji")
        editor.drop("tool Unroll", "loop C.ii")
        self.assertEqual([step.split()[0] for step in editor.steps()],
                         ["split", "split", "reorder", "reorder", "cache_write", "vectorize",
                          "unroll"])
        editor.wait_for_text("C text", "f32x")

        editor.click("Undo", repeat=2)
        editor.wait_for_text("C text", "f32x", present=False)
        editor.band("C.k", "C")
        editor.release()
        editor.take_offer("gemm_6x16")
        editor.click("Undo")
        editor.wait_until_gone("call gemm_6x16")
        editor.click("Redo")
        editor.find("call gemm_6x16")
        editor.wait_for_text("C text", "gemm_6x16")
        editor.click("Loop IR")
        editor.wait_for_text("Loop IR text", "gemm_6x16")
        editor.click("C")

    def test_schedule_run_export_save_and_reopen(self):
        with harness.make_folder() as folder:
            with Canvas(args=["--new"], folder=folder) as editor:
                self.schedule_by_pointer(editor)
                editor.click("Sizes")
                editor.replace_text("size M", "50")
                editor.key("Return")
                editor.find(re.compile("^M 50 "))
                editor.click("Run")
                editor.find("Proved for all sizes")
                editor.find("Matches the reference")
                editor.find(re.compile("GFLOP/s"))

                editor.click("Export C")
                editor.choose_file(folder / "product.c")
                editor.wait_for_files("product.c", "product.h")
                (folder / "caller.c").write_text(CALLER)
                compile_and_run(folder, "caller.c", "product.c")

                # A disturbed time is not saved. It has no spread, and the editor takes it again.
                editor.find(re.compile("s ±"), root=editor.find(re.compile("GFLOP/s")).parent)
                editor.click("Save")
                editor.choose_file(folder / "product.twproj")
                editor.wait_for_title("product.twproj")
                views = (editor.steps(), editor.text("Kernel text"), editor.text("C text"))
                editor.click("Close")
                editor.process.wait(harness.TIMEOUT)

            with harness.Editor(folder / "product.twproj", folder=folder) as editor:
                editor.wait_for_text("C text", "matmul")
                self.assertEqual((editor.steps(), editor.text("Kernel text"),
                                  editor.text("C text")), views)
                editor.find(re.compile("^M 50 "))
                editor.find(re.compile("GFLOP/s"))

    def test_an_example_from_the_gallery_is_exported_in_other_ways(self):
        with harness.Editor(size=(1280, 720), style="dark") as editor:
            editor.click("Transpose")
            editor.wait_for_title("transpose.tw")
            editor.choose("Other exports", "Canvas as SVG…", "s")
            editor.choose_file(editor.folder / "nest")
            editor.wait_for_files("nest.svg")
            self.assertIn("<svg", (editor.folder / "nest.svg").read_text())

            (editor.folder / "t.h").write_text("mine")
            editor.choose("Other exports", "C with a Test and Benchmark…", "t")
            editor.choose_file(editor.folder / "t.c")
            editor.find(re.compile(r"/t\.h is not"), "label")
            self.assertEqual((editor.folder / "t.h").read_text(), "mine")
            editor.answer("Replace")
            editor.wait_for_files("t.c", "t_main.c")
            compile_and_run(editor.folder, "t_main.c", "t.c")


if __name__ == "__main__":
    harness.main()
