#include "codegen/emit/function.h"

#include "codegen/emit/envelope.h"
#include "codegen/emit/foreign.h"
#include "codegen/emit/header.h"
#include "codegen/emit/helpers.h"
#include "codegen/emit/reserved.h"
#include "codegen/emit/scalar.h"
#include "codegen/emit/stack.h"
#include "codegen/emit/stmt.h"
#include "codegen/emit/tables.h"
#include "core/ir/fixed.h"
#include "core/ir/products.h"
#include "core/ir/verify.h"

typedef struct {
  TwUnit *unit;
  TwArena *arena;
  TwArena *code_arena;
  const TwExport *export;
  TwScratch *scratch;
  const char *workspace;
  const char *threads;
} Entry;

static bool claim(TwUnit *unit, const TwFunc *func, const char *name, GError **error) {
  const char *problem = NULL;
  if (!tw_is_identifier(name))
    problem = _("“%s” is not a name in C. Name the function with attr symbol = \"%s\".");
  else if (tw_c_name_is_reserved(name) || tw_c_name_is_library(name))
    problem = _("the name %s belongs to C or its library. Give the function another with attr "
                "symbol = \"%s\".");
  else if (!tw_names_claim(unit->names, name))
    problem = _("two functions in the C file would be named %s. Give this one another name with "
                "attr symbol = \"%s\".");
  if (!problem)
    return true;
  g_autofree char *offer = g_strcanon(g_strconcat("my_", func->name, NULL),
                                      G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
  return tw_fail(error, TW_ERROR_REFUSED, func->kernel ? &func->kernel->where : NULL, problem, name,
                 offer);
}

bool tw_claim_symbols(TwUnit *unit, const TwExport *export, GError **error) {
  for (int i = 0; i < export->functions.count; i++)
    if (!claim(unit, export->func, export->functions.at[i]->symbol, error))
      return false;
  TwCParams params = export->plain->params;
  for (int i = 0; i < params.count; i++)
    if (params.at[i]->table && !claim(unit, export->func, params.at[i]->table, error))
      return false;
  return true;
}

static const char *name_param(TwUnit *unit, const TwCParam *param) {
  const TwVar *var = param->param.var;
  const TwTensor *tensor = param->param.tensor;
  if (!var && !tensor)
    return tw_names_add_local(unit->names, NULL, param->name, NULL, NULL)->name;
  tw_unit_type(unit, var ? var->type : tensor->type, 1);
  return tw_unit_name_local(unit, var ? (const void *)var : tensor, param->name, NULL,
                            tw_c_param_type(unit->arena, param, TW_PARAMS_RESTRICTED))
      ->name;
}

static const char *add_variable(const Entry *entry, const char *name) {
  return tw_names_add_local(entry->unit->names, NULL, name, NULL, NULL)->name;
}

void tw_write_exit(TwWriter *out, const char *test, const char *result) {
  tw_write_open(out, "if (%s)", test);
  tw_write(out, "return %s;", result);
  out->depth--;
}

static const char *spell_status(const Entry *entry, TwStatus status) {
  return tw_arena_printf(entry->arena, "%d", status);
}

/* In doubles, which cannot overflow. A size of 0 counts as 1, since the other factors may be
 * multiplied first. */
static const char *spell_product(TwArena *arena, const TwExport *export, const TwExpr *product,
                                 bool is_factor) {
  TwValue value = product->value;
  TwCParams params = export->plain->params;
  for (int i = 0; product->op == TW_OP_VAR && i < params.count; i++)
    if (params.at[i]->param.var == product->var)
      return tw_arena_printf(arena, "(double)(%s ? %s : 1)", params.at[i]->name,
                             params.at[i]->name);
  if (product->op == TW_OP_VAR && !tw_func_get_fixed(export->func, product->var, &value))
    value.i = 1;
  if (product->args.count == 0)
    return tw_arena_printf(arena, "(double)%" G_GINT64_FORMAT, MAX(value.i, 1));
  bool multiplies = product->op == TW_OP_MUL;
  return tw_arena_printf(arena,
                         multiplies  ? "%s * %s"
                         : is_factor ? "(%s + %s)"
                                     : "%s + %s",
                         spell_product(arena, export, product->args.at[0], multiplies),
                         spell_product(arena, export, product->args.at[1], multiplies));
}

void tw_write_size_checks(TwUnit *unit, TwWriter *out, const TwExport *export, bool has_threads,
                          const char *result) {
  TwArena *arena = unit->arena;
  TwStrings tests = {0};
  TwCParams params = export->plain->params;
  for (int i = 0; i < params.count; i++)
    if (params.at[i]->role == TW_PASSES_SIZE)
      tw_append(
          arena, &tests,
          tw_arena_printf(arena, "!%s(%s)", tw_plain_helper(unit, "is_size"), params.at[i]->name));
  const TwKernel *kernel = export->func->kernel;
  for (int i = 0; kernel && i < kernel->products.count; i++) {
    unit->counts_in_doubles = true;
    tw_append(arena, &tests,
              tw_arena_printf(arena, "%s > (double)(INT64_C(1) << %d)",
                              spell_product(arena, export, kernel->products.at[i], false),
                              TW_PRODUCT_BITS));
  }
  if (has_threads)
    tw_append(arena, &tests, tw_arena_printf(arena, "%s < 1", export->threads->name));
  if (tests.count)
    tw_write_exit(out, tw_join(arena, tests, " || "),
                  result ? result : tw_arena_printf(arena, "%d", TW_STATUS_BAD_SIZE));
}

/* With `result`, it is returned for any fault, and the function has no scalars. */
static void write_checks(const Entry *entry, TwWriter *out, bool has_threads, const char *result) {
  TwUnit *unit = entry->unit;
  tw_write_size_checks(unit, out, entry->export, has_threads, result);
  TwExprs assumptions = entry->export->func->assumptions;
  if (!result)
    assumptions = tw_func_list_entry_tests(entry->arena, entry->export->func);
  for (int i = 0; i < assumptions.count; i++)
    tw_write_exit(out, tw_c_prefix(unit, "!", tw_c_scalar(unit, assumptions.at[i])).text,
                  result ? result : spell_status(entry, TW_STATUS_BROKEN_ASSUMPTION));
}

static const char *spell_linkage(const TwCFunction *function) {
  return function->is_static ? "static " : "";
}

static void write_size_function(const Entry *entry) {
  TwUnit *unit = entry->unit;
  TwWriter *out = &unit->functions;
  int locals = (int)unit->names->locals->len;
  tw_write_gap(out);
  tw_write_open(out, "%s%s {", spell_linkage(entry->export->workspace_size),
                tw_c_heading(entry->arena, entry->export->workspace_size, TW_PARAMS_NAMED));
  write_checks(entry, out, true, "SIZE_MAX");
  tw_write_slot_sizes(unit, out, entry->scratch, true);
  tw_write(out, "return %s;",
           entry->scratch->has_workspace
               ? tw_c_pool_size(unit, entry->scratch, NULL, entry->threads)
               : "0");
  tw_write_close(out);
  tw_names_drop_to(unit->names, locals);
}

static void write_frees(const Entry *entry, TwWriter *out, TwStrings pools) {
  for (int i = pools.count - 1; i >= 0; i--) {
    const TwMemory *memory = entry->scratch->pools.at[i];
    if (memory->free)
      tw_write(out, "%s(%s);", tw_c_memory_function(entry->unit, memory, false), pools.at[i]);
  }
}

/* `earlier` are the pools to free if this one fails. */
static void write_allocation(const Entry *entry, TwWriter *out, const TwMemory *memory,
                             const char *pool, TwStrings earlier) {
  TwUnit *unit = entry->unit;
  const char *bytes = add_variable(entry, tw_arena_printf(entry->arena, "%s_bytes", memory->name));
  tw_write(out, "size_t %s = %s;", bytes,
           tw_c_pool_size(unit, entry->scratch, memory, entry->threads));
  tw_write(out, "void *%s = %s == SIZE_MAX ? NULL : %s(%s ? %s : 1);", pool, bytes,
           tw_c_memory_function(unit, memory, true), bytes, bytes);
  tw_write_open(out, "if (!%s) {", pool);
  write_frees(entry, out, earlier);
  tw_write(out, "return %d;", TW_STATUS_NO_MEMORY);
  tw_write_close(out);
}

/* Returns the variables that hold the pools of the memories. */
static TwStrings write_pools(const Entry *entry, TwWriter *out) {
  TwUnit *unit = entry->unit;
  TwArena *arena = entry->arena;
  TwScratch *scratch = entry->scratch;
  tw_write_slot_sizes(unit, out, scratch, false);
  if (scratch->has_workspace) {
    tw_write_exit(out,
                  tw_arena_printf(arena, "!%s || %s == SIZE_MAX", entry->workspace,
                                  tw_c_pool_size(unit, scratch, NULL, entry->threads)),
                  spell_status(entry, TW_STATUS_NO_MEMORY));
    tw_write_slots(unit, out, scratch, NULL, entry->workspace, entry->threads);
  }
  TwStrings pools = {0};
  for (int i = 0; i < scratch->pools.count; i++) {
    const TwMemory *memory = scratch->pools.at[i];
    const char *pool = add_variable(entry, tw_arena_printf(arena, "%s_pool", memory->name));
    if (memory->has_address)
      tw_write(out, "void *%s = (void *)(uintptr_t)0x%llx;", pool,
               (unsigned long long)memory->address);
    else
      write_allocation(entry, out, memory, pool, pools);
    tw_write_slots(unit, out, scratch, memory, pool, entry->threads);
    tw_append(arena, &pools, pool);
  }
  return pools;
}

static void write_main_function(const Entry *entry) {
  TwUnit *unit = entry->unit;
  const TwScratch *scratch = entry->scratch;
  const TwExport *export = entry->export;
  const TwCFunction *function = export->has_workspace ? export->with_workspace : export->plain;
  bool counts_threads = export->has_workspace || scratch->has_private_slots;
  int locals = (int)unit->names->locals->len;
  TwWriter lines = {.arena = entry->arena, .depth = 1};
  write_checks(entry, &lines, export->has_workspace, NULL);
  if (counts_threads && !export->has_workspace)
    tw_write(&lines, "int %s = %s();", entry->threads, tw_plain_helper(unit, "max_threads"));
  TwStrings pools = write_pools(entry, &lines);
  tw_write_gap(&lines);
  unit->has_target_code = false;
  tw_write_body((TwBody){unit, &lines, scratch, .threads = counts_threads ? entry->threads : NULL,
                         .passages = entry->code_arena},
                export->func->body);
  write_frees(entry, &lines, pools);
  tw_names_drop_to(unit->names, locals);

  TwWriter *out = &unit->functions;
  tw_write_gap(out);
  tw_write_open(out, "%s%s%s {", spell_linkage(function), tw_unit_target_prefix(unit),
                tw_c_heading(entry->arena, function, TW_PARAMS_RESTRICTED));
  for (int i = 0; i < export->plain->params.count; i++) {
    const TwName *name = unit->names->locals->pdata[i];
    if (!name->last_use && function->params.at[i]->role != TW_PASSES_SIZE)
      tw_write(out, "(void)%s;", name->name);
  }
  if (export->has_workspace && !scratch->has_workspace)
    tw_write(out, "(void)%s;", entry->workspace);
  tw_write_guarded(unit, out, &lines);
  tw_write(out, "return %d;", TW_STATUS_OK);
  tw_write_close(out);
}

static void write_allocating_function(TwUnit *unit, const TwExport *export, TwWriter *out) {
  TwArena *arena = unit->arena;
  const char *bytes = tw_names_add_local(unit->names, NULL, "bytes", NULL, NULL)->name;
  const char *status = tw_names_add_local(unit->names, NULL, "status", NULL, NULL)->name;
  const char *workspace = export->workspace->name, *threads = export->threads->name;
  tw_unit_include(unit, "stdlib.h");
  tw_write_gap(out);
  tw_write_open(out, "%s {", tw_c_heading(arena, export->plain, TW_PARAMS_NAMED));
  if (export->is_parallel)
    tw_write(out, "int %s = %s();", threads, tw_plain_helper(unit, "max_threads"));
  else
    tw_write(out, "int %s = 1;", threads);
  tw_write(out, "size_t %s = %s;", bytes, tw_c_call(arena, export->workspace_size, NULL, NULL));
  /* A version may need none. */
  const char *is_empty = export->versions.count > 1 ? tw_arena_printf(arena, "!%s || ", bytes) : "";
  tw_write(out, "void *%s = %s%s == SIZE_MAX ? NULL : malloc(%s);", workspace, is_empty, bytes,
           bytes);
  tw_write(out, "int %s = %s;", status, tw_c_call(arena, export->with_workspace, NULL, NULL));
  tw_write(out, "free(%s);", workspace);
  tw_write(out, "return %s;", status);
  tw_write_close(out);
}

static void write_tables(TwUnit *unit, TwCParams params) {
  for (int i = 0; i < params.count; i++)
    if (params.at[i]->table)
      tw_write_table(unit, "const", params.at[i]->table, params.at[i]->param.tensor);
}

void tw_begin_functions(TwUnit *unit, TwArena *arena, const TwExport *export, TwWriter *out) {
  g_assert(unit->names->locals->len == 0); /* so that local i is parameter i */
  unit->symbol = export->symbol + (export->is_static ? strlen("tw_") : 0);
  TwCParams params = export->plain->params;
  tw_append(unit->arena, &params, export->workspace);
  tw_append(unit->arena, &params, export->threads);
  for (int i = 0; i < params.count; i++)
    params.at[i]->name = tw_arena_strdup(arena, name_param(unit, params.at[i]));
  if (export->has_workspace)
    tw_unit_include(unit, "stddef.h");
  if (export->is_static)
    return;
  write_tables(unit, params);
  tw_write_description(out, export);
}

void tw_end_functions(TwUnit *unit, const TwExport *export, TwWriter *out) {
  if (export->has_workspace && !export->is_static)
    write_allocating_function(unit, export, out);
  /* A version is called by the function that chooses it. */
  for (int i = 0; i < export->functions.count + export->is_static; i++)
    tw_stack_count_call(unit, export->plain->params.count + 2);
  tw_stack_end_kernel(unit);
  tw_names_drop_to(unit->names, 0);
}

void tw_write_functions(TwUnit *unit, TwArena *arena, const TwExport *export, TwScratch *scratch) {
  tw_begin_functions(unit, arena, export, &unit->functions);
  Entry entry = {
      unit, unit->arena, arena, export, scratch, export->workspace->name, export->threads->name};
  tw_declare_externs(unit, export->func);
  if (export->has_workspace)
    write_size_function(&entry);
  write_main_function(&entry);
  tw_end_functions(unit, export, &unit->functions);
}
