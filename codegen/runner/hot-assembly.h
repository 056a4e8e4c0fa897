/* The loop of the assembly that a hot loop of the C became. */
#pragma once

#include "codegen/runner/assembly.h"
#include "codegen/runner/hot-loops.h"

/* Lines of the assembly, from 0 and in order: from the loop's label to its jump back. If the
 * loop is mostly other stages', or the compiler left none, the work's own instructions, if any. */
TwInts tw_assembly_list_hot_lines(TwArena *arena, const TwAssembly *assembly, const TwHeat *heat,
                                  const TwLoopWork *work);
