#include "tests/property/random-bounds.h"

#include "tests/property/dice.h"

typedef struct {
  const char *name;
  const char *extent;
} WrittenAxis;
typedef TW_LIST(WrittenAxis) WrittenAxes;

typedef struct {
  TwArena *arena;
  GRand *random;
  TwDraft *draft;
  WrittenAxes around; /* those that a bound may use */
  int inputs;
} Bounder;

#define SAY(...) tw_arena_printf(bounder->arena, __VA_ARGS__)

/* Reads "i < n, j < m + 2", up to anything else. False if there is something else. */
static bool read_axes(TwArena *arena, const char *text, WrittenAxes *axes) {
  g_auto(GStrv) items = g_strsplit(text, ", ", -1);
  for (char **item = items; *item && **item; item++) {
    if (!g_regex_match_simple("^(reverse )?[a-z] < [^<]+$", *item, 0, 0))
      return false;
    const char *sign = strstr(*item, " < ");
    tw_append(
        arena, axes,
        (WrittenAxis){tw_arena_printf(arena, "%c", sign[-1]), tw_arena_strdup(arena, sign + 3)});
  }
  return true;
}

/* Something near one of the axes around, or near an end of the axis. */
static const char *draw_index(Bounder *bounder, WrittenAxis axis) {
  static const char *const FORMS[] = {"%s",     "%s",     "%s + 1",    "%s - 2",
                                      "%s + 3", "2 * %s", "%s / 2 + 1"};
  if (bounder->around.count == 0 || tw_chance(bounder->random, 8))
    return tw_chance(bounder->random, 50) ? "2" : SAY("%s - 1", axis.extent);
  const char *other = TW_PICK_FROM(bounder->random, bounder->around).name;
  return tw_chance(bounder->random, 12) ? SAY("%s - %s", axis.extent, other)
                                        : SAY(TW_PICK(bounder->random, FORMS), other);
}

/* An input with an element for each value of `by`, and `more`. It may be assumed to fit the axis.
 */
static const char *add_input(Bounder *bounder, WrittenAxis axis, WrittenAxis by, int more,
                             bool fits) {
  static const char *const TYPES[] = {"i64", "i32", "i32", "u8", "i16"};
  const char *name = SAY("End%d", bounder->inputs++);
  tw_append(bounder->arena, &bounder->draft->params,
            SAY("%s: %s[%s + %d]", name, TW_PICK(bounder->random, TYPES), by.extent, more));
  if (fits)
    tw_append(bounder->arena, &bounder->draft->lines,
              SAY("assume 0 <= %s <= max(%s, 0)", name, axis.extent));
  return name;
}

static const char *draw_data_range(Bounder *bounder, WrittenAxis axis) {
  WrittenAxis by = TW_PICK_FROM(bounder->random, bounder->around);
  bool fits = tw_chance(bounder->random, 60), has_rows = tw_chance(bounder->random, 50);
  /* Literals alone take the input's type, in which 1 - 2 may be 255. */
  fits &= !strchr(axis.extent, '-') || strpbrk(axis.extent, "nmp");
  const char *name = add_input(bounder, axis, by, has_rows, fits);
  const char *low = SAY(fits ? "%s[%s]" : "max(%s[%s], 0)", name, by.name);
  const char *high = SAY("%s[%s%s]", name, by.name, has_rows ? " + 1" : "");
  if (!fits)
    high = SAY("min(i64(%s), %s)", high, axis.extent);
  if (tw_chance(bounder->random, 20))
    high = SAY("min(i64(%s), %s)", high, draw_index(bounder, axis));
  if (has_rows)
    return SAY("%s <= %s < %s", low, axis.name, high);
  return tw_chance(bounder->random, 25) ? SAY("%s <= %s < %s", low, axis.name, axis.extent)
                                        : SAY("%s < %s", axis.name, high);
}

static const char *draw_range(Bounder *bounder, WrittenAxis axis) {
  if (bounder->around.count > 0 && tw_chance(bounder->random, 35))
    return draw_data_range(bounder, axis);
  const char *index = draw_index(bounder, axis), *name = axis.name, *extent = axis.extent;
  switch (tw_roll(bounder->random, 7)) {
  case 0:
  case 1: return SAY("%s < min(%s, %s)", name, index, extent);
  case 2: return SAY("%s <= min(%s, %s - 1)", name, index, extent);
  case 3: return SAY("max(%s, 0) <= %s < %s", index, name, extent);
  case 4: return SAY("max(%s, -1) < %s <= %s - 1", index, name, extent);
  case 5:
    return SAY("max(%s - %d, 0) <= %s < min(%s, %s)", index, 1 + tw_roll(bounder->random, 5), name,
               index, extent);
  default:
    return SAY("max(%s, 0) <= %s < min(%s, %s)", index, name, draw_index(bounder, axis), extent);
  }
}

/* Its head is "S1[i < n] = sum(k < m, q < 3, ", and perhaps more, if it is a reduction. */
static void bound_stage(Bounder *bounder, TwDraftStage *stage) {
  g_auto(GStrv) parts = g_regex_split_simple(
      "^(\\w+\\[)([^]]*)(\\] = \\w+\\()((?:\\w < [^<]+?, )+)(.*)$", stage->head, 0, 0);
  WrittenAxes reduced = {0};
  bounder->around = (WrittenAxes){0};
  if (g_strv_length(parts) < 6 || !read_axes(bounder->arena, parts[2], &bounder->around) ||
      !read_axes(bounder->arena, parts[4], &reduced))
    return;
  stage->head = SAY("%s%s%s", parts[1], parts[2], parts[3]);
  for (int i = 0; i < reduced.count; i++) {
    WrittenAxis axis = reduced.at[i];
    stage->head = SAY("%s%s, ", stage->head,
                      tw_chance(bounder->random, 80) ? draw_range(bounder, axis)
                                                     : SAY("%s < %s", axis.name, axis.extent));
    tw_append(bounder->arena, &bounder->around, axis);
  }
  stage->head = SAY("%s%s", stage->head, parts[5]);
}

void tw_add_random_bounds(TwArena *arena, GRand *random, TwDraft *draft) {
  Bounder bounder = {arena, random, .draft = draft};
  for (int i = 0; i < draft->stages.count; i++)
    bound_stage(&bounder, &draft->stages.at[i]);
}
