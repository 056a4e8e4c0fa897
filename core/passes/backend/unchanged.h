/* Leaves alone the elements of an input that would be overwritten with themselves. */
#pragma once

#include "core/analysis/facts.h"

const TwStmt *tw_skip_unchanged(TwFacts *facts, const TwStmt *body);
