/* md4c reports blocks, spans and text as it meets them. Spans and text gather as Pango markup,
 * which becomes a label at the next edge of a block. */
#include "app/editor/help/manual-page.h"

#include "app/editor/widgets/widgets.h"

#include <md4c.h>

enum { WIDEST_PICTURE = 720, UNBROKEN_CELL = 26 };

typedef struct {
  const char *folder;
  GtkBox *page;
  GtkBox *item; /* of a list, or NULL */
  int number;   /* of the next item; 0 in a list with bullets */
  GtkGrid *table;
  int row, column;
  GString *markup;
} PageBuilder;

static gboolean follow_link(GtkWidget *label, const char *address) {
  return !g_uri_peek_scheme(address) &&
         gtk_widget_activate_action(label, "help.open", "s", address);
}

static GtkWidget *take_label(PageBuilder *builder, const char *css_class) {
  GtkWidget *label = tw_paragraph_new("", css_class);
  gtk_label_set_markup(GTK_LABEL(label), g_strchomp(builder->markup->str));
  gtk_label_set_yalign(GTK_LABEL(label), 0);
  g_signal_connect(label, "activate-link", G_CALLBACK(follow_link), NULL);
  g_string_truncate(builder->markup, 0);
  return label;
}

static void add(PageBuilder *builder, GtkWidget *widget) {
  gtk_box_append(builder->item ? builder->item : builder->page, widget);
}

static void end_paragraph(PageBuilder *builder) {
  if (builder->markup->len > 0)
    add(builder, take_label(builder, NULL));
}

/* The heading's anchor, as GitHub spells it, is the name of its widget. */
static void end_heading(PageBuilder *builder, unsigned level) {
  GtkWidget *label = take_label(builder, level == 1   ? "title-1"
                                         : level == 2 ? "title-3"
                                                      : "heading");
  g_autoptr(GString) anchor = g_string_new("#");
  for (const char *c = gtk_label_get_text(GTK_LABEL(label)); *c; c++)
    if (g_ascii_isalnum(*c) || strchr("_- ", *c))
      g_string_append_c(anchor, *c == ' ' ? '-' : g_ascii_tolower(*c));
  gtk_widget_set_name(label, anchor->str);
  add(builder, label);
}

static void end_cell(PageBuilder *builder, bool is_heading) {
  GtkWidget *label = take_label(builder, is_heading ? "heading" : NULL);
  int length = (int)g_utf8_strlen(gtk_label_get_text(GTK_LABEL(label)), -1);
  gtk_label_set_width_chars(GTK_LABEL(label), MIN(length, UNBROKEN_CELL));
  gtk_widget_set_hexpand(label, length > UNBROKEN_CELL);
  gtk_grid_attach(builder->table, label, builder->column++, builder->row, 1, 1);
}

static void begin_item(PageBuilder *builder) {
  g_autofree char *bullet =
      builder->number ? g_strdup_printf("%d.", builder->number++) : g_strdup("•");
  builder->item = GTK_BOX(tw_box_new(GTK_ORIENTATION_HORIZONTAL, "item", NULL));
  gtk_box_append(builder->item, g_object_new(GTK_TYPE_LABEL, "label", bullet, "yalign", 0.0, NULL));
  gtk_box_append(builder->page, GTK_WIDGET(builder->item));
}

static int enter_block(MD_BLOCKTYPE type, void *detail, void *data) {
  PageBuilder *builder = data;
  end_paragraph(builder);
  if (type == MD_BLOCK_UL || type == MD_BLOCK_OL) {
    builder->number = type == MD_BLOCK_OL;
  } else if (type == MD_BLOCK_LI) {
    begin_item(builder);
  } else if (type == MD_BLOCK_TABLE) {
    builder->table = GTK_GRID(gtk_grid_new());
    add(builder, GTK_WIDGET(builder->table));
  } else if (type == MD_BLOCK_TR) {
    builder->row++;
    builder->column = 0;
  }
  return 0;
}

static int leave_block(MD_BLOCKTYPE type, void *detail, void *data) {
  PageBuilder *builder = data;
  if (type == MD_BLOCK_H) {
    end_heading(builder, ((MD_BLOCK_H_DETAIL *)detail)->level);
  } else if (type == MD_BLOCK_TH || type == MD_BLOCK_TD) {
    end_cell(builder, type == MD_BLOCK_TH);
  } else if (type == MD_BLOCK_CODE) {
    GtkWidget *code = take_label(builder, "code");
    gtk_label_set_selectable(GTK_LABEL(code), true);
    add(builder, code);
  } else {
    end_paragraph(builder);
  }
  if (type == MD_BLOCK_LI)
    builder->item = NULL;
  return 0;
}

static void add_picture(PageBuilder *builder, MD_ATTRIBUTE source) {
  g_autofree char *path =
      g_strdup_printf("%s/%.*s", builder->folder, (int)source.size, source.text);
  g_autoptr(GdkPixbuf) pixels = gdk_pixbuf_new_from_file(path, NULL);
  if (!pixels)
    return; /* Its description stays, as a paragraph. */
  int width = gdk_pixbuf_get_width(pixels), shown = MIN(width, WIDEST_PICTURE);
  GtkWidget *picture = gtk_picture_new_for_pixbuf(pixels);
  gtk_picture_set_alternative_text(GTK_PICTURE(picture), builder->markup->str);
  g_string_truncate(builder->markup, 0);
  GtkWidget *frame =
      tw_picture_frame_new(picture, shown, gdk_pixbuf_get_height(pixels) * shown / width);
  gtk_widget_set_halign(frame, GTK_ALIGN_START);
  add(builder, frame);
}

static const char *get_tag(MD_SPANTYPE type) {
  return type == MD_SPAN_EM ? "i" : type == MD_SPAN_STRONG ? "b" : type == MD_SPAN_A ? "a" : "span";
}

static void append_text(PageBuilder *builder, const char *text, MD_SIZE size) {
  g_autofree char *escaped = g_markup_escape_text(text, size);
  g_string_append(builder->markup, escaped);
}

static int enter_span(MD_SPANTYPE type, void *detail, void *data) {
  PageBuilder *builder = data;
  if (type == MD_SPAN_IMG)
    return 0;
  g_string_append_printf(builder->markup, "<%s", get_tag(type));
  if (type == MD_SPAN_CODE)
    g_string_append(builder->markup, " face='monospace' size='90%' insert_hyphens='false'");
  if (type == MD_SPAN_A) {
    MD_ATTRIBUTE address = ((MD_SPAN_A_DETAIL *)detail)->href;
    g_string_append(builder->markup, " href='");
    append_text(builder, address.text, address.size);
    g_string_append_c(builder->markup, '\'');
  }
  g_string_append_c(builder->markup, '>');
  return 0;
}

static int leave_span(MD_SPANTYPE type, void *detail, void *data) {
  PageBuilder *builder = data;
  if (type == MD_SPAN_IMG)
    add_picture(builder, ((MD_SPAN_IMG_DETAIL *)detail)->src);
  else
    g_string_append_printf(builder->markup, "</%s>", get_tag(type));
  return 0;
}

static int add_text(MD_TEXTTYPE type, const MD_CHAR *text, MD_SIZE size, void *data) {
  append_text(data, type == MD_TEXT_SOFTBR ? " " : text, type == MD_TEXT_SOFTBR ? 1 : size);
  return 0;
}

GtkWidget *tw_manual_page_new(const char *markdown, const char *folder) {
  static const MD_PARSER parser = {.flags = MD_FLAG_TABLES | MD_FLAG_NOHTML,
                                   .enter_block = enter_block,
                                   .leave_block = leave_block,
                                   .enter_span = enter_span,
                                   .leave_span = leave_span,
                                   .text = add_text};
  g_autoptr(GString) markup = g_string_new(NULL);
  GtkWidget *page = tw_box_new(GTK_ORIENTATION_VERTICAL, "manual", NULL);
  PageBuilder builder = {folder, GTK_BOX(page), .markup = markup};
  md_parse(markdown, strlen(markdown), &parser, &builder);
  return page;
}

GtkWidget *tw_manual_page_find_heading(GtkWidget *page, const char *anchor) {
  GtkWidget *child = gtk_widget_get_first_child(page);
  while (child && !g_str_equal(gtk_widget_get_name(child), anchor))
    child = gtk_widget_get_next_sibling(child);
  return child;
}
