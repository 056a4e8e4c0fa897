/* Reads in which data picks an element from a window of its tensor. */
#pragma once

#include "core/proof/prover.h"

/* Whether data moves the address, and the buffer may hold only a part of its tensor at the site. */
bool tw_reads_window(const TwAccessSite *site, const TwProvedBuffer *buffer, TwExprs address);
/* The points (iteration, address, element) of such a read, and perhaps more. The kernel must make
 * the load `wanted` in the iterations `where`, which are consumed. */
isl_set *tw_list_window_points(const TwKernel *kernel, TwAffine *affine, isl_set *where,
                               TwExprs address, const TwExpr *wanted);
