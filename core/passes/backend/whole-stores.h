#pragma once

#include "core/analysis/facts.h"
#include "core/passes/backend/networks.h"

/* Replaces the vector stores of a flat body whose lanes are not consecutive with shuffles, and
 * stores whose lanes are, where it can. They write the same elements and no others. */
const TwStmt *tw_store_whole_vectors(TwFacts *facts, const TwTarget *target, const TwStmt *body);
