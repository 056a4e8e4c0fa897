#include "codegen/emit/stmt.h"

#include "codegen/emit/crowding.h"
#include "codegen/emit/envelope.h"
#include "codegen/emit/helpers.h"
#include "codegen/emit/registers.h"
#include "codegen/emit/scalar.h"
#include "codegen/emit/stack.h"
#include "codegen/emit/tables.h"
#include "codegen/emit/vector.h"
#include "core/ir/domain.h"
#include "core/ir/walk.h"
#include "core/passes/backend/backend.h"

#include <inttypes.h>

enum { DEEPEST_BLOCK = 32 }; /* that only ends the life of a buffer; compilers limit nesting */

static void write_stmt(const TwBody *place, const TwStmt *stmt, bool is_last);

static int count_locals(const TwBody *place) {
  return (int)place->unit->names->locals->len;
}

static void drop_locals(const TwBody *place, int count) {
  TwUnit *unit = place->unit;
  for (int i = count; i < count_locals(place); i++)
    if (!((const TwName *)unit->names->locals->pdata[i])->is_read)
      unit->quiet |= TW_QUIET_UNUSED;
  tw_names_drop_to(unit->names, count);
}

/* What is between a pair of braces. */
static void write_scope(const TwBody *place, const TwStmt *stmt) {
  int locals = count_locals(place);
  write_stmt(place, stmt, true);
  drop_locals(place, locals);
}

static TwName *add_local(const TwBody *place, const TwStmt *stmt, const void *key, const char *name,
                         const char *type) {
  const char *owner = stmt->kind == TW_STMT_FOR ? stmt->origin.stage : NULL;
  tw_stack_count_value(place->unit, TW_INDEX, 1);
  if (stmt->kind == TW_STMT_FOR || stmt->kind == TW_STMT_ALLOC)
    return tw_unit_name_local(place->unit, key, name, owner, type);
  return tw_names_add_local(place->unit->names, key, name, owner, type);
}

static const char *name_loop(const TwBody *place, const TwStmt *stmt) {
  TwName *name = add_local(place, stmt, stmt->loop.var, stmt->loop.var->name, "int64_t ");
  name->is_read = true;
  return name->name;
}

static const char *spell_loop(const TwBody *place, const TwStmt *stmt, const char *name) {
  TwUnit *unit = place->unit;
  const char *begin = tw_c_scalar(unit, stmt->loop.begin).text;
  TwFragment test =
      tw_c_infix(unit, TW_OP_LT, tw_c_atom(unit, "%s", name), tw_c_scalar(unit, stmt->loop.end));
  return tw_arena_printf(unit->arena, "for (int64_t %s = %s; %s; %s++) {", name, begin, test.text,
                         name);
}

/* The processor mispredicts the end of a loop whose length is data. Unrolled, it has two such ends.
 */
static void keep_rolled(const TwBody *place, const TwStmt *stmt) {
  if (!(tw_uses_data_end(stmt->loop.begin) || tw_uses_data_end(stmt->loop.end)) ||
      tw_stmt_list(place->out->arena, stmt->body, TW_STMT_FOR).count > 0)
    return;
  tw_write_directive(place->out, "#ifdef __clang__");
  tw_write_directive(place->out, "#pragma nounroll");
  tw_write_directive(place->out, "#endif");
}

static void write_loop(const TwBody *place, const TwStmt *stmt) {
  int locals = count_locals(place);
  TwBody inner = *place;
  inner.crowded = tw_list_crowded_accumulators(place->unit, stmt);
  const char *heading = spell_loop(place, stmt, name_loop(place, stmt));
  keep_rolled(place, stmt);
  tw_write_open(place->out, "%s", heading);
  write_scope(&inner, stmt->body);
  tw_write_close(place->out);
  drop_locals(place, locals);
  tw_write_eviction(place->unit, place->out, inner.crowded);
}

/* A local as an argument of a worker, which gets its own thread's part of a private slot. */
static const char *spell_argument(TwUnit *unit, TwName *local) {
  local->is_read = true;
  if (!local->bytes_per_thread)
    return local->name;
  return tw_arena_printf(unit->arena, "%s + %s * %s()", local->name, local->bytes_per_thread,
                         tw_plain_helper(unit, "thread"));
}

/* Writes the loop's body as a function of the locals that it uses, and returns the call. */
static const char *write_worker(const TwBody *place, const TwStmt *stmt) {
  TwUnit *unit = place->unit;
  TwArena *arena = unit->arena;
  TwWriter lines = {.arena = arena, .depth = 1, .passage = place->out->passage};
  int clock = unit->names->uses.count;
  TwBody worker = *place;
  worker.out = &lines;
  write_scope(&worker, stmt->body);

  TwStrings params = {0};
  TwStrings args = {0};
  g_autoptr(GPtrArray) used = tw_names_list_used(unit->names, clock);
  for (guint i = 0; i < used->len; i++) {
    TwName *local = used->pdata[i];
    tw_append(arena, &params, tw_arena_printf(arena, "%s%s", local->type, local->name));
    tw_append(arena, &args, spell_argument(unit, local));
  }
  /* OpenMP calls it from a function of its own making. */
  tw_stack_count_call(unit, args.count);
  tw_stack_count_call(unit, args.count);
  const char *wanted = tw_arena_printf(arena, "%s_%s_task", unit->symbol, stmt->loop.var->name);
  const char *name = tw_names_add_global(unit->names, NULL, wanted)->name;
  TwWriter *out = &unit->functions;
  tw_write_gap(out);
  tw_write_open(out, "static %svoid %s(%s) {", tw_unit_target_prefix(unit), name,
                tw_join_params(arena, params));
  tw_write_guarded(unit, out, &lines);
  tw_write_close(out);
  return tw_arena_printf(arena, "%s(%s);", name, tw_join(arena, args, ", "));
}

static void write_parallel_loop(const TwBody *place, const TwStmt *stmt) {
  TwWriter *out = place->out;
  const char *threads = place->threads;
  int locals = count_locals(place);
  const char *heading = spell_loop(place, stmt, name_loop(place, stmt));
  const char *call = write_worker(place, stmt);
  tw_write_directive(out, "#ifdef _OPENMP");
  tw_write_directive(
      out, threads
               ? tw_arena_printf(out->arena, "#pragma omp parallel for num_threads(%s)", threads)
               : "#pragma omp parallel for");
  tw_write_directive(out, "#endif");
  tw_write_open(out, "%s", heading);
  tw_write(out, "%s", call);
  tw_write_close(out);
  drop_locals(place, locals);
}

static void enter_passage(const TwBody *place, const TwStmt *stmt, bool is_else) {
  TwPassage passage = {stmt, place->out->passage, is_else};
  place->out->passage = tw_clone(place->passages, TwPassage, &passage);
}

static void write_branch(const TwBody *place, const TwStmt *stmt) {
  TwWriter *out = place->out;
  const TwPassage *first = out->passage;
  for (const char *start = ""; stmt; start = "} else ") {
    bool is_test = stmt->kind == TW_STMT_IF;
    out->depth -= *start != 0;
    if (is_test)
      tw_write_open(out, "%sif (%s) {", start, tw_c_scalar(place->unit, stmt->branch.test).text);
    else
      tw_write_open(out, "%s{", start);
    write_scope(place, is_test ? stmt->body : stmt);
    stmt = is_test ? stmt->branch.otherwise : NULL;
    if (stmt)
      enter_passage(place, stmt, true);
  }
  out->passage = first;
  tw_write_close(out);
}

static void declare_value(const TwBody *place, const TwStmt *stmt, const TwVar *var,
                          const TwExpr *value) {
  TwUnit *unit = place->unit;
  const char *type = tw_arena_printf(unit->arena, "%s ", tw_c_value_type(unit, value));
  const char *text = tw_c_value(unit, value).text;
  if (value->op == TW_OP_LOAD && value->type != TW_BOOL &&
      tw_has_helper(unit, "hold", value->type, value->lanes))
    text = tw_arena_printf(unit->arena, "%s(%s)",
                           tw_helper(unit, "hold", value->type, value->lanes), text);
  TwName *name = add_local(place, stmt, var, var->name, type);
  tw_stack_count_value(unit, value->type == TW_BOOL ? TW_I64 : value->type, value->lanes);
  if (value->type == TW_BOOL && value->lanes > 1)
    name->mask_bytes = tw_mask_bytes(unit, value);
  tw_write(place->out, "%s%s = %s;", type, name->name, text);
}

/* Whether the first statement stores to the buffer. */
static bool starts_by_storing(const TwStmt *alloc) {
  const TwStmt *first = alloc->body;
  if (first->kind == TW_STMT_BLOCK && first->block.count > 0)
    first = first->block.at[0];
  return first->kind == TW_STMT_STORE && first->store.buffer == alloc->alloc.buffer;
}

static void declare_buffer(const TwBody *place, const TwStmt *stmt) {
  TwUnit *unit = place->unit;
  const TwTensor *buffer = stmt->alloc.buffer;
  g_assert(stmt->alloc.storage != TW_STORAGE_UNPLANNED);
  const char *type = tw_unit_type(unit, buffer->type, 1);
  TwName *name = add_local(place, stmt, buffer, buffer->name,
                           tw_arena_printf(unit->arena, "%s *restrict ", type));
  if (stmt->alloc.storage == TW_STORAGE_WORKSPACE) {
    const TwSlot *slot = place->scratch->slots.at[stmt->alloc.slot];
    tw_write(place->out, "%s *%s = (%s *)%s;", type, name->name, type,
             tw_c_buffer_start(unit, slot, stmt));
    return;
  }
  int64_t length = tw_array_length(buffer);
  int lanes = GPOINTER_TO_INT(g_hash_table_lookup(place->registers, stmt));
  int align = tw_buffer_get_align(buffer);
  if (lanes) {
    name->lanes = lanes;
    length = (length + lanes - 1) / lanes;
    name->is_variable = length == 1;
    type = tw_unit_type(unit, buffer->type, lanes);
    name->type = tw_arena_printf(unit->arena, "%s %s", type, name->is_variable ? "" : "*");
  } else if (length * tw_type_size(buffer->type) >= unit->target->vector_bytes) {
    align = MAX(align, unit->target->vector_bytes);
  }
  int element_bytes = MAX(lanes, 1) * tw_type_size(buffer->type);
  tw_stack_count_array(unit, length * element_bytes, MAX(align, element_bytes));
  if (!name->is_variable)
    unit->quiet |= TW_QUIET_FLOW;
  if (name->is_variable && starts_by_storing(stmt))
    name->pending_type = type;
  else if (name->is_variable)
    tw_write(place->out, "%s %s = %s;", type, name->name, lanes > 1 ? "{0}" : "0");
  else if (lanes || align <= tw_type_size(buffer->type))
    tw_write(place->out, "%s %s[%" PRId64 "];", type, name->name, length);
  else
    tw_write(place->out, "_Alignas(%d) %s %s[%" PRId64 "];", align, type, name->name, length);
}

/* Whether `place = value` can be written with `+=` or its like. */
static bool is_update(const TwStmt *stmt, const TwExpr *value) {
  TwType type = value->type;
  if (value->op != TW_OP_ADD && !(value->op == TW_OP_MUL && tw_type_is_float(type)))
    return false;
  const TwExpr *old = value->args.at[0];
  return !tw_type_is_signed(type) && old->op == TW_OP_LOAD && old->tensor == stmt->store.buffer &&
         tw_expr_equal(old->args.at[0], stmt->store.indices.at[0]);
}

static void write_scatter(const TwBody *place, const TwStmt *stmt, const TwExpr *value) {
  TwUnit *unit = place->unit;
  int locals = count_locals(place);
  TwVar *var = tw_new(unit->arena, TwVar);
  *var = (TwVar){"lanes", value->type, .lanes = value->lanes};
  tw_write_open(place->out, "{");
  declare_value(place, stmt, var, value);
  for (int i = 0; i < value->lanes; i++) {
    const TwExpr *offset = tw_take_lane(unit, stmt->store.indices.at[0], i);
    const char *element = tw_c_element(unit, stmt->store.buffer, offset, false).text;
    tw_write(place->out, "%s = %s[%d];", element, tw_names_read(unit->names, var), i);
  }
  tw_write_close(place->out);
  drop_locals(place, locals);
}

static void write_store(const TwBody *place, const TwStmt *stmt) {
  TwUnit *unit = place->unit;
  g_assert(stmt->store.indices.count == 1); /* buffers are flat */
  const TwExpr *offset = stmt->store.indices.at[0];
  const TwExpr *value = stmt->store.value;
  bool is_vector = value->lanes > 1;
  if (is_vector && value->type == TW_BOOL)
    value = tw_cast(unit->arena, TW_I8, value);
  if (is_vector && !tw_is_dense(offset)) {
    write_scatter(place, stmt, value);
    return;
  }
  const char *element =
      (is_vector ? tw_c_vector_at : tw_c_element)(unit, stmt->store.buffer, offset, false).text;
  TwName *name = tw_name_tensor(unit, stmt->store.buffer);
  const char *crowded_sum = tw_c_crowded_sum(unit, place->crowded, value);
  if (name->pending_type)
    tw_write(place->out, "%s %s = %s;", g_steal_pointer(&name->pending_type), element,
             tw_c_value(unit, value).text);
  else if (crowded_sum)
    tw_write(place->out, "%s = %s;", element, crowded_sum);
  else if (is_update(stmt, value))
    tw_write(place->out, "%s %s= %s;", element, tw_op_name(value->op),
             tw_c_operand(unit, value->args.at[1]).text);
  else
    tw_write(place->out, "%s = %s;", element, tw_c_value(unit, value).text);
}

static void write_prefetch(const TwBody *place, const TwStmt *stmt) {
  TwUnit *unit = place->unit;
  const TwTensor *buffer = stmt->store.buffer;
  if (unit->target->vector_bytes == 0)
    return;
  const char *base = tw_c_address(unit, buffer, tw_int(unit->arena, 0)).text;
  const TwExpr *bytes =
      tw_scale(unit->arena, stmt->store.indices.at[0], tw_type_size(buffer->type));
  const char *offset = tw_c_scalar(unit, bytes).text;
  tw_write(place->out, "%s(%s, %s);", tw_plain_helper(unit, "prefetch"), base, offset);
}

static void write_alloc(const TwBody *place, const TwStmt *stmt, bool is_last) {
  if (is_last || place->out->depth > DEEPEST_BLOCK) {
    declare_buffer(place, stmt);
    write_stmt(place, stmt->body, is_last);
    return;
  }
  tw_write_open(place->out, "{");
  write_scope(place, stmt);
  tw_write_close(place->out);
}

/* `is_last` if nothing follows it before a closing brace. */
static void write_stmt(const TwBody *place, const TwStmt *stmt, bool is_last) {
  TwUnit *unit = place->unit;
  if (!stmt)
    return;
  const TwPassage *outer = place->out->passage;
  enter_passage(place, stmt, false);
  switch (stmt->kind) {
  case TW_STMT_BLOCK:
    for (int i = 0; i < stmt->block.count; i++)
      write_stmt(place, stmt->block.at[i], is_last && i == stmt->block.count - 1);
    break;
  case TW_STMT_FOR:
    (stmt->loop.mark == TW_LOOP_PARALLEL ? write_parallel_loop : write_loop)(place, stmt);
    break;
  case TW_STMT_IF: write_branch(place, stmt); break;
  case TW_STMT_LET:
    unit->has_data_ends |= stmt->let.var->is_data_end;
    declare_value(place, stmt, stmt->let.var, stmt->let.value);
    write_stmt(place, stmt->body, is_last);
    break;
  case TW_STMT_ALLOC: write_alloc(place, stmt, is_last); break;
  case TW_STMT_SETUP: tw_write_setup(unit, place->out, place->states, stmt); break;
  case TW_STMT_WAIT: tw_write_wait(unit, place->out, place->queues, stmt); break;
  case TW_STMT_STORE: write_store(place, stmt); break;
  case TW_STMT_CALL: tw_write_call(unit, place->out, place->queues, &stmt->call); break;
  case TW_STMT_PREFETCH: write_prefetch(place, stmt); break;
  case TW_STMT_EVAL: tw_write(place->out, "%s;", tw_c_scalar(unit, stmt->eval).text); break;
  }
  place->out->passage = outer;
}

void tw_write_body(TwBody body, const TwStmt *stmt) {
  g_autoptr(GHashTable) registers = body.registers = tw_find_register_buffers(stmt);
  int depth = body.out->depth;
  body.queues = tw_declare_queues(body.unit, body.out, stmt);
  body.states = tw_declare_states(body.unit, body.out, stmt);
  write_scope(&body, stmt);
  g_assert(body.out->depth == depth);
}
