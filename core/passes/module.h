/* A module is an immutable set of named functions. */
#pragma once

#include "core/ir/attributes.h"

typedef TW_LIST(const TwFunc *) TwFuncs;

typedef struct TwModule {
  TwArena *arena; /* holds it, and keeps its functions */
  TwFuncs funcs;
} TwModule;

/* The names of `funcs` must differ. */
TwModule *tw_module_new(TwFuncs funcs);
TwModule *tw_module_ref(const TwModule *module);
void tw_module_unref(TwModule *module);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwModule, tw_module_unref)
