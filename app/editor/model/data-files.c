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

static int rank(const char *name, const char *const *first) {
  int index = 0;
  while (first[index] && !g_str_equal(first[index], name))
    index++;
  return index;
}

static int compare_names(const void *left, const void *right, void *first) {
  const char *a = *(const char *const *)left, *b = *(const char *const *)right;
  int order = rank(a, first) - rank(b, first);
  return order != 0 ? order : g_strcmp0(a, b);
}

/* In a folder inside, the file that is named after the folder is only there to be imported. */
static void add_names(GPtrArray *names, const char *folder, const char *inside,
                      const char *suffix) {
  g_autofree char *path = g_build_filename(folder, inside, NULL);
  g_autofree char *imported = g_strconcat(inside, suffix, NULL);
  g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
  for (const char *entry; entries && (entry = g_dir_read_name(entries));)
    if (g_str_has_suffix(entry, suffix) && !g_str_equal(entry, imported))
      g_ptr_array_add(names, g_build_filename(inside, entry, NULL));
    else if (!*inside)
      add_names(names, folder, entry, suffix);
}

/* Those named in `first` come in that order, and the others by name. */
static GStrv list_data_files(const char *name, const char *suffix, const char *const *first) {
  g_autofree char *folder = tw_find_data_folder(name);
  g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
  add_names(names, folder, "", suffix);
  g_ptr_array_sort_with_data(names, compare_names, (void *)first);
  GStrv paths = g_new0(char *, names->len + 1);
  for (guint i = 0; i < names->len; i++)
    paths[i] = g_build_filename(folder, names->pdata[i], NULL);
  return paths;
}

GStrv tw_list_examples(void) {
  static const char *const first[] = {"matmul.tw",
                                      "dense.tw",
                                      "conv.tw",
                                      "depthwise.tw",
                                      "blur.tw",
                                      "harris.tw",
                                      "softmax.tw",
                                      "layer_norm.tw",
                                      "transpose.tw",
                                      "matmul_i8.tw",
                                      "matvec_bf16.tw",
                                      "matvec_q8_0.tw",
                                      "matvec_q4_0.tw",
                                      "causal_attention.tw",
                                      "sparse_matvec.tw",
                                      "sparse_matmul.tw",
                                      "recursive_blur.tw",
                                      "heat.tw",
                                      "equalize.tw",
                                      "systolic/product.tw",
                                      "systolic/strided_conv.tw",
                                      "systolic/two_layers.tw",
                                      NULL};
  return list_data_files(examples_folder, ".tw", first);
}

GStrv tw_list_manual_pages(void) {
  static const char *const first[] = {"getting-started.md", "walkthrough.md",
                                      "editor.md",          "canvas.md",
                                      "gestures.md",        "cost.md",
                                      "memory.md",          "insight.md",
                                      "language.md",        "reductions.md",
                                      "recurrences.md",     "indices.md",
                                      "signatures.md",      "steps.md",
                                      "versions.md",        "intrinsics.md",
                                      "hardware.md",        "devices.md",
                                      "queues.md",          "targets.md",
                                      "tuning.md",          NULL};
  return list_data_files("doc/tilewright", ".md", first);
}

char *tw_find_examples_folder(void) {
  return tw_find_data_folder(examples_folder);
}

bool tw_is_example(const char *path) {
  g_autofree char *examples = tw_find_examples_folder();
  return g_str_has_prefix(path, examples) && G_IS_DIR_SEPARATOR(path[strlen(examples)]);
}
