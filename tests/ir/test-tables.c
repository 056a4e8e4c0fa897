/* Follows every row of the tables of types and operations from the text to the C. A new row that
 * lacks some of its handling fails here, under its own name. */
#include "codegen/runner/check.h"
#include "core/analysis/simplify.h"
#include "core/interpreter/interpreter.h"
#include "core/interpreter/npy.h"
#include "core/ir/print.h"
#include "core/passes/pipeline.h"
#include "tests/support/support.h"

#define REQUIRE(condition, ...)                                                                    \
  do {                                                                                             \
    if (!(condition))                                                                              \
      g_error(__VA_ARGS__);                                                                        \
  } while (0)

/* Those that users write, but not by their name alone, and those that only passes make. */
static bool has_no_spelling(TwOp op) {
  static const TwOp ops[] = {TW_OP_CONST,  TW_OP_VAR,     TW_OP_LOAD,    TW_OP_CAST,
                             TW_OP_QUOT,   TW_OP_REM,     TW_OP_RAMP,    TW_OP_BROADCAST,
                             TW_OP_EXTERN, TW_OP_ADDRESS, TW_OP_SHUFFLE, TW_OP_INSTRUCTION,
                             TW_OP_BITCAST};
  for (size_t i = 0; i < G_N_ELEMENTS(ops); i++)
    if (ops[i] == op)
      return true;
  return tw_op_is(op, TW_OPS_PAIR);
}

/* The IR may compute with bools, and the language may not. */
static bool is_accepted(TwOp op, TwType type) {
  return !has_no_spelling(op) && tw_op_takes(op, type) &&
         (type != TW_BOOL || tw_op_is(op, TW_OPS_LOGIC | TW_OPS_COMPARISON | TW_OPS_CHOICE));
}

static const char *spell(TwArena *arena, TwOp op) {
  const TwOpInfo *info = &tw_ops[op];
  if (info->precedence == TW_BINDS_ATOM)
    return tw_arena_printf(arena, "%s(%sa[i]%s)", info->name, info->arity == 3 ? "c[i], " : "",
                           info->arity > 1 ? ", b[i]" : "");
  if (info->arity == 2)
    return tw_arena_printf(arena, "a[i] %s b[i]", info->name);
  return tw_arena_printf(arena, "%s%sa[i]", info->name, g_ascii_isalpha(*info->name) ? " " : "");
}

/* An output for each value. */
static char *write_kernel(TwType type, TwStrings values, bool is_vectorized) {
  const char *name = tw_type_name(type);
  GString *text = g_string_new(NULL);
  g_string_printf(text, "kernel k(a: %s[16], b: %s[16], c: bool[16]) -> R0", name, name);
  for (int i = 1; i < values.count; i++)
    g_string_append_printf(text, ", R%d", i);
  g_string_append(text, " {\n");
  for (int i = 0; i < values.count; i++)
    g_string_append_printf(text, "R%d[i < 16] = %s\n", i, values.at[i]);
  g_string_append(text, "}\nschedule k {\n");
  for (int i = 0; is_vectorized && i < values.count; i++)
    g_string_append_printf(text, "vectorize R%d.i\n", i);
  return g_string_free(g_string_append(text, "}\n"), FALSE);
}

static TwValue from_int(TwType type, int value) {
  return tw_value_cast(TW_I64, type, (TwValue){.i = value});
}

/* On c = true, a = 3 and b = 2, the interpreter and the simplifier must agree. */
static void check_meaning(TwArena *arena, const TwKernel *kernel, TwType type) {
  const TwStage *stage = kernel->stages.at[0];
  const char *name = tw_op_name(stage->value->op);
  const void *inputs[3];
  TwExprs constants = {0};
  for (int i = 0; i < 3; i++) {
    TwType own = i == 2 ? TW_BOOL : type;
    void *data = tw_new_array(arena, int64_t, 16);
    tw_value_store(own, data, 0, from_int(own, 3 - i));
    inputs[i] = data;
  }
  for (int i = 0; i < stage->value->args.count; i++) {
    const TwExpr *load = stage->value->args.at[i];
    const void *data = inputs[load->tensor->name[0] - 'a'];
    tw_append(arena, &constants, tw_const(arena, load->type, tw_value_load(load->type, data, 0)));
  }
  g_autoptr(TwInterpreter) interpreter =
      tw_interpreter_new(kernel, (TwBindings){0}, inputs, NULL, NULL);
  TwReference reference;
  g_assert_true(tw_interpreter_get(interpreter, stage->tensor, 0, &reference, NULL));
  REQUIRE(tw_reference_allows(&reference, stage->tensor->type, reference.value),
          "The interpreter's range for %s of %s lacks its value.", name, tw_type_name(type));
  g_autoptr(TwFacts) facts = tw_facts_new(arena, (TwVars){0}, (TwExprs){0});
  const TwExpr *folded = tw_simplify(facts, tw_expr_with_args(arena, stage->value, constants));
  REQUIRE(folded->op == TW_OP_CONST && folded->value.i == reference.value.i,
          "The simplifier does not fold %s of %s to the interpreter's value.", name,
          tw_type_name(type));
}

static void test_op(const void *data) {
  TwOp op = GPOINTER_TO_INT(data);
  g_autoptr(TwArena) arena = tw_arena_new();
  const char *value = spell(arena, op);
  for (int type = 0; type < TW_TYPE_COUNT; type++) {
    if (type == TW_INDEX)
      continue;
    g_autofree char *text = write_kernel(type, (TwStrings){.at = &value, .count = 1}, false);
    g_autoptr(GError) error = NULL;
    g_autoptr(TwProgram) program = tw_program_parse(text, NULL, &error);
    REQUIRE(is_accepted(op, type) == (program != NULL),
            "The parser and the table disagree on %s of %s: %s", value, tw_type_name(type),
            error ? error->message : "it is not refused.");
    if (!program)
      continue;
    const TwKernel *kernel = program->kernels.at[0];
    REQUIRE(kernel->stages.at[0]->value->op == op, "%s parses as another operation.", value);
    g_autofree char *printed = tw_expr_to_text(kernel->stages.at[0]->value);
    REQUIRE(g_str_equal(printed, value), "%s prints as %s.", value, printed);
    check_meaning(arena, kernel, type);
  }
}

static void check_value(TwType type, TwValue value) {
  const char *name = tw_type_name(type);
  g_autofree char *text = tw_value_format(type, value);
  TwValue read = {0};
  REQUIRE(tw_value_parse(type, text, &read) && read.i == value.i, "%s does not read back as %s.",
          text, name);
  g_autoptr(TwArray) array = tw_array_new(type, 1, (int64_t[]){3}, NULL);
  tw_value_store(type, array->data, 1, value);
  g_autofree char *path = tw_test_write("values.npy", NULL);
  g_assert_true(tw_npy_save(array, path, NULL));
  g_autoptr(TwArray) loaded = tw_npy_load(path, NULL);
  REQUIRE(loaded && loaded->type == type, "An .npy file of %s does not load as one.", name);
  for (int i = 0; i < 3; i++)
    REQUIRE(tw_value_load(type, loaded->data, i).i == (i == 1 ? value.i : 0),
            "A stored %s of %s does not load as it was.", text, name);
}

static void check_c(TwType type, TwStrings values, bool is_vectorized) {
  g_autofree char *text = write_kernel(type, values, is_vectorized);
  g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
  TwRunOptions options = TW_RUN_OPTIONS_INIT;
  options.passes.target = is_vectorized ? "generic" : "c99";
  options.flags = "-O0 -Wall -Werror";
  g_autoptr(GError) error = NULL;
  g_autoptr(TwFunc) func = tw_pipeline_lower(schedule, &options.passes, &error);
  tw_test_assert_no_error(error);
  for (int i = 0; i < func->notes.count; i++)
    REQUIRE(!strstr(func->notes.at[i], "stays"), "%s in\n%s", func->notes.at[i], text);
  g_autoptr(TwCheck) check =
      tw_check(schedule, &options, &(TwCheckRequest){.only_sizes = true}, NULL, &error);
  REQUIRE(check && check->passed, "The %s C is missing or wrong: %s\n%s",
          is_vectorized ? "vector" : "scalar", check ? check->summary : error->message, text);
}

static void test_type(const void *data) {
  TwType type = GPOINTER_TO_INT(data), named;
  REQUIRE(tw_type_from_name(tw_type_name(type), &named) && named == type, "Two types are named %s.",
          tw_type_name(type));
  check_value(type, tw_type_lowest(type));
  check_value(type, tw_type_highest(type));
  check_value(type, tw_value_cast(TW_F64, type, (TwValue){.f = 10.0 / 3}));
  g_autoptr(TwArena) arena = tw_arena_new();
  TwStrings values = {0};
  for (int op = 0; op < TW_OP_COUNT; op++)
    if (is_accepted(op, type))
      tw_append(arena, &values, spell(arena, op));
  for (int to = 0; to < TW_TYPE_COUNT; to++) {
    tw_append(arena, &values, tw_arena_printf(arena, "%s(a[i])", tw_type_name(to)));
    if (type != TW_BOOL && tw_types[to].bits == tw_types[type].bits)
      tw_append(arena, &values, tw_arena_printf(arena, "bitcast(%s, a[i])", tw_type_name(to)));
  }
  check_c(type, values, false);
  check_c(type, values, true);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
#define ADD_OP(op, ...)                                                                            \
  if (!has_no_spelling(op))                                                                        \
    g_test_add_data_func("/tables/" #op, GINT_TO_POINTER(op), test_op);
#define ADD_TYPE(type, ...)                                                                        \
  if (type != TW_INDEX)                                                                            \
    g_test_add_data_func("/tables/" #type, GINT_TO_POINTER(type), test_type);
  TW_OPS(ADD_OP)
  TW_TYPES(ADD_TYPE)
  return g_test_run();
}
