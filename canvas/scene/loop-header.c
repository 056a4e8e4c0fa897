#include "canvas/scene/loop-header.h"

#include "canvas/scene/figures.h"

#include <math.h>

enum {
  GRIP_WIDTH = 22,
  FOLD_WIDTH = 20,
  RULER_HEIGHT = 12,
  MIN_RULER_WIDTH = 120,
  MAX_RULER_WIDTH = 228,
  MAX_CELLS = 16,
  CUT_WIDTH = 7,
  GAP = 10,
};

typedef struct {
  const TwLayout *layout;
  TwScene *scene;
  const TwItem *loop;
  const char *path; /* "C.io" */
  double middle;
  double left, right; /* the room that is still free */
} LoopHeader;

int tw_ruler_count_cells(TwRuler ruler) {
  return (int)CLAMP(ruler.trips, 1, MAX_CELLS);
}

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
  add_part(header, TW_ITEM_GRIP, grip, name_part(header, _("grip %s")));
  header->left += GRIP_WIDTH;
}

static void add_fold(LoopHeader *header) {
  header->right -= FOLD_WIDTH;
  TwItem fold = {.box = {header->right, header->middle - 10, FOLD_WIDTH, 20},
                 .look = {.ink = header->layout->theme->muted, .radius = 4},
                 .tip = header->loop->is_folded ? _("Unfold") : _("Fold")};
  add_part(header, TW_ITEM_FOLD, fold, name_part(header, _("fold %s")));
}

static void add_ruler(LoopHeader *header, TwColor color, double nest_width) {
  const TwItem *loop = header->loop;
  double width = round(CLAMP(nest_width * 0.3, MIN_RULER_WIDTH, MAX_RULER_WIDTH));
  header->right -= width + 4;
  TwRect box = {header->right, header->middle - RULER_HEIGHT / 2.0, width, RULER_HEIGHT};
  TwColor border = tw_layout_tint(header->layout, color, 0.7);
  TwItem ruler = {.box = box,
                  .look = tw_look_bordered(header->layout->theme->surface, border, 1, 3),
                  .tip = _("Drag along the ruler to split; with Shift, into a number of parts")};
  ruler.look.ink = header->layout->theme->tail;
  add_part(header, TW_ITEM_RULER, ruler, name_part(header, _("ruler %s")));
  if (loop->ruler.tile == 0 || header->layout->is_static || header->layout->is_read_only)
    return;
  double x = round(box.x + width / tw_ruler_count_cells(loop->ruler) - CUT_WIDTH / 2.0);
  add_part(header, TW_ITEM_CUT,
           (TwItem){.box = {x, box.y - 3, CUT_WIDTH, RULER_HEIGHT + 6},
                    .look = {.is_filled = true, .fill = color, .radius = 3},
                    .tip = _("Drag the cut to change the size of the tiles")},
           name_part(header, _("cut %s")));
}

static void add_mark(LoopHeader *header, TwLoopMark mark, TwColor color) {
  static const char *const labels[] = {[TW_LOOP_VECTOR] = N_("vectorized"),
                                       [TW_LOOP_UNROLLED] = N_("unrolled"),
                                       [TW_LOOP_PARALLEL] = N_("parallel")};
  G_STATIC_ASSERT(G_N_ELEMENTS(labels) == TW_LOOP_MARK_COUNT);
  TwItem pill = tw_layout_pill(header->layout, _(labels[mark]), TW_FONT_LABEL, color,
                               header->right - header->left - GAP);
  tw_layout_soften(header->layout, &pill);
  pill.box = (TwRect){header->left, header->middle - 9, pill.box.width, 18};
  TwItem *added = add_part(header, TW_ITEM_MARK, pill, name_part(header, _("mark %s")));
  const TwStep *step =
      tw_find_last_step(header->layout->schedule, tw_step_for_mark(mark), header->path);
  added->step = step ? step->number : 0;
  added->tip = pill.text.text;
  header->left += pill.box.width + GAP;
}

void tw_layout_loop_header(const TwLayout *layout, TwScene *scene, TwItem *loop, const TwStmt *stmt,
                           double nest_width) {
  TwColor color = loop->look.ink;
  LoopHeader header = {.layout = layout,
                       .scene = scene,
                       .loop = loop,
                       .path = loop->stage
                                   ? tw_arena_printf(scene->arena, "%s.%s", loop->stage, loop->loop)
                                   : loop->loop,
                       .middle = loop->box.y + TW_HEADER_HEIGHT / 2.0,
                       .left = loop->box.x + 4,
                       .right = loop->box.x + loop->box.width - 5};
  tw_scene_name(scene, loop, name_part(&header, _("loop %s")));
  loop->tip = tw_scene_take(scene, tw_describe_loop(stmt, loop->ruler));

  if (layout->is_static || layout->is_read_only)
    header.left += 8;
  else
    add_grip(&header);
  TwText path = {header.path, TW_FONT_NAME, loop->box.width / 3, false};
  TwItem name = tw_layout_label(layout, path, color, header.left + 4, header.middle);
  header.left += add_part(&header, TW_ITEM_NAME, name, name_part(&header, _("name %s")))->box.width;
  header.left += GAP + 4;

  if (!layout->is_static)
    add_fold(&header);
  add_ruler(&header, color, nest_width);
  if (stmt->loop.mark != TW_LOOP_SERIAL)
    add_mark(&header, stmt->loop.mark, color);
  double room = header.right - header.left - GAP;
  if (room > 2 * GAP)
    tw_scene_add(scene, loop,
                 tw_layout_label(layout, (TwText){loop->tip, TW_FONT_SMALL, room, false},
                                 layout->theme->muted, header.left, header.middle));
}
