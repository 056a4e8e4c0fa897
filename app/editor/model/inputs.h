/* The data that the user chose for a kernel's inputs. Any thread may load it. */
#pragma once

#include "core/document/document.h"
#include "core/interpreter/array.h"

/* NULL if there is no choice for that name. */
const TwChosenInput *tw_inputs_find(const TwDocument *document, const char *name);
const char *tw_param_get_name(TwParam param);

/* An array in `arena` for each of kernel->inputs, NULL where none was chosen. `*sizes` are those
 * that the arrays' shapes decide, and otherwise the document's. */
const TwArray **tw_inputs_load(TwArena *arena, const TwDocument *document, const TwKernel *kernel,
                               TwBindings *sizes, GError **error);
