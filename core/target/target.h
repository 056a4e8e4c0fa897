/* The processors that C is written for. */
#pragma once

#include "core/base/error.h"

/* A value. It owns nothing: all but a user's `name` is static. */
typedef struct {
  const char *name;            /* never "native" */
  int vector_bytes;            /* the widest vector; 0 where only ISO C may be written */
  int registers;               /* vector registers */
  const char *const *includes; /* other targets whose impls it runs, best first; ends in NULL */
  const char *attribute;       /* for `__attribute__((target(…)))` on x86, or NULL */
  const char *const *flags;    /* compiler flags that enable the same; ends in NULL */
  bool is_builtin;
} TwTarget;

/* NULL and "native" give the best target that this processor runs. An unknown name is a user's
 * target, which is like `generic` and points at `name`. Every other target includes `generic`. */
TwTarget tw_target_from_name(const char *name);
/* "native", then the built-in targets; ends in NULL. */
const char *const *tw_target_names(void);
/* How well an impl written for `name` suits: 0 for the target's own, more for those that it
 * includes, and -1 if it cannot run there. */
int tw_target_rank(const TwTarget *target, const char *name);
/* Whether this processor has the target's instructions. True for a user's target. */
bool tw_target_runs_here(const TwTarget *target);
