#include "canvas/scene/nest.h"

#include "canvas/scene/buffers.h"
#include "canvas/scene/calls.h"
#include "canvas/scene/chores.h"
#include "canvas/scene/density.h"
#include "canvas/scene/figures.h"
#include "canvas/scene/loop-header.h"
#include "canvas/scene/outline.h"
#include "canvas/scene/stage-row.h"
#include "canvas/scene/statement.h"
#include "canvas/scene/touch-marks.h"
#include "core/analysis/box-loops.h"
#include "core/ir/attributes.h"
#include "core/ir/domain.h"
#include "core/ir/print.h"
#include "core/ir/walk.h"

#include <math.h>

enum {
  SPINE_WIDTH = 4, /* of a stage, which its loops keep clear of */
  HEADING_GAP = 10,
  LINE_HEIGHT = 20,
  TAG_HEIGHT = 20,
  MIN_INNER_WIDTH = 310,
  MAX_STORES_IN_A_ROW = 16, /* unrolling makes thousands */
  MAX_ITEMS = 30000,
};

typedef struct {
  const TwLayout *layout;
  const TwOverview *overview;
  TwScene *scene;
  TwDensity density;
  TwRect box; /* without a height */
  double name_width;
  TwStmts outermost_buffers; /* of stages that are computed outside all loops */
} NestLayout;

/* Where the next thing goes. */
typedef struct {
  const TwItem *parent;
  double x, width;
  int depth;         /* loops of the same stage around it */
  int lead;          /* the iterations by which a pipeline runs it ahead */
  const char *stage; /* whose row it is under, or NULL */
  TwRect *spare;     /* what is free on the row above, for loops of one trip */
  TwBindings first;  /* the sizes, and the loops around it at their first iterations */
} NestPosition;

/* Each returns the bottom of what it adds at `y`. */
static double add_body(NestLayout *nest, const TwStmt *body, NestPosition place, double y);

static NestPosition enter(const NestLayout *nest, NestPosition place, const TwItem *parent) {
  place.parent = parent;
  place.x += nest->density.inset;
  place.width -= 2 * nest->density.inset;
  return place;
}

static void bind(NestLayout *nest, NestPosition *place, const TwVar *var, const TwExpr *value) {
  int64_t number;
  if (tw_expr_evaluate(value, place->first, &number))
    tw_append(nest->scene->arena, &place->first, (TwBinding){var, number});
}

static double add_line(NestLayout *nest, const char *text, TwFont font, TwOrigin origin,
                       NestPosition place, double y) {
  TwItem line = tw_layout_label(nest->layout, (TwText){text, font, place.width - 4, false},
                                nest->layout->theme->muted, place.x + 2, y + LINE_HEIGHT / 2.0);
  line.kind = TW_ITEM_NOTE;
  line.stage = origin.stage;
  line.step = origin.step;
  line.name = line.tip = text;
  tw_scene_add(nest->scene, place.parent, line);
  return y + LINE_HEIGHT;
}

static TwDeviceTouches list_touches(const NestLayout *nest, const TwStmt *stmt) {
  return tw_touches_inside(nest->scene->arena, nest->overview->touches, stmt);
}

/* A line that stands for `stmt`, and is red if the processor touches device memory there. */
static double add_summary(NestLayout *nest, const TwStmt *stmt, TwChore words, TwFont font,
                          NestPosition place, double y) {
  y = add_line(nest, words.text, font, words.origin, place, y);
  TwItem *line = nest->scene->items.at[nest->scene->items.count - 1];
  line->tensor = words.buffer;
  const char *why = tw_explain_touches(nest->scene->arena, list_touches(nest, stmt));
  if (why) {
    line->look.ink = nest->layout->theme->error;
    line->tip = why;
  }
  return y;
}

static double add_heading_line(NestLayout *nest, const TwStmt *stmt, NestPosition place, double y) {
  const char *text = tw_scene_take(nest->scene, tw_stmt_heading(stmt));
  return add_line(nest, text, TW_FONT_CODE, stmt->origin, place, y);
}

static const char *describe_folded(TwArena *arena, const TwStmt *loop) {
  TwStmts stores = tw_stmt_list(arena, loop, TW_STMT_STORE);
  TwStrings names = {0};
  for (int i = 0; i < stores.count; i++)
    if (!tw_strings_contain(names, stores.at[i]->store.buffer->name))
      tw_append(arena, &names, stores.at[i]->store.buffer->name);
  g_autofree char *list = tw_join_names(names, G_MAXINT);
  return tw_arena_printf(arena, "…%s%s", names.count > 0 ? " " : "", list);
}

static bool is_previewed(const TwLayout *layout, const TwStmt *loop) {
  const TwStageInfo *stage =
      loop->origin.stage ? tw_schedule_find_stage(layout->schedule, loop->origin.stage) : NULL;
  return loop->origin.step > layout->settled_steps ||
         (stage && stage->step > layout->settled_steps);
}

/* A loop that holds other stages is only their frame: as hot as the hottest, but never vivid. */
static double find_frame_heat(const NestLayout *nest, const TwStmt *loop) {
  TwStmts stores = tw_stmt_list(nest->scene->arena, loop, TW_STMT_STORE);
  double heat = 0;
  for (int i = 0; i < stores.count; i++)
    heat = MAX(heat, tw_overview_get_heat(nest->overview, stores.at[i]->origin.stage));
  return MIN(heat, 0.6);
}

/* Colour goes to the loops that take the time. */
static TwLook choose_look(const NestLayout *nest, const TwStmt *loop, NestPosition place) {
  const TwLayout *layout = nest->layout;
  TwColor color = tw_layout_color_name(layout, loop->origin.stage);
  double heat = place.stage ? tw_overview_get_heat(nest->overview, loop->origin.stage)
                            : find_frame_heat(nest, loop);
  TwColor hue = tw_color_mix(layout->theme->muted, color, MIN(2 * heat, 1));
  double amount = (0.06 + 0.02 * MIN(place.depth, 6)) * (0.35 + 0.65 * heat);
  bool is_new = is_previewed(layout, loop);
  TwLook look = tw_look_bordered(tw_layout_tint(layout, hue, amount),
                                 is_new ? color : tw_layout_tint(layout, hue, 0.25 + 0.35 * heat),
                                 is_new ? 2 : 1, 7);
  look.is_dashed = is_new;
  look.ink = color;
  return look;
}

/* A mark has to be seen, and so has what a preview is about to make. */
static bool can_do_without_row(const TwLayout *layout, const TwStmt *stmt, const TwItem *loop) {
  return loop->ruler.trips == 1 && stmt->loop.mark == TW_LOOP_SERIAL && loop->ruler.depth == 1 &&
         stmt->origin.step <= layout->settled_steps && tw_layout_is_folded(layout, loop, true);
}

static double add_loop(NestLayout *nest, const TwStmt *stmt, NestPosition place, double y) {
  const TwLayout *layout = nest->layout;
  const char *stage = stmt->origin.stage;
  const TwItem *around = tw_item_enclosing(place.parent, TW_ITEM_LOOP);
  place.depth = around && g_strcmp0(around->stage, stage) == 0 ? place.depth + 1 : 0;
  TwItem item = {.kind = TW_ITEM_LOOP,
                 .box = {place.x, y, place.width, nest->density.header},
                 .face_height = nest->density.header,
                 .look = choose_look(nest, stmt, place),
                 .stage = stage,
                 .loop = stmt->origin.loop ? stmt->origin.loop : stmt->loop.var->name,
                 .step = stmt->origin.step,
                 .ruler = tw_measure_loop(layout, stmt, place.first)};
  bind(nest, &place, stmt->loop.var, stmt->loop.begin);
  TwItem *loop = can_do_without_row(layout, stmt, &item)
                     ? tw_layout_loop_tag(layout, nest->scene, place.parent, item, place.spare)
                     : NULL;
  if (loop) {
    place.parent = loop;
    return add_body(nest, stmt->body, place, y);
  }
  item.is_folded = tw_layout_is_folded(layout, &item, false);
  loop = tw_scene_add(nest->scene, place.parent, item);
  TwRect spare = tw_layout_loop_header(layout, nest->scene, loop, stmt, nest->box);
  NestPosition inside = enter(nest, place, loop);
  inside.spare = &spare;
  double top = y + loop->face_height;
  double bottom =
      loop->is_folded
          ? add_summary(nest, stmt,
                        (TwChore){describe_folded(nest->scene->arena, stmt), .origin.stage = stage},
                        TW_FONT_CODE, inside, top)
          : add_body(nest, stmt->body, inside, top);
  loop->box.height = bottom + nest->density.gap - y;
  return y + loop->box.height;
}

static double add_band(NestLayout *nest, const TwStmt *call, NestPosition place, double y) {
  const TwTheme *theme = nest->layout->theme;
  TwColor color = list_touches(nest, call).count > 0 ? theme->error : theme->intrinsic;
  double top = y + TAG_HEIGHT / 2.0;
  TwLook look = tw_look_bordered(tw_layout_tint(nest->layout, color, 0.08), color, 2, 10);
  look.is_dashed = true;
  TwItem *band = tw_scene_add(nest->scene, place.parent,
                              (TwItem){.box = {place.x, top, place.width, 0}, .look = look});
  TwItem tag = tw_layout_call_tag(nest->layout, nest->scene->arena, call,
                                  place.width - 2 * nest->density.inset);
  tag.box.x = place.x + place.width - nest->density.inset - tag.box.width;
  tag.box.y = y;
  tw_scene_add(nest->scene, band, tag);
  double bottom = add_body(nest, call->body, enter(nest, place, band), y + TAG_HEIGHT + 4) +
                  nest->density.gap + 2;
  band->box.height = bottom - top;
  return bottom;
}

static double add_bare_call(NestLayout *nest, const TwStmt *call, NestPosition place, double y) {
  const char *text = tw_scene_take(nest->scene, tw_stmt_heading(call));
  TwItem pill =
      tw_layout_pill(nest->layout, text, TW_FONT_CHIP, nest->layout->theme->intrinsic, place.width);
  pill.kind = TW_ITEM_BAND;
  pill.box.x = place.x;
  pill.box.y = y;
  pill.stage = call->origin.stage;
  pill.name = pill.tip = text;
  return y + tw_scene_add(nest->scene, place.parent, pill)->box.height;
}

/* `call` is the folded call that the store stands for, or NULL. */
static double add_store(NestLayout *nest, const TwStmt *store, const TwStmt *call,
                        NestPosition place, double y) {
  TwItem *card = tw_layout_store(nest->layout, nest->scene, place.parent, store, call,
                                 (TwRect){place.x, y, place.width, 0});
  const char *why = tw_explain_touches(nest->scene->arena, list_touches(nest, call ? call : store));
  if (why) {
    card->look.stroke = nest->layout->theme->error;
    card->look.line_width = 2;
    card->tip = why;
  }
  return y + card->box.height;
}

static double add_call(NestLayout *nest, const TwStmt *call, NestPosition place, double y) {
  const TwStmt *store = tw_find_folded_call_store(nest->layout, nest->scene->arena, call);
  return store        ? add_store(nest, store, call, place, y)
         : call->body ? add_band(nest, call, place, y)
                      : add_bare_call(nest, call, place, y);
}

static double add_arm(NestLayout *nest, const char *heading, const TwStmt *branch,
                      const TwStmt *body, NestPosition place, double y) {
  TwItem *frame = tw_scene_add(
      nest->scene, place.parent,
      (TwItem){.box = {place.x, y, place.width, 0},
               .look = {.is_dashed = true,
                        .stroke = tw_layout_tint(nest->layout, nest->layout->theme->muted, 0.6),
                        .line_width = 1,
                        .radius = 8}});
  NestPosition inside = enter(nest, place, frame);
  double top = add_line(nest, heading, TW_FONT_CODE, (TwOrigin){.stage = branch->origin.stage},
                        inside, y + 2);
  frame->box.height = add_body(nest, body, inside, top + 2) + nest->density.gap - y;
  return y + frame->box.height;
}

static double add_branch(NestLayout *nest, const TwStmt *stmt, NestPosition place, double y) {
  const TwItem *loop = tw_item_enclosing(place.parent, TW_ITEM_LOOP);
  if (tw_runs_ahead(stmt) && loop && loop->ruler.depth > 1) {
    place.lead = loop->ruler.depth - 1;
    return add_body(nest, stmt->body, place, y);
  }
  if (tw_only_skips_empty_call(stmt))
    return add_body(nest, stmt->body, place, y);
  y = add_arm(nest, tw_scene_take(nest->scene, tw_stmt_heading(stmt)), stmt, stmt->body, place, y);
  if (!tw_stmt_is_empty(stmt->branch.otherwise))
    y = add_arm(nest, "else", stmt, stmt->branch.otherwise, place, y + nest->density.gap);
  return y;
}

/* No step can take hold of this loop, so it is only a frame. */
static double add_boxes(NestLayout *nest, const TwStmt *loop, NestPosition place, double y) {
  bind(nest, &place, loop->loop.var, loop->loop.begin);
  const char *heading =
      tw_arena_printf(nest->scene->arena, _("for each of %d boxes"), (int)loop->loop.end->value.i);
  return add_arm(nest, heading, loop, loop->body, place, y);
}

static int count_stores_from(TwStmts block, int first) {
  int end = first;
  while (end < block.count && block.at[end]->kind == TW_STMT_STORE)
    end++;
  return end - first;
}

static double add_omission(NestLayout *nest, int count, NestPosition place, double y) {
  const char *format =
      g_dngettext(GETTEXT_PACKAGE, "and %d more statement", "and %d more statements", count);
  return add_line(nest, tw_scene_take(nest->scene, g_strdup_printf(format, count)), TW_FONT_SMALL,
                  (TwOrigin){0}, place, y);
}

static double add_stmt(NestLayout *nest, const TwStmt *stmt, NestPosition place, double y) {
  TwChore chore = tw_describe_chore(nest->scene->arena, stmt);
  if (chore.text)
    return add_summary(nest, stmt, chore, TW_FONT_SMALL, place, y);
  if (tw_is_box_loop(stmt))
    return add_boxes(nest, stmt, place, y);
  switch (stmt->kind) {
  case TW_STMT_FOR: return add_loop(nest, stmt, place, y);
  case TW_STMT_IF: return add_branch(nest, stmt, place, y);
  case TW_STMT_STORE: return add_store(nest, stmt, NULL, place, y);
  case TW_STMT_CALL: return add_call(nest, stmt, place, y);
  default: return add_heading_line(nest, stmt, place, y);
  }
}

static bool is_stage_folded(const NestLayout *nest, const char *stage) {
  const TwLayout *layout = nest->layout;
  bool by_default = (tw_layout_is_large(layout) ||
                     (nest->overview->uses_device && tw_stage_only_calls(layout, stage))) &&
                    !layout->opens_all && !layout->is_explicit;
  return tw_layout_is_folded(layout, &(TwItem){.stage = stage}, by_default);
}

static double add_buffers(NestLayout *nest, TwStmts allocs, NestPosition place, double y) {
  if (allocs.count == 0 ||
      (nest->density.is_tight && place.parent && place.parent->kind == TW_ITEM_LOOP &&
       place.parent->box.y + place.parent->face_height == y &&
       tw_layout_buffers_aside(nest->layout, nest->scene, place.parent, allocs, place.spare)))
    return y;
  return tw_layout_buffers(nest->layout, nest->scene, place.parent, allocs,
                           (TwRect){place.x, y, place.width, 0}) +
         nest->density.gap;
}

static double add_stmts(NestLayout *nest, TwStmts stmts, NestPosition place, double y);

static double add_stage(NestLayout *nest, const char *name, TwStmts stmts, NestPosition place,
                        double y) {
  const TwLayout *layout = nest->layout;
  TwColor color = tw_layout_color_name(layout, name);
  const TwStageInfo *info = tw_schedule_find_stage(layout->schedule, name);
  TwColor border = tw_color_mix(layout->theme->line, tw_layout_tint(layout, color, 0.75),
                                tw_overview_get_heat(nest->overview, name));
  TwColor ground =
      tw_layout_ground(layout, tw_layout_find_memory(layout, name), layout->theme->surface);
  double height = place.stage ? MIN(nest->density.row, nest->density.header) : nest->density.row;
  TwItem *stage =
      tw_scene_add(nest->scene, place.parent,
                   (TwItem){.kind = TW_ITEM_STAGE,
                            .box = {place.x, y, place.width, height},
                            .face_height = height,
                            .look = tw_look_bordered(ground, border, 1, 6),
                            .lead = place.lead,
                            .stage = name,
                            .step = info ? info->step : 0,
                            .name = tw_arena_printf(nest->scene->arena, _("stage %s"), name),
                            .is_folded = is_stage_folded(nest, name)});
  stage->look.ink = color;
  stage->look.is_dashed = stage->step > layout->settled_steps;
  TwRect spare = tw_layout_stage_row(layout, nest->overview, nest->scene, stage, stmts,
                                     place.stage ? 0 : nest->name_width);
  if (stage->is_folded)
    return y + height;
  NestPosition inside = enter(nest, place, stage);
  inside.x += SPINE_WIDTH;
  inside.width -= SPINE_WIDTH;
  inside.stage = name;
  inside.lead = 0;
  inside.spare = &spare;
  double top = y + height;
  for (int i = 0; i < nest->outermost_buffers.count; i++)
    if (g_str_equal(nest->outermost_buffers.at[i]->alloc.buffer->name, name))
      top = add_buffers(nest, (TwStmts){.at = &nest->outermost_buffers.at[i], .count = 1}, inside,
                        top);
  stage->box.height = add_stmts(nest, stmts, inside, top) + nest->density.gap - y;
  return y + stage->box.height;
}

/* The statements from `first` on that make one row; none if the first needs no row. */
static TwStmts take_row(const NestLayout *nest, TwStmts stmts, int first, const char *owner) {
  bool does_work = false;
  int end = first;
  do
    does_work = does_work || !tw_describe_chore(nest->scene->arena, stmts.at[end]).text;
  while (++end < stmts.count &&
         g_strcmp0(tw_find_row_owner(nest->layout->schedule, stmts.at[end]), owner) == 0);
  return (TwStmts){.at = stmts.at + first, .count = does_work ? end - first : 0};
}

static double add_stmts(NestLayout *nest, TwStmts stmts, NestPosition place, double y) {
  double gap = 0;
  for (int i = 0, stores = 0; i < stmts.count; i++) {
    const TwStmt *stmt = stmts.at[i];
    if (nest->scene->items.count > MAX_ITEMS)
      return add_omission(nest, stmts.count - i, place, y + gap);
    if (stmt->kind == TW_STMT_LET)
      bind(nest, &place, stmt->let.var, tw_let_guess_value(nest->scene->arena, stmt));
    const char *owner = tw_find_row_owner(nest->layout->schedule, stmt);
    bool is_guest = owner && g_strcmp0(owner, place.stage) != 0;
    TwStmts row = is_guest ? take_row(nest, stmts, i, owner) : (TwStmts){0};
    if (is_guest && row.count == 0 && !place.stage && is_stage_folded(nest, owner))
      continue;
    if (i > 0 && tw_repeats_chore(nest->scene->arena, stmts.at[i - 1], stmt))
      continue;
    stores = stmt->kind == TW_STMT_STORE && row.count == 0 ? stores + 1 : 0;
    if (row.count > 0) {
      y = add_stage(nest, owner, row, place, y + gap);
      i += row.count - 1;
    } else if (stores > MAX_STORES_IN_A_ROW) {
      int omitted = count_stores_from(stmts, i);
      y = add_omission(nest, omitted, place, y + gap);
      i += omitted - 1;
    } else {
      y = add_stmt(nest, stmt, place, y + gap);
    }
    const TwItem *last = nest->scene->items.at[nest->scene->items.count - 1];
    /* A line of text needs less air than a box. */
    gap = last->kind == TW_ITEM_NOTE && last->parent == place.parent ? 2 : nest->density.gap;
  }
  return y;
}

static double add_body(NestLayout *nest, const TwStmt *body, NestPosition place, double y) {
  TwArena *arena = nest->scene->arena;
  TwOutline outline = tw_outline_body(arena, body);
  TwStmts shown = {0};
  for (int i = 0; i < outline.allocs.count; i++) {
    const TwStmt *alloc = outline.allocs.at[i];
    bool waits = !place.parent && tw_is_whole_stage_buffer(nest->layout->schedule, alloc);
    tw_append(arena, waits ? &nest->outermost_buffers : &shown, alloc);
  }
  return add_stmts(nest, outline.stmts, place, add_buffers(nest, shown, place, y));
}

typedef struct {
  int depth, deepest;
} Depth;

static bool is_box(const TwStmt *stmt) {
  return stmt->kind == TW_STMT_FOR || stmt->kind == TW_STMT_IF || stmt->kind == TW_STMT_CALL;
}

static bool descend(const TwStmt *stmt, void *data) {
  Depth *depth = data;
  depth->depth += is_box(stmt);
  depth->deepest = MAX(depth->deepest, depth->depth);
  return true;
}

static void ascend(const TwStmt *stmt, void *data) {
  ((Depth *)data)->depth -= is_box(stmt);
}

/* Returns its bottom. */
static double add_heading(NestLayout *nest, TwRect box, TwRect *spare) {
  const TwLayout *layout = nest->layout;
  /* A picture has no window around it to say so. */
  bool is_pass = layout->is_static && layout->func != tw_schedule_get_nest(layout->schedule);
  TwItem heading = {.kind = TW_ITEM_ROOT,
                    .box = box,
                    .look = {.ink = layout->theme->muted, .radius = 8, .padding = 1},
                    .text = {is_pass ? _("The loops after the compiler's passes") : _("Loop nest"),
                             TW_FONT_LABEL, box.width, false},
                    .name = _("root")};
  const TwItem *root = tw_scene_add(nest->scene, NULL, heading);
  const char *unit =
      nest->overview->is_measured ? _("share of the time") : _("estimated share of the time");
  TwItem label = tw_layout_label(layout, (TwText){.text = unit, .font = TW_FONT_SMALL},
                                 layout->theme->muted, 0, tw_rect_center(box).y);
  if (nest->overview->uses_device) {
    label = tw_layout_device_state(layout, nest->overview, nest->scene->arena, box.width * 0.7);
    label.box.y = round(tw_rect_center(box).y - label.box.height / 2);
  }
  label.box.x = box.x + box.width - label.box.width - 2;
  tw_scene_add(nest->scene, root, label);
  double left = box.x + tw_text_measure(layout->typesetter, heading.text).width + HEADING_GAP;
  *spare = (TwRect){left, box.y, label.box.x - left - HEADING_GAP, box.height};
  return box.y + box.height;
}

TwSize tw_layout_nest(const TwLayout *layout, const TwOverview *overview, TwScene *scene,
                      TwRect room) {
  Depth depth = {0};
  tw_stmt_visit(layout->func->body, &(TwVisitor){descend, ascend, .data = &depth});
  NestLayout nest = {layout, overview, scene, tw_choose_density(layout, room),
                     .box = {.x = room.x, .y = room.y}};
  nest.box.width = MAX(room.width, MIN_INNER_WIDTH + 2 * nest.density.inset * (depth.deepest + 2));
  nest.name_width = tw_measure_stage_names(layout, (TwSize){nest.box.width, nest.density.row});
  TwRect spare = {0};
  double top =
      add_heading(&nest, (TwRect){room.x, room.y, nest.box.width, nest.density.header}, &spare);
  NestPosition root = {.x = room.x,
                       .width = nest.box.width,
                       .spare = &spare,
                       .first = tw_list_copy(scene->arena, layout->insight->sizes)};
  return (TwSize){nest.box.width, add_body(&nest, layout->func->body, root, top) - room.y};
}
