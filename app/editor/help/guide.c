#include "app/editor/help/guide.h"

#include "app/editor/help/lessons.h"

struct _TwGuide {
  TwPane pane;
  GtkLabel *progress;
  GtkLabel *reason;
  GtkLabel *gesture;
  GtkWidget *undo_button;
  GtkButton *end_button;
  TwCanvasPane *canvas;
  TwArena *arena; /* NULL unless the guide is running */
  TwLessons lessons;
};

TW_DEFINE_PANE(TwGuide, tw_guide)

static void clear(TwGuide *self) {
  g_clear_pointer(&self->arena, tw_arena_unref);
}

static void end(TwGuide *self) {
  if (self->arena)
    tw_canvas_pane_point_at(self->canvas, NULL, NULL);
  clear(self);
  gtk_widget_set_visible(GTK_WIDGET(self), false);
}

static void show_lesson(TwGuide *self) {
  const TwSchedule *schedule = tw_model_get_schedule(self->pane.model);
  if (!self->arena || !schedule)
    return;
  int next = tw_lessons_find_next(self->lessons, schedule), last = self->lessons.count - 1;
  TwLesson detour = {
      .reason = _("That is not the step that the guide asked for, though it may be a good one."),
      _("Undo it to go on, or leave the guide and explore.")};
  const TwLesson *lesson = next < 0 ? &detour : &self->lessons.at[next];
  g_autofree char *progress = g_strdup_printf(_("%d of %d"), next + 1, last);
  tw_label_show(self->progress, next >= 0 && next < last ? progress : NULL);
  gtk_label_set_text(self->reason, lesson->reason);
  gtk_label_set_text(self->gesture, lesson->gesture);
  gtk_widget_set_visible(self->undo_button, next < 0);
  gtk_button_set_label(self->end_button, next == last ? _("Finish") : _("Leave the Guide"));
  tw_widget_set_class(self->end_button, "suggested-action", next == last);
  tw_canvas_pane_point_at(self->canvas, lesson->from, lesson->to);
}

void tw_guide_start(TwGuide *self, TwCanvasPane *canvas) {
  TwMachine machine = tw_model_get_machine(self->pane.model);
  clear(self);
  self->canvas = canvas;
  self->arena = tw_arena_new();
  self->lessons = tw_list_lessons(self->arena, tw_model_get_schedule(self->pane.model), &machine);
  gtk_widget_set_visible(GTK_WIDGET(self), true);
  show_lesson(self);
}

static void attach(TwGuide *self) {
  tw_listen(self->pane.model, "schedule-changed", show_lesson, self);
  tw_listen(self->pane.model, "loaded", end, self);
}

static void tw_guide_class_init(TwGuideClass *class) {
  TW_SET_UP_PANE(class, "guide.ui", attach, clear);
  TW_BIND_CHILDREN(class, TwGuide, progress, reason, gesture, undo_button, end_button);
  TW_BIND_CALLBACKS(class, end);
}
