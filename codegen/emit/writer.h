/* Lines of C, each with its passage. */
#pragma once

#include "codegen/emit/passage.h"

typedef struct {
  const char *text;         /* indented, without its end */
  const TwPassage *passage; /* or NULL */
} TwLine;

typedef struct {
  TwArena *arena;
  TW_LIST(TwLine) lines;
  int depth;
  const TwPassage *passage; /* of the lines to come */
} TwWriter;

/* A line of code, broken at spaces if it is long. It holds no comment and no string with a space.
 */
void tw_write(TwWriter *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Like tw_write; the lines that follow are indented until tw_write_close. */
#define tw_write_open(out, ...) (tw_write(out, __VA_ARGS__), (out)->depth++)
void tw_write_close(TwWriter *out);
/* One empty line, unless the last is empty or opens a block. */
void tw_write_gap(TwWriter *out);
/* Lines as they are, but for their common indentation and empty lines around them. */
void tw_write_verbatim(TwWriter *out, const char *text);
/* A line for the preprocessor, which is not indented. */
void tw_write_directive(TwWriter *out, const char *text);
/* The same, continued on further lines if it is long. */
void tw_write_long_directive(TwWriter *out, const char *text);
/* A comment of any text, whose line breaks are kept. */
void tw_write_comment(TwWriter *out, const char *text);
void tw_write_all(TwWriter *out, const TwWriter *other);
/* tw_write_all and tw_write_verbatim, after a gap. */
void tw_write_part(TwWriter *out, const TwWriter *part);
void tw_write_paragraph(TwWriter *out, const char *text);
/* Includes <stdint.h> and these, in order of name. */
void tw_write_includes(TwWriter *out, TwStrings headers);

const char *tw_writer_get_text(const TwWriter *out, TwArena *arena);
const char *tw_join(TwArena *arena, TwStrings items, const char *separator);
/* "void" for none. */
const char *tw_join_params(TwArena *arena, TwStrings params);
