#include "codegen/runner/verify-subject.h"

#include "codegen/runner/sizes.h"
#include "codegen/runner/unheeded.h"
#include "core/analysis/linear.h"
#include "core/device/layout.h"
#include "core/ir/calls.h"
#include "core/passes/backend/backend.h"

enum { MOST_TILE_ELEMENTS = 1 << 16, CAUTIOUS_SIZE = 32 };
static const double most_sample_points = 3e4;

/* Where the calls find a tensor of the circuit. */
typedef struct {
  const TwTensor *tensor;
  const TwTensor *buffer; /* flat */
  const TwExpr *origin;
  TwExprs strides;
  const TwTensor *copied; /* the parameter that `buffer` is a copy of, or NULL */
} Berth;

typedef struct {
  TwArena *arena;
  TwSubject *subject;
  TwFunc *func;
  TwFacts *facts;
  bool can_spread;
  TW_LIST(Berth) berths;
} SubjectBuilder;

static const TwVar *add_size(SubjectBuilder *builder, const char *owner, const char *role) {
  const TwVar *var =
      tw_var_new(builder->arena, tw_arena_printf(builder->arena, "%s_%s", owner, role), TW_INDEX);
  tw_append(builder->arena, &builder->func->params, (TwParam){.var = var});
  return var;
}

/* The lengths of the copies vary, so they get no layout. Calls that would not fit are left out. */
static const TwMemory *lift_capacity(const SubjectBuilder *builder, const TwMemory *memory) {
  for (int i = 0; i < builder->berths.count; i++)
    if (builder->subject->views.at[i].demand.memory == memory)
      return builder->berths.at[i].buffer->memory;
  TwMemory *unlimited = tw_clone(builder->arena, TwMemory, memory);
  unlimited->capacity = 0;
  return unlimited;
}

static TwSubjectView find_demand(const TwCircuit *circuit, const TwTensor *tensor) {
  for (int c = 0; c < circuit->calls.count; c++) {
    const TwCircuitCall *call = &circuit->calls.at[c];
    for (int i = 0; i < call->tensors.count; i++)
      if (call->tensors.at[i] == tensor)
        return (TwSubjectView){call->part.intrinsic->demands.at[i],
                               .intrinsic = call->part.intrinsic};
  }
  g_assert_not_reached();
}

/* An operand that must be in a memory of the user's is copied there and back. */
static const TwTensor *add_view(SubjectBuilder *builder, const TwTensor *tensor) {
  TwArena *arena = builder->arena;
  TwSubjectView view = find_demand(&builder->subject->circuit, tensor);
  view.demand.tensor = tensor;
  view.length = add_size(builder, tensor->name, "length");
  view.offset = add_size(builder, tensor->name, "start");
  TwTensor *buffer = tw_clone(arena, TwTensor, tensor);
  buffer->shape = tw_list_copy(arena, TW_EXPRS(tw_var(arena, view.length)));
  view.buffer = buffer;
  Berth berth = {tensor, buffer, .origin = tw_var(arena, view.offset)};
  for (int i = 0; i < tensor->shape.count; i++) {
    const TwVar *stride = add_size(builder, tensor->name, tw_arena_printf(arena, "step%d", i));
    tw_append(arena, &view.strides, stride);
    tw_append(arena, &berth.strides, tw_offset(arena, tw_var(arena, stride), -TW_STRIDE_BIAS));
  }
  if (view.demand.memory) {
    TwTensor *copy = tw_clone(arena, TwTensor, buffer);
    copy->name = tw_arena_printf(arena, "%s_copy", copy->name);
    copy->kind = TW_TENSOR_SCRATCH;
    copy->memory = lift_capacity(builder, view.demand.memory);
    copy->align = view.demand.align;
    berth.copied = buffer;
    berth.buffer = copy;
  }
  tw_append(arena, &builder->subject->views, view);
  tw_append(arena, &builder->berths, berth);
  return buffer;
}

static int find_align(const TwCircuit *circuit, const TwTensor *tensor) {
  int align = tw_type_size(tensor->type);
  for (int c = 0; c < circuit->calls.count; c++)
    for (int i = 0; i < circuit->calls.at[c].tensors.count; i++)
      if (circuit->calls.at[c].tensors.at[i] == tensor)
        align = MAX(align, circuit->calls.at[c].part.intrinsic->demands.at[i].align);
  return align;
}

/* The pitch that its calls demand, or 0 for any, or -1 if they disagree. */
static int find_pitch(const TwCircuit *circuit, const TwTensor *tensor) {
  int pitch = 0;
  for (int c = 0; c < circuit->calls.count; c++)
    for (int i = 0; i < circuit->calls.at[c].tensors.count; i++) {
      int own = circuit->calls.at[c].part.intrinsic->demands.at[i].pitch;
      if (circuit->calls.at[c].tensors.at[i] == tensor && own)
        pitch = pitch && pitch != own ? -1 : own;
    }
  return pitch;
}

/* A tile on the device has room for its largest sizes, as the buffer of a cache has. */
static bool add_tile(SubjectBuilder *builder, const TwTensor *tensor) {
  TwArena *arena = builder->arena;
  TwTensor *buffer = tw_clone(arena, TwTensor, tensor);
  buffer->align = find_align(&builder->subject->circuit, tensor);
  int64_t unit = buffer->align / tw_type_size(tensor->type), length = 1;
  int pitch = find_pitch(&builder->subject->circuit, tensor);
  bool can_spread = builder->can_spread && !pitch;
  const TwExpr *spread = can_spread ? tw_var(arena, builder->subject->is_spread) : tw_int(arena, 0);
  Berth berth = {tensor, buffer, tw_int(arena, 0), .strides = tw_list_copy(arena, tensor->shape)};
  for (int last = tensor->shape.count - 1, d = last; d >= 0; d--) {
    int64_t extent = 0;
    if (!tw_facts_upper_bound(builder->facts, tensor->shape.at[d], &extent) ||
        extent > MOST_TILE_ELEMENTS / length || (d == last && pitch && extent > pitch))
      return false;
    berth.strides.at[d] =
        d == last ? tw_int(arena, 1) : tw_scale(arena, tw_offset(arena, spread, 1), length);
    length *= d < last ? MAX(extent, 1) : pitch ? pitch : (MAX(extent, 1) + unit - 1) / unit * unit;
    berth.origin = d == last ? tw_scale(arena, spread, length) : berth.origin;
  }
  buffer->shape = tw_list_copy(arena, TW_EXPRS(tw_int(arena, length << can_spread)));
  tw_append(arena, &builder->berths, berth);
  return true;
}

static const Berth *find_berth(const SubjectBuilder *builder, const TwTensor *tensor) {
  for (int i = 0; i < builder->berths.count; i++)
    if (builder->berths.at[i].tensor == tensor)
      return &builder->berths.at[i];
  return NULL;
}

static TwOperand make_operand(TwArena *arena, const Berth *berth, const TwTensor *formal,
                              TwExprs batch_indices) {
  TwOperand operand = {formal, .buffer = berth->buffer};
  const TwExpr *origin = berth->origin;
  for (int d = 0; d < batch_indices.count; d++)
    origin = tw_add(arena, origin, tw_mul(arena, batch_indices.at[d], berth->strides.at[d]));
  tw_append(arena, &operand.origin, origin);
  for (int d = berth->strides.count - formal->shape.count; d < berth->strides.count; d++)
    tw_append(arena, &operand.steps,
              d >= 0                          ? berth->strides.at[d]
              : d + 1 == berth->strides.count ? tw_int(arena, 1)
                                              : berth->buffer->shape.at[0]);
  return operand;
}

static const TwExpr *find_argument(TwArena *arena, const TwCall *call,
                                   const TwFormalArgument *argument) {
  if (argument->kind == TW_ARGUMENT_VALUE) {
    TwVars vars = tw_kernel_list_vars(arena, call->intrinsic->description);
    int index = 0;
    while (vars.at[index] != argument->var)
      index++;
    return index < call->sizes.count ? call->sizes.at[index]
                                     : call->scalars.at[index - call->sizes.count];
  }
  const TwOperand *operand = tw_call_find_operand(call, argument->operand);
  switch (argument->kind) {
  case TW_ARGUMENT_STRIDE: return operand->steps.at[argument->dimension];
  case TW_ARGUMENT_OFFSET: return operand->origin.at[0];
  case TW_ARGUMENT_BASE: return tw_address(arena, operand->buffer, TW_EXPRS(tw_int(arena, 0)));
  default: return tw_address(arena, operand->buffer, operand->origin);
  }
}

static const TwStmt *call_by_itself(TwArena *arena, TwCall call) {
  TwStmts stmts = {0};
  for (int i = 0; i < call.impl->setups.count; i++) {
    const TwStateSetup *text = &call.impl->setups.at[i];
    if (!tw_call_needs_setup(&call, text))
      continue;
    TwStmt setup = {TW_STMT_SETUP, .setup = {call.impl, .text = text}};
    for (int j = 0; j < text->arguments.count; j++)
      tw_append(arena, &setup.setup.arguments, find_argument(arena, &call, &text->arguments.at[j]));
    tw_append(arena, &stmts, tw_clone(arena, TwStmt, &setup));
  }
  tw_append(arena, &stmts, tw_call(arena, (TwOrigin){0}, call, NULL));
  if (call.impl->queue)
    tw_append(arena, &stmts,
              tw_clone(arena, TwStmt, (&(TwStmt){TW_STMT_WAIT, .wait = {.impl = call.impl}})));
  return tw_block(arena, stmts);
}

static const TwStmt *make_call(const SubjectBuilder *builder, const TwCircuitCall *planned) {
  TwArena *arena = builder->arena;
  const TwIntrinsic *intrinsic = planned->part.intrinsic;
  TwCall call = {intrinsic, planned->mode, planned->sizes, planned->scalars,
                 .impl = planned->part.impl};
  TwExprs indices = {0};
  for (int d = 0; d < planned->batch.count; d++)
    tw_append(arena, &indices, tw_var(arena, tw_var_new(arena, "row", TW_INDEX)));
  for (int i = 0; i < planned->tensors.count; i++)
    if (planned->tensors.at[i])
      tw_append(arena, &call.operands,
                make_operand(arena, find_berth(builder, planned->tensors.at[i]),
                             intrinsic->demands.at[i].tensor, indices));
  const TwStmt *stmt = call_by_itself(arena, call);
  for (int d = indices.count - 1; d >= 0; d--)
    stmt = tw_for(arena, (TwOrigin){0},
                  (TwFor){indices.at[d]->var, tw_int(arena, 0), .end = planned->batch.at[d]}, stmt);
  return stmt;
}

static const TwStmt *copy_all(TwArena *arena, const TwTensor *to, const TwTensor *from) {
  const TwVar *var = tw_var_new(arena, "element", TW_INDEX);
  const TwExpr *index = tw_var(arena, var);
  TwOrigin origin = {.role = TW_ROLE_COPY};
  return tw_for(
      arena, origin, (TwFor){var, tw_int(arena, 0), to->shape.at[0], .bound = 0},
      tw_store(arena, origin, to, TW_EXPRS(index), tw_load(arena, from, TW_EXPRS(index)), NULL));
}

static const TwStmt *make_body(const SubjectBuilder *builder) {
  TwArena *arena = builder->arena;
  const TwSubject *subject = builder->subject;
  const TwStmt *body = NULL;
  for (int i = 0; i < subject->circuit.calls.count; i++) {
    const TwExpr *runs = subject->calls_run ? tw_binary(arena, TW_OP_LT, tw_int(arena, i),
                                                        tw_var(arena, subject->calls_run))
                                            : NULL;
    const TwStmt *call = make_call(builder, &subject->circuit.calls.at[i]);
    body = tw_sequence(arena, body, tw_if(arena, (TwOrigin){0}, runs, call, NULL));
  }
  for (int i = 0; i < builder->berths.count; i++) {
    const Berth *berth = &builder->berths.at[i];
    if (berth->copied)
      body = tw_sequence(arena, copy_all(arena, berth->buffer, berth->copied), body);
    if (berth->copied && berth->copied->kind == TW_TENSOR_OUTPUT)
      body = tw_sequence(arena, body, copy_all(arena, berth->copied, berth->buffer));
    if (berth->buffer->kind == TW_TENSOR_SCRATCH)
      body = tw_alloc(arena, (TwOrigin){0}, berth->buffer, body);
  }
  return body;
}

static void add_params(SubjectBuilder *builder) {
  TwArena *arena = builder->arena;
  TwSubject *subject = builder->subject;
  const TwKernel *kernel = subject->circuit.kernel;
  for (int i = 0; i < kernel->sizes.count; i++)
    tw_append(arena, &builder->func->params, (TwParam){.var = kernel->sizes.at[i]});
  if (tw_part_uses_device(&subject->circuit.subject.part)) {
    subject->calls_run = add_size(builder, "calls", "run");
    subject->is_spread = add_size(builder, "is", "spread");
  }
  TwParams data = tw_list_copy(arena, kernel->inputs);
  data.at[data.count - 1].tensor = kernel->outputs.at[0];
  for (int i = 0; i < data.count; i++)
    if (data.at[i].tensor)
      data.at[i].tensor = add_view(builder, data.at[i].tensor);
  for (int i = 0; i < data.count; i++)
    tw_append(arena, &builder->func->params, data.at[i]);
}

/* Leaves `func` NULL if the tiles do not fit their memories. */
static void build(TwSubject *subject, TwArena *arena, const TwCircuit *circuit, bool can_spread) {
  const TwKernel *kernel = circuit->description;
  *subject = (TwSubject){.circuit = *circuit};
  TwFunc *func = tw_new(arena, TwFunc);
  *func = (TwFunc){arena, kernel->name, kernel, .constants = kernel->constants};
  g_autoptr(TwFacts) facts = tw_facts_new(arena, kernel->sizes, kernel->assumptions);
  SubjectBuilder builder = {arena, subject, func, facts, .can_spread = can_spread};
  add_params(&builder);
  for (int c = 0; c < circuit->calls.count; c++) {
    TwTensors tensors = circuit->calls.at[c].tensors;
    for (int i = 0; i < tensors.count; i++)
      if (tensors.at[i] && !find_berth(&builder, tensors.at[i]) &&
          !add_tile(&builder, tensors.at[i]))
        return;
  }
  func->body = make_body(&builder);
  subject->func = tw_lay_out_memories(arena, func, NULL);
}

/* Gives the kernel samples, and keeps each size to `most` unless it must be larger. */
static bool limit_sizes(TwArena *arena, TwCircuit *circuit, int64_t most) {
  TwKernel *kernel = tw_clone(arena, TwKernel, circuit->kernel);
  kernel->samples = (TwBindings){0};
  g_autoptr(TwFacts) facts = tw_facts_new(arena, kernel->sizes, kernel->assumptions);
  for (int i = 0; i < kernel->sizes.count; i++) {
    const TwExpr *size = tw_var(arena, kernel->sizes.at[i]);
    const TwExpr *limit = tw_binary(arena, TW_OP_LE, size, tw_int(arena, most));
    if (!tw_facts_prove(facts, limit) && !tw_facts_prove(facts, tw_negate(arena, limit))) {
      tw_append(arena, &kernel->assumptions, limit);
      tw_facts_assume(facts, limit);
    }
    TwBinding sample = {size->var, most};
    tw_facts_upper_bound(facts, size, &sample.value);
    tw_append(arena, &kernel->samples, sample);
  }
  circuit->kernel = circuit->description = kernel;
  return tw_fit_sizes(kernel, NULL, kernel->samples, -1, most_sample_points);
}

/* Nothing tells how much such a memory can hold. */
static bool has_unknown_room(const TwCircuit *circuit) {
  for (int i = 0; i < circuit->kernel->stages.count; i++) {
    const TwMemory *memory = circuit->kernel->stages.at[i]->tensor->memory;
    if (memory && memory->alloc && memory->capacity == 0)
      return true;
  }
  return false;
}

static void build_as_large_as_fits(TwSubject *subject, TwArena *arena, const TwCircuit *circuit) {
  bool is_cautious = has_unknown_room(circuit);
  bool can_spread = !is_cautious;
  for (int i = 0; i < circuit->calls.count; i++)
    can_spread &= !tw_describe_fixed_pitch(arena, &circuit->calls.at[i]);
  *subject = (TwSubject){0};
  for (int64_t most = is_cautious ? CAUTIOUS_SIZE : 4096; most > 0 && !subject->func; most /= 2) {
    TwCircuit limited = *circuit;
    if (!limit_sizes(arena, &limited, most))
      continue;
    for (int spread = can_spread; spread >= 0 && !subject->func; spread--)
      build(subject, arena, &limited, spread);
  }
}

bool tw_subject_init(TwSubject *subject, TwArena *arena, const TwCircuit *circuit,
                     const TwTarget *target, GError **error) {
  if (tw_part_uses_device(&circuit->subject.part))
    build_as_large_as_fits(subject, arena, circuit);
  else
    build(subject, arena, circuit, false);
  return !subject->func || (subject->func = tw_plan_storage(arena, subject->func, target, error));
}
