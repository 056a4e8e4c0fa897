#include "app/editor/widgets/find-bar.h"

#include <gtksourceview/gtksource.h>

struct _TwFindBar {
  GtkBox parent_instance;
  GtkEditable *entry;
  GtkLabel *count;
  GtkTextView *view;
  GtkTextBuffer *buffer;
  GtkSourceSearchContext *search;
  guint count_idle;
};

G_DEFINE_FINAL_TYPE(TwFindBar, tw_find_bar, GTK_TYPE_BOX)

static void show_count(TwFindBar *self) {
  GtkTextIter start, end;
  gtk_text_buffer_get_selection_bounds(self->buffer, &start, &end);
  int count = gtk_source_search_context_get_occurrences_count(self->search);
  if (count < 0)
    return; /* It is still counting. */
  int place = gtk_source_search_context_get_occurrence_position(self->search, &start, &end);
  bool has_words = *gtk_editable_get_text(self->entry);
  g_autofree char *text = !has_words  ? g_strdup("")
                          : place > 0 ? g_strdup_printf(_("%d of %d"), place, count)
                          : count > 0 ? g_strdup_printf(_("%d found"), count)
                                      : g_strdup(_("Not found"));
  tw_label_show(self->count, text);
  tw_widget_set_class(self->entry, "error", has_words && count == 0);
}

/* With a `direction` of 0, a match that starts where the selection does is the one. */
static void go_to_match(TwFindBar *self, int direction) {
  GtkTextIter start, end;
  gtk_text_buffer_get_selection_bounds(self->buffer, &start, &end);
  GtkTextIter from = direction > 0 ? end : start;
  if ((direction < 0 ? gtk_source_search_context_backward : gtk_source_search_context_forward)(
          self->search, &from, &start, &end, NULL)) {
    gtk_text_buffer_select_range(self->buffer, &end, &start);
    gtk_text_view_scroll_to_mark(self->view, gtk_text_buffer_get_insert(self->buffer), 0.05, false,
                                 0, 0);
  }
  show_count(self);
}

static void set_words(TwFindBar *self, const char *words) {
  gtk_source_search_settings_set_search_text(gtk_source_search_context_get_settings(self->search),
                                             words);
}

/* `c` finds C too, but `C` finds only the tensor. */
static void on_words_changed(TwFindBar *self) {
  const char *words = gtk_editable_get_text(self->entry);
  g_autofree char *lower = g_utf8_strdown(words, -1);
  gtk_source_search_settings_set_case_sensitive(
      gtk_source_search_context_get_settings(self->search), !g_str_equal(lower, words));
  set_words(self, words);
  go_to_match(self, 0);
}

static void go_on(TwFindBar *self) {
  go_to_match(self, 1);
}

static void go_back(TwFindBar *self) {
  go_to_match(self, -1);
}

static void dismiss(TwFindBar *self) {
  gtk_widget_grab_focus(GTK_WIDGET(self->view));
  gtk_widget_set_visible(GTK_WIDGET(self), false);
  gtk_widget_remove_css_class(GTK_WIDGET(self->view), "finding");
  set_words(self, NULL);
}

static gboolean on_key(TwFindBar *self, guint key, guint code, GdkModifierType modifiers) {
  if (!gtk_widget_get_visible(GTK_WIDGET(self)))
    return false;
  bool is_in_entry =
      gtk_widget_get_state_flags(GTK_WIDGET(self->entry)) & GTK_STATE_FLAG_FOCUS_WITHIN;
  if (key == GDK_KEY_Escape)
    dismiss(self);
  else if (key == GDK_KEY_F3 ||
           (gdk_keyval_to_lower(key) == GDK_KEY_g && (modifiers & GDK_CONTROL_MASK)) ||
           (is_in_entry && (key == GDK_KEY_Return || key == GDK_KEY_KP_Enter)))
    go_to_match(self, modifiers & GDK_SHIFT_MASK ? -1 : 1);
  else
    return false;
  return true;
}

static void show_count_now(void *data) {
  TwFindBar *self = data;
  self->count_idle = 0;
  show_count(self);
}

/* The search may finish counting while its view is painted, when no label may change. */
static void show_count_soon(TwFindBar *self) {
  if (!self->count_idle && gtk_widget_get_visible(GTK_WIDGET(self)))
    self->count_idle = g_idle_add_once(show_count_now, self);
}

/* A view gets its bar when it is first wanted. It is in a scrolled window, in a vertical box. */
static TwFindBar *ensure_bar(GtkWidget *view) {
  GtkWidget *scroller = gtk_widget_get_parent(view), *box = gtk_widget_get_parent(scroller);
  GtkWidget *next = gtk_widget_get_next_sibling(scroller);
  if (TW_IS_FIND_BAR(next))
    return TW_FIND_BAR(next);
  TwFindBar *self = g_object_new(tw_find_bar_get_type(), NULL);
  gtk_box_insert_child_after(GTK_BOX(box), GTK_WIDGET(self), scroller);
  self->view = GTK_TEXT_VIEW(view);
  self->buffer = gtk_text_view_get_buffer(self->view);
  self->search = gtk_source_search_context_new(GTK_SOURCE_BUFFER(self->buffer), NULL);
  gtk_source_search_settings_set_wrap_around(gtk_source_search_context_get_settings(self->search),
                                             true);
  tw_listen(self->search, "notify::occurrences-count", show_count_soon, self);
  tw_listen(self->buffer, "mark-set", show_count_soon, self);
  GtkEventController *keys = gtk_event_controller_key_new();
  gtk_event_controller_set_propagation_phase(keys, GTK_PHASE_CAPTURE);
  tw_listen(keys, "key-pressed", on_key, self);
  gtk_widget_add_controller(box, keys);
  return self;
}

static void present(TwFindBar *self) {
  GtkTextIter start, end;
  if (gtk_widget_is_focus(GTK_WIDGET(self->view)) &&
      gtk_text_buffer_get_selection_bounds(self->buffer, &start, &end) &&
      gtk_text_iter_get_line(&start) == gtk_text_iter_get_line(&end)) {
    g_autofree char *selected = gtk_text_iter_get_text(&start, &end);
    gtk_editable_set_text(self->entry, selected);
  }
  gtk_widget_set_visible(GTK_WIDGET(self), true);
  gtk_widget_add_css_class(GTK_WIDGET(self->view), "finding");
  gtk_widget_grab_focus(GTK_WIDGET(self->entry));
  on_words_changed(self);
  /* This is last, since on X11 selecting a match ends any other selection. */
  gtk_editable_select_region(self->entry, 0, -1);
}

static GtkWidget *find_view(GtkWidget *widget) {
  if (!gtk_widget_get_mapped(widget))
    return NULL;
  GtkWidget *view = GTK_SOURCE_IS_VIEW(widget) ? widget : NULL;
  for (GtkWidget *child = gtk_widget_get_first_child(widget); child && !view;
       child = gtk_widget_get_next_sibling(child))
    view = find_view(child);
  return view;
}

bool tw_start_finding(GtkWidget *widget) {
  GtkWidget *focus = gtk_root_get_focus(gtk_widget_get_root(widget)), *view = NULL;
  for (GtkWidget *around = focus ? focus : widget; around && !view;
       around = gtk_widget_get_parent(around))
    view = find_view(around);
  if (view)
    present(ensure_bar(view));
  return view != NULL;
}

static void tw_find_bar_dispose(GObject *object) {
  TwFindBar *self = TW_FIND_BAR(object);
  gtk_widget_set_visible(GTK_WIDGET(self), false);
  g_clear_handle_id(&self->count_idle, g_source_remove);
  g_clear_object(&self->search);
  G_OBJECT_CLASS(tw_find_bar_parent_class)->dispose(object);
}

static void tw_find_bar_class_init(TwFindBarClass *class) {
  G_OBJECT_CLASS(class)->dispose = tw_find_bar_dispose;
  gtk_widget_class_set_template_from_resource(GTK_WIDGET_CLASS(class), TW_RESOURCE("find-bar.ui"));
  TW_BIND_CHILDREN(class, TwFindBar, entry, count);
  TW_BIND_CALLBACKS(class, on_words_changed, go_on, go_back, dismiss);
}

static void tw_find_bar_init(TwFindBar *self) {
  tw_widget_init_template(self);
}
