/* Reads each .npy file and writes it again as FILE.copy, or its refusal as FILE.error. */
#include "core/interpreter/npy.h"

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    g_autoptr(GError) error = NULL;
    g_autoptr(TwArray) array = tw_npy_load(argv[i], &error);
    g_autofree char *path = g_strconcat(argv[i], array ? ".copy" : ".error", NULL);
    if (!(array ? tw_npy_save(array, path, NULL)
                : g_file_set_contents(path, error->message, -1, NULL)))
      return 1;
  }
  return 0;
}
