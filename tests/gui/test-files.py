"""No work is lost: closing, crashing, and other programs' changes."""

import re
import unittest

import harness
from kernels import MATMUL, SCALE, scheduled

SPLIT = "split C.j 8 -> jo ji"


class Files(unittest.TestCase):
    def test_closing_asks(self):
        with harness.make_folder() as folder:
            with harness.Editor(text=MATMUL, folder=folder) as editor:
                editor.add_step(SPLIT)
                editor.wait_for_title("• kernel.tw")
                editor.key("ctrl+w")
                editor.answer("Cancel")
                editor.key("ctrl+w")
                editor.answer_and_exit("Save")
            self.assertIn(SPLIT, (folder / "kernel.tw").read_text())

            with harness.Editor(folder / "kernel.tw", folder=folder) as editor:
                editor.add_step("unroll C.ji")
                editor.wait_for_title("• kernel.tw")
                editor.click("Close")
                editor.answer_and_exit("Discard")
            with harness.Editor(folder=folder) as editor:
                editor.click("kernel.tw")
                editor.wait_for_steps([SPLIT])

    def test_text_that_does_not_parse_outlives_a_crash(self):
        with harness.make_folder() as folder:
            with harness.Editor(text=scheduled(MATMUL, SPLIT), folder=folder) as editor:
                editor.key("alt+1", "ctrl+End")
                editor.type("kernel unfinished(")
                editor.wait(lambda: any(b"unfinished(" in path.read_bytes()
                                        for path in (folder / ".local").rglob("*")
                                        if path.is_file()), "the copy")
                editor.kill()
            with harness.Editor(folder / "kernel.tw", folder=folder) as editor:
                editor.find(re.compile("recovered after a crash"))
                editor.wait_for_text("Kernel text", "kernel unfinished(")
                editor.wait_for_steps([SPLIT])
                editor.wait_for_title("• kernel.tw")

    def test_a_change_on_disk_is_noticed_and_never_overwritten_unasked(self):
        with harness.Editor(text=MATMUL) as editor:
            path = editor.folder / "kernel.tw"
            editor.find("loop C.k")
            path.write_text(SCALE)
            editor.click("Load from Disk")
            editor.find("loop B.x")

            editor.add_step("split B.x 4 -> xo xi")
            editor.wait_for_title("• kernel.tw")
            path.write_text(MATMUL)
            editor.key("ctrl+s")
            editor.answer("Cancel")
            self.assertEqual(path.read_text(), MATMUL)
            editor.key("ctrl+s")
            editor.answer("Replace")
            editor.wait_for_title("kernel.tw")
            self.assertIn("split B.x 4", path.read_text())

    def test_recovered_work_does_not_overwrite_a_later_change(self):
        with harness.make_folder() as folder:
            path = folder / "kernel.tw"
            with harness.Editor(text=MATMUL, folder=folder) as editor:
                editor.add_step(SPLIT)
                editor.wait(lambda: list((folder / ".local").rglob("*.work")), "the copy")
                editor.kill()
            path.write_text(SCALE)
            with harness.Editor(path, folder=folder) as editor:
                editor.find(re.compile("changed on disk since"))
                editor.key("ctrl+s")
                editor.find("Replace the file on disk?")
                editor.answer("Cancel")
            self.assertEqual(path.read_text(), SCALE)

    def test_other_encodings_are_kept_or_asked_about(self):
        words = "卷积".encode("gbk")
        text = "# @\n" + scheduled(MATMUL.replace("  sample", '  attr by = "@"\n  sample'),
                                   "split C.i 4 -> io ii  # @")
        with harness.make_folder() as folder:
            path = folder / "kernel.tw"
            path.write_bytes(text.encode().replace(b"@", words))
            with harness.Editor(path, folder=folder) as editor:
                editor.add_step(SPLIT)
                editor.wait_for_title("• kernel.tw")
                editor.key("ctrl+s")
                editor.wait_for_title("kernel.tw")
                saved = path.read_bytes()
                self.assertEqual((saved.count(words), SPLIT.encode() in saved), (3, True))

                editor.key("alt+1", "ctrl+End")
                editor.type("# typed")
                for key, heading in [("ctrl+s", "Replace the text that is not UTF-8?"),
                                     ("ctrl+e", "Export this C?")]:
                    editor.key(key)
                    editor.find(heading)
                    editor.answer("Cancel")
                self.assertEqual(path.read_bytes(), saved)
                editor.key("ctrl+s")
                editor.answer("Replace")
                editor.wait(lambda: b"# typed" in path.read_bytes(), "the save")

    def test_a_failed_save_keeps_the_work(self):
        with harness.make_folder() as folder:
            (folder / "gone").mkdir()
            path = folder / "gone/kernel.tw"
            path.write_text(MATMUL)
            with harness.Editor(path, folder=folder) as editor:
                editor.add_step(SPLIT)
                path.unlink()
                path.parent.rmdir()
                editor.find(re.compile("moved or deleted"))
                editor.key("ctrl+w")
                editor.answer("Save")
                editor.find("Could not save")
                editor.answer("Close")
                editor.wait_for_steps([SPLIT])
                editor.wait_for_title("• kernel.tw")

    def test_a_newer_project_is_refused_and_names_stay_text(self):
        with harness.make_folder() as folder:
            newer = folder / "<b>new & é.twproj"
            text = '{"format": "tilewright-project", "version": 99}'
            newer.write_text(text)
            odd = folder / "<i>a & b.tw"
            odd.write_text(MATMUL)
            with harness.Editor(newer, folder=folder) as editor:
                editor.find("Could not open “<b>new & é.twproj”")
                editor.find(re.compile("newer"))
                editor.answer("Close")
                editor.key("ctrl+o")
                editor.choose_file(odd)
                editor.wait_for_title(odd.name)
                editor.key("ctrl+e")
                editor.choose_file(folder / "<u>x & y.c")
                editor.wait_for_files("<u>x & y.c")  # Taken as markup, its toast would warn.
            self.assertEqual(newer.read_text(), text)


if __name__ == "__main__":
    harness.main()
