/* The C that a program brings with it: the text of its targets, intrinsics and memories, the files
 * that they link, and the user's headers that either includes. Nothing here compiles it. */
#pragma once

#include "core/base/dependencies.h"
#include "core/ir/kernel.h"

typedef struct {
  const char *description; /* for the user */
  const char *text;        /* all its parts, each after its number and its length */
  const char *file;        /* in which it is written */
  bool has_flags;          /* for the compiler, among its parts */
} TwCText;
typedef TW_LIST(TwCText) TwCTexts;

/* Without those of the built-in intrinsics. */
TwCTexts tw_list_c_texts(TwArena *arena, const TwProgram *program);
/* Adds the linked files, and each place beside the program's files where an `#include` may lead. */
void tw_add_c_dependencies(TwDependencies *dependencies, const TwProgram *program);
