#include "app/editor/help/help-window.h"

#include "app/editor/help/manual-page.h"
#include "app/editor/model/data-files.h"
#include "app/editor/widgets/dialogs.h"
#include "app/editor/widgets/pane.h"

G_DECLARE_FINAL_TYPE(TwHelp, tw_help, TW, HELP, TwPane)

struct _TwHelp {
  TwPane pane;
  GtkEditable *search;
  GtkListBox *pages;
  GtkScrolledWindow *scroller;
  AdwClamp *reader;
  GStrv paths;      /* one for each row of `pages` */
  GPtrArray *texts; /* likewise */
  char *anchor;     /* the heading to scroll to, or NULL */
};

TW_DEFINE_PANE(TwHelp, tw_help)

static const char *get_text(TwHelp *self, GtkListBoxRow *row) {
  return self->texts->pdata[gtk_list_box_row_get_index(row)];
}

static void show_page(TwHelp *self, GtkListBoxRow *row) {
  if (!row)
    return;
  g_autofree char *folder = g_path_get_dirname(self->paths[0]);
  adw_clamp_set_child(self->reader, tw_manual_page_new(get_text(self, row), folder));
  gtk_adjustment_set_value(gtk_scrolled_window_get_vadjustment(self->scroller), 0);
}

static void scroll_to_anchor(TwPane *pane) {
  TwHelp *self = TW_HELP(pane);
  GtkWidget *heading = tw_manual_page_find_heading(adw_clamp_get_child(self->reader), self->anchor);
  graphene_rect_t box;
  if (heading && gtk_widget_compute_bounds(heading, GTK_WIDGET(self->reader), &box))
    gtk_adjustment_set_value(gtk_scrolled_window_get_vadjustment(self->scroller), box.origin.y);
}

static void open_address(GtkWidget *widget, const char *action, GVariant *parameter) {
  TwHelp *self = TW_HELP(widget);
  const char *address = g_variant_get_string(parameter, NULL);
  int length = (int)strcspn(address, "#");
  g_autofree char *ending = g_strdup_printf("/%.*s", length, address);
  g_free(self->anchor);
  self->anchor = g_strdup(address + length);
  gtk_editable_set_text(self->search, "");
  for (int i = 0; self->paths[i]; i++)
    if (g_str_has_suffix(self->paths[i], ending))
      gtk_list_box_select_row(self->pages, gtk_list_box_get_row_at_index(self->pages, i));
  tw_pane_defer(self, scroll_to_anchor);
}

static gboolean mentions_search(GtkListBoxRow *row, void *data) {
  TwHelp *self = data;
  g_autofree char *wanted = g_utf8_casefold(gtk_editable_get_text(self->search), -1);
  g_autofree char *text = g_utf8_casefold(get_text(self, row), -1);
  return strstr(text, wanted) != NULL;
}

static void list_pages(TwHelp *self) {
  self->paths = tw_list_manual_pages();
  self->texts = g_ptr_array_new_with_free_func(g_free);
  for (int i = 0; self->paths[i]; i++) {
    g_autofree char *bytes = NULL;
    bool is_read = g_file_get_contents(self->paths[i], &bytes, NULL, NULL);
    char *text = g_utf8_make_valid(is_read ? bytes : "", -1);
    g_ptr_array_add(self->texts, text);
    const char *heading = text + strspn(text, "# ");
    g_autofree char *title = g_strndup(heading, strcspn(heading, "\n"));
    gtk_list_box_append(self->pages, tw_paragraph_new(title, NULL));
  }
  gtk_list_box_set_filter_func(self->pages, mentions_search, self, NULL);
  gtk_list_box_select_row(self->pages, gtk_list_box_get_row_at_index(self->pages, 0));
}

static void clear(TwHelp *self) {
  g_clear_pointer(&self->paths, g_strfreev);
  g_clear_pointer(&self->texts, g_ptr_array_unref);
  g_clear_pointer(&self->anchor, g_free);
}

static void tw_help_class_init(TwHelpClass *class) {
  TW_SET_UP_PANE(class, "help-window.ui", NULL, clear);
  TW_BIND_CHILDREN(class, TwHelp, search, pages, scroller, reader);
  TW_BIND_CALLBACKS(class, show_page, gtk_list_box_invalidate_filter);
  gtk_widget_class_install_action(GTK_WIDGET_CLASS(class), "help.open", "s", open_address);
}

void tw_show_help(GtkWindow *parent) {
  TwHelp *help = g_object_new(tw_help_get_type(), NULL);
  list_pages(help);
  gtk_window_set_modal(tw_show_dialog(parent, _("Tilewright Help"), 1060, 680, help), false);
}
