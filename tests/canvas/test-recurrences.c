/* What the graph, the nest, a drag and the memory view show of recurrences. */
#include "tests/canvas/sheets.h"

#include "canvas/gesture/callout.h"
#include "canvas/scene/memory.h"
#include "core/insight/playback-eras.h"
#include "core/insight/playback-focus.h"

#define PATHS                                                                                      \
  "kernel k(A: i32[m, n]) -> S {\n"                                                                \
  "  sample m = 3000, n = 2000\n"                                                                  \
  "  S[i < m, j < n] = A[i, j] + select(i > 0 and j > 0, max(S[i - 1, j], S[i, j - 1]), 0)\n}\n"
#define SOLVE                                                                                      \
  "kernel k(L: f32[n, n], v: f32[n]) -> x {\n"                                                     \
  "  sample n = 20\n"                                                                              \
  "  x[i < n] = v[i] - sum(j < i, L[i, j] * x[j])\n}\n"

static const char fields[] =
    "kernel k(A: f32[n], T: size) -> B {\n"
    "  E[t < T + 1, i < n] = select(t == 0, A[i], E[t - 1, i] - H[t - 1, i])\n"
    "  H[t < T + 1, j < n] = E[t, min(j + 1, n - 1)] - E[t, j]\n"
    "  B[i < n] = E[T, i]\n}\n";
static const char smear[] =
    "kernel k(A: f32[n], T: size) -> U {\n"
    "  U[t < T, i < n] = select(t == 0, A[i], U[t - 1, min(i + 1, n - 1)])\n}\n";
static const TwMachine machine = {{32 << 10, 512 << 10, 32 << 20}, 64, 32, 16, 1};

static int count_edges(const TwScene *scene, const TwItem *from, const TwItem *to) {
  int count = 0;
  for (int i = 0; i < scene->items.count; i++) {
    TwPoints curve = scene->items.at[i]->curve;
    count += curve.count > 0 && tw_rect_contains(tw_rect_grow(from->box, 3, 3), curve.at[0]) &&
             tw_rect_contains(tw_rect_grow(to->box, 3, 3), curve.at[curve.count - 1]);
  }
  return count;
}

static void test_cycles(void) {
  g_auto(TwTestSheet) sheet = tw_test_sheet(fields, "");
  const TwItem *first = tw_test_item(&sheet, "node E"), *last = tw_test_item(&sheet, "node H");
  g_assert_cmpfloat(first->box.x, <, last->box.x);
  g_assert_cmpint(count_edges(sheet.scene, first, first), ==, 1);
  g_assert_cmpint(count_edges(sheet.scene, first, last), ==, 1);
  g_assert_cmpint(count_edges(sheet.scene, last, first), ==, 1);
  g_assert_cmpint(count_edges(sheet.scene, last, last), ==, 0);
}

static void test_carrying_loops(void) {
  g_auto(TwTestSheet) plain = tw_test_sheet(PATHS, "");
  g_assert_cmpstr(tw_test_item(&plain, "carried by S.i")->text.text, ==, "carries S");
  g_assert_nonnull(strstr(tw_test_item(&plain, "carried by S.j")->tip, "S[i, j - 1]"));
  g_auto(TwTestSheet) front = tw_test_sheet(PATHS, "skew S.j by S.i 1 -> w\nreorder S w i");
  tw_test_item(&front, "carried by S.w");
  g_assert_null(tw_scene_find_named(front.scene, "carried by S.i"));
}

static TwDrag *drag_grip(const TwTestSheet *sheet, const char *name, TwPoint offset) {
  const TwItem *grip = tw_test_item(sheet, name);
  TwPoint start = tw_rect_center(grip->box);
  TwDrag *drag = tw_drag_new(sheet->list, sheet->scene, grip, start, false);
  tw_drag_move(drag, (TwPoint){start.x + offset.x, start.y + offset.y});
  return drag;
}

static void test_sideways(void) {
  g_auto(TwTestSheet) sheet = tw_test_sheet(smear, "");
  g_autoptr(TwDrag) nudged = drag_grip(&sheet, "grip U.i", (TwPoint){20, 0});
  g_assert_null(nudged->hovered);
  g_autoptr(TwDrag) pulled = drag_grip(&sheet, "grip U.i", (TwPoint){120, 0});
  g_assert_cmpstr(pulled->hovered->move.edit.lines, ==, "skew U.i by U.t 1 -> is");
  g_auto(TwTestSheet) product = tw_test_sheet(TW_TEST_MATMUL, "");
  g_autoptr(TwDrag) plain = drag_grip(&product, "grip C.j", (TwPoint){120, 0});
  g_assert_null(plain->hovered);
}

/* U[0, 1] is needed by U[1, 0], which lies below it and to its left. */
static void test_reversed_arrow(void) {
  g_auto(TwTestSheet) sheet = tw_test_sheet(smear, "");
  g_autoptr(TwDrag) drag = drag_grip(&sheet, "grip U.i", (TwPoint){0, -TW_HEADER_HEIGHT});
  tw_drag_record(drag, drag->hovered,
                 tw_edit_try(drag->list.schedule, drag->hovered->move.edit, true));
  g_autoptr(TwScene) callout =
      tw_layout_callout(sheet.layout.typesetter, drag, (TwDropTimes){0}, 360);
  TwPoints arrow = tw_scene_find(callout, TW_ITEM_EDGE, NULL, NULL, NULL)->curve;
  g_assert_cmpfloat(arrow.at[arrow.count - 1].x, <, arrow.at[0].x);
  g_assert_cmpfloat(arrow.at[arrow.count - 1].y, >, arrow.at[0].y);
}

static TwMoment *play(const char *text, const char *stage, const char *loop, double fraction) {
  g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
  g_autoptr(TwPlayback) playback =
      tw_playback_new(schedule, (TwBindings){0}, &machine, stage, loop);
  return tw_moment_new(playback, fraction);
}

static const char *describe(const TwMemoryDrawing *drawing, const char *name) {
  return tw_scene_find_named(drawing->scene, name)->tip;
}

static void test_sum_is_looked_through(void) {
  g_autoptr(TwTypesetter) typesetter = tw_typesetter_new();
  g_autoptr(TwMoment) now = play(SOLVE, "x_sum", "i", 5.5 / 20);
  TwMemoryPage page = {tw_theme_get(false), now, .size = {600, 600}};
  g_auto(TwMemoryDrawing) drawing = tw_layout_memory(&page, typesetter, now);
  g_assert_cmpstr(describe(&drawing, "dependences of x"), ==, "x[5] needs x[0:5]");
  g_assert_null(tw_scene_find_named(drawing.scene, "front"));
}

static void test_front(void) {
  g_autoptr(TwTypesetter) typesetter = tw_typesetter_new();
  g_autoptr(TwMoment) now = play(PATHS "schedule k {\nskew S.j by S.i 1 -> w\nreorder S w i\n}\n",
                                 "S", "w", 1800.5 / 4999);
  TwMemoryPage page = {tw_theme_get(false), now, .size = {600, 600}};
  g_auto(TwMemoryDrawing) drawing = tw_layout_memory(&page, typesetter, now);
  g_assert_true(g_str_has_prefix(describe(&drawing, "dependences of S"),
                                 "S[900, 900] needs S[899, 900], S[900, 899]."));
  TwRect front = tw_scene_find_named(drawing.scene, "front")->box;
  g_assert_cmpfloat_with_epsilon(front.width, front.height, 1);

  int last = now->tensors.count - 1;
  TwFocus focus = tw_moment_find_focus(now->arena, now, last);
  static const TwElementState eras[] = {TW_ELEMENT_DONE, TW_ELEMENT_WRITTEN, TW_ELEMENT_UNTOUCHED};
  for (int i = 0; i < 3; i++) {
    TwRange element[] = {{300, 300}, {1499 + i, 1499 + i}};
    g_assert_cmpint(tw_moment_find_era(now, focus.store, (TwRanges){element, .count = 2}), ==,
                    eras[i]);
  }
  /* The whole tensor shows a staircase, with nothing far beyond it. */
  g_assert_cmpint(
      tw_moment_get_state(&now->tensors.at[last], (TwRange[]){{1400, 1400}, {1400, 1400}}), ==,
      TW_ELEMENT_UNTOUCHED);
  g_assert_cmpint(tw_moment_get_state(&now->tensors.at[last], (TwRange[]){{300, 300}, {300, 300}}),
                  ==, TW_ELEMENT_DONE);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/recurrences/cycles", test_cycles);
  g_test_add_func("/recurrences/carrying-loops", test_carrying_loops);
  g_test_add_func("/recurrences/sideways", test_sideways);
  g_test_add_func("/recurrences/reversed-arrow", test_reversed_arrow);
  g_test_add_func("/recurrences/sum-is-looked-through", test_sum_is_looked_through);
  g_test_add_func("/recurrences/front", test_front);
  return g_test_run();
}
