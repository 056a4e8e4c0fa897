/* Limits on what a file may say, well above real use. A refusal names the one that it meets. */
#pragma once

enum {
  TW_MAX_SOURCE_BYTES = 4 << 20, /* a file with all that it imports */
  TW_MAX_TOKENS = 1 << 20,
  TW_MAX_NAME_LENGTH = 200,
  TW_MAX_IMPORT_DEPTH = 32,
  TW_MAX_DEFINITIONS = 2000, /* in a file and its imports, and in any one block or list */
  TW_MAX_STAGES = 1000,      /* of a kernel */
  TW_MAX_SIZES = 64,         /* of a kernel */
  TW_MAX_NESTING = 1000,     /* of an expression; each term of a sum is a level */
  TW_MAX_STAGE_NODES = 20000,
  TW_MAX_PROGRAM_NODES = 1 << 20,
  TW_MAX_CALL_DEPTH = 100,
  TW_MAX_CALLED_NODES = 1 << 18,   /* in the bodies of all calls of `fn`s */
  TW_MAX_TABLE_ELEMENTS = 1 << 20, /* in all constant tables together */
  TW_MAX_TABLE_WORK = 20000000,    /* operations to compute them */
  TW_MAX_ALIGNMENT = 4096,
};
