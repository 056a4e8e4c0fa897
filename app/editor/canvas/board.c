#include "app/editor/canvas/board.h"

#include "app/editor/intrinsics/offers-popover.h"
#include "app/editor/widgets/widgets.h"
#include "canvas/gesture/tips.h"
#include "canvas/scene/palette.h"
#include "canvas/scene/sheet.h"

enum { MAX_SHEET_WIDTH = 1100 }; /* wider rows only put a ruler far from its name */

static const TwFunc *get_override(const TwBoard *board) {
  return board->model ? tw_model_get_override(board->model) : NULL;
}

void tw_board_catch_up(TwBoard *board) {
  if (board->model && tw_model_is_pending(board->model))
    tw_model_catch_up(board->model);
}

bool tw_board_is_editable(const TwBoard *board) {
  return board->model && !get_override(board) && tw_scene_view_get_scene(board->sheet);
}

static TwLayout make_layout(const TwBoard *board, const TwSchedule *schedule,
                            const TwInsight *insight) {
  return (TwLayout){.theme = tw_theme_get(tw_style_is_dark()),
                    .typesetter = board->typesetter,
                    .placer = board->placer,
                    .schedule = schedule,
                    .func = tw_schedule_get_nest(schedule),
                    .insight = insight,
                    .machine = &board->machine,
                    .is_explicit = board->is_explicit,
                    .is_read_only = !board->model,
                    .settled_steps = tw_schedule_count_steps(board->schedule),
                    .folded = board->folded};
}

static TwScene *lay_out_sheet(void *owner, double width) {
  TwBoard *board = owner;
  if (!board->schedule)
    return NULL;
  TwLayout layout = make_layout(board, board->schedule, board->insight);
  layout.shares = board->shares;
  if (get_override(board)) {
    layout.func = get_override(board);
    layout.title = tw_model_get_override_title(board->model);
    layout.hide_graph = layout.is_read_only = true;
  }
  return tw_layout_sheet(&layout, MIN(width, MAX_SHEET_WIDTH));
}

static TwScene *lay_out_palette(void *owner, double width) {
  TwBoard *board = owner;
  if (!board->schedule || !board->model || get_override(board))
    return NULL;
  TwLayout layout = make_layout(board, board->schedule, board->insight);
  return tw_layout_palette(&layout, width, board->is_palette_open);
}

static void decorate_sheet(void *owner, const TwBrush *brush, const TwScene *shown) {
  TwBoard *board = owner;
  if (board->drag) {
    tw_paint_targets(brush, board->drag, tw_model_get_preview(board->model) != NULL);
  } else if (board->model) {
    TwSelection selection = tw_model_get_selection(board->model);
    tw_paint_selection(brush, shown, selection.stage, selection.loop);
  }
}

void tw_board_init(TwBoard *board, GtkWidget *widget, GtkLabel *tip) {
  *board = (TwBoard){.widget = widget,
                     .tip = tip,
                     .typesetter = tw_typesetter_new(),
                     .placer = tw_placer_new(),
                     .folded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                     .shares = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                     .learned = g_new0(char *, 1)};
  board->sheet = tw_scene_view_new(
      (TwSceneSource){lay_out_sheet, decorate_sheet, board, board->typesetter, false}, _("Canvas"));
  board->palette = tw_scene_view_new(
      (TwSceneSource){lay_out_palette, NULL, board, board->typesetter, true}, _("Palette"));
}

void tw_board_clear(TwBoard *board) {
  g_clear_object(&board->model);
  g_clear_pointer(&board->schedule, tw_schedule_unref);
  g_clear_pointer(&board->insight, tw_insight_unref);
  tw_typesetter_free(board->typesetter);
  tw_placer_free(board->placer);
  g_hash_table_unref(board->folded);
  g_hash_table_unref(board->shares);
  g_strfreev(board->learned);
}

void tw_board_show(TwBoard *board, const TwSchedule *schedule, TwBindings sizes,
                   TwMachine machine) {
  g_autoptr(TwSchedule) old = board->schedule;
  g_clear_pointer(&board->insight, tw_insight_unref);
  g_hash_table_remove_all(board->shares);
  board->schedule = schedule ? tw_schedule_ref(schedule) : NULL;
  board->insight = schedule ? tw_insight_new(tw_schedule_get_nest(schedule), sizes) : NULL;
  board->machine = machine;
  tw_scene_view_refresh(board->sheet);
  if (!old || !schedule || tw_schedule_get_program(old) != tw_schedule_get_program(schedule))
    tw_scene_view_refresh(board->palette);
}

void tw_board_show_preview(TwBoard *board) {
  const TwSchedule *preview = tw_model_get_preview(board->model);
  TwScene *scene = NULL;
  if (preview && tw_board_is_editable(board)) {
    g_autoptr(TwInsight) insight =
        tw_insight_new(tw_schedule_get_nest(preview), tw_model_get_sizes(board->model));
    TwLayout layout = make_layout(board, preview, insight);
    int width = gtk_widget_get_width(GTK_WIDGET(board->sheet));
    scene = tw_layout_sheet(&layout, MIN(width, MAX_SHEET_WIDTH));
    if (board->drag && board->drag->hovered)
      tw_drag_anchor_preview(board->drag, scene);
  }
  tw_scene_view_set_preview(board->sheet, scene);
}

void tw_board_show_selection(TwBoard *board) {
  TwSelection selection = tw_model_get_selection(board->model);
  const TwScene *scene = tw_scene_view_get_scene(board->sheet);
  tw_scene_view_repaint(board->sheet);
  if (board->is_selecting || !selection.stage || !scene)
    return;
  const TwItem *item = tw_scene_find(scene, selection.loop ? TW_ITEM_LOOP : TW_ITEM_STATEMENT,
                                     selection.stage, selection.loop, NULL);
  if (item)
    tw_viewport_reveal(TW_VIEWPORT(board->sheet), tw_item_get_face(item));
}

TwMoveList tw_board_begin_moves(const TwBoard *board) {
  return (TwMoveList){.schedule = board->schedule,
                      .scene = tw_scene_view_get_scene(board->sheet),
                      .sizes = board->insight ? board->insight->sizes : (TwBindings){0},
                      .machine = board->machine};
}

static void change_steps(TwBoard *board, TwEdit edit) {
  g_autoptr(TwTryout) tryout = tw_edit_try(board->schedule, edit, true);
  if (tryout->refusal) {
    g_signal_emit_by_name(board->model, "refused", tryout->refusal);
    return;
  }
  TwDocument *document = tw_document_ref(tw_model_get_document(board->model));
  for (int i = edit.changes.count - 1; i >= 0; i--) {
    g_autoptr(TwDocument) before = document;
    int index = tw_replay_find_step(tw_model_get_replay(board->model), edit.changes.at[i].step);
    document = tw_document_splice_steps(before, index, 1, edit.changes.at[i].line);
  }
  tw_model_edit(board->model, document, _("Change step"));
}

void tw_board_commit(TwBoard *board, TwEdit edit) {
  g_autoptr(TwTryout) tryout = edit.wish ? tw_edit_try(board->schedule, edit, true) : NULL;
  edit = tryout ? tryout->edit : edit;
  if (tryout && tryout->refusal) {
    g_signal_emit_by_name(board->model, "refused", tryout->refusal);
  } else if (edit.changes.count == 0) {
    tw_model_add_entry(board->model, edit.title, edit.lines, NULL);
  } else if (edit.changes.count > 1) {
    change_steps(board, edit);
  } else {
    TwStepChange change = edit.changes.at[0];
    g_autofree char *old = tw_step_format(tw_schedule_get_step(board->schedule, change.step - 1));
    if (!g_str_equal(old, change.line))
      tw_model_replace_step(board->model, change.step, change.line, NULL);
  }
}

GdkRectangle tw_board_locate(const TwBoard *board, const TwItem *item) {
  GtkWidget *sheet = GTK_WIDGET(board->sheet);
  TwRect box = tw_viewport_place(TW_VIEWPORT(sheet), tw_item_get_face(item));
  double x, y;
  gtk_widget_translate_coordinates(sheet, board->widget,
                                   CLAMP(box.x, 0, gtk_widget_get_width(sheet)),
                                   CLAMP(box.y, 0, gtk_widget_get_height(sheet)), &x, &y);
  return (GdkRectangle){x, y, MAX(MIN(box.width, gtk_widget_get_width(sheet) - x), 1),
                        MAX(box.height, 1)};
}

void tw_board_offer(TwBoard *board, const TwItem *item, const char *intrinsic) {
  GdkRectangle at = tw_board_locate(board, item);
  tw_board_select(board, item);
  tw_show_offers(board->widget, &at, board->model, item->stage, item->loop, intrinsic);
}

void tw_board_select(TwBoard *board, const TwItem *item) {
  if (!board->model)
    return;
  bool is_tensor = item && (item->kind == TW_ITEM_READ || item->kind == TW_ITEM_NODE ||
                            item->kind == TW_ITEM_BUFFER);
  board->is_selecting = true;
  tw_model_select(board->model,
                  is_tensor ? item->tensor
                  : item    ? item->stage
                            : NULL,
                  item ? item->loop : NULL);
  board->is_selecting = false;
}

void tw_board_toggle_fold(TwBoard *board, const TwItem *item) {
  tw_folds_set(board->folded, item->stage, item->loop, !item->is_folded);
  tw_scene_view_refresh(board->sheet);
}

void tw_board_toggle_palette(TwBoard *board) {
  board->is_palette_open = !board->is_palette_open;
  tw_scene_view_refresh(board->palette);
}

bool tw_board_reveal_named(TwBoard *board, const char *name) {
  const TwScene *sheet = tw_scene_view_get_scene(board->sheet);
  const TwScene *palette = tw_scene_view_get_scene(board->palette);
  const TwItem *item = sheet ? tw_scene_find_named(sheet, name) : NULL;
  if (item)
    tw_viewport_reveal(TW_VIEWPORT(board->sheet), tw_item_get_face(item));
  if (item || !palette || tw_scene_find_named(palette, name))
    return item || palette;
  TwLayout layout = make_layout(board, board->schedule, board->insight);
  g_autoptr(TwScene) all = tw_layout_palette(&layout, MAX_SHEET_WIDTH, true);
  if (!tw_scene_find_named(all, name))
    return false;
  tw_board_toggle_palette(board);
  return true;
}

void tw_board_teach(TwBoard *board, const TwItem *hovered) {
  TwGesture gesture = tw_board_is_editable(board)
                          ? tw_choose_tip(tw_scene_view_get_scene(board->sheet), hovered,
                                          (const char *const *)board->learned)
                          : TW_GESTURE_NONE;
  const char *text = gesture == TW_GESTURE_NONE ? "" : tw_gesture_get_tip(gesture);
  if (!g_str_equal(text, gtk_label_get_text(board->tip)))
    gtk_label_set_text(board->tip, text);
}

void tw_board_learn(TwBoard *board, TwGesture gesture) {
  if (g_strv_contains((const char *const *)board->learned, tw_gesture_get_id(gesture)))
    return;
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_strv_builder_addv(builder, (const char **)board->learned);
  g_strv_builder_add(builder, tw_gesture_get_id(gesture));
  g_auto(GStrv) learned = g_strv_builder_end(builder);
  g_object_set(board->widget, "learned", learned, NULL);
}
