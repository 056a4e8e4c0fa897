/* An exported function that has several versions, or must first ask the processor, only chooses
 * which static function to call. It has no target attribute, so any processor can run it. */
#pragma once

#include "codegen/emit/interface.h"
#include "codegen/emit/scratch.h"
#include "core/passes/versions.h"

typedef struct {
  const char *name; /* its schedule's full name */
  const TwTarget *target;
  TwExport export;
  TwScratch scratch;
} TwCVersion;
typedef TW_LIST(TwCVersion *) TwCVersions;

/* Refuses versions that cannot share the signature of the last. */
bool tw_check_signatures(TwCVersions versions, GError **error);
/* The functions of `export` that its versions, in the order in which they are tried, do not define.
 * `arena` is that of the TwCode. */
void tw_write_dispatch(TwUnit *unit, TwArena *arena, const TwExport *export, TwCVersions versions);
