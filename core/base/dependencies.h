/* The other files on which a text depends, each with its state when it was looked at. */
#pragma once

#include "core/base/arena.h"

typedef enum {
  TW_DEPENDENCY_READ,     /* by `import` or `load`: it goes into the exported C */
  TW_DEPENDENCY_LINKED,   /* by `link` */
  TW_DEPENDENCY_INCLUDED, /* a place where the compiler would look for a header of C text */
  TW_DEPENDENCY_DATA,     /* the user's array for an input */
} TwDependencyKind;

/* All zero for a file that is not there. Times are in nanoseconds. */
typedef struct {
  int64_t size;
  int64_t written_at;
  int64_t changed_at;
  int64_t inode;
} TwFileStamp;

typedef struct {
  const char *path; /* absolute */
  TwDependencyKind kind;
  TwFileStamp stamp;
} TwDependency;

typedef struct {
  TwArena *arena;
  TW_LIST(TwDependency) files;
} TwDependencies;

TwFileStamp tw_file_stamp(const char *path);
bool tw_file_stamp_equal(TwFileStamp a, TwFileStamp b);

/* Call it before reading the file, so that no change goes unseen. False if it was there already, or
 * if `dependencies` is NULL. */
bool tw_dependencies_add(TwDependencies *dependencies, const char *path, TwDependencyKind kind);
/* Whether any has been written, replaced, created or removed since it was added. */
bool tw_dependencies_have_changed(const TwDependencies *dependencies);
