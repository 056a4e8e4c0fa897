/* Small additions to isl. As in isl itself, set, map and function arguments are consumed unless a
 * comment says that they are kept, and a failure such as a spent budget gives NULL. */
#pragma once

#include "core/ir/expr.h"

#include <isl/aff.h>
#include <isl/map.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/val.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(isl_ctx, isl_ctx_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(isl_set, isl_set_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(isl_pw_aff, isl_pw_aff_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(isl_val, isl_val_free)

/* A context that prints nothing, and fails after `budget` operations. */
isl_ctx *tw_isl_ctx_new(unsigned long budget);

/* The arena frees it, so it must go before the set's context does. */
isl_set *tw_set_keep(TwArena *arena, isl_set *set);

/* False if it is not, or if that could not be decided. */
bool tw_set_is_empty(isl_set *set);
/* Whether it has no parts, as is so for an empty set that has been pruned. It is kept. */
bool tw_set_is_plainly_empty(isl_set *set);
isl_set *tw_set_intersect(isl_set *a, isl_set *b);
/* The coordinates of each point of `a`, then those of each point of `b`. */
isl_set *tw_set_product(isl_set *a, isl_set *b);
/* Drops the parts that are empty. */
isl_set *tw_set_prune(isl_set *set);
/* The same set in fewer parts, if there is a way. Use it in place of isl's own. */
isl_set *tw_set_coalesce(isl_set *set);
/* The same set in few parts and with no quantifiers, so that it is cheap to subtract. */
isl_set *tw_set_tidy(isl_set *set);

isl_val *tw_val_from_value(isl_ctx *ctx, TwType type, TwValue value);
/* A constant on the whole space of `like`, which is kept. */
isl_pw_aff *tw_constant_like(isl_pw_aff *like, isl_val *value);
/* Where low <= value <= high. `value` is kept. */
isl_set *tw_where_between(isl_pw_aff *value, isl_val *low, isl_val *high);
/* The least and greatest of `value` in `where`, for any parameters; both are kept. The results are
 * infinite if it is unbounded, and NaN if `where` is empty. */
void tw_find_range(isl_pw_aff *value, isl_set *where, isl_val **low, isl_val **high);

/* One pair of a relation from iterations to elements. */
typedef struct {
  TwBindings sizes;
  TwBindings iteration;
  const char *element; /* "3, -1" */
} TwWitness;

/* Finds the pair with the smallest sum of sizes, then the earliest iteration, then the element that
 * is nearest to zero. Of the parameters, only `sizes` are reported. False if there is none. */
bool tw_find_witness(TwArena *arena, isl_map *pairs, TwVars sizes, TwVars loops,
                     TwWitness *witness);
/* "M = 3, N = 0" */
const char *tw_format_bindings(TwArena *arena, TwBindings bindings);
