"""What the tests of gestures share: kernels, and an editor that counts its gestures."""

import contextlib
import re
import unittest

import harness

MATMUL = """kernel matmul(A: f32[M, K], B: f32[K, N]) -> C {
  sample M = 500, N = 500, K = 500
  C[i < M, j < N] = sum(k < K, A[i, k] * B[k, j])
}
"""

BLUR = """kernel blur(in: u16[H + 2, W + 2]) -> out {
  sample H = 480, W = 640
  bx[y < H + 2, x < W] = (in[y, x] + in[y, x + 1] + in[y, x + 2]) / 3
  out[y < H, x < W] = (bx[y, x] + bx[y + 1, x] + bx[y + 2, x]) / 3
}
"""

HEAT = """kernel heat(A: f32[n], T: size) -> B {
  sample T = 40, n = 400
  U[t < T + 1, i < n] = select(t == 0, A[i], U[t - 1, max(i - 1, 0)] + U[t - 1, min(i + 1, n - 1)])
  B[i < n] = U[T, i]
}
"""

PARTS = {"Canvas": "loop grip name ruler cut fold statement write read buffer call node root "
                   "stage share trouble carried memory segment touch device depth",
         "Palette": "tool intrinsic more"}


class Canvas(harness.Editor):
    def __init__(self, **options):
        self.gestures = 0
        super().__init__(**options)

    def lookup(self, name, role=None, root=None):
        """Looks for the canvas's parts in the canvas alone, which is much quicker."""
        view = next((view for view, parts in PARTS.items()
                     if isinstance(name, str) and name.split()[0] in parts.split()), None)
        return super().lookup(name, role, self.find(view) if view else root)

    def press(self, target):
        self.gestures += 1
        super().press(target)

    def click(self, target, button=1, repeat=1):
        self.gestures += 1
        super().click(target, button, repeat)

    @contextlib.contextmanager
    def holding(self, modifier):
        harness.xdotool("keydown", modifier)
        try:
            yield
        finally:
            harness.xdotool("keyup", modifier)

    def callout(self):
        """What the canvas says that a drop would do: "preview STEP", "refused REASON" or ""."""
        if not hasattr(self, "announcer"):
            canvas = self.find("Palette").parent
            self.announcer = next(node for node in canvas if node.getRoleName() == "status bar")
        self.announcer.clear_cache()
        return self.announcer.name or ""

    def wait_for_callout(self, start):
        self.wait(lambda: self.callout().startswith(start),
                  lambda: f"{start!r} beside the pointer, not {self.callout()!r}")

    def factor(self):
        return int(self.wait(lambda: re.search(r"^preview .*?[ =](\d+)", self.callout()))[1])

    def slide_to(self, factor):
        """Moves along the ruler until the preview has the factor, as a user does."""
        stride, direction = 16, 0
        for _ in range(40):
            seen = self.factor()
            if seen == factor:
                return
            # More parts are shorter ones, and so further left.
            wanted = 1 if (seen < factor) != ("parts=" in self.callout()) else -1
            stride = max(stride // 2, 1) if wanted == -direction else stride
            direction = wanted
            self.glide((self.pointer[0] + direction * stride, self.pointer[1]), 1)
            self.settle()
        raise AssertionError(f"the ruler has no stop at {factor}")

    def settle(self):
        """Returns when the editor has handled the motions so far, which it does once a frame."""
        for _ in range(2):
            harness.xdotool("sleep", 0.03)
            self.callout()

    def start_split(self, loop, factor):
        ruler = self.box(f"ruler {loop}")
        self.press(ruler.at(0.6))
        self.glide(ruler.at(0.4), 2)
        self.slide_to(factor)

    def finish(self):
        """Lets go, and waits for the steps to change."""
        before = self.steps()
        self.release()
        self.wait(lambda: self.steps() != before, f"a step after {before}")

    def split(self, loop, factor):
        self.start_split(loop, factor)
        self.finish()

    def hover(self, source, target, across=0.5):
        end = self.box(target).at(across)
        self.press(source)
        self.glide(end, 3)

    def drop(self, source, target, across=0.5):
        self.hover(source, target, across)
        self.finish()

    def band(self, loop, statement):
        """Draws from the corner of the loop's header to the far end of its statement."""
        header, end = self.box(f"loop {loop}"), self.box(f"statement {statement}").at(0.95, 0.9)
        self.press((header.x - 4, header.y + 2))
        self.glide(end, 3)

    def take_offer(self, intrinsic):
        """Clicks it. Extents inside a popover are right only relative to the popover."""
        before = self.steps()
        popover = self.find(re.compile("^Tensorize "), root=self.find("Palette").parent)
        offer, origin = self.box(self.find(f"offer {intrinsic}", root=popover)), self.box(popover)
        windows = harness.xdotool("search", "--onlyvisible", "--pid", self.process.pid).split()
        popup = next(window for window in windows if window != self.window)
        place = dict(line.split("=") for line in
                     harness.xdotool("getwindowgeometry", "--shell", popup).split())
        x, y = offer.at(0.5, 0.8)
        self.click((int(place["X"]) + x - origin.x, int(place["Y"]) + y - origin.y))
        self.wait(lambda: self.steps() != before, "the offered steps")


class SharedEditor(unittest.TestCase):
    """One editor for all the tests of a class, with each test's steps undone after it."""

    text = MATMUL
    start = []

    @classmethod
    def setUpClass(cls):
        cls.editor = Canvas(text=cls.text)

    @classmethod
    def tearDownClass(cls):
        cls.editor.close()

    def tearDown(self):
        self.editor.key("Escape")
        harness.xdotool("mouseup", 1)
        while (before := self.editor.steps()) != self.start:
            self.editor.key("ctrl+z")
            self.editor.wait(lambda: self.editor.steps() != before, "an undo")

    def expect(self, *steps):
        self.editor.wait_for_steps(self.start + list(steps))
