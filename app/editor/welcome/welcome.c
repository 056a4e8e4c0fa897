#include "app/editor/welcome/welcome.h"

#include "app/editor/model/data-files.h"
#include "app/editor/model/settings.h"
#include "app/editor/welcome/thumbnail.h"
#include "core/base/error.h"

enum { CARD_WIDTH = 222 };

struct _TwWelcome {
  TwPane pane;
  GtkWidget *page;
  GtkWidget *back_button;
  TwThumbnails *thumbnails;
};

TW_DEFINE_PANE(TwWelcome, tw_welcome)

static GtkWidget *line_new(const char *text, const char *css_class, PangoEllipsizeMode ellipsize) {
  /* Asking for no width lets every card be as wide as the others. */
  GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 0.0, "yalign", 0.0,
                                  "ellipsize", ellipsize, "max-width-chars", 1, NULL);
  gtk_widget_add_css_class(label, css_class);
  return label;
}

static GtkWidget *card_new(const char *path, GtkWidget *picture, const char *title,
                           GtkWidget *detail) {
  gtk_widget_add_css_class(detail, "dim-label");
  GtkWidget *content =
      tw_box_new(GTK_ORIENTATION_VERTICAL, NULL,
                 tw_box_new(GTK_ORIENTATION_VERTICAL, "card-text",
                            line_new(title, "heading", PANGO_ELLIPSIZE_END), detail, NULL),
                 NULL);
  if (picture)
    gtk_box_prepend(GTK_BOX(content), picture);
  GtkWidget *card =
      g_object_new(GTK_TYPE_BUTTON, "child", content, "width-request", CARD_WIDTH, "action-target",
                   g_variant_new_bytestring(path), "action-name", "win.open-path", NULL);
  gtk_widget_add_css_class(card, "card");
  tw_widget_set_name(card, title);
  return g_object_new(GTK_TYPE_FLOW_BOX_CHILD, "child", card, "focusable", false, NULL);
}

static GtkWidget *recent_card_new(const char *path) {
  g_autofree char *name = g_filename_display_basename(path);
  g_autofree char *folder = g_path_get_dirname(path);
  g_autofree char *place = g_filename_display_name(folder);
  return card_new(path, NULL, name, line_new(place, "caption", PANGO_ELLIPSIZE_START));
}

/* An example begins with two comments: its title, and a sentence about it. */
static GtkWidget *example_card_new(const char *path, TwThumbnails *thumbnails) {
  g_autofree char *bytes = NULL;
  g_autofree char *text =
      g_utf8_make_valid(g_file_get_contents(path, &bytes, NULL, NULL) ? bytes : "", -1);
  g_auto(GStrv) lines = g_strsplit(text, "\n", 3);
  g_autofree char *name = g_filename_display_basename(path);
  bool has_title = lines[0] && g_str_has_prefix(lines[0], "# ");
  bool has_sentence = has_title && lines[1] && g_str_has_prefix(lines[1], "# ");
  GtkWidget *detail = line_new(has_sentence ? _(lines[1] + 2) : "", "caption", PANGO_ELLIPSIZE_END);
  g_object_set(detail, "wrap", true, "lines", 3, NULL);
  return card_new(path, tw_thumbnails_add(thumbnails, path), has_title ? _(lines[0] + 2) : name,
                  detail);
}

/* Without `thumbnails`, they are recent files. */
static void add_section(GtkWidget *page, const char *title, GStrv paths, TwThumbnails *thumbnails) {
  if (!paths[0])
    return;
  GtkWidget *heading = tw_paragraph_new(title, "title-4");
  gtk_widget_set_margin_top(heading, 14);
  GtkFlowBox *cards =
      g_object_new(GTK_TYPE_FLOW_BOX, "homogeneous", true, "selection-mode", GTK_SELECTION_NONE,
                   "row-spacing", 14, "column-spacing", 14, "max-children-per-line", 5, NULL);
  tw_widget_set_name(cards, title);
  for (int i = 0; paths[i]; i++)
    gtk_flow_box_append(cards, thumbnails ? example_card_new(paths[i], thumbnails)
                                          : recent_card_new(paths[i]));
  gtk_box_append(GTK_BOX(page), heading);
  gtk_box_append(GTK_BOX(page), GTK_WIDGET(cards));
}

static void attach(TwWelcome *self) {
  g_auto(GStrv) recent = tw_settings_list_recent_files();
  g_auto(GStrv) examples = tw_list_examples();
  self->thumbnails = tw_thumbnails_new();
  gtk_widget_set_visible(self->back_button, tw_model_get_document(self->pane.model) != NULL);
  add_section(self->page, _("Recent files"), recent, NULL);
  add_section(self->page, _("Examples"), examples, self->thumbnails);
}

static void clear(TwWelcome *self) {
  g_clear_object(&self->thumbnails);
}

static void tw_welcome_class_init(TwWelcomeClass *class) {
  TW_SET_UP_PANE(class, "welcome.ui", attach, clear);
  TW_BIND_CHILDREN(class, TwWelcome, page, back_button);
}
