/* For the driver. A kernel that works in place would feed on its own results if it were timed again
 * and again, until they overflowed or became subnormal. So between calls its inputs are put back.
 * Only the parts that the first call changed are, which keeps the caches as a call leaves them. */
#pragma once

#include <stdlib.h>
#include <string.h>

typedef struct {
  unsigned char *data;
  const unsigned char *original;
  size_t bytes;
} SavedPart;

typedef struct {
  SavedPart *at;
  size_t count;
} SavedParts;

/* 0 for lack of memory. */
static int add_part(SavedParts *list, SavedPart part) {
  if ((list->count & (list->count - 1)) == 0) {
    SavedPart *longer = realloc(list->at, (2 * list->count + 1) * sizeof part);
    if (!longer)
      return 0;
    list->at = longer;
  }
  list->at[list->count++] = part;
  return 1;
}

/* Adds the parts of `whole` that differ from the original; 0 for lack of memory. */
static int add_changes(SavedParts *changes, SavedPart whole) {
  enum { PART_BYTES = 256 };
  int is_open = 0;
  for (size_t at = 0; at < whole.bytes; at += PART_BYTES) {
    SavedPart part = {whole.data + at, whole.original + at,
                      whole.bytes - at < PART_BYTES ? whole.bytes - at : PART_BYTES};
    int differs = memcmp(part.data, part.original, part.bytes) != 0;
    if (differs && is_open)
      changes->at[changes->count - 1].bytes += part.bytes;
    else if (differs && !add_part(changes, part))
      return 0;
    is_open = differs;
  }
  return 1;
}

static void restore(SavedParts changes) {
  for (size_t i = 0; i < changes.count; i++)
    memcpy(changes.at[i].data, changes.at[i].original, changes.at[i].bytes);
}
