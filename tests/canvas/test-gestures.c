#include "tests/canvas/sheets.h"

#include "canvas/gesture/menu.h"
#include "canvas/gesture/rename.h"
#include "canvas/gesture/stops.h"
#include "canvas/scene/sheet.h"

static const char pipeline[] = "intrinsic bus(a: f32[]) -> c {\n  c[] = a[]\n}\n"
                               "memory near {\n  capacity 65536\n}\n"
                               "kernel pipeline(A: f32[M, K], B: f32[M, N]) -> Y, Z {\n"
                               "  P[i < M, j < N] = sum(k < K, A[i, k] * B[i, j])\n"
                               "  Q[i < M, j < N] = B[i, j] * 2\n"
                               "  Y[i < M, j < N] = P[i, j] + 1\n"
                               "  Z[i < M, j < N] = Q[i, j] + 1\n"
                               "}\n";

static TwDrag *start(const TwTestSheet *sheet, const char *name) {
  const TwItem *source = tw_test_item(sheet, name);
  return tw_drag_new(sheet->list, sheet->palette, source, tw_rect_center(source->box), false);
}

static void move_to(TwDrag *drag, const TwTestSheet *sheet, const char *name, double across) {
  TwRect face = tw_item_get_face(tw_test_item(sheet, name));
  tw_drag_move(drag, (TwPoint){face.x + across * face.width, face.y + face.height / 2});
}

static void assert_drop(const TwDrag *drag, const char *steps) {
  g_autoptr(TwTryout) tryout =
      drag->hovered ? tw_edit_try(drag->list.schedule, drag->hovered->move.edit, true) : NULL;
  g_assert_cmpstr(tryout ? tryout->text : NULL, ==, steps);
  g_assert_no_error(tryout ? tryout->refusal : NULL);
}

static void test_drops(void) {
  static const struct {
    const char *source, *target;
    double across;
    const char *step;
  } drops[] = {
      {"grip P.k", "loop P.i", 0.5, "reorder P k i j"},
      {"grip P.i", "loop P.k", 0.5, "reorder P j k i"},
      {"grip P.i", "name P.j", 0.5, "fuse P.i P.j -> ij"},
      {"grip P.j", "name P.i", 0.5, "fuse P.i P.j -> ij"},
      {"grip P.j", "loop P.j", 0.5, NULL},
      {"write P", "loop P.j", 0.5, "cache_write P at P.j -> Pw"},
      {"write P", "statement P", 0.9, NULL},
      {"write P", "loop Y.i", 0.5, "compute_at P Y.i"},
      {"read A in P", "loop P.i", 0.45, "cache_read A at P.i -> Ar"},
      {"read A in P", "loop P.i", 0.55, "pack A at P.i -> Ap"},
      {"read A in P", "loop Y.i", 0.5, NULL},
      {"node B", "loop Q.i", 0.2, "cache_read B at Q.i -> Br"},
      {"node Q", "loop Z.j", 0.5, "compute_at Q Z.j"},
      {"node Q", "loop Z.i", 0.95, "pack Q at Z.i -> Qp"},
      {"statement Q", "statement Z", 0.9, "inline Q"},
      {"statement Q", "statement Y", 0.9, "compute_with Q.j Y.j"},
      {"statement Y", "loop P.j", 0.5, "compute_after Y P.j"},
      {"statement Z", "loop Y.j", 0.5, "compute_with Z.j Y.j"},
      {"tool Parallel", "statement Z", 0.9, "parallel Z.j"},
      {"tool Pack", "loop P.i", 0.9, "pack B at P.i -> Bp"},
      {"tool Split", "loop Y.j", 0.01, "split Y.j 4 -> jo ji"},
      {"intrinsic bus", "read Q in Z", 0.5, "replace_load Q with bus"},
      {"intrinsic bus", "write Y", 0.5, "replace_store Y with bus"},
  };
  g_auto(TwTestSheet) sheet = tw_test_sheet(pipeline, "");
  for (size_t i = 0; i < G_N_ELEMENTS(drops); i++) {
    g_autoptr(TwDrag) drag = start(&sheet, drops[i].source);
    move_to(drag, &sheet, drops[i].target, drops[i].across);
    assert_drop(drag, drops[i].step);
  }
}

/* The edit that is committed, and not just its preview, must give `expected`. */
static void assert_schedule(const TwTestSheet *sheet, const char *source, const char *target,
                            double across, const char *expected) {
  g_autoptr(TwDrag) drag = start(sheet, source);
  move_to(drag, sheet, target, across);
  g_assert_nonnull(drag->hovered);
  g_autoptr(TwTryout) preview = tw_edit_try(drag->list.schedule, drag->hovered->move.edit, true);
  g_assert_no_error(preview->refusal);
  g_autoptr(TwTryout) committed = tw_edit_try(drag->list.schedule, preview->edit, true);
  g_autofree char *shown = tw_test_list_steps(preview->schedule),
                  *made = tw_test_list_steps(committed->schedule);
  g_assert_cmpstr(shown, ==, expected);
  g_assert_cmpstr(made, ==, expected);
}

static void test_moved_copies(void) {
  g_auto(TwTestSheet) sheet =
      tw_test_sheet(TW_TEST_MATMUL, "pack B at C.i -> Bp\nparallel Bp.k\nsplit C.j 4 -> jo ji");
  const char *const handles[] = {"buffer Bp", "stage Bp", "read Bp in C", "node Bp"};
  for (size_t i = 0; i < G_N_ELEMENTS(handles); i++)
    assert_schedule(&sheet, handles[i], "root", 0.5,
                    "pack B at root -> Bp;parallel Bp.k;split C.j 4 -> jo ji;");
  assert_schedule(&sheet, "buffer Bp", "loop C.jo", 0.5,
                  "split C.j 4 -> jo ji;pack B at C.jo -> Bp;parallel Bp.k;");

  g_auto(TwTestSheet) caches = tw_test_sheet(
      TW_TEST_MATMUL, "cache_read A at root -> Ar\ncache_write C at C.j -> Cw\ncompute_at Ar C.j");
  assert_schedule(&caches, "buffer Ar", "loop C.i", 0.5,
                  "cache_read A at C.i -> Ar;cache_write C at C.j -> Cw;");
  assert_schedule(&caches, "buffer Ar", "loop C.i", 0.9,
                  "cache_read A at root -> Ar;cache_write C at C.j -> Cw;compute_at Ar C.j;"
                  "store_at Ar C.i;");
  assert_schedule(&caches, "buffer Cw", "loop C.i", 0.5,
                  "cache_read A at root -> Ar;cache_write C at C.i -> Cw;compute_at Ar C.j;");
}

static void test_chosen_copies(void) {
  static const char gram[] = "kernel gram(X: f32[N, K]) -> G, D {\n"
                             "  A[i < N, k < K] = X[i, k] * 2\n"
                             "  G[i < N, j < N] = sum(k < K, A[i, k] * A[j, k])\n"
                             "  D[i < N, k < K] = X[i, k] + 1\n"
                             "}\n";
  g_auto(TwTestSheet) sheet = tw_test_sheet(gram, "");
  assert_schedule(&sheet, "read A in G", "loop G.i", 0.9, "pack A at G.i -> Ap read=1;");
  assert_schedule(&sheet, "tool Pack", "loop G.i", 0.9, "pack A at G.i -> Ap read=2;");
  assert_schedule(&sheet, "read X in D", "root", 0.9, "pack X at root -> Xp reader=D;");

  g_auto(TwTestSheet) packed = tw_test_sheet(gram, "pack A at root -> Ap read=1");
  assert_schedule(&packed, "read A in G", "loop G.j", 0.9,
                  "pack A at root -> Ap read=1;pack A at G.j -> Ap2 read=2;");
  assert_schedule(&packed, "node Ap", "loop G.i", 0.75,
                  "pack A at root -> Ap read=1;cache_read Ap at G.i -> Ap_r;");
  assert_schedule(&packed, "node Ap", "loop G.i", 0.95,
                  "pack A at root -> Ap read=1;pack Ap at G.i -> Ap_p;");

  g_auto(TwTestSheet) inlined = tw_test_sheet(gram, "inline A");
  assert_schedule(&inlined, "node A", "loop G.j", 0.75, "inline A;cache_read A at G.j -> Ar;");
}

static void test_folded_rows(void) {
  g_autofree char *path = tw_test_path("tests/bench/kernels/enhance.tw"), *text = NULL;
  g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
  g_auto(TwTestSheet) sheet = tw_test_sheet(text, "");
  g_assert_true(tw_test_item(&sheet, "stage ratio")->is_folded);
  assert_schedule(&sheet, "stage mask", "stage ratio", 0.1,
                  "compute_at sharp ratio.y;compute_at mask ratio.y;");
  assert_schedule(&sheet, "stage mask", "stage sharp", 0.95, "inline mask;");
  assert_schedule(&sheet, "tool Parallel", "stage result", 0.5, "parallel result.y;");
  sheet.list.selected = (TwStrings){(const char *[]){"sharp", "mask"}, .count = 2};
  assert_schedule(&sheet, "tool Vectorize", "stage mask", 0.5,
                  "split mask.x 8 -> xo xi;vectorize mask.xi;"
                  "split sharp.x 8 -> xo xi;vectorize sharp.xi;");
  assert_schedule(&sheet, "tool Inline", "stage detail", 0.5, "inline detail;");
  g_autoptr(TwDrag) drag = start(&sheet, "tool Tensorize");
  move_to(drag, &sheet, "stage mask", 0.5);
  g_assert_cmpint(drag->hovered->move.act, ==, TW_ACT_OFFER);
}

/* An inner grip lies under the start of the name above it. */
static void test_straight_reorder(void) {
  g_auto(TwTestSheet) sheet = tw_test_sheet(TW_TEST_MATMUL, "");
  g_autoptr(TwDrag) drag = start(&sheet, "grip C.j");
  TwRect grip = drag->source->box;
  tw_drag_move(drag, (TwPoint){grip.x + grip.width - 1, tw_rect_center(grip).y - TW_HEADER_HEIGHT});
  assert_drop(drag, "reorder C j i");
}

static char *format_stops(int64_t extent, int lanes) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwInts stops = tw_list_stops(arena, extent, lanes, 0);
  GString *text = g_string_new(NULL);
  for (int i = 0; i < stops.count; i++)
    g_string_append_printf(text, "%s%d", i > 0 ? " " : "", stops.at[i]);
  return g_string_free(text, FALSE);
}

static void test_stops(void) {
  g_autofree char *tails = format_stops(129, 8), *few = format_stops(6, 8);
  g_assert_cmpstr(tails, ==, "2 3 4 5 6 8 12 16 24 32 43 48 64 128");
  g_assert_cmpstr(few, ==, "2 3 4 5 6");
  g_autoptr(TwArena) arena = tw_arena_new();
  const int64_t extents[] = {-1, 0, 1, 5040, INT64_MAX};
  for (size_t i = 0; i < G_N_ELEMENTS(extents); i++) {
    TwInts stops = tw_list_stops(arena, extents[i], 0, 0);
    g_assert_true(stops.count > 0 && stops.count <= 26);
  }
}

static void test_ruler_and_cut(void) {
  g_auto(TwTestSheet) sheet =
      tw_test_sheet(TW_TEST_MATMUL, "tile C.i C.j 6 16 -> io jo ii ji\nvectorize C.ji");
  g_autoptr(TwDrag) ruler = start(&sheet, "ruler C.k");
  move_to(ruler, &sheet, "ruler C.k", -3);
  assert_drop(ruler, "split C.k 2 -> ko ki");
  tw_drag_step(ruler, 1);
  assert_drop(ruler, "split C.k 3 -> ko ki");
  tw_drag_type(ruler, 1);
  tw_drag_type(ruler, 9);
  assert_drop(ruler, "split C.k 19 -> ko ki");
  g_assert_cmpstr(ruler->hovered->move.note, ==, "4 tiles of 19, the last has 7");
  tw_drag_step(ruler, -1);
  assert_drop(ruler, "split C.k 16 -> ko ki");
  tw_drag_move(ruler, (TwPoint){ruler->start.x, ruler->start.y + 300});
  assert_drop(ruler, NULL);

  g_autoptr(TwDrag) cut = start(&sheet, "cut C.jo");
  move_to(cut, &sheet, "cut C.jo", 0.5);
  assert_drop(cut, "tile C.i C.j 6 16 -> io jo ii ji");
  move_to(cut, &sheet, "cut C.jo", 1000);
  g_autoptr(TwTryout) tryout = tw_edit_try(sheet.list.schedule, cut->hovered->move.edit, true);
  g_assert_cmpstr(tryout->text, ==, "tile C.i C.j 6 512 -> io jo ii ji");
  g_assert_cmpstr(tryout->casualty, ==, "vectorize C.ji");
}

static void test_band(void) {
  g_auto(TwTestSheet) sheet = tw_test_sheet(TW_TEST_MATMUL, "");
  TwRect above = tw_item_get_face(tw_test_item(&sheet, "loop C.i"));
  g_autoptr(TwDrag) drag =
      tw_drag_new(sheet.list, sheet.scene, NULL, (TwPoint){above.x + 4, above.y + 20}, false);
  move_to(drag, &sheet, "statement C", 0.9);
  g_assert_cmpint(drag->hovered->move.act, ==, TW_ACT_OFFER);
  g_assert_cmpstr(drag->hovered->move.item->name, ==, "loop C.j");
}

static void test_preview_keeps_its_target_in_place(void) {
  g_auto(TwTestSheet) sheet = tw_test_sheet(pipeline, "");
  g_auto(TwTestSheet) after = tw_test_sheet(pipeline, "compute_at P Y.j");
  g_autoptr(TwDrag) drag = start(&sheet, "statement P");
  move_to(drag, &sheet, "loop Y.j", 0.5);
  double place = tw_test_item(&sheet, "loop Y.j")->box.y;
  g_assert_cmpfloat(tw_test_item(&after, "loop Y.j")->box.y, !=, place);
  tw_drag_anchor_preview(drag, after.scene);
  g_assert_cmpfloat(tw_test_item(&after, "loop Y.j")->box.y, ==, place);
}

static void note_made_steps(GHashTable *made, const char *kernel, const char *steps) {
  g_auto(TwTestSheet) sheet = tw_test_sheet(kernel, steps);
  for (int i = 0; i < sheet.scene->items.count; i++) {
    TwMenu menu = tw_make_menu(sheet.list, sheet.scene->items.at[i]);
    for (int j = 0; j < menu.count; j++)
      for (int k = 0; k < menu.at[j].moves.count; k++) {
        const TwMove *move = &menu.at[j].moves.at[k];
        if (move->act == TW_ACT_OFFER)
          g_hash_table_add(made, "tensorize");
        if (!(move->edit.lines || move->edit.wish) || g_hash_table_contains(made, move->kind->name))
          continue;
        g_autoptr(TwTryout) tryout = tw_edit_try(sheet.list.schedule, move->edit, true);
        g_assert_true(move->edit.wish || g_str_has_prefix(tryout->text, move->kind->name));
        if (!tryout->refusal && strstr(tryout->text, move->kind->name))
          g_hash_table_add(made, (char *)move->kind->name);
      }
  }
}

/* Passes are added in their own pane. */
static void test_menus_make_every_step(void) {
  g_autoptr(GHashTable) made = g_hash_table_new(g_str_hash, g_str_equal);
  g_hash_table_add(made, "pass");
  note_made_steps(made, pipeline,
                  "split Z.j 8 -> jo ji\ncompute_at Q Z.jo\ncache_read A at P.i -> Ar");
  note_made_steps(made, "kernel k(P: u8[n]) -> H {\n H[b < 9] = sum(i < n, i32(P[i] == u8(b))) }",
                  "");
  note_made_steps(made,
                  "intrinsic clear(n: size) -> c {\n  c[i < n] = 0.0\n}\n"
                  "intrinsic move(a: f32[n]) -> c {\n  c[i < n] = a[i]\n}\n" TW_TEST_MATMUL,
                  "split C.k 8 -> ko ki\nreorder C ko i j ki\ncache_write C at C.i -> Cw");
  int count;
  const TwStepKind *kinds = tw_step_kinds(&count);
  for (int i = 0; i < count; i++)
    if (!g_hash_table_contains(made, kinds[i].name))
      g_test_fail_printf("no menu of canvas/gesture/menu.c makes the step %s", kinds[i].name);
}

static void assert_renamed(const TwTestSheet *sheet, const char *item, const char *name,
                           const char *expected) {
  const TwSchedule *schedule = sheet->list.schedule;
  g_autoptr(TwTryout) tryout = tw_edit_try(
      schedule, tw_edit_rename(sheet->list.arena, schedule, tw_test_item(sheet, item), name), true);
  g_autofree char *steps = tw_test_list_steps(tryout->schedule);
  g_assert_cmpstr(steps, ==, expected);
}

static void test_rename(void) {
  g_auto(TwTestSheet) sheet =
      tw_test_sheet(TW_TEST_MATMUL,
                    "split C.j 8 -> jo ji\nreorder C k ji\npack B at C.jo -> Bp\nvectorize Bp.ji");
  assert_renamed(&sheet, "loop C.ji", "v",
                 "split C.j 8 -> jo v;reorder C k v;pack B at C.jo -> Bp;vectorize Bp.v;");
  assert_renamed(&sheet, "node Bp", "panel",
                 "split C.j 8 -> jo ji;reorder C k ji;pack B at C.jo -> panel;vectorize panel.ji;");
  assert_renamed(&sheet, "node Bp", "A", "");
  assert_renamed(&sheet, "loop C.ji", "two words", "");
  g_assert_null(tw_item_get_given_name(sheet.list.schedule, tw_test_item(&sheet, "loop C.k")));
  /* A stage may be called like a keyword. */
  g_auto(TwTestSheet) odd = tw_test_sheet(
      TW_TEST_MATMUL, "cache_read A at root -> at\npack B at C.j -> Bp\ncompute_at at C.i");
  assert_renamed(&odd, "node at", "Ar",
                 "cache_read A at root -> Ar;pack B at C.j -> Bp;compute_at Ar C.i;");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/gestures/drops", test_drops);
  g_test_add_func("/gestures/moved-copies", test_moved_copies);
  g_test_add_func("/gestures/chosen-copies", test_chosen_copies);
  g_test_add_func("/gestures/folded-rows", test_folded_rows);
  g_test_add_func("/gestures/straight-reorder", test_straight_reorder);
  g_test_add_func("/gestures/stops", test_stops);
  g_test_add_func("/gestures/ruler-and-cut", test_ruler_and_cut);
  g_test_add_func("/gestures/band", test_band);
  g_test_add_func("/gestures/anchored-preview", test_preview_keeps_its_target_in_place);
  g_test_add_func("/gestures/menus-make-every-step", test_menus_make_every_step);
  g_test_add_func("/gestures/rename", test_rename);
  return g_test_run();
}
