#include "codegen/emit/states.h"

#include "codegen/emit/foreign.h"
#include "codegen/emit/scalar.h"
#include "codegen/emit/stack.h"
#include "core/device/needs.h"
#include "core/ir/walk.h"

static bool share_state(const TwStmt *a, const TwStmt *b) {
  return g_str_equal(a->setup.text->state, b->setup.text->state);
}

static const TwStateRecord *find_record(TwStateRecords records, const TwStmt *setup) {
  for (int i = 0; i < records.count; i++)
    if (share_state(records.at[i].setups.at[0], setup))
      return &records.at[i];
  return NULL;
}

static bool is_in_loop(const TwStmt *stmt, const TwStmt *setup, bool is_inside) {
  if (!stmt || stmt == setup)
    return stmt && is_inside;
  for (int i = 0; stmt->kind == TW_STMT_BLOCK && i < stmt->block.count; i++)
    if (is_in_loop(stmt->block.at[i], setup, is_inside))
      return true;
  return is_in_loop(stmt->body, setup, is_inside || stmt->kind == TW_STMT_FOR) ||
         (stmt->kind == TW_STMT_IF && is_in_loop(stmt->branch.otherwise, setup, is_inside));
}

TwStateRecords tw_declare_states(TwUnit *unit, TwWriter *out, const TwStmt *body) {
  TwArena *arena = unit->arena;
  TwStateRecords records = {0};
  TwStmts all = tw_stmt_list(arena, body, TW_STMT_SETUP);
  for (int i = 0; i < all.count; i++) {
    if (find_record(records, all.at[i]))
      continue;
    TwStateRecord record = {0};
    int length = 1;
    for (int j = i; j < all.count; j++) {
      if (!share_state(all.at[i], all.at[j]))
        continue;
      tw_append(arena, &record.setups, all.at[j]);
      length = MAX(length, 1 + all.at[j]->setup.text->values.count);
    }
    if (record.setups.count == 1 && !is_in_loop(body, all.at[i], false))
      continue;
    const char *wanted = tw_arena_printf(arena, "%s_state", all.at[i]->setup.text->state);
    record.name = tw_unit_name_local(unit, NULL, wanted, NULL, NULL)->name;
    tw_stack_count_array(unit, length * (int)sizeof(int64_t), sizeof(int64_t));
    tw_write(out, "int64_t %s[%d] = {0};", record.name, length);
    tw_append(arena, &records, record);
  }
  return records;
}

static bool have_same_types(TwExprs a, TwExprs b) {
  for (int i = 0; i < a.count && i < b.count; i++)
    if (a.at[i]->type != b.at[i]->type ||
        (a.at[i]->op == TW_OP_ADDRESS) != (b.at[i]->op == TW_OP_ADDRESS))
      return false;
  return a.count == b.count;
}

/* Floats are compared by their bits, since 0 equals -0, and a NaN not even itself. */
static TwFragment spell_bits(TwUnit *unit, const TwExpr *value) {
  TwArena *arena = unit->arena;
  if (value->op == TW_OP_ADDRESS)
    return tw_c_prefix(unit, "(int64_t)(intptr_t)", tw_c_scalar(unit, value));
  if (tw_type_is_float(value->type)) {
    int size = tw_type_size(value->type);
    value = tw_bitcast(arena,
                       size == 8   ? TW_I64
                       : size == 4 ? TW_I32
                       : size == 2 ? TW_I16
                                   : TW_I8,
                       value);
  }
  return tw_c_scalar(unit, value->type == TW_INDEX ? value : tw_cast(arena, TW_I64, value));
}

static void write_setup_call(TwUnit *unit, TwWriter *out, const TwStmt *setup) {
  tw_write(out, "%s;", tw_c_setup_call(unit, setup));
  if (unit->is_traced)
    tw_write(out, "tw_trace_stall(0);");
}

void tw_write_setup(TwUnit *unit, TwWriter *out, TwStateRecords records, const TwStmt *setup) {
  TwArena *arena = unit->arena;
  const TwStateRecord *record = find_record(records, setup);
  if (!record) {
    write_setup_call(unit, out, setup);
    return;
  }
  TwExprs values = tw_setup_list_values(arena, setup);
  int first = 0;
  while (!have_same_types(tw_setup_list_values(arena, record->setups.at[first]), values))
    first++;
  TwStrings tests = {0}, stores = {0};
  for (int i = 0; i <= values.count; i++) {
    TwFragment element = tw_c_atom(unit, "%s[%d]", record->name, i);
    TwFragment bits = spell_bits(unit, i == 0 ? tw_int(arena, first + 1) : values.at[i - 1]);
    tw_append(arena, &tests, tw_c_infix(unit, TW_OP_NE, element, bits).text);
    tw_append(arena, &stores, tw_arena_printf(arena, "%s = %s;", element.text, bits.text));
  }
  tw_write_open(out, "if (%s) {", tw_join(arena, tests, " || "));
  for (int i = 0; i < stores.count; i++)
    tw_write(out, "%s", stores.at[i]);
  write_setup_call(unit, out, setup);
  tw_write_close(out);
}
