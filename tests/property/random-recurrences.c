/* A read looks back along one axis, and stays level on those before it. It is then early enough
 * whatever it does with the axes after it. That gives scans, wavefronts and time steps alike:
 *
 *   S[i < n, reverse j < m] = select(j + 2 < m, S[i, j + 2], 0) +
 *                             select(i >= 1, S[i - 1, max(j - 1, 0)], 1) + … */
#include "tests/property/random-recurrences.h"

#include "tests/property/random-formats.h"
#include "tests/property/random-reads.h"
#include "tests/property/random-terms.h"

enum { MOST_AXES = 3 };

typedef struct {
  Maker *maker;
  TwType type;
  TwType storage; /* the same, or a half */
  int rank;
  Extent extents[MOST_AXES];
  bool is_reversed[MOST_AXES];
  bool has_steps;    /* the first axis counts steps, and only it carries */
  int first_carrier; /* the axes before it are free */
  int last_carrier;
  int shared;                   /* the axes that a pair has in common */
  const char *names[MOST_AXES]; /* of the axes of the member in the making */
} Recurrence;

typedef struct {
  const char *indices;
  const char *guard;
} Lookup;

static void add_index(Maker *maker, Lookup *lookup, const char *index, const char *guard) {
  lookup->indices = tw_maker_join(maker, lookup->indices, ", ", index);
  if (guard)
    lookup->guard = tw_maker_join(maker, lookup->guard, " and ", guard);
}

static const char *load(const Recurrence *recurrence, const char *member, Lookup lookup) {
  Maker *maker = recurrence->maker;
  const char *read = TEXT("%s[%s]", member, lookup.indices);
  return recurrence->storage == recurrence->type
             ? read
             : TEXT("%s(%s)", tw_type_name(recurrence->type), read);
}

static void look_back(const Recurrence *recurrence, int axis, Lookup *lookup) {
  Maker *maker = recurrence->maker;
  const char *name = recurrence->names[axis];
  int distance = CHANCE(75) ? 1 : 2 + ROLL(3);
  if (recurrence->is_reversed[axis])
    add_index(
        maker, lookup, TEXT("%s + %d", name, distance),
        TEXT("%s + %d < %s", name, distance, tw_maker_spell(maker, recurrence->extents[axis])));
  else if (CHANCE(4))
    add_index(maker, lookup, CHANCE(50) ? TEXT("%s / 2", name) : "0", TEXT("%s > 0", name));
  else if (CHANCE(3))
    add_index(maker, lookup, TEXT("clamp(i64(alpha) + %s, 0, %s - 1)", name, name),
              TEXT("%s > 0", name));
  else
    add_index(maker, lookup, TEXT("%s - %d", name, distance), TEXT("%s >= %d", name, distance));
}

static void look_aside(const Recurrence *recurrence, int axis, Lookup *lookup) {
  Maker *maker = recurrence->maker;
  const char *name = recurrence->names[axis];
  const char *extent = tw_maker_spell(maker, recurrence->extents[axis]);
  switch (ROLL(recurrence->has_steps ? 7 : 12)) {
  case 0: add_index(maker, lookup, TEXT("max(%s - 1, 0)", name), NULL); break;
  case 1: add_index(maker, lookup, TEXT("min(%s + 1, %s - 1)", name, extent), NULL); break;
  case 2: add_index(maker, lookup, TEXT("%s - 1", name), TEXT("%s > 0", name)); break;
  case 3: add_index(maker, lookup, TEXT("%s + 1", name), TEXT("%s + 1 < %s", name, extent)); break;
  default: add_index(maker, lookup, name, NULL); break;
  }
}

/* The reduction's axis in the place of the last index: all of an earlier row. */
static const char *reduce_row(const Recurrence *recurrence, const char *member, Lookup lookup) {
  Maker *maker = recurrence->maker;
  const char *extent = tw_maker_spell(maker, recurrence->extents[recurrence->rank - 1]);
  const char *last = recurrence->names[recurrence->rank - 1];
  bool is_window = CHANCE(50);
  add_index(maker, &lookup, is_window ? TEXT("min(%s + q, %s - 1)", last, extent) : "q", NULL);
  const char *range = is_window ? "3" : extent, *read = load(recurrence, member, lookup);
  if (CHANCE_WITH(TW_WITH_CHOICES, 40))
    return TEXT("select(%s, %s(argmax(q < %s, %s)), 1)", lookup.guard,
                tw_type_name(recurrence->type), range, read);
  if (CHANCE_WITH(TW_WITH_CHOICES, 70))
    read = TEXT("select(i64(%s) %% 5 == %s, %s, 0)", read, last, read);
  return TEXT("select(%s, %s(q < %s, %s), 1)", lookup.guard, CHANCE(70) ? "sum" : "reduce_max",
              range, read);
}

/* All that comes before along one axis, as in a triangular solve, or the last few. */
static const char *reduce_past(const Recurrence *recurrence, const char *member, int carrier) {
  Maker *maker = recurrence->maker;
  const char *name = recurrence->names[carrier];
  const char *extent = tw_maker_spell(maker, recurrence->extents[carrier]);
  Lookup lookup = {"", ""};
  for (int axis = 0; axis < recurrence->rank; axis++)
    add_index(maker, &lookup, axis == carrier ? "q" : recurrence->names[axis], NULL);
  bool is_short = CHANCE(30);
  const char *range =
      recurrence->is_reversed[carrier]
          ? TEXT("%s + 1 <= q < %s", name,
                 is_short ? TEXT("min(%s + 4, %s)", name, extent) : extent)
          : TEXT("%s <= q < %s", is_short ? TEXT("max(%s - 3, 0)", name) : "0", name);
  return TEXT("sum(%s, %s / 4)", range, load(recurrence, member, lookup));
}

/* `carriers` limits the axes that it may look back along. */
static const char *read_earlier(const Recurrence *recurrence, const char *member, int carriers) {
  Maker *maker = recurrence->maker;
  int last = MIN(recurrence->last_carrier, carriers - 1);
  int carrier = recurrence->first_carrier + ROLL(last - recurrence->first_carrier + 1);
  if (CHANCE(maker->constructs & TW_WITH_BOUNDS ? 20 : 10))
    return reduce_past(recurrence, member, carrier);
  Lookup lookup = {"", ""};
  for (int axis = 0; axis < recurrence->rank; axis++) {
    if (axis < carrier)
      add_index(maker, &lookup, recurrence->names[axis], NULL);
    else if (axis == carrier)
      look_back(recurrence, axis, &lookup);
    else if (axis == recurrence->rank - 1 && CHANCE(maker->constructs & TW_WITH_CHOICES ? 35 : 12))
      return reduce_row(recurrence, member, lookup);
    else
      look_aside(recurrence, axis, &lookup);
  }
  const char *read = load(recurrence, member, lookup);
  if (CHANCE_WITH(TW_WITH_FUNCTIONS, 40))
    return TEXT("pad(%s, %s)", lookup.guard,
                CHANCE(50) ? read : tw_random_call(maker, read, recurrence->type));
  if (CHANCE(40))
    read = TEXT(CHANCE(70) ? "%s / 2" : "max(%s, 1)", read);
  const char *start =
      CHANCE(25) ? tw_random_any_read(maker, recurrence->type) : TEXT("%d", ROLL(2));
  return TEXT("select(%s, %s, %s)", lookup.guard, read, start);
}

/* Of the first of a pair, by the second, in the same iteration of their common loops. */
static const char *read_level(const Recurrence *recurrence, const char *member) {
  Maker *maker = recurrence->maker;
  Lookup lookup = {"", ""};
  for (int axis = 0; axis < recurrence->rank; axis++)
    if (axis < recurrence->shared)
      add_index(maker, &lookup, recurrence->names[axis], NULL);
    else
      look_aside(recurrence, axis, &lookup);
  const char *read = load(recurrence, member, lookup);
  return *lookup.guard ? TEXT("select(%s, %s, 0)", lookup.guard, read) : read;
}

/* Returns a stage with no terms. */
static TwDraftStage begin_member(Recurrence *recurrence, const char *name, bool is_second) {
  static const char *const NAMES[][MOST_AXES] = {{"i", "j", "l"}, {"u", "v", "w"}};
  Maker *maker = recurrence->maker;
  const char *axes = "";
  maker->axes.count = 0;
  maker->window = NULL;
  for (int i = 0; i < recurrence->rank; i++) {
    recurrence->names[i] = NAMES[is_second && i >= recurrence->shared][i];
    if (i > 0 || !recurrence->has_steps)
      tw_append(maker->arena, &maker->axes, (Axis){recurrence->names[i], recurrence->extents[i]});
    axes = tw_maker_join(maker, axes, ", ",
                         TEXT("%s%s < %s", recurrence->is_reversed[i] ? "reverse " : "",
                              recurrence->names[i], tw_maker_spell(maker, recurrence->extents[i])));
  }
  TwDraftStage stage = {name, TEXT("%s[%s] = ", name, axes), .tail = ""};
  stage.joint = CHANCE(65) ? " + " : " - ";
  return stage;
}

static Tensor end_member(const Recurrence *recurrence, TwDraftStage stage, Tensor source) {
  Maker *maker = recurrence->maker;
  const char *term = CHANCE(60) ? tw_random_read(maker, source, recurrence->type)
                                : tw_random_term(maker, &source, recurrence->type);
  if (recurrence->storage != recurrence->type) {
    stage.head = TEXT("%s%s(", stage.head, tw_type_name(recurrence->storage));
    stage.tail = ")";
  } else if (CHANCE(8)) {
    /* A member that is itself a reduction. */
    stage.head = TEXT("%ssum(r < 2, ", stage.head);
    stage.tail = ")";
  }
  tw_append(maker->arena, &stage.terms, term);
  tw_append(maker->arena, &maker->draft.stages, stage);
  Tensor result = {.name = stage.name, recurrence->storage};
  for (int i = 0; i < recurrence->rank; i++)
    tw_append(maker->arena, &result.shape, recurrence->extents[i]);
  return result;
}

static Recurrence choose_shape(Maker *maker, Tensor source) {
  Recurrence recurrence = {maker, .type = tw_maker_choose_type(maker, 85)};
  recurrence.storage = CHANCE_WITH(TW_WITH_HALVES, 60) ? tw_random_half(maker) : recurrence.type;
  recurrence.has_steps = source.shape.count == 0 || (source.shape.count < MOST_AXES && CHANCE(40));
  if (recurrence.has_steps)
    recurrence.extents[recurrence.rank++] = (Extent){maker->bases.at[2], 1};
  for (int i = 0; i < source.shape.count && recurrence.rank < MOST_AXES; i++)
    recurrence.extents[recurrence.rank++] = source.shape.at[i];
  for (int i = 0; i < recurrence.rank; i++)
    recurrence.is_reversed[i] = CHANCE(20);
  recurrence.first_carrier = recurrence.has_steps ? 0 : ROLL(recurrence.rank);
  bool is_wavefront = CHANCE(recurrence.has_steps ? 15 : 45);
  if (is_wavefront && recurrence.first_carrier == recurrence.rank - 1)
    recurrence.first_carrier = MAX(recurrence.rank - 2, 0);
  recurrence.last_carrier = MIN(recurrence.first_carrier + is_wavefront, recurrence.rank - 1);
  recurrence.shared =
      recurrence.first_carrier + 1 + ROLL(recurrence.rank - recurrence.first_carrier);
  return recurrence;
}

/* So that the steps before it need not be kept. */
static Tensor take_last_step(const Recurrence *recurrence, Tensor member) {
  Maker *maker = recurrence->maker;
  Tensor result = {.name = TEXT("S%d", maker->draft.stages.count), member.type};
  const char *axes = "";
  const char *indices = recurrence->is_reversed[0] ? "0" : recurrence->extents[0].base->text;
  for (int i = 1; i < recurrence->rank; i++) {
    const char *name = i == 1 ? "i" : "j";
    axes = tw_maker_join(maker, axes, ", ",
                         TEXT("%s < %s", name, tw_maker_spell(maker, recurrence->extents[i])));
    indices = TEXT("%s, %s", indices, name);
    tw_append(maker->arena, &result.shape, recurrence->extents[i]);
  }
  TwDraftStage stage = {result.name, TEXT("%s[%s] = ", result.name, axes), .joint = "", .tail = ""};
  tw_append(maker->arena, &stage.terms, TEXT("%s[%s]", member.name, indices));
  tw_append(maker->arena, &maker->draft.stages, stage);
  return result;
}

Tensor tw_add_random_recurrence(Maker *maker, Tensor source) {
  Recurrence recurrence = choose_shape(maker, source);
  bool is_pair = CHANCE(30);
  const char *first = TEXT("S%d", maker->draft.stages.count);
  const char *second = TEXT("S%d", maker->draft.stages.count + 1);
  TwDraftStage stage = begin_member(&recurrence, first, false);
  stage.is_output = CHANCE(15);
  for (int count = is_pair ? ROLL(2) : 1 + ROLL(3); count > 0; count--)
    tw_append(maker->arena, &stage.terms, read_earlier(&recurrence, first, recurrence.rank));
  if (is_pair)
    tw_append(maker->arena, &stage.terms, read_earlier(&recurrence, second, recurrence.shared));
  Tensor latest = end_member(&recurrence, stage, source);
  if (is_pair) {
    stage = begin_member(&recurrence, second, true);
    tw_append(maker->arena, &stage.terms, read_level(&recurrence, first));
    if (CHANCE(60))
      tw_append(maker->arena, &stage.terms, read_earlier(&recurrence, second, recurrence.rank));
    latest = end_member(&recurrence, stage, source);
  }
  if (recurrence.has_steps && CHANCE(70))
    latest = take_last_step(&recurrence, latest);
  tw_append(maker->arena, &maker->tensors, latest);
  return latest;
}
