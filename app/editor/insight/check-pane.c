#include "app/editor/insight/check-pane.h"

#include "app/editor/insight/blame-button.h"
#include "app/editor/widgets/tensor-image.h"
#include "core/proof/proof.h"

enum { MAX_MESSAGE_CHARACTERS = 4000 };

struct _TwCheckPane {
  TwPane pane;
  GtkBox *result;
  GtkWidget *introduction;
  const void *shown; /* the error or the check, or NULL */
};

TW_DEFINE_PANE(TwCheckPane, tw_check_pane)

static void add_text(GtkBox *box, const char *text, const char *css_class) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  if (g_utf8_strlen(valid, -1) > MAX_MESSAGE_CHARACTERS)
    *g_utf8_offset_to_pointer(valid, MAX_MESSAGE_CHARACTERS) = 0;
  GtkWidget *label = tw_paragraph_new(g_strchomp(valid), css_class);
  gtk_label_set_selectable(GTK_LABEL(label), true);
  gtk_box_append(box, label);
}

/* The first line is ours; what follows is the compiler's. */
static void add_error(GtkBox *box, const GError *error) {
  g_auto(GStrv) parts = g_strsplit(error->message, "\n", 2);
  add_text(box, parts[0] ? parts[0] : "", "error");
  if (parts[0] && parts[1])
    add_text(box, parts[1], "code");
}

static void add_failure(GtkBox *box, const TwCheck *check) {
  const TwCheckFailure *failure = &check->failure;
  GtkWidget *row = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 12);
  g_autoptr(GdkTexture) texture =
      failure->tensor && failure->output
          ? tw_array_draw(failure->output, failure->wrong.at, failure->wrong.count)
          : NULL;
  if (texture) {
    g_autofree char *caption =
        g_strdup_printf(_("%s: %d wrong, in red, of %.0f compared"), failure->tensor->name,
                        failure->wrong.count, (double)failure->judged);
    gtk_box_append(GTK_BOX(row), tw_tensor_image_new(texture, caption));
  }
  add_text(GTK_BOX(row), check->summary, "error");
  g_object_set(gtk_widget_get_last_child(row), "yalign", 0.0, "hexpand", true, NULL);
  gtk_box_append(box, row);
}

static void add_success(GtkBox *box, const TwCheck *check) {
  add_text(box, check->summary, NULL);
  g_autoptr(GString) sizes = g_string_new(NULL);
  for (int i = 0; i < check->sizes.count; i++) {
    g_autofree char *line = tw_proof_format_sizes(check->sizes.at[i]);
    g_string_append_printf(sizes, "%s\n", line);
  }
  add_text(box, sizes->str, "code");
  gtk_widget_add_css_class(gtk_widget_get_last_child(GTK_WIDGET(box)), "dim-label");
}

static void show_result(TwCheckPane *self) {
  const TwCheck *check = tw_jobs_get_check(self->pane.jobs);
  const GError *error = tw_jobs_get_error(self->pane.jobs);
  /* A result is forgotten before the next comes, so the same pointer is the same result. */
  const void *result = error ? (const void *)error : check;
  if (self->shown == result)
    return;
  self->shown = result;
  gtk_widget_set_visible(self->introduction, !result);
  tw_widget_remove_children(self->result);
  if (error)
    add_error(self->result, error);
  if (check)
    (check->passed ? add_success : add_failure)(self->result, check);
}

static void attach(TwCheckPane *self) {
  tw_listen(self->pane.jobs, "changed", show_result, self);
}

static void tw_check_pane_class_init(TwCheckPaneClass *class) {
  g_type_ensure(tw_blame_button_get_type());
  TW_SET_UP_PANE(class, "check-pane.ui", attach, NULL);
  TW_BIND_CHILDREN(class, TwCheckPane, introduction, result);
}
