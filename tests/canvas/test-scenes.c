#include "tests/canvas/sheets.h"

#include "canvas/scene/export.h"
#include "canvas/scene/focus.h"
#include "canvas/scene/morph.h"
#include "tests/canvas/tidy.h"

static const char tiled[] = "tile C.i C.j 6 16 -> io jo ii ji\n"
                            "reorder C jo io k ii ji\n"
                            "pack B at C.jo -> Bp\n"
                            "cache_write C at C.io -> Cw\n"
                            "tensorize C.k with gemm_6x16\n";

static void test_figures(void) {
  g_auto(TwTestSheet) plain = tw_test_sheet(TW_TEST_MATMUL, "");
  g_assert_true(tw_test_has_text(plain.scene, "stride 999"));
  g_assert_cmpstr(tw_test_item(&plain, "loop C.k")->tip, ==, "K = 64 · reduction");

  g_auto(TwTestSheet) sheet = tw_test_sheet(TW_TEST_MATMUL, tiled);
  g_assert_cmpstr(tw_test_item(&sheet, "loop C.jo")->tip, ==, "63 tiles of 16, the last has 7");
  g_assert_cmpstr(tw_test_item(&sheet, "buffer Cw")->tip, ==,
                  "Cw: f32[6, 16] · 12 of 16 registers");
  g_assert_true(g_str_has_prefix(tw_test_item(&sheet, "buffer Bp")->tip, "Bp: f32[64, 16] · 4"));
  g_assert_true(tw_item_contains(tw_test_item(&sheet, "call gemm_6x16")->parent,
                                 tw_test_item(&sheet, "statement C")));

  g_auto(TwTestSheet) blur = tw_test_sheet("kernel blur(A: f32[N + 2]) -> C {\n"
                                           "  sample N = 1000\n"
                                           "  B[i < N + 2] = A[i] * 2\n"
                                           "  C[i < N] = B[i] + B[i + 2]\n}\n",
                                           "compute_at B C.i");
  g_assert_true(tw_test_has_text(blur.scene, "computed 3 times"));
  g_auto(TwTestSheet) sliding =
      tw_test_lay_out(tw_schedule_apply(blur.list.schedule, "store_at B root", NULL, NULL), 780);
  g_assert_cmpstr(tw_test_item(&sliding, "loop B.i")->tip, ==, "3 at first, then 1");
}

static void test_examples_are_tidy(void) {
  g_autofree char *folder = tw_test_path("data/examples");
  g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
  int count = 0;
  for (const char *name; (name = g_dir_read_name(files));) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(TwProgram) program =
        g_str_has_suffix(name, ".tw") ? tw_program_load(path, NULL) : NULL;
    for (int i = 0; program && i < program->scripts.count; i++, count++) {
      const TwScript *script = program->scripts.at[i];
      g_autoptr(GError) error = NULL;
      g_autoptr(TwSchedule) schedule =
          tw_test_apply_lines(program, script->kernel, script->steps, &error);
      g_assert_no_error(error);
      for (int width = 420; width <= 1100; width += 680) {
        g_auto(TwTestSheet) sheet = tw_test_lay_out(tw_schedule_ref(schedule), width);
        tw_test_assert_tidy(sheet.scene);
        tw_test_assert_tidy(sheet.palette);
      }
    }
  }
  g_assert_cmpint(count, >=, 10);
}

static void test_focus_and_glide(void) {
  g_auto(TwTestSheet) before = tw_test_sheet(TW_TEST_MATMUL, "");
  g_auto(TwTestSheet) after = tw_test_sheet(TW_TEST_MATMUL, "split C.j 4 -> jo ji");
  const TwItem *loop = tw_test_item(&before, "loop C.j");
  g_assert_cmpstr(tw_scene_step(before.scene, loop, 1, true)->name, ==, "loop C.k");
  g_assert_cmpstr(tw_scene_step(before.scene, loop, 1, false)->name, ==, "grip C.j");
  g_assert_cmpstr(tw_scene_follow(after.scene, loop)->name, ==, "loop C.jo");

  g_assert_false(tw_scene_moves(before.scene, before.scene));
  g_autoptr(TwScene) halfway = tw_scene_blend(before.scene, after.scene, 0.5, (TwColor){0});
  g_assert_cmpfloat(tw_scene_find_named(halfway, "loop C.k")->box.y, ==,
                    tw_test_item(&before, "loop C.k")->box.y + TW_HEADER_HEIGHT / 2.0);
}

static void test_formats(void) {
  static const char *const starts[][2] = {
      {"svg", "<?xml"}, {"png", "\x89PNG"}, {"PDF", "%PDF"}, {"dot", "digraph \"matmul\""}};
  g_auto(TwTestSheet) sheet = tw_test_sheet(TW_TEST_MATMUL, tiled);
  TwPictureFormat format;
  g_assert_false(tw_picture_format_from_name("gif", &format));
  for (size_t i = 0; i < G_N_ELEMENTS(starts); i++) {
    g_assert_true(tw_picture_format_from_name(starts[i][0], &format));
    g_autoptr(GBytes) bytes =
        tw_picture_render(&(TwPicture){.schedule = sheet.list.schedule}, format, NULL);
    g_assert_cmpuint(g_bytes_get_size(bytes), >, 500);
    g_assert_cmpmem(g_bytes_get_data(bytes, NULL), strlen(starts[i][1]), starts[i][1],
                    strlen(starts[i][1]));
    if (format != TW_PICTURE_DOT)
      continue;
    g_autofree char *text = g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    g_assert_nonnull(strstr(text, "\"B\" -> \"Bp\""));
    g_assert_nonnull(strstr(text, "\"Bp\" -> \"Cw\""));
    g_assert_nonnull(strstr(text, "\"Cw\" -> \"C\""));
  }
}

static void test_picture_follows_the_canvas(void) {
  g_auto(TwTestSheet) sheet = tw_test_sheet(TW_TEST_MATMUL, tiled);
  g_autoptr(GHashTable) folded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GHashTable) shares = g_hash_table_new(g_str_hash, g_str_equal);
  TwPicture picture = {sheet.list.schedule, .folded = folded, .shares = shares};
  g_autoptr(GBytes) open = tw_picture_render(&picture, TW_PICTURE_PNG, NULL);
  tw_folds_set(folded, "C", NULL, true);
  g_autoptr(GBytes) estimated = tw_picture_render(&picture, TW_PICTURE_PNG, NULL);
  g_assert_cmpuint(g_bytes_get_size(estimated), <, g_bytes_get_size(open) / 2);
  g_hash_table_insert(shares, "C", &(double){0.5});
  g_autoptr(GBytes) measured = tw_picture_render(&picture, TW_PICTURE_PNG, NULL);
  g_assert_false(g_bytes_equal(measured, estimated));
}

static void test_rulers_line_up(void) {
  g_auto(TwTestSheet) sheet = tw_test_sheet(TW_TEST_MATMUL, "");
  g_assert_cmpfloat(tw_test_item(&sheet, "ruler C.i")->box.x, ==,
                    tw_test_item(&sheet, "ruler C.k")->box.x);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/scenes/figures", test_figures);
  g_test_add_func("/scenes/examples-are-tidy", test_examples_are_tidy);
  g_test_add_func("/scenes/focus-and-glide", test_focus_and_glide);
  g_test_add_func("/scenes/formats", test_formats);
  g_test_add_func("/scenes/picture-follows-the-canvas", test_picture_follows_the_canvas);
  g_test_add_func("/scenes/rulers-line-up", test_rulers_line_up);
  return g_test_run();
}
