/* The user's preferences, in one key file. Each call reads it afresh, since several editors may be
 * running. A file that cannot be read or written only means that they are not remembered. */
#pragma once

#include <glib.h>

/* Never NULL. */
GStrv tw_settings_get_list(const char *key);
void tw_settings_set_list(const char *key, const char *const *values);
char *tw_settings_get(const char *key, const char *fallback);
void tw_settings_set(const char *key, const char *value);

/* Those that still exist, the latest first. */
GStrv tw_settings_list_recent_files(void);
void tw_settings_add_recent_file(const char *path);
