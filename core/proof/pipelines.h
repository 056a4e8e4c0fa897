/* Pipelines, restated as the plain loops that they stand for. */
#pragma once

#include "core/ir/stmt.h"

/* A function that is right only if `func` is. What is not plainly a pipeline stays as it is. */
const TwFunc *tw_restate_pipelines(TwArena *arena, const TwFunc *func);
