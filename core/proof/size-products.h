/* Products and quotients of sizes alone, such as H * W. To isl each is one more size. */
#pragma once

#include "core/proof/sets.h"

/* Whether it is an index that has no variables but `sizes`. */
bool tw_is_of_sizes(TwVars sizes, const TwExpr *expr);
/* An equal index in which one factor of `product` is multiplied out; NULL if each is plain. */
const TwExpr *tw_distribute_product(TwArena *arena, const TwExpr *product);
/* The parameter that stands for it, on the space of `where`, which is kept. */
isl_pw_aff *tw_product_parameter(TwArena *arena, const TwExpr *product, isl_set *where);
/* Whether a parameter of `set`, which is kept, is such a one. */
bool tw_parameter_is_product(isl_set *set, int position);
/* The text of one that it has, or NULL. */
const char *tw_set_find_product(isl_set *set);
