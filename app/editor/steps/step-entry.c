#include "app/editor/steps/step-entry.h"

#include "app/editor/steps/step-completion.h"
#include "app/editor/widgets/refusal.h"

enum { MAX_SUGGESTIONS = 12 };

struct _TwStepEntry {
  TwPane pane;
  int number; /* of the listed step that it rewrites; 0 if it adds steps */
  GtkEditable *entry;
  GtkLabel *syntax;
  GtkFlowBox *suggestions;
  AdwBin *refusal;
};

TW_DEFINE_PANE(TwStepEntry, tw_step_entry)

static void set_refusal(TwStepEntry *self, GtkWidget *refusal) {
  adw_bin_set_child(self->refusal, refusal);
  gtk_widget_set_visible(GTK_WIDGET(self->refusal), refusal != NULL);
}

static void finish(TwStepEntry *self) {
  gtk_editable_set_text(self->entry, "");
  set_refusal(self, NULL);
  g_signal_emit_by_name(self, "finished");
}

static void submit(GtkWidget *widget, const char *lines) {
  g_autoptr(TwStepEntry) self = g_object_ref(TW_STEP_ENTRY(widget));
  g_autoptr(GError) error = NULL;
  tw_model_catch_up(self->pane.model);
  if (!gtk_widget_get_root(widget)) /* Its step has changed under it. */
    return;
  if (self->number == 0
          ? tw_model_add_steps(self->pane.model, lines, &error)
          : tw_model_splice_steps(self->pane.model, self->number - 1, 1, lines, &error)) {
    finish(self);
    return;
  }
  gtk_widget_set_visible(GTK_WIDGET(self->suggestions), false);
  set_refusal(self, tw_refusal_new(error, widget, submit));
}

static void on_activated(TwStepEntry *self) {
  g_autofree char *lines = g_strstrip(g_strdup(gtk_editable_get_text(self->entry)));
  if (*lines || self->number > 0)
    submit(GTK_WIDGET(self), lines);
}

static TwCompletion complete(TwStepEntry *self, TwArena *arena) {
  const TwReplay *replay = tw_model_get_replay(self->pane.model);
  int before = self->number == 0 ? tw_model_count_viewed(self->pane.model) : self->number - 1;
  if (!replay || before > replay->steps.count)
    return (TwCompletion){0};
  g_autofree char *typed =
      gtk_editable_get_chars(self->entry, 0, gtk_editable_get_position(self->entry));
  return tw_complete_step(arena, before > 0 ? replay->steps.at[before - 1].schedule : replay->start,
                          typed);
}

static void replace_word(TwStepEntry *self, int start, const char *word, bool is_whole) {
  int position = g_utf8_strlen(gtk_editable_get_text(self->entry), start);
  g_autofree char *text =
      g_strconcat(word, is_whole && !g_str_has_suffix(word, "=") ? " " : "", NULL);
  gtk_editable_delete_text(self->entry, position, gtk_editable_get_position(self->entry));
  gtk_editable_insert_text(self->entry, text, -1, &position);
  gtk_editable_set_position(self->entry, position);
}

static void on_suggestion_clicked(TwStepEntry *self, GtkButton *button) {
  g_autoptr(TwArena) arena = tw_arena_new();
  gtk_entry_grab_focus_without_selecting(GTK_ENTRY(self->entry));
  replace_word(self, complete(self, arena).start, gtk_button_get_label(button), true);
}

/* As a shell does, it first goes as far as all the words agree. Then it takes the first. */
static bool complete_word(TwStepEntry *self) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwCompletion completion = complete(self, arena);
  if (completion.words.count == 0)
    return false;
  const char *first = completion.words.at[0];
  size_t common = strlen(first);
  for (int i = 1; i < completion.words.count; i++)
    while (strncmp(first, completion.words.at[i], common) != 0)
      common--;
  g_autofree char *typed =
      gtk_editable_get_chars(self->entry, 0, gtk_editable_get_position(self->entry));
  bool is_whole = completion.words.count == 1 || common <= strlen(typed + completion.start);
  g_autofree char *word = is_whole ? g_strdup(first) : g_strndup(first, common);
  replace_word(self, completion.start, word, is_whole);
  return true;
}

static void show_help(TwStepEntry *self) {
  g_autoptr(TwArena) arena = tw_arena_new();
  bool is_empty = *gtk_editable_get_text(self->entry) == 0;
  TwCompletion completion = is_empty ? (TwCompletion){0} : complete(self, arena);
  tw_label_show(self->syntax, completion.kind ? completion.kind->syntax : NULL);
  tw_widget_set_tooltip(self->syntax, completion.kind ? _(completion.kind->help) : NULL);
  tw_widget_remove_children(self->suggestions);
  for (int i = 0; i < MIN(completion.words.count, MAX_SUGGESTIONS); i++) {
    GtkWidget *button =
        g_object_new(GTK_TYPE_BUTTON, "label", completion.words.at[i], "can-focus", false, NULL);
    gtk_label_set_ellipsize(GTK_LABEL(gtk_button_get_child(GTK_BUTTON(button))),
                            PANGO_ELLIPSIZE_MIDDLE);
    gtk_widget_add_css_class(button, "code");
    tw_listen(button, "clicked", on_suggestion_clicked, self);
    gtk_flow_box_append(self->suggestions, button);
  }
  gtk_widget_set_visible(GTK_WIDGET(self->suggestions), completion.words.count > 0);
}

static void on_changed(TwStepEntry *self) {
  set_refusal(self, NULL);
  show_help(self);
}

static void on_insertion(TwStepEntry *self, const char *text, int length, int *position,
                         GtkEditable *editable) {
  g_autofree char *lines = g_strstrip(length < 0 ? g_strdup(text) : g_strndup(text, length));
  if (!strchr(lines, '\n'))
    return;
  g_signal_stop_emission_by_name(editable, "insert-text");
  tw_model_paste_steps(self->pane.model, lines);
}

static gboolean on_key(TwStepEntry *self, guint key) {
  bool has_text = *gtk_editable_get_text(self->entry) != 0;
  if (key == GDK_KEY_Escape) {
    finish(self);
    return true;
  }
  return key == GDK_KEY_Tab && has_text && complete_word(self);
}

static const TwWord *find_number(const TwStep *step) {
  for (int i = 0; i < step->words.count + step->options.count; i++) {
    const TwWord *word =
        i < step->words.count ? &step->words.at[i] : &step->options.at[i - step->words.count].value;
    if (g_ascii_string_to_unsigned(word->text, 10, 0, G_MAXUINT64, NULL, NULL))
      return word;
  }
  return NULL;
}

/* The factor is what is changed most often, so typing replaces it. */
static void select_number(TwStepEntry *self) {
  g_autoptr(TwArena) arena = tw_arena_new();
  const char *text = gtk_editable_get_text(self->entry);
  const TwStep *step =
      tw_step_parse(arena, text, &(TwLocation){.line_text = text, .line = 1, .column = 1}, NULL);
  const TwWord *number = step ? find_number(step) : NULL;
  if (number)
    gtk_editable_select_region(self->entry, number->where.column - 1,
                               number->where.column - 1 + number->where.length);
  else
    gtk_editable_set_position(self->entry, -1);
}

GtkWidget *tw_step_entry_new(TwModel *model, int number) {
  TwStepEntry *self =
      g_object_new(tw_step_entry_get_type(), "margin-top", 3, "margin-bottom", 3, NULL);
  self->number = number;
  tw_attach_panes(self, model, NULL);
  gtk_box_reorder_child_after(GTK_BOX(self), GTK_WIDGET(self->entry), NULL);
  gtk_editable_set_text(self->entry,
                        tw_document_get_steps(tw_model_get_document(model)).at[number - 1].text);
  return GTK_WIDGET(self);
}

static gboolean tw_step_entry_grab_focus(GtkWidget *widget) {
  TwStepEntry *self = TW_STEP_ENTRY(widget);
  bool has_focus = gtk_entry_grab_focus_without_selecting(GTK_ENTRY(self->entry));
  if (self->number > 0)
    select_number(self);
  return has_focus;
}

static void attach(TwStepEntry *self) {
  tw_widget_set_name(self->entry, self->number ? _("Text of the step") : _("New step"));
  if (self->number == 0) {
    gtk_entry_set_placeholder_text(GTK_ENTRY(self->entry), _("Type or paste a step"));
    tw_listen(gtk_editable_get_delegate(self->entry), "insert-text", on_insertion, self);
  }
}

static void tw_step_entry_class_init(TwStepEntryClass *class) {
  TW_SET_UP_PANE(class, "step-entry.ui", attach, NULL);
  TW_BIND_CHILDREN(class, TwStepEntry, refusal, suggestions, syntax, entry);
  TW_BIND_CALLBACKS(class, on_activated, on_changed, show_help, on_key);
  GTK_WIDGET_CLASS(class)->grab_focus = tw_step_entry_grab_focus;
  g_signal_new("finished", G_TYPE_FROM_CLASS(class), G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
               G_TYPE_NONE, 0);
}
