/* NumPy's `.npy` files: versions 1 to 3, either byte order, C or Fortran order. */
#pragma once

#include "core/interpreter/array.h"

TwArray *tw_npy_load(const char *path, GError **error);
/* `name` is for messages. */
TwArray *tw_npy_parse(const void *bytes, size_t length, const char *name, GError **error);
/* Replaces the file atomically. */
bool tw_npy_save(const TwArray *array, const char *path, GError **error);
