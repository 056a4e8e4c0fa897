#include "codegen/emit/nesting.h"

#include "codegen/emit/envelope.h"
#include "codegen/emit/reserved.h"
#include "codegen/emit/stack.h"

enum { DEEPEST = 52 }; /* one more operation adds fewer than 11 */

/* The else of a choice needs no brackets, but a compiler's parser still recurses into it. */
static bool is_too_deep(const char *text) {
  int depth = 0;
  int choices = 0;
  for (const char *at = text; *at && depth + choices <= DEEPEST; at++) {
    depth += (*at == '(' || *at == '[' || *at == '{') - (*at == ')' || *at == ']' || *at == '}');
    choices += *at == '?' && depth == 0;
  }
  return depth + choices > DEEPEST;
}

static TwFragment move_to_function(TwUnit *unit, const char *text, TwType type, int lanes) {
  TwArena *arena = unit->arena;
  TwStrings params = {0};
  TwStrings args = {0};
  bool has_vectors = lanes > 1;
  for (guint i = 0; i < unit->names->locals->len; i++) {
    const TwName *local = unit->names->locals->pdata[i];
    if (!local->type || !tw_c_text_mentions(text, local->name))
      continue;
    has_vectors |= g_str_has_prefix(local->type, "tw_");
    tw_append(arena, &params, tw_arena_printf(arena, "%s%s", local->type, local->name));
    tw_append(arena, &args, local->name);
  }
  unit->has_vector_helpers |= has_vectors;
  tw_stack_count_call(unit, args.count);
  for (int i = 0; has_vectors && i < args.count; i++)
    tw_stack_count_value(unit, TW_U8, unit->target->vector_bytes);

  const char *name =
      tw_arena_printf(arena, "%s_%s_part%d", unit->prefix, unit->symbol, ++unit->part_count);
  TwWriter body = {.arena = arena, .depth = 1};
  tw_write(&body, "return %s;", text);
  TwWriter *out = &unit->parts;
  tw_write_gap(out);
  tw_write_open(out, "%s%s%s %s(%s) {", has_vectors ? "TW_INLINE " : "static inline ",
                has_vectors ? "" : tw_unit_plain_prefix(unit), tw_unit_type(unit, type, lanes),
                name, tw_join_params(arena, params));
  tw_write_guarded(unit, out, &body);
  tw_write_close(out);
  return tw_c_atom(unit, "%s(%s)", name, tw_join(arena, args, ", "));
}

TwFragment tw_c_result(TwUnit *unit, TwFragment value, TwType type, int lanes) {
  tw_stack_count_value(unit, type, lanes);
  if (!is_too_deep(value.text))
    return value;
  TwFragment call = move_to_function(unit, value.text, type, lanes);
  call.is_unsigned = value.is_unsigned;
  return call;
}
