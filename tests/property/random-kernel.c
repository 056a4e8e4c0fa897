#include "tests/property/random-kernel.h"

#include "tests/property/random-choices.h"
#include "tests/property/random-formats.h"
#include "tests/property/random-reads.h"
#include "tests/property/random-recurrences.h"
#include "tests/property/random-reshapes.h"
#include "tests/property/random-terms.h"

static void add_bases(Maker *maker) {
  static const char *const SIZES[] = {"n", "m", "p"};
  static const int CONSTANTS[] = {0, 1, 1, 2, 3, 4, 5, 6, 7, 8, 8, 9, 12, 13, 16, 17};
  int percent_symbolic = maker->constructs & TW_WITH_RESHAPES ? 100 : CHANCE(20) ? 0 : 75;
  for (size_t i = 0; i < G_N_ELEMENTS(SIZES); i++) {
    Base *base = tw_new(maker->arena, Base);
    tw_append(maker->arena, &maker->bases, base);
    if (!CHANCE(percent_symbolic)) {
      base->text = TEXT("%d", TW_PICK(maker->random, CONSTANTS));
      continue;
    }
    base->text = SIZES[i];
    tw_append(maker->arena, &maker->draft.params, TEXT("%s: size", SIZES[i]));
    int sample = 4 + 4 * ROLL(4);
    /* An index may be assumed to be below m / p / p, which must leave it a value. */
    if (maker->constructs & TW_WITH_RESHAPES)
      sample = g_str_equal(SIZES[i], "p") ? 4 : 16;
    tw_append(maker->arena, &maker->draft.lines, TEXT("sample %s = %d", SIZES[i], sample));
    if (CHANCE(8))
      tw_append(maker->arena, &maker->draft.lines,
                TEXT(CHANCE(50) ? "assume %s %% 4 == 0" : "assume %s >= 3", SIZES[i]));
  }
}

static Base derive_base(Maker *maker, Extent parent) {
  const char *length = tw_maker_spell(maker, parent);
  int scale = 2 + ROLL(3);
  Extent rest = {TW_PICK_FROM(maker->random, maker->bases), 0};
  switch (ROLL(6)) {
  case 0: return (Base){TEXT("%s - 2", length), BASE_STRIDED, parent, .scale = 1, .slack = 2};
  case 1: return (Base){TEXT("%d * (%s)", scale, length), BASE_REPEATED, parent, .scale = scale};
  case 2:
    return (Base){TEXT("%s + %s", length, rest.base->text), BASE_JOINED, parent, .rest = rest};
  default:
    return (Base){TEXT("(%s) / %d", length, scale), BASE_STRIDED, parent, .scale = scale,
                  .slack = scale - 1};
  }
}

/* The same length, a shorter one for a stencil, or one that resamples or concatenates. */
static Extent derive_extent(Maker *maker, Extent extent) {
  if (extent.halo > 0 && CHANCE(60)) {
    int reach = 1 + CHANCE(70);
    return (Extent){extent.base, MAX(0, extent.halo - reach)};
  }
  if (extent.base->kind != BASE_OWN || !CHANCE(maker->percent_unusual))
    return extent;
  Base base = derive_base(maker, extent);
  return (Extent){tw_clone(maker->arena, Base, &base), 0};
}

/* A short last dimension, as of the channels of a pixel. */
static Extent make_channels(Maker *maker) {
  return (Extent){tw_clone(maker->arena, Base, (&(Base){.text = TEXT("%d", 2 + ROLL(3))})), 0};
}

static const char *add_axis(Maker *maker, const char *list, const char *name, Extent extent) {
  tw_append(maker->arena, &maker->axes, (Axis){name, extent});
  return tw_maker_join(maker, list, ", ", TEXT("%s < %s", name, tw_maker_spell(maker, extent)));
}

/* Returns the reduction axes as text. */
static const char *choose_axes(Maker *maker, Tensor source, Tensor *result, const char **spatial) {
  static const char *const SPATIAL[] = {"i", "j", "l"}, *const REDUCED[] = {"k", "q"};
  bool reduces = CHANCE(45);
  const char *reduced = "";
  int reduced_count = 0;
  maker->axes.count = 0;
  for (int i = 0; i <= source.shape.count; i++) {
    bool is_new = i == source.shape.count;
    if (is_new && !CHANCE(result->shape.count < 2 ? 55 : 8))
      break;
    Extent extent = !is_new      ? derive_extent(maker, source.shape.at[i])
                    : CHANCE(25) ? make_channels(maker)
                                 : (Extent){TW_PICK_FROM(maker->random, maker->bases), 0};
    bool is_channel = !is_new && i > 0 && extent.halo == 0 && atoi(extent.base->text) > 0;
    if (is_channel && CHANCE(20))
      continue;
    if (reduces && reduced_count < 2 && CHANCE(reduced_count ? 20 : 45)) {
      reduced = add_axis(maker, reduced, REDUCED[reduced_count++], extent);
    } else if (result->shape.count < 3) {
      *spatial = add_axis(maker, *spatial, SPATIAL[result->shape.count], extent);
      tw_append(maker->arena, &result->shape, extent);
    }
  }
  maker->window = reduces && CHANCE(reduced_count ? 15 : 80) ? "r" : NULL;
  return maker->window ? tw_maker_join(maker, reduced, ", ", "r < 3") : reduced;
}

static void add_stage(Maker *maker, Tensor source, Tensor *result) {
  static const char *const REDUCERS[] = {"sum", "sum",        "sum",        "sum",
                                         "sum", "reduce_max", "reduce_min", "prod"};
  static const char *const JOINTS[] = {" + ", " + ", " - ", " * ", " * "};
  const char *spatial = "";
  TwType type = tw_maker_choose_type(maker, 80);
  *result = (Tensor){.name = TEXT("S%d", maker->draft.stages.count), type};
  const char *reduced = choose_axes(maker, source, result, &spatial);
  TwDraftStage stage = {result->name, TEXT("%s[%s] = ", result->name, spatial), .tail = ""};
  stage.joint = TW_PICK(maker->random, JOINTS);
  stage.is_output = CHANCE(8);
  if (*reduced) {
    stage.head = TEXT("%s%s(%s, ", stage.head, TW_PICK(maker->random, REDUCERS), reduced);
    stage.tail = CHANCE(6) ? ") + 1" : ")";
  } else if (CHANCE(4)) {
    stage.tail = " > 2";
    result->type = TW_BOOL;
  } else if (CHANCE(maker->constructs & TW_WITH_HALVES ? 60 : 8)) {
    result->type = tw_random_half(maker);
    stage.head = TEXT("%s%s(", stage.head, tw_type_name(result->type));
    stage.tail = ")";
  }
  for (int i = 0, count = 1 + ROLL(3); i < count; i++) {
    Tensor read = source;
    bool is_other = i > 0 && CHANCE(65);
    bool is_new = is_other && CHANCE(35) && maker->input_count < MAX_INPUTS;
    if (is_new)
      read = tw_maker_add_fitting_input(maker, tw_maker_choose_type(maker, 80));
    tw_append(maker->arena, &stage.terms,
              tw_random_term(maker, is_other && !is_new ? NULL : &read, type));
  }
  tw_append(maker->arena, &maker->draft.stages, stage);
  tw_append(maker->arena, &maker->tensors, *result);
}

/* A link of a long chain: it reads only the one before it, several times, and has the same axes. */
static void add_link(Maker *maker, Tensor source, Tensor *result) {
  static const char *const AXES[] = {"i", "j", "l"};
  const char *spatial = "";
  *result = (Tensor){.name = TEXT("S%d", maker->draft.stages.count), source.type};
  maker->axes.count = 0;
  maker->window = NULL;
  for (int i = 0; i < source.shape.count; i++) {
    Extent extent = source.shape.at[i];
    int reach = ROLL(3);
    extent.halo -= MIN(extent.halo, reach);
    spatial = add_axis(maker, spatial, AXES[i], extent);
    tw_append(maker->arena, &result->shape, extent);
  }
  TwDraftStage stage = {result->name, TEXT("%s[%s] = ", result->name, spatial),
                        .joint = CHANCE(50) ? " + " : " - ", .tail = ""};
  for (int count = 2 + ROLL(2); count > 0; count--)
    tw_append(maker->arena, &stage.terms, tw_random_read(maker, source, source.type));
  tw_append(maker->arena, &maker->draft.stages, stage);
  tw_append(maker->arena, &maker->tensors, *result);
}

/* What cascades of windows and shared inlining need. */
static Tensor add_chain(Maker *maker, Tensor latest) {
  int percent_unusual = maker->percent_unusual;
  maker->percent_unusual = 4;
  for (int count = 3 + ROLL(3); count > 0; count--)
    add_link(maker, latest, &latest);
  maker->percent_unusual = percent_unusual;
  return latest;
}

/* Often after a producer, and sometimes two in a row, as the passes of a recursive blur are. */
static Tensor add_recurrences(Maker *maker, Tensor latest) {
  if (CHANCE(35))
    add_stage(maker, latest, &latest);
  latest = tw_add_random_recurrence(maker, latest);
  return CHANCE(20) ? tw_add_random_recurrence(maker, latest) : latest;
}

static Tensor add_choices(Maker *maker, Tensor latest) {
  if (CHANCE(25))
    add_stage(maker, latest, &latest);
  latest = tw_add_random_choice(maker, latest);
  return CHANCE(15) ? tw_add_random_choice(maker, latest) : latest;
}

static Tensor add_first_input(Maker *maker, bool *is_chain) {
  static const int RANKS[] = {1, 1, 2, 2, 2, 2, 2, 3};
  Tensor input = {.type = CHANCE_WITH(TW_WITH_HALVES, 70) ? tw_random_half(maker)
                                                          : maker->draft.usual_type};
  for (int i = 0, rank = TW_PICK(maker->random, RANKS); i < rank; i++)
    tw_append(maker->arena, &input.shape,
              (Extent){maker->bases.at[i], CHANCE(50) ? 2 + 2 * ROLL(2) : 0});
  if (input.shape.count < 3 && CHANCE(15))
    tw_append(maker->arena, &input.shape, make_channels(maker));
  *is_chain = !tw_type_is_half(input.type) && CHANCE(10);
  for (int i = 0; *is_chain && i < MIN(input.shape.count, 2); i++)
    input.shape.at[i].halo += 4;
  return tw_maker_add_input(maker, input);
}

/* With both, either may read the other. */
static Tensor add_recurrences_and_choices(Maker *maker, Tensor latest) {
  bool recurs = maker->constructs & TW_WITH_RECURRENCES,
       chooses = maker->constructs & TW_WITH_CHOICES;
  bool chooses_first = recurs && chooses && CHANCE(50);
  if (chooses_first)
    latest = add_choices(maker, latest);
  if (recurs)
    latest = add_recurrences(maker, latest);
  return chooses && !chooses_first ? add_choices(maker, latest) : latest;
}

TwDraft tw_random_kernel_with(TwArena *arena, GRand *random, const char *name,
                              TwConstructs constructs) {
  static const int STAGES[] = {1, 1, 2, 2, 2, 2, 3, 3, 4, 5};
  Maker *maker = tw_clone(arena, Maker,
                          (&(Maker){arena, random, .draft.name = name, .constructs = constructs}));
  maker->draft.usual_type = tw_maker_choose_type(maker, 0);
  add_bases(maker);
  maker->percent_unusual = CHANCE(50) ? 8 : 35;
  tw_random_terms_declare(maker);
  tw_random_reads_declare(maker);
  bool is_chain = false;
  Tensor latest = constructs & TW_WITH_RESHAPES ? tw_add_random_reshapes(maker)
                                                : add_first_input(maker, &is_chain);
  Tensor before = latest =
      add_recurrences_and_choices(maker, is_chain ? add_chain(maker, latest) : latest);
  for (int count = maker->draft.stages.count > 0 ? ROLL(2) : TW_PICK(random, STAGES); count > 0;
       count--) {
    Tensor source = CHANCE(25) ? before : latest;
    before = source;
    add_stage(maker, source, &latest);
  }
  return maker->draft;
}

TwDraft tw_random_kernel(TwArena *arena, GRand *random, const char *name) {
  return tw_random_kernel_with(arena, random, name, 0);
}

const char *tw_random_condition(TwArena *arena, GRand *random, const TwDraft *draft) {
  static const char *const FORMS[] = {
      "%s <= 4", "%s < 9",       "%s >= 8",           "%s %% 4 == 0",
      "%s == 8", "4 <= %s < 16", "%s < 5 or %s > 15", "%s %% 8 == 0 and %s > 0"};
  const char *param = draft->params.at[tw_roll(random, 2)];
  if (!g_str_has_suffix(param, ": size"))
    return NULL;
  const char *size = tw_arena_printf(arena, "%.*s", (int)strcspn(param, ":"), param);
  return tw_arena_printf(arena, TW_PICK(random, FORMS), size, size);
}
