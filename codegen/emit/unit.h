/* The C file that is being written. Its parts are filled on demand, so none is dead. */
#pragma once

#include "codegen/emit/names.h"
#include "codegen/emit/writer.h"
#include "core/passes/backend/target.h"

/* Warnings that right code may draw. A file silences those that it could meet. */
typedef enum {
  TW_QUIET_UNUSED = 1 << 0,     /* a user's C text need not use all that it names */
  TW_QUIET_COMPARISON = 1 << 1, /* a kernel may compare what its types already decide */
  TW_QUIET_FLOW = 1 << 2,       /* gcc cannot see which parts of an array a tile touches */
} TwQuiet;

typedef struct {
  TwArena *arena;
  const TwTarget *target;
  TwNames *names;
  GHashTable *defined; /* the names of the types, helpers and prototypes written so far */
  TwStrings headers;   /* beyond <stdint.h> */
  TwStrings preludes;
  TwStrings links;
  TwQuiet quiet;
  bool has_target_code; /* the function being written has vectors or intrinsics */
  bool needs_target;    /* some function has the target's attribute */
  bool has_vector_helpers;
  bool has_float_math;
  bool rounds_to_f32;    /* it casts a scalar f64 */
  bool has_user_prelude; /* of an x86 impl, whose functions lack the attribute */
  TwWriter types;
  TwWriter helpers;
  TwWriter tables;
  TwWriter user_code; /* intrinsics, allocators and prototypes */
  TwWriter functions;
} TwUnit;

TwUnit *tw_unit_new(TwArena *arena, const TwTarget *target);

/* Appends `item` unless it is NULL or the list has it. */
void tw_strings_add_once(TwArena *arena, TwStrings *list, const char *item);
void tw_unit_include(TwUnit *unit, const char *header);
/* True the first time that it is given `name`, when the caller must write the definition. */
bool tw_unit_should_define(TwUnit *unit, const char *name);
/* What goes before the function whose body was just written: "TW_TARGET " or "". */
const char *tw_unit_target_prefix(TwUnit *unit);
/* The C type of a scalar or a vector, which it defines. A vector of bools has no type. */
const char *tw_unit_type(TwUnit *unit, TwType type, int lanes);

/* The integer type of a size in bytes. */
TwType tw_integer_type(int bytes, bool is_signed);
