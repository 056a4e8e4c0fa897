/* Buffers whose writes claim elements that are not affine. */
#pragma once

#include "core/proof/prover.h"

/* Whether a claim that is the first for `buffer` makes it a gathered one. */
bool tw_claim_gathers(const TwAffine *affine, const TwProvedBuffer *buffer, const TwClaim *claim);
/* What stands for `element`, at `address` in the buffer, in the sets of its accesses. */
TwExprs tw_name_in_buffer(TwArena *arena, const TwProvedBuffer *buffer, TwExprs address,
                          TwExprs element);
/* A reduction into a gathered buffer has all of its partial results there. */
bool tw_check_gathered_runs(TwProver *prover, const TwProvedBuffer *buffer);
/* Whatever is ever written to `address`, in the iterations `where` of the site, is `element`.
 * `affine` made `where`, which is consumed. */
bool tw_check_gathered_element(TwProver *prover, const TwAccessSite *site, TwAffine affine,
                               isl_set *where, const TwProvedBuffer *buffer, TwExprs address,
                               TwExprs element);
