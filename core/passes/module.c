#include "core/passes/module.h"

TwModule *tw_module_new(TwFuncs funcs) {
  TwArena *arena = tw_arena_new();
  for (int i = 0; i < funcs.count; i++)
    tw_arena_keep(arena, funcs.at[i]->arena);
  return tw_clone(arena, TwModule, (&(TwModule){arena, tw_list_copy(arena, funcs)}));
}

TwModule *tw_module_ref(const TwModule *module) {
  tw_arena_ref(module->arena);
  return (TwModule *)module;
}

void tw_module_unref(TwModule *module) {
  tw_arena_unref(module->arena);
}
