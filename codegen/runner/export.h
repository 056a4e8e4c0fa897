/* Writes exported C to disk. It never compiles or runs anything. */
#pragma once

#include "codegen/runner/generate.h"

typedef struct {
  const char *path; /* ends in ".c"; the header goes beside it */
  /* Also writes NAME_main.c: a program that tests each function against the interpreter's results,
   * and times it at `sizes`, or at the kernel's samples for those that `sizes` lacks. */
  bool with_main;
  TwBindings sizes;
} TwExportRequest;

typedef struct {
  TwArena *arena;
  const TwCode *code; /* for its links, flags and notes */
  TwStrings paths;    /* the source, the header, then any main */
} TwExported;

/* Every file is written in full before any replaces an old one. */
TwExported *tw_export(TwSchedules schedules, const TwPassConfig *config,
                      const TwExportRequest *request, GError **error);
void tw_exported_free(TwExported *exported);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwExported, tw_exported_free)
