#include "core/intrinsics/mismatch.h"

#define DETAIL_KIND "mismatch"

const char *tw_difference_name(TwDifference difference) {
  switch (difference) {
  case TW_DIFFERENCE_NEST: return _("nesting");
  case TW_DIFFERENCE_OPERATOR: return _("operator");
  case TW_DIFFERENCE_TYPE: return _("type");
  case TW_DIFFERENCE_OPERAND: return _("operand");
  case TW_DIFFERENCE_LOOPS: return _("loops");
  case TW_DIFFERENCE_LOOP_ORDER: return _("loop order");
  case TW_DIFFERENCE_INDEX: return _("index");
  case TW_DIFFERENCE_EXTENT: return _("extent");
  case TW_DIFFERENCE_ASSUMPTION: return _("assumption");
  case TW_DIFFERENCE_STRIDE: return _("stride");
  case TW_DIFFERENCE_UPDATE: return _("accumulation");
  case TW_DIFFERENCE_MEMORY: return _("memory");
  case TW_DIFFERENCE_ALIGNMENT: return _("alignment");
  }
  return NULL;
}

static int measure(const char *text) {
  int width = 0;
  for (; *text; text = g_utf8_next_char(text))
    width += g_unichar_iswide(g_utf8_get_char(text)) ? 2 : 1;
  return width;
}

static void append_row(GString *text, TwComparison row, const int widths[2], bool is_marked) {
  g_string_append_printf(text, "  %c %s%*s  %s%*s  | %s", is_marked ? '>' : ' ', row.aspect,
                         widths[0] - measure(row.aspect), "", row.region,
                         widths[1] - measure(row.region), "", row.intrinsic);
}

/* The rows as an indented table, with the marked one pointed out. No newline at its end. */
static char *format_table(const TwMismatch *mismatch) {
  TwComparison heading = {"", _("region"), mismatch->intrinsic};
  int widths[2] = {0, measure(heading.region)};
  for (int i = 0; i < mismatch->rows.count; i++) {
    widths[0] = MAX(widths[0], measure(mismatch->rows.at[i].aspect));
    widths[1] = MAX(widths[1], measure(mismatch->rows.at[i].region));
  }
  GString *text = g_string_new(NULL);
  append_row(text, heading, widths, false);
  for (int i = 0; i < mismatch->rows.count; i++)
    append_row(g_string_append_c(text, '\n'), mismatch->rows.at[i], widths, i == mismatch->marked);
  return g_string_free(text, FALSE);
}

bool tw_fail_mismatch(GError **error, const TwMismatch *mismatch, TwArena *arena) {
  if (!error)
    return false;
  g_autofree char *table = format_table(mismatch);
  tw_fail(error, TW_ERROR_REFUSED, NULL, _("%s does not fit: %s\n%s"), mismatch->intrinsic,
          mismatch->reason, table);
  tw_error_set_detail(error, DETAIL_KIND, mismatch, arena);
  return false;
}

const TwMismatch *tw_error_get_mismatch(const GError *error) {
  return tw_error_get_detail(error, DETAIL_KIND);
}
