/* The header of a C file, whose first comment says how to build and call the code. */
#pragma once

#include "codegen/emit/emit.h"
#include "codegen/emit/unit.h"

/* The units of a file, one for each of its targets. */
typedef TW_LIST(TwUnit *) TwUnits;

/* The `cflags` of `code`, whose exports and links are known. They live in its arena. */
TwStrings tw_list_cflags(TwUnits sections, const TwCode *code);
/* The comment on a kernel, which the source has too. */
void tw_write_description(TwWriter *out, const TwExport *export);
TwWriter tw_write_header(const TwUnit *unit, TwUnits sections, const TwCode *code);
