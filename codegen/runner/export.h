/* Writes exported C to disk. It never compiles or runs anything. */
#pragma once

#include "codegen/runner/generate.h"

typedef struct {
  const char *path; /* ends in ".c"; the header goes beside it */
  /* Also writes NAME_main.c: a program that tests each function against the interpreter's results,
   * and times it at `sizes`, or at the kernel's samples for those that `sizes` lacks. */
  bool with_main;
  TwBindings sizes;
  const char *depfile; /* if set, gets a rule for Make: the other files depend on `sources` */
  TwStrings sources;
} TwExportRequest;

typedef struct {
  TwArena *arena;
  const TwCode *code; /* for its links, flags and notes */
  TwStrings paths;
} TwExported;

/* The source, the header, any main, then any depfile. */
bool tw_export_list_paths(TwArena *arena, const TwExportRequest *request, TwStrings *paths,
                          GError **error);
/* Every file is written in full before any replaces an old one, and the C is sealed. What is there
 * is replaced, so first see core/document/overwrite.h. */
TwExported *tw_export(TwVersions versions, const TwPassConfig *config,
                      const TwExportRequest *request, GError **error);
void tw_exported_free(TwExported *exported);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwExported, tw_exported_free)
