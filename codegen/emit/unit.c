#include "codegen/emit/unit.h"

#include "codegen/emit/reserved.h"
#include "core/ir/attributes.h"

static GHashTable *new_string_table(TwArena *arena) {
  return tw_arena_adopt(arena, g_hash_table_new(g_str_hash, g_str_equal),
                        (GDestroyNotify)g_hash_table_unref);
}

TwUnit *tw_unit_new(TwArena *arena, const TwTarget *target) {
  TwUnit *unit = tw_new(arena, TwUnit);
  unit->arena = arena;
  unit->target = target;
  unit->prefix = "tw";
  TwStrings features = {0};
  tw_target_add_features(arena, target, "", &features);
  unit->features = features.count ? tw_join(arena, features, ",") : NULL;
  unit->names = tw_names_new(arena);
  unit->includes = tw_includes_new(arena, NULL);
  unit->defined = new_string_table(arena);
  unit->shuffles = new_string_table(arena);
  unit->exposed = new_string_table(arena);
  unit->stack.helpers = new_string_table(arena);
  unit->types = unit->helpers = unit->tables = unit->user_code = unit->parts = unit->functions =
      unit->entries = (TwWriter){.arena = arena};
  return unit;
}

void tw_strings_add_once(TwArena *arena, TwStrings *list, const char *item) {
  if (item && !tw_strings_contain(*list, item))
    tw_append(arena, list, item);
}

void tw_unit_include(TwUnit *unit, const char *header) {
  tw_strings_add_once(unit->arena, &unit->headers, header);
}

bool tw_unit_should_define(TwUnit *unit, const char *name) {
  return g_hash_table_add(unit->defined, (char *)name);
}

TwName *tw_unit_name_local(TwUnit *unit, const void *key, const char *wanted, const char *owner,
                           const char *type) {
  TwName *name = tw_names_add_local(unit->names, key, wanted, owner, type);
  if (g_str_equal(name->name, wanted) && tw_c_name_may_be_macro(wanted) &&
      g_hash_table_add(unit->exposed, (char *)name->name))
    tw_append(unit->arena, &unit->local_names, name->name);
  return name;
}

TwName *tw_unit_name_static(TwUnit *unit, const void *key, const char *wanted) {
  TwName *name = tw_names_add_global(unit->names, key, wanted);
  g_hash_table_remove(unit->exposed, name->name);
  tw_append(unit->arena, &unit->static_names, name->name);
  return name;
}

const char *tw_unit_plain_prefix(const TwUnit *unit) {
  return unit->has_floats ? "TW_IEEE " : "";
}

const char *tw_unit_target_prefix(TwUnit *unit) {
  bool is_needed = unit->has_target_code && unit->features;
  unit->needs_target |= is_needed;
  return is_needed ? "TW_TARGET " : tw_unit_plain_prefix(unit);
}

const char *tw_unit_type(TwUnit *unit, TwType type, int lanes) {
  if (type == TW_BOOL)
    tw_unit_include(unit, "stdbool.h");
  if (lanes == 1)
    return tw_types[type].c_name;
  g_assert(type != TW_BOOL);
  const char *name = tw_arena_printf(unit->arena, "tw_%sx%d", tw_type_name(type), lanes);
  if (tw_unit_should_define(unit, name)) {
    tw_append(unit->arena, &unit->helper_names, name);
    tw_write(&unit->types,
             "typedef %s %s __attribute__((vector_size(%d), aligned(%d), may_alias));",
             tw_types[type].c_name, name, lanes * tw_type_size(type), tw_type_size(type));
  }
  unit->has_target_code = true;
  unit->has_tiny_vectors |= lanes * tw_type_size(type) < 8;
  return name;
}
