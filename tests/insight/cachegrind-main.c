/* Calls a kernel as many times as its second argument says. The first names a file that has, for
 * each argument of the kernel, its size in 8 bytes and then its data. */
#include "codegen/runner/child/protocol.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_ARGUMENTS = 64, PAGE = 4096, STAGGER = 576 };

/* As the buffers of a timing lie. */
static void *allocate(size_t bytes, int index) {
  char *pages = aligned_alloc(PAGE, (bytes / PAGE + 2) * PAGE);
  if (!pages)
    exit(1);
  return pages + index * STAGGER % PAGE;
}

int main(int argc, char **argv) {
  FILE *file = argc == 3 ? fopen(argv[1], "rb") : NULL;
  if (!file)
    return 1;
  static void *arguments[MOST_ARGUMENTS];
  int count = 0;
  for (int64_t bytes; count < MOST_ARGUMENTS && fread(&bytes, sizeof bytes, 1, file) == 1;
       count++) {
    arguments[count] = allocate((size_t)bytes, count);
    if (fread(arguments[count], 1, (size_t)bytes, file) != (size_t)bytes)
      exit(1);
  }
  fclose(file);
  static void *workspace;
  workspace = allocate(tw_entry_workspace_size(0, arguments, 1), count);
  for (long calls = strtol(argv[2], NULL, 10); calls > 0; calls--)
    if (tw_entry_call(0, arguments, workspace, 1) != 0)
      return 1;
  return 0;
}
