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

/* Whether lanes move only in aligned groups of `size`, of which each vector has several. */
static bool moves_groups(const TwExpr *shuffle, int size) {
  for (int i = 0; i < shuffle->lanes; i++)
    if (shuffle->picks[i] != shuffle->picks[i - i % size] / size * size + i % size)
      return false;
  return MIN(shuffle->lanes, shuffle->args.at[0]->lanes) > size;
}

/* gcc finds the instruction for a shuffle of groups only if each is one lane. */
static const char *spell_picks(TwUnit *unit, const TwExpr *shuffle, TwType type) {
  TwArena *arena = unit->arena;
  g_assert(shuffle->args.count <= 2);
  int bytes = tw_type_size(type), size = 1;
  while (bytes < 4 && size * bytes < WORD_BYTES && moves_groups(shuffle, 2 * size))
    size *= 2;
  TwStrings items = {0};
  TwType group = size > 1 ? tw_integer_type(size * bytes, false) : type;
  const char *cast =
      size == 1 ? ""
                : tw_arena_printf(arena, "(%s)",
                                  tw_unit_type(unit, group, shuffle->args.at[0]->lanes / size));
  tw_append(arena, &items, tw_unit_type(unit, group, shuffle->lanes / size));
  tw_append(arena, &items, tw_arena_printf(arena, "%sa", cast));
  tw_append(arena, &items,
            tw_arena_printf(arena, "%s%s", cast, name_argument(arena, shuffle->args.count - 1)));
  for (int i = 0; i < shuffle->lanes; i += size)
    tw_append(arena, &items, tw_arena_printf(arena, "%d", shuffle->picks[i] / size));
  unit->has_shuffles = true;
  const char *value = tw_arena_printf(arena, "TW_SHUFFLE(%s)", tw_join(arena, items, ", "));
  return size == 1
             ? value
             : tw_arena_printf(arena, "(%s)%s", tw_unit_type(unit, type, shuffle->lanes), value);
}

/* gcc moves the upper half of a 32-byte vector to and from memory by way of a shuffle, which x86
 * does not need. NULL for any other shuffle. */
static const char *spell_assembly(const TwUnit *unit, const TwExpr *shuffle, TwType type) {
  int before = shuffle->args.at[0]->lanes * tw_type_size(type);
  int after = shuffle->lanes * tw_type_size(type);
  if (!tw_target_has(unit->target, TW_WITH(AVX2)) || !is_consecutive(shuffle))
    return NULL;
  if (before == 16 && after == 32)
    return "  __asm__(\"vinserti128 {$1, %2, %t1, %0|%0, %t1, %2, 1}\" : \"=x\"(r) : \"x\"(a), "
           "\"xm\"(b));";
  if (before == 32 && after == 16 && shuffle->args.count == 1 && shuffle->picks[0] > 0)
    return "  __asm__(\"vextracti128 {$1, %1, %0|%0, %1, 1}\" : \"=xm\"(r) : \"x\"(a));";
  return NULL;
}

static void write_body(TwUnit *unit, const TwExpr *shuffle, TwType type, const char *value) {
  TwWriter *out = &unit->helpers;
  const char *assembly = spell_assembly(unit, shuffle, type);
  if (assembly)
    tw_write_directive(out, "#if defined(TW_PORTABLE) || defined(__clang__)");
  tw_write(out, "return %s;", value);
  if (!assembly)
    return;
  tw_write_directive(out, "#else");
  tw_write(out, "%s r;", tw_unit_type(unit, type, shuffle->lanes));
  tw_write_directive(out, assembly);
  tw_write(out, "return r;");
  tw_write_directive(out, "#endif");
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
  write_body(unit, shuffle, type, value);
  tw_write_close(out);
  return name;
}
