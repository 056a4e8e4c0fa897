/* Compiled files by a digest of what made them, shared by all of the user's processes.
 * It only saves time: nothing fails because it is full, damaged or out of reach. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Beyond either, the files that were used least recently go. */
enum { TW_CACHE_MAX_BYTES = 128 << 20, TW_CACHE_MAX_FILES = 1000 };

/* Of an entry; with NULL, of the folder. */
char *tw_cache_get_path(const char *key);
/* Copies the file kept under `key` to `path`, if there is one and it is whole. */
bool tw_cache_fetch(const char *key, const char *path);
/* Keeps the file at `path`, if it can. */
void tw_cache_store(const char *key, const char *path);
