#include "codegen/emit/foreign.h"

#include "codegen/emit/envelope.h"
#include "codegen/emit/helpers.h"
#include "codegen/emit/reserved.h"
#include "codegen/emit/scalar.h"
#include "codegen/emit/stack.h"
#include "codegen/emit/target-text.h"
#include "codegen/emit/user-text.h"
#include "core/ir/attributes.h"
#include "core/ir/walk.h"

/* The address of the field also tells this text from all others. */
static const char *const *find_text(const TwCall *call) {
  const TwImpl *impl = call->impl;
  g_assert(impl); /* no call is abstract by now */
  switch (call->mode) {
  case TW_CALL_BODY: return &impl->body;
  case TW_CALL_UPDATE: return &impl->update;
  case TW_CALL_INIT: return &impl->init;
  }
  g_assert_not_reached();
}

static void collect_links(TwUnit *unit, const TwImpl *impl) {
  for (int i = 0; i < impl->links.count; i++)
    tw_strings_add_once(unit->arena, &unit->links, impl->links.at[i]);
}

/* For a text that is not a call's, since a pass may have removed the calls. */
static void collect_from_impl(TwUnit *unit, const TwImpl *impl, const char *text) {
  tw_add_user_prelude(unit, impl->prelude);
  tw_add_user_text(unit, text);
  collect_links(unit, impl);
}

/* Before any other text, since the preludes of impls and memories may need those of targets. */
static void prepare_texts(TwUnit *unit, const TwFunc *func) {
  tw_add_target_text(unit, func, unit->target->name);
  TwStmts calls = tw_stmt_list(unit->arena, func->body, TW_STMT_CALL);
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  for (int i = 0; i < calls.count; i++) {
    const TwImpl *impl = calls.at[i]->call.impl;
    if (calls.at[i]->call.intrinsic->is_builtin || !g_hash_table_add(seen, (TwImpl *)impl))
      continue;
    tw_add_target_text(unit, func, impl->target);
    TwStrings texts = tw_impl_list_texts(unit->arena, impl);
    for (int j = 0; j < texts.count; j++)
      tw_includes_add_text(unit->includes, texts.at[j], impl->where.file);
  }
}

static bool collect_from_stmt(const TwStmt *stmt, void *data) {
  TwUnit *unit = data;
  if (stmt->kind == TW_STMT_ALLOC && stmt->alloc.buffer->memory) {
    const TwMemory *memory = stmt->alloc.buffer->memory;
    const char *texts[] = {memory->prelude, memory->alloc, memory->free};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
      tw_includes_add_text(unit->includes, texts[i], memory->where.file);
    tw_add_user_prelude(unit, memory->prelude);
    tw_add_user_text(unit, memory->alloc);
    tw_add_user_text(unit, memory->free);
  }
  if (stmt->kind == TW_STMT_SETUP)
    collect_from_impl(unit, stmt->setup.impl, stmt->setup.text->text);
  if (stmt->kind == TW_STMT_WAIT)
    collect_from_impl(unit, stmt->wait.impl, stmt->wait.impl->queue->text);
  if (stmt->kind != TW_STMT_CALL)
    return true;
  tw_add_intrinsic_text(unit, &stmt->call, *find_text(&stmt->call));
  collect_links(unit, stmt->call.impl);
  return false;
}

static bool claim_callee(const TwExpr *expr, void *data) {
  TwUnit *unit = data;
  if (expr->op == TW_OP_EXTERN)
    tw_names_claim(unit->names, expr->callee);
  return true;
}

void tw_collect_foreign_text(TwUnit *unit, const TwFunc *func) {
  prepare_texts(unit, func);
  tw_add_user_prelude(unit, tw_func_get_attr(func, "c.prelude"));
  if (tw_func_get_attr(func, "c.traced")) {
    unit->is_traced = true;
    tw_write(&unit->user_code, "void tw_trace_stall(int64_t);");
  }
  unit->is_unfused |= tw_func_get_attr(func, "c.unfused") != NULL;
  tw_strings_add_once(unit->arena, &unit->links, tw_func_get_attr(func, "c.link"));
  tw_stmt_visit(func->body, &(TwVisitor){.enter_stmt = collect_from_stmt, .data = unit});
  tw_stmt_visit(func->body, &(TwVisitor){.enter_expr = claim_callee, .data = unit});
}

static void write_prototype(TwUnit *unit, const TwExpr *call, bool has_result) {
  TwStrings types = {0};
  for (int i = 0; i < call->args.count; i++) {
    const TwExpr *arg = call->args.at[i];
    const char *type = tw_unit_type(unit, arg->type, 1);
    /* A call inside an expression is pure, so it only reads. */
    if (arg->op == TW_OP_ADDRESS)
      type = tw_arena_printf(unit->arena, "%s%s *",
                             has_result || tw_tensor_is_given(arg->tensor) ? "const " : "", type);
    tw_append(unit->arena, &types, type);
  }
  tw_write(&unit->user_code, "%s %s(%s);", has_result ? tw_unit_type(unit, call->type, 1) : "void",
           call->callee, tw_join_params(unit->arena, types));
}

static void declare(TwUnit *unit, const TwExpr *call, bool has_result) {
  const char *name = call->callee;
  if (!tw_unit_should_define(unit, name) || g_str_has_prefix(name, "__builtin_"))
    return;
  for (int i = 0; i < unit->preludes.count; i++)
    if (tw_c_text_mentions(unit->preludes.at[i], name))
      return;
  if (tw_c_name_is_math(name)) {
    tw_unit_include(unit, "math.h");
  } else if (tw_c_name_is_common(name)) {
    tw_unit_include(unit, "stdio.h");
    tw_unit_include(unit, "stdlib.h");
    tw_unit_include(unit, "string.h");
  } else {
    write_prototype(unit, call, has_result);
  }
}

static bool declare_in_stmt(const TwStmt *stmt, void *unit) {
  if (stmt->kind == TW_STMT_EVAL)
    declare(unit, stmt->eval, false);
  return true;
}

static bool declare_in_expr(const TwExpr *expr, void *unit) {
  if (expr->op == TW_OP_EXTERN)
    declare(unit, expr, true);
  return true;
}

void tw_declare_externs(TwUnit *unit, const TwFunc *func) {
  tw_stmt_visit(func->body,
                &(TwVisitor){declare_in_stmt, .enter_expr = declare_in_expr, .data = unit});
}

/* A call passes only what the text names, itself or through a macro of a prelude. */
typedef struct {
  TwUnit *unit;
  const char *text;
  const char *macros;
  const TwKernel *description; /* NULL but for a call */
  bool is_users;
  TwStrings params;
  TwStrings args;
  TwStrings possible_macros; /* among the names that the description gives */
} Signature;

static bool wants(const Signature *signature, const char *name) {
  return name && !tw_c_name_is_keyword(name) &&
         (tw_c_text_mentions(signature->text, name) ||
          tw_c_text_mentions(signature->macros, name) ||
          (signature->is_users &&
           tw_c_text_mentions(tw_join_target_macros(signature->unit), name)));
}

static void add(Signature *signature, const char *type, const char *name, TwFragment value) {
  TwArena *arena = signature->unit->arena;
  tw_append(arena, &signature->params, tw_arena_printf(arena, "%s%s", type, name));
  tw_append(arena, &signature->args, value.text);
  if (signature->is_users && tw_c_name_may_be_macro(name))
    tw_append(arena, &signature->possible_macros, name);
}

static void add_scalar(Signature *signature, const char *name, const TwExpr *value) {
  TwUnit *unit = signature->unit;
  if (wants(signature, name))
    add(signature, tw_arena_printf(unit->arena, "%s ", tw_unit_type(unit, value->type, 1)), name,
        tw_c_scalar(unit, value));
}

static void add_pointer(Signature *signature, const char *name, const TwTensor *formal,
                        const TwTensor *buffer, const TwExpr *offset) {
  TwUnit *unit = signature->unit;
  if (!wants(signature, name))
    return;
  const char *type =
      tw_arena_printf(unit->arena, "%s%s *", tw_tensor_is_given(formal) ? "const " : "",
                      tw_unit_type(unit, formal->type, 1));
  add(signature, type, name, tw_c_address(unit, buffer, offset));
}

/* A name such as `a_offset`, or NULL if the description gives it to something else. */
static const char *derive_name(const Signature *signature, const TwTensor *formal,
                               const char *suffix) {
  TwArena *arena = signature->unit->arena;
  const char *name = tw_arena_printf(arena, "%s_%s", formal->name, suffix);
  TwVars vars = tw_kernel_list_vars(arena, signature->description);
  for (int i = 0; i < vars.count; i++)
    if (g_str_equal(vars.at[i]->name, name))
      return NULL;
  return name;
}

static void add_operand(Signature *signature, const TwOperand *operand) {
  TwArena *arena = signature->unit->arena;
  const TwTensor *formal = operand->formal;
  add_pointer(signature, formal->name, formal, operand->buffer, operand->origin.at[0]);
  for (int i = 0; i < operand->steps.count; i++)
    add_scalar(signature, derive_name(signature, formal, tw_arena_printf(arena, "stride%d", i)),
               operand->steps.at[i]);
  add_pointer(signature, derive_name(signature, formal, "base"), formal, operand->buffer,
              tw_int(arena, 0));
  add_scalar(signature, derive_name(signature, formal, "offset"), operand->origin.at[0]);
}

static Signature build_signature(TwUnit *unit, const TwCall *call) {
  const TwKernel *description = call->intrinsic->description;
  const char *prelude = call->impl->prelude;
  Signature signature = {.unit = unit,
                         .text = *find_text(call),
                         .description = description,
                         .is_users = !call->intrinsic->is_builtin,
                         .macros = tw_c_text_mentions(prelude, "define") ? prelude : NULL};
  for (int i = 0; i < description->sizes.count; i++)
    add_scalar(&signature, description->sizes.at[i]->name, call->sizes.at[i]);
  int scalars = 0;
  int operands = 0;
  for (int i = 0; i < description->inputs.count; i++) {
    const TwVar *var = description->inputs.at[i].var;
    if (var && scalars < call->scalars.count)
      add_scalar(&signature, var->name, call->scalars.at[scalars++]);
    else if (!var && operands < call->operands.count - 1)
      add_operand(&signature, &call->operands.at[operands++]);
  }
  for (int i = 0; i < description->constants.count; i++) {
    const TwTensor *table = description->constants.at[i];
    add_pointer(&signature, table->name, table, table, tw_int(unit->arena, 0));
  }
  add_operand(&signature, &call->operands.at[operands]);
  return signature;
}

/* With `is_fenced`, the processor's accesses are all done before the text runs. */
static void define(TwUnit *unit, const char *heading, const char *text, TwStrings possible_macros,
                   bool is_fenced) {
  TwWriter *out = &unit->user_code;
  TwWriter body = {.arena = unit->arena, .depth = 1};
  TwEnvelope envelope = {.out = out};
  unit->quiet |= TW_QUIET_UNUSED;
  if (is_fenced)
    tw_write(&body, "%s();", tw_plain_helper(unit, "fence"));
  tw_write_verbatim(&body, tw_includes_get_text(unit->includes, text));
  tw_envelope_hide_macros(&envelope, possible_macros);
  tw_write_gap(out);
  tw_write_open(out, "static inline %s {", heading);
  tw_write_guarded(unit, out, &body);
  tw_write_close(out);
  tw_envelope_close(&envelope);
}

/* The first call with a `key` defines the function that holds the signature's text. */
static const char *call_text(TwUnit *unit, const void *key, const char *wanted, Signature signature,
                             bool is_fenced) {
  TwArena *arena = unit->arena;
  unit->has_target_code = unit->has_float_math = true;
  tw_stack_count_call(unit, signature.args.count);
  const TwName *name = tw_names_find(unit->names, key);
  if (!name) {
    name = tw_unit_name_static(unit, key, wanted);
    const char *params = tw_join_params(arena, signature.params);
    define(unit,
           tw_arena_printf(arena, "%svoid %s(%s)", tw_unit_target_prefix(unit), name->name, params),
           signature.text, signature.possible_macros, is_fenced);
  }
  return tw_arena_printf(arena, "%s(%s)", name->name, tw_join(arena, signature.args, ", "));
}

const char *tw_c_intrinsic_call(TwUnit *unit, const TwCall *call) {
  static const char *const suffixes[] = {
      [TW_CALL_BODY] = "", [TW_CALL_UPDATE] = "_update", [TW_CALL_INIT] = "_init"};
  const char *name = tw_arena_printf(unit->arena, "%s%s", call->intrinsic->description->name,
                                     suffixes[call->mode]);
  return call_text(unit, find_text(call), name, build_signature(unit, call),
                   call->impl->queue != NULL);
}

static Signature build_setup_signature(TwUnit *unit, const TwStmt *setup) {
  const TwStateSetup *text = setup->setup.text;
  const char *prelude = setup->setup.impl->prelude;
  Signature signature = {.unit = unit,
                         .text = text->text,
                         .is_users = true,
                         .macros = tw_c_text_mentions(prelude, "define") ? prelude : NULL};
  for (int i = 0; i < text->arguments.count; i++) {
    TwFormalArgument formal = text->arguments.at[i];
    const TwExpr *value = setup->setup.arguments.at[i];
    const char *pointer = tw_arena_printf(unit->arena, "%s *", tw_unit_type(unit, value->type, 1));
    if (value->op != TW_OP_ADDRESS)
      add_scalar(&signature, formal.var->name, value);
    else if (wants(&signature, formal.var->name))
      add(&signature, pointer, formal.var->name,
          tw_c_cast(unit, pointer, tw_c_scalar(unit, value)));
  }
  return signature;
}

const char *tw_c_setup_call(TwUnit *unit, const TwStmt *setup) {
  const TwStateSetup *text = setup->setup.text;
  return call_text(unit, text, tw_arena_printf(unit->arena, "set_up_%s", text->state),
                   build_setup_signature(unit, setup), false);
}

const char *tw_c_wait_function(TwUnit *unit, const TwQueue *queue) {
  unit->has_target_code = true;
  tw_stack_count_call(unit, 1);
  /* Each impl has a queue of its own, and mostly the same text. */
  const char *key = tw_arena_printf(unit->arena, "wait %s %s", queue->name, queue->text);
  if (g_hash_table_contains(unit->defined, key))
    key = g_hash_table_lookup(unit->defined, key);
  else
    tw_unit_should_define(unit, key);
  const TwName *name = tw_names_find(unit->names, key);
  if (name)
    return name->name;
  name = tw_unit_name_static(unit, key, tw_arena_printf(unit->arena, "wait_for_%s", queue->name));
  define(unit,
         tw_arena_printf(unit->arena, "%svoid %s(int64_t pending)", tw_unit_target_prefix(unit),
                         name->name),
         queue->text, (TwStrings){0}, false);
  return name->name;
}

const char *tw_c_memory_function(TwUnit *unit, const TwMemory *memory, bool is_alloc) {
  const char *const *text = is_alloc ? &memory->alloc : &memory->free;
  const TwName *name = tw_names_find(unit->names, text);
  if (name)
    return name->name;
  name = tw_unit_name_static(
      unit, text, tw_arena_printf(unit->arena, "%s_%s", memory->name, is_alloc ? "alloc" : "free"));
  tw_unit_include(unit, "stdlib.h");
  define(unit,
         tw_arena_printf(unit->arena,
                         is_alloc ? "void *%s(size_t bytes)" : "void %s(void *pointer)",
                         name->name),
         *text, (TwStrings){0}, false);
  return name->name;
}
