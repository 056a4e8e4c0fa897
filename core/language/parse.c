/* Gathers a file, its imports and the built-in intrinsics into a program. */
#include "core/language/parse.h"

#include "core/base/path.h"
#include "core/language/conditions.h"
#include "core/language/constants.h"
#include "core/language/functions.h"
#include "core/language/impls.h"
#include "core/language/kernels.h"
#include "core/language/library.h"
#include "core/language/limits.h"
#include "core/language/outline.h"
#include "core/language/text.h"
#include "core/target/host.h"

#include <stdlib.h>

typedef struct {
  TwChecker checker;
  TwProgram *program;
  TW_LIST(const TwFileSyntax *) files; /* each after those that it imports */
  GHashTable *is_finished;             /* by real path */
  TwStrings functions;                 /* the names of those in `files` */
  size_t bytes;
  int definitions;
  bool is_builtin;
} Reader;

static Reader start_reader(const char *path, GError **error) {
  TwArena *arena = tw_arena_new(), *scratch = tw_arena_new();
  Reader reader = {{arena, scratch, .error = error}, .program = tw_new(arena, TwProgram)};
  reader.program->arena = arena;
  reader.program->path = path ? tw_arena_strdup(arena, path) : NULL;
  reader.is_finished = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
  reader.checker.lifted_names = g_hash_table_new(g_str_hash, g_str_equal);
  return reader;
}

static TwProgram *finish_reader(Reader *reader, bool succeeded) {
  g_hash_table_unref(reader->is_finished);
  g_hash_table_unref(reader->checker.lifted_names);
  tw_arena_unref(reader->checker.scratch);
  if (!succeeded)
    g_clear_pointer(&reader->program, tw_program_unref);
  return reader->program;
}

static bool read_text(Reader *reader, const char *text, const char *path, int depth);

static bool read_import(Reader *reader, const TwToken *name, int depth) {
  GError **error = reader->checker.error;
  g_autofree char *path = tw_path_resolve(name->where.file, name->text);
  tw_dependencies_add(reader->checker.dependencies, path, TW_DEPENDENCY_READ);
  char *real = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? realpath(path, NULL) : NULL;
  if (!real)
    return tw_fail(error, TW_ERROR_INPUT, &name->where, _("there is no file %s."), path);
  gpointer is_finished = NULL;
  if (g_hash_table_lookup_extended(reader->is_finished, real, NULL, &is_finished)) {
    free(real);
    return is_finished || tw_fail(error, TW_ERROR_INPUT, &name->where,
                                  _("the imports make a cycle: %s leads back here."), name->text);
  }
  g_hash_table_insert(reader->is_finished, real, NULL);
  if (depth > TW_MAX_IMPORT_DEPTH)
    return tw_fail(error, TW_ERROR_LIMIT, &name->where,
                   _("imports are nested deeper than the limit of %d."), TW_MAX_IMPORT_DEPTH);
  g_autofree char *text = tw_text_load(path, TW_MAX_SOURCE_BYTES, error);
  bool is_read =
      text && read_text(reader, text, tw_arena_strdup(reader->checker.arena, path), depth);
  g_hash_table_insert(reader->is_finished, strdup(real), GINT_TO_POINTER(true));
  tw_error_locate(error, &name->where);
  return is_read;
}

static bool count_definitions(Reader *reader, int count) {
  reader->definitions += count;
  return reader->definitions <= TW_MAX_DEFINITIONS ||
         tw_fail(reader->checker.error, TW_ERROR_LIMIT, NULL,
                 _("the file and its imports have more than the limit of %d definitions."),
                 TW_MAX_DEFINITIONS);
}

static bool read_text(Reader *reader, const char *text, const char *path, int depth) {
  TwChecker *checker = &reader->checker;
  reader->bytes += strlen(text);
  if (reader->bytes > TW_MAX_SOURCE_BYTES)
    return tw_fail(checker->error, TW_ERROR_LIMIT, NULL,
                   _("the text and its imports are larger than the limit of %d MiB."),
                   TW_MAX_SOURCE_BYTES >> 20);
  const TwToken *tokens = tw_tokenize(checker->scratch, checker->arena, text, path);
  TwFileOutline outline = tw_outline_file(checker->scratch, tokens);
  if (!count_definitions(reader, outline.imports.count + outline.functions.count))
    return false;
  for (int i = 0; i < outline.imports.count; i++)
    if (!read_import(reader, outline.imports.at[i], depth + 1))
      return false;
  for (int i = 0; i < outline.functions.count; i++)
    tw_append(checker->scratch, &reader->functions, outline.functions.at[i]->text);
  TwCursor cursor = {checker->scratch, text, tokens, .error = checker->error, reader->functions};
  TwFileSyntax *file = tw_new(checker->scratch, TwFileSyntax);
  if (!tw_parse_file(&cursor, checker->arena, path, file) ||
      !count_definitions(reader, file->constants.count + file->memories.count +
                                     file->targets.count + file->kernels.count +
                                     file->scripts.count))
    return false;
  tw_append(checker->scratch, &reader->files, file);
  return true;
}

static bool refuse_twin(Reader *reader, const char *name, const TwLocation *where,
                        const TwLocation *first) {
  if (where->file == first->file || !first->file)
    return tw_fail(reader->checker.error, TW_ERROR_INPUT, where,
                   _("'%s' is already defined, on line %d."), name, first->line);
  return tw_fail(reader->checker.error, TW_ERROR_INPUT, where,
                 _("'%s' is already defined, on line %d of %s."), name, first->line, first->file);
}

static bool add_memory(Reader *reader, const TwMemory *memory) {
  TwProgram *program = reader->program;
  for (int i = 0; i < program->memories.count; i++)
    if (g_str_equal(program->memories.at[i]->name, memory->name))
      return refuse_twin(reader, memory->name, &memory->where, &program->memories.at[i]->where);
  tw_append(program->arena, &program->memories, memory);
  return true;
}

static bool add_target(Reader *reader, const TwTargetBlock *target) {
  TwProgram *program = reader->program;
  const TwTargetBlock *twin = tw_target_blocks_find(program->targets, target->name);
  if (twin)
    return refuse_twin(reader, target->name, &target->where, &twin->where);
  tw_append(program->arena, &program->targets, target);
  reader->checker.targets = program->targets;
  return true;
}

static const TwKernel *find_description(const TwProgram *program, int count, const char *name) {
  for (int i = 0; i < count; i++)
    if (g_str_equal(program->intrinsics.at[i]->description->name, name))
      return program->intrinsics.at[i]->description;
  return NULL;
}

static bool add_intrinsic(Reader *reader, const TwKernelSyntax *syntax) {
  TwProgram *program = reader->program;
  const TwKernel *twin = find_description(program, program->intrinsics.count, syntax->name->text);
  if (twin)
    return refuse_twin(reader, twin->name, &syntax->name->where, &twin->where);
  const TwIntrinsic *intrinsic =
      tw_build_intrinsic(&reader->checker, syntax, program, reader->is_builtin);
  if (intrinsic)
    tw_append(program->arena, &program->intrinsics, intrinsic);
  return intrinsic != NULL;
}

static bool add_kernel(Reader *reader, const TwKernelSyntax *syntax) {
  TwProgram *program = reader->program;
  for (int i = 0; i < program->kernels.count; i++)
    if (tw_token_is(syntax->name, program->kernels.at[i]->name))
      return refuse_twin(reader, syntax->name->text, &syntax->name->where,
                         &program->kernels.at[i]->where);
  const TwKernel *kernel = tw_build_kernel(&reader->checker, syntax);
  if (kernel)
    tw_append(program->arena, &program->kernels, kernel);
  return kernel != NULL;
}

static bool add_script(Reader *reader, const TwScriptSyntax *syntax) {
  TwProgram *program = reader->program;
  TwScript *script = tw_clone(program->arena, TwScript, &syntax->script);
  script->kernel = tw_program_find_kernel(program, syntax->kernel->text, reader->checker.error);
  tw_error_locate(reader->checker.error, &syntax->kernel->where);
  const TwHeadingSyntax *heading = syntax->heading;
  for (int i = 0; script->kernel && i < heading->targets.count; i++)
    if (!tw_program_check_target(program, heading->targets.at[i]->text, reader->checker.error)) {
      tw_error_locate(reader->checker.error, &heading->targets.at[i]->where);
      return false;
    }
  if (script->kernel && heading->condition)
    script->kernel = tw_kernel_restrict(program->arena, program, script->kernel, heading->condition,
                                        heading->heading.condition, reader->checker.error);
  if (script->kernel)
    tw_append(program->arena, &program->scripts, script);
  return script->kernel != NULL;
}

static bool has_kernel(const TwFileSyntax *file) {
  for (int i = 0; i < file->kernels.count; i++)
    if (!file->kernels.at[i]->is_intrinsic)
      return true;
  return false;
}

/* The module is the kernels of the file itself; if it has none, those of its imports. */
static bool check_files(Reader *reader) {
  int last = reader->files.count - 1;
  int first_of_module = last >= 0 && has_kernel(reader->files.at[last]) ? last : 0;
  TwDefinitions constants = {0};
  TwFunctionSyntaxes functions = {0};
  bool is_sound = true;
  for (int f = 0; f <= last; f++) {
    const TwFileSyntax *file = reader->files.at[f];
    for (int i = 0; i < file->constants.count; i++)
      tw_append(reader->checker.scratch, &constants, file->constants.at[i]);
    for (int i = 0; i < file->functions.count; i++)
      tw_append(reader->checker.scratch, &functions, file->functions.at[i]);
    for (int i = 0; is_sound && i < file->memories.count; i++)
      is_sound = add_memory(reader, file->memories.at[i]);
    for (int i = 0; is_sound && i < file->targets.count; i++)
      is_sound = add_target(reader, file->targets.at[i]);
  }
  is_sound = is_sound && tw_declare_functions(&reader->checker, functions) &&
             tw_define_globals(&reader->checker, constants) &&
             tw_check_functions(&reader->checker, functions);
  if (is_sound)
    reader->program->numbers = tw_list_numbers(&reader->checker);
  for (int f = 0; f <= last; f++)
    for (int i = 0; is_sound && i < reader->files.at[f]->kernels.count; i++) {
      const TwKernelSyntax *syntax = reader->files.at[f]->kernels.at[i];
      is_sound = syntax->is_intrinsic ? add_intrinsic(reader, syntax)
                                      : f < first_of_module || add_kernel(reader, syntax);
    }
  is_sound = is_sound && tw_unite_queues(reader->program, reader->checker.error);
  for (int f = first_of_module; f <= last; f++)
    for (int i = 0; is_sound && i < reader->files.at[f]->scripts.count; i++)
      is_sound = add_script(reader, &reader->files.at[f]->scripts.at[i]);
  return is_sound;
}

static void *parse_builtins(void *unused) {
  g_autoptr(GError) error = NULL;
  Reader reader = start_reader(NULL, &error);
  reader.is_builtin = true;
  TwBuiltinFiles files = tw_builtin_intrinsic_files(reader.checker.arena);
  bool is_read = true;
  for (int i = 0; is_read && i < files.count; i++)
    is_read = read_text(&reader, files.at[i].text, files.at[i].name, 0);
  if (!is_read || !check_files(&reader))
    g_error("the built-in intrinsics do not parse: %s", tw_error_format(error));
  return finish_reader(&reader, true);
}

/* They never change, so one copy serves the whole process. */
static void add_builtins(TwProgram *program) {
  static GOnce once = G_ONCE_INIT;
  const TwProgram *builtins = g_once(&once, parse_builtins, NULL);
  int own = program->intrinsics.count;
  for (int i = 0; i < builtins->intrinsics.count; i++)
    if (!find_description(program, own, builtins->intrinsics.at[i]->description->name))
      tw_append(program->arena, &program->intrinsics, builtins->intrinsics.at[i]);
}

TwProgram *tw_program_parse(const char *text, const char *path, GError **error) {
  return tw_program_parse_tracked(text, path, NULL, error);
}

TwProgram *tw_program_parse_tracked(const char *text, const char *path,
                                    TwDependencies *dependencies, GError **error) {
  Reader reader = start_reader(path, error);
  reader.checker.dependencies = dependencies;
  char *real = path ? realpath(path, NULL) : NULL;
  if (real)
    g_hash_table_insert(reader.is_finished, real, NULL);
  g_autofree char *clean = tw_text_clean(text);
  bool is_sound = read_text(&reader, clean, reader.program->path, 0) && check_files(&reader);
  if (is_sound)
    add_builtins(reader.program);
  return finish_reader(&reader, is_sound);
}

TwProgram *tw_program_load(const char *path, GError **error) {
  g_autofree char *text = tw_text_load(path, TW_MAX_SOURCE_BYTES, error);
  return text ? tw_program_parse(text, path, error) : NULL;
}

const TwScript *tw_program_find_script(const TwProgram *program, const TwKernel *kernel,
                                       const char *name) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TW_LIST(const TwScript *) scripts = {0};
  TwStrings names = {0};
  for (int i = 0; i < program->scripts.count; i++)
    if (tw_kernel_get_whole(program->scripts.at[i]->kernel) == kernel) {
      tw_append(arena, &scripts, program->scripts.at[i]);
      tw_append(arena, &names, program->scripts.at[i]->name);
    }
  TwTarget target =
      tw_host_find_target(tw_host_get_local(), tw_program_get_default_target(program));
  TwInts suiting = tw_list_suiting(arena, names, name, target.name);
  if (suiting.count > 0)
    return scripts.at[suiting.at[suiting.count - 1]];
  for (int i = names.count - 1; name && i >= 0; i--)
    if (g_str_equal(names.at[i], name))
      return scripts.at[i];
  return NULL;
}
