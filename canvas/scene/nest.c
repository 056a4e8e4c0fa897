#include "canvas/scene/nest.h"

#include "canvas/scene/figures.h"
#include "canvas/scene/loop-header.h"
#include "canvas/scene/statement.h"
#include "core/advice/advice.h"
#include "core/ir/attributes.h"
#include "core/ir/print.h"
#include "core/ir/walk.h"

enum {
  INSET = 10,
  FOOT = 6, /* under the last thing in a box */
  GAP = 6,
  LINE_HEIGHT = 20,
  TAG_HEIGHT = 20,
  MIN_INNER_WIDTH = 330,
  MAX_STORES_IN_A_ROW = 16, /* unrolling makes thousands */
  MAX_ITEMS = 30000,
};

typedef struct {
  const TwLayout *layout;
  TwScene *scene;
  double width;
} NestLayout;

/* Where the next thing goes. */
typedef struct {
  const TwItem *parent;
  double x, width;
  int depth;        /* loops of the same stage around it */
  TwBindings first; /* the sizes, and the loops around it at their first iterations */
} NestPosition;

/* Each returns the bottom of what it adds at `y`. */
static double add_stmt(NestLayout *nest, const TwStmt *stmt, NestPosition place, double y);

static NestPosition enter(NestPosition place, const TwItem *parent) {
  return (NestPosition){parent, place.x + INSET, place.width - 2 * INSET, place.depth, place.first};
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

static double add_heading_line(NestLayout *nest, const TwStmt *stmt, NestPosition place, double y) {
  const char *text = tw_scene_take(nest->scene, tw_stmt_heading(stmt));
  return add_line(nest, text, TW_FONT_CODE, stmt->origin, place, y);
}

/* What a statement does, if it only gets a buffer ready. */
typedef struct {
  bool does_work;
  const TwStmt *init, *reload, *fill, *prefetch;
} Chores;

static bool note_chore(const TwStmt *stmt, void *data) {
  Chores *chores = data;
  if (stmt->kind == TW_STMT_BLOCK || stmt->kind == TW_STMT_IF || stmt->kind == TW_STMT_LET ||
      stmt->kind == TW_STMT_FOR || (stmt->kind == TW_STMT_CALL && stmt->body))
    return !chores->does_work;
  bool is_store = stmt->kind == TW_STMT_STORE;
  if (is_store && stmt->origin.role == TW_ROLE_INIT)
    chores->init = stmt;
  else if (is_store && stmt->origin.role == TW_ROLE_RELOAD)
    chores->reload = stmt;
  else if (is_store && stmt->origin.role == TW_ROLE_FILL)
    chores->fill = stmt;
  else if (stmt->kind == TW_STMT_PREFETCH)
    chores->prefetch = stmt;
  else
    chores->does_work = true;
  return false;
}

/* A loop of the schedule has the role of its stage's work, and is never folded away. */
static bool is_chore(const TwStmt *stmt, Chores *chores) {
  if (stmt->kind == TW_STMT_BLOCK || stmt->kind == TW_STMT_LET)
    return false;
  tw_stmt_visit(stmt, &(TwVisitor){.enter_stmt = note_chore, .data = chores});
  return !chores->does_work && (chores->init || chores->reload || chores->fill || chores->prefetch);
}

static double add_chores(NestLayout *nest, const Chores *chores, NestPosition place, double y) {
  if (chores->prefetch)
    return add_line(nest,
                    tw_arena_printf(nest->scene->arena, _("%s is prefetched"),
                                    chores->prefetch->store.buffer->name),
                    TW_FONT_SMALL, chores->prefetch->origin, place, y);
  const TwStmt *store = chores->init     ? chores->init
                        : chores->reload ? chores->reload
                                         : chores->fill;
  const char *name = store->store.buffer->name;
  const TwExpr *value = store->store.value;
  g_autofree char *start =
      tw_expr_to_text(value->op == TW_OP_BROADCAST ? value->args.at[0] : value);
  char *text = chores->init && chores->reload
                   ? g_strdup_printf(_("%s starts at %s, or from its partial result"), name, start)
               : chores->init   ? g_strdup_printf(_("%s starts at %s"), name, start)
               : chores->reload ? g_strdup_printf(_("%s starts from its partial result"), name)
                                : g_strdup_printf(_("%s is padded with %s"), name, start);
  return add_line(nest, tw_scene_take(nest->scene, text), TW_FONT_SMALL,
                  (TwOrigin){.stage = store->origin.stage}, place, y);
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

static double add_loop(NestLayout *nest, const TwStmt *stmt, NestPosition place, double y) {
  const TwLayout *layout = nest->layout;
  const char *stage = stmt->origin.stage;
  const char *name = stmt->origin.loop ? stmt->origin.loop : stmt->loop.var->name;
  const TwItem *around = tw_item_enclosing(place.parent, TW_ITEM_LOOP);
  place.depth = around && g_strcmp0(around->stage, stage) == 0 ? place.depth + 1 : 0;
  TwColor color = tw_theme_color_name(layout->theme, layout->schedule, stage);
  bool is_new = is_previewed(layout, stmt);
  TwItem *loop = tw_scene_add(
      nest->scene, place.parent,
      (TwItem){.kind = TW_ITEM_LOOP,
               .box = {place.x, y, place.width, TW_HEADER_HEIGHT},
               .look = {.is_filled = true,
                        .is_dashed = is_new,
                        .fill = tw_layout_tint(layout, color, 0.05 + 0.018 * MIN(place.depth, 6)),
                        .stroke = is_new ? color : tw_layout_tint(layout, color, 0.65),
                        .ink = color,
                        .line_width = is_new ? 2 : 1,
                        .radius = 8},
               .stage = stage,
               .loop = name,
               .step = stmt->origin.step,
               .ruler = tw_measure_loop(layout, stmt, place.first)});
  loop->is_folded = tw_layout_is_folded(layout, loop);
  tw_layout_loop_header(layout, nest->scene, loop, stmt, nest->width);
  NestPosition inside = enter(place, loop);
  bind(nest, &inside, stmt->loop.var, stmt->loop.begin);
  double top = y + TW_HEADER_HEIGHT;
  double bottom = loop->is_folded
                      ? add_line(nest, describe_folded(nest->scene->arena, stmt), TW_FONT_CODE,
                                 (TwOrigin){.stage = stage}, inside, top - FOOT)
                      : add_stmt(nest, stmt->body, inside, top);
  loop->box.height = bottom + FOOT - y;
  return bottom + FOOT;
}

static TwItem make_tag(NestLayout *nest, const TwStmt *call, double limit) {
  const TwLayout *layout = nest->layout;
  TwArena *arena = nest->scene->arena;
  const char *intrinsic = call->call.intrinsic->description->name;
  TwFit fit = tw_call_get_fit(call);
  const char *text = tw_arena_printf(arena, _("tensorized: %s"), intrinsic);
  if (fit != TW_FIT_EXACT)
    text = tw_arena_printf(arena, "%s · %s", text, tw_fit_describe(fit));
  TwItem tag = tw_layout_pill(layout, text, TW_FONT_LABEL, layout->theme->intrinsic, limit);
  tag.kind = TW_ITEM_BAND;
  tag.stage = call->origin.stage;
  tag.loop = call->origin.loop;
  tag.step = call->origin.step;
  tag.name = tw_arena_printf(arena, _("call %s"), intrinsic);
  tag.tip = text;
  return tag;
}

static double add_band(NestLayout *nest, const TwStmt *call, NestPosition place, double y) {
  TwColor color = nest->layout->theme->intrinsic;
  double top = y + TAG_HEIGHT / 2.0;
  TwLook look = tw_look_bordered(tw_layout_tint(nest->layout, color, 0.08), color, 2, 10);
  look.is_dashed = true;
  TwItem *band = tw_scene_add(nest->scene, place.parent,
                              (TwItem){.box = {place.x, top, place.width, 0}, .look = look});
  TwItem tag = make_tag(nest, call, place.width - 2 * INSET);
  tag.box.x = place.x + place.width - INSET - tag.box.width;
  tag.box.y = y;
  tw_scene_add(nest->scene, band, tag);
  double bottom = add_stmt(nest, call->body, enter(place, band), y + TAG_HEIGHT + 4) + FOOT + 2;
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

static double add_arm(NestLayout *nest, const char *heading, const TwStmt *branch,
                      const TwStmt *body, NestPosition place, double y) {
  TwItem *frame = tw_scene_add(
      nest->scene, place.parent,
      (TwItem){.box = {place.x, y, place.width, 0},
               .look = {.is_dashed = true,
                        .stroke = tw_layout_tint(nest->layout, nest->layout->theme->muted, 0.6),
                        .line_width = 1,
                        .radius = 8}});
  NestPosition inside = enter(place, frame);
  double top = add_line(nest, heading, TW_FONT_CODE, (TwOrigin){.stage = branch->origin.stage},
                        inside, y + 2);
  frame->box.height = add_stmt(nest, body, inside, top + 2) + FOOT - y;
  return y + frame->box.height;
}

static double add_branch(NestLayout *nest, const TwStmt *stmt, NestPosition place, double y) {
  y = add_arm(nest, tw_scene_take(nest->scene, tw_stmt_heading(stmt)), stmt, stmt->body, place, y);
  if (!tw_stmt_is_empty(stmt->branch.otherwise))
    y = add_arm(nest, "else", stmt, stmt->branch.otherwise, place, y + GAP);
  return y;
}

static TwItem make_buffer_chip(NestLayout *nest, const TwStmt *alloc, double limit) {
  const TwLayout *layout = nest->layout;
  TwArena *arena = nest->scene->arena;
  const TwTensor *buffer = alloc->alloc.buffer;
  g_autofree char *shape = tw_describe_shape(layout, buffer);
  g_autofree char *footprint = tw_describe_footprint(layout, buffer, alloc);
  const char *text = tw_arena_printf(arena, "%s: %s · %s", buffer->name, shape, footprint);
  TwItem chip = tw_layout_pill(layout, text, TW_FONT_CHIP, tw_layout_color(layout, buffer), limit);
  const TwStageInfo *stage = tw_schedule_find_stage(layout->schedule, buffer->name);
  chip.kind = TW_ITEM_BUFFER;
  chip.look.radius = 5;
  chip.stage = stage ? stage->name : NULL;
  chip.step = stage ? stage->step : 0;
  chip.tensor = buffer->name;
  chip.name = tw_arena_printf(arena, _("buffer %s"), buffer->name);
  chip.tip = text;
  return chip;
}

static double add_buffers(NestLayout *nest, const TwStmt *stmt, NestPosition place, double y) {
  TwFlow flow = tw_flow_begin(place.x, place.x + place.width, y - 2, TAG_HEIGHT + 4);
  for (; stmt->kind == TW_STMT_ALLOC; stmt = stmt->body)
    tw_flow_add(&flow, nest->scene, place.parent, make_buffer_chip(nest, stmt, place.width), GAP);
  return add_stmt(nest, stmt, place, tw_flow_get_bottom(&flow) + GAP - 2);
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

static double add_block(NestLayout *nest, TwStmts block, NestPosition place, double y) {
  for (int i = 0, stores = 0; i < block.count; i++) {
    y += i == 0 ? 0 : place.parent ? GAP : 2 * GAP;
    if (nest->scene->items.count > MAX_ITEMS)
      return add_omission(nest, block.count - i, place, y);
    stores = block.at[i]->kind == TW_STMT_STORE ? stores + 1 : 0;
    if (stores > MAX_STORES_IN_A_ROW) {
      int omitted = count_stores_from(block, i);
      y = add_omission(nest, omitted, place, y);
      i += omitted - 1;
      continue;
    }
    y = add_stmt(nest, block.at[i], place, y);
    if (nest->scene->items.at[nest->scene->items.count - 1]->parent == place.parent &&
        i + 1 < block.count && block.at[i]->kind != TW_STMT_CALL)
      y -= GAP - 2; /* a line of text needs less air than a box */
  }
  return y;
}

static double add_stmt(NestLayout *nest, const TwStmt *stmt, NestPosition place, double y) {
  Chores chores = {0};
  if (tw_stmt_is_empty(stmt))
    return y;
  if (is_chore(stmt, &chores))
    return add_chores(nest, &chores, place, y);
  switch (stmt->kind) {
  case TW_STMT_BLOCK: return add_block(nest, stmt->block, place, y);
  case TW_STMT_FOR: return add_loop(nest, stmt, place, y);
  case TW_STMT_IF: return add_branch(nest, stmt, place, y);
  case TW_STMT_ALLOC: return add_buffers(nest, stmt, place, y);
  case TW_STMT_LET:
    y = add_heading_line(nest, stmt, place, y);
    bind(nest, &place, stmt->let.var, stmt->let.value);
    return add_stmt(nest, stmt->body, place, y);
  case TW_STMT_STORE:
    return y + tw_layout_store(nest->layout, nest->scene, place.parent, stmt,
                               (TwRect){place.x, y, place.width, 0})
                   ->box.height;
  case TW_STMT_CALL:
    return stmt->body ? add_band(nest, stmt, place, y) : add_bare_call(nest, stmt, place, y);
  default: return add_heading_line(nest, stmt, place, y);
  }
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

TwSize tw_layout_nest(const TwLayout *layout, TwScene *scene, TwRect room) {
  /* The IR after a pass has loops of its own, such as those of short tiles. */
  if (layout->func != layout->insight->nest) {
    TwLayout own = *layout;
    g_autoptr(TwInsight) insight = tw_insight_new(layout->func, layout->insight->sizes);
    own.insight = insight;
    return tw_layout_nest(&own, scene, room);
  }
  Depth depth = {0};
  tw_stmt_visit(layout->func->body, &(TwVisitor){descend, ascend, .data = &depth});
  NestLayout nest = {layout, scene, MAX(room.width, MIN_INNER_WIDTH + 2 * INSET * depth.deepest)};

  const char *title = tw_arena_strdup(scene->arena, layout->title ? layout->title : _("Loop nest"));
  tw_scene_add(scene, NULL,
               (TwItem){.kind = TW_ITEM_ROOT,
                        .box = {room.x, room.y, nest.width, TW_HEADER_HEIGHT},
                        .look = {.ink = layout->theme->muted, .radius = 8, .padding = 1},
                        .text = {title, TW_FONT_LABEL, nest.width, false},
                        .name = _("root")});
  NestPosition root = {.x = room.x,
                       .width = nest.width,
                       .first = tw_list_copy(scene->arena, layout->insight->sizes)};
  double bottom = add_stmt(&nest, layout->func->body, root, room.y + TW_HEADER_HEIGHT);
  return (TwSize){nest.width, bottom - room.y};
}
