#include "core/language/step-kinds.h"

static const char *const TAILS[] = {[TW_TAIL_GUARD] = "guard",
                                    [TW_TAIL_PEEL] = "peel",
                                    [TW_TAIL_SHIFT] = "shift",
                                    [TW_TAIL_PAD] = "pad",
                                    NULL};

#define PARAMETER(...)                                                                             \
  { __VA_ARGS__ }
#define KEYWORD(text) PARAMETER(TW_WORD_KEYWORD, .label = text)
#define ARROW KEYWORD("->")
#define STAGE PARAMETER(TW_WORD_STAGE, .label = "STAGE")
#define TENSOR PARAMETER(TW_WORD_TENSOR, .label = "TENSOR")
#define LOOP(text) PARAMETER(TW_WORD_LOOP, .label = text)
#define ANY_LOOP LOOP("STAGE.LOOP")
#define SECOND_LOOP(text) PARAMETER(TW_WORD_LOOP, text, .is_own = true)
#define PLACE PARAMETER(TW_WORD_PLACE, .label = "PLACE")
#define FACTOR PARAMETER(TW_WORD_COUNT, .label = "FACTOR")
#define NEW_LOOP(text) PARAMETER(TW_WORD_NEW_LOOP, .label = text)
#define NEW_STAGE PARAMETER(TW_WORD_NEW_STAGE, .label = "NAME")
#define INTRINSIC PARAMETER(TW_WORD_INTRINSIC, .label = "INTRINSIC")
#define OPERANDS PARAMETER(TW_WORD_TENSOR, "TENSOR", .key = "OPERAND", .repeats = true)
#define TAIL PARAMETER(TW_WORD_CHOICE, "TAIL", .key = "tail", .choices = TAILS)
#define SCOPE PARAMETER(TW_WORD_MEMORY, "MEMORY", .key = "scope")
#define ROW(id, name, title, help, ...) [id] = {id, name, title, help, .parameters = {__VA_ARGS__}}

static TwStepKind kinds[TW_STEP_KIND_COUNT] = {
    ROW(TW_STEP_SPLIT, "split", N_("Split"),
        N_("Cuts a loop into tiles of a given length, or with parts=N into a given number of "
           "them."),
        ANY_LOOP, {TW_WORD_COUNT, "FACTOR", .other_key = "parts"}, ARROW, NEW_LOOP("OUTER"),
        NEW_LOOP("INNER"), TAIL),
    ROW(TW_STEP_TILE, "tile", N_("Tile"),
        N_("Splits two loops, and puts both outer loops outside both inner ones."), LOOP("STAGE.A"),
        SECOND_LOOP("STAGE.B"), FACTOR, FACTOR, ARROW, NEW_LOOP("AO"), NEW_LOOP("BO"),
        NEW_LOOP("AI"), NEW_LOOP("BI"), TAIL),
    ROW(TW_STEP_FUSE, "fuse", N_("Fuse"), N_("Makes one loop of two that are adjacent."),
        LOOP("STAGE.OUTER"), SECOND_LOOP("STAGE.INNER"), ARROW, NEW_LOOP("LOOP")),
    ROW(TW_STEP_REORDER, "reorder", N_("Reorder"),
        N_("Puts the named loops, outermost first, in the positions that they hold."), STAGE,
        {TW_WORD_OWN_LOOP, "LOOP", .repeats = true, .is_own = true}),
    ROW(TW_STEP_SKEW, "skew", N_("Skew"),
        N_("Shifts a loop by a multiple of another, so that tiles and wavefronts follow the "
           "dependences."),
        LOOP("STAGE.A"), KEYWORD("by"), SECOND_LOOP("STAGE.B"),
        PARAMETER(TW_WORD_SLOPE, .label = "FACTOR"), ARROW, NEW_LOOP("LOOP"),
        {TW_WORD_COUNT, "N", .key = "delay"}),
    ROW(TW_STEP_VECTORIZE, "vectorize", N_("Vectorize"),
        N_("Runs the iterations of a loop as the lanes of a vector."), ANY_LOOP),
    ROW(TW_STEP_UNROLL, "unroll", N_("Unroll"), N_("Writes out each iteration of a loop."),
        ANY_LOOP),
    ROW(TW_STEP_PARALLEL, "parallel", N_("Parallel"),
        N_("Shares the iterations of a loop among threads."), ANY_LOOP),
    ROW(TW_STEP_INLINE, "inline", N_("Inline"),
        N_("Computes each value where it is read, and stores nothing."), STAGE),
    ROW(TW_STEP_COMPUTE_AT, "compute_at", N_("Compute at"),
        N_("Computes, in each iteration of a loop, just the part that is read there."), STAGE,
        PLACE, SCOPE),
    ROW(TW_STEP_COMPUTE_WITH, "compute_with", N_("Compute with"),
        N_("Lets two stages share their loops down to these."), ANY_LOOP, ANY_LOOP),
    ROW(TW_STEP_COMPUTE_AFTER, "compute_after", N_("Compute after"),
        N_("Runs a stage on each part of another as soon as that part is finished."), STAGE,
        ANY_LOOP),
    ROW(TW_STEP_STORE_AT, "store_at", N_("Store at"),
        N_("Keeps values further out than they are computed, so that a sliding window reuses "
           "them."),
        STAGE, PLACE, SCOPE),
    ROW(TW_STEP_CACHE_WRITE, "cache_write", N_("Cache write"),
        N_("Holds what is written inside a loop in a small buffer, and then writes it back."),
        STAGE, KEYWORD("at"), PLACE, ARROW, NEW_STAGE, SCOPE),
    ROW(TW_STEP_CACHE_READ, "cache_read", N_("Cache read"),
        N_("Copies the region that is read inside a loop to a buffer of its own."), TENSOR,
        KEYWORD("at"), PLACE, ARROW, NEW_STAGE, SCOPE),
    ROW(TW_STEP_PACK, "pack", N_("Pack"),
        N_("Copies what is read inside a loop, in the order in which it is read."), TENSOR,
        KEYWORD("at"), PLACE, ARROW, NEW_STAGE, SCOPE, {TW_WORD_STAGE, "STAGE", .key = "reader"},
        {TW_WORD_COUNT, "N", .key = "read"}),
    ROW(TW_STEP_RFACTOR, "rfactor", N_("Factor a reduction"),
        N_("Keeps a partial result for each iteration of a reduction loop, and combines them "
           "after."),
        ANY_LOOP, ARROW, NEW_STAGE),
    ROW(TW_STEP_SCATTER, "scatter", N_("Scatter"),
        N_("Combines each term of a reduction into the one element that it counts for, with no "
           "loop over the others."),
        ANY_LOOP),
    ROW(TW_STEP_EXTRACT, "extract", N_("Extract an operand"),
        N_("Makes a stage of one operand of a reduction, with its border or whatever else is done "
           "to it."),
        TENSOR, KEYWORD("from"), STAGE, ARROW, NEW_STAGE, {TW_WORD_COUNT, "N", .key = "read"}),
    ROW(TW_STEP_REORDER_STORAGE, "reorder_storage", N_("Reorder storage"),
        N_("Lays out the dimensions of an intermediate in another order."), STAGE,
        {TW_WORD_AXIS, "AXIS", .repeats = true, .is_own = true}),
    ROW(TW_STEP_PREFETCH, "prefetch", N_("Prefetch"),
        N_("Asks the cache for what a later iteration will touch."), TENSOR, KEYWORD("at"),
        ANY_LOOP, {TW_WORD_COUNT, "N", .key = "distance", .preset = 1}),
    ROW(TW_STEP_PIPELINE, "pipeline", N_("Pipeline"),
        N_("Gives the caches and packs at a loop several buffers, and fills them ahead of their "
           "use."),
        ANY_LOOP, {TW_WORD_COUNT, "N", .key = "depth", .preset = 2}),
    ROW(TW_STEP_TENSORIZE, "tensorize", N_("Tensorize"),
        N_("Replaces a loop, and all inside it, with a call of an intrinsic."), ANY_LOOP,
        KEYWORD("with"), INTRINSIC, OPERANDS),
    ROW(TW_STEP_FILL, "fill", N_("Fill"),
        N_("Sets a stage's margins, border or identity with calls of an intrinsic."), STAGE,
        KEYWORD("with"), INTRINSIC, OPERANDS),
    ROW(TW_STEP_RELOAD, "reload", N_("Reload"),
        N_("Brings a partial result back into a write cache with calls of an intrinsic."), STAGE,
        KEYWORD("with"), INTRINSIC, OPERANDS),
    ROW(TW_STEP_REPLACE_LOAD, "replace_load", N_("Replace reads"),
        N_("Makes each read of a tensor a call of an intrinsic."), TENSOR, KEYWORD("with"),
        INTRINSIC),
    ROW(TW_STEP_REPLACE_STORE, "replace_store", N_("Replace writes"),
        N_("Makes each write of a tensor a call of an intrinsic."), TENSOR, KEYWORD("with"),
        INTRINSIC),
    ROW(TW_STEP_PASS, "pass", N_("Pass"), N_("Adds a pass, or configures one."),
        {TW_WORD_TEXT, .label = "NAME"}, {TW_WORD_TEXT, "VALUE", .key = "KEY", .repeats = true}),
};

static char *format_syntax(const TwStepKind *kind) {
  GString *out = g_string_new(kind->name);
  for (const TwStepParameter *each = kind->parameters; each->label; each++) {
    g_autofree char *choices = each->choices ? g_strjoinv("|", (GStrv)each->choices) : NULL;
    if (each->key)
      g_string_append_printf(out, " [%s=%s%s]", each->key, choices ? choices : each->label,
                             each->repeats ? "…" : "");
    else
      g_string_append_printf(out, " %s", each->label);
    if (!each->key && each->repeats)
      g_string_append_printf(out, " %s…", each->label);
  }
  return g_string_free(out, FALSE);
}

const TwStepKind *tw_step_kinds(int *count) {
  static gsize is_ready;
  *count = G_N_ELEMENTS(kinds);
  if (g_once_init_enter(&is_ready)) {
    for (int i = 0; i < *count; i++)
      kinds[i].syntax = format_syntax(&kinds[i]);
    g_once_init_leave(&is_ready, true);
  }
  return kinds;
}

const TwStepKind *tw_step_kind(TwStepId id) {
  int count;
  const TwStepKind *all = tw_step_kinds(&count);
  g_assert((int)id < count);
  return &all[id];
}

const TwStepKind *tw_step_kind_find(const char *name) {
  for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
    if (g_str_equal(kinds[i].name, name))
      return tw_step_kind(i);
  return NULL;
}

const TwStepParameter *tw_step_kind_find_option(const TwStepKind *kind, const char *key) {
  for (const TwStepParameter *each = kind->parameters; each->label; each++)
    if (each->key ? each->repeats || g_str_equal(each->key, key) : !g_strcmp0(each->other_key, key))
      return each;
  return NULL;
}

bool tw_parameter_is_new_name(const TwStepParameter *parameter) {
  return parameter->kind == TW_WORD_NEW_LOOP || parameter->kind == TW_WORD_NEW_STAGE;
}

TwStepId tw_step_for_mark(TwLoopMark mark) {
  const TwStepKind *kind = tw_step_kind_find(tw_loop_marks[mark].step);
  g_assert(kind);
  return kind->id;
}
