#include "canvas/scene/graph.h"

#include "canvas/scene/arrows.h"
#include "canvas/scene/cycles.h"
#include "canvas/scene/figures.h"
#include "canvas/scene/touch-marks.h"
#include "core/base/limits.h"
#include "core/ir/print.h"

#include <math.h>

enum {
  MAX_TEXT_WIDTH = 170,
  MAX_DETAILED_NODES = 24,
  GAP_STEP = 6,
  BAR_HEIGHT = 3,
  DOT_SIZE = 9,  /* of a touch */
  BAR_MARGIN = 6 /* at least, on each side */
};

typedef struct {
  TwFont font;
  bool has_detail;
  int height, min_width, padding;
  int column_gap, row_gap;
} NodeStyle;

/* From the roomiest. */
static const NodeStyle styles[] = {
    {TW_FONT_NAME, true, .height = 48, .min_width = 84, .padding = 11, .column_gap = 24},
    {TW_FONT_CHIP, false, .height = 30, .min_width = 44, .padding = 8, .column_gap = 18,
     .row_gap = 6},
    {TW_FONT_TAG, false, .height = 24, .min_width = 26, .padding = 4, .column_gap = 11,
     .row_gap = 3},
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
  bool has_caches;
  const NodeStyle *style;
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

static char *describe_type(const TwTensor *tensor) {
  g_autofree char *type = tw_tensor_type_to_text(tensor);
  if (tensor->strides.count == 0)
    return g_steal_pointer(&type);
  return g_strdup_printf(
      tensor->strides.count < tensor->shape.count ? _("view %s") : _("strided %s"), type);
}

static char *describe_stage(const TwLayout *layout, const TwStageInfo *stage) {
  if (stage->is_inlined)
    return g_strdup(_("inlined"));
  const TwStmt *alloc = find_allocation(layout, stage->name);
  if (!alloc && stage->tensor->home)
    return g_strdup_printf(_("output in %s"), stage->tensor->home->name);
  if (!alloc) {
    g_autofree char *type = describe_type(stage->tensor);
    return stage->tensor->kind == TW_TENSOR_OUTPUT ? g_strdup_printf(_("output %s"), type)
                                                   : g_steal_pointer(&type);
  }
  if (stage->kind != TW_STAGE_COMPUTED || alloc->alloc.buffer->memory)
    return tw_describe_footprint(layout, alloc->alloc.buffer, alloc);
  char *reduction =
      tw_describe_reduction(tw_kernel_find_stage(layout->func->kernel, stage->tensor));
  return reduction ? reduction : tw_describe_shape(layout, alloc->alloc.buffer);
}

static void add_given(Graph *graph, const TwTensor *tensor) {
  const char *type = tw_scene_take(graph->scene, describe_type(tensor));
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
  /* A large graph has no room for caches, which its stages' rows show. */
  graph->has_caches =
      graph->nodes.count + kernel->stages.count <= MAX_DETAILED_NODES ||
      (graph->layout->is_static && (graph->layout->hide_nest || graph->layout->opens_all));
  for (int i = 0; i < stages.count; i++) {
    const TwStageInfo *stage = &stages.at[i];
    if (stage->kind != TW_STAGE_COMPUTED && !graph->has_caches)
      continue;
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
    if (!stage)
      continue;
    TwStrings sources = graph->has_caches
                            ? tw_graph_list_sources(arena, graph->layout->schedule, stage)
                            : stage->reads;
    for (int i = 0; i < sources.count; i++) {
      const GraphNode *from = g_hash_table_lookup(nodes, sources.at[i]);
      const TwStageInfo *cache =
          from ? NULL : tw_schedule_find_stage(graph->layout->schedule, sources.at[i]);
      from = cache ? g_hash_table_lookup(nodes, cache->tensor->name) : from;
      if (from && (from != &graph->nodes.at[to] || !cache || cache->kind != TW_STAGE_WRITE_BACK))
        tw_append(arena, &graph->diagram.links, (TwLink){(int)(from - graph->nodes.at), .to = to});
    }
  }
}

/* A recurrence runs from its first stage to its last, and then returns. */
static void find_cycles(Graph *graph) {
  TwStages stages = tw_schedule_get_kernel(graph->layout->schedule)->stages;
  TwInts ends = {0};
  int first = 0;
  while (first < graph->nodes.count && !graph->nodes.at[first].stage)
    first++;
  for (int i = 0; i < stages.count; i++)
    if (stages.at[i]->recurrence &&
        (i + 1 == stages.count || stages.at[i + 1]->recurrence != stages.at[i]->recurrence))
      tw_append(graph->scene->arena, &ends, first + i);
  for (int i = 0; ends.count > 0 && i < graph->nodes.count; i++)
    tw_append(graph->scene->arena, &ends, i); /* a cycle may pass by that last stage */
  tw_diagram_break_cycles(&graph->diagram, ends);
}

static TwText title_of(const Graph *graph, const GraphNode *node) {
  return (TwText){node->name, graph->style->font, MAX_TEXT_WIDTH, false};
}

static TwText detail_of(const GraphNode *node) {
  return (TwText){node->detail, TW_FONT_SMALL, MAX_TEXT_WIDTH, false};
}

/* Returns how wide that makes the graph. */
static double size_nodes(Graph *graph, const NodeStyle *style) {
  TwTypesetter *typesetter = graph->layout->typesetter;
  graph->style = style;
  graph->diagram.boxes.count = 0;
  graph->diagram.boxes.room = NULL;
  graph->diagram.row_gap = style->row_gap;
  for (int i = 0; i < graph->nodes.count; i++) {
    const GraphNode *node = &graph->nodes.at[i];
    double width = tw_text_measure(typesetter, title_of(graph, node)).width;
    if (style->has_detail)
      width = MAX(width, tw_text_measure(typesetter, detail_of(node)).width);
    tw_append(graph->scene->arena, &graph->diagram.boxes,
              (TwSize){MAX(width + 2 * style->padding, style->min_width), style->height});
  }
  return tw_diagram_estimate_width(&graph->diagram, style->column_gap);
}

static const TwPlacement *place_nodes(Graph *graph, double room) {
  const TwLayout *layout = graph->layout;
  bool is_crowded = graph->nodes.count > MAX_DETAILED_NODES || tw_layout_is_low(layout) ||
                    (layout->height > 0 && tw_layout_is_large(layout));
  size_t style = is_crowded;
  double width;
  while ((width = size_nodes(graph, &styles[style])) > room && style + 1 < G_N_ELEMENTS(styles))
    style++;
  /* In steps, so that resizing the window seldom runs Graphviz. */
  graph->diagram.max_width = isfinite(room) ? MAX((int)room / 8 * 8, 8) : G_MAXINT;
  int gap = styles[style].column_gap;
  if (width + 8 <= room) {
    graph->diagram.max_width = G_MAXINT;
    while (gap < styles[style].height &&
           tw_diagram_estimate_width(&graph->diagram, gap + GAP_STEP) + 8 <= room)
      gap += GAP_STEP;
  }
  return tw_placer_place(layout->placer, graph->scene->arena, &graph->diagram, gap);
}

static void add_contents(Graph *graph, const GraphNode *node, const TwItem *item) {
  const TwLayout *layout = graph->layout;
  const NodeStyle *style = graph->style;
  TwRect inside = tw_rect_grow(item->box, -style->padding, 0);
  bool has_share = node->stage && !node->stage->is_inlined && !graph->overview->uses_device;
  double bar = inside.y + inside.height - BAR_HEIGHT - (style->font == TW_FONT_TAG ? 4 : 5);
  double middle = style->has_detail ? inside.y + (has_share ? 12 : 15)
                  : has_share       ? (inside.y + bar) / 2 + 0.5
                                    : tw_rect_center(inside).y;
  TwItem title = tw_layout_label(layout, title_of(graph, node), item->look.ink, inside.x, middle);
  title.box.x += style->has_detail ? 0 : (inside.width - title.box.width) / 2;
  tw_scene_add(graph->scene, item, title);
  if (style->has_detail)
    tw_scene_add(
        graph->scene, item,
        tw_layout_label(layout, detail_of(node), layout->theme->muted, inside.x, middle + 16));
  inside = tw_rect_grow(item->box, -MAX(style->padding, BAR_MARGIN), 0);
  if (has_share)
    tw_layout_share_bar(layout, graph->overview, graph->scene, item,
                        (TwRect){inside.x, bar, inside.width, BAR_HEIGHT},
                        tw_overview_get_share(graph->overview, node->name));
}

static void add_node(Graph *graph, const GraphNode *node, TwRect box) {
  const TwLayout *layout = graph->layout;
  TwArena *arena = graph->scene->arena;
  const TwStageInfo *stage = node->stage;
  TwColor color = tw_layout_color_name(layout, node->name);
  bool is_inlined = stage && stage->is_inlined;
  bool is_cache = stage && stage->kind != TW_STAGE_COMPUTED;
  TwColor fill = tw_layout_ground(layout, tw_layout_find_memory(layout, node->name),
                                  tw_layout_tint(layout, color, is_cache ? 0.1 : 0));
  TwLook look = tw_look_bordered(fill, color, is_inlined || !graph->style->has_detail ? 1 : 2,
                                 graph->style->height / 6.0 + 1);
  look.ink = color;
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
  add_contents(graph, node, item);
  if (stage && tw_touches_of_stage(arena, graph->overview->touches, stage->name).count > 0)
    tw_scene_add(graph->scene, item,
                 (TwItem){.box = {box.x + box.width - DOT_SIZE - 2, box.y + 2, DOT_SIZE, DOT_SIZE},
                          .look = tw_look_bordered(layout->theme->error, fill, 1, DOT_SIZE)});
}

static void add_edge(Graph *graph, TwLink link, TwPoints curve) {
  const TwTheme *theme = graph->layout->theme;
  TwLook look = {.ink = link.is_returning ? theme->accent
                                          : tw_color_mix(theme->muted, theme->background, 0.3)};
  if (curve.count > 0)
    tw_scene_add_curve(graph->scene, NULL, curve, look);
}

TwSize tw_layout_graph(const TwLayout *layout, const TwOverview *overview, TwScene *scene,
                       TwRect room) {
  Graph graph = {.layout = layout, .overview = overview, .scene = scene};
  list_nodes(&graph);
  list_links(&graph);
  find_cycles(&graph);
  const TwPlacement *placement = place_nodes(&graph, room.width);
  int first = scene->items.count;
  for (int i = 0; i < graph.diagram.links.count; i++)
    add_edge(&graph, graph.diagram.links.at[i], placement->curves[i]);
  for (int i = 0; i < graph.nodes.count; i++)
    add_node(&graph, &graph.nodes.at[i], placement->boxes[i]);
  for (int i = first; i < scene->items.count; i++)
    tw_item_shift(scene, scene->items.at[i], (TwPoint){room.x, room.y});
  return placement->size;
}
