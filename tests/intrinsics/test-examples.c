/* Every schedule of the examples about intrinsics is right, and does what its comment says. */
#include "codegen/runner/generate.h"
#include "tests/intrinsics/helpers.h"

typedef struct {
  const char *name; /* FILE/SCHEDULE/TARGET */
  TwFit fit;
  const char *code; /* a part of its C */
} Example;

static const Example examples[] = {
    {"tails/true_length/generic", TW_FIT_TRUE_LENGTH, "add_upto16("},
    {"tails/full_tiles/generic", TW_FIT_FULL_TILES, "add16("},
    {"tails/padded/generic", TW_FIT_PADDED, "add16("},
    {"abstract/default/generic", TW_FIT_FULL_TILES, "a[i] > b[i]"},
    {"abstract/default/avx2", TW_FIT_FULL_TILES, "_mm256_max_ps"},
    {"abstract/default/avx512", TW_FIT_FULL_TILES, "_mm512_max_ps"},
    {"abstract/default/neon", TW_FIT_FULL_TILES, "vmaxq_f32"},
    {"table/default/generic", TW_FIT_TRUE_LENGTH, "static const int32_t"},
    {"table/hoisted/generic", TW_FIT_TRUE_LENGTH, "const int32_t square_squares["},
    {"bus/bus/generic", TW_FIT_EXACT, "hw_write(p_base"},
    {"bus/dma/generic", TW_FIT_TRUE_LENGTH, "dma_in("},
    {"scalar/default/generic", TW_FIT_EXACT, "alpha * gain[i]"},
};

static void test_example(gconstpointer data) {
  const Example *example = data;
  g_auto(GStrv) parts = g_strsplit(example->name, "/", 3);
  g_autofree char *relative = g_strdup_printf("data/examples/%s.tw", parts[0]);
  g_autofree char *path = tw_test_path(relative);
  g_autoptr(GError) error = NULL;
  g_autoptr(TwProgram) program = tw_program_load(path, &error);
  g_assert_no_error(error);
  const TwScript *script = tw_program_find_script(program, program->kernels.at[0], parts[1]);
  g_autoptr(TwSchedule) schedule =
      tw_test_apply_lines(program, script->kernel, script->steps, &error);
  g_assert_no_error(error);
  g_assert_cmpint(tw_call_get_fit(list_calls(schedule).at[0]), ==, example->fit);

  TwPassConfig config = TW_PASS_CONFIG_INIT;
  config.target = parts[2];
  g_autoptr(TwCode) code = tw_generate(schedule, &config, NULL, &error);
  g_assert_no_error(error);
  assert_contains(code->source, example->code);
  /* The headers of the other targets are slow to compile. */
  if (g_test_slow() || g_str_equal(parts[2], "generic"))
    assert_right(schedule, parts[2]);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  ADD_CASES("/", examples, test_example);
  return g_test_run();
}
