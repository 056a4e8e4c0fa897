#include "tests/property/random-reads.h"

/* A read whose indices are being drawn. */
typedef struct {
  Tensor tensor;
  int next_axis;
  const char *guard;  /* empty if it needs none */
  bool is_misfit;     /* some dimension has no axis of its own */
  const Axis *joined; /* an axis that runs on into another tensor, or NULL */
} Reading;

void tw_random_reads_declare(Maker *maker) {
  tw_append(maker->arena, &maker->draft.lines, "const ahead: i32[3] = [2, 0, 1]");
  tw_append(maker->arena, &maker->draft.lines, "const around: i8[3] = [-2, 0, 3]");
}

static const char *guard_index(Maker *maker, Reading *reading, const char *condition,
                               const char *index) {
  reading->guard = tw_maker_join(maker, reading->guard, " and ", condition);
  return index;
}

/* An i64 that comes from an input, and follows one of the stage's axes. */
static const char *make_datum(Maker *maker) {
  Axis axis = TW_PICK_FROM(maker->random, maker->axes);
  Tensor data = {.type = CHANCE(50) ? TW_U8 : TW_I32};
  tw_append(maker->arena, &data.shape, axis.extent);
  return TEXT("i64(%s[%s])", tw_maker_add_input(maker, data).name, axis.name);
}

static const char *look_up(Maker *maker, const char *table) {
  return TEXT("i64(%s[%s])", table,
              maker->window ? maker->window
                            : TEXT("%s %% 3", TW_PICK_FROM(maker->random, maker->axes).name));
}

/* Adds from 0 to `slack`. */
static const char *add_offset(Maker *maker, const char *index, int slack) {
  if (slack >= 2 && CHANCE(maker->percent_unusual)) {
    if (maker->input_count >= MAX_INPUTS || CHANCE(50))
      return TEXT("%s + %s", index, look_up(maker, "ahead"));
    const char *form = CHANCE(70) ? "%s + clamp(%s, 0, %d)" : "%s + %s %% %d";
    return TEXT(form, index, make_datum(maker), slack);
  }
  if (slack >= 2 && maker->window && CHANCE(70))
    return TEXT("%s + %s", index, maker->window);
  int offset = ROLL(slack + 1);
  return offset ? TEXT("%s + %d", index, offset) : index;
}

/* A place near the axis, which may be past either end. */
static const char *move(Maker *maker, const char *axis) {
  if (maker->window && CHANCE(50))
    return TEXT("%s + %s - 1", axis, maker->window);
  switch (ROLL(maker->input_count < MAX_INPUTS ? 8 : 7)) {
  case 0:
  case 1:
  case 2: return TEXT("%s - %d", axis, 1 + ROLL(3));
  case 3:
  case 4:
  case 5: return TEXT("%s + %d", axis, 1 + ROLL(3));
  case 6: return TEXT("%s + %s", axis, look_up(maker, "around"));
  default: return TEXT("%s + clamp(%s, -1, 2)", axis, make_datum(maker));
  }
}

/* Brings any `place` into a dimension that is not empty, by one of the usual rules for borders. */
static const char *apply_border(Maker *maker, Reading *reading, const char *place,
                                const char *limit) {
  const char *last = TEXT("%s - 1", limit);
  /* Two spellings of a datum would be two unknowns to a test. */
  switch (ROLL(strchr(place, '[') ? 7 : 11)) {
  case 0:
  case 1: return TEXT("clamp(%s, 0, %s)", place, last);
  case 2: return TEXT(CHANCE(50) ? "min(max(%s, 0), %s)" : "max(0, min(%s, %s))", place, last);
  case 3: return TEXT("(%s) %% (%s)", place, limit);
  case 4: return TEXT("(%s + %s) %% (%s)", place, limit, limit);
  case 5: return TEXT("min(abs(%s), %s)", place, last);
  case 6: return TEXT("max(%s - abs(%s - abs(%s)), 0)", last, last, place);
  case 7:
    return TEXT("select(%s < 0, 0, select(%s >= %s, %s, %s))", place, place, limit, last, place);
  case 8:
    return TEXT("select(%s < 0, min(-(%s), %s), select(%s < %s, %s, max(2 * (%s) - (%s), 0)))",
                place, place, last, place, limit, place, last, place);
  default: return guard_index(maker, reading, TEXT("0 <= %s < %s", place, limit), place);
  }
}

/* An index that is in bounds only by what an earlier stage, or a test on a float, says of it. */
static const char *make_bounded_datum(Maker *maker, Reading *reading, Axis axis,
                                      const char *limit) {
  Tensor data = {.type = CHANCE(50) ? TW_F32 : TW_I32};
  tw_append(maker->arena, &data.shape, axis.extent);
  const char *input = tw_maker_add_input(maker, data).name;
  const char *name = TEXT("B%d", maker->draft.stages.count);
  const char *head = TEXT("%s[b < %s] = ", name, tw_maker_spell(maker, axis.extent));
  TwDraftStage stage = {name, head, .tail = ""};
  const char *form = data.type == TW_F32 ? "%s[b] * 0.75 + 1"
                     : CHANCE(50)        ? "clamp(i64(%s[b]), 0, %s - 1) + 1"
                                         : "i64(%s[b]) %% (%s) + 1";
  tw_append(maker->arena, &stage.terms, TEXT(form, input, limit));
  tw_append(maker->arena, &maker->draft.stages, stage);
  const char *value = TEXT("%s[%s]", name, axis.name);
  if (data.type != TW_F32)
    return TEXT("%s - 1", value);
  return guard_index(maker, reading, TEXT("1 <= %s < f32(i64(%s + 1))", value, limit),
                     TEXT(CHANCE(50) ? "i32(%s) - 1" : "i64(floor(%s)) - 1", value));
}

/* A band, a triangle or a stripe of the stage's elements. */
static const char *make_mask(Maker *maker, const char *axis) {
  const char *other = TW_PICK_FROM(maker->random, maker->axes).name;
  if (other == axis)
    return TEXT(CHANCE(50) ? "%s %% 2 == %d" : "%s > %d", axis, ROLL(2));
  switch (ROLL(4)) {
  case 0: return TEXT("%s - %d < %s <= %s", other, 1 + ROLL(4), axis, other);
  case 1: return TEXT("abs(%s - %s) <= %d", other, axis, ROLL(3));
  default: return TEXT(CHANCE(50) ? "%s <= %s" : "%s > %s", axis, other);
  }
}

/* For an axis that is no longer than the dimension. */
static const char *make_unusual_index(Maker *maker, Reading *reading, Axis axis,
                                      const char *limit) {
  const char *name = axis.name;
  switch (ROLL(maker->input_count < MAX_INPUTS ? 28 : 25)) {
  case 0:
  case 1: return TEXT("%s - 1 - %s", limit, name);
  case 2: return TEXT("%s / %d", name, 2 + ROLL(3));
  case 3: return TEXT("max(%s - 1, 0)", name);
  case 4: return TEXT("min(%s + 1, %s - 1)", name, limit);
  case 5: return guard_index(maker, reading, TEXT("%s >= 1", name), TEXT("%s - 1", name));
  case 6: return TEXT("%s %% 3", name);
  case 7: return CHANCE(50) ? "0" : TEXT("%s - 1", limit);
  case 8: return TEXT("select(%s == 0, %s - 1, %s - 1)", name, limit, name);
  case 9: return TEXT("select(%s, %s, %s - 1 - %s)", make_mask(maker, name), name, limit, name);
  case 10:
    return TEXT(CHANCE(50) ? "min(%s + (%s) / 2, %s - 1)" : "(%s + (%s) / 2) %% (%s)", name, limit,
                limit);
  case 11:
    return TEXT("clamp(%s * (%s) / (%s), 0, %s - 1)", name, limit,
                TW_PICK_FROM(maker->random, maker->bases)->text, limit);
  case 12:
  case 13:
  case 14: return guard_index(maker, reading, make_mask(maker, name), name);
  case 25: return TEXT("clamp(%s, 0, %s - 1)", make_datum(maker), limit);
  case 26:
  case 27: return make_bounded_datum(maker, reading, axis, limit);
  default: return apply_border(maker, reading, move(maker, name), limit);
  }
}

/* For an axis whose extent is derived from the dimension's. */
static const char *make_derived_index(Maker *maker, Reading *reading, const Axis *axis) {
  const Base *base = axis->extent.base;
  if (base->kind == BASE_REPEATED)
    return TEXT("%s / %d", axis->name, base->scale);
  if (base->kind == BASE_STRIDED)
    return add_offset(maker,
                      base->scale > 1 ? TEXT("%d * %s", base->scale, axis->name) : axis->name,
                      base->slack);
  reading->joined = axis;
  return guard_index(maker, reading,
                     TEXT("%s < %s", axis->name, tw_maker_spell(maker, base->parent)), axis->name);
}

static const char *make_index(Maker *maker, Reading *reading, Extent extent) {
  const char *limit = tw_maker_spell(maker, extent);
  for (int i = 0; i < maker->axes.count; i++) {
    int position = (reading->next_axis + i) % maker->axes.count;
    const Axis *axis = &maker->axes.at[position];
    const Base *base = axis->extent.base;
    bool is_same = base == extent.base && axis->extent.halo <= extent.halo;
    bool is_derived = base->parent.base == extent.base && base->parent.halo <= extent.halo &&
                      axis->extent.halo == 0;
    if (!is_same && !is_derived)
      continue;
    reading->next_axis = position + 1;
    if (is_derived)
      return make_derived_index(maker, reading, axis);
    return CHANCE(maker->percent_unusual)
               ? make_unusual_index(maker, reading, *axis, limit)
               : add_offset(maker, axis->name, extent.halo - axis->extent.halo);
  }
  const char *index = maker->axes.count ? TW_PICK_FROM(maker->random, maker->axes).name : "0";
  int channels = extent.base->kind == BASE_OWN ? atoi(extent.base->text) : 0;
  if (channels > 0 && CHANCE(80))
    return CHANCE(50) ? TEXT("%s %% %d", index, channels) : TEXT("%d", ROLL(channels));
  reading->is_misfit = true;
  return guard_index(maker, reading, TEXT("%s < %s", index, limit), index);
}

static const char *convert(Maker *maker, const char *value, TwType from, TwType to) {
  return from == to ? value : TEXT("%s(%s)", tw_type_name(to), value);
}

/* The second part of a concatenation. */
static const char *read_rest(Maker *maker, const Axis *joined, TwType type) {
  const Base *base = joined->extent.base;
  Tensor rest = {.type = type};
  const char *indices = "";
  for (const Axis *axis = maker->axes.at; axis <= joined; axis++) {
    tw_append(maker->arena, &rest.shape, axis == joined ? base->rest : axis->extent);
    indices = tw_maker_join(maker, indices, ", ", axis->name);
  }
  return TEXT("%s[%s - (%s)]", tw_maker_add_input(maker, rest).name, indices,
              tw_maker_spell(maker, base->parent));
}

static const char *finish_read(Maker *maker, Reading *reading, TwType type) {
  Tensor tensor = reading->tensor;
  const char *indices = "";
  for (int i = 0; i < tensor.shape.count; i++)
    indices = tw_maker_join(maker, indices, ", ", make_index(maker, reading, tensor.shape.at[i]));
  const char *read = convert(maker, TEXT("%s[%s]", tensor.name, indices), tensor.type, type);
  if (!*reading->guard)
    return read;
  if (CHANCE(40))
    read = TEXT(CHANCE(70) ? "%s * 3" : "-(%s + 1)", read);
  bool is_joined = reading->joined && !strstr(reading->guard, " and ");
  const char *otherwise = is_joined && maker->input_count < MAX_INPUTS
                              ? read_rest(maker, reading->joined, type)
                              : TEXT("%d", ROLL(2));
  return CHANCE(85) ? TEXT("select(%s, %s, %s)", reading->guard, read, otherwise)
                    : TEXT("select(not (%s), %s, %s)", reading->guard, otherwise, read);
}

const char *tw_random_read(Maker *maker, Tensor tensor, TwType type) {
  return finish_read(maker, &(Reading){tensor, .guard = ""}, type);
}

const char *tw_random_any_read(Maker *maker, TwType type) {
  for (int tries = 0; tries < 3; tries++) {
    Reading reading = {TW_PICK_FROM(maker->random, maker->tensors), .guard = ""};
    const char *read = finish_read(maker, &reading, type);
    if (!reading.is_misfit || CHANCE(10) || maker->input_count >= MAX_INPUTS)
      return read;
  }
  return tw_random_read(maker, tw_maker_add_fitting_input(maker, tw_maker_choose_type(maker, 80)),
                        type);
}
