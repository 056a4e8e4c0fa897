/* What the C compiler makes of emitted C. */
#pragma once

#include "codegen/emit/emit.h"
#include "codegen/runner/options.h"

typedef struct {
  TwArena *arena;
  const char *text; /* instructions and the labels that they use, without directives */
  TwInts lines;     /* for each line of `text`, from 0: the line of the C, from 0; or -1 */
} TwAssembly;

/* `code` may have any header name. */
TwAssembly *tw_assemble(const TwCode *code, const TwRunOptions *options, GCancellable *cancellable,
                        GError **error);
void tw_assembly_free(TwAssembly *assembly);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwAssembly, tw_assembly_free)
