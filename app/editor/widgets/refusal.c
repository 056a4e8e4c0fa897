#include "app/editor/widgets/refusal.h"

#include "app/editor/widgets/mismatch-view.h"
#include "app/editor/widgets/widgets.h"

enum { MAX_FIXES = 4 };

typedef struct {
  GtkWidget *owner;
  void (*fix)(GtkWidget *owner, const char *lines);
} Remedy;

static void on_fix_clicked(GtkWidget *button, Remedy *remedy) {
  g_autofree char *lines = g_strdup(gtk_widget_get_tooltip_text(button));
  remedy->fix(remedy->owner, lines);
}

static GtkWidget *fix_button_new(const TwFix *fix, Remedy *remedy) {
  g_autofree char *lines = g_strjoinv("\n", fix->steps);
  GtkWidget *button = g_object_new(GTK_TYPE_BUTTON, "child", tw_paragraph_new(fix->label, NULL),
                                   "tooltip-text", lines, "halign", GTK_ALIGN_START, NULL);
  tw_widget_set_name(button, fix->label);
  g_signal_connect(button, "clicked", G_CALLBACK(on_fix_clicked), remedy);
  return button;
}

GtkWidget *tw_refusal_new(const GError *error, GtkWidget *owner,
                          void (*fix)(GtkWidget *owner, const char *lines)) {
  /* A mismatch's message ends with its table as text. */
  const TwMismatch *mismatch = tw_error_get_mismatch(error);
  g_autofree char *reason =
      g_strndup(error->message, strcspn(error->message, mismatch ? "\n" : ""));
  GtkWidget *box = tw_box_new(GTK_ORIENTATION_VERTICAL, "refusal", NULL);
  Remedy *remedy = g_new(Remedy, 1);
  *remedy = (Remedy){owner, fix};
  g_object_set_data_full(G_OBJECT(box), "remedy", remedy, g_free);
  for (int i = 0; i < MIN(tw_error_count_fixes(error), MAX_FIXES); i++)
    gtk_box_append(GTK_BOX(box), fix_button_new(tw_error_get_fix(error, i), remedy));
  /* What can be done comes first, and then why the step cannot stand as it is. */
  gtk_box_append(GTK_BOX(box), tw_paragraph_new(reason, "error"));
  if (mismatch)
    gtk_box_append(GTK_BOX(box), tw_mismatch_view_new(mismatch));
  return box;
}
