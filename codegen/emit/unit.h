/* The C file that is being written. Its parts are filled on demand, so none is dead. */
#pragma once

#include "codegen/emit/includes.h"
#include "codegen/emit/names.h"
#include "codegen/emit/spelling.h"
#include "codegen/emit/writer.h"
#include "core/target/target.h"

/* Warnings that right code may draw. A file silences those that it could meet. */
typedef enum {
  TW_QUIET_UNUSED = 1 << 0,     /* a user's C text need not use all that it names */
  TW_QUIET_COMPARISON = 1 << 1, /* a kernel may compare what its types already decide */
  TW_QUIET_FLOW = 1 << 2,       /* gcc cannot see which parts of an array a tile touches */
} TwQuiet;

/* See stack.h. */
typedef struct {
  int64_t bytes;       /* of the kernel being written */
  int64_t most_bytes;  /* of those before it */
  GHashTable *helpers; /* the name of each, to the bytes that one use adds */
  bool calls_library;  /* an intrinsic that comes with Tilewright */
} TwStackCount;

typedef struct {
  TwArena *arena;
  const TwTarget *target;
  const char *features; /* "avx2,fma", or NULL if the target needs no attribute */
  const char *prefix;   /* of the names of helpers */
  TwNames *names;
  GHashTable *defined;  /* the names of the types, helpers and prototypes written so far */
  GHashTable *shuffles; /* the text of each helper that shuffles, to its name */
  TwStrings headers;    /* beyond <stdint.h> */
  TwStrings preludes;
  TwStrings preludes_to_guard; /* those of the user's that define something */
  TwStrings user_headers;      /* that C text includes in quotes */
  TwIncludes *includes;
  TwStrings links;
  TwTargetBlocks target_blocks; /* whose text it has; any of its own target is first */
  TwStrings helper_names;       /* of static types and functions; they start with `tw_` */
  TwStrings static_names;       /* of tables, intrinsics and allocators, as the user chose them */
  TwStrings local_names;        /* that the user chose, and that could be macros */
  GHashTable *exposed;          /* those of them that are not static names too */
  const char *symbol;           /* of the function being written */
  const char *first_symbol;     /* which tells these files from all others in a program */
  bool is_section;              /* of a file that has a unit for each of several targets */
  int part_count;
  TwStackCount stack;
  TwQuiet quiet;
  bool has_target_code; /* the function being written has vectors or intrinsics */
  bool needs_target;    /* some function has the target's attribute */
  bool has_vector_helpers;
  bool has_shuffles;     /* it needs TW_SHUFFLE */
  bool has_tiny_vectors; /* of under 8 bytes, which gcc keeps in a general register */
  bool has_floats;       /* known before anything is written */
  bool has_double_tables;
  bool has_float_math;    /* which could fuse */
  bool has_data_ends;     /* and so loops that are entered often and end unforeseen */
  bool is_unfused;        /* for a check that needs every product rounded */
  bool is_traced;         /* it tells the runner of each wait that runs */
  bool counts_in_doubles; /* the bytes of scratch, which needs no more than exact integers */
  bool rounds_to_f32;     /* it casts a scalar f64 */
  bool has_user_text;
  bool has_user_prelude;
  bool has_user_functions;     /* in a prelude, or in a header that it includes */
  bool has_user_vector_header; /* such as <immintrin.h> */
  int user_text_floats;        /* a bit for each float type that the user's C text may compute in */
  TwWriter types;
  TwWriter helpers;
  TwWriter tables;
  TwWriter user_code; /* intrinsics, allocators and prototypes */
  TwWriter parts;     /* of deep expressions */
  TwWriter functions;
  TwWriter entries; /* the functions that choose among versions */
} TwUnit;

TwUnit *tw_unit_new(TwArena *arena, const TwTarget *target);

/* Appends `item` unless it is NULL or the list has it. */
void tw_strings_add_once(TwArena *arena, TwStrings *list, const char *item);
void tw_unit_include(TwUnit *unit, const char *header);
/* True the first time that it is given `name`, when the caller must write the definition. */
bool tw_unit_should_define(TwUnit *unit, const char *name);
/* Names a local after something in the kernel. The arguments are those of tw_names_add_local. */
TwName *tw_unit_name_local(TwUnit *unit, const void *key, const char *wanted, const char *owner,
                           const char *type);
/* Names a table or a function of C text. */
TwName *tw_unit_name_static(TwUnit *unit, const void *key, const char *wanted);
/* What goes before a function that has no vectors: "TW_IEEE " or "". */
const char *tw_unit_plain_prefix(const TwUnit *unit);
/* What goes before the function whose body was just written: that, or "TW_TARGET ". */
const char *tw_unit_target_prefix(TwUnit *unit);
/* The C type of a scalar or a vector, which it defines. A vector of bools has no type. */
const char *tw_unit_type(TwUnit *unit, TwType type, int lanes);
