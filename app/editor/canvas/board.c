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

TwLayout tw_board_make_layout(const TwBoard *board) {
  const TwFunc *override = get_override(board);
  return (TwLayout){.theme = tw_theme_get(tw_style_is_dark()),
                    .typesetter = board->typesetter,
                    .placer = board->placer,
                    .schedule = board->schedule,
                    .func = override ? override : tw_schedule_get_nest(board->schedule),
                    .insight = board->insight,
                    .machine = &board->machine,
                    .target = board->model ? &board->target : NULL,
                    .hide_graph = override != NULL,
                    .is_explicit = board->is_explicit,
                    .is_read_only = !board->model || override,
                    .settled_steps = tw_schedule_count_steps(board->schedule),
                    .height = board->height,
                    .folded = board->folded,
                    .shares = board->shares};
}

double tw_board_get_sheet_width(const TwBoard *board) {
  return MIN(gtk_widget_get_width(GTK_WIDGET(board->sheet)), MAX_SHEET_WIDTH);
}

static TwScene *lay_out_sheet(void *owner, double width) {
  TwBoard *board = owner;
  board->is_stale = false;
  board->height = gtk_widget_get_height(GTK_WIDGET(board->sheet));
  if (!board->schedule)
    return NULL;
  TwLayout layout = tw_board_make_layout(board);
  return tw_layout_sheet(&layout, MIN(width, MAX_SHEET_WIDTH));
}

static TwScene *lay_out_palette(void *owner, double width) {
  TwBoard *board = owner;
  if (!board->schedule || !board->model || get_override(board))
    return NULL;
  TwLayout layout = tw_board_make_layout(board);
  return tw_layout_palette(&layout, width, board->is_palette_open);
}

static void decorate_sheet(void *owner, const TwBrush *brush, const TwScene *shown) {
  TwBoard *board = owner;
  TwStrings together = tw_board_get_selected(board);
  if (together.count > 1)
    tw_paint_selected_stages(brush, shown, together);
  if (board->drag) {
    tw_paint_targets(brush, board->drag, tw_scene_view_has_preview(board->sheet) ? shown : NULL);
  } else if (board->model && together.count <= 1) {
    TwSelection selection = tw_model_get_selection(board->model);
    tw_paint_selection(brush, shown, selection.stage, selection.loop);
  }
}

static void show_gathers(void *owner) {
  TwBoard *board = owner;
  tw_gather_finder_inform(board->gathers, board->insight, board->schedule, board->machine, NULL);
  board->is_stale = true;
  tw_board_update_soon(board);
}

static void show_preview_gathers(void *board) {
  tw_board_show_preview(board);
}

void tw_board_init(TwBoard *board, GtkWidget *widget, GtkLabel *tip) {
  *board = (TwBoard){.widget = widget,
                     .tip = tip,
                     .typesetter = tw_typesetter_new(),
                     .placer = tw_placer_new(),
                     .gathers = tw_gather_finder_new(show_gathers, board),
                     .preview_gathers = tw_gather_finder_new(show_preview_gathers, board),
                     .folded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                     .shares = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                     .opened = g_ptr_array_new_with_free_func(g_free),
                     .selected = g_ptr_array_new_with_free_func(g_free),
                     .learned = g_new0(char *, 1)};
  board->sheet = tw_scene_view_new(
      (TwSceneSource){lay_out_sheet, decorate_sheet, board, board->typesetter, false}, _("Canvas"));
  board->palette = tw_scene_view_new(
      (TwSceneSource){lay_out_palette, NULL, board, board->typesetter, true}, _("Palette"));
}

void tw_board_clear(TwBoard *board) {
  g_clear_object(&board->model);
  g_clear_object(&board->jobs);
  g_ptr_array_unref(board->opened);
  g_ptr_array_unref(board->selected);
  g_clear_pointer(&board->schedule, tw_schedule_unref);
  g_clear_pointer(&board->insight, tw_insight_unref);
  tw_gather_finder_free(board->gathers);
  tw_gather_finder_free(board->preview_gathers);
  tw_typesetter_free(board->typesetter);
  tw_placer_free(board->placer);
  g_hash_table_unref(board->folded);
  g_hash_table_unref(board->shares);
  g_strfreev(board->learned);
}

static void forget_lost_stages(TwBoard *board) {
  for (guint i = board->selected->len; i > 0; i--) {
    const char *name = board->selected->pdata[i - 1];
    const TwStageInfo *stage =
        board->schedule ? tw_schedule_find_stage(board->schedule, name) : NULL;
    if (!stage || stage->is_inlined)
      g_ptr_array_remove_index(board->selected, i - 1);
  }
}

void tw_board_show(TwBoard *board, const TwSchedule *schedule, TwBindings sizes,
                   TwMachine machine) {
  g_autoptr(TwSchedule) old = board->schedule;
  g_autoptr(TwInsight) old_insight = board->insight;
  board->schedule = schedule ? tw_schedule_ref(schedule) : NULL;
  board->insight = schedule ? tw_insight_new(tw_schedule_get_nest(schedule), sizes) : NULL;
  board->machine = machine;
  if (schedule && board->model)
    board->target = tw_host_find_target(
        tw_model_get_host(board->model),
        tw_arena_strdup(board->insight->arena, tw_model_get_target(board->model)));
  if (schedule && board->model)
    tw_gather_finder_inform(board->gathers, board->insight, schedule, machine, old_insight);
  else
    tw_gather_finder_forget(board->gathers);
  forget_lost_stages(board);
  if (board->model && tw_model_is_typing(board->model))
    tw_scene_view_refresh_quietly(board->sheet);
  else
    tw_scene_view_refresh(board->sheet);
  if (!old || !schedule || tw_schedule_get_program(old) != tw_schedule_get_program(schedule))
    tw_scene_view_refresh(board->palette);
}

void tw_board_show_preview(TwBoard *board) {
  const TwSchedule *preview = tw_model_get_preview(board->model);
  TwScene *scene = NULL;
  if (preview && tw_board_is_editable(board) && !board->hides_preview) {
    g_autoptr(TwInsight) insight =
        tw_insight_new(tw_schedule_get_nest(preview), tw_model_get_sizes(board->model));
    tw_gather_finder_inform(board->preview_gathers, insight, preview, board->machine,
                            board->insight);
    TwLayout layout = tw_board_make_layout(board);
    layout.schedule = preview;
    layout.func = tw_schedule_get_nest(preview);
    layout.insight = insight;
    scene = tw_layout_sheet(&layout, tw_board_get_sheet_width(board));
    if (board->drag && board->drag->hovered)
      tw_drag_anchor_preview(board->drag, scene);
  } else {
    tw_gather_finder_forget(board->preview_gathers);
  }
  tw_scene_view_set_preview(board->sheet, scene);
}

static void update(void *data) {
  TwBoard *board = data;
  board->update = 0;
  if (!board->schedule || board->drag || (board->model && tw_model_is_pending(board->model)))
    return;
  TwLayout layout = tw_board_make_layout(board);
  bool is_resized = board->height != gtk_widget_get_height(GTK_WIDGET(board->sheet));
  if (board->is_stale || (is_resized && tw_layout_is_large(&layout)))
    tw_scene_view_refresh(board->sheet);
}

void tw_board_update_soon(TwBoard *board) {
  if (!board->update)
    board->update = g_timeout_add_once(0, update, board);
}

TwMoveList tw_board_begin_moves(const TwBoard *board) {
  return (TwMoveList){.schedule = board->schedule,
                      .scene = tw_scene_view_get_scene(board->sheet),
                      .sizes = board->insight ? board->insight->sizes : (TwBindings){0},
                      .machine = board->machine,
                      .selected =
                          board->selected->len > 1 ? tw_board_get_selected(board) : (TwStrings){0}};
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

TwStrings tw_board_get_selected(const TwBoard *board) {
  return (TwStrings){.at = (const char **)board->selected->pdata,
                     .count = (int)board->selected->len};
}

void tw_board_tell_selection(TwBoard *board, const char *stage, const char *loop) {
  board->is_selecting = true;
  tw_model_select(board->model, stage, loop);
  board->is_selecting = false;
  tw_scene_view_repaint(board->sheet);
  tw_board_teach(board, NULL);
}

void tw_board_select(TwBoard *board, const TwItem *item) {
  if (!board->model)
    return;
  bool is_tensor = item && (item->kind == TW_ITEM_READ || item->kind == TW_ITEM_NODE ||
                            item->kind == TW_ITEM_BUFFER);
  g_ptr_array_set_size(board->selected, 0);
  tw_board_tell_selection(board,
                          is_tensor ? item->tensor
                          : item    ? item->stage
                                    : NULL,
                          item ? item->loop : NULL);
}

void tw_board_toggle_palette(TwBoard *board) {
  board->is_palette_open = !board->is_palette_open;
  tw_scene_view_refresh(board->palette);
}

void tw_board_teach(TwBoard *board, const TwItem *hovered) {
  const TwScene *scene = tw_scene_view_get_scene(board->sheet);
  if (board->drag) /* it has a tip of its own */
    return;
  g_autofree char *text =
      !tw_board_is_editable(board) ? g_strdup("")
      : board->selected->len > 1
          ? g_strdup_printf(
                _("%u stages are selected. Drag them together, or drop a chip on one for all."),
                board->selected->len)
          : g_strdup(tw_choose_tip(scene, hovered, (const char *const *)board->learned));
  if (!g_str_equal(text, gtk_label_get_text(board->tip)))
    gtk_label_set_text(board->tip, text);
}

void tw_board_learn(TwBoard *board, const char *lesson) {
  if (g_strv_contains((const char *const *)board->learned, lesson))
    return;
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_strv_builder_addv(builder, (const char **)board->learned);
  g_strv_builder_add(builder, lesson);
  g_auto(GStrv) learned = g_strv_builder_end(builder);
  g_object_set(board->widget, "learned", learned, NULL);
}
