#include "core/language/constants.h"

#include "core/base/path.h"
#include "core/interpreter/interpreter.h"
#include "core/interpreter/npy.h"
#include "core/ir/attributes.h"
#include "core/language/functions.h"
#include "core/language/limits.h"
#include "core/language/recurrences.h"
#include "core/language/typing.h"

#include <glib/gstdio.h>

static bool refuse_run_time_values(const TwKernelScope *scope, const TwSyntaxNode *node) {
  const TwSyntaxNode *use = tw_find_use(scope, node, TW_SYMBOL_SIZE);
  use = use ? use : tw_find_use(scope, node, TW_SYMBOL_SCALAR);
  use = use ? use : tw_find_use(scope, node, TW_SYMBOL_TENSOR);
  return !use || TW_REFUSE(scope, use->token,
                           _("a constant is computed at compile time, so it cannot use %s. Leave "
                             "out 'const' to make it a stage."),
                           use->token->text);
}

static bool check_compile_time(const TwKernelScope *scope, const TwDefinition *definition) {
  for (int i = 0; i < definition->axes.count; i++)
    if (!refuse_run_time_values(scope, definition->axes.at[i].extent))
      return false;
  for (int i = 0; i < definition->declared.shape.count; i++)
    if (!refuse_run_time_values(scope, definition->declared.shape.at[i]))
      return false;
  return !definition->value || refuse_run_time_values(scope, definition->value);
}

static bool reserve_elements(const TwKernelScope *scope, const TwToken *name, int64_t count) {
  if (count == 0)
    return TW_REFUSE(scope, name, _("the table %s is empty."), name->text);
  if (count < 0 || count > TW_MAX_TABLE_ELEMENTS - scope->checker->table_elements)
    return TW_REFUSE_LIMIT(scope, name,
                           _("constant tables hold more than the limit of %d elements. Pass %s as "
                             "a parameter instead."),
                           TW_MAX_TABLE_ELEMENTS, name->text);
  scope->checker->table_elements += count;
  return true;
}

static bool reserve_table(const TwKernelScope *scope, const TwToken *name, const TwTensor *tensor) {
  int64_t shape[TW_MAX_RANK];
  return reserve_elements(scope, name, tw_tensor_measure(tensor, (TwBindings){0}, shape, NULL));
}

/* A table may read itself, as a stage may. The interpreter then tests the order of each read. */
static bool build_definition(TwDeclaredStage *stage, TwSymbol itself, const TwType *type) {
  TwStrings names = {0};
  if (stage->definition->has_axes)
    tw_list_loaded_names(stage->scope.checker->scratch, stage->definition, &names);
  const TwSymbol *outer = tw_kernel_scope_find(&stage->scope, itself.name->text);
  if (outer || !tw_strings_contain(names, itself.name->text))
    return tw_build_stage(stage, type);
  return tw_kernel_scope_add(&stage->scope, itself) &&
         tw_build_recurrence((TwDeclaredStages){.at = &stage, .count = 1}, 1);
}

/* Runs a definition as the one output of a kernel with no inputs. */
static TwArray *compute(const TwKernelScope *outer, const TwDefinition *definition,
                        const TwType *type) {
  TwChecker *checker = outer->checker;
  const TwToken *name = definition->declared.name;
  TwKernel kernel = {.name = name->text};
  TwKernelScope scope = *outer;
  scope.kernel = &kernel;
  TwDeclaredStage stage;
  TwSymbol itself = tw_declare_stage(&scope, definition, TW_TENSOR_OUTPUT, &stage);
  const TwTensor *tensor = itself.tensor;
  if (!build_definition(&stage, itself, type) || !reserve_table(&scope, name, tensor))
    return NULL;
  g_autoptr(TwInterpreter) interpreter =
      tw_interpreter_new(&kernel, (TwBindings){0}, NULL, NULL, checker->error);
  if (!interpreter)
    return NULL;
  checker->table_work += tw_interpreter_estimate_work(interpreter);
  if (checker->table_work > TW_MAX_TABLE_WORK) {
    TW_REFUSE_LIMIT(&scope, name,
                    _("computing the constants takes more than the limit of %d operations. Load "
                      "%s from a .npy file instead."),
                    TW_MAX_TABLE_WORK, name->text);
    return NULL;
  }
  return tw_interpreter_compute(interpreter, tensor, checker->error);
}

static bool compute_element(const TwKernelScope *scope, const TwToken *name, TwSyntaxNode *node,
                            TwType type, TwValue *value) {
  if (tw_syntax_is_number(node))
    return tw_infer_type(scope, node) && tw_require_type(scope, node, type) &&
           tw_read_literal(scope, node, type, value);
  g_autoptr(TwArray) array =
      compute(scope, &(TwDefinition){.declared.name = name, .value = node}, &type);
  if (array)
    *value = tw_value_load(type, array->data, 0);
  return array != NULL;
}

/* Fills the part of `array` at `offset` whose first dimension is `dimension`, from a list that is
 * nested like it, or flat. */
static bool fill(const TwKernelScope *scope, const TwToken *name, TwSyntaxNode *node,
                 TwArray *array, int dimension, int64_t offset) {
  if (node->kind != TW_SYNTAX_LIST && dimension == array->rank) {
    TwValue value;
    if (!compute_element(scope, name, node, array->type, &value))
      return false;
    tw_value_store(array->type, array->data, offset, value);
    return true;
  }
  if (node->kind != TW_SYNTAX_LIST)
    return TW_REFUSE(scope, node->token, _("expected a list of the elements of %s, in [ ]."),
                     name->text);
  bool is_nested = node->args.count > 0 && node->args.at[0]->kind == TW_SYNTAX_LIST;
  if (is_nested && dimension + 1 >= array->rank)
    return TW_REFUSE(scope, node->token, _("these lists are nested deeper than %s, of rank %d."),
                     name->text, array->rank);
  int inner = is_nested ? dimension + 1 : array->rank;
  int64_t count = 1;
  for (int i = dimension; i < inner; i++)
    count *= array->shape[i];
  if (node->args.count != count)
    return TW_REFUSE(scope, node->token, _("the shape of %s needs %d items in this list, not %d."),
                     name->text, (int)count, node->args.count);
  for (int i = 0; i < count; i++)
    if (!fill(scope, name, node->args.at[i], array, inner, offset * count + i))
      return false;
  return true;
}

static TwArray *allocate_declared(const TwKernelScope *scope, const TwDeclaration *declared) {
  TwTensor tensor = {declared->name->text, .type = declared->type};
  if (!tw_build_shape(scope, declared, &tensor.shape) ||
      !reserve_table(scope, declared->name, &tensor))
    return NULL;
  return tw_array_new_for_tensor(&tensor, (TwBindings){0}, scope->checker->error);
}

static TwArray *load_file(const TwKernelScope *scope, const TwToken *file) {
  g_autofree char *path = tw_path_resolve(file->where.file, file->text);
  TwArray *array = NULL;
  GStatBuf status;
  tw_dependencies_add(scope->checker->dependencies, path, TW_DEPENDENCY_READ);
  if (g_stat(path, &status) != 0 || !S_ISREG(status.st_mode))
    TW_REFUSE(scope, file, _("there is no file %s."), path);
  else if (status.st_size > TW_MAX_TABLE_ELEMENTS * 8 + 65536)
    reserve_elements(scope, file, -1);
  else
    array = tw_npy_load(path, scope->checker->error);
  tw_error_locate(scope->checker->error, &file->where);
  return array;
}

static bool check_loaded(const TwKernelScope *scope, const TwDefinition *definition,
                         const TwArray *loaded) {
  const TwToken *name = definition->declared.name;
  if (!definition->has_type)
    return reserve_elements(scope, name, loaded->count);
  g_autoptr(TwArray) declared = allocate_declared(scope, &definition->declared);
  if (!declared)
    return false;
  g_autofree char *wanted = tw_array_describe(declared), *found = tw_array_describe(loaded);
  return g_str_equal(wanted, found) ||
         TW_REFUSE(scope, definition->file, _("%s is declared as %s, but %s holds %s."), name->text,
                   wanted, definition->file->text, found);
}

static TwArray *make_table(const TwKernelScope *scope, const TwDefinition *definition) {
  if (definition->has_axes)
    return compute(scope, definition, NULL);
  g_autoptr(TwArray) array = definition->file ? load_file(scope, definition->file)
                                              : allocate_declared(scope, &definition->declared);
  bool is_filled = array && (definition->file ? check_loaded(scope, definition, array)
                                              : fill(scope, definition->declared.name,
                                                     definition->value, array, 0, 0));
  return is_filled ? g_steal_pointer(&array) : NULL;
}

static bool define_table(TwKernelScope *scope, const TwDefinition *definition) {
  TwArena *arena = scope->checker->arena;
  const TwToken *name = definition->declared.name;
  TwArray *array = make_table(scope, definition);
  if (!array)
    return false;
  tw_arena_adopt(arena, array, (GDestroyNotify)tw_array_free);
  TwTensor *tensor = tw_new(arena, TwTensor);
  *tensor = (TwTensor){tw_arena_strdup(arena, name->text), TW_TENSOR_CONSTANT, array->type,
                       .data = array->data};
  for (int i = 0; i < array->rank; i++)
    tw_append(arena, &tensor->shape, tw_int(arena, array->shape[i]));
  tw_append(arena, &scope->kernel->constants, tensor);
  return tw_kernel_scope_add(scope, (TwSymbol){TW_SYMBOL_TABLE, name, .tensor = tensor});
}

/* One made of literals alone stays as it is written, to take the type of each use. */
static bool define_number(TwKernelScope *scope, const TwDefinition *definition) {
  TwSymbol symbol = {TW_SYMBOL_NUMBER, .name = definition->declared.name};
  TwSyntaxNode *node = definition->value;
  if (!tw_infer_type(scope, node))
    return false;
  if (node->typing.is_open && !definition->has_type) {
    symbol.open = node;
    return tw_kernel_scope_add(scope, symbol);
  }
  TwType type = definition->has_type ? definition->declared.type : node->typing.type;
  type = type == TW_INDEX ? TW_I64 : type;
  TwValue value;
  if (!compute_element(scope, symbol.name, node, type, &value))
    return false;
  symbol.value = tw_const(scope->checker->arena, type, value);
  return tw_kernel_scope_add(scope, symbol);
}

bool tw_define_constant(TwKernelScope *scope, const TwDefinition *definition) {
  bool is_table = definition->has_axes || definition->declared.is_tensor || definition->file;
  if (definition->file && definition->has_type && !definition->declared.is_tensor)
    return TW_REFUSE(scope, definition->file,
                     _("a file gives a table. Write its shape after the type, or leave out both."));
  bool is_defined = check_compile_time(scope, definition) &&
                    (is_table ? define_table(scope, definition) : define_number(scope, definition));
  tw_error_locate(scope->checker->error, &definition->declared.name->where);
  return is_defined;
}

typedef struct {
  TwKernelScope scope;
  GHashTable *waiting; /* by name: the definitions that are not begun */
} Globals;

static bool define_global(Globals *globals, const char *name);

static bool define_for_function(Globals *globals, TwFunction *function) {
  for (int i = 0; !function->has_constants && i < function->callees.count; i++)
    if (!define_for_function(globals, function->callees.at[i]))
      return false;
  for (int i = 0; !function->has_constants && i < function->names.count; i++)
    if (!define_global(globals, function->names.at[i]))
      return false;
  function->has_constants = true;
  return true;
}

static bool define_named(Globals *globals, const TwSyntaxNode *node) {
  if ((node->kind == TW_SYNTAX_NAME || node->kind == TW_SYNTAX_LOAD) &&
      !define_global(globals, node->token->text))
    return false;
  TwFunction *callee = node->kind == TW_SYNTAX_CALL ? tw_find_callee(&globals->scope, node) : NULL;
  if (node->kind == TW_SYNTAX_CALL && !(callee && define_for_function(globals, callee)))
    return false;
  TwSyntaxNodes children = tw_syntax_list_children(globals->scope.checker->scratch, node);
  for (int i = 0; i < children.count; i++)
    if (!define_named(globals, children.at[i]))
      return false;
  return true;
}

/* Defines a constant after those that it names. In a cycle, one of them finds a name missing. */
static bool define_global(Globals *globals, const char *name) {
  const TwDefinition *definition = g_hash_table_lookup(globals->waiting, name);
  if (!g_hash_table_remove(globals->waiting, name))
    return true;
  TwSyntaxNode shape = {TW_SYNTAX_LIST, .args = definition->declared.shape,
                        .axes = definition->axes};
  if (!define_named(globals, &shape) ||
      (definition->value && !define_named(globals, definition->value)) ||
      !tw_define_constant(&globals->scope, definition))
    return false;
  globals->scope.checker->globals = globals->scope.symbols;
  return true;
}

bool tw_define_globals(TwChecker *checker, TwDefinitions definitions) {
  g_autoptr(GHashTable) waiting = g_hash_table_new(g_str_hash, g_str_equal);
  Globals globals = {{checker, .kernel = &(TwKernel){0}}, waiting};
  for (int i = 0; i < definitions.count; i++) {
    const TwToken *name = definitions.at[i]->declared.name;
    if (!g_hash_table_insert(waiting, (char *)name->text, (void *)definitions.at[i]))
      return TW_REFUSE(&globals.scope, name, _("there is already a constant named %s."),
                       name->text);
  }
  for (int i = 0; i < definitions.count; i++)
    if (!define_global(&globals, definitions.at[i]->declared.name->text))
      return false;
  return true;
}
