#include "codegen/emit/shuffle.h"

#include "codegen/emit/stack.h"

enum { WORD_BYTES = 8 };

static bool is_consecutive(const TwExpr *shuffle) {
  for (int i = 1; i < shuffle->lanes; i++)
    if (shuffle->picks[i] != shuffle->picks[0] + i)
      return false;
  return shuffle->picks[0] % shuffle->lanes == 0;
}

static const char *name_argument(TwArena *arena, int index) {
  return tw_arena_printf(arena, "%c", 'a' + index);
}

/* Compilers move a short vector into a long one, or out of it, well only as an integer. */
static const char *spell_with_words(TwUnit *unit, const TwExpr *shuffle, TwType type) {
  TwArena *arena = unit->arena;
  int length = shuffle->args.at[0]->lanes, count = shuffle->args.count;
  int shorter = MIN(length, shuffle->lanes), bytes = shorter * tw_type_size(type);
  if (bytes > WORD_BYTES || length == shuffle->lanes || !is_consecutive(shuffle))
    return NULL;
  TwType word = tw_integer_type(bytes, false);
  const char *result = tw_unit_type(unit, type, shuffle->lanes);
  const char *words = tw_unit_type(unit, word, MAX(length, shuffle->lanes) / shorter);
  if (length > shuffle->lanes)
    return tw_arena_printf(arena, "(%s)((%s)%s)[%d]", result, words,
                           name_argument(arena, shuffle->picks[0] / length),
                           shuffle->picks[0] % length / shorter);
  TwStrings items = {0};
  for (int i = 0; i < count; i++)
    tw_append(
        arena, &items,
        tw_arena_printf(arena, "(%s)%s", tw_unit_type(unit, word, 1), name_argument(arena, i)));
  return tw_arena_printf(arena, "(%s)(%s){%s}", result, words, tw_join(arena, items, ", "));
}

static const char *spell_picks(TwUnit *unit, const TwExpr *shuffle, TwType type) {
  TwArena *arena = unit->arena;
  g_assert(shuffle->args.count <= 2);
  TwStrings picks = {0};
  for (int i = 0; i < shuffle->lanes; i++)
    tw_append(arena, &picks, tw_arena_printf(arena, "%d", shuffle->picks[i]));
  unit->has_shuffles = true;
  return tw_arena_printf(
      arena, "TW_SHUFFLE(%s, a, %s, %s)", tw_unit_type(unit, type, shuffle->lanes),
      name_argument(arena, shuffle->args.count - 1), tw_join(arena, picks, ", "));
}

const char *tw_shuffle_helper(TwUnit *unit, const TwExpr *shuffle, TwType type) {
  TwArena *arena = unit->arena;
  int length = shuffle->args.at[0]->lanes;
  TwStrings params = {0};
  for (int i = 0; i < shuffle->args.count; i++) {
    tw_append(
        arena, &params,
        tw_arena_printf(arena, "%s %s", tw_unit_type(unit, type, length), name_argument(arena, i)));
    tw_stack_count_value(unit, type, length);
  }
  tw_stack_count_value(unit, type, MAX(length, shuffle->lanes));
  tw_stack_count_lanes(unit, shuffle->lanes);
  const char *value = spell_with_words(unit, shuffle, type);
  value = value ? value : spell_picks(unit, shuffle, type);
  const char *list = tw_join_params(arena, params);
  const char *key = tw_arena_printf(arena, "%s: %s", list, value);
  const char *name = g_hash_table_lookup(unit->shuffles, key);
  if (name)
    return name;
  const char *verb = !is_consecutive(shuffle)  ? "shuffle"
                     : length < shuffle->lanes ? "join"
                                               : "part";
  name = tw_arena_printf(arena, "%s_%s%u_%sx%d", unit->prefix, verb,
                         g_hash_table_size(unit->shuffles) + 1, tw_type_name(type), shuffle->lanes);
  g_hash_table_insert(unit->shuffles, (char *)key, (char *)name);
  tw_append(arena, &unit->helper_names, name);
  unit->has_vector_helpers = true;
  TwWriter *out = &unit->helpers;
  tw_write_gap(out);
  tw_write_open(out, "TW_INLINE %s %s(%s) {", tw_unit_type(unit, type, shuffle->lanes), name, list);
  tw_write(out, "return %s;", value);
  tw_write_close(out);
  return name;
}
