/*   S[i < n, b < 5] = sum(k < m, select(i64(A[i, k]) % 7 == b and k > 1, …, 0))
 *   S[i < n] = argmin(i <= k < m, …)
 */
#include "tests/property/random-choices.h"

#include "core/ir/kernel.h"
#include "core/ir/reducer.h"
#include "tests/property/random-reads.h"
#include "tests/property/random-terms.h"

typedef struct {
  Maker *maker;
  Tensor source;
  Tensor result;
  const char *spatial; /* the axes, as text */
  const char *reduced;
} Choice;

static void add_spatial(Choice *choice, const char *name, Extent extent, bool is_first) {
  Maker *maker = choice->maker;
  const char *axis = TEXT("%s < %s", name, tw_maker_spell(maker, extent));
  tw_append(maker->arena, &maker->axes, (Axis){name, extent});
  tw_append(maker->arena, &choice->result.shape, extent);
  if (!is_first || choice->result.shape.count == 1) {
    choice->spatial = tw_maker_join(maker, choice->spatial, ", ", axis);
    return;
  }
  choice->spatial = TEXT("%s, %s", axis, choice->spatial);
  Extent *shape = choice->result.shape.at;
  memmove(shape + 1, shape, sizeof *shape * (size_t)(choice->result.shape.count - 1));
  shape[0] = extent;
}

/* It stays inside the extent, since the reads rely on that. */
static const char *spell_range(const Choice *choice, const char *name, Extent extent) {
  Maker *maker = choice->maker;
  const char *end = tw_maker_spell(maker, extent);
  switch (ROLL(12)) {
  case 0: return TEXT("1 <= %s < %s", name, end);
  case 1: return TEXT("clamp(i64(alpha), 0, 3) <= %s < %s", name, end);
  case 2:
    if (choice->result.shape.count > 0)
      return TEXT("i <= %s < %s", name, end);
    break;
  default: break;
  }
  return TEXT("%s < %s", name, end);
}

static void add_axes(Choice *choice, int most_spatial, int most_reduced) {
  static const char *const SPATIAL[] = {"i", "j"}, *const REDUCED[] = {"k", "q"};
  Maker *maker = choice->maker;
  int rank = choice->source.shape.count, first = ROLL(MAX(rank, 1)), reduced = 0;
  for (int i = 0; i < MAX(rank, 1); i++) {
    Extent extent = rank ? choice->source.shape.at[i] : (Extent){maker->bases.at[0], 0};
    int spatial = choice->result.shape.count;
    if (i == first || (i > first && reduced < most_reduced && CHANCE(50))) {
      const char *name = REDUCED[reduced++];
      choice->reduced =
          tw_maker_join(maker, choice->reduced, ", ", spell_range(choice, name, extent));
      tw_append(maker->arena, &maker->axes, (Axis){name, extent});
    } else if (spatial < most_spatial) {
      add_spatial(choice, SPATIAL[spatial], extent, false);
    }
  }
}

/* Returns the test that chooses along the new axis. */
static const char *add_bins(Choice *choice, const char *name, const char *index) {
  Maker *maker = choice->maker;
  Base few = {.text = TEXT("%d", 1 + ROLL(9))};
  const Base *base =
      CHANCE(50) ? tw_clone(maker->arena, Base, &few) : TW_PICK_FROM(maker->random, maker->bases);
  add_spatial(choice, name, (Extent){base, 0}, CHANCE(50));
  if (CHANCE(25))
    return TEXT("%s == %s + 1", index, name);
  return CHANCE(75) ? TEXT("%s == %s", index, name) : TEXT("%s == %s", name, index);
}

static const char *draw_index(const Choice *choice) {
  static const char *const FORMS[] = {"%s %% 7", "%s %% 9 - 2", "(%s & 3)", "clamp(%s, 0, 4)",
                                      "%s"};
  Maker *maker = choice->maker;
  if (CHANCE(15))
    return CHANCE(50) ? "k / 2" : "2 * k - 1";
  return TEXT(TW_PICK(maker->random, FORMS), tw_random_read(maker, choice->source, TW_I64));
}

static const char *draw_test(Choice *choice, bool is_joint) {
  Maker *maker = choice->maker;
  const char *first = draw_index(choice), *second = draw_index(choice);
  const char *mask = TEXT("%s > 1", tw_random_any_read(maker, TW_I32));
  const char *test = add_bins(choice, "b", first);
  if (is_joint)
    test = TEXT("%s and %s", test, add_bins(choice, "c", second));
  if (CHANCE(15))
    test = TEXT("%s and %s", mask, test);
  else if (CHANCE(20))
    test = TEXT("%s and %s", test, CHANCE(50) ? mask : "b != k");
  return test;
}

static void add_steps(const Choice *choice, bool has_bins, bool is_joint) {
  Maker *maker = choice->maker;
  const char *name = choice->result.name;
  TwStrings *steps = &maker->draft.steps;
  if (has_bins && CHANCE(65))
    tw_append(maker->arena, steps, TEXT("scatter %s.b", name));
  if (is_joint && CHANCE(65))
    tw_append(maker->arena, steps, TEXT("scatter %s.c", name));
  if (has_bins || CHANCE(50))
    return;
  tw_append(maker->arena, steps, TEXT("split %s.k %d -> ko ki", name, 4 << ROLL(3)));
  tw_append(maker->arena, steps, TEXT("rfactor %s.ki -> %s_lanes", name, name));
  tw_append(maker->arena, steps, TEXT("vectorize %s_lanes.ki", name));
}

Tensor tw_add_random_choice(Maker *maker, Tensor source) {
  static const TwOp REDUCERS[] = {TW_OP_ADD, TW_OP_ADD, TW_OP_ADD, TW_OP_MAX, TW_OP_MIN, TW_OP_MUL};
  TwType type = tw_maker_choose_type(maker, 80);
  bool finds_position = CHANCE(50);
  bool has_bins = !finds_position || (tw_type_is_float(type) && CHANCE(30));
  bool is_joint = has_bins && CHANCE(20);
  TwOp op = !finds_position ? TW_PICK(maker->random, REDUCERS)
            : CHANCE(50)    ? TW_OP_ARGMAX
                            : TW_OP_ARGMIN;
  Choice choice = {maker,
                   source,
                   {.name = TEXT("S%d", maker->draft.stages.count), finds_position ? TW_I64 : type},
                   "",
                   ""};
  maker->axes.count = 0;
  maker->window = NULL;
  add_axes(&choice, is_joint ? 1 : 2, finds_position ? 1 : 2);
  TwDraftStage stage = {choice.result.name, .joint = CHANCE(50) ? " + " : " * ", .tail = ")"};
  const char *guard = "";
  if (has_bins) {
    g_autofree char *identity = tw_value_format(type, tw_reducer_identity(op, type));
    guard = TEXT("select(%s, ", draw_test(&choice, is_joint));
    stage.tail = TEXT(", %s))", finds_position ? "nan" : identity);
  }
  stage.head = TEXT("%s[%s] = %s(%s, %s", stage.name, choice.spatial, tw_reducer_get(op)->name,
                    choice.reduced, guard);
  for (int count = 1 + CHANCE(35); count > 0; count--)
    tw_append(maker->arena, &stage.terms,
              CHANCE(50) ? tw_random_read(maker, source, type)
                         : tw_random_term(maker, &source, type));
  if (!has_bins && CHANCE(10))
    stage.tail = ") + 1";
  else
    add_steps(&choice, has_bins, is_joint);
  tw_append(maker->arena, &maker->draft.stages, stage);
  tw_append(maker->arena, &maker->tensors, choice.result);
  return choice.result;
}
