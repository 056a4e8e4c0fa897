#include "app/editor/insight/check-pane.h"

#include "app/editor/insight/blame-button.h"
#include "app/editor/widgets/tensor-image.h"
#include "app/editor/widgets/widgets.h"
#include "core/proof/proof.h"

enum { MAX_MESSAGE_CHARACTERS = 4000 };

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

static void show_result(GtkBox *box, TwJobs *jobs) {
  const TwCheck *check = tw_jobs_get_check(jobs);
  const GError *error = tw_jobs_get_error(jobs);
  /* A result is forgotten before the next comes, so the same pointer is the same result. */
  const void *result = error ? (const void *)error : check ? (const void *)check : (void *)jobs;
  if (g_object_get_data(G_OBJECT(box), "shown") == result)
    return;
  g_object_set_data(G_OBJECT(box), "shown", (void *)result);
  tw_box_clear(box);
  if (error)
    add_error(box, error);
  if (check && check->passed)
    add_success(box, check);
  else if (check)
    add_failure(box, check);
  else if (!error)
    gtk_box_append(box, tw_paragraph_new(_("Run compiles the C and compares its results with the "
                                           "interpreter’s, at the chosen sizes and at awkward "
                                           "ones. Then it times each step."),
                                         "dim-label"));
}

GtkWidget *tw_check_pane_new(TwModel *model, TwJobs *jobs) {
  GtkWidget *result = gtk_box_new(GTK_ORIENTATION_VERTICAL, 10);
  tw_listen(jobs, "changed", show_result, result);
  show_result(GTK_BOX(result), jobs);
  return tw_scroller_new(tw_box_new(GTK_ORIENTATION_VERTICAL, "pane-body",
                                    tw_blame_button_new(model, jobs), result, NULL));
}
