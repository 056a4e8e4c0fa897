#include "app/editor/code/view-note.h"

struct _TwViewNote {
  TwPane pane;
  GtkLabel *label;
  char *pass;
};

TW_DEFINE_PANE(TwViewNote, tw_view_note)

static void update(TwViewNote *self) {
  const TwReplay *replay = tw_model_get_replay(self->pane.model);
  int viewed = replay ? tw_model_count_viewed(self->pane.model) : 0;
  int count = replay ? replay->steps.count : 0;
  g_autoptr(GString) text = g_string_new(NULL);
  if (viewed == 0 && count > 0)
    g_string_append(text, _("This is the code before any step, not the final code."));
  else if (viewed < count)
    g_string_append_printf(text, _("This is the code after step %d of %d, not the final code."),
                           viewed, count);
  if (self->pass) {
    g_string_append(text, text->len > 0 ? " " : "");
    g_string_append_printf(text, _("This is the IR after the pass %s; later passes change it."),
                           self->pass);
  }
  tw_label_show(self->label, text->str);
}

void tw_view_note_set_pass(TwViewNote *self, const char *pass) {
  g_free(self->pass);
  self->pass = g_strdup(pass);
  update(self);
}

static void attach(TwViewNote *self) {
  tw_listen(self->pane.model, "document-changed", update, self);
  tw_listen(self->pane.model, "schedule-changed", update, self);
  update(self);
}

static void clear(TwViewNote *self) {
  g_clear_pointer(&self->pass, g_free);
}

static void tw_view_note_class_init(TwViewNoteClass *class) {
  TW_SET_UP_PANE(class, "view-note.ui", attach, clear);
  TW_BIND_CHILDREN(class, TwViewNote, label);
}
