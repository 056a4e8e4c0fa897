"""Takes docs/images/editor.png in the middle of a drag. Its times are real: use a quiet machine."""

import os
import re
import time

import harness
from kernels import scheduled

DENSE = """kernel dense(X: f32[M, K],
             W: f32[K, N],
             bias: f32[N]) -> Y {
  sample M = 500, N = 500, K = 256
  P[i < M, j < N] = sum(k < K,
    X[i, k] * W[k, j])
  Y[i < M, j < N] = max(0,
    P[i, j] + bias[j])
}
"""
STEPS = ["split Y.j 64 -> jo ji", "split Y.i 6 -> io ii", "reorder Y jo io ii ji",
         "compute_at P Y.io", "reorder P k i j", "vectorize Y.ji", "tensorize P.k with gemm_6x64"]


def take():
    with harness.make_folder() as folder:
        (folder / "dense.tw").write_text(scheduled(DENSE, *STEPS))
        with harness.Editor(folder / "dense.tw", folder=folder) as editor:
            editor.click("Run")
            first = editor.find("(no schedule)")
            figure = re.compile(r"\d .?s\b")
            editor.wait(lambda: editor.lookup(figure, root=first), "all the times", 600)
            end = editor.box("loop Y.jo").at(0.6)
            editor.press("node W")
            editor.glide(end)
            editor.wait_for_text("C text", "Wp")
            time.sleep(1)
            editor.screenshot(harness.SOURCE_ROOT / "docs/images/editor.png")


if "TILEWRIGHT_GUI_DISPLAY" in os.environ:
    take()
else:
    harness.run_on_private_display()
