"""Drives the editor as a user does: a real pointer and keys, and the accessibility tree.

A test file holds unittest cases and ends with `harness.main()`, which runs it under one X server
and one session bus. TILEWRIGHT_EDITOR names the program. Any warning from it fails the test.
TILEWRIGHT_GUI_FAILURES may name a folder for a screenshot of each failure.

    with harness.Editor(text=KERNEL) as editor:
        editor.drag("write C", "loop C.i")
        editor.wait_for_steps(["cache_write C at C.i -> Cw"])
"""

import collections
import contextlib
import os
import pathlib
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest

TIMEOUT = float(os.environ.get("TILEWRIGHT_GUI_TIMEOUT", "30"))
SOURCE_ROOT = pathlib.Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("TILEWRIGHT_EDITOR", str(SOURCE_ROOT / "build/app/tilewright-editor"))


class Box(collections.namedtuple("Box", "x y width height")):
    """A rectangle on the screen."""

    def at(self, across=0.5, down=0.5):
        return (round(self.x + across * self.width), round(self.y + down * self.height))


class TapResult(unittest.TextTestResult):
    """Also reports each case on standard output, for Meson to count."""

    def startTest(self, test):
        super().startTest(test)
        self.before = (len(self.failures) + len(self.errors), len(self.skipped))

    def stopTest(self, test):
        super().stopTest(test)
        verdict = "ok" if len(self.failures) + len(self.errors) == self.before[0] else "not ok"
        note = " # SKIP" if len(self.skipped) > self.before[1] else ""
        print(f"{verdict} {self.testsRun} {test.id().partition('.')[2]}{note}", flush=True)

    def stopTestRun(self):
        print(f"1..{self.testsRun}", flush=True)


def main():
    if "TILEWRIGHT_GUI_DISPLAY" in os.environ:
        runner = unittest.TextTestRunner(resultclass=TapResult, verbosity=0)
        unittest.main(module="__main__", testRunner=runner)
    run_on_private_display()


def run_on_private_display():
    """Runs this script again with a display, a bus and a home of its own, and exits."""
    with tempfile.TemporaryDirectory(prefix="tw-gui-", ignore_cleanup_errors=True) as home:
        env = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "G_DEBUG"))}
        env.update(TILEWRIGHT_GUI_DISPLAY="1", HOME=home, XDG_RUNTIME_DIR=home,
                   GSETTINGS_BACKEND="memory", GIO_USE_VFS="local", PYTHONDONTWRITEBYTECODE="1")
        # The server picks a free number, and must not reset whenever its last client goes.
        screen = os.environ.get("TILEWRIGHT_GUI_SCREEN", "1960x1120")
        with subprocess.Popen(["Xvfb", "-displayfd", "1", "-screen", "0", f"{screen}x24",
                               "-nolisten", "tcp", "-noreset"], stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL, text=True) as server:
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
            try:
                env["DISPLAY"] = ":" + server.stdout.readline().strip()
                # The bus's services greet on its standard output, which Meson reads as TAP.
                quiet_bus = 'exec dbus-run-session -- sh -c \'exec "$@" >&3\' - "$@" 3>&1 >&2'
                command = ["sh", "-c", quiet_bus, "-", sys.executable, *sys.argv]
                status = subprocess.run(command, env=env).returncode
            finally:
                server.terminate()
    sys.exit(status)


def xdotool(*arguments):
    return subprocess.run(["xdotool", *map(str, arguments)], capture_output=True, text=True,
                          timeout=TIMEOUT).stdout


def command(*arguments):
    """What the command line prints. It must succeed."""
    program = pathlib.Path(PROGRAM).with_name("tilewright")
    return subprocess.run([program, *arguments], check=True, stdout=subprocess.PIPE,
                          text=True).stdout


@contextlib.contextmanager
def make_folder():
    with tempfile.TemporaryDirectory(prefix="tw-editor-") as folder:
        yield pathlib.Path(folder)


class Editor:
    """One run of the editor. `text` is opened as kernel.tw in `folder`; or give a `path`.

    Pass the `folder` of an earlier run to keep its files, settings and recovered work.
    `size` is that of the window with its header bar, up to 1920×1080; None leaves it alone.
    Unless it is `automatic`, nothing is compiled until Run is pressed.
    A target is an accessible name, an accessible, a Box or an (x, y) on the screen.
    """

    def __init__(self, path=None, text=None, size=(1600, 960), folder=None, env=None, args=(),
                 automatic=False, style="light"):
        self.owns_folder = folder is None
        self.folder = pathlib.Path(folder or tempfile.mkdtemp(prefix="tw-editor-"))
        if text is not None:
            path = self.folder / "kernel.tw"
            path.write_text(text)
        self._write_settings(automatic, style)
        self.log = tempfile.TemporaryFile("w+")
        self.known = {}
        self.was_killed = False
        self.process = subprocess.Popen(
            [PROGRAM, *args, *([str(path)] if path else [])], cwd=self.folder, stdout=self.log,
            stderr=self.log, env=self._environment(env or {}), start_new_session=True)
        try:
            self.window = self.wait(self._find_window, "the window")
            self.app = self.wait(self._find_application, "the accessibility tree")
            self.resize(*(size or self.measure()))
        except BaseException:
            self.kill()
            raise

    def _write_settings(self, automatic, style):
        files = {
            "tilewright/editor.ini":
                f"[editor]\nautomatic={str(automatic).lower()}\nstyle={style}\n",
            "gtk-4.0/settings.ini":
                "[Settings]\ngtk-font-name=Cantarell 10.5\ngtk-enable-animations=0\n"
                "gtk-cursor-blink=0\ngtk-hint-font-metrics=1\n",
        }
        for name, text in files.items():
            path = self.folder / ".config" / name
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text)

    def _environment(self, extra):
        temporary = self.folder / "tmp"
        temporary.mkdir(exist_ok=True)
        return dict(os.environ, HOME=str(self.folder), TMPDIR=str(temporary), GDK_BACKEND="x11",
                    GSK_RENDERER="cairo", GDK_DEBUG="gl-disable", G_DEBUG="fatal-warnings",
                    G_SLICE="always-malloc", LC_ALL="C.UTF-8", LANGUAGE="",
                    LSAN_OPTIONS=f"suppressions={SOURCE_ROOT}/tests/gui/leaks.supp") | extra

    def _find_window(self):
        """The oldest, since a dialog may be up already."""
        found = xdotool("search", "--onlyvisible", "--pid", self.process.pid).split()
        return min(found, key=int, default=None)

    def _find_application(self):
        import pyatspi  # It connects to the session bus, which exists only by now.
        for app in pyatspi.Registry.getDesktop(0):
            if app and app.get_process_id() == self.process.pid and app.childCount:
                return app
        return None

    def __enter__(self):
        return self

    def __exit__(self, kind, value, traceback):
        if kind and "TILEWRIGHT_GUI_FAILURES" in os.environ:
            self.screenshot(f"{os.environ['TILEWRIGHT_GUI_FAILURES']}/"
                            f"{traceback.tb_frame.f_code.co_name}.png")
        self.close(check=kind is None)

    def output(self):
        self.log.seek(0)
        return self.log.read()

    def kill(self):
        """Ends it as a crash would, with the compilers and kernels that it started."""
        if self.process.poll() is None:
            self.was_killed = True
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def close(self, check=True):
        """Ends it without a question, and fails if it warned, crashed or leaked."""
        xdotool("mouseup", 1)
        expected = -signal.SIGKILL if self.was_killed else 0
        if self.process.poll() is None:
            self.process.terminate()
        try:
            self.process.wait(TIMEOUT)
        except subprocess.TimeoutExpired:
            self.kill()
        output = self.output()
        self.log.close()
        if self.owns_folder:
            shutil.rmtree(self.folder, ignore_errors=True)
        if check and (self.process.returncode != expected or re.search("WARNING|CRITICAL", output)):
            raise AssertionError(f"the editor ended with {self.process.returncode}:\n{output}")

    # Waiting and looking

    def wait(self, condition, what="a condition", timeout=TIMEOUT):
        """Returns the first true result of `condition`. `what` may be a function."""
        from gi.repository import GLib
        deadline, pause = time.monotonic() + timeout, 0.02
        while True:
            if self.process.poll() is not None:
                raise AssertionError(f"the editor ended with {self.process.returncode}:\n"
                                     + self.output())
            while GLib.MainContext.default().iteration(False):
                pass
            try:
                result = condition()
            except (GLib.Error, LookupError, NotImplementedError):
                result = None  # A widget went while it was being asked.
            if result:
                return result
            if time.monotonic() > deadline:
                raise AssertionError(f"timed out waiting for {what() if callable(what) else what}")
            time.sleep(pause)
            pause = min(1.5 * pause, 0.3)

    def walk(self, root=None):
        """Every visible accessible under `root`, parents first.

        Nothing is cached, as no main loop runs; and clearing the cache of a tree can crash.
        """
        root = root or self.app
        for index in range(root.childCount):
            if (child := root.get_child_at_index(index)) is not None:
                yield child
                yield from self.walk(child)

    def names(self, prefix="", root=None):
        return [name for node in self.walk(root) if (name := node.name) and name.startswith(prefix)]

    def lookup(self, name, role=None, root=None):
        """The accessible with this name, or one that a compiled pattern matches; else None."""
        def matches(node):
            found = node.name or ""
            return ((name.search(found) if isinstance(name, re.Pattern) else found == name)
                    and role in (None, node.getRoleName()))

        from gi.repository import GLib
        # Walking takes a round trip for each widget, so try the last answer first.
        node = self.known.get((name, role))
        try:
            if node is not None and root is None:
                if matches(node) and node.getIndexInParent() >= 0:
                    return node
        except GLib.Error:
            pass
        node = self.known[name, role] = next(filter(matches, self.walk(root)), None)
        return node

    def find(self, name, role=None, root=None):
        return self.wait(lambda: [n] if (n := self.lookup(name, role, root)) is not None else None,
                         f"{name!r} to appear")[0]

    def wait_until_gone(self, name, role=None):
        self.known.clear()
        self.wait(lambda: self.lookup(name, role) is None, f"{name!r} to go")

    def box(self, target):
        """Where it is on the screen, once it has a size and has stopped moving."""
        import pyatspi
        seen = [None]

        def settled():
            node = self.find(target) if isinstance(target, (str, re.Pattern)) else target
            box = tuple(node.queryComponent().getExtents(pyatspi.WINDOW_COORDS))
            still, seen[0] = box == seen[0], box
            return still and box[2] > 0 and box

        x, y, width, height = self.wait(settled, f"{target!r} to be laid out")
        return Box(x + self.border, y + self.border, width, height)

    def point(self, target):
        if isinstance(target, Box):
            return target.at()
        return target if isinstance(target, tuple) else self.box(target).at()

    def text(self, name):
        """The text of a view or an entry. "C text" and "Loop IR text" open their tabs."""
        if name in ("C text", "Loop IR text"):
            self.show_tab(name.removesuffix(" text"))
        text = self.find(name, "text").queryText()
        return text.getText(0, -1) or text.getText(0, text.characterCount)  # Entries need the end.

    def wait_for_text(self, name, part, present=True):
        self.wait(lambda: (part in self.text(name)) == present,
                  lambda: f"{part!r} in {name}, which is:\n{self.text(name)}")

    def steps(self):
        """The lines in the list of steps, without a preview."""
        rows = self.find("Steps", "list")
        names = [row.name for row in rows if row is not None]
        return [name[len("step "):] for name in names if name.startswith("step ")]

    def wait_for_steps(self, steps):
        self.wait(lambda: self.steps() == steps, lambda: f"{steps}, but they are {self.steps()}")

    def screenshot(self, path):
        subprocess.run(["import", "-window", "root", "-crop",
                        "{}x{}+{}+{}".format(*self.size, self.border, self.border), "+repage",
                        str(path)], check=True)

    # Acting

    def measure(self):
        """The size of the window's content, once it has one."""
        import pyatspi

        def content():
            extents = self.app[0][0].queryComponent().getExtents(pyatspi.WINDOW_COORDS)
            return extents.width > 0 and (extents.width, extents.height)

        return self.wait(content, "the window to be laid out")

    def resize(self, width, height):
        """Makes the window's content this large, and learns the width of its border."""
        self.border = 5  # GTK's own frame, which it draws when there is no compositor.
        self.size = (width, height)
        xdotool("windowmove", self.window, 0, 0, "windowsize", self.window,
                width + 2 * self.border, height + 2 * self.border, "windowfocus", self.window)
        self.wait(lambda: self.measure() == self.size,
                  lambda: f"a size of {self.size}, not {self.measure()}")

    def move(self, target):
        xdotool("mousemove", *self.point(target))

    def click(self, target, button=1, repeat=1):
        xdotool("mousemove", *self.point(target), "sleep", 0.03,
                "click", "--repeat", repeat, "--delay", 40, button)

    def press(self, target):
        self.pointer = self.point(target)
        xdotool("mousemove", *self.pointer, "sleep", 0.03, "mousedown", 1)

    def glide(self, target, moves=6):
        """Moves there from the last press or glide, in several motions."""
        (x0, y0), (x1, y1) = self.pointer, self.point(target)
        command = []
        for i in range(1, moves + 1):
            command += ["mousemove", x0 + (x1 - x0) * i // moves, y0 + (y1 - y0) * i // moves,
                        "sleep", 0.03]
        xdotool(*command)
        self.pointer = (x1, y1)

    def release(self):
        xdotool("sleep", 0.1, "mouseup", 1)

    def drag(self, source, destination):
        end = self.point(destination)
        self.press(source)
        self.glide(end)
        self.release()

    def key(self, *keys):
        """Keys by xdotool's names: "ctrl+z", "Return"."""
        xdotool("key", *keys)

    def type(self, text):
        xdotool("type", "--delay", 4, "--", text.replace("\n", "\r"))

    def activate(self, name, role=None):
        """Presses a button without the pointer, for popovers and dialogs, whose extents are off."""
        self.find(name, role).queryAction().doAction(0)

    def show_tab(self, title):
        """Leaves the pointer and the focus where they are, so that a drag goes on."""
        import pyatspi
        tab = self.find(title, "page tab")

        def is_shown():
            tab.clear_cache()
            return tab.getState().contains(pyatspi.STATE_SELECTED)

        # An activated button is clicked a moment later, which would undo a later change of tab.
        if not is_shown():
            self.activate(title, "page tab")
            self.wait(is_shown, f"the tab {title}")

    def add_step(self, line):
        """Types a step, and does not wait for it."""
        self.key("ctrl+l")
        self.type(line)
        self.key("Return")

    def replace_text(self, name, text):
        self.find(name, "text").queryEditableText().setTextContents(text)

    def other_windows(self):
        """The titles of the editor's windows but the main one, by their numbers."""
        windows = xdotool("search", "--onlyvisible", "--pid", self.process.pid).split()
        titles = {window: xdotool("getwindowname", window).strip() for window in windows}
        return {window: title for window, title in titles.items()
                if window != self.window and title not in ("", "tilewright-editor")}

    def answer(self, label):
        """Presses a button of the dialog that is opening, and waits for that to close."""
        def dialogs():
            return [window for window in self.app if window is not None][1:]

        dialog = self.wait(dialogs, "a dialog")[-1]
        button = re.compile(f"(^| ){re.escape(label)}$")  # GTK 4.8 says "_Save Save".
        action = self.find(button, "push button", dialog).queryAction()
        own = {window for window, title in self.other_windows().items() if title == dialog.name}
        action.doAction(0)
        # Its window outlives it for a moment, and could be taken for a file chooser.
        self.wait(lambda: dialog not in dialogs() and not own & set(self.other_windows()),
                  "the dialog to close")
        xdotool("windowfocus", self.window)

    def answer_and_exit(self, label):
        with contextlib.suppress(AssertionError):  # Waiting fails once it has gone.
            self.answer(label)
        self.process.wait(TIMEOUT)

    def choose(self, menu, item, key):
        """Opens a menu, and presses the mnemonic `key` of its item."""
        self.click(menu)
        self.find(item, "menu item")
        self.key(key)

    def wait_for_files(self, *names):
        self.wait(lambda: all((self.folder / name).exists() for name in names), names)

    def title(self):
        return xdotool("getwindowname", self.window).strip()

    def wait_for_title(self, title):
        self.wait(lambda: self.title() == title, lambda: f"{title!r}, not {self.title()!r}")

    def choose_file(self, path):
        """Answers the file chooser that is opening."""
        opened = list(self.wait(self.other_windows, "a file chooser"))[0]
        xdotool("windowfocus", "--sync", opened, "sleep", 0.3)
        self.key("ctrl+l", "ctrl+a")
        self.type(str(path))

        def accepted():
            # The chooser ignores Return until it has looked at the folder.
            time.sleep(0.4)
            if opened in self.other_windows():
                self.key("Return")
                time.sleep(0.2)
            return opened not in self.other_windows()

        self.wait(accepted, "the file chooser to close")
        xdotool("windowfocus", "--sync", self.window)
