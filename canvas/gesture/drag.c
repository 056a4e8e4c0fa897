#include "canvas/gesture/drag.h"

#include "canvas/gesture/data-moves.h"
#include "canvas/gesture/device-moves.h"
#include "canvas/gesture/tool-moves.h"
#include "canvas/scene/ruler.h"
#include "core/base/limits.h"

#include <math.h>

enum {
  SCALE_REACH = 110, /* further above or below a ruler, the drag splits nothing */
  MIN_STOP_GAP = 3,
  DEPTH_PITCH = 26,
  NAME_ROOM = 104,    /* that slices of a header leave for the loop's name */
  SKEW_REACH = 48,    /* a loop that has gone less far sideways is being put back */
  BAND_LENIENCE = 12, /* a band may begin this far into a header, and still take the loop */
};

TwGesture tw_item_get_gesture(const TwItem *item) {
  switch (item ? item->kind : TW_ITEM_ROOT) {
  case TW_ITEM_RULER: return TW_GESTURE_SPLIT;
  case TW_ITEM_CUT: return TW_GESTURE_RESIZE;
  case TW_ITEM_DEPTH: return TW_GESTURE_DEPTH;
  case TW_ITEM_GRIP:
  case TW_ITEM_NAME: return TW_GESTURE_REORDER;
  case TW_ITEM_WRITE: return TW_GESTURE_WRITE;
  case TW_ITEM_READ: return TW_GESTURE_READ;
  case TW_ITEM_NODE: return item->stage ? TW_GESTURE_STAGE : TW_GESTURE_READ;
  case TW_ITEM_STAGE:
  case TW_ITEM_STATEMENT: return TW_GESTURE_STAGE;
  case TW_ITEM_BUFFER: return TW_GESTURE_STORE;
  case TW_ITEM_TOOL:
  case TW_ITEM_INTRINSIC: return TW_GESTURE_TOOL;
  case TW_ITEM_ROOT:
  case TW_ITEM_LOOP:
  case TW_ITEM_NOTE: return TW_GESTURE_BAND;
  default: return TW_GESTURE_NONE;
  }
}

bool tw_drag_has_scale(const TwDrag *drag) {
  return drag->gesture == TW_GESTURE_SPLIT || drag->gesture == TW_GESTURE_RESIZE ||
         drag->gesture == TW_GESTURE_DEPTH;
}

bool tw_drag_may_open_stages(const TwDrag *drag) {
  return drag->source && !tw_drag_has_scale(drag) && drag->gesture != TW_GESTURE_REORDER;
}

const TwItem *tw_drag_find_folded(const TwDrag *drag) {
  const TwItem *hit =
      tw_drag_may_open_stages(drag) ? tw_scene_hit(drag->list.scene, drag->pointer) : NULL;
  const TwItem *row = tw_item_enclosing(hit, TW_ITEM_STAGE);
  return row && row->is_folded && row != drag->source ? row : NULL;
}

bool tw_drag_has_target_inside(const TwDrag *drag, const char *stage) {
  for (int i = 0; i < drag->targets.count; i++) {
    const TwItem *row = tw_item_enclosing(drag->targets.at[i]->move.item->parent, TW_ITEM_STAGE);
    if (row && g_str_equal(row->stage, stage))
      return true;
  }
  return false;
}

static void list_reorders(TwMoveList *list, const TwItem *loop) {
  int depth = tw_moves_find_depth(list, loop);
  for (int i = 0; depth >= 0 && i < TW_MAX_LOOPS_PER_STAGE; i++) {
    tw_moves_add_reorder(list, loop, i);
    if (i == depth)
      tw_moves_add_likely_skews(list, loop);
    const TwItem *other = ABS(i - depth) == 1 ? tw_moves_find_loop(list, loop->stage, i) : NULL;
    if (other)
      tw_moves_add_fuse(list, i < depth ? other : loop,
                        tw_scene_find(list->scene, TW_ITEM_NAME, other->stage, other->loop, NULL));
  }
}

static void list_tool(TwMoveList *list, const TwItem *chip) {
  const TwIntrinsic *intrinsic =
      chip && chip->kind == TW_ITEM_INTRINSIC
          ? tw_program_find_intrinsic(tw_schedule_get_program(list->schedule), chip->tensor, NULL)
          : NULL;
  for (int i = 0; i < list->scene->items.count; i++)
    if (intrinsic)
      tw_moves_add_intrinsic(list, intrinsic, list->scene->items.at[i]);
    else if (chip || list->scene->items.at[i]->kind == TW_ITEM_LOOP) /* a band takes only loops */
      tw_moves_add_tool(list, chip ? chip->tool : TW_STEP_TENSORIZE, list->scene->items.at[i]);
}

static void list_destinations(TwMoveList *list, const TwItem *source) {
  tw_moves_add_memories(list, source);
  tw_moves_add_destinations(list, source);
}

static void list_moves(TwDrag *drag) {
  if (drag->gesture == TW_GESTURE_DEPTH)
    tw_moves_add_depths(&drag->list, drag->source->parent, true);
  else if (tw_drag_has_scale(drag))
    tw_moves_add_stops(&drag->list, drag->source->parent, drag->scale);
  else if (drag->gesture == TW_GESTURE_REORDER)
    list_reorders(&drag->list, drag->source->parent);
  else if (drag->gesture == TW_GESTURE_TOOL || drag->gesture == TW_GESTURE_BAND)
    list_tool(&drag->list, drag->source);
  else
    list_destinations(&drag->list, drag->source);
}

static bool counts_parts(const TwDrag *drag) {
  if (drag->scale != TW_SCALE_RESIZE)
    return drag->scale == TW_SCALE_PARTS;
  int number = drag->source->parent->step;
  return tw_step_find_option(tw_schedule_get_step(drag->list.schedule, number - 1), "parts");
}

/* A stop lies where its cut will be. That of a number of parts is at the length of one. */
static void place_stop(const TwDrag *drag, TwDropTarget *stop) {
  const TwItem *loop = drag->source->parent;
  if (drag->scale == TW_SCALE_DEPTH) {
    TwRect chip = drag->source->box;
    double x = tw_rect_center(chip).x + (stop->move.factor - loop->ruler.depth) * DEPTH_PITCH;
    stop->zone = (TwRect){x - 1, chip.y, 2, chip.height};
    return;
  }
  const TwItem *ruler =
      tw_scene_find(drag->list.scene, TW_ITEM_RULER, loop->stage, loop->loop, NULL);
  int64_t extent = drag->scale == TW_SCALE_RESIZE ? loop->ruler.covered : loop->ruler.trips;
  int64_t factor = stop->move.factor;
  int64_t tile = extent > 0 && counts_parts(drag) ? (extent - 1) / factor + 1 : factor;
  stop->zone =
      (TwRect){tw_ruler_locate(ruler, (double)tile) - 1, ruler->box.y, 2, ruler->box.height};
}

/* The present factor comes first, then powers of two, then what has more twos in it. */
static int rank_stop(const TwDrag *drag, const TwDropTarget *stop) {
  int factor = stop->move.factor, twos = factor & -factor;
  return stop == drag->hovered ? G_MAXINT : twos == factor ? G_MAXINT - factor : twos;
}

static void place_stops(TwDrag *drag) {
  TwDropTarget **stops = drag->targets.at;
  const TwItem *loop = drag->source->parent;
  int present = drag->scale == TW_SCALE_RESIZE  ? tw_moves_get_factor(&drag->list, loop)
                : drag->scale == TW_SCALE_DEPTH ? loop->ruler.depth
                                                : 0;
  for (int i = 0; i < drag->targets.count; i++) {
    place_stop(drag, stops[i]);
    if (stops[i]->move.factor == present)
      drag->hovered = stops[i];
  }
  for (int i = 0; i < drag->targets.count; i++)
    for (int j = 0; j < drag->targets.count; j++) {
      int mine = rank_stop(drag, stops[i]), other = rank_stop(drag, stops[j]);
      stops[i]->is_crowded |= fabs(stops[i]->zone.x - stops[j]->zone.x) < MIN_STOP_GAP &&
                              !stops[j]->is_crowded && (other > mine || (other == mine && j < i));
    }
}

/* The moves at one item follow each other in the list, and share its width. */
static void place_slices(TwDropTarget **slices, int count) {
  const TwItem *item = slices[0]->move.item;
  TwRect face = tw_item_get_face(item);
  if (item->kind == TW_ITEM_NAME) /* clear of the grips, which a reorder passes straight over */
    face = (TwRect){face.x + 7, face.y, face.width + 2, face.height};
  if (item->kind == TW_ITEM_STAGE && count > 1)
    face.width -= TW_ARROW_ROOM;
  double total = 0, left = face.x, right = face.x + face.width;
  double start = count > 2 ? face.x + MIN(NAME_ROOM, face.width / 4) : face.x;
  for (int i = 0; i < count; i++)
    total += MAX(slices[i]->move.weight, 1);
  for (int i = 0, used = 0; i < count; i++) {
    used += MAX(slices[i]->move.weight, 1);
    double end = round(start + (right - start) * used / total);
    slices[i]->zone = (TwRect){left, face.y, end - left, face.height};
    slices[i]->is_shared = count > 1;
    left = end;
  }
}

static void place_targets(TwDrag *drag) {
  TwDropTarget **targets = drag->targets.at;
  for (int first = 0, end = 0; first < drag->targets.count; first = end) {
    while (end < drag->targets.count && targets[end]->move.item == targets[first]->move.item)
      end++;
    place_slices(targets + first, end - first);
  }
}

static TwDropTarget *add_target(TwDrag *drag, TwMove move) {
  TwDropTarget *target = tw_new(drag->list.arena, TwDropTarget);
  target->move = move;
  return target;
}

TwDrag *tw_drag_new(TwMoveList list, const TwScene *home, const TwItem *source, TwPoint start,
                    bool into_parts) {
  list.arena = tw_arena_new();
  list.moves = (TwMoves){0};
  tw_arena_keep(list.arena, list.scene->arena);
  tw_arena_keep(list.arena, home->arena);
  list.selected = tw_list_copy(list.arena, list.selected);
  for (int i = 0; i < list.selected.count; i++)
    list.selected.at[i] = tw_arena_strdup(list.arena, list.selected.at[i]);
  TwDrag *drag = tw_new(list.arena, TwDrag);
  *drag = (TwDrag){
      .list = list, .gesture = tw_item_get_gesture(source), .start = start, .pointer = start};
  drag->source = drag->gesture == TW_GESTURE_BAND ? NULL : source;
  drag->scale = drag->gesture == TW_GESTURE_RESIZE  ? TW_SCALE_RESIZE
                : drag->gesture == TW_GESTURE_DEPTH ? TW_SCALE_DEPTH
                : into_parts                        ? TW_SCALE_PARTS
                                                    : TW_SCALE_SPLIT;
  list_moves(drag);
  for (int i = 0; i < drag->list.moves.count; i++)
    tw_append(list.arena, &drag->targets, add_target(drag, drag->list.moves.at[i]));
  if (tw_drag_has_scale(drag))
    place_stops(drag);
  else
    place_targets(drag);
  return drag;
}

bool tw_drop_targets_agree(const TwDropTarget *first, const TwDropTarget *second) {
  if (!first || !second)
    return first == second;
  const TwMove *a = &first->move, *b = &second->move;
  return a->kind == b->kind && a->item->name && g_strcmp0(a->item->name, b->item->name) == 0 &&
         g_strcmp0(a->choice, b->choice) == 0 && g_strcmp0(a->edit.lines, b->edit.lines) == 0;
}

TwDrag *tw_drag_resume(const TwDrag *drag, TwMoveList list) {
  const TwItem *source = drag->gesture == TW_GESTURE_TOOL
                             ? drag->source
                             : tw_scene_find_named(list.scene, drag->source->name);
  if (!source)
    return NULL;
  TwDrag *resumed = tw_drag_new(list, list.scene, source, tw_rect_center(source->box), false);
  tw_arena_keep(resumed->list.arena, drag->list.arena);
  for (int i = 0; i < drag->targets.count; i++) {
    const TwDropTarget *old = drag->targets.at[i];
    for (int j = 0; old->tryout && j < resumed->targets.count; j++)
      if (tw_drop_targets_agree(old, resumed->targets.at[j]))
        resumed->targets.at[j]->tryout = old->tryout;
  }
  return resumed;
}

void tw_drag_free(TwDrag *drag) {
  tw_arena_unref(drag->list.arena);
}

static double distance_outside(double value, double low, double length) {
  return MAX(MAX(low - value, value - (low + length)), 0);
}

/* Among the targets at `item`, the one nearest to the pointer from side to side. */
static TwDropTarget *find_slice(const TwDrag *drag, const TwItem *item) {
  TwDropTarget *best = NULL;
  for (int i = 0; i < drag->targets.count; i++) {
    TwDropTarget *target = drag->targets.at[i];
    if (target->move.item == item && (!best || drag->pointer.x >= target->zone.x))
      best = target;
  }
  return best;
}

static TwDropTarget *find_stop(const TwDrag *drag) {
  TwDropTarget *best = NULL;
  double nearest = INFINITY;
  for (int i = 0; i < drag->targets.count; i++) {
    double distance = fabs(tw_rect_center(drag->targets.at[i]->zone).x - drag->pointer.x);
    if (!drag->targets.at[i]->is_crowded && distance < nearest) {
      nearest = distance;
      best = drag->targets.at[i];
    }
  }
  return best;
}

static TwDropTarget *find_banded(const TwDrag *drag) {
  TwRect band = tw_rect_between(drag->start, drag->pointer);
  for (int i = 0; i < drag->targets.count; i++) {
    TwRect header = drag->targets.at[i]->zone;
    if (drag->targets.at[i]->move.item->kind == TW_ITEM_LOOP && tw_rect_meets(band, header) &&
        band.y <= header.y + BAND_LENIENCE &&
        band.y + band.height >= header.y + header.height - BAND_LENIENCE)
      return drag->targets.at[i];
  }
  return NULL;
}

/* A loop goes to the nearest row of its stage, wherever the pointer is from side to side. Along its
 * own row it is skewed. */
static TwDropTarget *find_row(const TwDrag *drag) {
  TwDropTarget *best = NULL;
  TwRect own = tw_item_get_face(drag->source->parent);
  double nearest = distance_outside(drag->pointer.y, own.y, own.height);
  if (nearest == 0 && drag->pointer.x - drag->start.x >= SKEW_REACH)
    best = find_slice(drag, drag->source->parent);
  for (int i = 0; i < drag->targets.count; i++) {
    TwDropTarget *target = drag->targets.at[i];
    double distance = distance_outside(drag->pointer.y, target->zone.y, target->zone.height);
    if (target->move.item->kind == TW_ITEM_NAME || target->move.item->is_rowless) {
      if (tw_rect_contains(target->zone, drag->pointer))
        return target;
    } else if (distance < nearest) {
      nearest = distance;
      best = target;
    }
  }
  return nearest <= 2 * TW_HEADER_HEIGHT ? best : NULL;
}

static TwDropTarget *find_under_pointer(const TwDrag *drag) {
  const TwScene *scene = drag->list.scene;
  const TwItem *hit = tw_scene_hit(scene, drag->pointer);
  const TwItem *root = tw_scene_find(scene, TW_ITEM_ROOT, NULL, NULL, NULL);
  if (!hit && drag->gesture == TW_GESTURE_STAGE && root && drag->pointer.y >= root->box.y)
    hit = root;
  if (hit && hit->kind == TW_ITEM_FOLD && hit->parent->kind == TW_ITEM_STAGE && hit->is_folded)
    return NULL; /* resting there opens the stage */
  const TwItem *own = tw_item_enclosing(drag->source, TW_ITEM_STATEMENT);
  /* Putting a thing back where it came from does nothing. */
  for (; hit && hit != own && hit != drag->source; hit = hit->parent) {
    TwDropTarget *target = find_slice(drag, hit);
    if (target || hit->kind == TW_ITEM_LOOP)
      return target;
  }
  return NULL;
}

void tw_drag_move(TwDrag *drag, TwPoint pointer) {
  drag->pointer = pointer;
  drag->typed = 0;
  if (tw_drag_has_scale(drag)) {
    bool is_near = fabs(pointer.y - tw_rect_center(drag->source->box).y) <= SCALE_REACH;
    drag->hovered = is_near ? find_stop(drag) : NULL;
  } else if (drag->gesture == TW_GESTURE_BAND) {
    drag->hovered = find_banded(drag);
  } else {
    drag->hovered = drag->gesture == TW_GESTURE_REORDER ? find_row(drag) : find_under_pointer(drag);
  }
}

static void hover(TwDrag *drag, TwDropTarget *target) {
  drag->hovered = target;
  drag->pointer = tw_rect_center(target->zone);
}

/* Whether a target comes after where the drag is now, in the order of the list. */
static bool is_ahead(const TwDrag *drag, const TwDropTarget *target) {
  if (tw_drag_has_scale(drag))
    return drag->hovered == NULL || target->move.factor > drag->hovered->move.factor;
  return target->zone.y > drag->pointer.y;
}

void tw_drag_step(TwDrag *drag, int direction) {
  if (drag->targets.count == 0)
    return;
  int at = 0;
  while (at < drag->targets.count && drag->targets.at[at] != drag->hovered)
    at++;
  if (at < drag->targets.count) {
    at += direction;
  } else {
    for (at = 0; at < drag->targets.count && !is_ahead(drag, drag->targets.at[at]);)
      at++;
    at -= direction < 0;
  }
  drag->typed = 0;
  hover(drag, drag->targets.at[CLAMP(at, 0, drag->targets.count - 1)]);
}

void tw_drag_type(TwDrag *drag, int digit) {
  int factor = digit < 0 ? drag->typed / 10 : drag->typed * 10 + digit;
  if (!tw_drag_has_scale(drag) || drag->targets.count == 0 || factor > TW_MAX_SPLIT_FACTOR)
    return;
  drag->typed = factor;
  drag->hovered = NULL;
  if (factor == 0)
    return;
  int before = drag->list.moves.count;
  if (drag->scale == TW_SCALE_DEPTH)
    tw_moves_add_depth(&drag->list, drag->source->parent, factor);
  else
    tw_moves_add_factor(&drag->list, drag->source->parent, drag->scale, factor);
  if (drag->list.moves.count == before)
    return;
  TwDropTarget *target = add_target(drag, drag->list.moves.at[drag->list.moves.count - 1]);
  place_stop(drag, target);
  hover(drag, target);
}

bool tw_drop_target_is_explained(const TwDropTarget *target) {
  return target->tryout && (target->tryout->schedule || target->tryout->refusal);
}

TwDropTarget *tw_drag_choose_untried(const TwDrag *drag, const TwPins *pins) {
  if (drag->hovered && drag->hovered->move.act == TW_ACT_EDIT &&
      !tw_drop_target_is_explained(drag->hovered))
    return drag->hovered;
  TwDropTarget *best = NULL;
  double nearest = INFINITY;
  for (int i = 0; i < drag->targets.count; i++) {
    TwDropTarget *target = drag->targets.at[i];
    TwPoint center = tw_rect_center(target->zone);
    double distance = hypot(center.x - drag->pointer.x, 8 * (center.y - drag->pointer.y));
    if (target->move.act == TW_ACT_EDIT && !target->tryout && distance < nearest &&
        tw_pins_show(pins, target->zone)) {
      nearest = distance;
      best = target;
    }
  }
  return best;
}

void tw_drag_record(TwDrag *drag, TwDropTarget *target, TwTryout *tryout) {
  target->tryout = tw_arena_adopt(drag->list.arena, tryout, (GDestroyNotify)tw_tryout_free);
}

void tw_drag_anchor_preview(const TwDrag *drag, TwScene *preview) {
  const TwItem *before = drag->hovered->move.item;
  const TwItem *after = drag->gesture == TW_GESTURE_REORDER || before->kind == TW_ITEM_NODE
                            ? NULL
                            : tw_scene_find_named(preview, before->name);
  if (!after || after->is_rowless != before->is_rowless) { /* the loop changes its name or its
                                                              place, so the nest as a whole stays */
    before = tw_scene_find(drag->list.scene, TW_ITEM_ROOT, NULL, NULL, NULL);
    after = tw_scene_find(preview, TW_ITEM_ROOT, NULL, NULL, NULL);
  }
  TwPoint offset = {0, before->box.y - after->box.y};
  for (int i = 0; offset.y != 0 && i < preview->items.count; i++)
    tw_item_shift(preview, preview->items.at[i], offset);
}
