/* The intrinsics of data/intrinsics, embedded so that they need no import and no installed file. */
#pragma once

#include "core/base/arena.h"

typedef struct {
  const char *name; /* "matmul.tw" */
  const char *text;
} TwBuiltinFile;
typedef TW_LIST(TwBuiltinFile) TwBuiltinFiles;

/* In order of name; all of it lives as long as `arena`. The files hold only intrinsics. */
TwBuiltinFiles tw_builtin_intrinsic_files(TwArena *arena);
