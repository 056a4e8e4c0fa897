#include "codegen/emit/function.h"

#include "codegen/emit/envelope.h"
#include "codegen/emit/foreign.h"
#include "codegen/emit/helpers.h"
#include "codegen/emit/reserved.h"
#include "codegen/emit/scalar.h"
#include "codegen/emit/stack.h"
#include "codegen/emit/stmt.h"
#include "codegen/emit/tables.h"
#include "core/ir/print.h"
#include "core/passes/module.h"

#include <string.h>

typedef struct {
  TwUnit *unit;
  TwArena *arena;
  const TwFunc *func;
  const char *symbol;
  TwScratch scratch;
  TwStrings declared; /* the parameters, as the header has them */
  TwStrings defined;  /* the same, with `restrict` */
  TwStrings types;    /* the same, without names */
  TwStrings names;
  TwStrings size_params;
  TwStrings size_names;
  const char *workspace;
  const char *threads;
} Entry;

static const char *find_symbol(const TwFunc *func) {
  const char *symbol = tw_func_get_attr(func, "symbol");
  return symbol ? symbol : func->name;
}

static bool is_table(TwParam param) {
  return param.tensor && param.tensor->kind == TW_TENSOR_CONSTANT;
}

/* Tables of different intrinsics may share a name. */
const char *tw_name_exported_table(TwArena *arena, const TwFunc *func, int index) {
  const char *name = func->params.at[index].tensor->name;
  int namesakes = 0;
  for (int i = 0; i < index; i++)
    namesakes += is_table(func->params.at[i]) && g_str_equal(func->params.at[i].tensor->name, name);
  if (namesakes)
    return tw_arena_printf(arena, "%s_%s_%d", find_symbol(func), name, namesakes + 1);
  return tw_arena_printf(arena, "%s_%s", find_symbol(func), name);
}

static bool claim(TwUnit *unit, const TwFunc *func, const char *name, GError **error) {
  const char *problem = NULL;
  if (!*name || g_ascii_isdigit(*name) ||
      name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")])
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

bool tw_claim_symbols(TwUnit *unit, const TwFunc *func, GError **error) {
  TwArena *arena = unit->arena;
  const char *symbol = find_symbol(func);
  TwStrings names = {0};
  tw_append(arena, &names, symbol);
  if (tw_scratch_from_func(arena, func).has_workspace) {
    tw_append(arena, &names, tw_arena_printf(arena, "%s_workspace_size", symbol));
    tw_append(arena, &names, tw_arena_printf(arena, "%s_with_workspace", symbol));
  }
  for (int i = 0; i < func->params.count; i++)
    if (is_table(func->params.at[i]))
      tw_append(arena, &names, tw_name_exported_table(arena, func, i));
  for (int i = 0; i < names.count; i++)
    if (!claim(unit, func, names.at[i], error))
      return false;
  return true;
}

static const void *key_of(TwParam param) {
  return param.var ? (const void *)param.var : param.tensor;
}

static void name_param(Entry *entry, TwParam param) {
  TwArena *arena = entry->arena;
  const char *type = tw_unit_type(entry->unit, param.var ? param.var->type : param.tensor->type, 1);
  if (param.var)
    type = tw_arena_printf(arena, "%s ", type);
  else
    type = tw_arena_printf(arena, "%s%s *", param.tensor->kind == TW_TENSOR_OUTPUT ? "" : "const ",
                           type);
  const char *restricted = param.var ? type : tw_arena_printf(arena, "%srestrict ", type);
  const char *name =
      tw_unit_name_local(entry->unit, key_of(param),
                         param.var ? param.var->name : param.tensor->name, NULL, restricted)
          ->name;
  tw_append(arena, &entry->names, name);
  tw_append(arena, &entry->types,
            tw_arena_printf(arena, "%.*s", (int)strlen(type) - (param.var != NULL), type));
  tw_append(arena, &entry->declared, tw_arena_printf(arena, "%s%s", type, name));
  tw_append(arena, &entry->defined, tw_arena_printf(arena, "%s%s", restricted, name));
  if (param.var && param.var->type == TW_INDEX) {
    tw_append(arena, &entry->size_names, name);
    tw_append(arena, &entry->size_params, tw_arena_printf(arena, "%s%s", type, name));
  }
}

static const char *add_variable(const Entry *entry, const char *name) {
  return tw_names_add_local(entry->unit->names, NULL, name, NULL, NULL)->name;
}

static void write_exit(TwWriter *out, const char *test, const char *result) {
  tw_write_open(out, "if (%s)", test);
  tw_write(out, "return %s;", result);
  out->depth--;
}

static const char *spell_status(const Entry *entry, TwStatus status) {
  return tw_arena_printf(entry->arena, "%d", status);
}

/* With `result`, it is returned for any fault. */
static void write_checks(const Entry *entry, TwWriter *out, bool has_threads, const char *result) {
  TwUnit *unit = entry->unit;
  TwStrings tests = {0};
  for (int i = 0; i < entry->size_names.count; i++)
    tw_append(entry->arena, &tests,
              tw_arena_printf(entry->arena, "!%s(%s)", tw_plain_helper(unit, "is_size"),
                              entry->size_names.at[i]));
  if (has_threads)
    tw_append(entry->arena, &tests, tw_arena_printf(entry->arena, "%s < 1", entry->threads));
  if (tests.count)
    write_exit(out, tw_join(entry->arena, tests, " || "),
               result ? result : spell_status(entry, TW_STATUS_BAD_SIZE));
  for (int i = 0; i < entry->func->assumptions.count; i++)
    write_exit(out, tw_c_prefix(unit, "!", tw_c_scalar(unit, entry->func->assumptions.at[i])).text,
               result ? result : spell_status(entry, TW_STATUS_BROKEN_ASSUMPTION));
}

static const char *join_list(const Entry *entry, TwStrings items, const char *last) {
  if (last)
    tw_append(entry->arena, &items, last);
  return items.count ? tw_join(entry->arena, items, ", ") : "void";
}

static const char *spell_size_heading(const Entry *entry) {
  const char *last = tw_arena_printf(entry->arena, "int %s", entry->threads);
  return tw_arena_printf(entry->arena, "size_t %s_workspace_size(%s)", entry->symbol,
                         join_list(entry, entry->size_params, last));
}

static const char *spell_heading(const Entry *entry, TwStrings params, bool takes_workspace) {
  const char *last =
      tw_arena_printf(entry->arena, "void *%s, int %s", entry->workspace, entry->threads);
  return tw_arena_printf(entry->arena, "int %s%s(%s)", entry->symbol,
                         takes_workspace ? "_with_workspace" : "",
                         join_list(entry, params, takes_workspace ? last : NULL));
}

static void write_size_function(Entry *entry) {
  TwUnit *unit = entry->unit;
  TwWriter *out = &unit->functions;
  int locals = (int)unit->names->locals->len;
  tw_write_gap(out);
  tw_write_open(out, "%s {", spell_size_heading(entry));
  write_checks(entry, out, true, "SIZE_MAX");
  tw_write_slot_sizes(unit, out, &entry->scratch, true);
  tw_write(out, "return %s;", tw_c_pool_size(unit, &entry->scratch, NULL, entry->threads));
  tw_write_close(out);
  tw_names_drop_to(unit->names, locals);
}

static void write_frees(const Entry *entry, TwWriter *out, TwStrings pools) {
  for (int i = pools.count - 1; i >= 0; i--) {
    const TwMemory *memory = entry->scratch.pools.at[i];
    if (memory->free)
      tw_write(out, "%s(%s);", tw_c_memory_function(entry->unit, memory, false), pools.at[i]);
  }
}

/* Returns the variables that hold the pools of the memories. */
static TwStrings write_pools(Entry *entry, TwWriter *out) {
  TwUnit *unit = entry->unit;
  TwArena *arena = entry->arena;
  TwScratch *scratch = &entry->scratch;
  tw_write_slot_sizes(unit, out, scratch, false);
  if (scratch->has_workspace) {
    write_exit(out,
               tw_arena_printf(arena, "!%s || %s == SIZE_MAX", entry->workspace,
                               tw_c_pool_size(unit, scratch, NULL, entry->threads)),
               spell_status(entry, TW_STATUS_NO_MEMORY));
    tw_write_slots(unit, out, scratch, NULL, entry->workspace, entry->threads);
  }
  TwStrings pools = {0};
  for (int i = 0; i < scratch->pools.count; i++) {
    const TwMemory *memory = scratch->pools.at[i];
    const char *bytes = add_variable(entry, tw_arena_printf(arena, "%s_bytes", memory->name));
    const char *pool = add_variable(entry, tw_arena_printf(arena, "%s_pool", memory->name));
    tw_write(out, "size_t %s = %s;", bytes, tw_c_pool_size(unit, scratch, memory, entry->threads));
    tw_write(out, "void *%s = %s == SIZE_MAX ? NULL : %s(%s ? %s : 1);", pool, bytes,
             tw_c_memory_function(unit, memory, true), bytes, bytes);
    tw_write_open(out, "if (!%s) {", pool);
    write_frees(entry, out, pools);
    tw_write(out, "return %d;", TW_STATUS_NO_MEMORY);
    tw_write_close(out);
    tw_write_slots(unit, out, scratch, memory, pool, entry->threads);
    tw_append(arena, &pools, pool);
  }
  return pools;
}

static void write_main_function(Entry *entry) {
  TwUnit *unit = entry->unit;
  const TwScratch *scratch = &entry->scratch;
  bool counts_threads = scratch->has_workspace || scratch->has_private_slots;
  int locals = (int)unit->names->locals->len;
  TwWriter lines = {.arena = entry->arena, .depth = 1};
  write_checks(entry, &lines, scratch->has_workspace, NULL);
  if (counts_threads && !scratch->has_workspace)
    tw_write(&lines, "int %s = %s();", entry->threads, tw_plain_helper(unit, "max_threads"));
  TwStrings pools = write_pools(entry, &lines);
  tw_write_gap(&lines);
  unit->has_target_code = false;
  tw_write_body(
      &(TwBody){unit, &lines, entry->symbol, scratch, counts_threads ? entry->threads : NULL},
      entry->func->body);
  write_frees(entry, &lines, pools);
  tw_names_drop_to(unit->names, locals);

  TwWriter *out = &unit->functions;
  tw_write_gap(out);
  tw_write_open(out, "%s%s {", tw_unit_target_prefix(unit),
                spell_heading(entry, entry->defined, scratch->has_workspace));
  for (int i = 0; i < entry->func->params.count; i++) {
    TwParam param = entry->func->params.at[i];
    const TwName *name = unit->names->locals->pdata[i];
    if (!name->last_use && !(param.var && param.var->type == TW_INDEX))
      tw_write(out, "(void)%s;", name->name);
  }
  tw_write_guarded(unit, out, &lines);
  tw_write(out, "return 0;");
  tw_write_close(out);
}

static void write_allocating_function(const Entry *entry) {
  TwUnit *unit = entry->unit;
  TwArena *arena = entry->arena;
  TwWriter *out = &unit->functions;
  const char *bytes = add_variable(entry, "bytes");
  const char *status = add_variable(entry, "status");
  const char *last = tw_arena_printf(arena, "%s, %s", entry->workspace, entry->threads);
  tw_unit_include(unit, "stdlib.h");
  tw_write_gap(out);
  tw_write_open(out, "%s {", spell_heading(entry, entry->declared, false));
  if (entry->scratch.is_parallel)
    tw_write(out, "int %s = %s();", entry->threads, tw_plain_helper(unit, "max_threads"));
  else
    tw_write(out, "int %s = 1;", entry->threads);
  tw_write(out, "size_t %s = %s_workspace_size(%s);", bytes, entry->symbol,
           join_list(entry, entry->size_names, entry->threads));
  tw_write(out, "void *%s = %s == SIZE_MAX ? NULL : malloc(%s);", entry->workspace, bytes, bytes);
  tw_write(out, "int %s = %s_with_workspace(%s);", status, entry->symbol,
           join_list(entry, entry->names, last));
  tw_write(out, "free(%s);", entry->workspace);
  tw_write(out, "return %s;", status);
  tw_write_close(out);
}

static void describe(const Entry *entry, TwWriter *out) {
  const TwFunc *func = entry->func;
  g_autoptr(GString) text = g_string_new(NULL);
  g_string_append_printf(text, "The kernel %s.\n", func->name);
  for (int i = 0; i < func->params.count; i++) {
    const TwTensor *tensor = func->params.at[i].tensor;
    if (!tensor)
      continue;
    g_autofree char *type = tw_tensor_type_to_text(tensor);
    g_string_append_printf(text, "\n  %s %s: %s",
                           tensor->kind == TW_TENSOR_OUTPUT ? "writes" : "reads",
                           entry->names.at[i], type);
    if (is_table(func->params.at[i]))
      g_string_append_printf(text, ", which is %s", tw_name_exported_table(entry->arena, func, i));
  }
  for (int i = 0; i < func->assumptions.count; i++) {
    g_autofree char *assumption = tw_expr_to_text(func->assumptions.at[i]);
    g_string_append_printf(text, "\n  assumes %s", assumption);
  }
  for (int i = 0; i < func->attrs.count; i++) {
    const TwAttr *attr = &func->attrs.at[i];
    const char *quote = attr->is_text ? "\"" : "";
    if (!g_str_equal(attr->name, "c.prelude") && !g_str_equal(attr->name, "c.link"))
      g_string_append_printf(text, "\n  attr %s = %s%s%s", attr->name, quote, attr->value, quote);
  }
  tw_write_gap(out);
  tw_write_comment(out, text->str);
}

static void write_prototypes(const Entry *entry, TwWriter *header) {
  tw_write(header, "%s;", spell_heading(entry, entry->declared, false));
  if (!entry->scratch.has_workspace)
    return;
  tw_write_gap(header);
  tw_write_comment(header, "The bytes of scratch for at most that many threads, or SIZE_MAX if the "
                           "sizes are refused.");
  tw_write(header, "%s;", spell_size_heading(entry));
  tw_write_comment(header, "The same kernel in the caller's scratch, which may have any alignment "
                           "and contents.");
  tw_write(header, "%s;", spell_heading(entry, entry->declared, true));
}

static void write_nameless_prototypes(const Entry *entry, TwWriter *header) {
  tw_write(header, "%s;", spell_heading(entry, entry->types, false));
  if (!entry->scratch.has_workspace)
    return;
  TwStrings sizes = {0};
  for (int i = 0; i < entry->size_names.count; i++)
    tw_append(entry->arena, &sizes, tw_c_type_name(TW_INDEX));
  tw_write(header, "size_t %s_workspace_size(%s);", entry->symbol, join_list(entry, sizes, "int"));
  tw_write(header, "int %s_with_workspace(%s);", entry->symbol,
           join_list(entry, entry->types, "void *, int"));
}

/* Any header or program may have made a macro of a parameter's name, as <complex.h> does of I. */
static void declare_functions(const Entry *entry, TwWriter *header) {
  TwStrings names = tw_list_copy(entry->arena, entry->names);
  if (entry->scratch.has_workspace) {
    tw_append(entry->arena, &names, entry->workspace);
    tw_append(entry->arena, &names, entry->threads);
  }
  tw_write_long_directive(header, tw_arena_printf(entry->arena, "#if !defined(%s)",
                                                  tw_join(entry->arena, names, ") && !defined(")));
  write_prototypes(entry, header);
  tw_write_directive(header, "#else /* The name of a parameter is a macro. */");
  write_nameless_prototypes(entry, header);
  tw_write_directive(header, "#endif");
}

static void declare(const Entry *entry, TwWriter *header) {
  const TwFunc *func = entry->func;
  describe(entry, header);
  declare_functions(entry, header);
  for (int i = 0; i < func->params.count; i++) {
    if (!is_table(func->params.at[i]))
      continue;
    const TwTensor *table = func->params.at[i].tensor;
    const char *name = tw_name_exported_table(entry->arena, func, i);
    tw_write(header, "extern const %s %s[%" G_GINT64_FORMAT "];", tw_c_type_name(table->type), name,
             tw_array_length(table));
    tw_write_table(entry->unit, "const", name, table);
  }
}

TwExport tw_write_function(TwUnit *unit, TwWriter *header, const TwFunc *func) {
  Entry entry = {.unit = unit,
                 .arena = unit->arena,
                 .func = func,
                 .symbol = find_symbol(func),
                 .scratch = tw_scratch_from_func(unit->arena, func)};
  unit->symbol = entry.symbol;
  for (int i = 0; i < func->params.count; i++)
    name_param(&entry, func->params.at[i]);
  entry.workspace = add_variable(&entry, "workspace");
  entry.threads = add_variable(&entry, "threads");
  tw_declare_externs(unit, func);
  declare(&entry, header);
  describe(&entry, &unit->functions);
  if (entry.scratch.has_workspace)
    write_size_function(&entry);
  write_main_function(&entry);
  if (entry.scratch.has_workspace)
    write_allocating_function(&entry);
  for (int frames = entry.scratch.has_workspace ? 3 : 1; frames > 0; frames--)
    tw_stack_count_call(unit, func->params.count + 2);
  tw_stack_end_kernel(unit);
  tw_names_drop_to(unit->names, 0);
  return (TwExport){func, entry.symbol, entry.scratch.has_workspace, entry.scratch.is_parallel};
}
