/* The passes that a `pass` step can name. Fill one, then share it between threads. */
#pragma once

#include "core/passes/pass.h"

/* Starts with the built-in passes. */
TwRegistry *tw_registry_new(void);
/* Another with the same passes, to add to while tasks still read `registry`. */
TwRegistry *tw_registry_copy(const TwRegistry *registry);
TwRegistry *tw_registry_ref(const TwRegistry *registry);
void tw_registry_unref(TwRegistry *registry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwRegistry, tw_registry_unref)

/* Copies `pass`, and refuses a name that is taken. `destroy`, if any, frees its data in the end. */
bool tw_registry_add(TwRegistry *registry, const TwPass *pass, GDestroyNotify destroy,
                     GError **error);

/* These take NULL for the built-in passes alone. */
TwPasses tw_registry_list(TwArena *arena, const TwRegistry *registry);
const TwPass *tw_registry_find(TwArena *arena, const TwRegistry *registry, const char *name,
                               GError **error);
