/* Repairs that map a kernel onto an accelerator, for the made-up ones in devices/. With -m slow,
 * each result is also proved, and compared with the interpreter. */
#include "core/advice/devices.h"
#include "core/advice/moving.h"
#include "core/proof/proof.h"
#include "core/schedule/device.h"
#include "tests/intrinsics/helpers.h"
#include "tests/property/dice.h"
#include "tests/property/random-steps.h"

#define TILE(stage) "tile " stage ".i " stage ".j 16 16 -> io jo ii ji\n"
#define TILED TILE("S") "split S.k 16 -> ko ki\nreorder S ko ii ji\n"

static TwSchedule *start(const char *device, const char *kernel, const char *steps) {
  g_autofree char *folder = tw_test_path("tests/advice/devices");
  g_autofree char *path = g_build_filename(folder, "kernels.tw", NULL);
  g_autofree char *kernels = NULL;
  g_assert_true(g_file_get_contents(path, &kernels, NULL, NULL));
  g_autofree char *heading = g_strdup_printf("kernel %s(", kernel);
  const char *first = strstr(kernels, heading);
  int length = (int)(strstr(first, "\n}") - first);
  g_autofree char *text =
      g_strdup_printf("import \"%s/%s.tw\"\n%.*s\n}\n", folder, device, length, first);
  return schedule_with(text, steps ? steps : "");
}

static const TwIntrinsic *find_intrinsic(const TwSchedule *schedule, const char *name) {
  return tw_program_find_intrinsic(tw_schedule_get_program(schedule), name, NULL);
}

static const TwSchedule *keep(TwArena *arena, TwSchedule *schedule) {
  g_assert_nonnull(schedule);
  return tw_arena_adopt(arena, schedule, (GDestroyNotify)tw_schedule_unref);
}

/* Each of `drops` is a stage, for the multiply, or STAGE:INTRINSIC. */
static const TwSchedule *drop(TwArena *arena, const TwSchedule *schedule, const char *drops,
                              TwOffer *last) {
  g_auto(GStrv) words = g_strsplit(drops, " ", -1);
  for (int i = 0; words[i]; i++) {
    g_auto(GStrv) parts = g_strsplit(words[i], ":", 2);
    *last = tw_make_offer(arena, schedule, tw_arena_strdup(arena, parts[0]), NULL,
                          find_intrinsic(schedule, parts[1] ? parts[1] : "multiply"));
    g_assert_nonnull(last->steps);
    g_test_message("%s", last->steps);
    schedule = keep(arena, tw_schedule_apply_steps(schedule, last->cure, NULL));
  }
  return schedule;
}

/* Each line of `wanted` must be part of `text`, or after a "!" must not. */
static void assert_has(const char *text, const char *wanted) {
  g_auto(GStrv) lines = g_strsplit(wanted, "\n", -1);
  for (int i = 0; lines[i]; i++)
    if (lines[i][0] == '!')
      g_assert_null(strstr(text, lines[i] + 1));
    else
      assert_contains(text, lines[i]);
}

static void assert_runs(const TwSchedule *schedule) {
  g_autoptr(GError) error = NULL;
  TwTarget target = tw_target_find("rig");
  tw_schedule_check_touches(schedule, &target, &error);
  tw_test_assert_no_error(error);
  if (g_test_slow())
    assert_right(schedule, "rig");
}

typedef struct {
  const char *name, *device, *kernel, *drops;
  const char *steps; /* of the last drop, as for assert_has */
  const char *before;
  bool is_run; /* proved and compared even without -m slow */
} Drop;

static const Drop drops[] = {
    {"channels", "channels", "product", "S",
     .steps = "A_tile.d0 with east\nB_tile.d0 with west\n!elsewhere"},
    {"one-channel-for-one-stride", "channels", "gram", "S", .steps = "read=1\nread=2"},
    {"packed-by-the-processor", "channels", "transposed", "S",
     .steps = "cache_read B at root -> B_packed\nreorder_storage B_packed d1 d0"},
    {"epilogue-on-the-processor", "channels", "biased", "S",
     .steps = "S_tile.i with drain\n!inline"},
    {"border-on-the-processor", "channels", "nhwc", "S", .steps = "cache_read P at\n!inline"},
    {"channels-first", "channels", "nchw", "S", .steps = "split S.c 16\npack X at root"},
    {"fixed", "fixed", "product", "S",
     .steps = "split S.k 8 -> ko ki tail=pad\nfill A_tile with blank"},
    {"fixed-and-whole", "fixed", "multiples", "S", .steps = "!tail=pad\n!fill"},
    {"fixed-and-larger", "fixed", "tiny", "S", .steps = "split S.i 8 -> io ii tail=pad"},
    {"fixed-and-one-row", "fixed", "one_row", "S", .steps = "split S.i 8 -> io ii tail=pad"},
    {"dropped-on-the-epilogue", "fixed", "batched", "Y",
     .steps = "with drain_narrow\n!cache_write"},
    {"dropped-store", "fixed", "transposed", "Y:drain_narrow", .steps = "with multiply"},
    {"border", "fixed", "nhwc", "S", .steps = "inline P\nfill P_tile with blank"},
    {"inlined-border", "fixed", "nhwc", "S", .steps = "fill P_tile with blank\n!compute_at P",
     "inline P"},
    {"layers", "fixed", "layers", "S1 S2", .steps = "compute_at A Y.io scope=pad\nwith feed_back"},
    {"layers-backwards", "fixed", "layers", "S2 S1",
     .steps = "compute_at A Y.io scope=pad\ninline A_tile\nwith feed_back\n!with drain"},
    {"layers-too-wide", "fixed", "wide_layers", "S1 S2", .steps = "cache_read A at\n!with none"},
    {"layers-tiled-by-hand", "fixed", "layers", "S1 S2", .steps = "scope=pad\nwith feed_back",
     "tile S1.i S1.j 8 8 -> io jo ii ji tail=pad"},
    {"narrowed-only-inside", "channels", "layers", "S1 S2",
     .steps = "inline S1_tile\nwith feed_back"},
    {"narrowed-only-inside-backwards", "channels", "layers", "S2 S1",
     .steps = "inline A_tile\nwith feed_back"},
    {"hops-and-bias", "hops", "biased", "S",
     .steps =
         "inline T\ninline U\nwith narrow_biased\nwith fetch_bias\ncache_read A_shared at S.ko"},
    {"transposing-load", "hops", "transposed", "S", .steps = "with turn_right\n!B_packed"},
    {"larger-copies", "bursts", "multiples", "S",
     .steps = "split S.i 16\nsplit S.ii 8\nwith fetch"},
    {"padded-copies", "bursts", "transposed", "S",
     .steps = "cache_read B_packed at\nsplit B_tile.d0 16 -> d0o d0i tail=pad"},
    {"padded-windows", "bursts", "nhwc", "S", .steps = "cache_write S at S.fo -> S_packed"},
    {"rows", "rows", "float_product", "S", .steps = "split A_tile.d1 24\nfill S with splat"},
    {"pointwise", "rows", "float_sum", "S:add", .steps = "with fetch\nwith drain"},
    {"one-sum-of-pairs", "rows", "float_totals", "S:total",
     .steps = "tensorize S_tile.i with drain\n!pad"},
    {"operands-outside", "rows", "float_product", "S:outer",
     .steps = "cache_read A at S.io\n!with fetch"},
    {"pointwise-chain", "rows", "float_sums", "S:add",
     .steps = "compute_at T S.io scope=local\ntensorize T.i with add"},
    {"residual", "rows", "float_residual", "S", .steps = "with add\ncache_read R at"},
    {"columns-stay", "rows", "float_layers", "S1 S2", .steps = "compute_at S1 S2.jo scope=local"},
    {"guarded-read", "channels", "guarded_read", "S",
     .steps = "extract X from S\ncache_read X_operand at\n!inline", .is_run = true},
    {"guarded-read-filled", "fixed", "guarded_read", "S",
     .steps = "extract X from S\ninline X_operand\nfill X_operand_tile"},
    {"guarded-term", "fixed", "guarded_term", "S", .steps = "extract X from S\n!extract K",
     .is_run = true},
    {"casts-in-stages", "fixed", "wide_border", "S",
     .steps = "inline P\ninline Wide\nextract X from S", .is_run = true},
    {"terms-in-a-stage", "channels", "terms", "S", .steps = "inline T\n!extract"},
    {"bounded-taps", "channels", "bounded_taps", "S", .steps = "extract X from S"},
    {"triangular", "channels", "triangular", "S", .steps = "extract L from S", .is_run = true},
    {"clamped", "channels", "clamped", "S", .steps = "split S.c 16"},
    {"padded-stride", "bursts", "strided_taps", "S", .steps = "extract X from S"},
    {"padded-gram", "bursts", "gram", "S", .steps = "extract A from S -> A_operand read=2"},
    {"times-vector", "hops", "times_vector", "S", .steps = "with narrow_sums"},
    {"one-dot", "direct", "one_dot", "S", .steps = "tensorize Y.i with drain_narrow",
     .is_run = true},
    {"grouped", "channels", "grouped", "S", .steps = "with multiply"},
    {"attention", "direct", "attention", "S1 S2", .steps = "cache_read P at\nwith drain_narrow"},
    {"two-unit-axes", "fixed", "row_times_column", "S",
     .steps = "split S.i 8 -> io ii tail=pad\nsplit S.j 8 -> jo ji tail=pad"},
    {"tiled", "fixed", "transposed", "S", .steps = "compute_after Y\nwith drain_narrow", TILE("S")},
    {"reduction-outside", "channels", "product", "S", .steps = "reorder S io jo ko\n!reload",
     TILED "reorder S ko io jo"},
    {"caches-by-hand", "channels", "product", "S",
     .steps =
         "compute_at Sums S.jo scope=sums\ncompute_at As S.ko scope=pad\ntensorize Bs.d0\n!cache_",
     TILED "cache_write S at S.jo -> Sums\ncache_read A at S.ko -> As\n"
           "cache_read B at S.ko -> Bs scope=pad\npipeline S.ko"},
    {"placed-in-the-call", "fixed", "transposed", "S", .steps = "inline As\nwith drain_narrow",
     "cache_read A at S.j -> As\ncompute_after Y S.j"},
    {"cache-in-the-epilogue", "hops", "biased", "S", .steps = "inline Ts\nwith narrow_biased",
     "cache_read T at U.i -> Ts"},
    {"useless-cache", "channels", "transposed", "S", .steps = "inline Bs",
     TILED "cache_read B at S.ko -> Bs scope=pad"},
};

static void test_drop(gconstpointer data) {
  const Drop *wanted = data;
  g_autoptr(TwSchedule) before = start(wanted->device, wanted->kernel, wanted->before);
  g_autoptr(TwArena) arena = tw_arena_new();
  TwOffer offer;
  const TwSchedule *schedule = drop(arena, before, wanted->drops, &offer);
  g_assert_cmpstr(offer.gaps, ==, NULL);
  assert_has(offer.steps, wanted->steps);
  assert_runs(schedule);
  if (wanted->is_run && !g_test_slow())
    assert_right(schedule, "rig");
}

static void test_gap(void) {
  g_autoptr(TwSchedule) schedule = start("hops", "product", NULL);
  g_autoptr(GError) error = NULL;
  g_assert_null(tw_schedule_apply_advised(schedule, "tensorize S.i with multiply", NULL, &error));
  const TwFix *fix = tw_error_get_fix(error, 0);
  assert_contains(fix->label, "No intrinsic copies i32 from sums to ordinary memory");
  g_autofree char *steps = g_strjoinv("\n", fix->steps);
  assert_has(steps, "with multiply\nwith to_left\nwith to_right");
}

static void assert_fix(const char *device, const char *kernel, const char *before, const char *line,
                       const char *wanted) {
  g_autoptr(TwSchedule) schedule = start(device, kernel, before);
  g_autoptr(GError) error = NULL;
  g_assert_null(tw_schedule_apply_advised(schedule, line, NULL, &error));
  g_autofree char *steps = g_strjoinv("\n", tw_error_get_fix(error, 0)->steps);
  assert_has(steps, wanted);
}

static void test_fixes(void) {
  assert_fix("rows", "float_in_place", NULL, "tensorize S.i with add", "with fetch\nwith drain");
  assert_fix("channels", "product", TILED "pack B at S.ko -> Bs", "tensorize Bs.ji with east",
             "compute_at Bs S.ko scope=pad\nreorder_storage Bs ki ji\n!split");
}

typedef struct {
  const char *name, *device, *kernel, *before, *sentence;
} Hindrance;

static const Hindrance hindrances[] = {
    {"parallel", "channels", "product", "reorder S j i\nparallel S.i",
     "Without step 2, “parallel S.i”, it can be mapped"},
    {"fused", "channels", "product", "fuse S.i S.j -> f",
     "Without step 1, “fuse S.i S.j -> f”, each call of multiply would do more."},
    {"missing-axis", "fixed", "times_vector", NULL, "so give S 2 axes"},
    {"no-axis", "hops", "dot", NULL, "give it and S an axis of extent 1"},
    {"float-border", "rows", "float_guarded_term", NULL, "select(TEST, X[…], 0) * K[…]"},
};

static void test_hindrance(gconstpointer data) {
  const Hindrance *wanted = data;
  g_autoptr(TwSchedule) schedule = start(wanted->device, wanted->kernel, wanted->before);
  g_autoptr(TwArena) arena = tw_arena_new();
  TwOffer offer = tw_make_offer(arena, schedule, "S", NULL, find_intrinsic(schedule, "multiply"));
  assert_contains(offer.steps ? offer.summary : offer.mismatch->reason, wanted->sentence);
  g_autofree char *line = g_strdup_printf("tensorize S.%s with multiply",
                                          tw_schedule_find_stage(schedule, "S")->loops.at[0].name);
  g_autoptr(GError) error = NULL;
  g_assert_null(tw_schedule_apply_advised(schedule, line, NULL, &error));
  assert_contains(offer.steps ? tw_error_get_fix(error, 0)->label : error->message,
                  wanted->sentence);
}

/* Loops that fit as they stand still get their loads and their store. */
static void test_fitting_loops(void) {
  g_autoptr(TwSchedule) schedule =
      start("channels", "product",
            TILED "cache_write S at S.jo -> Sums scope=sums\ncache_read A at S.ko -> As scope=pad\n"
                  "cache_read B at S.ko -> Bs scope=pad");
  g_autoptr(TwArena) arena = tw_arena_new();
  TwOffer offer = tw_make_offer(arena, schedule, "S", "ii", find_intrinsic(schedule, "multiply"));
  g_assert_null(offer.mismatch);
  g_assert_cmpstr(offer.summary, ==, "Will call multiply, east, west, drain.");
  offer = tw_make_offer(arena, schedule, "As", "d0", find_intrinsic(schedule, "west"));
  g_assert_cmpstr(offer.steps, ==, "tensorize As.d0 with west");
}

typedef struct {
  const char *name, *device, *kernel, *before, *steps;
} Finish;

static const Finish finishes[] = {
    {"product", "fixed", "product", TILED "cache_write S at S.jo -> Sums scope=sums",
     "with multiply\ntail=pad"},
    {"two-hops", "hops", "transposed",
     TILE("Y") "compute_at S Y.jo scope=sums\nsplit S.k 16 -> ko ki\nreorder S ko i j\n"
               "cache_read A at S.ko -> As scope=left",
     "scope=shared\nwith to_left\nwith narrow_sums"},
    {"sums-for-the-processor", "channels", "transposed", TILE("Y") "compute_at S Y.jo scope=sums",
     "cache_read S at Y.jo\nwith drain"},
};

static void test_finish(gconstpointer data) {
  const Finish *wanted = data;
  g_autoptr(TwSchedule) schedule = start(wanted->device, wanted->kernel, wanted->before);
  g_autoptr(TwArena) arena = tw_arena_new();
  TwEquipment equipment = tw_survey_equipment(arena, schedule, NULL, NULL);
  TwProposal proposal = {arena, .schedule = schedule};
  g_assert_true(tw_propose_finish(&proposal, &equipment, NULL));
  g_test_message("%s", tw_steps_format(arena, proposal.steps));
  g_assert_cmpstr(proposal.gaps, ==, NULL);
  assert_has(tw_steps_format(arena, proposal.steps), wanted->steps);
  assert_runs(proposal.schedule);
  g_assert_false(tw_propose_finish(&proposal, &equipment, NULL));
}

/* `memory` may be NULL. */
static TwProposal move(TwArena *arena, const TwSchedule *schedule, const char *name,
                       const char *memory) {
  TwEquipment equipment = tw_survey_equipment(arena, schedule, NULL, NULL);
  TwProposal proposal = {arena, .schedule = schedule};
  const TwProgram *program = tw_schedule_get_program(schedule);
  if (tw_propose_move(&proposal, &equipment, name,
                      memory ? tw_program_find_memory(program, memory, NULL) : NULL, NULL))
    g_test_message("%s", tw_steps_format(arena, proposal.steps));
  return proposal;
}

static void test_moves_then_drop(void) {
  g_autoptr(TwSchedule) schedule = start("channels", "product", NULL);
  g_autoptr(TwArena) arena = tw_arena_new();
  TwProposal moved = move(arena, schedule, "A", "pad");
  assert_has(tw_steps_format(arena, moved.steps),
             "cache_read A at S.ko -> A_tile scope=pad\nwith east\n!multiply\n!B");
  moved = move(arena, moved.schedule, "S", "sums");
  g_assert_cmpstr(tw_steps_format(arena, moved.steps), ==,
                  "cache_write S at S.jo -> S_tile scope=sums\ntensorize S_tile.i with drain");
  TwOffer offer;
  assert_runs(drop(arena, moved.schedule, "S", &offer));
  assert_has(offer.steps, "with west\n!cache_read A");
  tw_test_assert_error(move(arena, moved.schedule, "A_tile", "pad").refusal, 0, "A_tile already");
}

static void test_move_on_the_way(void) {
  g_autoptr(TwSchedule) schedule = start("hops", "biased", NULL);
  g_autoptr(TwArena) arena = tw_arena_new();
  assert_has(tw_steps_format(arena, move(arena, schedule, "B", "shared").steps),
             "cache_read B at S.ko -> B_shared scope=shared\nwith fetch");
}

static void test_move_and_back(void) {
  g_autoptr(TwSchedule) schedule = start("fixed", "layers", NULL);
  g_autoptr(TwArena) arena = tw_arena_new();
  TwOffer offer;
  TwProposal moved = move(arena, drop(arena, schedule, "S1 S2", &offer), "A", NULL);
  assert_has(tw_steps_format(arena, moved.steps), "scope=global\nwith drain_narrow\nwith fetch");
  assert_runs(moved.schedule);
  moved = move(arena, moved.schedule, "A", "pad");
  assert_has(tw_steps_format(arena, moved.steps), "with feed_back\ninline A_tile");
  assert_runs(moved.schedule);
}

static int choose_blocks(void *data, const char *stage, const char *what, TwInts options) {
  static const char *const LATER[] = {"outermost axis", "hoist b", "call", NULL};
  if (g_str_has_prefix(what, "tiles along ") || g_str_has_prefix(what, "turns along "))
    return g_str_equal(what, "tiles along i") || g_str_equal(what, "tiles along k") ? 2 : 1;
  return options.at[g_strv_contains(LATER, what)];
}

static void test_choices(void) {
  g_autoptr(TwSchedule) schedule = start("channels", "layers", NULL);
  g_autoptr(TwArena) arena = tw_arena_new();
  TwRegion region = {find_intrinsic(schedule, "multiply"),
                     .kernel = tw_schedule_get_kernel(schedule)};
  TwEquipment equipment = tw_survey_equipment(arena, schedule, region.intrinsic, "rig");
  equipment.chooser.choose = choose_blocks;
  equipment.sizes = &region.kernel->samples;
  TwProposal proposal = {arena, .schedule = schedule};
  g_assert_true(tw_propose_mapping(&proposal, &equipment, tw_loop("S2", NULL), &region, 1));
  assert_has(tw_steps_format(arena, proposal.steps),
             "split S2.i 32\nsplit S2.k 32\nreorder S2 jo io ko kio iio\ncache_read W2 at S2.jo\n"
             "with west");
  assert_runs(proposal.schedule);
}

/* Threads cannot share a device. */
static const TwSchedule *add_random_steps(TwArena *arena, const TwSchedule *schedule,
                                          GRand *random) {
  enum { MOST_DRAWS = 7 };
  for (int draws = 1 + tw_roll(random, MOST_DRAWS); draws > 0; draws--) {
    const char *lines = tw_random_step(arena, random, schedule);
    TwSchedule *next =
        lines && !strstr(lines, "parallel") ? tw_schedule_apply_text(schedule, lines, NULL) : NULL;
    if (next)
      g_test_message("before: %s", lines);
    schedule = next ? keep(arena, next) : schedule;
  }
  return schedule;
}

/* Whatever came before, a mapping that names no gap leaves nothing to the processor. */
static bool map_after_random_steps(guint32 seed) {
  static const char *const CASES[][2] = {{"channels", "product"},   {"channels", "biased"},
                                         {"fixed", "transposed"},   {"fixed", "product"},
                                         {"hops", "biased"},        {"channels", "nhwc"},
                                         {"rows", "float_product"}, {"rows", "float_residual"}};
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  const char *const *chosen = CASES[seed % G_N_ELEMENTS(CASES)];
  g_test_message("seed %u: %s on %s", seed, chosen[1], chosen[0]);
  const TwSchedule *schedule =
      add_random_steps(arena, keep(arena, start(chosen[0], chosen[1], NULL)), random);
  TwOffer offer = tw_make_offer(arena, schedule, "S", NULL, find_intrinsic(schedule, "multiply"));
  g_test_message("%s", offer.steps ? offer.summary : "no mapping");
  if (!offer.steps || offer.gaps)
    return false;
  schedule = keep(arena, tw_schedule_apply_steps(schedule, offer.cure, NULL));
  g_assert_true(tw_schedule_check_touches(schedule, NULL, NULL));
  if (g_test_slow()) {
    g_autoptr(TwProof) proof =
        tw_prove(tw_schedule_get_nest(schedule), (TwBindings){0}, NULL, NULL);
    if (proof->outcome == TW_PROOF_REFUTED)
      g_error("%s\n%s", offer.steps, proof->summary);
  }
  return true;
}

static void test_random_starts(void) {
  int count = g_test_slow() ? 120 : 16, mapped = 0;
  for (int seed = 0; seed < count; seed++)
    mapped += map_after_random_steps(seed);
  g_test_message("%d of %d were mapped", mapped, count);
  g_assert_cmpint(mapped, >, count / 2);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  ADD_CASES("/drop/", drops, test_drop);
  g_test_add_func("/drop/fixes", test_fixes);
  g_test_add_func("/drop/gap", test_gap);
  g_test_add_func("/drop/fitting-loops", test_fitting_loops);
  g_test_add_func("/drop/choices", test_choices);
  g_test_add_func("/drop/random-starts", test_random_starts);
  ADD_CASES("/hindrance/", hindrances, test_hindrance);
  ADD_CASES("/finish/", finishes, test_finish);
  g_test_add_func("/move/then-drop", test_moves_then_drop);
  g_test_add_func("/move/on-the-way", test_move_on_the_way);
  g_test_add_func("/move/and-back", test_move_and_back);
  return g_test_run();
}
