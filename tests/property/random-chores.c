/* Steps that leave margins, borders, identities and reloads to intrinsics. */
#include "tests/property/chooser.h"

#define EACH(rows, columns, statement)                                                             \
  "\"\"\"for (int i = 0; i < " rows "; i++) for (int j = 0; j < " columns "; j++) " statement      \
  ";\"\"\""

#define SPLAT EACH("n", "m", "d[i * d_stride0 + j] = v")
#define FETCH EACH("n", "m", "d[i * d_stride0 + j] = s[i * s_stride0 + j * s_stride1]")
#define CLEAR EACH("n", "1", "c[i * c_stride0] = 0")
#define ADD EACH("n", "k", "c[i * c_stride0] += (@)a[i * a_stride0 + j * a_stride1]")

/* `$` stands for the type, and `@` for one in which its sums wrap. */
static const char INTRINSICS[] =
    "intrinsic splat_$(v: $, n: size, m: size) -> d {\n  assume n <= 3, m <= 5\n"
    "  d[i < n, j < m] = v\n  impl generic { body " SPLAT " }\n}\n"
    "intrinsic stamp_$(v: $) -> d {\n  d[i < 2] = v\n"
    "  impl generic { body \"\"\"d[0] = d[1] = v;\"\"\" }\n}\n"
    "intrinsic fetch_$(s: $[n, m]) -> d {\n  assume n <= 2, m <= 3\n  strided s\n"
    "  d[i < n, j < m] = s[i, j]\n  impl generic { body " FETCH " }\n}\n";
static const char TOTAL[] =
    "intrinsic total_$(a: $[n, k]) -> c {\n  strided a, c\n  c[i < n] = sum(r < k, a[i, r])\n"
    "  impl generic {\n    init " CLEAR "\n    update " ADD "\n  }\n}\n";

const char *tw_random_chore_intrinsics(TwArena *arena, TwType type) {
  GString *text = g_string_new(INTRINSICS);
  if (tw_type_is_integer(type) || (tw_type_is_float(type) && !tw_type_is_half(type)))
    g_string_append(text, TOTAL);
  g_string_replace(text, "$", tw_type_name(type), 0);
  g_string_replace(text, "@", tw_type_is_integer(type) ? "uint64_t" : "double", 0);
  return tw_arena_adopt(arena, g_string_free(text, FALSE), g_free);
}

const char *tw_chooser_find_intrinsic(const Chooser *chooser, const char *stem) {
  const char *name = TEXT("%s_%s", stem, tw_type_name(chooser->stage->tensor->type));
  return tw_program_find_intrinsic(tw_schedule_get_program(chooser->schedule), name, NULL) ? name
                                                                                           : NULL;
}

static void propose_fill(Chooser *chooser, const char *stage) {
  PROPOSE(TW_STEP_FILL, stage, tw_chooser_find_intrinsic(chooser, CHANCE(70) ? "splat" : "stamp"));
}

/* A write cache under any of its loops, so under a reduction loop too. */
static void propose_filled_tile(Chooser *chooser) {
  const char *read = any_read(chooser), *write = FRESH("W", 0), *copy = FRESH("R", 0);
  const char *name = chooser->stage->name;
  TwPlace outer = tw_loop(name, FRESH("o", 0));
  PROPOSE(TW_STEP_SPLIT, any_loop(chooser), 2 + 2 * ROLL(2), outer.loop, FRESH("i", 0),
          TW_TAIL_PAD);
  PROPOSE(TW_STEP_CACHE_WRITE, name, outer, write);
  PROPOSE(TW_STEP_RELOAD, write, tw_chooser_find_intrinsic(chooser, "fetch"));
  propose_fill(chooser, CHANCE(50) ? write : name);
  if (read) {
    PROPOSE(CHANCE(70) ? TW_STEP_CACHE_READ : TW_STEP_PACK, read, outer, copy);
    propose_fill(chooser, copy);
  }
}

static void propose_total(Chooser *chooser, const char *total) {
  TwPlace loop = get_loop(chooser->stage, chooser->stage->loops.count - 1);
  PROPOSE(TW_STEP_SPLIT, loop, any_factor(chooser), FRESH("o", 0), FRESH("i", 0));
  PROPOSE(TW_STEP_TENSORIZE, tw_loop(loop.stage, FRESH("i", 0)), total);
}

void tw_propose_chore(Chooser *chooser) {
  const TwStageInfo *stage = chooser->stage;
  const char *total = tw_chooser_find_intrinsic(chooser, "total");
  if (stage->kind == TW_STAGE_WRITE_BACK && CHANCE(60))
    PROPOSE(TW_STEP_RELOAD, stage->name, tw_chooser_find_intrinsic(chooser, "fetch"));
  else if (total && stage->loops.at[stage->loops.count - 1].is_reduction && CHANCE(30))
    propose_total(chooser, total);
  else if (stage->kind == TW_STAGE_COMPUTED && CHANCE(50))
    propose_filled_tile(chooser);
  else
    propose_fill(chooser, stage->name);
}
