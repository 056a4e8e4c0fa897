#include "app/editor/canvas/folding.h"

#include "canvas/gesture/tips.h"
#include "canvas/scene/palette.h"
#include "canvas/scene/sheet.h"

/* Fit folds stages rather than go below the first zoom, and scrolls rather than below the second.
 */
static const double COMFORTABLE_ZOOM = 0.9, READABLE_ZOOM = 0.75;

void tw_board_toggle_fold(TwBoard *board, const TwItem *item) {
  if (item->stage && !item->loop)
    tw_board_learn(board, TW_LESSON_OPEN);
  tw_folds_set(board->folded, item->stage, item->loop, !item->is_folded);
  tw_scene_view_refresh(board->sheet);
}

bool tw_board_has_folded_stage(const TwBoard *board) {
  const TwScene *scene = tw_scene_view_get_scene(board->sheet);
  return scene && tw_count_stage_rows(scene, true) > 0;
}

/* `spared` may be NULL. */
static void fold_stages_but(TwBoard *board, bool is_folded, const char *spared) {
  TwStageInfos stages = tw_schedule_get_stages(board->schedule);
  for (int i = 0; i < stages.count; i++)
    if (g_strcmp0(stages.at[i].name, spared) != 0)
      tw_folds_set(board->folded, stages.at[i].name, NULL, is_folded);
  tw_scene_view_refresh(board->sheet);
}

void tw_board_fold_stages(TwBoard *board, bool is_folded) {
  if (board->schedule)
    fold_stages_but(board, is_folded, NULL);
}

void tw_board_fit(TwBoard *board) {
  TwViewport *viewport = TW_VIEWPORT(board->sheet);
  const TwScene *scene = tw_scene_view_get_scene(board->sheet);
  if (!scene)
    return;
  bool has_several = tw_count_stage_rows(scene, false) > 1;
  const char *selected = board->model ? tw_model_get_selection(board->model).stage : NULL;
  if (has_several && tw_viewport_find_fitting_zoom(viewport) < COMFORTABLE_ZOOM)
    fold_stages_but(board, true, selected);
  if (has_several && selected && tw_viewport_find_fitting_zoom(viewport) < COMFORTABLE_ZOOM)
    fold_stages_but(board, true, NULL);
  if (tw_viewport_find_fitting_zoom(viewport) < READABLE_ZOOM) {
    tw_folds_set(board->folded, NULL, NULL, true);
    tw_scene_view_refresh(board->sheet);
  }
  tw_viewport_set_zoom(viewport, CLAMP(tw_viewport_find_fitting_zoom(viewport), READABLE_ZOOM, 1),
                       NULL);
}

bool tw_board_open_for_drag(TwBoard *board, bool is_resting) {
  const TwDrag *drag = board->drag;
  const TwItem *row = tw_drag_find_folded(drag);
  /* A drop on one of several selected stages is for them all, which one on its loops is not. */
  if (!row || (is_resting && drag->hovered && tw_strings_contain(drag->list.selected, row->stage)))
    return false;
  tw_folds_set(board->folded, row->stage, NULL, false);
  TwLayout layout = tw_board_make_layout(board);
  g_autoptr(TwScene) scene = tw_layout_sheet(&layout, tw_board_get_sheet_width(board));
  TwMoveList list = tw_board_begin_moves(board);
  list.scene = scene;
  g_autoptr(TwDrag) trial = tw_drag_resume(drag, list);
  if (trial)
    tw_drag_move(trial, drag->pointer);
  bool opens =
      trial && tw_drag_has_target_inside(trial, row->stage) &&
      (!is_resting || !drag->hovered || tw_drop_targets_agree(drag->hovered, trial->hovered));
  tw_folds_set(board->folded, row->stage, NULL, !opens);
  if (opens)
    g_ptr_array_add(board->opened, g_strdup(row->stage));
  return opens;
}

static bool is_inside_stage(const TwItem *item, const char *stage) {
  while (item && (item = tw_item_enclosing(item->parent, TW_ITEM_STAGE)))
    if (g_str_equal(item->stage, stage))
      return true;
  return false;
}

void tw_board_close_after_drag(TwBoard *board, const TwItem *target) {
  for (guint i = 0; i < board->opened->len; i++) {
    const char *stage = board->opened->pdata[i];
    tw_folds_set(board->folded, stage, NULL, !is_inside_stage(target, stage));
    board->is_stale = true;
  }
  g_ptr_array_set_size(board->opened, 0);
}

/* A part is sought by its accessible name, or else by its stage and loop. */
typedef struct {
  const char *name, *stage, *loop;
} Sought;

static const TwItem *find_sought(const TwScene *scene, Sought sought) {
  if (sought.name)
    return tw_scene_find_named(scene, sought.name);
  if (sought.loop)
    return tw_scene_find(scene, TW_ITEM_LOOP, sought.stage, sought.loop, NULL);
  const TwItem *row = tw_scene_find(scene, TW_ITEM_STAGE, sought.stage, NULL, NULL);
  return row ? row : tw_scene_find(scene, TW_ITEM_STATEMENT, sought.stage, NULL, NULL);
}

/* What hides a part is what lies around it on a sheet with nothing folded. */
static void open_around(TwBoard *board, Sought sought) {
  TwLayout layout = tw_board_make_layout(board);
  layout.folded = NULL;
  layout.opens_all = true;
  g_autoptr(TwScene) open = tw_layout_sheet(&layout, tw_board_get_sheet_width(board));
  const TwItem *item = find_sought(open, sought);
  if (!item)
    return;
  if (item->kind == TW_ITEM_NODE)
    tw_folds_set(board->folded, NULL, NULL, false);
  for (item = item->kind == TW_ITEM_LOOP ? item : item->parent; item; item = item->parent)
    if (item->kind == TW_ITEM_STAGE || (item->kind == TW_ITEM_LOOP && !item->is_rowless))
      tw_folds_set(board->folded, item->stage, item->loop, false);
  tw_scene_view_refresh(board->sheet);
}

static bool reveal(TwBoard *board, Sought sought) {
  if (!tw_scene_view_get_scene(board->sheet))
    return false;
  if (!find_sought(tw_scene_view_get_scene(board->sheet), sought) && !board->drag)
    open_around(board, sought);
  const TwItem *item = find_sought(tw_scene_view_get_scene(board->sheet), sought);
  if (item) /* a stage with as much of its inside as fits */
    tw_viewport_reveal(TW_VIEWPORT(board->sheet),
                       item->kind == TW_ITEM_STAGE ? item->box : tw_item_get_face(item));
  return item != NULL;
}

void tw_board_reveal(TwBoard *board, const char *stage, const char *loop) {
  const TwStageInfo *info = board->schedule ? tw_schedule_find_stage(board->schedule, stage) : NULL;
  if (info && !info->is_inlined)
    reveal(board, (Sought){.stage = stage, .loop = loop});
}

bool tw_board_reveal_named(TwBoard *board, const char *name) {
  const TwScene *palette = tw_scene_view_get_scene(board->palette);
  if ((palette && tw_scene_find_named(palette, name)) || reveal(board, (Sought){.name = name}))
    return true;
  if (!palette || board->is_palette_open)
    return false;
  TwLayout layout = tw_board_make_layout(board);
  g_autoptr(TwScene) all = tw_layout_palette(&layout, palette->size.width, true);
  if (!tw_scene_find_named(all, name))
    return false;
  tw_board_toggle_palette(board);
  return true;
}
