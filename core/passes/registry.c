#include "core/passes/registry.h"

#include "core/passes/builtin.h"

struct TwRegistry {
  TwArena *arena;
  TwPasses passes;
};

TwPasses tw_registry_list(TwArena *arena, const TwRegistry *registry) {
  return registry ? tw_list_copy(arena, registry->passes) : tw_list_builtin_passes(arena);
}

TwRegistry *tw_registry_copy(const TwRegistry *registry) {
  TwArena *arena = tw_arena_new();
  if (registry)
    tw_arena_keep(arena, registry->arena);
  TwRegistry *copy = tw_new(arena, TwRegistry);
  *copy = (TwRegistry){arena, tw_registry_list(arena, registry)};
  return copy;
}

TwRegistry *tw_registry_new(void) {
  return tw_registry_copy(NULL);
}

TwRegistry *tw_registry_ref(const TwRegistry *registry) {
  tw_arena_ref(registry->arena);
  return (TwRegistry *)registry;
}

void tw_registry_unref(TwRegistry *registry) {
  tw_arena_unref(registry->arena);
}

const TwPass *tw_registry_find(TwArena *arena, const TwRegistry *registry, const char *name,
                               GError **error) {
  TwPasses passes = tw_registry_list(arena, registry);
  TwStrings names = {0};
  for (int i = 0; i < passes.count; i++) {
    if (g_str_equal(passes.at[i].name, name))
      return &passes.at[i];
    tw_append(arena, &names, passes.at[i].name);
  }
  g_autofree char *suggestion = tw_suggest_names(name, names);
  tw_fail(error, TW_ERROR_INPUT, NULL,
          _("the pass %s is not loaded; if a plugin has it, load that plugin.%s"), name,
          suggestion);
  return NULL;
}

bool tw_registry_add(TwRegistry *registry, const TwPass *pass, GDestroyNotify destroy,
                     GError **error) {
  TwArena *arena = registry->arena;
  if (destroy)
    tw_arena_adopt(arena, pass->data, destroy);
  if (!tw_is_identifier(pass->name))
    return tw_fail(error, TW_ERROR_INPUT, NULL,
                   _("the name of a pass is letters, digits and underscores, not “%s”"),
                   pass->name ? pass->name : "");
  if (tw_registry_find(arena, registry, pass->name, NULL))
    return tw_fail(error, TW_ERROR_INPUT, NULL, _("there is already a pass named %s"), pass->name);
  TwPass copy = *pass;
  copy.name = tw_arena_strdup(arena, pass->name);
  copy.summary = tw_arena_strdup(arena, pass->summary);
  copy.before = tw_arena_strdup(arena, pass->before);
  copy.after = tw_arena_strdup(arena, pass->after);
  copy.usage = tw_arena_strdup(arena, pass->usage);
  tw_append(arena, &registry->passes, copy);
  return true;
}
