#include "core/language/stages.h"

#include "core/ir/domain.h"
#include "core/ir/reducer.h"
#include "core/ir/walk.h"
#include "core/language/calls.h"
#include "core/language/indices.h"
#include "core/language/lifting.h"
#include "core/language/products.h"
#include "core/language/ranges.h"
#include "core/language/spending.h"
#include "core/language/typing.h"

/* An argument becomes a stage if its further uses would add more nodes than this. */
enum { MOST_REPEATED_NODES = 256 };

static const TwPart failure = {0};

static TwPart build(TwKernelScope scope, const TwSyntaxNode *node, TwType wanted);

const TwSyntaxNode *tw_find_use(const TwKernelScope *scope, const TwSyntaxNode *node,
                                TwSymbolKind kind) {
  if (node->kind == TW_SYNTAX_NAME || node->kind == TW_SYNTAX_LOAD) {
    const TwSymbol *symbol = tw_kernel_scope_find(scope, node->token->text);
    TwArgumentValue *argument = symbol ? symbol->argument : NULL;
    if (argument && !(argument->known_uses >> kind & 1)) {
      argument->uses[kind] = tw_find_use(&argument->caller, argument->node, kind);
      argument->known_uses |= 1U << kind;
    }
    if (symbol && (symbol->kind == kind || (argument && argument->uses[kind])))
      return node;
  }
  const TwSyntaxNode *use = NULL;
  for (int i = 0; !use && i < node->args.count; i++)
    use = tw_find_use(scope, node->args.at[i], kind);
  for (int i = 0; !use && i < node->axes.count; i++)
    use = tw_find_use(scope, node->axes.at[i].extent, kind);
  return use;
}

static TwPart build_extent(const TwKernelScope *scope, TwSyntaxNode *node) {
  const TwSyntaxNode *axis = tw_find_use(scope, node, TW_SYMBOL_AXIS);
  if (axis) {
    TW_REFUSE(scope, axis->token,
              _("an extent cannot depend on the axis %s. Run over the whole range, and use select "
                "to skip points."),
              axis->token->text);
    return failure;
  }
  if (!tw_infer_type(scope, node))
    return failure;
  TwPart extent = tw_restate_extent(scope, build(tw_start_expression(scope), node, TW_I64));
  if (!extent.expr)
    return failure;
  if (extent.expr->type != TW_INDEX) {
    TW_REFUSE(scope, node->token,
              _("an extent is arithmetic on the sizes, as H + 2, N / 2 and H * W are, and within "
                "the limit of 2^61. Declare a size as 'n: size'."));
    return failure;
  }
  extent.expr = tw_part_to_extent(scope->checker->arena, extent);
  return extent;
}

bool tw_build_shape(const TwKernelScope *scope, const TwDeclaration *declared, TwExprs *shape) {
  if (!tw_check_rank(scope, declared->name, declared->shape.count))
    return false;
  for (int i = 0; i < declared->shape.count; i++) {
    const TwExpr *extent = build_extent(scope, declared->shape.at[i]).expr;
    if (!extent)
      return false;
    tw_append(scope->checker->arena, shape, extent);
  }
  return true;
}

static bool bind_axes(TwKernelScope *scope, TwAxisSyntaxes syntax, TwAxes *axes) {
  TwArena *arena = scope->checker->arena;
  for (int i = 0; i < syntax.count; i++) {
    const TwToken *name = syntax.at[i].name;
    TwPart extent = build_extent(scope, syntax.at[i].extent);
    TwAxis axis = {tw_var_new(arena, tw_name_axis(scope, name->text), TW_INDEX), extent.expr,
                   .is_reversed = syntax.at[i].is_reversed};
    if (!extent.expr || !tw_check_rank(scope, name, i + 1) ||
        !tw_kernel_scope_add(scope,
                             (TwSymbol){TW_SYMBOL_AXIS, name, .value = tw_var(arena, axis.var),
                                        .axis = axis, .magnitude = extent.magnitude}))
      return false;
    tw_append(arena, axes, axis);
  }
  return true;
}

static TwPart build_bound(const TwKernelScope *scope, TwSyntaxNode *node) {
  if (!tw_infer_type(scope, node))
    return failure;
  TwPart bound = tw_restate_extent(scope, build(*scope, node, TW_I64));
  bound.expr = tw_restate_sizes(scope, bound.expr);
  if (!bound.expr || bound.expr->type == TW_INDEX || tw_type_is_integer(bound.expr->type))
    return bound;
  TW_REFUSE(scope, node->token, _("a bound is an integer, but this is %s. Convert it with i64(…)."),
            tw_type_name(bound.expr->type));
  return failure;
}

static bool bind_range(TwKernelScope *scope, const TwAxisSyntax *syntax, TwStage *stage) {
  TwSyntaxNode *extent = syntax->extent;
  TwPart low = syntax->has_low ? build_bound(scope, extent->args.at[0]) : failure;
  if (syntax->has_low && !low.expr)
    return false;
  TwPart high = build_bound(scope, syntax->has_low ? extent->args.at[1] : extent);
  if (!high.expr || !tw_check_rank(scope, syntax->name, stage->reduction_axes.count + 1))
    return false;
  TwSymbol symbol =
      tw_add_range(scope, syntax, tw_name_axis(scope, syntax->name->text), low, high, stage);
  if (stage->conditions.count > 0 && scope->syntax && scope->syntax->is_intrinsic)
    return TW_REFUSE(scope, syntax->name,
                     _("an intrinsic works on a box, so the length of its axis %s cannot depend on "
                       "other axes or on data. Make it a size."),
                     syntax->name->text);
  return (!symbol.is_taken || tw_spend_on_copy(scope, syntax->name, symbol.is_taken)) &&
         tw_kernel_scope_add(scope, symbol);
}

/* Fills in the stage's reducer, reduction axes and value. */
static bool build_reduction(TwKernelScope scope, const TwSyntaxNode *node, TwType type,
                            TwStage *stage) {
  TwArena *arena = scope.checker->arena;
  bool takes_pairs = tw_reducer_takes_pairs(node->op);
  TwSyntaxNode on_values = *node;
  on_values.op = tw_reducer_get(node->op)->on_values;
  type = takes_pairs ? node->args.at[0]->typing.type : type;
  if (!tw_check_operation(&scope, &on_values, type))
    return false;
  if (takes_pairs && scope.syntax && scope.syntax->is_intrinsic)
    return TW_REFUSE(&scope, node->token,
                     _("an intrinsic cannot have %s, whose running result is a value and its "
                       "position. Describe what computes the values."),
                     node->token->text);
  for (int i = 0; i < node->axes.count; i++)
    if (!bind_range(&scope, &node->axes.at[i], stage))
      return false;
  TwPart value = build(scope, node->args.at[0], type);
  if (!value.expr)
    return false;
  stage->reducer = node->op;
  stage->value = tw_part_to_value(arena, value);
  if (takes_pairs)
    stage->value =
        tw_candidate(arena, stage->value, tw_axis_get_position(arena, stage->reduction_axes.at[0]));
  return true;
}

static TwPart lift_reduction(TwKernelScope scope, const TwSyntaxNode *node, TwType type) {
  if (!scope.stage_name) {
    TW_REFUSE(&scope, node->token, _("a reduction is not allowed here."));
    return failure;
  }
  const char *name = tw_name_lifted_stage(&scope, node);
  TwStage stage = {0};
  if (!build_reduction(scope, node, type, &stage))
    return failure;
  return tw_lift_stage(scope, node, name, stage,
                       tw_const(scope.checker->arena, type, tw_reducer_identity(node->op, type)));
}

/* Repeats of a small argument stay in the expression, and the C names them. Nested calls would
 * double a large one each time, so it becomes a stage. */
static TwPart build_argument(TwKernelScope scope, const TwSyntaxNode *name,
                             TwArgumentValue *argument, TwType type) {
  if (tw_argument_is_built(argument, &scope, type))
    return tw_spend_on_copy(&scope, name->token, argument->part.expr) ? argument->part : failure;
  TwKernelScope caller = tw_enter_argument(argument, &scope, type);
  TwPart part = build(caller, argument->node, type);
  if (part.expr && !part.is_affine && scope.stage_name && argument->use.uses > 1 &&
      tw_expr_count_nodes(part.expr, MOST_REPEATED_NODES) >
          MAX(MOST_REPEATED_NODES / (argument->use.uses - 1), MOST_REPEATED_NODES / 8))
    part = tw_lift_stage(caller, name, tw_name_lifted_stage(&scope, name),
                         (TwStage){.value = part.expr},
                         tw_const(scope.checker->arena, part.expr->type, (TwValue){0}));
  return argument->part = part;
}

static TwPart build_name(TwKernelScope scope, const TwSyntaxNode *node, TwType type) {
  const TwSymbol *symbol = tw_kernel_scope_find(&scope, node->token->text);
  if (symbol->argument)
    return build_argument(scope, node, symbol->argument, type);
  if (symbol->open)
    return build(tw_switch_symbols(&scope, symbol->previous), symbol->open, type);
  if (symbol->kind == TW_SYMBOL_NUMBER)
    return tw_part_constant(scope.checker->arena, type, symbol->value->value);
  if (symbol->axis.origin && !tw_spend_on_copy(&scope, node->token, symbol->value))
    return failure;
  return (TwPart){symbol->value, symbol->value->type == TW_INDEX, symbol->magnitude};
}

static TwPart build_load(TwKernelScope scope, const TwSyntaxNode *node) {
  TwArena *arena = scope.checker->arena;
  const TwTensor *tensor = tw_kernel_scope_find(&scope, node->token->text)->tensor;
  if (tensor->kind == TW_TENSOR_CONSTANT)
    tw_tensors_add(arena, &scope.kernel->constants, tensor);
  TwExprs indices = {0};
  for (int i = 0; i < node->args.count; i++) {
    TwPart index = build(scope, node->args.at[i], TW_I64);
    if (!index.expr)
      return failure;
    tw_append(scope.checker->scratch, &indices,
              tw_restate_index(&scope, tw_part_to_index(arena, index)));
  }
  const TwExpr *load = tw_load_at(arena, tensor, indices, &node->token->where);
  if (scope.call)
    tw_append(scope.checker->scratch, &scope.checker->called_reads,
              (TwCalledRead){load->where, scope.call});
  return (TwPart){.expr = load};
}

static TwKernelScope assume(TwKernelScope scope, const TwExpr *test, bool holds) {
  TwArena *arena = scope.checker->arena;
  scope.condition = tw_and(arena, scope.condition, holds ? test : tw_unary(arena, TW_OP_NOT, test));
  return scope;
}

static TwPart build_select(TwKernelScope scope, const TwSyntaxNode *node, TwType type) {
  TwPart test = build(scope, node->args.at[0], TW_BOOL);
  TwPart yes = test.expr ? build(assume(scope, test.expr, true), node->args.at[1], type) : test;
  TwPart no = yes.expr ? build(assume(scope, test.expr, false), node->args.at[2], type) : yes;
  return no.expr ? tw_part_select(scope.checker->arena, test, yes, no) : failure;
}

static TwPart build_operation(TwKernelScope scope, const TwSyntaxNode *node, TwType type) {
  TwOp op = node->op;
  bool is_logic = tw_op_is(op, TW_OPS_LOGIC);
  if (tw_op_is_comparison(op))
    type = tw_find_shared_typing(node->args.at[0], node->args.at[1]).type;
  else if (!is_logic && !tw_check_operation(&scope, node, type))
    return failure;
  TwPart a = build(scope, node->args.at[0], type), b = a;
  if (a.expr && node->args.count == 2)
    b = build(is_logic ? assume(scope, a.expr, op == TW_OP_AND) : scope, node->args.at[1], type);
  /* The abs of an index is max(a, -a). */
  if (!b.expr || (op == TW_OP_ABS && a.is_affine && !tw_spend_on_copy(&scope, node->token, a.expr)))
    return failure;
  return tw_restate_comparison(&scope, tw_part_apply(scope.checker->arena, op, a, b));
}

static TwPart build_cast(TwKernelScope scope, const TwSyntaxNode *node, TwType type) {
  TwArena *arena = scope.checker->arena;
  bool is_bitcast = node->op == TW_OP_BITCAST;
  TwPart operand = build(scope, node->args.at[0], is_bitcast ? tw_find_bitcast_source(node) : type);
  if (!operand.expr)
    return failure;
  if (is_bitcast && (tw_type_is_float(type) || tw_type_is_float(operand.expr->type)))
    return (TwPart){.expr = tw_bitcast(arena, type, tw_part_to_value(arena, operand))};
  return tw_part_cast(arena, type, operand);
}

/* Whether it is arithmetic on literals that meets a half float, and so is done in f32. */
static bool computes_half(const TwSyntaxNode *node, TwType type) {
  return tw_type_is_half(type) && node->typing.is_open && node->args.count > 0 &&
         node->kind != TW_SYNTAX_CALL && node->op != TW_OP_SELECT;
}

/* The node's types are inferred. If it is open, it takes `wanted` where it can. */
static TwPart build(TwKernelScope scope, const TwSyntaxNode *node, TwType wanted) {
  TwArena *arena = scope.checker->arena;
  TwType type = tw_settle_type(node->typing, wanted);
  if (computes_half(node, type)) {
    TwPart wide = build(scope, node, TW_F32);
    return wide.expr ? tw_part_cast(arena, type, wide) : failure;
  }
  TwValue value = {.i = tw_token_is(node->token, "true")};
  scope.depth++;
  if (!tw_spend_nodes(&scope, node->token, 1))
    return failure;
  switch (node->kind) {
  case TW_SYNTAX_NAME: return build_name(scope, node, type);
  case TW_SYNTAX_CALL: return build(tw_enter_call(&scope, node), node->body, type);
  case TW_SYNTAX_LOAD: return build_load(scope, node);
  case TW_SYNTAX_REDUCTION: return lift_reduction(scope, node, type);
  case TW_SYNTAX_OPERATION:
    return node->op == TW_OP_SELECT ? build_select(scope, node, type)
                                    : build_operation(scope, node, type);
  case TW_SYNTAX_CAST: return build_cast(scope, node, type);
  default:
    if (node->kind != TW_SYNTAX_BOOL && !tw_read_literal(&scope, node, type, &value))
      return failure;
    return tw_part_constant(arena, type, value);
  }
}

const TwExpr *tw_build_value(const TwKernelScope *scope, TwSyntaxNode *node, TwType type) {
  if (!tw_infer_type(scope, node) || !tw_require_type(scope, node, type))
    return NULL;
  TwPart value = build(tw_start_expression(scope), node, type);
  return value.expr ? tw_part_to_value(scope->checker->arena, value) : NULL;
}

TwSymbol tw_declare_stage(const TwKernelScope *scope, const TwDefinition *definition,
                          TwTensorKind kind, TwDeclaredStage *stage) {
  TwArena *arena = scope->checker->arena;
  const TwToken *name = definition->declared.name;
  *stage = (TwDeclaredStage){definition, *scope,
                             .tensor = tw_make_stage_tensor(arena, name->text, kind)};
  for (int i = 0; i < definition->axes.count; i++)
    tw_append(arena, &stage->tensor->shape, tw_int(arena, 0));
  return (TwSymbol){TW_SYMBOL_TENSOR, name, .tensor = stage->tensor, .typing = &stage->typing};
}

bool tw_build_stage(TwDeclaredStage *declared, const TwType *type) {
  const TwDefinition *definition = declared->definition;
  const TwToken *name = definition->declared.name;
  TwSyntaxNode *node = definition->value;
  TwKernelScope scope = tw_start_expression(&declared->scope);
  scope.stage_name = name->text;
  TwStage stage = {0};
  if (!bind_axes(&scope, definition->axes, &stage.axes) || !tw_infer_type(&scope, node) ||
      (type && !tw_require_type(&scope, node, *type)))
    return false;
  TwType settled = type ? *type : node->typing.type;
  for (; node->kind == TW_SYNTAX_CALL; node = node->body)
    scope = tw_enter_call(&scope, node);
  if (node->kind == TW_SYNTAX_REDUCTION) {
    if (!build_reduction(scope, node, settled, &stage))
      return false;
  } else {
    TwPart value = build(scope, node, settled);
    if (!value.expr)
      return false;
    stage.value = tw_part_to_value(scope.checker->arena, value);
  }
  if (!tw_add_stage(&scope, name, stage, declared->tensor))
    return false;
  declared->typing = (TwTyping){.type = declared->tensor->type};
  return true;
}
