/* Each stage reads the one before it, and changes one or two of its dimensions. */
#include "tests/property/random-reshapes.h"

enum { MOST_RANK = 3 };

typedef struct {
  const char *length;
  const char *rows, *width; /* if it is their product; else NULL */
} Dimension;
typedef TW_LIST(Dimension) Dimensions;

/* A stage in the making. Its axes before the changed dimension are there already. */
typedef struct {
  Maker *maker;
  const char *source;
  Dimensions from, to;
  int at; /* the dimension of the source that changes */
  const char *axes;
  const char *before, *after; /* the indices around it */
  const char *reduction;
  TwStrings terms;
  bool has_grown; /* once is enough, or runs would be long */
} Reshape;

static const char *add_axis(Reshape *reshape, Dimension dimension) {
  static const char *const NAMES[] = {"i", "j", "l"};
  Maker *maker = reshape->maker;
  const char *name = NAMES[reshape->to.count];
  tw_append(maker->arena, &reshape->to, dimension);
  reshape->axes =
      tw_maker_join(maker, reshape->axes, ", ", TEXT("%s < %s", name, dimension.length));
  return name;
}

static Dimension multiply(Maker *maker, const char *rows, const char *width) {
  return (Dimension){TEXT("(%s * %s)", rows, width), rows, width};
}

/* The axes after the changed ones are added last, so their indices are still a mark here. */
static const char *load(const Reshape *reshape, const char *index) {
  Maker *maker = reshape->maker;
  return TEXT("%s[%s%s@]", reshape->source, reshape->before, index);
}

static void add_term(Reshape *reshape, const char *term) {
  tw_append(reshape->maker->arena, &reshape->terms, term);
}

static void merge(Reshape *reshape) {
  Maker *maker = reshape->maker;
  const char *rows = reshape->from.at[reshape->at].length;
  const char *width = reshape->from.at[++reshape->at].length;
  const char *t = add_axis(reshape, multiply(maker, rows, width));
  add_term(reshape, load(reshape, CHANCE(75) ? TEXT("%s / %s, %s %% %s", t, width, t, width)
                                             : TEXT("%s %% %s, %s / %s", t, rows, t, rows)));
}

static void take_rows_apart(Reshape *reshape) {
  Maker *maker = reshape->maker;
  Dimension whole = reshape->from.at[reshape->at];
  const char *i = add_axis(reshape, (Dimension){.length = whole.rows});
  bool reduces = CHANCE(25);
  const char *j = reduces ? "k" : add_axis(reshape, (Dimension){.length = whole.width});
  reshape->reduction = reduces ? TEXT("k < %s", whole.width) : NULL;
  add_term(reshape, load(reshape, CHANCE(20) ? TEXT("%s * %s + %s", j, whole.rows, i)
                                             : TEXT("flat(%s, %s, %s)", i, j, whole.width)));
  if (CHANCE(30))
    add_term(reshape, TEXT("pad(%s + 1 < %s, %s)", i, whole.rows,
                           load(reshape, TEXT("(%s + 1) * %s + %s", i, whole.width, j))));
  if (CHANCE(25))
    add_term(reshape, TEXT("pad(%s > 0, %s)", j,
                           load(reshape, TEXT("%s * %s + %s - 1", i, whole.width, j))));
}

static void resample(Reshape *reshape, const char *length) {
  Maker *maker = reshape->maker;
  int kind = ROLL(reshape->has_grown ? 3 : 4);
  const char *other = CHANCE(50) ? "n" : "m";
  if (kind == 0) {
    const char *y = add_axis(reshape, (Dimension){.length = TEXT("(%s / p)", length)});
    reshape->reduction = "k < p";
    add_term(reshape, load(reshape, TEXT("%s * p + k", y)));
  } else if (kind == 1) {
    const char *y = add_axis(reshape, (Dimension){.length = other});
    add_term(reshape, TEXT("pad(%s > 0, %s)", length,
                           load(reshape, TEXT("%s * %s / %s", y, length, other))));
  } else if (kind == 2) {
    const char *index = TEXT("%s + k * p", add_axis(reshape, reshape->from.at[reshape->at]));
    reshape->reduction = CHANCE(50) ? "k < 3" : TEXT("k < %s", other);
    add_term(reshape, TEXT("pad(%s < %s, %s)", index, length, load(reshape, index)));
  } else {
    reshape->has_grown = true;
    add_term(reshape,
             load(reshape, TEXT("%s / p", add_axis(reshape, multiply(maker, length, "p")))));
  }
}

static const char *add_indices(Maker *maker, const char *length, const char *limit) {
  static const char *const TYPES[] = {"i64", "i32", "i32", "u16"};
  const char *name = TEXT("I%d", maker->input_count++);
  tw_append(maker->arena, &maker->draft.params,
            TEXT("%s: %s[%s]", name, TW_PICK(maker->random, TYPES), length));
  tw_append(maker->arena, &maker->draft.lines, TEXT("assume 0 <= %s < %s", name, limit));
  return name;
}

static void look_up(Reshape *reshape) {
  Maker *maker = reshape->maker;
  Dimension whole = reshape->from.at[reshape->at];
  /* At the sample, 3 / p is 0, and no index is below that. */
  bool is_window = CHANCE(35) || strstr(whole.length, "3 / p");
  bool takes_rows = !is_window && whole.rows && reshape->from.count < MOST_RANK;
  /* With no space, since random-bounds.c takes ", " to end an axis. */
  const char *length = is_window ? TEXT("max(%s - 2,0)", whole.length) : "n";
  const char *i = add_axis(reshape, (Dimension){.length = length});
  const char *limit = is_window ? "3" : takes_rows ? whole.rows : whole.length;
  const char *index = TEXT("i64(%s[%s])", add_indices(maker, length, limit), i);
  if (takes_rows)
    index = TEXT("flat(%s, %s, %s)", index, add_axis(reshape, (Dimension){.length = whole.width}),
                 whole.width);
  add_term(reshape, load(reshape, is_window ? TEXT("%s + %s", i, index) : index));
}

static void call_functions(Reshape *reshape) {
  Maker *maker = reshape->maker;
  Dimension same = reshape->from.at[reshape->at];
  const char *i = add_axis(reshape, same), *term = load(reshape, i);
  const char *neighbour = TEXT("pad(%s > 0, %s)", i, load(reshape, TEXT("%s - 1", i)));
  const char *total =
      TEXT("pad(%s + 1 < %s, sum(r < 2, %s))", i, same.length, load(reshape, TEXT("%s + r", i)));
  for (int count = 1 + ROLL(CHANCE(15) ? 8 : 2); count > 0; count--) {
    int kind = ROLL(6);
    term = kind == 0   ? TEXT("window(%s)", term)
           : kind == 1 ? TEXT("mix(%s, %s)", term, neighbour)
           : kind == 2 ? TEXT("mix(%s, %s)", total, term)
                       : TEXT("leaky(%s)", term);
  }
  add_term(reshape, term);
}

static void change_dimension(Reshape *reshape) {
  Maker *maker = reshape->maker;
  Dimension whole = reshape->from.at[reshape->at];
  if (whole.rows && reshape->from.count < MOST_RANK && CHANCE(60))
    take_rows_apart(reshape);
  else if (reshape->at + 1 < reshape->from.count && CHANCE(35))
    merge(reshape);
  else if (CHANCE(40))
    resample(reshape, whole.length);
  else if (CHANCE(45))
    look_up(reshape);
  else
    call_functions(reshape);
}

static Reshape add_stage(Reshape last) {
  Maker *maker = last.maker;
  Reshape next = {maker,      last.source,  last.to,     .at = ROLL(last.to.count),
                  .axes = "", .before = "", .after = "", .has_grown = last.has_grown};
  for (int i = 0; i < next.at; i++)
    next.before = TEXT("%s%s, ", next.before, add_axis(&next, next.from.at[i]));
  change_dimension(&next);
  for (int i = next.at + 1; i < next.from.count; i++)
    next.after = TEXT("%s, %s", next.after, add_axis(&next, next.from.at[i]));
  next.source = TEXT("S%d", maker->draft.stages.count);
  TwDraftStage stage = {next.source, TEXT("%s[%s] = ", next.source, next.axes),
                        .joint = CHANCE(70) ? " + " : " - ", .tail = CHANCE(50) ? " * 3" : ""};
  if (next.reduction) {
    stage.head = TEXT("%s%s(%s, ", stage.head, CHANCE(80) ? "sum" : "reduce_max", next.reduction);
    stage.tail = ")";
  }
  for (int i = 0; i < next.terms.count; i++) {
    g_autoptr(GString) term = g_string_new(next.terms.at[i]);
    g_string_replace(term, "@", next.after, 0);
    tw_append(maker->arena, &stage.terms, TEXT("%s", term->str));
  }
  tw_append(maker->arena, &maker->draft.stages, stage);
  return next;
}

static Tensor to_tensor(const Reshape *reshape) {
  Maker *maker = reshape->maker;
  Tensor tensor = {.name = reshape->source, maker->draft.usual_type};
  for (int i = 0; i < reshape->to.count; i++) {
    const Base *base = tw_clone(maker->arena, Base, (&(Base){.text = reshape->to.at[i].length}));
    for (int j = 0; j < maker->bases.count; j++)
      if (g_str_equal(maker->bases.at[j]->text, base->text))
        base = maker->bases.at[j];
    tw_append(maker->arena, &tensor.shape, (Extent){base, 0});
  }
  return tensor;
}

Tensor tw_add_random_reshapes(Maker *maker) {
  TwArena *arena = maker->arena;
  TwDraft *draft = &maker->draft;
  Reshape reshape = {maker, .source = "A", .has_grown = maker->constructs & TW_WITH_RECURRENCES};
  bool is_flat = CHANCE(50);
  tw_append(arena, &reshape.to, is_flat ? multiply(maker, "n", "m") : (Dimension){.length = "n"});
  if (!is_flat || CHANCE(30))
    tw_append(arena, &reshape.to, (Dimension){.length = is_flat ? "3" : "m"});
  tw_append(arena, &draft->params,
            TEXT("A: %s[%s%s%s]", tw_type_name(draft->usual_type), reshape.to.at[0].length,
                 reshape.to.count > 1 ? ", " : "",
                 reshape.to.count > 1 ? reshape.to.at[1].length : ""));
  for (int count = 1 + ROLL(3); count > 0; count--)
    reshape = add_stage(reshape);
  tw_append(arena, &maker->tensors, to_tensor(&reshape));
  return maker->tensors.at[maker->tensors.count - 1];
}
