#include "core/ir/calls.h"
#include "core/ir/explicit.h"
#include "core/ir/print.h"

static void append_expr(GString *out, const char *before, const TwExpr *expr) {
  g_string_append(out, before);
  tw_expr_print(out, expr, NULL, NULL);
}

static void append_owned(GString *out, const char *before, char *text) {
  g_string_append_printf(out, "%s%s", before, text);
  g_free(text);
}

static void append_declaration(GString *out, const TwTensor *tensor) {
  g_string_append(out, tensor->name);
  append_owned(out, ": ", tw_tensor_type_to_text(tensor));
  for (int i = 0; i < tensor->strides.count; i++)
    g_string_append_printf(out, "%s%s", i ? ", " : " strides(", tensor->strides.at[i]->name);
  g_string_append(out, tensor->strides.count ? ")" : "");
}

static void append_loop(GString *out, const TwStmt *stmt) {
  const TwFor *loop = &stmt->loop;
  g_string_append(out, stmt->origin.role == TW_ROLE_AHEAD ? "prologue "
                       : loop->depth                      ? "pipelined "
                                                          : "");
  const char *adjective = tw_loop_marks[loop->mark].adjective;
  g_string_append_printf(out, "%s%sfor ", adjective, *adjective ? " " : "");
  if (!tw_expr_equals_int(loop->begin, 0)) {
    append_expr(out, "", loop->begin);
    g_string_append(out, " <= ");
  }
  g_string_append(out, loop->var->name);
  append_expr(out, " < ", loop->end);
}

static void append_alloc(GString *out, const TwStmt *stmt) {
  const TwTensor *buffer = stmt->alloc.buffer;
  g_string_append(out, "alloc ");
  append_declaration(out, buffer);
  if (buffer->align)
    g_string_append_printf(out, " align %d", buffer->align);
  if (tw_buffer_has_offset(buffer))
    g_string_append_printf(out, " in %s at byte %" G_GINT64_FORMAT, buffer->memory->name,
                           stmt->alloc.offset);
  else if (buffer->memory)
    g_string_append_printf(out, " in %s", buffer->memory->name);
  else if (stmt->alloc.storage == TW_STORAGE_STACK)
    g_string_append(out, " on stack");
  else if (stmt->alloc.storage == TW_STORAGE_WORKSPACE)
    g_string_append_printf(out, " in slot %d", stmt->alloc.slot);
}

static bool is_update_in_place(const TwStmt *stmt) {
  const TwExpr *value = stmt->store.value;
  if (value->op != TW_OP_ADD && value->op != TW_OP_MUL)
    return false;
  const TwExpr *old = value->args.at[0];
  return old->op == TW_OP_LOAD && old->tensor == stmt->store.buffer &&
         tw_exprs_equal(old->args, stmt->store.indices);
}

static void append_store(GString *out, const TwStmt *stmt) {
  const TwExpr *value = stmt->store.value;
  append_owned(out, "", tw_access_to_text(stmt->store.buffer, stmt->store.indices));
  if (is_update_in_place(stmt))
    append_expr(out, value->op == TW_OP_ADD ? " += " : " *= ", value->args.at[1]);
  else if (value->op == TW_OP_CONST)
    append_owned(out, " = ", tw_value_format(value->type, value->value));
  else
    append_expr(out, " = ", value);
}

static void append_argument_name(GString *out, const char *name) {
  g_string_append_printf(out, "%s%s=", out->str[out->len - 1] == '(' ? "" : ", ", name);
}

static void append_ticket(GString *out, const char *before, TwTicket ticket) {
  if (!ticket.tickets)
    return;
  g_string_append_printf(out, "%s%s", before, ticket.tickets->name);
  if (ticket.tickets->slots > 1) {
    append_expr(out, "[", ticket.slot);
    g_string_append_c(out, ']');
  }
}

static void append_setup(GString *out, const TwStmt *stmt) {
  const TwStateSetup *setup = stmt->setup.text;
  g_string_append_printf(out, "setup %s(", setup->state);
  for (int i = 0; i < setup->arguments.count; i++) {
    append_argument_name(out, setup->arguments.at[i].var->name);
    append_expr(out, "", stmt->setup.arguments.at[i]);
  }
  g_string_append_c(out, ')');
}

static void append_call(GString *out, const TwCall *call) {
  static const char *const modes[] = {
      [TW_CALL_BODY] = "", [TW_CALL_UPDATE] = ".update", [TW_CALL_INIT] = ".init"};
  const TwKernel *description = call->intrinsic->description;
  g_string_append_printf(out, "call %s%s(", description->name, modes[call->mode]);
  for (int i = 0; i < call->sizes.count; i++) {
    if (call->mode == TW_CALL_INIT && call->operands.count == 1 &&
        !tw_intrinsic_output_uses(call->intrinsic, description->sizes.at[i]))
      continue;
    append_argument_name(out, description->sizes.at[i]->name);
    append_expr(out, "", call->sizes.at[i]);
  }
  for (int i = 0, used = 0; i < description->inputs.count && used < call->scalars.count; i++) {
    if (description->inputs.at[i].var) {
      append_argument_name(out, description->inputs.at[i].var->name);
      append_expr(out, "", call->scalars.at[used++]);
    }
  }
  for (int i = 0; i < call->operands.count; i++) {
    const TwOperand *operand = &call->operands.at[i];
    append_argument_name(out, operand->formal->name);
    append_owned(out, "&", tw_access_to_text(operand->buffer, operand->origin));
  }
  g_string_append_c(out, ')');
  if (call->impl)
    g_string_append_printf(out, " impl %s", call->impl->target);
  if (call->when)
    append_expr(out, " when ", call->when);
  for (int i = 0; i < call->tickets.count; i++)
    append_ticket(out, i ? ", " : " -> ", call->tickets.at[i]);
}

const char *tw_stmt_kind_name(TwStmtKind kind) {
  static const char *const names[] = {
      [TW_STMT_BLOCK] = "block", [TW_STMT_FOR] = "for",           [TW_STMT_IF] = "if",
      [TW_STMT_LET] = "let",     [TW_STMT_ALLOC] = "alloc",       [TW_STMT_STORE] = "store",
      [TW_STMT_CALL] = "call",   [TW_STMT_PREFETCH] = "prefetch", [TW_STMT_EVAL] = "eval",
      [TW_STMT_SETUP] = "setup", [TW_STMT_WAIT] = "wait",
  };
  return names[kind];
}

char *tw_stmt_heading(const TwStmt *stmt) {
  GString *out = g_string_new(NULL);
  switch (stmt->kind) {
  case TW_STMT_BLOCK: break;
  case TW_STMT_FOR: append_loop(out, stmt); break;
  case TW_STMT_IF: append_expr(out, "if ", stmt->branch.test); break;
  case TW_STMT_LET:
    g_string_append_printf(out, "let %s", stmt->let.var->name);
    append_expr(out, " = ", stmt->let.value);
    break;
  case TW_STMT_ALLOC: append_alloc(out, stmt); break;
  case TW_STMT_STORE: append_store(out, stmt); break;
  case TW_STMT_CALL: append_call(out, &stmt->call); break;
  case TW_STMT_PREFETCH:
    append_owned(out, "prefetch ", tw_access_to_text(stmt->store.buffer, stmt->store.indices));
    break;
  case TW_STMT_EVAL: append_expr(out, "", stmt->eval); break;
  case TW_STMT_SETUP: append_setup(out, stmt); break;
  case TW_STMT_WAIT:
    g_string_append_printf(out, "wait %s", stmt->wait.impl->queue->name);
    append_ticket(out, " for ", stmt->wait.ticket);
    break;
  }
  return g_string_free(out, FALSE);
}

static void append_params(GString *out, TwParams params, bool outputs) {
  const char *separator = "";
  for (int i = 0; i < params.count; i++) {
    TwParam param = params.at[i];
    const TwTensor *home = param.tensor ? param.tensor->home : NULL;
    /* Once an output and its home are one tensor, that is on both sides. */
    bool is_merged = home && g_str_equal(home->name, param.tensor->name);
    if (!is_merged && (param.tensor && param.tensor->kind == TW_TENSOR_OUTPUT) != outputs)
      continue;
    g_string_append(out, separator);
    separator = ", ";
    if (home && outputs)
      g_string_append_printf(out, "%s in %s", param.tensor->name, is_merged ? "place" : home->name);
    else if (param.tensor)
      append_declaration(out, param.tensor);
    else
      g_string_append_printf(out, "%s: %s", param.var->name,
                             param.var->type == TW_INDEX ? "size" : tw_type_name(param.var->type));
  }
}

static void append_attr(GString *out, const TwAttr *attr) {
  g_string_append_printf(out, "%s = %s", attr->name, attr->is_text ? "\"" : "");
  g_autofree char *value = g_utf8_make_valid(attr->value, -1);
  for (const char *c = value; *c; c++) {
    if (*c == '\n' || *c == '\r')
      g_string_append(out, *c == '\n' ? "\\n" : "\\r");
    else
      g_string_append_printf(out, "%s%c", *c == '"' || *c == '\\' ? "\\" : "", *c);
  }
  g_string_append(out, attr->is_text ? "\"" : "");
}

/* `func add(n: size, A: f32[n]) -> (B: f32[n])` */
static char *format_signature(const TwFunc *func) {
  GString *out = g_string_new(NULL);
  g_string_append_printf(out, "func %s(", func->name);
  append_params(out, func->params, false);
  g_string_append(out, ") -> (");
  append_params(out, func->params, true);
  g_string_append_c(out, ')');
  for (int i = 0; i < func->attrs.count; i++) {
    g_string_append(out, i == 0 ? " attr(" : ", ");
    append_attr(out, &func->attrs.at[i]);
  }
  g_string_append(out, func->attrs.count ? ")" : "");
  return g_string_free(out, FALSE);
}

typedef struct {
  TwListing *listing;
  TwListingStyle style;
  GString *text;
  int depth;
} Lister;

static void list_stmt(Lister *lister, const TwStmt *stmt, bool is_last);

static void add_line(Lister *lister, const TwStmt *stmt, const char *text, const char *suffix) {
  g_string_append_printf(lister->text, "%*s%s%s\n", 2 * lister->depth, "", text, suffix);
  tw_append(lister->listing->arena, &lister->listing->lines,
            (TwListingLine){stmt, stmt ? stmt->origin : (TwOrigin){0}});
}

static void list_inside(Lister *lister, const TwStmt *body) {
  lister->depth++;
  list_stmt(lister, body, true);
  lister->depth--;
}

static void list_braced(Lister *lister, const TwStmt *stmt, const char *heading) {
  add_line(lister, stmt, heading, stmt->kind == TW_STMT_CALL && stmt->call.when ? " else {" : " {");
  list_inside(lister, stmt->body);
  if (stmt->kind == TW_STMT_IF && !tw_stmt_is_empty(stmt->branch.otherwise)) {
    add_line(lister, stmt, "} else {", "");
    list_inside(lister, stmt->branch.otherwise);
  }
  add_line(lister, stmt, "}", "");
}

/* A binding lasts to the end of the enclosing braces, so only one with statements after its body
 * needs braces of its own. */
static void list_binding(Lister *lister, const TwStmt *stmt, const char *heading, bool is_last) {
  if (is_last) {
    add_line(lister, stmt, heading, "");
    list_stmt(lister, stmt->body, true);
  } else {
    add_line(lister, stmt, "{", "");
    list_inside(lister, stmt);
    add_line(lister, stmt, "}", "");
  }
}

static void list_stmt(Lister *lister, const TwStmt *stmt, bool is_last) {
  if (!stmt)
    return;
  if (stmt->kind == TW_STMT_BLOCK) {
    for (int i = 0; i < stmt->block.count; i++)
      list_stmt(lister, stmt->block.at[i], is_last && i == stmt->block.count - 1);
    return;
  }
  if (stmt->kind == TW_STMT_STORE && lister->style == TW_LISTING_EXPLICIT) {
    TwInstructions instructions = tw_store_list_instructions(lister->listing->arena, stmt);
    for (int i = 0; i < instructions.count; i++)
      add_line(lister, stmt, instructions.at[i].text, "");
    return;
  }
  g_autofree char *heading = tw_stmt_heading(stmt);
  if (stmt->kind == TW_STMT_LET || stmt->kind == TW_STMT_ALLOC)
    list_binding(lister, stmt, heading, is_last);
  else if (stmt->kind == TW_STMT_FOR || stmt->kind == TW_STMT_IF ||
           (stmt->kind == TW_STMT_CALL && stmt->call.when))
    list_braced(lister, stmt, heading);
  else
    add_line(lister, stmt, heading, "");
}

static void list_preamble(Lister *lister, const TwFunc *func) {
  g_autoptr(GString) line = g_string_new(NULL);
  for (int i = 0; i < func->notes.count; i++) {
    g_string_printf(line, "# %s", func->notes.at[i]);
    add_line(lister, NULL, g_strdelimit(line->str, "\r\n", ' '), "");
  }
  for (int i = 0; i < func->assumptions.count; i++) {
    append_expr(g_string_truncate(line, 0), "assume ", func->assumptions.at[i]);
    add_line(lister, NULL, line->str, "");
  }
  for (int i = 0; func->kernel && i < func->kernel->data_assumptions.count; i++) {
    append_expr(g_string_truncate(line, 0), "assume ", func->kernel->data_assumptions.at[i].test);
    add_line(lister, NULL, line->str, "");
  }
  for (int i = 0; i < func->constants.count; i++) {
    append_declaration(g_string_assign(line, "const "), func->constants.at[i]);
    add_line(lister, NULL, line->str, "");
  }
}

static Lister start_listing(TwListingStyle style) {
  TwArena *arena = tw_arena_new();
  Lister lister = {tw_new(arena, TwListing), style, g_string_new(NULL), 0};
  lister.listing->arena = arena;
  return lister;
}

TwListing *tw_listing_new(const TwFunc *func, TwListingStyle style) {
  Lister lister = start_listing(style);
  tw_arena_keep(lister.listing->arena, func->arena);
  g_autofree char *heading = format_signature(func);
  add_line(&lister, NULL, heading, " {");
  lister.depth++;
  list_preamble(&lister, func);
  lister.depth--;
  list_inside(&lister, func->body);
  add_line(&lister, NULL, "}", "");
  lister.listing->text =
      tw_arena_adopt(lister.listing->arena, g_string_free(lister.text, FALSE), g_free);
  return lister.listing;
}

void tw_listing_free(TwListing *listing) {
  tw_arena_unref(listing->arena);
}

char *tw_stmt_to_text(const TwStmt *stmt) {
  Lister lister = start_listing(TW_LISTING_LOOPS);
  list_stmt(&lister, stmt, true);
  tw_listing_free(lister.listing);
  return g_string_free(lister.text, FALSE);
}

char *tw_func_to_text(const TwFunc *func) {
  g_autoptr(TwListing) listing = tw_listing_new(func, TW_LISTING_LOOPS);
  return g_strdup(listing->text);
}
