/* A vector loop that is right only under a condition becomes a test, with a scalar copy of the loop
 * to fall back on. A test for each tap would keep a border tile's sums out of registers. */
#pragma once

#include "core/analysis/facts.h"

/* Gives neighbouring tests, and those in the reduction loops among them, one test in common.
 * `fallbacks` are the tests' `otherwise`s, which must be right whatever their tests say. */
const TwStmt *tw_merge_fallbacks(TwFacts *facts, const TwStmt *stmt, TwStmts fallbacks);
