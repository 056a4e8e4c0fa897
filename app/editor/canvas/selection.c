#include "app/editor/canvas/selection.h"

#include "app/editor/canvas/folding.h"
#include "canvas/gesture/tips.h"

static void add(TwBoard *board, const char *stage) {
  if (!tw_strings_contain(tw_board_get_selected(board), stage))
    g_ptr_array_add(board->selected, g_strdup(stage));
}

static void announce(TwBoard *board, const char *last) {
  tw_board_tell_selection(board, last, NULL);
  if (board->selected->len > 1)
    tw_board_learn(board, TW_LESSON_SELECT);
}

/* A stage that was selected alone is the first of several. Returns whether `item` can join it. */
static bool begin(TwBoard *board, const TwItem *item) {
  if (!tw_board_is_editable(board) || !item || !item->stage)
    return false;
  const char *alone = tw_model_get_selection(board->model).stage;
  if (board->selected->len == 0 && alone && tw_schedule_find_stage(board->schedule, alone))
    add(board, alone);
  return true;
}

void tw_board_toggle_selected(TwBoard *board, const TwItem *item) {
  GPtrArray *selected = board->selected;
  if (!begin(board, item))
    return;
  guint index;
  if (g_ptr_array_find_with_equal_func(selected, item->stage, g_str_equal, &index))
    g_ptr_array_remove_index(selected, index);
  else
    add(board, item->stage);
  announce(board, selected->len > 0 ? selected->pdata[selected->len - 1] : NULL);
}

/* Of a stage's row, or -1 if it has none. */
static int find_index(const TwScene *scene, const char *stage) {
  const TwItem *row = tw_scene_find(scene, TW_ITEM_STAGE, stage, NULL, NULL);
  return row ? row->index : -1;
}

void tw_board_select_as_far_as(TwBoard *board, const TwItem *item) {
  if (!begin(board, item))
    return;
  const TwScene *scene = tw_scene_view_get_scene(board->sheet);
  g_ptr_array_set_size(board->selected, MIN((int)board->selected->len, 1));
  int from = board->selected->len > 0 ? find_index(scene, board->selected->pdata[0]) : -1;
  int to = find_index(scene, item->stage);
  for (int i = MIN(from, to); from >= 0 && to >= 0 && i < MAX(from, to); i++)
    if (scene->items.at[i]->kind == TW_ITEM_STAGE)
      add(board, scene->items.at[i]->stage);
  add(board, item->stage);
  announce(board, item->stage);
}

void tw_board_select_all(TwBoard *board) {
  if (!tw_board_is_editable(board))
    return;
  const TwScene *scene = tw_scene_view_get_scene(board->sheet);
  const char *last = NULL;
  g_ptr_array_set_size(board->selected, 0);
  for (int i = 0; i < scene->items.count; i++)
    if (scene->items.at[i]->kind == TW_ITEM_STAGE)
      add(board, last = scene->items.at[i]->stage);
  announce(board, last);
}

void tw_board_show_selection(TwBoard *board) {
  TwSelection selection = tw_model_get_selection(board->model);
  if (board->is_selecting)
    return;
  g_ptr_array_set_size(board->selected, 0);
  tw_scene_view_repaint(board->sheet);
  tw_board_teach(board, NULL);
  if (selection.stage)
    tw_board_reveal(board, selection.stage, selection.loop);
}
