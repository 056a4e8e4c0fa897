#include "app/editor/code/expression-graph.h"

#include "canvas/scene/placement.h"
#include "core/ir/print.h"

enum { MOST_NODES = 120, NODE_HEIGHT = 24, PADDING = 9, WIDEST_TEXT = 190, COLUMN_GAP = 22 };

typedef struct {
  TwScene *scene;
  TwTypesetter *typesetter;
  const TwTheme *theme;
  const TwSchedule *schedule;
  GHashTable *numbers; /* expression → its node, from 1 */
  TW_LIST(TwItem) nodes;
  TwDiagram diagram;
} ExpressionGraph;

/* `tensor` colours it, and may be NULL. */
static int add_node(ExpressionGraph *graph, char *text, const TwTensor *tensor, bool is_operation) {
  const TwTheme *theme = graph->theme;
  TwArena *arena = graph->scene->arena;
  TwItem node = {.kind = TW_ITEM_NODE,
                 .text = {tw_arena_adopt(arena, text, g_free), TW_FONT_CHIP, .limit = WIDEST_TEXT},
                 .look = {.is_filled = true,
                          .fill = theme->surface,
                          .ink = theme->text,
                          .stroke = is_operation ? theme->muted : theme->line,
                          .line_width = 1.2,
                          .radius = is_operation ? NODE_HEIGHT / 2 : 5,
                          .padding = PADDING}};
  if (tensor) {
    node.look.stroke = tw_theme_color_tensor(theme, graph->schedule, tensor);
    node.look.fill = tw_color_mix(theme->surface, node.look.stroke, 0.16);
  }
  double width = tw_text_measure(graph->typesetter, node.text).width + 2 * PADDING;
  tw_append(arena, &graph->diagram.boxes, (TwSize){width, NODE_HEIGHT});
  tw_append(arena, &graph->nodes, node);
  return graph->nodes.count - 1;
}

/* A read is one node with its indices, unless it is the whole expression. */
static int add_expr(ExpressionGraph *graph, const TwExpr *expr) {
  int known = GPOINTER_TO_INT(g_hash_table_lookup(graph->numbers, expr));
  if (known > 0)
    return known - 1;
  const TwTensor *tensor =
      expr->op == TW_OP_LOAD || expr->op == TW_OP_ADDRESS ? expr->tensor : NULL;
  bool is_open = expr->args.count > 0 && (!tensor || graph->nodes.count == 0) &&
                 graph->nodes.count < MOST_NODES;
  char *text = is_open && !tensor ? g_strdup(tw_expr_get_operation(expr)) : tw_expr_to_text(expr);
  int node = add_node(graph, text, tensor, is_open && !tensor);
  g_hash_table_insert(graph->numbers, (void *)expr, GINT_TO_POINTER(node + 1));
  for (int i = 0; is_open && i < expr->args.count; i++) {
    int operand = add_expr(graph, expr->args.at[i]);
    tw_append(graph->scene->arena, &graph->diagram.links, (TwLink){operand, .to = node});
  }
  return node;
}

static const TwExpr *find_computed(const TwStmt *stmt) {
  switch (stmt->kind) {
  case TW_STMT_STORE: return stmt->store.value;
  case TW_STMT_FOR: return stmt->loop.end->args.count > 0 ? stmt->loop.end : NULL;
  case TW_STMT_LET: return stmt->let.value;
  case TW_STMT_IF: return stmt->branch.test;
  case TW_STMT_EVAL: return stmt->eval;
  default: return NULL;
  }
}

static void place(ExpressionGraph *graph) {
  TwScene *scene = graph->scene;
  g_autoptr(TwPlacer) placer = tw_placer_new();
  const TwPlacement *placement = tw_placer_place(placer, scene->arena, &graph->diagram, COLUMN_GAP);
  scene->size = placement->size;
  for (int i = 0; i < graph->diagram.links.count; i++)
    if (placement->curves[i].count > 0)
      tw_scene_add(scene, NULL,
                   (TwItem){.kind = TW_ITEM_EDGE,
                            .box = {0, 0, scene->size.width, scene->size.height},
                            .look.ink = graph->theme->muted,
                            .curve = placement->curves[i]});
  for (int i = 0; i < graph->nodes.count; i++) {
    graph->nodes.at[i].box = placement->boxes[i];
    tw_scene_add(scene, NULL, graph->nodes.at[i]);
  }
}

TwScene *tw_expression_graph_new(TwTypesetter *typesetter, const TwTheme *theme,
                                 const TwSchedule *schedule, const TwStmt *stmt,
                                 const TwExpr *expr) {
  const TwExpr *top = expr ? expr : find_computed(stmt);
  if (!top)
    return NULL;
  g_autoptr(GHashTable) numbers = g_hash_table_new(tw_expr_hash, tw_expr_equal);
  ExpressionGraph graph = {tw_scene_new(), typesetter, theme, schedule, .numbers = numbers};
  bool has_write = !expr && stmt->kind == TW_STMT_STORE;
  if (has_write)
    add_node(&graph, tw_access_to_text(stmt->store.buffer, stmt->store.indices), stmt->store.buffer,
             false);
  int value = add_expr(&graph, top);
  if (has_write)
    tw_append(graph.scene->arena, &graph.diagram.links, (TwLink){value, .to = 0});
  place(&graph);
  return graph.scene;
}
