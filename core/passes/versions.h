/* The versions of a function: one for each target, and more for the sizes that `when` picks out. */
#pragma once

#include "core/passes/pipeline.h"

typedef struct {
  const char *name;           /* its schedule's full name */
  const char *target;         /* never "native" */
  const TwSchedule *schedule; /* whose kernel has any condition */
  const TwFunc *func;         /* NULL until it is lowered */
} TwVersion;

/* Of one or more kernels. A kernel's own are in the order in which its function tries them, so by
 * target, and with each target's default last. */
typedef TW_LIST(TwVersion) TwVersions;

/* The kernel that it is a version of, without any condition. */
const TwKernel *tw_version_get_kernel(const TwVersion *version);
/* "thin for avx2 when M <= 4", with its own target in place of those that its schedule lists. */
const char *tw_version_describe(TwArena *arena, const TwVersion *version);
/* Those of one kernel, or for one target, or both; NULL takes any. */
TwVersions tw_versions_select(TwArena *arena, TwVersions versions, const TwKernel *kernel,
                              const char *target);
/* The last of each kernel and target. */
TwVersions tw_versions_select_defaults(TwArena *arena, TwVersions versions);
/* In order of first appearance. */
TwStrings tw_versions_list_targets(TwArena *arena, TwVersions versions);
/* Of one kernel's versions for one target: the first whose condition holds, or else the last. The
 * kernel's samples stand in for what `sizes` lacks. */
const TwVersion *tw_versions_find_running(TwVersions versions, TwBindings sizes);

/* Runs the passes of `config`, each version for its own target. The result lives in `arena`. It
 * lacks the functions that passes removed, and versions whose condition is false at the sizes that
 * the default has fixed. */
bool tw_lower_versions(TwArena *arena, TwVersions versions, const TwPassConfig *config,
                       TwVersions *lowered, GError **error);
