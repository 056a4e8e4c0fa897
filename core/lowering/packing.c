/* The region of a pack, which has a coordinate for each loop that moves its one read. With the
 * loops jo, k and ji around B[k, 16 * jo + ji], `pack B at root` has the coordinates [jo, k, ji].
 * Its point (a, b, c) stands for the element B[b, 16 * a + c], and the reader finds it at its own
 * (jo, k, ji). Those two maps are all that later phases know of packs.
 *
 * The layout is fixed at the step that made or last moved the pack, and later steps may split the
 * reader's loops further. So the reader's axes are worked out again, as they were at that step. */
#include "core/analysis/linear.h"
#include "core/ir/print.h"
#include "core/ir/walk.h"
#include "core/lowering/phases.h"

static void offer_box(TwLowering *lowering, const TwStageNode *pack) {
  tw_offer(lowering, _("Copy the region that is read"), TW_STEP_CACHE_READ,
           pack->stage->tensor->name, tw_site_get_place(pack->place), pack->stage->name);
}

static const TwExpr *find_only_load(TwLowering *lowering, const TwStageNode *pack) {
  const TwExpr *only = NULL;
  for (int i = 0; i < pack->readers.count; i++) {
    const TwExpr *value = tw_get_region(lowering, pack->readers.at[i].reader)->value;
    TwExprs loads = tw_list_loads_of(lowering->arena, value, pack->stage->tensor);
    for (int j = 0; j < loads.count; j++) {
      if (only && (i > 0 || !tw_expr_equal(only, loads.at[j]))) {
        g_autofree char *first = tw_expr_to_text(only);
        g_autofree char *second = tw_expr_to_text(loads.at[j]);
        tw_refuse(lowering,
                  _("a pack is laid out for one read, but inside %s, %s reads %s and %s reads %s; "
                    "cache_read copies a box for several"),
                  tw_site_describe(lowering->arena, pack->place),
                  pack->readers.at[0].reader->stage->name, first,
                  pack->readers.at[i].reader->stage->name, second);
        offer_box(lowering, pack);
        return NULL;
      }
      only = loads.at[j];
    }
  }
  for (int i = 0; i < only->args.count; i++) {
    if (tw_expr_list_loads(lowering->arena, only->args.at[i]).count == 0 &&
        tw_is_about_indices(only->args.at[i]))
      continue;
    g_autofree char *text = tw_expr_to_text(only);
    tw_refuse(lowering,
              _("the index in %s comes from data, so the loops do not give it a layout; cache_read "
                "copies all that it can reach"),
              text);
    offer_box(lowering, pack);
    return NULL;
  }
  return only;
}

/* The name that the reader's own steps know a site's loop by. */
static const TwVar *get_planned_loop(const TwStageNode *reader, const TwSite *site) {
  bool is_own = site->level < reader->stage->loops.count && reader->sites[site->level] == site;
  return is_own ? reader->stage->loops.at[site->level].var : site->var;
}

bool tw_find_layout(TwLowering *lowering, const TwStageNode *cache, TwVars *layout) {
  const TwExpr *load = find_only_load(lowering, cache);
  if (!load)
    return false;
  const TwStageNode *reader = cache->readers.at[0].reader;
  load = tw_expr_substitute(lowering->arena, load, reader->stage->roots,
                            tw_get_loops(lowering, reader)->coordinates);
  TwSites path = tw_site_list_path(lowering->arena, tw_stage_node_get_body(reader), cache->place);
  for (int i = 0; i < path.count; i++)
    if (path.at[i]->var && tw_expr_uses_var(load, path.at[i]->var))
      tw_append(lowering->arena, layout, get_planned_loop(reader, path.at[i]));
  return true;
}

/* Restates what the reader knew at the pack's step in terms of the pack's roots. */
typedef struct {
  TwLowering *lowering;
  const TwStageNode *pack;
  const TwAxisTree *then; /* the reader's axes at that step */
  const TwAxisTree *now;
  TwVars vars;
  TwExprs values;
  TwVars inside; /* the loops inside the pack's place */
} Layout;

static bool refuse_change(const Layout *layout) {
  const TwPlanStage *stage = layout->pack->stage;
  TwStrings names = {0};
  for (int i = 0; i < stage->layout.count; i++)
    tw_append(layout->lowering->arena, &names, stage->layout.at[i]->name);
  g_autofree char *joined = tw_join_names(names, G_MAXINT);
  tw_refuse(layout->lowering,
            _("step %d laid %s out by the loops [%s], and this changes which loops read %s inside "
              "%s; take the pack away, and make it again after this step"),
            stage->layout_step, stage->name, joined, stage->tensor->name,
            tw_site_describe(layout->lowering->arena, layout->pack->place));
  tw_error_set_detail(layout->lowering->error, TW_DETAIL_OUTDATED_PACK,
                      tw_arena_strdup(layout->lowering->arena, stage->name),
                      layout->lowering->arena);
  return false;
}

static void bind(Layout *layout, const TwVar *var, const TwExpr *value) {
  tw_append(layout->lowering->arena, &layout->vars, var);
  tw_append(layout->lowering->arena, &layout->values, value);
}

/* Binds each loop of the layout to its root, and lists the conditions on those of other stages. */
static bool bind_layout(Layout *layout, const TwStageNode *reader, TwExprs *position,
                        TwExprs *conditions) {
  TwArena *arena = layout->lowering->arena;
  const TwStageNode *pack = layout->pack;
  TwSites path = tw_site_list_path(arena, tw_stage_node_get_body(reader), pack->place);
  for (int i = 0; i < path.count; i++)
    if (path.at[i]->var)
      tw_append(arena, &layout->inside, path.at[i]->var);
  for (int i = 0; i < pack->stage->layout.count; i++) {
    const TwVar *var = pack->stage->layout.at[i];
    const TwAxisPart *part = tw_axis_tree_find(layout->then, var);
    const TwExpr *now = part && !part->is_gone ? tw_axis_tree_find(layout->now, var)->value : NULL;
    for (int j = 0; !now && j < path.count; j++) {
      if (path.at[j]->var != var)
        continue;
      now = tw_var(arena, var);
      TwExprs ends =
          tw_operands(arena, tw_get_header(layout->lowering, path.at[j])->loop.end, TW_OP_MIN);
      for (int k = 0; k < ends.count; k++)
        tw_append(arena, conditions, tw_binary(arena, TW_OP_LT, now, ends.at[k]));
    }
    if (!now)
      return refuse_change(layout);
    tw_append(arena, position, now);
    bind(layout, var, tw_var(arena, pack->stage->roots.at[i]));
  }
  for (int i = 0; i < layout->then->parts.count; i++) {
    const TwAxisPart *part = &layout->then->parts.at[i];
    if (!part->is_gone && !tw_expr_uses_any(part->value, pack->stage->layout))
      bind(layout, part->var, tw_axis_tree_find(layout->now, part->var)->value);
  }
  return true;
}

/* NULL if it depends on a loop that is neither in the layout nor outside the place. */
static const TwExpr *restate(const Layout *layout, const TwExpr *expr) {
  expr = tw_expr_substitute(layout->lowering->arena, expr, layout->vars, layout->values);
  return tw_expr_uses_any(expr, layout->inside) ? NULL : expr;
}

static TwExprs restate_conditions(const Layout *layout, TwExprs conditions, TwExprs kept) {
  for (int i = 0; i < conditions.count; i++) {
    const TwExpr *condition = restate(layout, conditions.at[i]);
    if (condition && tw_expr_uses_any(condition, layout->pack->stage->roots))
      tw_append(layout->lowering->arena, &kept, condition);
  }
  return kept;
}

static bool find_box(TwLowering *lowering, const TwStageNode *pack, TwExprs slots,
                     TwIntervals *box) {
  TwArena *arena = lowering->arena;
  TwVars roots = pack->stage->roots;
  for (int i = 0; i < roots.count; i++) {
    const TwExpr *extent = NULL;
    for (int j = 0; j < slots.count; j++) {
      const TwExpr *end = tw_find_first_failure(arena, slots.at[j], roots.at[i]);
      if (end && !tw_expr_uses_any(end, roots))
        extent = extent ? tw_min(arena, extent, end) : end;
    }
    if (!extent) {
      tw_refuse(lowering,
                _("the extent of the loop %s changes inside %s, so it cannot be a dimension of %s"),
                pack->stage->layout.at[i]->name, tw_site_describe(lowering->arena, pack->place),
                pack->stage->name);
      offer_box(lowering, pack);
      return false;
    }
    tw_append(arena, box, (TwInterval){tw_int(arena, 0), tw_offset(arena, extent, -1)});
  }
  return true;
}

bool tw_lay_out_pack(TwLowering *lowering, const TwStageNode *node, TwNodeRegion *region,
                     TwIntervals *box) {
  TwArena *arena = lowering->arena;
  const TwExpr *load = find_only_load(lowering, node);
  if (!load)
    return false;
  const TwStageNode *reader = node->readers.at[0].reader;
  const TwNodeRegion *read_region = tw_get_region(lowering, reader);
  const TwNodeLoops *loops = tw_get_loops(lowering, reader);
  tw_enter_site(lowering, reader->place);
  TwAxisRequest request = {reader->stage, read_region->extents.at, loops->may_pad,
                           node->stage->layout_step};
  Layout layout = {lowering, node, tw_axis_tree_new(lowering->facts, &request, lowering->error),
                   .now = loops->axes};
  if (!layout.then)
    return false;
  /* The reader finds an element by its own loops, whatever the element's indices. */
  *region = (TwNodeRegion){0};
  TwExprs conditions = tw_axis_tree_list_conditions(layout.then);
  if (!bind_layout(&layout, reader, &region->position, &conditions))
    return false;
  TwExprs coordinates = {0};
  for (int i = 0; i < reader->stage->roots.count; i++)
    tw_append(arena, &coordinates,
              tw_add(arena, read_region->starts.at[i],
                     tw_axis_tree_find(layout.then, reader->stage->roots.at[i])->value));
  load = restate(&layout, tw_expr_substitute(arena, load, reader->stage->roots, coordinates));
  if (!load)
    return refuse_change(&layout);
  region->element = load->args;
  region->slots = restate_conditions(&layout, conditions, (TwExprs){0});
  region->unpadded = restate_conditions(&layout, layout.then->padding, (TwExprs){0});
  region->unpadded = restate_conditions(&layout, layout.then->point_padding, region->unpadded);
  region->conditions = region->slots;
  for (int i = 0; i < region->unpadded.count; i++)
    tw_append(arena, &region->conditions, region->unpadded.at[i]);
  /* The reader may guard its load, or stop sooner than the loops of the layout do. */
  for (int i = 0; i < load->args.count; i++) {
    const TwExpr *index = load->args.at[i];
    tw_append(arena, &region->conditions, tw_binary(arena, TW_OP_LE, tw_int(arena, 0), index));
    tw_append(arena, &region->conditions,
              tw_binary(arena, TW_OP_LT, index, load->tensor->shape.at[i]));
  }
  if (!find_box(lowering, node, region->slots, box))
    return false;
  region->kept = *box;
  return true;
}
