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


if __name__ == "__main__":
    harness.main()
