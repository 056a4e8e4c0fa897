/* Loads plugins. A program that does must link `library_dep`, which exports what they call. */
#pragma once

#include "core/passes/registry.h"

/* Runs the code of the shared object at `path`, which stays loaded, and adds its passes. After a
 * failure the registry may have some of them. */
bool tw_plugin_load(TwRegistry *registry, const char *path, GError **error);
