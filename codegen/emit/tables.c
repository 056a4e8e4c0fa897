#include "codegen/emit/tables.h"

#include <inttypes.h>
#include <string.h>

enum { ROW_COLUMNS = 96 };

static int64_t count_elements(const TwTensor *tensor) {
  int64_t count = 1;
  for (int i = 0; i < tensor->shape.count; i++) {
    int64_t extent = 0;
    bool is_constant = tw_expr_evaluate(tensor->shape.at[i], (TwBindings){0}, &extent);
    g_assert(is_constant);
    count *= extent;
  }
  return count;
}

int64_t tw_array_length(const TwTensor *tensor) {
  return MAX(count_elements(tensor), 1);
}

void tw_write_table(TwUnit *unit, const char *qualifiers, const char *name, const TwTensor *table) {
  TwWriter *out = &unit->tables;
  int64_t count = count_elements(table);
  unit->has_double_tables |= table->type == TW_F64;
  tw_write_gap(out);
  tw_write_open(out, "%s %s %s[%" PRId64 "] = {", qualifiers, tw_unit_type(unit, table->type, 1),
                name, tw_array_length(table));
  g_autoptr(GString) row = g_string_new(count ? "" : "0");
  for (int64_t i = 0; i < count; i++) {
    TwValue value = tw_value_load(table->type, table->data, i);
    tw_unit_include(unit, tw_c_literal_header(table->type, value));
    g_autofree char *item = tw_c_spell_literal(table->type, value, TW_LITERAL_OPERAND);
    if (row->len + strlen(item) >= ROW_COLUMNS) {
      tw_write(out, "%s", row->str);
      g_string_truncate(row, 0);
    }
    g_string_append_printf(row, "%s%s,", row->len ? " " : "", item);
  }
  tw_write(out, "%s", row->str);
  out->depth--;
  tw_write(out, "};");
}

TwName *tw_name_tensor(TwUnit *unit, const TwTensor *tensor) {
  TwName *name = tw_names_find(unit->names, tensor);
  if (name)
    return name;
  g_assert(tensor->kind == TW_TENSOR_CONSTANT); /* any other is a parameter or was allocated */
  name = tw_unit_name_static(unit, tensor, tensor->name);
  tw_write_table(unit, "static const", name->name, tensor);
  return name;
}
