#include "codegen/emit/header.h"

#include "codegen/emit/stack.h"
#include "codegen/emit/tables.h"
#include "core/base/path.h"
#include "core/ir/attributes.h"
#include "core/ir/print.h"
#include "core/ir/products.h"
#include "core/language/c-words.h"
#include "core/language/heading.h"

static bool is_for_linker(const char *flag) {
  return g_str_has_prefix(flag, "-l") || g_str_has_prefix(flag, "-L") ||
         g_str_has_prefix(flag, "-Wl,");
}

/* Of the `cflags` of the target blocks, either those that only the linker needs or the others. */
static TwStrings list_declared_flags(TwArena *arena, TwUnits sections, bool links) {
  TwTargetBlocks seen = {0};
  TwStrings flags = {0};
  for (int i = 0; i < sections.count; i++)
    for (int j = 0; j < sections.at[i]->target_blocks.count; j++) {
      const TwTargetBlock *block = sections.at[i]->target_blocks.at[j];
      bool is_new = !tw_target_blocks_find(seen, block->name);
      tw_append(arena, &seen, block);
      for (int k = 0; is_new && k < block->cflags.count; k++)
        if (is_for_linker(block->cflags.at[k]) == links)
          tw_append(arena, &flags, block->cflags.at[k]);
    }
  return flags;
}

bool tw_flags_name_processor(TwStrings flags) {
  for (int i = 0; i < flags.count; i++)
    if (g_str_has_prefix(flags.at[i], "-march=") || g_str_has_prefix(flags.at[i], "-mcpu="))
      return true;
  return false;
}

static bool is_for_this_processor(TwUnits sections) {
  const TwUnit *unit = sections.at[0];
  return !unit->target->is_builtin &&
         !tw_flags_name_processor(list_declared_flags(unit->arena, sections, false));
}

/* What `check` compiles with, where the file's own attributes and pragmas may not be enough: they
 * reach neither a user's prelude nor a linked file, and a user's target has none. No flag could
 * suit several targets. */
static TwStrings list_target_flags(TwArena *arena, TwUnits sections) {
  if (sections.count != 1)
    return (TwStrings){0};
  const TwUnit *unit = sections.at[0];
  const TwTarget *target = unit->target;
  if (target->is_builtin && !(target->features && (unit->has_user_prelude || unit->links.count)))
    return (TwStrings){0};
  TwStrings flags = {0};
  tw_append(arena, &flags, "-ffp-contract=fast");
  tw_target_add_features(arena, target, "-m", &flags);
  if (is_for_this_processor(sections))
    tw_append(arena, &flags, "-march=native");
  return flags;
}

static void add_folder_of(TwArena *arena, TwStrings *flags, const char *file) {
  if (!file)
    return;
  g_autofree char *path = tw_path_resolve(NULL, file);
  g_autofree char *folder = g_path_get_dirname(path);
  tw_strings_add_once(arena, flags, tw_arena_printf(arena, "-iquote%s", folder));
}

static TwStrings list_user_headers(TwUnits sections) {
  TwStrings headers = {0};
  for (int i = 0; i < sections.count; i++)
    for (int j = 0; j < sections.at[i]->user_headers.count; j++)
      if (!g_path_is_absolute(sections.at[i]->user_headers.at[j]))
        tw_strings_add_once(sections.at[i]->arena, &headers, sections.at[i]->user_headers.at[j]);
  return headers;
}

/* A header that is not beside its text may be beside the kernel, or beside a linked file. */
static TwStrings list_folder_flags(TwUnits sections, const TwCode *code) {
  TwStrings flags = {0};
  if (list_user_headers(sections).count == 0)
    return flags;
  TwStrings folders = sections.at[0]->includes->folders;
  for (int i = 0; i < folders.count; i++)
    tw_append(code->arena, &flags, tw_arena_printf(code->arena, "-iquote%s", folders.at[i]));
  for (int i = 0; i < code->exports.count; i++) {
    const TwKernel *kernel = code->exports.at[i].func->kernel;
    add_folder_of(code->arena, &flags, kernel ? kernel->where.file : NULL);
  }
  for (int i = 0; i < code->links.count; i++)
    add_folder_of(code->arena, &flags, code->links.at[i]);
  return flags;
}

static TwStrings concatenate(TwArena *arena, TwStrings first, TwStrings second) {
  first = tw_list_copy(arena, first);
  for (int i = 0; i < second.count; i++)
    tw_append(arena, &first, second.at[i]);
  return first;
}

void tw_list_flags(TwUnits sections, TwCode *code) {
  TwArena *arena = code->arena;
  code->own_cflags = concatenate(arena, list_folder_flags(sections, code),
                                 list_declared_flags(arena, sections, false));
  code->cflags = concatenate(arena, list_target_flags(arena, sections), code->own_cflags);
  code->flags = concatenate(arena, list_declared_flags(arena, sections, true), code->flags);
}

static void describe_declared_flags(TwArena *arena, TwUnits sections, GString *text) {
  TwStrings flags = concatenate(arena, list_declared_flags(arena, sections, false),
                                list_declared_flags(arena, sections, true));
  if (flags.count)
    g_string_append(text, "\nIts target also needs these flags:");
  for (int i = 0; i < flags.count; i++) {
    const char *flag = flags.at[i], *path = tw_c_flag_find_path(flag);
    g_autofree char *name = path ? g_path_get_basename(path) : NULL;
    g_string_append_printf(text, "%s%.*s", i ? " " : "\n  ",
                           (int)(path ? (size_t)(path - flag) : strlen(flag)), flag);
    if (name)
      g_string_append_printf(text, "<the path of %s>", name);
  }
}

static void describe_targets(TwUnits sections, GString *text) {
  if (sections.count > 1)
    g_string_append(text, "\nIt runs the first of these targets that the processor has:");
  for (int i = 0; i < sections.count; i++) {
    const TwUnit *unit = sections.at[i];
    if (sections.count > 1)
      g_string_append_printf(text, "\n  %s%s%s", unit->target->name,
                             unit->features ? ", which needs " : "",
                             unit->features ? unit->features : "");
    else if (is_for_this_processor(sections))
      g_string_append(text, "\nTo build for another processor, name that one in -march.");
    else if (unit->features)
      g_string_append_printf(text, "\nIt runs only on processors with %s.", unit->features);
  }
}

/* It names no folder, so that the header is the same wherever it is exported. */
static void describe_build(const TwUnit *unit, TwUnits sections, const TwCode *code,
                           GString *text) {
  TwStrings flags = list_target_flags(unit->arena, sections);
  TwStrings user_headers = list_user_headers(sections);
  g_string_append_printf(text, "Compile with -O2%s%s.", flags.count ? " " : "",
                         tw_join(unit->arena, flags, " "));
  if (tw_strings_contain(code->flags, "-fopenmp"))
    g_string_append_printf(text, "%cAdd -fopenmp, or it runs on one thread.",
                           flags.count ? '\n' : ' ');
  if (tw_strings_contain(code->flags, "-lm"))
    g_string_append(text, " Link with -lm.");
  describe_targets(sections, text);
  describe_declared_flags(unit->arena, sections, text);
  if (user_headers.count)
    g_string_append_printf(text, "\nAdd -I with the folder of each header that it includes:\n  %s",
                           tw_join(unit->arena, user_headers, "\n  "));
  if (code->links.count)
    g_string_append(text, "\nBuild it together with:");
  for (int i = 0; i < code->links.count; i++) {
    g_autofree char *name = g_path_get_basename(code->links.at[i]);
    g_string_append_printf(text, "\n  %s", name);
  }
}

static void describe_stack(TwUnits sections, GString *text) {
  int64_t kibibytes = 0;
  bool has_user_text = false;
  for (int i = 0; i < sections.count; i++) {
    kibibytes = MAX(kibibytes, tw_stack_kibibytes(sections.at[i]));
    has_user_text |= sections.at[i]->has_user_text;
  }
  g_string_append_printf(
      text,
      "\n\nEach thread needs at most %" G_GINT64_FORMAT " KiB of stack, even at "
      "-O0, besides what the C library%s.",
      kibibytes, has_user_text ? ",\nOpenMP and your own C text take" : " and\nOpenMP take");
}

static void describe_versions(TwVersions versions, GString *text) {
  g_autoptr(TwArena) arena = tw_arena_new();
  if (versions.count > 1)
    g_string_append(text, "\n\nIts versions, in the order in which it tries them:");
  for (int i = 0; versions.count > 1 && i < versions.count; i++) {
    TwHeading heading = tw_heading_read(arena, versions.at[i].name);
    heading.targets = (TwStrings){0};
    g_string_append_printf(text, "\n  %s: %s", versions.at[i].target,
                           tw_heading_format(arena, heading));
  }
}

static void describe_data_assumptions(const TwKernel *kernel, GString *text) {
  for (int i = 0; kernel && i < kernel->data_assumptions.count; i++) {
    const TwDataAssumption *assumption = &kernel->data_assumptions.at[i];
    g_autofree char *test = tw_expr_to_text(assumption->test);
    g_string_append_printf(text, "\n  assumes %s", test);
    if (assumption->tensor)
      g_string_append_printf(text,
                             "\n    of each element of %s. It is not tested: the caller must "
                             "ensure it.",
                             assumption->tensor->name);
  }
}

static void describe_products(const TwKernel *kernel, GString *text) {
  for (int i = 0; kernel && i < kernel->products.count; i++) {
    g_autofree char *product = tw_expr_to_text(kernel->products.at[i]);
    g_string_append_printf(text, "\n  returns %d if %s is above 2^%d, counting a size of 0 as 1",
                           TW_STATUS_BAD_SIZE, product, TW_PRODUCT_BITS);
  }
}

void tw_write_description(TwWriter *out, const TwExport *export) {
  const TwFunc *func = export->func;
  g_autoptr(GString) text = g_string_new(NULL);
  g_string_append_printf(text, "The kernel %s.\n", func->name);
  for (int i = 0; i < export->plain->params.count; i++) {
    const TwCParam *param = export->plain->params.at[i];
    if (!param->param.tensor)
      continue;
    g_autofree char *type = tw_tensor_type_to_text(param->param.tensor);
    g_string_append_printf(text, "\n  %s %s: %s",
                           param->is_const             ? "reads"
                           : param->param.tensor->home ? "reads and writes"
                                                       : "writes",
                           param->name, type);
    if (param->table)
      g_string_append_printf(text, ", which is %s", param->table);
    for (int d = 0; d < param->param.tensor->strides.count; d++)
      g_string_append_printf(text, "%s%s", d ? ", " : ", a view with the strides ",
                             export->plain->params.at[i + 1 + d]->name);
  }
  for (int i = 0; i < func->assumptions.count; i++) {
    /* The last version's condition is just one of those that the function accepts. */
    if (export->versions.count > 1 && func->assumptions.at[i] == func->kernel->condition)
      continue;
    g_autofree char *assumption = tw_expr_to_text(func->assumptions.at[i]);
    g_string_append_printf(text, "\n  assumes %s", assumption);
  }
  describe_data_assumptions(func->kernel, text);
  describe_products(func->kernel, text);
  for (int i = 0; i < func->attrs.count; i++) {
    const TwAttr *attr = &func->attrs.at[i];
    const char *quote = attr->is_text ? "\"" : "";
    if (!g_str_equal(attr->name, "c.prelude") && !g_str_equal(attr->name, "c.link"))
      g_string_append_printf(text, "\n  attr %s = %s%s%s", attr->name, quote, attr->value, quote);
  }
  describe_versions(export->versions, text);
  tw_write_gap(out);
  tw_write_comment(out, text->str);
}

static void write_prototypes(TwWriter *out, const TwExport *export, TwParamStyle style) {
  for (int i = 0; i < export->functions.count; i++) {
    const TwCFunction *function = export->functions.at[i];
    if (style == TW_PARAMS_NAMED && i == 1)
      tw_write_gap(out);
    if (style == TW_PARAMS_NAMED && function->comment)
      tw_write_comment(out, function->comment);
    tw_write(out, "%s;", tw_c_heading(out->arena, function, style));
  }
}

/* Any header or program may have made a macro of a parameter's name, as <complex.h> does of I. */
static void declare(TwWriter *out, const TwExport *export) {
  TwCParams params = (export->has_workspace ? export->with_workspace : export->plain)->params;
  TwStrings names = {0};
  for (int i = 0; i < params.count; i++)
    tw_append(out->arena, &names, params.at[i]->name);
  tw_write_description(out, export);
  tw_write_long_directive(out, tw_arena_printf(out->arena, "#if !defined(%s)",
                                               tw_join(out->arena, names, ") && !defined(")));
  write_prototypes(out, export, TW_PARAMS_NAMED);
  tw_write_directive(out, "#else /* The name of a parameter is a macro. */");
  write_prototypes(out, export, TW_PARAMS_NAMELESS);
  tw_write_directive(out, "#endif");
  for (int i = 0; i < params.count; i++)
    if (params.at[i]->table)
      tw_write(out, "extern const %s %s[%" G_GINT64_FORMAT "];", params.at[i]->type,
               params.at[i]->table, tw_array_length(params.at[i]->param.tensor));
}

static bool takes_view(const TwCode *code) {
  for (int i = 0; i < code->exports.count; i++)
    for (int j = 0; j < code->exports.at[i].plain->params.count; j++)
      if (code->exports.at[i].plain->params.at[j]->role == TW_PASSES_STRIDE)
        return true;
  return false;
}

TwWriter tw_write_header(const TwUnit *unit, TwUnits sections, const TwCode *code) {
  TwWriter out = {.arena = unit->arena};
  g_autoptr(GString) text = g_string_new(
      "Generated by Tilewright.\n\n"
      "Tensors are dense and row-major, and an output must not overlap another tensor. A kernel\n"
      "returns 0, or else writes nothing and returns");
  for (int status = 1; status < TW_STATUS_COUNT; status++) {
    bool is_last = status == TW_STATUS_COUNT - 1;
    g_assert(tw_status_causes[status]);
    g_string_append_printf(text, "%c%s%d for %s%s", status % 2 ? ' ' : '\n', is_last ? "or " : "",
                           status, tw_status_causes[status], is_last ? ".\n\n" : ",");
  }
  if (takes_view(code))
    g_string_append(text, "A view is the exception. Its pointer is to element [0, 0, ...], and "
                          "each stride is the number\n"
                          "of elements from one index to the next; a last dimension that has none "
                          "is dense. Strides may\n"
                          "be negative. Those of a view that is only read may be 0 or overlap, but "
                          "the elements of one\n"
                          "that is written must all be apart. Nothing between the elements is read "
                          "or written, so another\n"
                          "tensor may lie there.\n\n");
  describe_build(unit, sections, code, text);
  describe_stack(sections, text);
  tw_write_comment(&out, text->str);
  tw_write(&out, "#ifndef TW_%s_H", unit->first_symbol);
  tw_write(&out, "#define TW_%s_H", unit->first_symbol);
  TwStrings headers = {0};
  if (tw_strings_contain(unit->headers, "stdbool.h"))
    tw_append(unit->arena, &headers, "stdbool.h");
  if (tw_strings_contain(unit->headers, "stddef.h"))
    tw_append(unit->arena, &headers, "stddef.h");
  tw_write_includes(&out, headers);
  tw_write_paragraph(&out, "#ifdef __cplusplus\nextern \"C\" {\n#endif");
  for (int i = 0; i < code->exports.count; i++)
    declare(&out, &code->exports.at[i]);
  if (code->clock) {
    tw_write_gap(&out);
    tw_write_comment(&out, "Reads the target's clock.");
    tw_write(&out, "uint64_t %s(void);", code->clock);
  }
  tw_write_paragraph(&out, "#ifdef __cplusplus\n}\n#endif\n\n#endif");
  return out;
}
