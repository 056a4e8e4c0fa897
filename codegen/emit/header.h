/* The header of a C file, whose first comment says how to build and call the code. */
#pragma once

#include "codegen/emit/emit.h"
#include "codegen/emit/unit.h"

/* The units of a file, one for each of its targets. */
typedef TW_LIST(TwUnit *) TwUnits;

/* Completes the flags of `code`, whose exports and links are known. */
void tw_list_flags(TwUnits sections, TwCode *code);
bool tw_flags_name_processor(TwStrings flags);
/* The comment on a kernel, which the source has too. */
void tw_write_description(TwWriter *out, const TwExport *export);
TwWriter tw_write_header(const TwUnit *unit, TwUnits sections, const TwCode *code);
