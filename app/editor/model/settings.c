#include "app/editor/model/settings.h"

#include "core/base/path.h"

enum { MAX_RECENT_FILES = 8 };
static const char group[] = "editor";

static char *make_path(void) {
  return g_build_filename(g_get_user_config_dir(), "tilewright", "editor.ini", NULL);
}

static GKeyFile *load(void) {
  g_autofree char *path = make_path();
  GKeyFile *file = g_key_file_new();
  g_key_file_load_from_file(file, path, G_KEY_FILE_KEEP_COMMENTS, NULL);
  return file;
}

static void store(GKeyFile *file) {
  g_autofree char *path = make_path();
  g_autofree char *folder = g_path_get_dirname(path);
  g_mkdir_with_parents(folder, 0700);
  g_key_file_save_to_file(file, path, NULL);
}

GStrv tw_settings_get_list(const char *key) {
  g_autoptr(GKeyFile) file = load();
  GStrv values = g_key_file_get_string_list(file, group, key, NULL, NULL);
  return values ? values : g_new0(char *, 1);
}

void tw_settings_set_list(const char *key, const char *const *values) {
  g_autoptr(GKeyFile) file = load();
  g_key_file_set_string_list(file, group, key, values, g_strv_length((GStrv)values));
  store(file);
}

char *tw_settings_get(const char *key, const char *fallback) {
  g_autoptr(GKeyFile) file = load();
  char *value = g_key_file_get_string(file, group, key, NULL);
  return value ? value : g_strdup(fallback);
}

void tw_settings_set(const char *key, const char *value) {
  g_autoptr(GKeyFile) file = load();
  g_key_file_set_string(file, group, key, value);
  store(file);
}

/* They are kept as URIs, because a path need not be UTF-8. */
GStrv tw_settings_list_recent_files(void) {
  g_auto(GStrv) uris = tw_settings_get_list("recent");
  g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
  for (int i = 0; uris[i]; i++) {
    g_autofree char *path = g_filename_from_uri(uris[i], NULL, NULL);
    if (path && g_file_test(path, G_FILE_TEST_EXISTS))
      g_strv_builder_add(paths, path);
  }
  return g_strv_builder_end(paths);
}

void tw_settings_add_recent_file(const char *path) {
  g_autofree char *absolute = tw_path_resolve(NULL, path);
  g_autofree char *uri = g_filename_to_uri(absolute, NULL, NULL);
  g_auto(GStrv) old = tw_settings_get_list("recent");
  const char *uris[MAX_RECENT_FILES + 1] = {uri};
  for (int i = 0, count = 1; old[i] && count < MAX_RECENT_FILES; i++)
    if (g_strcmp0(old[i], uri) != 0)
      uris[count++] = old[i];
  tw_settings_set_list("recent", uris);
}
