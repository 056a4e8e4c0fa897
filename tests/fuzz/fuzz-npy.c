#include "core/interpreter/npy.h"
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  g_autoptr(GError) error = NULL;
  g_autoptr(TwArray) array = tw_npy_parse(data, size, "fuzz.npy", &error);
  g_assert_true(array ? !error && tw_array_count_bytes(array) < size
                      : g_utf8_validate(error->message, -1, NULL));
  return 0;
}
