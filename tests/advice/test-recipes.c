#include "core/advice/advice.h"
#include "core/advice/recipes.h"
#include "core/proof/proof.h"
#include "tests/property/dice.h"
#include "tests/property/random-kernel.h"
#include "tests/property/random-steps.h"
#include "tests/support/support.h"

static const TwMachine machine = {.cache_bytes = {32 << 10, 512 << 10, 32 << 20},
                                  .line_bytes = 64,
                                  .vector_bytes = 32,
                                  .vector_registers = 16,
                                  .cores = 4};

static const char matmul[] = "kernel matmul(A: f32[M, K], B: f32[K, N]) -> C {\n"
                             "  sample M = 600, N = 512, K = 512\n"
                             "  C[i < M, j < N] = sum(k < K, A[i, k] * B[k, j])\n}\n";
static const char uneven[] = "kernel matmul(A: f32[M, K], B: f32[K, N]) -> C {\n"
                             "  sample M = 60, N = 61, K = 64\n"
                             "  C[i < M, j < N] = sum(k < K, A[i, k] * B[k, j])\n}\n";
static const char various[] = "kernel various(A: f32[M, N], v: f32[M]) -> rows, turned, total {\n"
                              "  sample M = 256, N = 1024\n"
                              "  rows[i < M] = sum(k < N, A[i, k])\n"
                              "  turned[j < N, i < M] = A[i, j]\n"
                              "  total[] = sum(i < M, v[i])\n}\n";
static const char chain[] = "kernel chain(in: f32[H + 2, W]) -> out {\n"
                            "  sample H = 256, W = 256\n"
                            "  a[y < H + 2, x < W] = in[y, x] * 2\n"
                            "  b[y < H, x < W] = reduce_max(r < 3, a[y + r, x])\n"
                            "  c[y < H, x < W] = b[y, x] + 1\n"
                            "  out[y < H, x < W] = c[y, x] * a[y, x]\n}\n";

static const char halving[] =
    "kernel halving(in: f32[2 * H + 1, 2 * W + 1]) -> out {\n"
    "  sample H = 256, W = 256\n"
    "  a[y < H, x < 2 * W + 1] = in[2 * y, x] + in[2 * y + 1, x]\n"
    "  out[y < H, x < W] = a[y, 2 * x] + a[y, 2 * x + 1] + a[y, 2 * x + 2]\n}\n";

static TwSchedule *own(TwArena *arena, TwSchedule *schedule) {
  return schedule ? tw_arena_adopt(arena, schedule, (GDestroyNotify)tw_schedule_unref) : NULL;
}

static const TwSchedule *apply(TwArena *arena, const TwSchedule *schedule, const char *steps) {
  g_autoptr(GError) error = NULL;
  schedule = own(arena, tw_schedule_apply_text(schedule, steps, &error));
  tw_test_assert_no_error(error);
  return schedule;
}

/* From a step's name, then any stages, then perhaps a loop: "compute_at a b out.y". */
static TwWish read_wish(TwArena *arena, const char *text) {
  GStrv words = tw_arena_adopt(arena, g_strsplit(text, " ", -1), (GDestroyNotify)g_strfreev);
  TwWish wish = {tw_step_kind_find(words[0])->id, .machine = machine};
  for (GStrv word = words + 1; *word; word++) {
    char *dot = strchr(*word, '.');
    if (dot) {
      *dot = '\0';
      wish.place = tw_loop(*word, dot + 1);
    } else {
      tw_append(arena, &wish.stages, *word);
    }
  }
  return wish;
}

static TwRecipe grant(TwArena *arena, const TwSchedule *schedule, const char *text) {
  TwWish wish = read_wish(arena, text);
  TwRecipe recipe;
  g_autoptr(GError) error = NULL;
  tw_find_recipe(arena, schedule, &wish, &recipe, &error);
  tw_test_assert_no_error(error);
  return recipe;
}

static void assert_proved(const TwSchedule *schedule) {
  g_autoptr(TwProof) proof = tw_prove(tw_schedule_get_nest(schedule), (TwBindings){0}, NULL, NULL);
  g_assert_cmpint(proof->outcome, <=, TW_PROOF_SOME_SIZES);
}

static void test_recipes(void) {
  static const struct {
    const char *kernel, *before, *wish, *title, *steps;
  } cases[] = {
      {matmul, "split C.j 8 -> jo ji", "vectorize C.ji", "Vectorize C.ji", "vectorize C.ji"},
      {matmul, "", "vectorize C", "Vectorize C",
       "split C.i 6 -> io ii\nsplit C.j 16 -> jo ji\nreorder C jo io k ii ji\nunroll C.ii\n"
       "vectorize C.ji\npack B at C.jo -> B_packed\nvectorize B_packed.ji"},
      {uneven, "", "vectorize C.j", "Vectorize C",
       "split C.i 6 -> io ii\nsplit C.j 16 -> jo ji tail=pad\nreorder C jo k ii ji\nunroll C.ii\n"
       "vectorize C.ji\ncache_write C at C.jo -> C_tile\npack B at root -> B_packed\n"
       "vectorize B_packed.ji"},
      {matmul, "", "vectorize C.k", "Vectorize C",
       "split C.k 32 -> ko ki\nrfactor C.ki -> C_lanes\nvectorize C_lanes.ki\n"
       "compute_at C_lanes C.j\npack B at root -> B_packed\nvectorize B_packed.ki"},
      {various, "", "vectorize rows", "Vectorize rows",
       "split rows.k 32 -> ko ki\nrfactor rows.ki -> rows_lanes\nvectorize rows_lanes.ki\n"
       "compute_at rows_lanes rows.i"},
      {various, "", "vectorize turned", "Vectorize turned",
       "split turned.i 8 -> io ii\nvectorize turned.ii\nsplit turned.j 16 -> jo ji\n"
       "reorder turned io ji ii"},
      {chain, "", "vectorize b.r", "Vectorize b",
       "split b.x 8 -> xo xi\nreorder b r xi\nvectorize b.xi\nunroll b.r"},
      {chain, "", "vectorize c.y", "Vectorize c", "split c.x 8 -> xo xi\nvectorize c.xi"},
      {chain, "inline c", "vectorize out c a", "Vectorize a and out",
       "split a.x 8 -> xo xi\nvectorize a.xi\nsplit out.x 8 -> xo xi\nvectorize out.xi"},
      {halving, "compute_at a out.y", "vectorize a out", "Vectorize out and a",
       "split out.x 8 -> xo xi\nvectorize out.xi\nsplit a.x 8 -> xo xi\nvectorize a.xi"},

      {chain, "", "unroll b", "Unroll b", "unroll b.r"},
      {matmul, "", "unroll C.k", "Unroll C", "split C.k 4 -> ko ki\nunroll C.ki"},
      {matmul, "", "unroll C.i", "Unroll C", "split C.i 4 -> io ii\nreorder C j k ii\nunroll C.ii"},

      {chain, "compute_at c out.y", "parallel c", "Run c in parallel", "parallel out.y"},
      {various, "", "parallel total", "Run total in parallel",
       "split total.i parts=8 -> io ii\nrfactor total.io -> total_parts\nparallel total_parts.io"},
      {chain, "compute_at c out.y\ncompute_at b out.y\ncompute_at a out.y\nstore_at a root",
       "parallel out.y", "Run out in parallel",
       "split out.y parts=8 -> yo yi\nstore_at a out.yo\nparallel out.yo"},
      {chain, "split c.y 8 -> yo yi\nvectorize c.yi", "parallel c.x", "Run c in parallel",
       "reorder c x yo yi\nparallel c.x"},

      {chain, "", "compute_at a out.y", "Compute 3 stages at out.y",
       "compute_at c out.y\ncompute_at b out.y\ncompute_at a out.y"},
      {chain, "inline c", "compute_at a out.y", "Compute a and b at out.y",
       "compute_at b out.y\ncompute_at a out.y"},
      {chain, "compute_at b c.y", "compute_at a out.y", "Compute a and c at out.y",
       "compute_at c out.y\ncompute_at a out.y"},
      {chain, "compute_after c b.y", "compute_at a out.y", "Compute a and b at out.y",
       "compute_at b out.y\ncompute_at a out.y"},
      {chain, "", "compute_at b c out.y", "Compute b and c at out.y",
       "compute_at c out.y\ncompute_at b out.y"},
      {chain, "compute_at c out.y\ncompute_at b out.y\ncompute_at a out.y", "compute_at c",
       "Compute 3 stages at root", "compute_at a root\ncompute_at b root\ncompute_at c root"},
      {chain, "pack b at root -> bp", "compute_at c out.y", "Compute c at out.y",
       "compute_at bp c.y\ncompute_at c out.y\ncompute_at bp root"},
      {chain, "", "inline a b c out", "Inline a and c", "inline a\ninline c"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(TwArena) arena = tw_arena_new();
    const TwSchedule *before =
        apply(arena, own(arena, tw_test_schedule(cases[i].kernel)), cases[i].before);
    TwRecipe recipe = grant(arena, before, cases[i].wish);
    g_assert_cmpstr(tw_steps_format(arena, recipe.steps), ==, cases[i].steps);
    g_assert_cmpstr(recipe.title, ==, cases[i].title);
  }
}

static void test_summaries(void) {
  static const struct {
    const char *wish, *summary;
  } cases[] = {
      {"vectorize c.y",
       "Neighbours along y are far apart in memory. Computes 8 elements at a time along x."},
      {"parallel c.y", NULL},
      {"parallel c.x", "The threads start 256 times here, which is slow. A loop further out would "
                       "start them less often."},
      {"inline a b c", "For a, c. Left unchanged: b."},
  };
  g_autoptr(TwArena) arena = tw_arena_new();
  const TwSchedule *schedule = own(arena, tw_test_schedule(chain));
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
    g_assert_cmpstr(grant(arena, schedule, cases[i].wish).summary, ==, cases[i].summary);
}

static void test_refusals(void) {
  static const struct {
    const char *kernel, *before, *wish, *words;
  } cases[] = {
      {chain, "inline c", "vectorize c", "inlined"},
      {chain, "split c.x 8 -> xo xi\nvectorize c.xi", "vectorize c.y", "already c.xi"},
      {chain, "compute_at c out.y\nparallel out.y", "parallel c", "already out.y"},
      {chain, "compute_at c out.x", "vectorize c", "long enough"},
      {chain, "", "compute_at a c.y", "out before c is finished"},
      {chain, "", "inline b out", "b reduction"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(TwArena) arena = tw_arena_new();
    g_autoptr(GError) error = NULL;
    TwWish wish = read_wish(arena, cases[i].wish);
    TwRecipe recipe;
    g_assert_false(tw_find_recipe(
        arena, apply(arena, own(arena, tw_test_schedule(cases[i].kernel)), cases[i].before), &wish,
        &recipe, &error));
    tw_test_assert_error(error, 0, cases[i].words);
  }
}

/* With the file's own schedule, or with none. */
static const TwSchedule *load(TwArena *arena, const char *name, bool has_steps) {
  g_autofree char *path = tw_test_path(tw_arena_printf(arena, "tests/bench/kernels/%s.tw", name));
  g_autofree char *text = NULL;
  g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
  const TwSchedule *schedule = own(arena, tw_test_schedule(text));
  while (!has_steps && tw_schedule_get_parent(schedule))
    schedule = tw_schedule_get_parent(schedule);
  return schedule;
}

static void test_typed_steps(void) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GError) error = NULL;
  const TwSchedule *rows = apply(arena, load(arena, "attention", false), "split O.i 6 -> io ii");
  g_assert_null(tw_schedule_apply_advised(rows, "compute_at score_sum O.io", NULL, &error));
  const TwFix *fix = tw_error_get_fix(error, 0);
  g_assert_cmpstr(fix->label, ==,
                  "Compute score_sum at O.io, and bring along score, top, P, total, O_sum");
  g_assert_cmpint(g_strv_length(fix->steps), ==, 6);
  assert_proved(apply(arena, load(arena, "attention", true), "compute_at K_packed root"));
}

/* A tile of rows would otherwise pack all of K again. */
static void test_offer_packs_once(void) {
  g_autoptr(TwArena) arena = tw_arena_new();
  const TwSchedule *rows = apply(arena, load(arena, "attention", false), "split O.i 6 -> io ii");
  rows = grant(arena, rows, "compute_at score_sum O.io").schedule;
  TwOffer offer =
      tw_make_offer(arena, rows, "score_sum", NULL,
                    tw_program_find_intrinsic(tw_schedule_get_program(rows), "gemm_6x16", NULL));
  g_assert_nonnull(strstr(offer.steps, "pack K at root"));
  g_assert_cmpstr(offer.summary, ==,
                  "Will split j by 16, reorder the loops, pack K, and then call gemm_6x16 for "
                  "each tile.");
}

static void assert_has_steps(TwArena *arena, TwRecipe recipe, const char *steps) {
  const char *all = tw_steps_format(arena, recipe.steps);
  if (!strstr(all, steps))
    g_test_fail_printf("there is no\n%s\nin\n%s", steps, all);
}

/* The gestures that tests/bench/pointer.py makes and times. */
static void test_attention(void) {
  g_autoptr(TwArena) arena = tw_arena_new();
  const TwSchedule *rows = apply(arena, load(arena, "attention", false), "split O.i 6 -> io ii");
  TwRecipe recipe = grant(arena, rows, "compute_at score_sum O.io");
  g_assert_cmpstr(recipe.title, ==, "Compute 6 stages at O.io");
  recipe = grant(arena, recipe.schedule, "vectorize score_sum score top P total O_sum O");
  g_assert_cmpstr(recipe.title, ==, "Vectorize 7 stages");
  assert_has_steps(arena, recipe,
                   "split score_sum.j 16 -> jo ji\nreorder score_sum jo d i ji\n"
                   "unroll score_sum.i\nvectorize score_sum.ji\npack K at root -> K_packed");
  assert_has_steps(arena, recipe, "split top.j 32 -> jo ji\nrfactor top.ji -> top_lanes");
  assert_has_steps(arena, recipe, "reorder O_sum do j i di\nunroll O_sum.i\nvectorize O_sum.di");
  assert_proved(recipe.schedule);
}

static void test_enhance(void) {
  g_autoptr(TwArena) arena = tw_arena_new();
  const TwSchedule *rows = apply(arena, load(arena, "enhance", false), "reorder result y c");
  TwRecipe recipe = grant(arena, rows, "inline grad_x grad_y mask detail sharp");
  recipe = grant(arena, recipe.schedule, "compute_at luminance result.y");
  g_assert_cmpstr(recipe.title, ==, "Compute 6 stages at result.y");
  recipe =
      grant(arena, recipe.schedule, "store_at luminance blur_x blur_y magnitude dilated ratio");
  recipe = grant(arena, recipe.schedule,
                 "vectorize luminance blur_x blur_y magnitude dilated ratio result");
  g_assert_cmpstr(recipe.title, ==, "Vectorize 7 stages");
  assert_has_steps(arena, recipe,
                   "split dilated.x 8 -> xo xi\nreorder dilated r s xi\nvectorize dilated.xi\n"
                   "unroll dilated.r\nunroll dilated.s");
  assert_proved(recipe.schedule);
}

static TwWish draw_wish(TwArena *arena, GRand *random, const TwSchedule *schedule) {
  static const TwStepId ids[] = {TW_STEP_VECTORIZE, TW_STEP_VECTORIZE,  TW_STEP_UNROLL,
                                 TW_STEP_PARALLEL,  TW_STEP_COMPUTE_AT, TW_STEP_COMPUTE_AT,
                                 TW_STEP_STORE_AT,  TW_STEP_INLINE};
  TwStageInfos stages = tw_schedule_get_stages(schedule);
  TwWish wish = {ids[tw_roll(random, G_N_ELEMENTS(ids))], .machine = machine};
  for (int count = 1 + tw_roll(random, 2); count > 0; count--)
    tw_append(arena, &wish.stages, TW_PICK_FROM(random, stages).name);
  const TwStageInfo *owner = &TW_PICK_FROM(random, stages);
  if (owner->loops.count > 0 && tw_chance(random, 60))
    wish.place = tw_loop(owner->name, TW_PICK_FROM(random, owner->loops).name);
  TwVars sizes = tw_schedule_get_kernel(schedule)->sizes;
  for (int i = 0; i < sizes.count && tw_chance(random, 80); i++)
    tw_append(arena, &wish.sizes, (TwBinding){sizes.at[i], 20 + tw_roll(random, 500)});
  return wish;
}

/* On any schedule, a wish is either refused with a reason, or gets steps that apply as printed. */
static void test_random_wishes(void) {
  int granted = 0;
  guint32 seeds = g_test_thorough() ? 1500 : 25;
  for (guint32 seed = 0; seed < seeds; seed++) {
    g_autoptr(TwArena) arena = tw_arena_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    TwDraft draft = tw_random_kernel(arena, random, "k");
    g_autofree char *text = tw_draft_to_text(&draft);
    const TwSchedule *schedule = own(arena, tw_test_schedule(text));
    for (int i = 0; i < 8; i++) {
      const char *lines = tw_random_step(arena, random, schedule);
      const TwSchedule *next =
          lines ? own(arena, tw_schedule_apply_text(schedule, lines, NULL)) : NULL;
      schedule = next ? next : schedule;
      TwWish wish = draw_wish(arena, random, schedule);
      TwRecipe recipe;
      g_autoptr(GError) error = NULL;
      bool is_granted = tw_find_recipe(arena, schedule, &wish, &recipe, &error);
      g_assert_true(is_granted ? recipe.steps.count > 0 && !error : error != NULL);
      if (is_granted)
        schedule = apply(arena, schedule, tw_steps_format(arena, recipe.steps));
      granted += is_granted;
    }
  }
  g_assert_cmpint(granted, >, 2 * seeds);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/recipes/steps", test_recipes);
  g_test_add_func("/recipes/summaries", test_summaries);
  g_test_add_func("/recipes/refusals", test_refusals);
  g_test_add_func("/recipes/typed-steps", test_typed_steps);
  g_test_add_func("/recipes/offer-packs-once", test_offer_packs_once);
  g_test_add_func("/recipes/attention", test_attention);
  g_test_add_func("/recipes/enhance", test_enhance);
  g_test_add_func("/recipes/random-wishes", test_random_wishes);
  return g_test_run();
}
