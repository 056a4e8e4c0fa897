#include "tests/proof/execute.h"

#include "codegen/runner/compare.h"
#include "core/proof/calls.h"

typedef struct {
  TwValue value;
  bool is_set; /* nothing unwritten went into it */
  /* Of a pair, whose `value` is its position: */
  bool is_candidate;
  TwType type;
  TwValue score;
} Datum;

typedef struct {
  Datum datum;
  int64_t written, read; /* the last times */
} Cell;

typedef struct {
  int64_t shape[TW_MAX_RANK];
  Cell cells[];
} Memory;

/* A parallel loop: what happened between these times belongs to its other iterations. */
typedef struct Concurrency {
  int64_t loop_start, iteration_start;
  const struct Concurrency *outer;
} Concurrency;

typedef struct {
  TwArena *arena;
  TwBindings sizes;
  GHashTable *values;   /* from variables to TwValues */
  GHashTable *memories; /* from tensors */
  const Concurrency *concurrency;
  int64_t now;
  const char *fault;
  Cell nowhere;
} Machine;

static Datum evaluate(Machine *machine, const TwExpr *expr);

static void set_var(Machine *machine, const TwVar *var, TwValue value) {
  g_hash_table_insert(machine->values, (void *)var, g_memdup2(&value, sizeof value));
}

static Memory *allocate(Machine *machine, const TwTensor *tensor, const void *data) {
  Memory head;
  int64_t count = tw_tensor_measure(tensor, machine->sizes, head.shape, NULL);
  Memory *memory = g_malloc0(sizeof head + count * sizeof(Cell));
  *memory = head;
  for (int64_t i = 0; data && i < count; i++)
    memory->cells[i].datum = (Datum){tw_value_load(tensor->type, data, i), .is_set = true};
  g_hash_table_insert(machine->memories, (void *)tensor, memory);
  return memory;
}

static Memory *find_memory(const Machine *machine, const TwTensor *tensor) {
  return g_hash_table_lookup(machine->memories, tensor->home ? tensor->home : tensor);
}

static Cell *fail(Machine *machine, const char *fault) {
  machine->fault = machine->fault ? machine->fault : fault;
  return &machine->nowhere;
}

static bool is_concurrent(const Machine *machine, int64_t time) {
  for (const Concurrency *loop = machine->concurrency; loop; loop = loop->outer)
    if (loop->loop_start <= time && time < loop->iteration_start)
      return true;
  return false;
}

static Cell *touch(Machine *machine, const TwTensor *tensor, TwExprs indices, bool is_write) {
  Memory *memory = find_memory(machine, tensor);
  if (!memory && !tensor->data)
    return fail(machine, "no such buffer");
  memory = memory ? memory : allocate(machine, tensor, tensor->data);
  int64_t offset = 0;
  for (int i = 0; i < indices.count; i++) {
    int64_t index = evaluate(machine, indices.at[i]).value.i;
    if (index < 0 || index >= memory->shape[i])
      return fail(machine, "out of bounds");
    offset = offset * memory->shape[i] + index;
  }
  Cell *cell = &memory->cells[offset];
  if (is_concurrent(machine, cell->written) || (is_write && is_concurrent(machine, cell->read)))
    return fail(machine, "a race");
  if (is_write)
    cell->written = machine->now;
  else if (!is_concurrent(machine, cell->read))
    cell->read = machine->now;
  return cell;
}

static bool is_whole_zero(const TwExpr *expr, Datum datum) {
  return datum.is_set && !tw_type_is_float(expr->type) && datum.value.i == 0;
}

static Datum choose_pair(TwOp op, Datum a, Datum b) {
  bool takes_b = b.is_candidate && !a.is_candidate;
  if (a.is_candidate && b.is_candidate)
    takes_b =
        tw_op_apply(TW_OP_EQ, a.type, a.score, b.score).i
            ? b.value.i < a.value.i
            : tw_op_apply(op == TW_OP_ARGMAX ? TW_OP_GT : TW_OP_LT, a.type, b.score, a.score).i;
  Datum chosen = takes_b ? b : a;
  chosen.is_set = a.is_set && b.is_set;
  return chosen;
}

static Datum evaluate(Machine *machine, const TwExpr *expr) {
  const TwExpr *const *args = expr->args.at;
  if (expr->op == TW_OP_CONST)
    return (Datum){expr->value, .is_set = true};
  if (expr->op == TW_OP_VAR) {
    const TwValue *value = g_hash_table_lookup(machine->values, expr->var);
    return value ? (Datum){*value, .is_set = true} : fail(machine, "no such variable")->datum;
  }
  if (expr->op == TW_OP_LOAD)
    return touch(machine, expr->tensor, expr->args, false)->datum;
  Datum a = evaluate(machine, args[0]);
  if (tw_op_is(expr->op, TW_OPS_CONVERSION))
    return (Datum){tw_value_convert(expr->op, args[0]->type, expr->type, a.value),
                   .is_set = a.is_set};
  if ((expr->op == TW_OP_AND && !a.value.i) || (expr->op == TW_OP_OR && a.value.i))
    return a;
  Datum b = expr->args.count == 1
                ? a
                : evaluate(machine, args[expr->op == TW_OP_SELECT && !a.value.i ? 2 : 1]);
  if (expr->op == TW_OP_SELECT) {
    b.is_set &= a.is_set;
    return b;
  }
  if (expr->op == TW_OP_CANDIDATE)
    return (Datum){b.value, a.is_set && b.is_set,
                   tw_op_apply(TW_OP_EQ, args[0]->type, a.value, a.value).i, args[0]->type,
                   a.value};
  if (tw_op_is(expr->op, TW_OPS_PAIR))
    return choose_pair(expr->op, a, b);
  bool is_absorbed = (expr->op == TW_OP_MUL || expr->op == TW_OP_BIT_AND) &&
                     (is_whole_zero(expr, a) || is_whole_zero(expr, b));
  return (Datum){tw_op_apply(expr->op, args[0]->type, a.value, b.value),
                 .is_set = (a.is_set && b.is_set) || is_absorbed};
}

static void execute(Machine *machine, const TwStmt *stmt);

static void execute_loop(Machine *machine, const TwStmt *stmt) {
  Concurrency loop = {++machine->now, .outer = machine->concurrency};
  if (stmt->loop.mark == TW_LOOP_PARALLEL || stmt->loop.mark == TW_LOOP_VECTOR)
    machine->concurrency = &loop;
  int64_t end = evaluate(machine, stmt->loop.end).value.i;
  for (int64_t i = evaluate(machine, stmt->loop.begin).value.i; i < end && !machine->fault; i++) {
    set_var(machine, stmt->loop.var, (TwValue){.i = i});
    loop.iteration_start = ++machine->now;
    execute(machine, stmt->body);
  }
  machine->concurrency = loop.outer;
}

static void execute(Machine *machine, const TwStmt *stmt) {
  if (!stmt)
    return;
  switch (stmt->kind) {
  case TW_STMT_BLOCK:
    for (int i = 0; i < stmt->block.count; i++)
      execute(machine, stmt->block.at[i]);
    break;
  case TW_STMT_FOR: execute_loop(machine, stmt); break;
  case TW_STMT_IF:
    execute(machine,
            evaluate(machine, stmt->branch.test).value.i ? stmt->body : stmt->branch.otherwise);
    break;
  case TW_STMT_LET:
    set_var(machine, stmt->let.var, evaluate(machine, stmt->let.value).value);
    execute(machine, stmt->body);
    break;
  case TW_STMT_ALLOC:
    allocate(machine, stmt->alloc.buffer, NULL);
    execute(machine, stmt->body);
    g_hash_table_remove(machine->memories, stmt->alloc.buffer);
    break;
  case TW_STMT_STORE: {
    Datum datum = evaluate(machine, stmt->store.value);
    touch(machine, stmt->store.buffer, stmt->store.indices, true)->datum = datum;
    break;
  }
  case TW_STMT_CALL:
    execute(machine, !stmt->call.when || evaluate(machine, stmt->call.when).value.i
                         ? tw_call_describe(machine->arena, stmt)
                         : stmt->body);
    break;
  default: break;
  }
}

static const char *compare_outputs(const Machine *machine, const TwTrial *trial) {
  g_autoptr(TwInterpreter) interpreter = tw_trial_new_interpreter(trial, NULL, NULL);
  for (int i = 0; i < trial->kernel->outputs.count; i++) {
    const TwTensor *output = trial->kernel->outputs.at[i];
    const Memory *memory = find_memory(machine, output);
    for (int64_t offset = 0; offset < trial->outputs[i]->count; offset++) {
      TwReference reference;
      Datum datum = memory->cells[offset].datum;
      g_assert_true(tw_interpreter_get(interpreter, output, offset, &reference, NULL));
      if (!datum.is_set || !tw_reference_allows(&reference, output->type, datum.value))
        return datum.is_set ? "a wrong result" : "an undefined result";
    }
  }
  return NULL;
}

const char *tw_test_execute(const TwFunc *func, TwBindings sizes) {
  const TwKernel *kernel = func->kernel;
  g_autoptr(TwTrial) trial =
      tw_trial_new(kernel, &(TwTrialRequest){.sizes = sizes, .data.kind = TW_DATA_WHOLE},
                   &TW_RUN_OPTIONS_INIT, NULL);
  g_autoptr(GHashTable) values = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  g_autoptr(GHashTable) memories = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  Machine machine = {trial->arena, sizes, values, memories, .now = 1};
  for (int i = 0; i < sizes.count; i++)
    set_var(&machine, sizes.at[i].var, (TwValue){.i = sizes.at[i].value});
  for (int i = 0; i < kernel->inputs.count; i++) {
    TwParam input = kernel->inputs.at[i];
    if (input.tensor)
      allocate(&machine, input.tensor, trial->inputs[i]->data);
    else
      set_var(&machine, input.var, tw_value_load(input.var->type, trial->inputs[i]->data, 0));
  }
  for (int i = 0; i < kernel->outputs.count; i++)
    if (!kernel->outputs.at[i]->home)
      allocate(&machine, kernel->outputs.at[i], NULL);
  execute(&machine, func->body);
  return machine.fault ? machine.fault : compare_outputs(&machine, trial);
}
