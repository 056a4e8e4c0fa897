/* Written out as a tree, a chain of inlined stages that each read the last one twice doubles with
 * every stage. So an element that is needed more than once gets a scalar buffer, which is filled
 * just before the store:
 *
 *   G1[i] = G0[i] * G0[i]          alloc G1[];  G1[] = (A[i] + 1) * (A[i] + 1)      claims G1[i]
 *   G2[i] = G1[i] * G1[i]          G2[i] = G1[] * G1[]
 *
 * That is the nest of a stage computed at its reader's innermost loop, so the proof, the passes and
 * the views need nothing new, and every expression stays a small tree.
 *
 * An element is computed where the tests that all of its uses share hold. If those do not show that
 * it is used, it must also be inside its tensor: any such element is safe to compute.
 *
 * Until the statements are written, the node's value is one expression, so that the other phases
 * find all of its loads with their guards:
 *
 *   shared(element(name, &G1[i], value, test), …, result)
 *
 * An element has a test only if it needs one, and its value is then select(test, …, 0). Names are
 * never used inside an index, which regions must see whole. */
#include "core/lowering/sharing.h"

#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/intrinsics/description.h"
#include "core/ir/walk.h"

/* A shorter value is written out, and so can still guard a read. The C names it all the same. */
enum { SMALLEST_SHARED = 24 };

static const char SHARED[] = "shared", ELEMENT[] = "element";

/* What is known of the indices where an expression is evaluated. */
typedef struct {
  TwExprs tests;
  bool is_exact; /* it is evaluated wherever they hold */
} Occasion;

typedef struct {
  const TwExpr *load;
  int uses;           /* it stops at 2 */
  TwExprs tests;      /* those of every use */
  int fewest_tests;   /* of an exact use */
  const TwExpr *body; /* its definition */
  const TwExpr *name; /* NULL if it is written out */
} SharedElement;

typedef TW_LIST(SharedElement *) SharedElements;

typedef struct {
  const TwSharing *sharing;
  TwArena *arena;
  GHashTable *elements;     /* by load */
  SharedElements *by_stage; /* by position in the plan, which may be narrowed */
  int size;
  bool is_too_long;
} Sharer;

static void grow(Sharer *sharer, const TwExpr *expr) {
  sharer->size += expr ? tw_expr_count_nodes(expr, TW_MAX_INLINED_NODES) : 0;
  sharer->is_too_long |= !expr || sharer->size > TW_MAX_INLINED_NODES;
}

static bool is_shareable(const Sharer *sharer, const TwExpr *expr) {
  return expr->op == TW_OP_LOAD &&
         sharer->sharing->measure(expr->tensor, sharer->sharing->data) >= SMALLEST_SHARED;
}

/* Writes out all that is never named, and spells each index of what may be in one way. */
static const TwExpr *prepare_part(const TwExpr *expr, void *data) {
  Sharer *sharer = data;
  if (expr->type != TW_INDEX && expr->op != TW_OP_LOAD)
    return NULL;
  bool stays = is_shareable(sharer, expr);
  TwExprs parts = tw_list_copy(sharer->arena, stays ? expr->args : TW_EXPRS(expr));
  for (int i = 0; i < parts.count; i++) {
    if (!(parts.at[i] = sharer->sharing->write_out(parts.at[i], sharer->sharing->data))) {
      sharer->is_too_long = true;
      return expr;
    }
    if (stays && tw_is_about_indices(parts.at[i]))
      parts.at[i] = tw_linear_normalize(sharer->arena, parts.at[i]);
  }
  return stays ? tw_load(sharer->arena, expr->tensor, parts) : parts.at[0];
}

static const TwExpr *prepare(Sharer *sharer, const TwExpr *expr) {
  expr = tw_expr_rewrite(expr,
                         &(TwRewriter){sharer->arena, .before_expr = prepare_part, .data = sharer});
  grow(sharer, expr);
  return expr;
}

static void add_use(Sharer *sharer, const TwExpr *load, Occasion occasion, int uses) {
  SharedElement *element = g_hash_table_lookup(sharer->elements, load);
  if (!element) {
    element = tw_new(sharer->arena, SharedElement);
    *element = (SharedElement){load, .tests = occasion.tests, .fewest_tests = G_MAXINT};
    g_hash_table_insert(sharer->elements, (void *)load, element);
    TwPlanStages stages = sharer->sharing->lowering->plan->stages;
    int position = 0;
    while (stages.at[position]->tensor != load->tensor || !stages.at[position]->is_inlined)
      position++;
    tw_append(sharer->arena, &sharer->by_stage[position], element);
  }
  TwExprs common = {0};
  for (int i = 0; i < element->tests.count; i++)
    if (tw_exprs_find(occasion.tests, element->tests.at[i]) >= 0)
      tw_append(sharer->arena, &common, element->tests.at[i]);
  element->tests = common;
  element->uses = MIN(element->uses + uses, 2);
  if (occasion.is_exact)
    element->fewest_tests = MIN(element->fewest_tests, occasion.tests.count);
}

static Occasion narrow(TwArena *arena, Occasion occasion, const TwExpr *test, bool truth) {
  const TwExpr *const *args = test->args.at;
  if (test->op == TW_OP_NOT)
    return narrow(arena, occasion, args[0], !truth);
  if (test->op == (truth ? TW_OP_AND : TW_OP_OR))
    return narrow(arena, narrow(arena, occasion, args[0], truth), args[1], truth);
  if (!tw_is_about_indices(test))
    return (Occasion){occasion.tests, false};
  test = truth ? test : tw_negate(arena, test);
  if (tw_exprs_find(occasion.tests, test) < 0)
    tw_append(arena, &occasion.tests, test);
  return occasion;
}

static void find_uses(Sharer *sharer, const TwExpr *expr, Occasion occasion, int uses) {
  if (is_shareable(sharer, expr))
    add_use(sharer, expr, occasion, uses);
  for (int i = 0; expr->op != TW_OP_LOAD && i < expr->args.count; i++)
    find_uses(
        sharer, expr->args.at[i],
        i > 0 && tw_op_is(expr->op, TW_OPS_LAZY)
            ? narrow(sharer->arena, occasion, expr->args.at[0], i == 1 && expr->op != TW_OP_OR)
            : occasion,
        uses);
}

static Occasion keep_inside(Sharer *sharer, Occasion occasion, const TwExpr *load) {
  TwArena *arena = sharer->arena;
  for (int i = 0; i < load->args.count; i++) {
    const TwExpr *limits[] = {
        tw_binary(arena, TW_OP_GE, load->args.at[i], tw_int(arena, 0)),
        tw_binary(arena, TW_OP_LT, load->args.at[i], load->tensor->shape.at[i])};
    for (size_t j = 0; j < G_N_ELEMENTS(limits); j++)
      if (!tw_facts_prove(sharer->sharing->lowering->facts, limits[j]))
        occasion = narrow(arena, occasion, limits[j], true);
  }
  return (Occasion){occasion.tests, true};
}

/* All of its uses are known, since readers come later in the plan. */
static void settle(Sharer *sharer, const TwStage *definition, SharedElement *element) {
  TwArena *arena = sharer->arena;
  const TwExpr *load = element->load;
  TwVars axes = {0};
  bool is_affine = true;
  for (int i = 0; i < definition->axes.count; i++) {
    tw_append(arena, &axes, definition->axes.at[i].var);
    is_affine &= tw_is_about_indices(load->args.at[i]);
  }
  element->body = prepare(sharer, tw_expr_substitute(arena, definition->value, axes, load->args));
  Occasion occasion = {element->tests, element->fewest_tests == element->tests.count};
  if (element->uses > 1 && (occasion.is_exact || is_affine)) {
    element->name = tw_var(arena, tw_var_new(arena, load->tensor->name, load->type));
    occasion = occasion.is_exact ? occasion : keep_inside(sharer, occasion, load);
    element->tests = occasion.tests;
  }
  find_uses(sharer, element->body, occasion, element->name ? 1 : element->uses);
}

static const TwExpr *put_element(const TwExpr *expr, void *data) {
  Sharer *sharer = data;
  const SharedElement *element =
      expr->op == TW_OP_LOAD ? g_hash_table_lookup(sharer->elements, expr) : NULL;
  if (!element || element->name || sharer->is_too_long)
    return element ? element->name : NULL;
  if (element->uses > 1)
    grow(sharer, element->body);
  return tw_expr_rewrite(element->body,
                         &(TwRewriter){sharer->arena, .before_expr = put_element, .data = sharer});
}

static const TwExpr *put_elements(Sharer *sharer, const TwExpr *expr) {
  return tw_expr_rewrite(expr,
                         &(TwRewriter){sharer->arena, .before_expr = put_element, .data = sharer});
}

static const TwExpr *define(Sharer *sharer, const SharedElement *element) {
  TwArena *arena = sharer->arena;
  const TwExpr *load = element->load, *test = tw_and_all(arena, element->tests);
  const TwExpr *value = put_elements(sharer, element->body);
  TwExprs parts = {0};
  tw_append(arena, &parts, element->name);
  tw_append(arena, &parts, tw_address(arena, load->tensor, load->args));
  tw_append(arena, &parts,
            test ? tw_select(arena, test, value, tw_const(arena, load->type, (TwValue){0}))
                 : value);
  if (test)
    tw_append(arena, &parts, test);
  return tw_extern(arena, load->type, ELEMENT, parts);
}

const TwExpr *tw_share_elements(const TwSharing *sharing, const TwExpr *value) {
  TwLowering *lowering = sharing->lowering;
  TwArena *arena = lowering->arena;
  TwPlanStages stages = lowering->plan->stages;
  g_autoptr(GHashTable) elements = g_hash_table_new(tw_expr_hash, tw_expr_equal);
  Sharer sharer = {sharing, arena, elements,
                   .by_stage = tw_new_array(arena, SharedElements, stages.count)};
  int depth = tw_facts_depth(lowering->facts);
  for (int i = 0; i < sharing->stage->roots.count; i++)
    tw_facts_enter_loop(lowering->facts, sharing->stage->roots.at[i], tw_int(arena, 0),
                        tw_stage_get_axis(sharing->stage->definition, i).extent);
  value = prepare(&sharer, value);
  find_uses(&sharer, value, (Occasion){.is_exact = true}, 1);
  for (int i = stages.count - 1; i >= 0; i--)
    for (int j = 0; j < sharer.by_stage[i].count && !sharer.is_too_long; j++)
      settle(&sharer, stages.at[i]->definition, sharer.by_stage[i].at[j]);
  tw_facts_drop_to(lowering->facts, depth);
  TwExprs parts = {0};
  for (int i = 0; i < stages.count; i++)
    for (int j = 0; j < sharer.by_stage[i].count && !sharer.is_too_long; j++)
      if (sharer.by_stage[i].at[j]->name)
        tw_append(arena, &parts, define(&sharer, sharer.by_stage[i].at[j]));
  value = put_elements(&sharer, value);
  if (sharer.is_too_long || parts.count == 0)
    return sharer.is_too_long ? NULL : value;
  tw_append(arena, &parts, value);
  return tw_extern(arena, value->type, SHARED, parts);
}

bool tw_value_is_shared(const TwExpr *value) {
  return value->op == TW_OP_EXTERN && g_str_equal(value->callee, SHARED);
}

const TwExpr *tw_shared_value_get_result(const TwExpr *value) {
  return tw_value_is_shared(value) ? value->args.at[value->args.count - 1] : value;
}

static const TwExpr *load_named(const TwExpr *expr, void *loads) {
  return expr->op == TW_OP_VAR ? g_hash_table_lookup(loads, expr->var) : NULL;
}

const TwStmt *tw_lower_shared_elements(TwLowering *lowering, const TwExpr *value,
                                       const TwStmt *store) {
  if (!tw_value_is_shared(value))
    return store;
  TwArena *arena = lowering->arena;
  g_autoptr(GHashTable) loads = g_hash_table_new(NULL, NULL);
  TwStmts stores = {0};
  for (int i = 0; i < value->args.count - 1; i++) {
    TwExprs parts = value->args.at[i]->args;
    const TwTensor *tensor = parts.at[1]->tensor;
    const TwTensor *buffer =
        tw_clone(arena, TwTensor,
                 (&(TwTensor){tensor->name, TW_TENSOR_SCRATCH, tensor->type, .holds = tensor}));
    TwClaim claim = {tensor, parts.at[1]->args, .live = parts.count > 3 ? parts.at[3] : NULL};
    tw_append(arena, &stores,
              tw_store(arena, (TwOrigin){tensor->name, .role = TW_ROLE_COMPUTE}, buffer,
                       (TwExprs){0}, parts.at[2], tw_clone(arena, TwClaim, &claim)));
    g_hash_table_insert(loads, (void *)parts.at[0]->var,
                        (void *)tw_load(arena, buffer, (TwExprs){0}));
  }
  const TwStmt *nest =
      tw_stmt_rewrite(tw_sequence(arena, tw_block(arena, stores), store),
                      &(TwRewriter){arena, .before_expr = load_named, .data = loads});
  for (int i = stores.count - 1; i >= 0; i--)
    nest = tw_alloc(arena, stores.at[i]->origin, stores.at[i]->store.buffer, nest);
  return nest;
}
