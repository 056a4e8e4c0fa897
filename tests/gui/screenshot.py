"""Takes docs/images/editor.png after three hints. Its times are real: use a quiet machine."""

import os
import re
import time

import harness
from gestures.canvas import Canvas

HINTS = 3


def take_hint(editor):
    before = editor.steps()
    time.sleep(2)  # for the card to be of this schedule
    editor.click(re.compile("^Next hint: "))
    editor.wait(lambda: editor.steps() != before, "the hint's steps")


def take():
    with Canvas(path=harness.SOURCE_ROOT / "tests/bench/kernels/enhance.tw") as editor:
        for _ in range(HINTS):
            take_hint(editor)
        editor.click("Run")
        editor.find(re.compile("^Matches the reference"))
        editor.move((800, 945))
        time.sleep(12)  # for the shares and the times of the entries
        editor.screenshot(harness.SOURCE_ROOT / "docs/images/editor.png")


if "TILEWRIGHT_GUI_DISPLAY" in os.environ:
    take()
else:
    harness.run_on_private_display()
