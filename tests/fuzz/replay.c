/* Runs a harness on the files that are named, so that it is built and run without libFuzzer too. */
#include "tests/fuzz/harness.h"

#include <glib.h>

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    g_autofree char *bytes = NULL;
    size_t size;
    g_assert_true(g_file_get_contents(argv[i], &bytes, &size, NULL));
    LLVMFuzzerTestOneInput((const uint8_t *)bytes, size);
  }
  return 0;
}
