/* Builds nodes through the installed header. Only what would crash is checked here: types and
 * scopes are the verifier's work, after the pass. */
#include "app/library/handles.h"
#include "core/ir/verify.h"

static const void *expect(TwPassContext *context, const TwNode *node, TwNodeTag tag,
                          const char *wanted) {
  const void *pointer = tw_node_unwrap(node, tag);
  if (!pointer)
    tw_pass_fail(context, _("it gives %s where %s is needed"),
                 node ? tw_node_get_kind(node) : "NULL", wanted);
  return pointer;
}

const TwExpr *tw_node_expect_expr(TwPassContext *context, const TwNode *node) {
  const TwVar *var = tw_node_unwrap(node, TW_NODE_VAR);
  return var ? tw_var(context->arena, var)
             : expect(context, node, TW_NODE_EXPR, _("an expression"));
}

const TwStmt *tw_node_expect_stmt(TwPassContext *context, const TwNode *node) {
  return expect(context, node, TW_NODE_STMT, _("a statement"));
}

const TwVar *tw_node_expect_var(TwPassContext *context, const TwNode *node) {
  return expect(context, node, TW_NODE_VAR, _("a variable"));
}

static const TwTensor *expect_tensor(TwPassContext *context, const TwNode *node) {
  return expect(context, node, TW_NODE_TENSOR, _("a tensor"));
}

static TwExprs expect_exprs(TwPassContext *context, const TwNode *const *nodes, int count) {
  TwExprs exprs = {0};
  for (int i = 0; i < count; i++)
    tw_append(context->arena, &exprs, tw_node_expect_expr(context, nodes[i]));
  return exprs;
}

static bool find_type(const char *name, TwType *type) {
  *type = TW_INDEX;
  return name && (g_str_equal(name, "index") || tw_type_from_name(name, type));
}

static TwType expect_type(TwPassContext *context, const char *name) {
  TwType type;
  if (!find_type(name, &type))
    tw_pass_fail(context, _("there is no type %s"), name ? name : "NULL");
  return type;
}

/* Names end up in C. */
static const char *expect_name(TwPassContext *context, const char *name) {
  if (!tw_is_identifier(name))
    tw_pass_fail(context, _("“%s” is not a name of C"), name ? name : "");
  return tw_arena_strdup(context->arena, name);
}

static const TwNode *build_constant(TwPassContext *context, const char *name, TwType from,
                                    TwValue value) {
  TwType type = expect_type(context, name);
  return context->error
             ? NULL
             : tw_node_from_expr(tw_const(context->arena, type, tw_value_cast(from, type, value)));
}

const TwNode *tw_build_int(TwPassContext *context, const char *type, int64_t value) {
  return build_constant(context, type, TW_I64, (TwValue){.i = value});
}

const TwNode *tw_build_float(TwPassContext *context, const char *type, double value) {
  return build_constant(context, type, TW_F64, (TwValue){.f = value});
}

const TwNode *tw_build_var(TwPassContext *context, const char *name, const char *type) {
  const TwVar *var =
      tw_var_new(context->arena, expect_name(context, name), expect_type(context, type));
  return context->error ? NULL : tw_node_wrap(var, TW_NODE_VAR);
}

static const TwExpr *build_operation(TwArena *arena, const char *name, TwExprs args) {
  TwType type;
  if (args.count == 1 && find_type(name, &type))
    return tw_cast(arena, type, args.at[0]);
  if (args.count == 1 && name && g_str_has_prefix(name, "bitcast ") &&
      tw_type_from_name(strchr(name, ' ') + 1, &type))
    return tw_types[type].bits == tw_types[args.at[0]->type].bits
               ? tw_bitcast(arena, type, args.at[0])
               : NULL;
  TwOp op;
  if (!name || args.count == 0 || !tw_op_from_name(name, args.count, &op))
    return NULL;
  if (op == TW_OP_SELECT)
    return tw_select(arena, args.at[0], args.at[1], args.at[2]);
  return args.count == 1 ? tw_unary(arena, op, args.at[0])
                         : tw_binary(arena, op, args.at[0], args.at[1]);
}

const TwNode *tw_build_op(TwPassContext *context, const char *op, const TwNode *const *operands,
                          int count) {
  TwExprs args = expect_exprs(context, operands, count);
  const TwExpr *expr = context->error ? NULL : build_operation(context->arena, op, args);
  if (!expr)
    tw_pass_fail(context, _("there is no operation “%s” of %d operands"), op ? op : "", count);
  return tw_node_from_expr(expr);
}

const TwNode *tw_build_extern(TwPassContext *context, const char *type, const char *name,
                              const TwNode *const *arguments, int count) {
  TwType result = type ? expect_type(context, type) : TW_I32;
  TwExprs args = expect_exprs(context, arguments, count);
  const char *callee = expect_name(context, name);
  if (context->error)
    return NULL;
  const TwExpr *call = tw_extern(context->arena, result, callee, args);
  return type ? tw_node_from_expr(call)
              : tw_node_from_stmt(tw_eval(context->arena, (TwOrigin){0}, call));
}

const TwNode *tw_build_load(TwPassContext *context, const TwNode *tensor,
                            const TwNode *const *indices, int count) {
  const TwTensor *source = expect_tensor(context, tensor);
  TwExprs args = expect_exprs(context, indices, count);
  return context->error ? NULL : tw_node_from_expr(tw_load(context->arena, source, args));
}

static const TwTensor *expect_access(TwPassContext *context, const TwNode *access,
                                     TwExprs *indices) {
  const TwStmt *store = tw_node_is(access, "store") ? tw_node_unwrap(access, TW_NODE_STMT) : NULL;
  const TwExpr *load = tw_node_is(access, "load") ? tw_node_unwrap(access, TW_NODE_EXPR) : NULL;
  if (!store && !load) {
    tw_pass_fail(context, _("it gives %s where %s is needed"),
                 access ? tw_node_get_kind(access) : "NULL", _("a load or a store"));
    return NULL;
  }
  *indices = store ? store->store.indices : load->args;
  return store ? store->store.buffer : load->tensor;
}

const TwNode *tw_build_address(TwPassContext *context, const TwNode *access) {
  TwExprs indices = {0};
  const TwTensor *tensor = expect_access(context, access, &indices);
  return context->error ? NULL : tw_node_from_expr(tw_address(context->arena, tensor, indices));
}

const TwNode *tw_build_store(TwPassContext *context, const TwNode *access, const TwNode *value) {
  TwExprs indices = {0};
  const TwTensor *tensor = expect_access(context, access, &indices);
  const TwExpr *expr = tw_node_expect_expr(context, value);
  if (context->error)
    return NULL;
  return tw_node_from_stmt(tw_store(context->arena, (TwOrigin){0}, tensor, indices, expr, NULL));
}

const TwNode *tw_build_block(TwPassContext *context, const TwNode *const *statements, int count) {
  TwStmts items = {0};
  for (int i = 0; i < count; i++)
    tw_append(context->arena, &items, tw_node_expect_stmt(context, statements[i]));
  return context->error ? NULL : tw_node_from_stmt(tw_block(context->arena, items));
}

const TwNode *tw_build_for(TwPassContext *context, const TwNode *var, const TwNode *begin,
                           const TwNode *end, const TwNode *body) {
  TwFor loop = {
      .var = tw_node_expect_var(context, var),
      .begin = tw_node_expect_expr(context, begin),
      .end = tw_node_expect_expr(context, end),
  };
  const TwStmt *inside = tw_node_expect_stmt(context, body);
  return context->error ? NULL
                        : tw_node_from_stmt(tw_for(context->arena, (TwOrigin){0}, loop, inside));
}

const TwNode *tw_build_if(TwPassContext *context, const TwNode *test, const TwNode *body,
                          const TwNode *otherwise) {
  const TwExpr *condition = tw_node_expect_expr(context, test);
  const TwStmt *yes = tw_node_expect_stmt(context, body);
  const TwStmt *no = otherwise ? tw_node_expect_stmt(context, otherwise) : NULL;
  if (context->error)
    return NULL;
  return tw_node_from_stmt(tw_if(context->arena, (TwOrigin){0}, condition, yes, no));
}

const TwNode *tw_build_let(TwPassContext *context, const TwNode *var, const TwNode *value,
                           const TwNode *body) {
  const TwVar *bound = tw_node_expect_var(context, var);
  const TwExpr *expr = tw_node_expect_expr(context, value);
  const TwStmt *inside = tw_node_expect_stmt(context, body);
  if (context->error)
    return NULL;
  return tw_node_from_stmt(tw_let(context->arena, (TwOrigin){0}, bound, expr, inside));
}

const TwNode *tw_build_tensor(TwPassContext *context, const char *name, const char *type,
                              const TwNode *const *extents, int count) {
  TwTensor tensor = {
      .name = expect_name(context, name),
      .kind = TW_TENSOR_SCRATCH,
      .type = expect_type(context, type),
      .shape = expect_exprs(context, extents, count),
  };
  if (tensor.type == TW_INDEX)
    tensor.type = TW_I64;
  return context->error ? NULL
                        : tw_node_wrap(tw_clone(context->arena, TwTensor, &tensor), TW_NODE_TENSOR);
}

const TwNode *tw_build_alloc(TwPassContext *context, const TwNode *tensor, const TwNode *body) {
  const TwTensor *buffer = expect_tensor(context, tensor);
  const TwStmt *inside = tw_node_expect_stmt(context, body);
  if (context->error)
    return NULL;
  return tw_node_from_stmt(tw_alloc(context->arena, (TwOrigin){0}, buffer, inside));
}
