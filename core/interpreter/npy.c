#include "core/interpreter/npy.h"

#include "core/base/file.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#define MAGIC "\x93NUMPY"
#define OUR_ORDER (G_BYTE_ORDER == G_LITTLE_ENDIAN ? '<' : '>')

enum { MAGIC_LENGTH = 6, MAX_HEADER_BYTES = 65535, HEADER_ALIGNMENT = 64 };

typedef struct {
  TwArray layout; /* without data */
  bool is_swapped;
  bool is_fortran;
} NpyHeader;

typedef struct {
  FILE *file;
  uint64_t unread; /* bytes; for a pipe, as many as can be */
  const char *name;
  GError **error;
} NpyReader;

static bool refuse_damaged(const NpyReader *reader) {
  return tw_fail(reader->error, TW_ERROR_INPUT, NULL, _("%s has a damaged .npy header."),
                 reader->name);
}

static bool refuse_short(const NpyReader *reader) {
  return tw_fail(reader->error, TW_ERROR_INPUT, NULL,
                 _("%s is cut short: it holds less than its header promises."), reader->name);
}

static bool read_bytes(NpyReader *reader, void *bytes, size_t length) {
  reader->unread -= MIN(length, reader->unread);
  return fread(bytes, 1, length, reader->file) == length;
}

/* The header is a Python dictionary. Returns what follows `'key':`, or NULL. */
static const char *find_entry(const char *header, const char *key) {
  const char *at = strstr(header, key);
  if (!at)
    return NULL;
  at += strlen(key);
  return at + strspn(at, "'\": \t\n");
}

static bool parse_type(const NpyReader *reader, const char *text, NpyHeader *header) {
  g_autofree char *written = g_utf8_make_valid(text, (gssize)MIN(strcspn(text, "'\""), 16));
  const char *code = *written && strchr("<>|=", *written) ? written + 1 : written;
  header->is_swapped = (*written == '<' || *written == '>') && *written != OUR_ORDER;
  for (int type = 0; type < TW_TYPE_COUNT; type++) {
    header->layout.type = type;
    if (type != TW_INDEX && g_str_equal(code, tw_types[type].npy_code))
      return true;
  }
  const char *kind = *text == '['   ? _("records")
                     : *code == 'O' ? _("Python objects")
                     : *code == 'c' ? _("complex numbers")
                                    : written;
  return tw_fail(reader->error, TW_ERROR_INPUT, NULL,
                 _("%s holds %s, which is no type of a kernel. Convert it in NumPy, as with "
                   "astype('float32')."),
                 reader->name, kind);
}

static bool parse_shape(const NpyReader *reader, const char *text, TwArray *layout) {
  if (*text++ != '(')
    return refuse_damaged(reader);
  /* Python 2 wrote an L after long integers. */
  for (text += strspn(text, " "); *text != ')'; text += strspn(text, "L, \t\n")) {
    if (layout->rank == TW_MAX_RANK)
      return tw_fail(reader->error, TW_ERROR_LIMIT, NULL,
                     _("%s has more than the limit of %d axes."), reader->name, TW_MAX_RANK);
    char *end;
    uint64_t length = g_ascii_strtoull(text, &end, 10);
    if (!g_ascii_isdigit(*text) || length > INT64_MAX)
      return refuse_damaged(reader);
    layout->shape[layout->rank++] = (int64_t)length;
    text = end;
  }
  return true;
}

static bool read_header(NpyReader *reader, NpyHeader *header) {
  uint8_t start[MAGIC_LENGTH + 2] = {0};
  if (!read_bytes(reader, start, sizeof start) || memcmp(start, MAGIC, MAGIC_LENGTH) != 0)
    return tw_fail(reader->error, TW_ERROR_INPUT, NULL,
                   start[0] == 'P' && start[1] == 'K'
                       ? _("%s is a .npz archive. Write each array with numpy.save instead.")
                       : _("%s is not a .npy file. Write it with numpy.save."),
                   reader->name);
  int version = start[MAGIC_LENGTH];
  if (version < 1 || version > 3)
    return tw_fail(reader->error, TW_ERROR_INPUT, NULL,
                   _("%s has version %d of the .npy format; versions 1 to 3 can be read."),
                   reader->name, version);
  uint32_t length = 0;
  if (!read_bytes(reader, &length, version == 1 ? 2 : 4))
    return refuse_short(reader);
  length = GUINT32_FROM_LE(length);
  if (length > MAX_HEADER_BYTES)
    return tw_fail(reader->error, TW_ERROR_LIMIT, NULL,
                   _("the header of %s is longer than the limit of %d bytes."), reader->name,
                   MAX_HEADER_BYTES);
  g_autofree char *text = g_malloc0(length + 1);
  if (!read_bytes(reader, text, length))
    return refuse_short(reader);
  const char *type = find_entry(text, "descr"), *shape = find_entry(text, "shape");
  const char *order = find_entry(text, "fortran_order");
  header->is_fortran = order && g_str_has_prefix(order, "True");
  if (!type || !shape || !order || !(header->is_fortran || g_str_has_prefix(order, "False")))
    return refuse_damaged(reader);
  return parse_type(reader, type, header) && parse_shape(reader, shape, &header->layout);
}

static void swap_bytes(TwArray *array) {
  int size = tw_type_size(array->type);
  for (int64_t i = 0; i < array->count; i++) {
    uint8_t *element = (uint8_t *)array->data + i * size;
    for (int a = 0, b = size - 1; a < b; a++, b--) {
      uint8_t first = element[a];
      element[a] = element[b];
      element[b] = first;
    }
  }
}

static TwArray *convert_from_fortran(const TwArray *array, GError **error) {
  TwArray *rows = tw_array_new(array->type, array->rank, array->shape, error);
  int size = tw_type_size(array->type);
  for (int64_t from = 0; rows && from < array->count; from++) {
    int64_t to = 0, rest = from;
    for (int i = 0; i < array->rank; i++) {
      to = to * array->shape[i] + rest % array->shape[i];
      rest /= array->shape[i];
    }
    memcpy((char *)rows->data + to * size, (const char *)array->data + from * size, size);
  }
  return rows;
}

static TwArray *read_array(NpyReader *reader) {
  NpyHeader header = {0};
  if (!read_header(reader, &header))
    return NULL;
  const TwArray *layout = &header.layout;
  double promised = tw_type_size(layout->type);
  for (int i = 0; i < layout->rank; i++)
    promised *= (double)layout->shape[i];
  if (promised > (double)reader->unread) {
    refuse_short(reader);
    return NULL;
  }
  g_autoptr(TwArray) array = tw_array_new(layout->type, layout->rank, layout->shape, reader->error);
  if (!array ||
      !(read_bytes(reader, array->data, tw_array_count_bytes(array)) || refuse_short(reader)))
    return NULL;
  if (header.is_swapped)
    swap_bytes(array);
  /* In C, a bool must be 0 or 1. */
  for (int64_t i = 0; array->type == TW_BOOL && i < array->count; i++)
    tw_value_store(TW_BOOL, array->data, i, tw_value_load(TW_BOOL, array->data, i));
  return header.is_fortran ? convert_from_fortran(array, reader->error) : g_steal_pointer(&array);
}

static TwArray *read_and_close(NpyReader reader) {
  if (!reader.file) {
    tw_fail(reader.error, TW_ERROR_INPUT, NULL, _("cannot read %s: %s."), reader.name,
            g_strerror(errno));
    return NULL;
  }
  TwArray *array = read_array(&reader);
  fclose(reader.file);
  return array;
}

TwArray *tw_npy_load(const char *path, GError **error) {
  g_autofree char *name = g_filename_display_name(path);
  struct stat status;
  bool has_size = stat(path, &status) == 0 && S_ISREG(status.st_mode);
  TwArray *array = read_and_close((NpyReader){
      fopen(path, "rbe"), has_size ? (uint64_t)status.st_size : UINT64_MAX, name, error});
  if (array)
    array->file = g_steal_pointer(&name);
  return array;
}

TwArray *tw_npy_parse(const void *bytes, size_t length, const char *name, GError **error) {
  return read_and_close((NpyReader){fmemopen((void *)bytes, length, "rb"), length, name, error});
}

bool tw_npy_save(const TwArray *array, const char *path, GError **error) {
  g_autoptr(GString) file = g_string_new_len(MAGIC "\1\0\0\0", MAGIC_LENGTH + 4);
  size_t start = file->len;
  g_string_append_printf(file, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                         tw_type_size(array->type) == 1 ? '|' : OUR_ORDER,
                         tw_types[array->type].npy_code);
  for (int i = 0; i < array->rank; i++)
    g_string_append_printf(file, "%s%" G_GINT64_FORMAT, i ? ", " : "", array->shape[i]);
  g_string_append(file, array->rank == 1 ? ",), }" : "), }");
  while ((file->len + 1) % HEADER_ALIGNMENT)
    g_string_append_c(file, ' ');
  g_string_append_c(file, '\n');
  uint16_t length = GUINT16_TO_LE(file->len - start);
  memcpy(file->str + start - sizeof length, &length, sizeof length);
  size_t total = file->len + tw_array_count_bytes(array);
  g_autofree char *bytes = g_try_malloc(total);
  if (!bytes)
    return tw_fail(error, TW_ERROR_LIMIT, NULL, _("cannot write %s: %s."), path,
                   g_strerror(ENOMEM));
  memcpy(bytes, file->str, file->len);
  memcpy(bytes + file->len, array->data, total - file->len);
  return tw_file_replace(path, bytes, total, error);
}
