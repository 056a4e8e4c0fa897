"""Kills the editor at random moments of typing and saving. TILEWRIGHT_KILLS says how often."""

import os
import random
import re
import sys
import threading
import time
import unittest

import harness
from kernels import MATMUL, scheduled

KILLS = int(os.environ.get("TILEWRIGHT_KILLS", "3"))
MAY_BE_LOST = 2.0  # seconds


def type_until_killed(editor, first, chance):
    """Types numbered words, and returns when the editor was first seen to have each."""
    seen = {}
    killer = threading.Timer(chance.uniform(0.2, 3.5), editor.kill)
    saving = chance.choice([0, 0.1, 0.6])
    text = editor.find("Kernel text", "text").queryText()
    editor.key("alt+1", "ctrl+End")
    killer.start()
    number = first
    while editor.process.poll() is None:
        editor.type(f" w{number}.")
        if chance.random() < saving:
            editor.key("ctrl+s")
        try:
            shown = text.getText(0, -1)
        except Exception:  # It died under the question.
            break
        for word in re.findall(r"w(\d+)\.", shown):
            if int(word) >= first:
                seen.setdefault(int(word), time.monotonic())
        number += 1
    died = time.monotonic()
    killer.join()
    return {word: died - moment for word, moment in seen.items()}, number + 1


class Kills(unittest.TestCase):
    def test_the_file_opens_and_little_is_lost(self):
        chance = random.Random(KILLS)
        worst = 0.0
        with harness.make_folder() as folder:
            path = folder / "kernel.twproj"
            with harness.Editor(text=scheduled(MATMUL, "split C.j 8 -> jo ji"),
                                folder=folder) as editor:
                editor.replace_text("Kernel text", MATMUL + "#")
                editor.key("ctrl+shift+s")
                editor.choose_file(path)
                editor.wait_for_title(path.name)

            ages, number = {}, 0
            for kill in range(KILLS + 1):
                with harness.Editor(path, folder=folder) as editor:
                    editor.wait_for_steps(["split C.j 8 -> jo ji"])
                    text = editor.text("Kernel text")
                    worst = max([worst] + [age for word, age in ages.items()
                                           if f"w{word}." not in text])
                    self.assertLessEqual(worst, MAY_BE_LOST)
                    if kill < KILLS:
                        editor.replace_text("Kernel text", MATMUL + "#")
                        ages, number = type_until_killed(editor, number, chance)
                self.assertIn("split C.j 8", harness.command("show", path, "--view", "steps"))
                print(f"{kill} kills; the oldest edit lost was {worst:.2f} s old", file=sys.stderr)


if __name__ == "__main__":
    harness.main()
