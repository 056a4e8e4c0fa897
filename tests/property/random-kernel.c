#include "tests/property/random-kernel.h"

#include "core/ir/type.h"
#include "tests/property/dice.h"

/* An extent: a base, plus a halo. */
typedef struct Base Base;
typedef struct {
  const Base *base;
  int halo;
} Extent;

/* For each i below a derived base, scale * i + (0 to slack) is below its parent. */
struct Base {
  const char *text;
  Extent parent;
  int scale, slack;
};

typedef struct {
  const char *name;
  Extent extent;
} Axis;

typedef struct {
  const char *name;
  TwType type;
  TW_LIST(Extent) shape;
} Tensor;

typedef struct {
  TwArena *arena;
  GRand *random;
  TwDraft draft;
  TW_LIST(const Base *) bases;
  TW_LIST(Tensor) tensors;
  int input_count;
  /* Of the stage in the making: */
  TW_LIST(Axis) axes;
  const char *window; /* a reduction axis of 0, 1 and 2; or NULL */
} Maker;

#define TEXT(...) tw_arena_printf(maker->arena, __VA_ARGS__)
#define ROLL(count) tw_roll(maker->random, count)
#define CHANCE(percent) tw_chance(maker->random, percent)

static const char *spell(Maker *maker, Extent extent) {
  return extent.halo ? TEXT("%s + %d", extent.base->text, extent.halo) : extent.base->text;
}

static const char *join(Maker *maker, const char *text, const char *joint, const char *item) {
  return *text ? TEXT("%s%s%s", text, joint, item) : item;
}

static TwType choose_type(Maker *maker, int percent_usual) {
  static const TwType TYPES[] = {TW_F32, TW_F32, TW_F32, TW_F32, TW_F64, TW_I8,  TW_I16, TW_I32,
                                 TW_I32, TW_I32, TW_I64, TW_U8,  TW_U8,  TW_U16, TW_U32, TW_U64};
  return CHANCE(percent_usual) ? maker->draft.usual_type : TW_PICK(maker->random, TYPES);
}

static void add_bases(Maker *maker) {
  static const char *const SIZES[] = {"n", "m", "p"};
  static const int CONSTANTS[] = {0, 1, 1, 2, 3, 4, 5, 6, 7, 8, 8, 9, 12, 13, 16, 17};
  int percent_symbolic = CHANCE(20) ? 0 : 75;
  for (size_t i = 0; i < G_N_ELEMENTS(SIZES); i++) {
    Base *base = tw_new(maker->arena, Base);
    tw_append(maker->arena, &maker->bases, base);
    if (!CHANCE(percent_symbolic)) {
      base->text = TEXT("%d", TW_PICK(maker->random, CONSTANTS));
      continue;
    }
    base->text = SIZES[i];
    tw_append(maker->arena, &maker->draft.params, TEXT("%s: size", SIZES[i]));
    tw_append(maker->arena, &maker->draft.lines, TEXT("sample %s = %d", SIZES[i], 4 + 4 * ROLL(4)));
    if (CHANCE(8))
      tw_append(maker->arena, &maker->draft.lines,
                TEXT(CHANCE(50) ? "assume %s %% 4 == 0" : "assume %s >= 3", SIZES[i]));
  }
}

static Tensor add_input(Maker *maker, Tensor input) {
  input.name = TEXT("%c", 'A' + maker->input_count++);
  const char *shape = "";
  for (int i = 0; i < input.shape.count; i++)
    shape = join(maker, shape, ", ", spell(maker, input.shape.at[i]));
  tw_append(maker->arena, &maker->draft.params,
            TEXT("%s: %s[%s]", input.name, tw_type_name(input.type), shape));
  tw_append(maker->arena, &maker->tensors, input);
  return input;
}

/* One that some of the stage's axes index. */
static Tensor add_fitting_input(Maker *maker) {
  Tensor input = {.type = choose_type(maker, 80)};
  bool is_transposed = CHANCE(25);
  for (int i = 0; i < maker->axes.count && input.shape.count < 3; i++) {
    Extent extent = maker->axes.at[is_transposed ? maker->axes.count - 1 - i : i].extent;
    extent.halo += !extent.base->parent.base && CHANCE(25) ? 2 : 0;
    if (CHANCE(70))
      tw_append(maker->arena, &input.shape, extent);
  }
  return add_input(maker, input);
}

static const char *add_offset(Maker *maker, const char *index, int slack) {
  if (slack >= 2 && maker->window && CHANCE(70))
    return TEXT("%s + %s", index, maker->window);
  int offset = ROLL(slack + 1);
  return offset ? TEXT("%s + %d", index, offset) : index;
}

static const char *make_gather(Maker *maker, Axis axis, const char *limit) {
  Tensor indices = {.type = CHANCE(50) ? TW_U8 : TW_I32};
  tw_append(maker->arena, &indices.shape, axis.extent);
  return TEXT("clamp(i64(%s[%s]), 0, %s - 1)", add_input(maker, indices).name, axis.name, limit);
}

/* For an axis that is no longer than the dimension. */
static const char *make_unusual_index(Maker *maker, Axis axis, const char *limit,
                                      const char **guard) {
  const char *name = axis.name;
  switch (ROLL(maker->input_count < 12 ? 10 : 9)) {
  case 0:
  case 1: return TEXT("%s - 1 - %s", limit, name);
  case 2: return TEXT("%s / %d", name, 2 + ROLL(2));
  case 3: return TEXT("max(%s - 1, 0)", name);
  case 4: return TEXT("min(%s + 1, %s - 1)", name, limit);
  case 5: *guard = join(maker, *guard, " and ", TEXT("%s >= 1", name)); return TEXT("%s - 1", name);
  case 6: return TEXT("%s %% 3", name);
  case 7: return TEXT("(%s + 1) %% (%s)", name, limit);
  case 8: return "0";
  default: return make_gather(maker, axis, limit);
  }
}

static const char *make_index(Maker *maker, Extent extent, int *next_axis, const char **guard) {
  const char *limit = spell(maker, extent);
  for (int i = 0; i < maker->axes.count; i++) {
    int position = (*next_axis + i) % maker->axes.count;
    Axis axis = maker->axes.at[position];
    const Base *base = axis.extent.base;
    bool is_same = base == extent.base && axis.extent.halo <= extent.halo;
    bool is_derived = base->parent.base == extent.base && base->parent.halo <= extent.halo &&
                      axis.extent.halo == 0;
    if (!is_same && !is_derived)
      continue;
    *next_axis = position + 1;
    if (is_derived)
      return add_offset(maker, base->scale > 1 ? TEXT("2 * %s", axis.name) : axis.name,
                        base->slack);
    return CHANCE(12) ? make_unusual_index(maker, axis, limit, guard)
                      : add_offset(maker, axis.name, extent.halo - axis.extent.halo);
  }
  const char *index = maker->axes.count ? TW_PICK_FROM(maker->random, maker->axes).name : "0";
  *guard = join(maker, *guard, " and ", TEXT("%s < %s", index, limit));
  return index;
}

static const char *convert(Maker *maker, const char *value, TwType from, TwType to) {
  return from == to ? value : TEXT("%s(%s)", tw_type_name(to), value);
}

static const char *make_read(Maker *maker, Tensor tensor, TwType type, bool *is_guarded) {
  const char *indices = "", *guard = "";
  int next_axis = 0;
  for (int i = 0; i < tensor.shape.count; i++)
    indices = join(maker, indices, ", ", make_index(maker, tensor.shape.at[i], &next_axis, &guard));
  const char *read = convert(maker, TEXT("%s[%s]", tensor.name, indices), tensor.type, type);
  *is_guarded = *guard;
  if (*guard && type != TW_BOOL && CHANCE(40))
    read = TEXT(CHANCE(70) ? "%s * 3" : "-(%s + 1)", read);
  return *guard ? TEXT("select(%s, %s, %d)", guard, read, ROLL(2)) : read;
}

/* Prefers a tensor that the axes fit. */
static const char *make_any_read(Maker *maker, TwType type) {
  bool is_guarded;
  for (int tries = 0; tries < 3; tries++) {
    const char *read =
        make_read(maker, TW_PICK_FROM(maker->random, maker->tensors), type, &is_guarded);
    if (!is_guarded || CHANCE(10) || maker->input_count >= 12)
      return read;
  }
  return make_read(maker, add_fitting_input(maker), type, &is_guarded);
}

static const char *decorate(Maker *maker, const char *term, TwType type) {
  static const char *const FLOATS[] = {"sqrt(abs(%s))", "exp(-abs(%s))",    "tanh(%s)",
                                       "floor(%s)",     "(%s / 4)",         "max(%s, 0)",
                                       "(-%s)",         "round(%s / 3)",    "ceil(%s / 3)",
                                       "sin(%s)",       "log(abs(%s) + 1)", "pow(%s, 2)"};
  static const char *const INTEGERS[] = {"(%s / 3)", "(%s %% 5)", "(%s >> 1)", "(%s << 3)",
                                         "(~%s)",    "abs(%s)",   "(%s & 12)", "clamp(%s, 1, 9)",
                                         "(%s | 5)", "(%s ^ 6)",  "(%s / 8)",  "(%s %% 4)"};
  static const char *const PARTIAL_OPERATORS[] = {"/", "%", "<<", ">>"};
  const char *name = tw_type_name(type);
  switch (ROLL(24)) {
  case 0: return TEXT("(%s * 3)", term);
  case 1: return TEXT("(%s * %s(alpha))", term, name);
  case 2: return TEXT("min(%s, %s)", term, make_any_read(maker, type));
  case 3: return TEXT("select(%s > 1, %s, 2)", make_any_read(maker, type), term);
  case 4:
    if (maker->axes.count == 0)
      return term;
    return TEXT("(%s + %s(%s))", term, name, TW_PICK_FROM(maker->random, maker->axes).name);
  case 5: return maker->window ? TEXT("(%s * %s(taps[%s]))", term, name, maker->window) : term;
  case 6: {
    const char *op = tw_type_is_float(type) ? "*" : TW_PICK(maker->random, PARTIAL_OPERATORS);
    return TEXT("(%s %s %s)", term, op, make_any_read(maker, type));
  }
  case 10: {
    const char *other = make_any_read(maker, type);
    return TEXT(CHANCE(50) ? "select(%s < 3 and not (%s == 2), %s, 1)"
                           : "select(%s >= 2 or %s != 1, 3, %s)",
                other, term, term);
  }
  case 7:
  case 8:
  case 9:
    return TEXT(tw_type_is_float(type) ? TW_PICK(maker->random, FLOATS)
                                       : TW_PICK(maker->random, INTEGERS),
                term);
  default: return term;
  }
}

/* The same length, a shorter one for a stencil, or half of it. */
static Extent derive_extent(Maker *maker, Extent extent) {
  if (extent.halo > 0 && CHANCE(60))
    return (Extent){extent.base, MAX(0, extent.halo - 1 - CHANCE(70))};
  if (extent.base->parent.base || !CHANCE(10))
    return extent;
  Base base = CHANCE(50) ? (Base){TEXT("(%s) / 2", spell(maker, extent)), extent, 2, 1}
                         : (Base){TEXT("%s - 2", spell(maker, extent)), extent, 1, 2};
  return (Extent){tw_clone(maker->arena, Base, &base), 0};
}

static const char *add_axis(Maker *maker, const char *list, const char *name, Extent extent) {
  tw_append(maker->arena, &maker->axes, (Axis){name, extent});
  return join(maker, list, ", ", TEXT("%s < %s", name, spell(maker, extent)));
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
    Extent extent = is_new ? (Extent){TW_PICK_FROM(maker->random, maker->bases), 0}
                           : derive_extent(maker, source.shape.at[i]);
    if (reduces && reduced_count < 2 && CHANCE(reduced_count ? 20 : 45)) {
      reduced = add_axis(maker, reduced, REDUCED[reduced_count++], extent);
    } else if (result->shape.count < 3) {
      *spatial = add_axis(maker, *spatial, SPATIAL[result->shape.count], extent);
      tw_append(maker->arena, &result->shape, extent);
    }
  }
  maker->window = reduces && CHANCE(reduced_count ? 15 : 80) ? "r" : NULL;
  return maker->window ? join(maker, reduced, ", ", "r < 3") : reduced;
}

static void add_stage(Maker *maker, Tensor source, Tensor *result) {
  static const char *const REDUCERS[] = {"sum", "sum",        "sum",        "sum",
                                         "sum", "reduce_max", "reduce_min", "prod"};
  static const char *const JOINTS[] = {" + ", " + ", " - ", " * ", " * "};
  const char *spatial = "";
  TwType type = choose_type(maker, 80);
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
  }
  for (int i = 0, count = 1 + ROLL(3); i < count; i++) {
    bool is_guarded;
    const char *read = i == 0 || CHANCE(30) ? make_read(maker, source, type, &is_guarded)
                       : CHANCE(35) && maker->input_count < 12
                           ? make_read(maker, add_fitting_input(maker), type, &is_guarded)
                           : make_any_read(maker, type);
    tw_append(maker->arena, &stage.terms, decorate(maker, read, type));
  }
  tw_append(maker->arena, &maker->draft.stages, stage);
  tw_append(maker->arena, &maker->tensors, *result);
}

TwDraft tw_random_kernel(TwArena *arena, GRand *random, const char *name) {
  static const int RANKS[] = {1, 1, 2, 2, 2, 2, 2, 3}, STAGES[] = {1, 1, 2, 2, 2, 2, 3, 3, 4, 5};
  Maker *maker = tw_clone(arena, Maker, (&(Maker){arena, random, .draft.name = name}));
  maker->draft.usual_type = choose_type(maker, 0);
  add_bases(maker);
  tw_append(arena, &maker->draft.params, "alpha: i32");
  tw_append(arena, &maker->draft.lines, "const taps: i32[3] = [1, 2, 3]");
  Tensor latest = {.type = maker->draft.usual_type};
  for (int i = 0, rank = TW_PICK(random, RANKS); i < rank; i++)
    tw_append(arena, &latest.shape, (Extent){maker->bases.at[i], CHANCE(50) ? 2 + 2 * ROLL(2) : 0});
  Tensor before = latest = add_input(maker, latest);
  for (int count = TW_PICK(random, STAGES); count > 0; count--) {
    Tensor source = CHANCE(25) ? before : latest;
    before = source;
    add_stage(maker, source, &latest);
  }
  return maker->draft;
}
