"""Each gesture, by a real pointer."""

import re

import harness
from canvas import BLUR, HEAT, MATMUL, SharedEditor


class Loops(SharedEditor):
    def test_a_ruler_splits_and_its_cut_changes_the_factor_in_place(self):
        editor = self.editor
        editor.split("C.i", 6)
        self.expect("split C.i 6 -> io ii")
        self.assertEqual(editor.find("loop C.io").description, "84 tiles of 6, the last has 2")
        cut = editor.box("cut C.io").at()
        self.assertAlmostEqual(cut[0], editor.pointer[0], delta=5)
        editor.drop("tool Unroll", "loop C.ii")
        editor.press(cut)
        editor.glide((cut[0] + 20, cut[1]), 2)
        editor.slide_to(4)
        editor.finish()
        self.expect("split C.i 4 -> io ii", "unroll C.ii")

    def test_shift_splits_into_parts(self):
        with self.editor.holding("shift"):
            self.editor.split("C.j", 4)
        self.expect("split C.j parts=4 -> jo ji")

    def test_a_grip_reorders_and_fuses(self):
        editor = self.editor
        editor.drop("grip C.j", "name C.i")
        self.expect("fuse C.i C.j -> ij")
        grip = editor.box("grip C.k").at()
        editor.drag(grip, (grip[0], editor.box("loop C.ij").at()[1]))
        self.expect("fuse C.i C.j -> ij", "reorder C k ij")

    def test_tensors_are_cached_and_packed(self):
        editor = self.editor
        editor.drop("write C", "loop C.j")
        editor.drop("read A in C", "loop C.i", 0.3)
        editor.drop("node B", "root", 0.7)
        self.expect("cache_write C at C.j -> Cw", "cache_read A at C.i -> Ar",
                    "pack B at root -> Bp")

    def test_a_hover_previews_and_escape_cancels(self):
        editor = self.editor
        editor.wait_for_text("C text", "matmul")
        editor.hover("read B in C", "loop C.j", 0.7)
        editor.wait_for_callout("preview pack B at C.j -> Bp")
        editor.wait_for_text("C text", "Bp")
        editor.key("Escape")
        editor.release()
        editor.wait_for_text("C text", "Bp", present=False)
        self.expect()

    def test_a_clicked_chip_is_carried_to_the_next_click(self):
        self.editor.click("tool Parallel")
        self.editor.click("loop C.i")
        self.expect("parallel C.i")

    def test_an_intrinsic_is_dropped_with_its_repair_as_one_undo(self):
        editor = self.editor
        editor.click("more tools")
        editor.drop("intrinsic gemm_6x16", "loop C.i")
        editor.click("more tools")
        self.assertRegex(editor.steps()[-1], "^tensorize C.* with gemm_6x16")
        self.assertGreater(len(editor.steps()), 1)
        editor.find("call gemm_6x16")
        editor.key("ctrl+z")
        self.expect()

    def test_folding_zooming_and_panning(self):
        editor = self.editor
        editor.click("fold C.j")
        editor.wait_until_gone("loop C.k")
        editor.click("fold C.j")
        before = editor.box("loop C.k")
        editor.key("plus", "plus", "plus")
        editor.wait(lambda: editor.box("loop C.k").height > before.height * 1.9, "a zoom")
        zoomed = editor.box("loop C.k")
        harness.xdotool("mousemove", *editor.point("Canvas"), "mousedown", 2,
                        "mousemove_relative", "--", -100, 0, "sleep", 0.1, "mouseup", 2)
        editor.wait(lambda: editor.box("loop C.k").x == zoomed.x - 100, "a pan")
        editor.click("Fit")
        editor.wait(lambda: editor.box("loop C.k") == before, "the fit")

    def test_the_memory_view_follows_the_selection_and_a_drag(self):
        editor = self.editor
        editor.split("C.i", 6)
        editor.show_tab("Memory")
        editor.click("name C.io")
        editor.find("One iteration of C.io")
        regions = editor.find("Touched regions")

        def shows(text):
            regions.clear_cache()
            return text in regions.description

        editor.wait(lambda: shows("A[0:6, 0:500]"), "the first tile")
        editor.click("Next iteration")
        editor.wait(lambda: shows("A[6:12, 0:500]"), "the second tile")
        editor.click("Play or pause")
        editor.wait(lambda: not shows("A[6:12"), "playback")
        slider = editor.box("Iteration")
        editor.drag(slider.at(0.5), slider.at(1.02))
        editor.wait(lambda: shows("C[498:500, 0:500]"), "the tail")

        editor.start_split("C.j", 16)
        editor.find("After the drop")
        editor.key("Escape")
        editor.release()
        editor.wait_until_gone("After the drop")

        editor.click("Export the animation")
        editor.choose_file(editor.folder / "played")
        editor.wait_for_files("played.svg")
        self.assertIn("@keyframes", (editor.folder / "played.svg").read_text())


class Stages(SharedEditor):
    text = BLUR

    def test_compute_at_store_at_and_back_to_the_root(self):
        editor = self.editor
        editor.drop(editor.box("statement bx").at(0.015), "loop out.x")
        editor.drop("buffer bx", "loop out.y")
        self.expect("compute_at bx out.x", "store_at bx out.y")
        editor.key("ctrl+z")
        self.expect("compute_at bx out.x")
        editor.drag("node bx", editor.box("Canvas").at(0.5, 0.9))
        self.expect("compute_at bx out.x", "compute_at bx root")

    def test_a_refusal_says_why_and_offers_its_fix(self):
        editor = self.editor
        editor.drop("stage bx", "loop out.y")
        editor.hover("grip out.x", "name out.y")
        editor.wait_for_callout("refused bx is placed at out.y")
        fix = editor.announcer.description.partition(": ")[2]
        editor.release()
        self.expect("compute_at bx out.y")
        editor.click(editor.find(fix, "push button"))
        editor.wait(lambda: "compute_at bx out.x" in editor.steps(), "the fix")

    def test_resting_on_a_target_times_the_drop(self):
        editor = self.editor
        editor.click("Run")
        editor.hover("stage bx", "loop out.y")
        editor.wait(lambda: editor.callout() and re.match(r"[\d.]+ .?s → [\d.]+ .?s",
                                                          editor.announcer.description), "times")
        editor.key("Escape")
        editor.release()
        self.expect()
        editor.wait(lambda: editor.find("share bx").description.endswith("of the time"), "shares")

    def test_inline(self):
        self.editor.drop("node bx", "statement out", 0.95)
        self.expect("inline bx")
        self.editor.wait_until_gone("loop bx.y")


class Relatives(SharedEditor):
    text = """kernel both(A: f32[M, K]) -> Y, Z {
      P[i < M] = sum(k < K, A[i, k])
      Y[i < M] = max(P[i], 0)
      Z[i < M] = A[i, 0] * 2
      assume K > 0
    }"""

    def test_compute_after(self):
        self.editor.drop("node Y", "loop P.i")
        self.expect("compute_after Y P.i")

    def test_compute_with(self):
        self.editor.drop("node Z", "loop Y.i")
        self.expect("compute_with Z.i Y.i")

    def test_a_click_opens_a_stage_and_so_does_a_resting_drag(self):
        editor = self.editor
        editor.click("Fold all")
        editor.wait_until_gone("loop Z.i")
        editor.click("stage Z")
        editor.find("loop Z.i")
        editor.hover("stage Y", "fold P")
        editor.glide("loop P.i", 2)
        editor.finish()
        self.expect("compute_after Y P.i")
        editor.click("Open all")
        editor.find("statement Y")

    def test_a_tool_acts_on_all_the_selected_stages(self):
        editor = self.editor
        editor.click("node P")
        with editor.holding("shift"):
            editor.click("stage Z")
        with editor.holding("ctrl"):
            editor.click("stage P")
        editor.find(re.compile("^2 stages are selected"), "label")
        editor.drop("tool Parallel", "stage Z")
        marks = editor.names("mark ", editor.find("Canvas"))
        self.assertEqual([name.partition(".")[0] for name in marks], ["mark Y", "mark Z"])

    def test_the_graph_and_the_enclosing_loops_stay_and_take_drops(self):
        editor = self.editor
        editor.click("root")
        editor.key("plus", "plus", "plus")
        editor.wait(lambda: editor.box("loop P.i").height > 50, "a zoom")
        editor.click("Canvas", button=5, repeat=2)
        editor.wait(lambda: editor.box("root").y < editor.box("Canvas").y, "the heading to go")
        names = ["Canvas", "node Y", "stage P", "loop P.i"]
        self.assertEqual(sorted(names, key=lambda name: editor.box(name).y), names)
        editor.drop("node Y", "loop P.i", 0.3)
        self.expect("compute_after Y P.i")
        editor.key("0")


class Intrinsics(SharedEditor):
    text = """kernel add(x: f32[N], y: f32[N]) -> z {
      sample N = 129
      z[i < N] = x[i] + y[i]
    }
    intrinsic add16(a: f32[16], b: f32[16]) -> c {
      c[i < 16] = a[i] + b[i]
    }
    intrinsic bus(a: f32[]) -> c {
      c[] = a[]
    }"""

    def test_a_band_offers_intrinsics_and_the_tag_tells_the_tail(self):
        editor = self.editor
        editor.split("z.i", 16)
        editor.band("z.ii", "z")
        editor.release()
        editor.find("offer add_f32")
        editor.take_offer("add16")
        self.expect("split z.i 16 -> io ii", "tensorize z.ii with add16")
        self.assertIn("plain loops", editor.find("call add16").description)

    def test_reads_and_writes_are_replaced_in_the_explicit_view(self):
        editor = self.editor
        editor.click("Reads and writes")
        editor.wait(lambda: "read(x, i)" in editor.find("read x in z").description, "t0 = read")
        editor.drop("intrinsic bus", "read x in z")
        editor.drop("intrinsic bus", "write z")
        self.expect("replace_load x with bus", "replace_store z with bus")
        self.assertEqual(editor.names("call "), ["call bus", "call bus"])
        editor.click("Reads and writes")


class MenusAndKeys(SharedEditor):
    text = MATMUL + "schedule matmul {\n  split C.j 8 -> jo ji\n}\n"
    start = ["split C.j 8 -> jo ji"]

    def test_the_context_menu(self):
        self.editor.click("loop C.ji", button=3)
        self.editor.activate("Vectorize", "menu item")
        self.expect("vectorize C.ji")

    def test_keys_make_and_remove_steps(self):
        editor = self.editor
        editor.click("loop C.i")
        editor.key("s", "7", "Return", "Down", "u")
        self.expect("split C.i 7 -> io ii", "unroll C.ii")
        editor.key("Delete", "alt+Down")
        self.expect("split C.i 7 -> io ii", "reorder C jo ii")

    def test_keys_carry_a_tensor(self):
        editor = self.editor
        editor.click("write C")
        editor.key("space", "Up", "Up", "Up", "Return")
        self.expect("cache_write C at C.jo -> Cw")

    def test_a_new_name_reaches_later_steps(self):
        editor = self.editor
        editor.click("loop C.ji")
        editor.key("v", "F2")
        editor.find("New name")
        editor.type("lane")
        editor.key("Return")
        editor.wait_for_steps(["split C.j 8 -> jo lane", "vectorize C.lane"])

    def test_a_hint_is_shown_until_its_gesture_is_made(self):
        editor = self.editor
        hint = re.compile("^Drag a read tensor")
        editor.move("read A in C")
        editor.find(hint, "label")
        editor.drop("read A in C", "loop C.i", 0.3)
        editor.move("read B in C")
        editor.wait_until_gone(hint, "label")


class Marks(SharedEditor):
    text = """kernel pick(A: f32[256], P: u8[N]) -> B {
  sample N = 4096
  B[x < N] = A[i32(P[x])]
}
"""

    def test_one_that_needs_the_passes_follows_the_step(self):
        self.editor.click("loop B.x")
        self.editor.key("v")
        self.editor.find("trouble gathers A in B")


class Recurrences(SharedEditor):
    text = HEAT

    def test_a_refused_reorder_is_allowed_after_a_grip_is_dragged_sideways(self):
        editor = self.editor
        editor.find("carried by U.t")
        grip, top = editor.box("grip U.i").at(), editor.box("grip U.t").at()
        editor.press(grip)
        editor.glide(top, 3)
        editor.wait_for_callout("refused ")
        editor.glide((grip[0] + 120, grip[1]), 3)
        editor.wait_for_callout("preview skew U.i by U.t 1 -> is")
        editor.finish()
        editor.drag(editor.box("grip U.is").at(), editor.box("grip U.t").at())
        self.expect("skew U.i by U.t 1 -> is", "reorder U is t")


if __name__ == "__main__":
    harness.main()
