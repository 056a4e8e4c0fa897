/* Loads whose index, or a test around them, depends on data. */
#pragma once

#include "core/proof/loads.h"
#include "core/proof/prover.h"

bool tw_expr_reads_indirectly(TwArena *arena, const TwExpr *expr);

/* Whether the site claims, in the iterations `live`, only elements that its tensor has, and loads
 * only such to name them. The kernel then makes every read of their definitions. `live` is kept. */
bool tw_site_claims_real_elements(const TwProver *prover, const TwAccessSite *site, isl_set *live);
/* Whether `expr` evaluates `load`, one of its own, wherever `guards` hold. */
bool tw_expr_makes_read(TwArena *arena, const TwExpr *expr, const TwExpr *load, TwGuards guards);
/* The part of `where` in which `indices` are inside `shape`, and so are those of the loads that
 * they always make. */
isl_set *tw_narrow_to_inside(TwAffine *affine, isl_set *where, TwExprs indices, TwExprs shape);

/* The load stays inside its tensor in the iterations `where`, which are kept, whatever the data. */
bool tw_check_load_inside(TwProver *prover, const TwAccessSite *site, isl_set *where,
                          TwGuardedLoad load);
/* The indirect loads of a store stay inside in its padding, given that they do elsewhere. */
bool tw_check_indirect_padding(TwProver *prover, const TwAccessSite *site);
/* `arguments` without those whose indirect loads the loops of the call, `described`, repeat. */
TwExprs tw_drop_repeated_arguments(const TwAccessSite *site, const TwStmt *described,
                                   TwExprs arguments);
/* Whether it updates a reduction whose bounds come from data, so that data guards all its loads. */
bool tw_site_follows_data(const TwProver *prover, const TwAccessSite *site);
