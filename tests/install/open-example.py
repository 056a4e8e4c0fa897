"""The installed editor finds its examples, and opens one from the gallery."""
import re
import unittest

import harness


class InstalledEditor(unittest.TestCase):
    def test_opens_an_example(self):
        with harness.Editor() as editor:
            editor.click(editor.find(re.compile("^Blur")))
            editor.wait_for_text("Kernel text", "kernel blur")
            editor.find(re.compile("^loop out"))

    def test_opens_an_example_that_imports_a_file(self):
        with harness.Editor() as editor:
            editor.activate("Matmul on an accelerator", "push button")
            editor.find("memory scratchpad")


if __name__ == "__main__":
    harness.main()
