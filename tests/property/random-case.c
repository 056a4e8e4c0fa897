#include "tests/property/random-case.h"

#include "tests/property/dice.h"
#include "tests/property/random-bounds.h"
#include "tests/property/random-kernel.h"
#include "tests/property/random-signatures.h"
#include "tests/property/random-steps.h"

enum { MAX_STEPS = 15, PERCENT_VERSIONS = 12, PERCENT_PLAIN = 35 };

/* Of the cases that are not plain. Each is drawn by itself, so that all of their mixes occur. */
static const struct {
  const char *name;
  TwConstructs construct;
  int percent;
} CONSTRUCTS[] = {
    {"recurrences", TW_WITH_RECURRENCES, 35}, {"choices", TW_WITH_CHOICES, 27},
    {"reshapes", TW_WITH_RESHAPES, 12},       {"bounds", TW_WITH_BOUNDS, 45},
    {"signatures", TW_WITH_SIGNATURES, 40},   {"halves", TW_WITH_HALVES, 15},
    {"functions", TW_WITH_FUNCTIONS, 15},     {"queues", TW_WITH_QUEUES, 0},
};

bool tw_parse_constructs(const char *names, TwConstructs *constructs) {
  g_auto(GStrv) words = g_strsplit(names, ",", -1);
  for (char **word = words; *word; word++) {
    size_t i = 0;
    while (i < G_N_ELEMENTS(CONSTRUCTS) && !g_str_equal(CONSTRUCTS[i].name, *word))
      i++;
    if (i == G_N_ELEMENTS(CONSTRUCTS))
      return false;
    *constructs |= CONSTRUCTS[i].construct;
  }
  return true;
}

static TwConstructs draw_constructs(GRand *random) {
  TwConstructs drawn = 0;
  bool is_plain = tw_chance(random, PERCENT_PLAIN);
  for (size_t i = 0; !is_plain && i < G_N_ELEMENTS(CONSTRUCTS); i++)
    if (CONSTRUCTS[i].percent > 0 && tw_chance(random, CONSTRUCTS[i].percent))
      drawn |= CONSTRUCTS[i].construct;
  return drawn;
}

TwSubject tw_random_case(TwArena *arena, guint32 seed, TwConstructs wanted) {
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  TwConstructs constructs = wanted | draw_constructs(random);
  TwSubject subject = {
      tw_random_kernel_with(arena, random, tw_arena_printf(arena, "k%u", seed), constructs),
      .seed = seed};
  TwDraft *draft = &subject.draft;
  bool has_queues = constructs & TW_WITH_QUEUES;
  draft->prelude =
      tw_arena_printf(arena, "%s%s", draft->prelude ? draft->prelude : "",
                      has_queues ? tw_random_queued_intrinsics(arena, draft->usual_type)
                                 : tw_random_step_intrinsics(arena, draft->usual_type));
  subject.random_steps = (has_queues ? MAX_STEPS / 2 : 1) + tw_roll(random, MAX_STEPS);
  if (tw_chance(random, PERCENT_VERSIONS))
    draft->condition = tw_random_condition(arena, random, draft);
  if (constructs & TW_WITH_BOUNDS)
    tw_add_random_bounds(arena, random, draft);
  if (constructs & TW_WITH_SIGNATURES)
    tw_draw_signature(arena, random, draft);
  subject.may_refuse_steps = constructs & (TW_WITH_BOUNDS | TW_WITH_SIGNATURES);
  return subject;
}
