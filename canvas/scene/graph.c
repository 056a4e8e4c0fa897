#include "canvas/scene/graph.h"

#include "canvas/scene/figures.h"
#include "core/base/limits.h"
#include "core/ir/print.h"

enum {
  NODE_HEIGHT = 44,
  COMPACT_NODE_HEIGHT = 26,
  NODE_PADDING = 11,
  MIN_NODE_WIDTH = 84,
  MAX_TEXT_WIDTH = 170,
  COLUMN_GAP = 52,
  COMPACT_COLUMN_GAP = 24,
  TIGHT_COLUMN_GAP = 14,
  MAX_DETAILED_NODES = 24,
};

typedef struct {
  const char *name;
  const char *detail;
  const TwTensor *tensor;
  const TwStageInfo *stage; /* NULL for an input or a constant */
} GraphNode;

typedef struct {
  const TwLayout *layout;
  const TwOverview *overview;
  TwScene *scene;
  TW_LIST(GraphNode) nodes;
  TwDiagram diagram;
} Graph;

/* By how many loops of its stage are around a write cache, then by its step. */
static int rank_cache(const TwStageInfo *writer, const TwStageInfo *cache) {
  for (int i = 0; i < writer->loops.count; i++)
    if (tw_place_equal(tw_loop(writer->name, writer->loops.at[i].name), cache->store_place))
      return (i + 1) * (TW_MAX_STEPS + 1) + cache->step;
  return cache->step;
}

/* Values pass through a stage's write caches, the innermost first, before they reach its tensor. */
TwStrings tw_graph_list_sources(TwArena *arena, const TwSchedule *schedule,
                                const TwStageInfo *stage) {
  bool is_cache = stage->kind == TW_STAGE_WRITE_BACK;
  const TwStageInfo *writer = is_cache ? tw_schedule_find_stage(schedule, stage->source) : stage;
  const TwStageInfo *inner = NULL;
  TwStageInfos stages = tw_schedule_get_stages(schedule);
  for (int i = 0; i < stages.count; i++) {
    const TwStageInfo *cache = &stages.at[i];
    if (cache->kind == TW_STAGE_WRITE_BACK && g_str_equal(cache->source, writer->name) &&
        (!is_cache || rank_cache(writer, cache) > rank_cache(writer, stage)) &&
        (!inner || rank_cache(writer, cache) < rank_cache(writer, inner)))
      inner = cache;
  }
  TwStrings sources = inner ? (TwStrings){0} : writer->reads;
  if (inner)
    tw_append(arena, &sources, inner->name);
  return sources;
}

static const TwStmt *find_allocation(const TwLayout *layout, const char *name) {
  for (int i = 0; i < layout->insight->buffers.count; i++) {
    const TwBufferInsight *buffer = &layout->insight->buffers.at[i];
    if (buffer->alloc && g_str_equal(buffer->buffer->name, name))
      return buffer->alloc;
  }
  return NULL;
}

static char *describe_reduction(const TwStage *stage) {
  const char *reducer = stage->reducer == TW_OP_ADD   ? "sum"
                        : stage->reducer == TW_OP_MUL ? "prod"
                                                      : tw_op_name(stage->reducer);
  g_autoptr(GString) axes = g_string_new(NULL);
  for (int i = 0; i < stage->reduction_axes.count; i++)
    g_string_append_printf(axes, "%s%s", i > 0 ? ", " : "", stage->reduction_axes.at[i].var->name);
  return g_strdup_printf(_("%s over %s"), reducer, axes->str);
}

static char *describe_stage(const TwLayout *layout, const TwStageInfo *stage) {
  if (stage->is_inlined)
    return g_strdup(_("inlined"));
  const TwStmt *alloc = find_allocation(layout, stage->name);
  if (!alloc) {
    g_autofree char *type = tw_tensor_type_to_text(stage->tensor);
    return stage->tensor->kind == TW_TENSOR_OUTPUT ? g_strdup_printf(_("output %s"), type)
                                                   : g_steal_pointer(&type);
  }
  if (stage->kind != TW_STAGE_COMPUTED)
    return tw_describe_footprint(layout, alloc->alloc.buffer, alloc);
  const TwStage *defined = tw_kernel_find_stage(layout->func->kernel, stage->tensor);
  if (defined && defined->reduction_axes.count > 0)
    return describe_reduction(defined);
  return tw_describe_shape(layout, alloc->alloc.buffer);
}

static void add_given(Graph *graph, const TwTensor *tensor) {
  const char *type = tw_scene_take(graph->scene, tw_tensor_type_to_text(tensor));
  if (tensor->kind == TW_TENSOR_CONSTANT)
    type = tw_arena_printf(graph->scene->arena, _("constant %s"), type);
  tw_append(graph->scene->arena, &graph->nodes, (GraphNode){tensor->name, type, tensor, NULL});
}

static void list_nodes(Graph *graph) {
  const TwKernel *kernel = tw_schedule_get_kernel(graph->layout->schedule);
  for (int i = 0; i < kernel->inputs.count; i++)
    if (kernel->inputs.at[i].tensor)
      add_given(graph, kernel->inputs.at[i].tensor);
  for (int i = 0; i < kernel->constants.count; i++)
    add_given(graph, kernel->constants.at[i]);
  TwStageInfos stages = tw_schedule_get_stages(graph->layout->schedule);
  for (int i = 0; i < stages.count; i++) {
    const TwStageInfo *stage = &stages.at[i];
    const char *detail = tw_scene_take(graph->scene, describe_stage(graph->layout, stage));
    tw_append(graph->scene->arena, &graph->nodes,
              (GraphNode){stage->name, detail, stage->tensor, stage});
  }
}

static void list_links(Graph *graph) {
  TwArena *arena = graph->scene->arena;
  g_autoptr(GHashTable) nodes = g_hash_table_new(g_str_hash, g_str_equal);
  for (int i = 0; i < graph->nodes.count; i++)
    g_hash_table_insert(nodes, (char *)graph->nodes.at[i].name, &graph->nodes.at[i]);
  for (int to = 0; to < graph->nodes.count; to++) {
    const TwStageInfo *stage = graph->nodes.at[to].stage;
    TwStrings sources =
        stage ? tw_graph_list_sources(arena, graph->layout->schedule, stage) : (TwStrings){0};
    for (int i = 0; i < sources.count; i++) {
      const GraphNode *from = g_hash_table_lookup(nodes, sources.at[i]);
      if (from && from != &graph->nodes.at[to])
        tw_append(arena, &graph->diagram.links, (TwLink){(int)(from - graph->nodes.at), to});
    }
  }
}

static TwText title_of(const GraphNode *node, bool is_compact) {
  return (TwText){node->name, is_compact ? TW_FONT_CHIP : TW_FONT_NAME, MAX_TEXT_WIDTH, false};
}

static TwText detail_of(const GraphNode *node) {
  return (TwText){node->detail, TW_FONT_SMALL, MAX_TEXT_WIDTH, false};
}

static const TwPlacement *place_nodes(Graph *graph, bool is_compact, int gap) {
  TwTypesetter *typesetter = graph->layout->typesetter;
  graph->diagram.boxes.count = 0;
  graph->diagram.boxes.room = NULL;
  for (int i = 0; i < graph->nodes.count; i++) {
    const GraphNode *node = &graph->nodes.at[i];
    double width = tw_text_measure(typesetter, title_of(node, is_compact)).width;
    TwSize size = {width + 2 * NODE_PADDING, COMPACT_NODE_HEIGHT};
    if (!is_compact) {
      width = MAX(width, tw_text_measure(typesetter, detail_of(node)).width);
      size = (TwSize){MAX(width + 2 * NODE_PADDING, MIN_NODE_WIDTH), NODE_HEIGHT};
    }
    tw_append(graph->scene->arena, &graph->diagram.boxes, size);
  }
  return tw_placer_place(graph->layout->placer, graph->scene->arena, &graph->diagram, gap);
}

static void add_node(Graph *graph, const GraphNode *node, TwRect box, bool is_compact) {
  const TwLayout *layout = graph->layout;
  TwArena *arena = graph->scene->arena;
  const TwStageInfo *stage = node->stage;
  TwColor color = tw_layout_color_name(layout, node->name);
  bool is_inlined = stage && stage->is_inlined;
  bool is_cache = stage && stage->kind != TW_STAGE_COMPUTED;
  TwColor fill = tw_layout_tint(layout, color, is_cache ? 0.1 : 0);
  TwLook look = tw_look_bordered(fill, color, is_inlined ? 1 : 2, 8);
  look.is_dashed = is_inlined || (stage && stage->step > layout->settled_steps);
  const TwItem *item =
      tw_scene_add(graph->scene, NULL,
                   (TwItem){.kind = TW_ITEM_NODE,
                            .box = box,
                            .look = look,
                            .stage = stage ? stage->name : NULL,
                            .tensor = node->name,
                            .step = stage ? stage->step : 0,
                            .name = tw_arena_printf(arena, _("node %s"), node->name),
                            .tip = tw_arena_printf(arena, "%s: %s", node->name, node->detail)});
  double x = box.x + NODE_PADDING;
  tw_scene_add(graph->scene, item,
               tw_layout_label(layout, title_of(node, is_compact), color, x,
                               box.y + (is_compact ? 13 : 14)));
  if (!is_compact)
    tw_scene_add(graph->scene, item,
                 tw_layout_label(layout, detail_of(node), layout->theme->muted, x, box.y + 30));
}

static void add_edge(Graph *graph, TwPoints curve) {
  if (curve.count == 0)
    return;
  TwPoint low = curve.at[0], high = low;
  for (int i = 1; i < curve.count; i++) {
    low = (TwPoint){MIN(low.x, curve.at[i].x), MIN(low.y, curve.at[i].y)};
    high = (TwPoint){MAX(high.x, curve.at[i].x), MAX(high.y, curve.at[i].y)};
  }
  const TwTheme *theme = graph->layout->theme;
  tw_scene_add(graph->scene, NULL,
               (TwItem){.kind = TW_ITEM_EDGE,
                        .box = tw_rect_between(low, high),
                        .look.ink = tw_color_mix(theme->muted, theme->background, 0.3),
                        .curve = curve});
}

TwSize tw_layout_graph(const TwLayout *layout, const TwOverview *overview, TwScene *scene,
                       TwRect room) {
  Graph graph = {.layout = layout, .overview = overview, .scene = scene};
  list_nodes(&graph);
  list_links(&graph);
  bool is_compact = graph.nodes.count > MAX_DETAILED_NODES;
  const TwPlacement *placement = place_nodes(&graph, is_compact, COMPACT_COLUMN_GAP);
  if (!is_compact && placement->size.width > room.width) {
    is_compact = true;
    placement = place_nodes(&graph, true, COMPACT_COLUMN_GAP);
    if (placement->size.width > room.width)
      placement = place_nodes(&graph, true, TIGHT_COLUMN_GAP);
  }
  if (placement->size.width < room.width * 0.7)
    placement = place_nodes(&graph, is_compact, COLUMN_GAP);
  int first = scene->items.count;
  for (int i = 0; i < graph.diagram.links.count; i++)
    add_edge(&graph, placement->curves[i]);
  for (int i = 0; i < graph.nodes.count; i++)
    add_node(&graph, &graph.nodes.at[i], placement->boxes[i], is_compact);
  for (int i = first; i < scene->items.count; i++)
    tw_item_shift(scene, scene->items.at[i], (TwPoint){room.x, room.y});
  return placement->size;
}
