#include "app/editor/model/data-files.h"

static const char examples_folder[] = "tilewright/examples";

char *tw_find_data_folder(const char *name) {
  g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
  if (program) {
    g_autofree char *folder = g_build_filename(program, "..", "..", "share", name, NULL);
    g_autofree char *canonical = g_canonicalize_filename(folder, NULL);
    if (g_file_test(canonical, G_FILE_TEST_IS_DIR))
      return g_steal_pointer(&canonical);
  }
  return g_build_filename(TW_DATA_FOLDER, name, NULL);
}

static int rank_example(const char *name) {
  static const char *const first[] = {"matmul.tw",    "dense.tw",    "conv.tw",    "depthwise.tw",
                                      "blur.tw",      "harris.tw",   "softmax.tw", "layer_norm.tw",
                                      "transpose.tw", "matmul_i8.tw"};
  int rank = 0;
  while (rank < (int)G_N_ELEMENTS(first) && !g_str_equal(first[rank], name))
    rank++;
  return rank;
}

static int compare_examples(const void *left, const void *right) {
  const char *a = *(const char *const *)left, *b = *(const char *const *)right;
  int order = rank_example(a) - rank_example(b);
  return order != 0 ? order : g_strcmp0(a, b);
}

GStrv tw_list_examples(void) {
  g_autofree char *folder = tw_find_data_folder(examples_folder);
  g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
  g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
  for (const char *name; entries && (name = g_dir_read_name(entries));)
    if (g_str_has_suffix(name, ".tw"))
      g_ptr_array_add(names, g_strdup(name));
  g_ptr_array_sort(names, compare_examples);
  GStrv paths = g_new0(char *, names->len + 1);
  for (guint i = 0; i < names->len; i++)
    paths[i] = g_build_filename(folder, names->pdata[i], NULL);
  return paths;
}

bool tw_is_example(const char *path) {
  g_autofree char *examples = tw_find_data_folder(examples_folder);
  g_autofree char *folder = g_path_get_dirname(path);
  return g_str_equal(folder, examples);
}
