#pragma once

#include "core/ir/stmt.h"

/* Keeps as i32 the positions of an argmax or argmin that vectors update, where the sizes allow. */
const TwFunc *tw_narrow_positions(TwArena *arena, const TwFunc *func);
