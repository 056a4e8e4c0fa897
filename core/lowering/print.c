/* The result of each phase as text. The layout is for people, and may change. */
#include "core/ir/print.h"
#include "core/lowering/phases.h"

/* Appends `before`, then the expressions with `joint` between them; nothing if there are none. */
static void append_all(GString *out, const char *before, TwExprs exprs, const char *joint) {
  for (int i = 0; i < exprs.count && exprs.at[i]; i++) {
    g_string_append(out, i ? joint : before);
    tw_expr_print(out, exprs.at[i], NULL, NULL);
  }
}

static void append(GString *out, const char *before, const TwExpr *expr) {
  append_all(out, before, TW_EXPRS(expr), "");
}

static void print_placement(GString *out, const TwLowering *lowering, const TwStageNode *node) {
  g_string_append_printf(out, " at %s, stored at %s",
                         tw_site_describe(lowering->arena, node->place),
                         tw_site_describe(lowering->arena, node->store));
  if (node->host)
    g_string_append_printf(out, ", after %s", node->host->stage->name);
  for (int i = 0; i < node->stage->loops.count; i++)
    g_string_append_printf(out, "%s %s", i ? "" : "\n    loops",
                           tw_site_describe(lowering->arena, node->sites[i]));
  for (int i = 0; i < node->reads.count; i++) {
    TwStageRead read = node->reads.at[i];
    g_string_append_printf(out, "%s %s", i ? "" : "\n    reads",
                           read.source ? read.source->stage->name : read.tensor->name);
  }
}

static void print_region(GString *out, const TwLowering *lowering, const TwStageNode *node) {
  const TwNodeRegion *region = lowering->regions[node->index];
  if (!region)
    return;
  if (region->boxes.var)
    append(out, "\n    for box < ", region->boxes.end);
  for (int i = 0; i < region->starts.count; i++) {
    g_string_append_printf(out, "\n    %s", node->stage->roots.at[i]->name);
    append(out, " from ", region->starts.at[i]);
    append(out, ", extent ", region->extents.at[i]);
    if (region->parts.count > 0 && i < region->element.count &&
        region->element.at[i]->op != TW_OP_VAR)
      append(out, ", stands for ", region->element.at[i]);
  }
  append_all(out, "\n    where ", region->conditions, " and ");
  append_all(out, "\n    wanted where ", region->wanted, " and ");
  append_all(out, "\n    only if ", region->entry_tests, " and ");
}

static void print_loops(GString *out, const TwLowering *lowering, const TwStageNode *node) {
  const TwNodeLoops *loops = lowering->loops[node->index];
  for (int i = 0; loops && i <= node->stage->loops.count; i++) {
    const TwSiteHeader *header = loops->headers[i];
    append(out, "\n    if ", header->gate);
    if (header->loop.var)
      g_string_append_printf(out, "\n    for %s", header->loop.var->name);
    append(out, " < ", header->loop.end);
    if (header->loop.mark)
      g_string_append_printf(out, " %s", tw_loop_marks[header->loop.mark].adjective);
    append(out, "\n    if ", header->guards);
  }
  if (loops)
    append_all(out, "\n    at ", loops->coordinates, ", ");
}

static void print_buffer(GString *out, const TwLowering *lowering, const TwStageNode *node) {
  const TwBuffer *buffer = lowering->buffers[node->index];
  if (!buffer)
    return;
  g_autofree char *type = tw_tensor_type_to_text(buffer->tensor);
  g_string_append_printf(out, " %s", type);
  if (buffer->site)
    g_string_append_printf(out, " in %s", tw_site_describe(lowering->arena, buffer->site));
  TwExprs roots = tw_plan_stage_list_roots(lowering->arena, node->stage, buffer->axes.count);
  append_all(out, "\n    index ", tw_buffer_locate(lowering->arena, buffer, roots), ", ");
  append_all(out, "\n    zero unless ", buffer->unpadded, " and ");
}

char *tw_lowering_to_text(const TwLowering *lowering) {
  static const struct {
    const char *title;
    void (*print)(GString *out, const TwLowering *lowering, const TwStageNode *node);
  } phases[] = {{"placement", print_placement},
                {"regions", print_region},
                {"loops", print_loops},
                {"storage", print_buffer}};
  GString *out = g_string_new(NULL);
  for (size_t i = 0; lowering->placement && i < G_N_ELEMENTS(phases); i++) {
    g_string_append_printf(out, "%s of %s", phases[i].title, lowering->plan->kernel->name);
    for (int j = 0; j < lowering->placement->nodes.count; j++) {
      const TwStageNode *node = lowering->placement->nodes.at[j];
      g_string_append_printf(out, "\n  %s:", node->stage->name);
      phases[i].print(out, lowering, node);
    }
    g_string_append(out, "\n");
  }
  return g_string_free(out, FALSE);
}
