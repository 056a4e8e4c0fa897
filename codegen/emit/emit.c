/* Plans the functions and the sections of a C file, and has them written. */
#include "codegen/emit/emit.h"

#include "codegen/emit/dispatch.h"
#include "codegen/emit/foreign.h"
#include "codegen/emit/function.h"
#include "codegen/emit/header.h"
#include "codegen/emit/processor.h"
#include "codegen/emit/source.h"
#include "codegen/emit/target-text.h"
#include "core/device/guards.h"
#include "core/ir/attributes.h"
#include "core/ir/walk.h"
#include "core/language/heading.h"

#include <string.h>

typedef struct {
  TwArena *arena;
  TwCode *code;
  TwIncludes *includes;
  TwUnits sections; /* one for each target, best first */
  TwUnit *entries;  /* that has the exported functions: the only section, or one more */
  TW_LIST(TwCVersions) versions; /* of each export */
} Emitter;

static bool find_float(const TwExpr *expr, void *data) {
  bool *is_found = data;
  *is_found |= tw_type_is_float(expr->type);
  return !*is_found;
}

static bool uses_floats(const TwFunc *func) {
  bool is_found = false;
  for (int i = 0; i < func->params.count; i++) {
    TwParam param = func->params.at[i];
    is_found |= tw_type_is_float(param.var ? param.var->type : param.tensor->type);
  }
  tw_stmt_visit(func->body, &(TwVisitor){.enter_expr = find_float, .data = &is_found});
  return is_found;
}

static bool check_header_name(const char *name, GError **error) {
  if (name && (strpbrk(name, "\"\\\n\r") || strstr(name, "??")))
    return tw_fail(error, TW_ERROR_INPUT, NULL,
                   _("C cannot include a file named “%s”. Choose a name without quotes, "
                     "backslashes, line breaks or “??”."),
                   name);
  return true;
}

static TwUnit *find_section(const Emitter *emitter, const char *target) {
  for (int i = 0; i < emitter->sections.count; i++)
    if (g_str_equal(emitter->sections.at[i]->target->name, target))
      return emitter->sections.at[i];
  return NULL;
}

static TwUnit *new_unit(const Emitter *emitter, TwTarget target) {
  TwUnit *unit = tw_unit_new(emitter->arena, tw_clone(emitter->arena, TwTarget, &target));
  unit->includes = emitter->includes;
  return unit;
}

static void add_sections(Emitter *emitter, TwVersions versions) {
  TwArena *arena = emitter->arena;
  for (int i = 0; i < versions.count; i++) {
    const TwVersion *version = &versions.at[i];
    if (!find_section(emitter, version->target))
      tw_append(arena, &emitter->sections, new_unit(emitter, tw_target_find(version->target)));
    TwUnit *unit = find_section(emitter, version->target);
    tw_collect_foreign_text(unit, version->func);
    unit->has_floats |= uses_floats(version->func);
  }
  bool is_single = emitter->sections.count == 1;
  emitter->entries =
      is_single ? emitter->sections.at[0] : new_unit(emitter, tw_target_find("generic"));
  emitter->entries->is_section = emitter->sections.count > 1;
  for (int i = 0; i < emitter->sections.count; i++) {
    emitter->sections.at[i]->is_section = !is_single;
    tw_append(emitter->code->arena, &emitter->code->targets,
              tw_arena_strdup(emitter->code->arena, emitter->sections.at[i]->target->name));
  }
}

/* As tw_product_as_thin_for_avx2. */
static const char *name_version(Emitter *emitter, const char *symbol, const TwCVersion *version) {
  TwArena *arena = emitter->arena;
  const char *name = tw_heading_read(arena, version->name).name;
  bool is_named = !g_str_equal(name, TW_DEFAULT_SCHEDULE) && version->export.func->kernel &&
                  version->export.func->kernel->condition;
  const char *stem = tw_arena_printf(arena, "tw_%s%s%s_for_%s", symbol, is_named ? "_as_" : "",
                                     is_named ? name : "", version->target->name);
  name = stem;
  for (int number = 2; !tw_names_claim(emitter->entries->names, name); number++)
    name = tw_arena_printf(arena, "%s_%d", stem, number);
  return name;
}

static bool needs_dispatch(TwCVersions versions) {
  return versions.count > 1 || versions.at[0]->target->features;
}

/* `all` starts with a version of the function, whose others follow somewhere. */
static bool add_export(Emitter *emitter, TwVersions all, GError **error) {
  TwArena *lasting = emitter->code->arena;
  TwVersions kept = {0};
  TwCVersions versions = {0};
  bool has_workspace = false, is_parallel = false;
  for (const TwVersion *each = all.at; each < all.at + all.count; each++) {
    if (!g_str_equal(each->func->name, all.at->func->name))
      continue;
    TwCVersion version = {each->name,
                          find_section(emitter, each->target)->target,
                          {.func = each->func},
                          tw_scratch_from_func(emitter->arena, each->func)};
    has_workspace |= version.scratch.has_workspace;
    is_parallel |= version.scratch.is_parallel;
    tw_append(emitter->arena, &versions, tw_clone(emitter->arena, TwCVersion, &version));
    tw_arena_keep(lasting, each->func->arena);
    tw_append(lasting, &kept,
              (TwVersion){tw_arena_strdup(lasting, each->name),
                          tw_arena_strdup(lasting, each->target), .func = each->func});
  }
  TwExport export =
      tw_describe_export(lasting, kept.at[kept.count - 1].func, has_workspace, is_parallel);
  export.versions = kept;
  tw_append(lasting, &emitter->code->exports, export);
  tw_append(emitter->arena, &emitter->versions, versions);
  for (int i = 0; emitter->entries->is_section && i < emitter->sections.count; i++)
    if (!tw_claim_symbols(emitter->sections.at[i], &export, error))
      return false;
  /* The defaults get the plainest names. */
  for (int i = versions.count - 1; i >= 0; i--)
    versions.at[i]->export =
        needs_dispatch(versions)
            ? tw_describe_version(emitter->arena, kept.at[i].func,
                                  name_version(emitter, export.symbol, versions.at[i]), &export)
            : export;
  return tw_claim_symbols(emitter->entries, &export, error) && tw_check_signatures(versions, error);
}

static void write_export(const Emitter *emitter, const TwExport *export, TwCVersions versions) {
  TwArena *lasting = emitter->code->arena;
  for (int i = 0; i < versions.count; i++) {
    TwCVersion *version = versions.at[i];
    TwUnit *unit = find_section(emitter, version->target->name);
    tw_write_functions(unit, lasting, &version->export, &version->scratch);
  }
  if (needs_dispatch(versions))
    tw_write_dispatch(emitter->entries, lasting, export, versions);
  if (export->is_parallel)
    tw_strings_add_once(lasting, &emitter->code->flags, "-fopenmp");
}

static void list_needs(const Emitter *emitter) {
  TwCode *code = emitter->code;
  for (int i = 0; i < emitter->sections.count; i++) {
    const TwUnit *unit = emitter->sections.at[i];
    if (tw_strings_contain(unit->headers, "math.h") || unit->names->user_text.count > 0)
      tw_strings_add_once(code->arena, &code->flags, "-lm");
    for (int j = 0; j < unit->links.count; j++) /* the functions keep the paths */
      tw_strings_add_once(code->arena, &code->links, unit->links.at[j]);
  }
  tw_list_flags(emitter->sections, code);
}

/* It stands with the kernels, since the clock may be a static variable of the prelude. */
static void write_clock(const Emitter *emitter) {
  TwUnit *unit = emitter->entries;
  TwCode *code = emitter->code;
  const char *text = tw_unit_get_clock(unit);
  if (!text || code->exports.count == 0)
    return;
  code->clock = tw_arena_printf(code->arena, "tw_clock_of_%s", code->exports.at[0].symbol);
  tw_write_gap(&unit->user_code);
  tw_write_open(&unit->user_code, "uint64_t %s(void) {", code->clock);
  tw_write_verbatim(&unit->user_code, tw_includes_get_text(unit->includes, text));
  tw_write_close(&unit->user_code);
}

static void write_section(TwWriter *out, TwUnit *unit, const char *first_symbol) {
  const char *guard = tw_c_if_architecture(unit->target);
  unit->first_symbol = tw_arena_printf(unit->arena, "%s_for_%s", first_symbol, unit->target->name);
  tw_write_gap(out);
  tw_write_comment(out, tw_arena_printf(unit->arena, "For the target %s.", unit->target->name));
  if (guard)
    tw_write_directive(out, guard);
  tw_write_unit(out, unit);
  if (guard)
    tw_write_paragraph(out, "#endif");
}

static void write_files(const Emitter *emitter) {
  TwCode *code = emitter->code;
  TwUnit *entries = emitter->entries;
  entries->first_symbol = code->exports.count ? code->exports.at[0].symbol : "empty";
  TwWriter source = {.arena = emitter->arena};
  tw_write_comment(&source, "Generated by Tilewright.");
  if (code->header_name)
    tw_write_paragraph(&source,
                       tw_arena_printf(emitter->arena, "#include \"%s\"", code->header_name));
  for (int i = emitter->sections.count - 1; entries->is_section && i >= 0; i--)
    write_section(&source, emitter->sections.at[i], entries->first_symbol);
  code->first_entry_line = tw_write_unit(&source, entries);
  TwWriter header = tw_write_header(entries, emitter->sections, code);
  code->source = tw_writer_get_text(&source, code->arena);
  code->header = tw_writer_get_text(&header, code->arena);
  for (int i = 0; i < source.lines.count; i++) {
    const TwPassage *passage = source.lines.at[i].passage;
    tw_append(code->arena, &code->passages, passage);
    tw_append(code->arena, &code->origins, passage ? passage->stmt->origin : (TwOrigin){0});
  }
}

/* `target` is that of all the versions, or NULL. */
static TwCode *emit(TwVersions versions, const TwTarget *target, const char *header_name,
                    GError **error) {
  if (!check_header_name(header_name, error))
    return NULL;
  for (int i = 0; i < versions.count; i++)
    if (!tw_check_hands_off(versions.at[i].func, NULL, error))
      return NULL;
  g_autoptr(TwArena) scratch = tw_arena_new();
  TwArena *arena = tw_arena_new();
  g_autoptr(TwCode) code = tw_new(arena, TwCode);
  code->arena = arena;
  code->header_name = header_name ? tw_arena_strdup(arena, header_name) : NULL;
  Emitter emitter = {scratch, code, .includes = tw_includes_new(scratch, header_name)};
  if (target)
    tw_append(scratch, &emitter.sections, new_unit(&emitter, *target));
  add_sections(&emitter, versions);
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
  for (int i = 0; i < versions.count; i++)
    if (g_hash_table_add(seen, (char *)versions.at[i].func->name) &&
        !add_export(&emitter, (TwVersions){.at = versions.at + i, .count = versions.count - i},
                    error))
      return NULL;
  for (int i = 0; i < code->exports.count; i++)
    write_export(&emitter, &code->exports.at[i], emitter.versions.at[i]);
  write_clock(&emitter);
  list_needs(&emitter);
  write_files(&emitter);
  return g_steal_pointer(&code);
}

TwCode *tw_emit_c(const TwFunc *const *funcs, int count, const TwTarget *target,
                  const char *header_name, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwVersions versions = {0};
  for (int i = 0; i < count; i++)
    tw_append(arena, &versions, (TwVersion){TW_DEFAULT_SCHEDULE, target->name, .func = funcs[i]});
  return emit(versions, target, header_name, error);
}

TwCode *tw_emit_versions(TwVersions versions, const char *header_name, GError **error) {
  return emit(versions, NULL, header_name, error);
}

void tw_code_unref(TwCode *code) {
  tw_arena_unref(code->arena);
}
