#include "canvas/scene/loop-header.h"

#include "canvas/scene/figures.h"
#include "canvas/scene/outline.h"
#include "canvas/scene/ruler.h"
#include "core/ir/attributes.h"
#include "core/ir/print.h"
#include "core/schedule/carried.h"

#include <math.h>

enum {
  GRIP_WIDTH = 22,
  FOLD_WIDTH = 20,
  RULER_HEIGHT = 14,
  MIN_SCALE_WIDTH = 130,
  MAX_SCALE_WIDTH = 280,
  MIN_RULED = 2,    /* iterations, so that there is something to take hold of */
  USUAL_RULED = 16, /* where the number is not known */
  /* Rulers start one above the other until the boxes around them take more than this. It does not
   * follow the depth, or a split would move the ruler that is being dragged along. */
  RULER_MARGIN = 71,
  CUT_WIDTH = 7,
  GAP = 10,
  MOST_CARRIED_NAMES = 2,
};

typedef struct {
  const TwLayout *layout;
  TwScene *scene;
  const TwItem *loop;
  const char *path; /* "C.io" */
  double middle;
  double left, right; /* the room that is still free */
} LoopHeader;

static TwItem *add_part(LoopHeader *header, TwItemKind kind, TwItem item, const char *name) {
  item.kind = kind;
  item.stage = header->loop->stage;
  item.loop = header->loop->loop;
  item.ruler = header->loop->ruler;
  item.step = item.step > 0 ? item.step : header->loop->step;
  item.is_folded = header->loop->is_folded;
  item.name = name;
  return tw_scene_add(header->scene, header->loop, item);
}

#define name_part(header, format) tw_arena_printf((header)->scene->arena, format, (header)->path)

static void add_grip(LoopHeader *header) {
  TwItem grip = {.box = {header->left, header->middle - 9, GRIP_WIDTH, 18},
                 .look = {.ink = header->layout->theme->muted, .radius = 4, .has_grip = true},
                 .tip = _("Drag up or down to reorder, or onto a neighbour's name to fuse")};
  if (tw_list_skew_bases(header->scene->arena, header->layout->schedule,
                         tw_loop(header->loop->stage, header->loop->loop))
          .count > 0)
    grip.tip =
        _("Drag up or down to reorder, sideways to skew, or onto a neighbour's name to fuse");
  add_part(header, TW_ITEM_GRIP, grip, name_part(header, _("grip %s")));
  header->left += GRIP_WIDTH;
}

static const char *get_path(TwScene *scene, const TwItem *item) {
  return item->stage && item->loop ? tw_arena_printf(scene->arena, "%s.%s", item->stage, item->loop)
         : item->loop              ? item->loop
                                   : item->stage;
}

TwItem tw_layout_fold(const TwLayout *layout, TwScene *scene, const TwItem *owner, double right) {
  double middle = tw_rect_center(tw_item_get_face(owner)).y;
  return (TwItem){.kind = TW_ITEM_FOLD,
                  .box = {right - FOLD_WIDTH, middle - 10, FOLD_WIDTH, 20},
                  .look = {.ink = layout->theme->muted, .radius = 4},
                  .stage = owner->stage,
                  .loop = owner->loop,
                  .step = owner->step,
                  .name = tw_arena_printf(scene->arena, _("fold %s"), get_path(scene, owner)),
                  .tip = owner->is_folded ? _("Unfold") : _("Fold"),
                  .is_folded = owner->is_folded};
}

static void add_ruler(LoopHeader *header, TwColor color) {
  const TwItem *loop = header->loop;
  header->right -= loop->ruler.scale_width;
  TwItem item = {.box = {header->right, header->middle - RULER_HEIGHT / 2.0, 0, RULER_HEIGHT},
                 .look = tw_look_bordered(header->layout->theme->surface,
                                          tw_color_mix(loop->look.stroke, color, 0.3), 1, 3),
                 .tip = _("Drag along the ruler to split; with Shift, into a number of parts")};
  item.look.ink = header->layout->theme->tail;
  TwItem *ruler = add_part(header, TW_ITEM_RULER, item, name_part(header, _("ruler %s")));
  int64_t extent = tw_ruler_get_extent(loop->ruler);
  double end = extent < 0 ? USUAL_RULED : (double)MAX(MAX(extent, loop->ruler.tile), MIN_RULED);
  ruler->box.width = round(tw_ruler_locate(ruler, end)) - ruler->box.x;
  if (loop->ruler.tile == 0 || header->layout->is_static || header->layout->is_read_only)
    return;
  double x = round(tw_ruler_locate(ruler, (double)loop->ruler.tile) - CUT_WIDTH / 2.0);
  add_part(header, TW_ITEM_CUT,
           (TwItem){.box = {x, item.box.y - 2, CUT_WIDTH, RULER_HEIGHT + 4},
                    .look = {.is_filled = true, .fill = color, .radius = 3},
                    .tip = _("Drag the cut to change the size of the tiles")},
           name_part(header, _("cut %s")));
}

static void add_mark(LoopHeader *header, TwLoopMark mark) {
  static const char *const labels[] = {[TW_LOOP_VECTOR] = N_("vectorized"),
                                       [TW_LOOP_UNROLLED] = N_("unrolled"),
                                       [TW_LOOP_PARALLEL] = N_("parallel")};
  G_STATIC_ASSERT(G_N_ELEMENTS(labels) == TW_LOOP_MARK_COUNT);
  TwItem pill = tw_layout_tag(header->layout, _(labels[mark]), header->layout->theme->good,
                              MAX(header->right - header->left - GAP, 1));
  pill.box.x = header->left;
  pill.box.y = header->middle - pill.box.height / 2;
  TwItem *added = add_part(header, TW_ITEM_MARK, pill, name_part(header, _("mark %s")));
  const TwStep *step =
      tw_find_last_step(header->layout->schedule, tw_step_for_mark(mark), header->path);
  added->step = step ? step->number : 0;
  added->tip = pill.text.text;
  header->left += pill.box.width + GAP;
}

/* Only calls in a queue can run beside the work of an earlier iteration. */
static bool has_queue(const TwProgram *program) {
  for (int i = 0; i < program->intrinsics.count; i++)
    for (int j = 0; j < program->intrinsics.at[i]->impls.count; j++)
      if (program->intrinsics.at[i]->impls.at[j].queue)
        return true;
  return false;
}

static void add_depth(LoopHeader *header, const TwStmt *stmt) {
  const TwLayout *layout = header->layout;
  TwArena *arena = header->scene->arena;
  const TwItem *loop = header->loop;
  int depth = loop->ruler.depth;
  bool is_editable = !layout->is_static && !layout->is_read_only;
  if (depth == 1 && !(is_editable && stmt->loop.mark == TW_LOOP_SERIAL &&
                      tw_loop_has_copies(layout->schedule, tw_loop(loop->stage, loop->loop)) &&
                      has_queue(tw_schedule_get_program(layout->schedule))))
    return;
  TwItem chip = tw_layout_tag(layout, tw_arena_printf(arena, _("depth %d"), depth),
                              depth > 1 ? layout->theme->accent : layout->theme->muted,
                              MAX(header->right - header->left - GAP, 1));
  chip.box.x = header->left;
  chip.box.y = header->middle - chip.box.height / 2;
  chip.look.is_filled = depth > 1;
  chip.look.stroke = tw_layout_tint(layout, chip.look.stroke, 0.55);
  chip.look.line_width = 1;
  const char *meaning =
      depth > 1 ? tw_arena_printf(arena,
                                  _("A pipeline: each copy at this loop has %d buffers, and is "
                                    "filled %d ahead of its use."),
                                  depth, depth - 1)
                : _("No pipeline: each copy at this loop is filled just before its use.");
  chip.tip = is_editable
                 ? tw_arena_printf(arena, "%s\n%s", meaning,
                                   _("Drag sideways, click, or turn the wheel to set the depth."))
                 : meaning;
  add_part(header, TW_ITEM_DEPTH, chip, name_part(header, _("depth %s")))->step =
      tw_find_pipeline_step(stmt);
  header->left += chip.box.width + GAP;
}

static void add_carried(LoopHeader *header) {
  TwArena *arena = header->scene->arena;
  const TwItem *loop = header->loop;
  TwDependences carried =
      tw_list_carried(arena, header->layout->schedule, tw_loop(loop->stage, loop->loop));
  if (carried.count == 0)
    return;
  TwStrings writers = {0}, reads = {0};
  for (int i = 0; i < carried.count; i++) {
    const char *read = tw_scene_take(header->scene, tw_expr_to_text(carried.at[i].load));
    if (!tw_strings_contain(writers, carried.at[i].writer))
      tw_append(arena, &writers, carried.at[i].writer);
    if (!tw_strings_contain(reads, read))
      tw_append(arena, &reads, read);
  }
  g_autofree char *stages = tw_join_names(writers, MOST_CARRIED_NAMES);
  g_autofree char *loads = tw_join_names(reads, 2 * MOST_CARRIED_NAMES);
  TwItem tag =
      tw_layout_tag(header->layout, tw_arena_printf(arena, _("carries %s"), stages),
                    header->layout->theme->accent, MAX(header->right - header->left - GAP, 1));
  tag.box.x = header->left;
  tag.box.y = header->middle - tag.box.height / 2;
  tag.tip = tw_arena_printf(
      arena, _("Its iterations run in order, since each may read what an earlier one wrote: %s."),
      loads);
  add_part(header, TW_ITEM_TAG, tag, name_part(header, _("carried by %s")));
  header->left += tag.box.width + GAP;
}

/* Of a long name, the loop's own part matters more than the stage's. */
static void add_name(LoopHeader *header, double limit) {
  const TwItem *loop = header->loop;
  TwText path = {.text = header->path, .font = TW_FONT_NAME};
  if (tw_text_measure(header->layout->typesetter, path).width > limit)
    path = (TwText){loop->loop, TW_FONT_NAME, limit, false};
  TwItem name =
      tw_layout_label(header->layout, path, loop->look.ink, header->left + 2, header->middle);
  header->left += add_part(header, TW_ITEM_NAME, name, name_part(header, _("name %s")))->box.width;
  header->left += GAP + 2;
}

/* The start of its last clause, or NULL. A comma in a formula starts none. */
static char *find_last_clause(char *text) {
  char *comma = NULL;
  for (int depth = 0, i = 0; text[i]; i++) {
    depth += (text[i] == '(' || text[i] == '[') - (text[i] == ')' || text[i] == ']');
    comma = depth == 0 && g_str_has_prefix(text + i, ", ") ? text + i : comma;
  }
  return g_strrstr(text, " · ") ? g_strrstr(text, " · ") : comma;
}

/* Leaves out clauses from the end rather than cut one short. */
static void add_figures(LoopHeader *header) {
  const TwLayout *layout = header->layout;
  char *text = tw_arena_adopt(header->scene->arena, g_strdup(header->loop->tip), g_free);
  TwText figures = {.text = text, .font = TW_FONT_SMALL};
  double room = header->right - header->left - GAP;
  while (tw_text_measure(layout->typesetter, figures).width > room) {
    char *end = find_last_clause(text);
    if (!end)
      break;
    *end = '\0';
  }
  figures.limit = room;
  TwItem label =
      tw_layout_label(layout, figures, layout->theme->muted, header->left, header->middle);
  if (room > 2 * GAP)
    header->left += tw_scene_add(header->scene, header->loop, label)->box.width + GAP;
}

TwRect tw_layout_loop_header(const TwLayout *layout, TwScene *scene, TwItem *loop,
                             const TwStmt *stmt, TwRect nest) {
  TwRect face = tw_item_get_face(loop);
  LoopHeader header = {.layout = layout,
                       .scene = scene,
                       .loop = loop,
                       .path = get_path(scene, loop),
                       .middle = face.y + face.height / 2,
                       .left = face.x + 2,
                       .right = face.x + face.width - 3};
  loop->ruler.scale_width = round(CLAMP(nest.width * 0.35, MIN_SCALE_WIDTH, MAX_SCALE_WIDTH));
  tw_scene_name(scene, loop, name_part(&header, _("loop %s")));
  loop->tip = tw_scene_take(scene, tw_describe_loop(stmt, loop->ruler));

  if (layout->is_static || layout->is_read_only)
    header.left += 8;
  else
    add_grip(&header);
  add_name(&header, (face.width - loop->ruler.scale_width) / 2.2);
  if (!layout->is_static)
    header.right =
        tw_scene_add(scene, loop, tw_layout_fold(layout, scene, loop, header.right))->box.x;
  header.right = MIN(header.right, nest.x + nest.width - RULER_MARGIN);
  add_ruler(&header, loop->look.ink);
  if (stmt->loop.mark != TW_LOOP_SERIAL)
    add_mark(&header, stmt->loop.mark);
  add_depth(&header, stmt);
  add_carried(&header);
  add_figures(&header);
  return (TwRect){header.left, face.y, header.right - header.left - GAP / 2.0, face.height};
}

TwItem *tw_layout_loop_tag(const TwLayout *layout, TwScene *scene, const TwItem *parent,
                           TwItem loop, TwRect *spare) {
  const char *path = get_path(scene, &loop);
  bool is_at_home = parent && g_strcmp0(parent->stage, loop.stage) == 0;
  const char *text = tw_arena_printf(scene->arena, _("%s once"), is_at_home ? loop.loop : path);
  TwItem tag = tw_layout_tag(layout, text, loop.look.ink, 0);
  if (tag.box.width > spare->width)
    return NULL;
  loop.box = (TwRect){spare->x, round(tw_rect_center(*spare).y - tag.box.height / 2), tag.box.width,
                      tag.box.height};
  loop.look = (TwLook){.ink = loop.look.ink,
                       .stroke = tw_layout_tint(layout, loop.look.ink, 0.5),
                       .line_width = 1,
                       .radius = 5,
                       .padding = tag.look.padding};
  loop.text = tag.text;
  loop.face_height = 0;
  loop.is_rowless = loop.is_folded = true;
  loop.name = tw_arena_printf(scene->arena, _("loop %s"), path);
  loop.tip = tw_arena_printf(scene->arena, _("%s runs once. Unfold it to see its ruler."), path);
  spare->x += tag.box.width + GAP / 2.0;
  spare->width -= tag.box.width + GAP / 2.0;
  return tw_scene_add(scene, parent, loop);
}
