/* Whole pipelines: rows, what they say, and that they fit. */
#include "tests/canvas/sheets.h"

#include "canvas/scene/paint.h"
#include "canvas/scene/ruler.h"
#include "canvas/scene/sheet.h"
#include "tests/canvas/tidy.h"
#include "tests/property/random-kernel.h"
#include "tests/property/random-steps.h"

#include <math.h>

static const char strips[] = "reorder result y c x\n"
                             "split result.y 32 -> yo yi\n"
                             "compute_at ratio result.yi\n"
                             "compute_at sharp result.yi\n"
                             "compute_at detail result.yi\n"
                             "compute_at mask result.yi\n"
                             "compute_at dilated result.yi\n"
                             "compute_at magnitude result.yi\n"
                             "compute_at grad_y result.yi\n"
                             "compute_at grad_x result.yi\n"
                             "compute_at blur_y result.yi\n"
                             "compute_at blur_x result.yi\n"
                             "compute_at luminance result.yi\n"
                             "store_at blur_x result.yo\n"
                             "store_at luminance result.yo\n"
                             "split blur_x.x 16 -> xo xi\n"
                             "vectorize blur_x.xi\n";

/* A kernel of the benchmarks, with `steps`, or with its own schedule if that is NULL. */
static TwTestSheet open_kernel(const char *name, const char *steps) {
  g_autofree char *relative = g_strdup_printf("tests/bench/kernels/%s.tw", name);
  g_autofree char *path = tw_test_path(relative);
  g_autofree char *text = NULL;
  g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
  char *schedule = strstr(text, "\nschedule ");
  if (steps && schedule)
    *schedule = '\0';
  return tw_test_sheet(text, steps ? steps : "");
}

static void lay_out_again(TwTestSheet *sheet, double width, double height) {
  tw_scene_unref(sheet->scene);
  sheet->layout.height = height;
  sheet->scene = tw_layout_sheet(&sheet->layout, width);
}

static void set_folded(TwTestSheet *sheet, const char *stage, const char *loop, bool is_folded) {
  if (!sheet->layout.folded)
    sheet->layout.folded = tw_arena_adopt(
        sheet->list.arena, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        (GDestroyNotify)g_hash_table_unref);
  tw_folds_set(sheet->layout.folded, stage, loop, is_folded);
  lay_out_again(sheet, sheet->scene->size.width, sheet->layout.height);
}

static void assert_fits(const char *name, const char *steps, TwSize room, int rows) {
  g_auto(TwTestSheet) sheet = open_kernel(name, steps);
  lay_out_again(&sheet, room.width, room.height);
  g_assert_cmpfloat(sheet.scene->size.width, <=, room.width);
  g_assert_cmpfloat(sheet.scene->size.height, <=, room.height);
  tw_test_assert_tidy(sheet.scene);
  for (int i = 0; i < sheet.scene->items.count; i++)
    rows -= sheet.scene->items.at[i]->kind == TW_ITEM_STAGE;
  g_assert_cmpint(rows, ==, 0);
}

static void test_pipelines_fit(void) {
  assert_fits("enhance", "", (TwSize){600, 540}, 12);
  assert_fits("enhance", strips, (TwSize){600, 540}, 12);
  assert_fits("attention", NULL, (TwSize){600, 540}, 7);
  assert_fits("layer", "", (TwSize){950, 900}, 27);
  assert_fits("layer", NULL, (TwSize){950, 900}, 23);
}

static void test_folding(void) {
  g_auto(TwTestSheet) small = tw_test_sheet(TW_TEST_MATMUL, "pack B at C.i -> Bp");
  g_assert_true(
      tw_item_contains(tw_test_item(&small, "stage Bp"), tw_test_item(&small, "write Bp")));
  set_folded(&small, "C", NULL, true);
  g_assert_null(tw_scene_find_named(small.scene, "stage Bp"));
  g_assert_cmpstr(tw_test_item(&small, "buffer Bp")->text.text, ==, "B packed");
  g_assert_true(tw_test_item(&small, "read B in C")->parent == tw_test_item(&small, "stage C"));

  g_auto(TwTestSheet) large = open_kernel("enhance", strips);
  lay_out_again(&large, 600, 540);
  g_assert_true(tw_item_contains(tw_test_item(&large, "loop result.yi"),
                                 tw_test_item(&large, "stage blur_y")));
  g_assert_null(tw_scene_find_named(large.scene, "loop dilated.x"));
  TwRect before = tw_item_get_face(tw_test_item(&large, "stage dilated"));
  set_folded(&large, "dilated", NULL, false);
  TwRect after = tw_item_get_face(tw_test_item(&large, "stage dilated"));
  g_assert_cmpmem(&before, sizeof before, &after, sizeof after);

  const TwItem *once = tw_test_item(&large, "loop dilated.y");
  g_assert_true(once->is_rowless && tw_rect_contains(after, tw_rect_center(once->box)));
  g_assert_true(tw_item_contains(once, tw_test_item(&large, "statement dilated")));
  g_assert_cmpfloat(tw_test_item(&large, "loop dilated.x")->box.y, ==, after.y + after.height);
  set_folded(&large, "dilated", "y", false);
  g_assert_cmpfloat(tw_test_item(&large, "ruler dilated.y")->box.y, >, after.y + after.height);
}

static void test_words(void) {
  g_auto(TwTestSheet) sheet = open_kernel("enhance", strips);
  g_assert_cmpstr(tw_test_item(&sheet, "read blur_x in blur_y")->tip, ==, "Reads blur_x, 5 × 1");
  g_assert_cmpstr(tw_test_item(&sheet, "read magnitude in dilated")->tip, ==,
                  "Reads magnitude, 3 × 3");
  g_assert_cmpstr(tw_test_item(&sheet, "read rgb in luminance")->tip, ==, "Reads rgb");
  g_assert_cmpstr(tw_test_item(&sheet, "stage blur_x")->tip, ==,
                  "Reads luminance, 1 × 5\nvectors of 16\nslides");
  g_assert_cmpstr(tw_test_item(&sheet, "buffer blur_x")->text.text, ==,
                  "blur_x\u200216 rows · 48 KiB");

  g_auto(TwTestSheet) inlined = open_kernel("enhance", "inline blur_x\ninline blur_y");
  g_assert_nonnull(strstr(tw_test_item(&inlined, "stage grad_x")->tip, "2 stages inlined"));
  set_folded(&inlined, "grad_x", NULL, false);
  g_assert_cmpstr(tw_test_item(&inlined, "read luminance in grad_x")->text.text, ==,
                  "luminance[y + 0..6, x + 0..6]");
  g_assert_cmpfloat(tw_test_item(&inlined, "statement grad_x")->box.height, <=, TW_HEADER_HEIGHT);

  g_auto(TwTestSheet) deep = tw_test_sheet(TW_TEST_MATMUL, "split C.i 96 -> outer_rows rest\n"
                                                           "split C.rest 6 -> middle_rows ii\n");
  g_assert_cmpstr(tw_test_item(&deep, "read A in C")->text.text, ==,
                  "A[… + 6·middle_rows + ii, k]");
}

static void test_shares_and_troubles(void) {
  g_auto(TwTestSheet) sheet = open_kernel("attention", NULL);
  g_assert_nonnull(strstr(tw_test_item(&sheet, "share O_sum")->tip, "estimated"));
  double shares[] = {0.25, 0.5, 0.25};
  g_autoptr(GHashTable) measured = g_hash_table_new(g_str_hash, g_str_equal);
  g_hash_table_insert(measured, "score_sum", &shares[0]);
  g_hash_table_insert(measured, "K_packed", &shares[1]);
  g_hash_table_insert(measured, "P", &shares[2]);
  sheet.layout.shares = measured;
  lay_out_again(&sheet, 600, 540);
  g_assert_cmpstr(tw_test_item(&sheet, "share score_sum")->tip, ==, "75% of the time");
  const TwItem *trouble = tw_test_item(&sheet, "trouble scalar in P");
  g_assert_cmpfloat(trouble->look.ink.red, >, 3 * trouble->look.ink.green);
  g_assert_nonnull(trouble->tip);
  g_assert_true(tw_scene_hit(sheet.scene, tw_rect_center(trouble->box)) == trouble->parent);
  g_assert_true(tw_test_item(&sheet, "trouble copied 43 times in score_sum")->parent ==
                tw_test_item(&sheet, "buffer K_packed")->parent);
  set_folded(&sheet, "score_sum", NULL, false);
  g_assert_cmpstr(tw_test_item(&sheet, "share score_sum")->tip, ==, "25% of the time");
  g_assert_cmpstr(tw_test_item(&sheet, "share K_packed")->tip, ==, "50% of the time");
}

/* Even when the outer loop of a split is split again. */
static void test_cut_is_under_pointer(void) {
  g_auto(TwTestSheet) plain = tw_test_sheet(TW_TEST_MATMUL, "");
  g_auto(TwTestSheet) split = tw_test_sheet(TW_TEST_MATMUL, "split C.i 6 -> io ii");
  g_auto(TwTestSheet) again =
      tw_test_sheet(TW_TEST_MATMUL, "split C.i 6 -> io ii\nsplit C.io 16 -> a b");
  const TwItem *ruler = tw_test_item(&plain, "ruler C.i");
  g_assert_cmpfloat_with_epsilon(tw_rect_center(tw_test_item(&split, "cut C.io")->box).x,
                                 tw_ruler_locate(ruler, 6), 0.51);
  g_assert_cmpfloat_with_epsilon(tw_rect_center(tw_test_item(&again, "cut C.a")->box).x,
                                 tw_ruler_locate(tw_test_item(&split, "ruler C.io"), 16), 0.51);
  g_assert_cmpfloat_with_epsilon(ruler->box.x + ruler->box.width, tw_ruler_locate(ruler, 1000),
                                 0.51);
  for (int factor = 1; factor <= 1024; factor++)
    g_assert_cmpfloat_with_epsilon(tw_ruler_read(ruler, tw_ruler_locate(ruler, factor)), factor,
                                   1e-6);
  for (int factor = 2; factor <= 6; factor++)
    g_assert_cmpfloat(tw_ruler_locate(ruler, factor) - tw_ruler_locate(ruler, factor - 1), >=, 9);
}

static void assert_colours_differ(const TwScene *scene) {
  for (int i = 0; i < scene->items.count; i++) {
    const TwItem *a = scene->items.at[i];
    for (int j = i + 1; (a->kind == TW_ITEM_READ || a->kind == TW_ITEM_WRITE) && j < a->parent->end;
         j++) {
      const TwItem *b = scene->items.at[j];
      TwColor x = a->look.ink, y = b->look.ink;
      if (b->kind == TW_ITEM_READ && !g_str_equal(a->tensor, b->tensor) &&
          hypot(x.red - y.red, hypot(x.green - y.green, x.blue - y.blue)) < 0.02)
        g_error("%s and %s have one colour", a->name, b->name);
    }
  }
}

static void test_colours(void) {
  for (int is_scheduled = 0; is_scheduled <= 1; is_scheduled++) {
    g_auto(TwTestSheet) layer = open_kernel("layer", is_scheduled ? NULL : "");
    layer.layout.opens_all = true;
    lay_out_again(&layer, 950, 0);
    assert_colours_differ(layer.scene);
  }
  g_autoptr(GString) head = g_string_new("kernel wide(A0: f32[N]");
  g_autoptr(GString) sum = g_string_new("A0[i]");
  for (int i = 1; i < 2 * TW_THEME_TENSOR_COLORS; i++) {
    g_string_append_printf(head, ", A%d: f32[N]", i);
    g_string_append_printf(sum, " + A%d[i]", i);
  }
  g_string_append_printf(head, ") -> C {\n  C[i < N] = %s\n}\n", sum->str);
  g_auto(TwTestSheet) wide = tw_test_sheet(head->str, "");
  assert_colours_differ(wide.scene);
}

static TwSchedule *draw_schedule(guint32 seed) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  TwDraft draft = tw_random_kernel(arena, random, "drawn");
  g_autofree char *text = tw_draft_to_text(&draft);
  TwSchedule *schedule = tw_test_schedule(text);
  for (int i = 0; i < 12; i++) {
    const char *lines = tw_random_step(arena, random, schedule);
    TwSchedule *next = lines ? tw_schedule_apply_text(schedule, lines, NULL) : NULL;
    if (next)
      tw_schedule_unref(schedule);
    schedule = next ? next : schedule;
  }
  return schedule;
}

static void test_random_kernels(void) {
  for (guint32 seed = 1; seed <= (g_test_slow() ? 1000 : 25); seed++) {
    g_test_message("seed %u", seed);
    g_auto(TwTestSheet) sheet = tw_test_lay_out(draw_schedule(seed), 420);
    tw_test_assert_tidy(sheet.scene);
    assert_colours_differ(sheet.scene);
    sheet.layout.opens_all = true;
    lay_out_again(&sheet, 700, 400);
    tw_test_assert_tidy(sheet.scene);
    assert_colours_differ(sheet.scene);
  }
}

/* Pixels of the stage's own colour, where its name stands, when the scene is drawn at `scale`. */
static int count_name_pixels(const TwTestSheet *sheet, const TwItem *stage, double scale) {
  enum { WIDTH = 40, HEIGHT = 8, SPINE = 4 };
  cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, WIDTH, HEIGHT);
  cairo_t *cr = cairo_create(surface);
  cairo_translate(cr, -stage->box.x * scale - SPINE,
                  HEIGHT / 2.0 - tw_rect_center(stage->box).y * scale);
  cairo_scale(cr, scale, scale);
  tw_paint_scene(cr, sheet->layout.typesetter, sheet->scene);
  cairo_destroy(cr);
  cairo_surface_flush(surface);
  int count = 0;
  for (int i = 0; i < WIDTH * HEIGHT; i++)
    count += fabs(cairo_image_surface_get_data(surface)[4 * i + 1] / 255.0 -
                  stage->look.ink.green) < 0.2;
  cairo_surface_destroy(surface);
  return count;
}

static void test_names_from_afar(void) {
  g_auto(TwTestSheet) sheet = open_kernel("enhance", "");
  g_assert_cmpint(count_name_pixels(&sheet, tw_test_item(&sheet, "stage magnitude"), 0.35), >, 60);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/rows/pipelines-fit", test_pipelines_fit);
  g_test_add_func("/rows/folding", test_folding);
  g_test_add_func("/rows/words", test_words);
  g_test_add_func("/rows/shares-and-troubles", test_shares_and_troubles);
  g_test_add_func("/rows/cut-is-under-pointer", test_cut_is_under_pointer);
  g_test_add_func("/rows/colours", test_colours);
  g_test_add_func("/rows/random-kernels", test_random_kernels);
  g_test_add_func("/rows/names-from-afar", test_names_from_afar);
  return g_test_run();
}
