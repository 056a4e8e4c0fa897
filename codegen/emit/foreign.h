/* C text that users wrote: intrinsics, memories and the functions that passes call. */
#pragma once

#include "codegen/emit/unit.h"

/* Collects the preludes and linked files of a function, before anything is given a name. */
void tw_collect_foreign_text(TwUnit *unit, const TwFunc *func);
/* Declares each C function that `func` calls, unless a prelude or the C library does. */
void tw_declare_externs(TwUnit *unit, const TwFunc *func);

/* The C call of an intrinsic, whose function it defines. */
const char *tw_c_intrinsic_call(TwUnit *unit, const TwCall *call);
/* Likewise for a TW_STMT_SETUP. */
const char *tw_c_setup_call(TwUnit *unit, const TwStmt *setup);
/* The name of the function that holds a queue's text, which it defines. It takes `pending`. */
const char *tw_c_wait_function(TwUnit *unit, const TwQueue *queue);
/* The name of the function that holds a memory's `alloc` or `free` text, which it defines. */
const char *tw_c_memory_function(TwUnit *unit, const TwMemory *memory, bool is_alloc);
