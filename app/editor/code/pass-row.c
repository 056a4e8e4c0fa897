#include "app/editor/code/pass-row.h"

#include "app/editor/widgets/dialogs.h"
#include "app/editor/widgets/widgets.h"
#include "codegen/runner/bench.h"

/* What an edit needs. It outlives its row while a dialog is open. */
typedef struct {
  TwModel *model;
  TwSchedule *schedule;
  char *pass;
  char *help;
  int step; /* that added or switched it, or 0 */
  bool is_standard;
} Subject;

static void subject_clear(void *data) {
  Subject *subject = data;
  g_object_unref(subject->model);
  tw_schedule_unref(subject->schedule);
  g_free(subject->pass);
  g_free(subject->help);
}

static void subject_unref(void *data) {
  g_rc_box_release_full(data, subject_clear);
}

static char *describe_options(const TwPass *pass) {
  g_autoptr(GString) help = g_string_new(pass->summary ? _(pass->summary) : NULL);
  g_string_append(help, help->len ? "\n\n" : "");
  if (pass->usage && !g_str_equal(pass->usage, "*"))
    g_string_append_printf(help, _("Its options: %s"), pass->usage);
  else
    g_string_append(help, _("Write each option as NAME=VALUE."));
  if (!pass->is_pinned)
    g_string_append_printf(help, "\n%s", _("before=PASS or after=PASS moves it."));
  return g_strdup(help->str);
}

static Subject *subject_new(TwModel *model, const TwSchedule *schedule, const TwPassRun *run) {
  Subject subject = {g_object_ref(model),
                     tw_schedule_ref(schedule),
                     g_strdup(run->pass.name),
                     describe_options(&run->pass),
                     run->step,
                     run->is_standard};
  return g_rc_box_dup(sizeof subject, &subject);
}

/* Writes the pass's step with `options`, or deletes it if they are NULL. */
static void write_step(const Subject *subject, const char *options) {
  tw_model_catch_up(subject->model);
  /* Steps have other numbers in another schedule, and the list is about to be made again. */
  if (subject->schedule != tw_model_get_schedule(subject->model))
    return;
  g_autofree char *line =
      options ? g_strchomp(g_strdup_printf("pass %s %s", subject->pass, options)) : g_strdup("");
  if (subject->step > 0)
    tw_model_replace_step(subject->model, subject->step, line, NULL);
  else
    tw_model_add_steps(subject->model, line, NULL);
}

/* The options of its step as text, without the one named `dropped`. */
static char *format_options(const Subject *subject, const char *dropped) {
  g_autoptr(TwArena) arena = tw_arena_new();
  const TwStep *step = tw_schedule_get_step(subject->schedule, subject->step - 1);
  TwStep bare = *step;
  bare.options = (TwOptions){0};
  g_autofree char *start = tw_step_format(&bare);
  for (int i = 0; i < step->options.count; i++)
    if (g_strcmp0(step->options.at[i].key.text, dropped) != 0)
      tw_append(arena, &bare.options, step->options.at[i]);
  g_autofree char *line = tw_step_format(&bare);
  return g_strchug(g_strdup(line + strlen(start)));
}

static void on_toggled(GtkCheckButton *check, const Subject *subject) {
  bool is_on = gtk_check_button_get_active(check);
  if (subject->is_standard) {
    write_step(subject, !is_on ? "enabled=false" : subject->step > 0 ? NULL : "");
    return;
  }
  g_autofree char *kept = format_options(subject, "enabled");
  g_autofree char *options = g_strchug(g_strconcat(kept, is_on ? "" : " enabled=false", NULL));
  write_step(subject, options);
}

static void on_options_given(GtkWidget *owner, const char *options, void *subject) {
  write_step(subject, options);
}

static void ask_for_options(GtkWidget *owner, Subject *subject, const char *options) {
  g_autofree char *heading = g_strdup_printf(_("Options of %s"), subject->pass);
  TwDialogChoice choice = {"apply", subject->step > 0 ? _("_Apply") : _("_Add"),
                           ADW_RESPONSE_SUGGESTED};
  tw_ask(GTK_WIDGET(gtk_widget_get_root(owner)),
         (TwQuestion){heading, subject->help, {choice}, .editable = options}, on_options_given,
         g_rc_box_acquire(subject), subject_unref);
}

static void on_configure(GtkWidget *button, Subject *subject) {
  g_autofree char *options = format_options(subject, NULL);
  ask_for_options(button, subject, options);
}

static void on_remove(GtkWidget *button, const Subject *subject) {
  write_step(subject, NULL);
}

void tw_pass_add(TwModel *model, GtkWidget *owner, const TwPass *pass) {
  Subject *subject = subject_new(model, tw_model_get_schedule(model), &(TwPassRun){.pass = *pass});
  g_autoptr(GString) options = g_string_new(NULL);
  TwBindings sizes = tw_model_get_sizes(model);
  for (int i = 0; g_str_equal(pass->name, "specialize") && i < sizes.count; i++)
    g_string_append_printf(options, "%s%s=%lld", i > 0 ? " " : "", sizes.at[i].var->name,
                           (long long)sizes.at[i].value);
  if (pass->usage)
    ask_for_options(owner, subject, options->str);
  else
    write_step(subject, "");
  subject_unref(subject);
}

static GtkWidget *add_label(GtkBox *box, const char *text, const char *css_class) {
  GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 0.0, NULL);
  gtk_widget_add_css_class(label, css_class);
  gtk_box_append(box, label);
  return label;
}

static void add_button(GtkBox *box, const char *icon, char *name, GCallback clicked,
                       Subject *subject) {
  GtkWidget *button = g_object_new(GTK_TYPE_BUTTON, "icon-name", icon, "has-frame", false,
                                   "tooltip-text", name, "valign", GTK_ALIGN_CENTER, NULL);
  tw_widget_set_name(button, name);
  g_signal_connect(button, "clicked", clicked, subject);
  gtk_box_append(box, button);
  g_free(name);
}

static void add_switch(GtkBox *box, const TwPassRun *run, Subject *subject) {
  bool is_off = run->is_off || run->except.count > 0 || run->state == TW_PASS_ABOVE_LEVEL;
  GtkWidget *check = g_object_new(GTK_TYPE_CHECK_BUTTON, "active", !is_off, "sensitive",
                                  !run->pass.is_essential, NULL);
  g_autofree char *name = g_strdup_printf(_("run %s"), run->pass.name);
  tw_widget_set_name(check, name);
  tw_widget_set_tooltip(check, run->pass.is_essential
                                   ? _("The C would not be right without this pass")
                                   : _("Switch this pass on or off"));
  g_signal_connect(check, "toggled", G_CALLBACK(on_toggled), subject);
  gtk_box_append(box, check);
}

static char *describe_outcome(const TwPassRun *run) {
  switch (run->state) {
  case TW_PASS_RAN: return tw_format_seconds(run->seconds);
  case TW_PASS_ABOVE_LEVEL: return g_strdup_printf(_("level %d"), run->pass.opt_level);
  case TW_PASS_DISABLED: return g_strdup(_("off"));
  case TW_PASS_MISSING: return g_strdup(_("not loaded"));
  case TW_PASS_FAILED: return g_strdup(_("failed"));
  case TW_PASS_PENDING: break;
  }
  return g_strdup(_("not reached"));
}

static void fill_row(GtkBox *box, const TwPassRun *run, Subject *subject) {
  add_switch(box, run, subject);
  g_autofree char *options =
      run->is_standard || !run->step ? NULL : format_options(subject, "enabled");
  g_autofree char *title = g_strjoin(" ", run->pass.name, options, NULL);
  GtkWidget *name = add_label(box, title, "code");
  g_object_set(name, "hexpand", true, "ellipsize", PANGO_ELLIPSIZE_END, "tooltip-text",
               run->pass.summary ? _(run->pass.summary) : NULL, NULL);
  bool is_broken = run->state == TW_PASS_MISSING || run->state == TW_PASS_FAILED;
  tw_widget_set_class(name, "dim-label", !run->has_changed && !is_broken);
  if (options) {
    add_button(box, "document-edit-symbolic", g_strdup_printf(_("Configure %s"), run->pass.name),
               G_CALLBACK(on_configure), subject);
    add_button(box, "user-trash-symbolic", g_strdup_printf(_("Remove %s"), run->pass.name),
               G_CALLBACK(on_remove), subject);
  } else if (run->state == TW_PASS_RAN && !run->has_changed) {
    gtk_widget_add_css_class(add_label(box, _("no change"), "dim-label"), "caption");
  }
  g_autofree char *outcome = describe_outcome(run);
  GtkWidget *time = add_label(box, outcome, is_broken ? "error" : "dim-label");
  g_object_set(time, "xalign", 1.0, "width-chars", 8, NULL);
  gtk_widget_add_css_class(time, "numeric");
  gtk_widget_add_css_class(time, "caption");
}

GtkWidget *tw_pass_row_new(TwModel *model, const TwSchedule *schedule, const TwTrace *trace,
                           int index) {
  GtkBox *box = g_object_new(GTK_TYPE_BOX, "spacing", 6, NULL);
  GtkWidget *row = g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", box, NULL);
  if (index < 0) {
    gtk_widget_set_margin_start(add_label(box, _("Before any pass"), "dim-label"), 4);
    tw_widget_set_name(row, _("Before any pass"));
    return row;
  }
  const TwPassRun *run = &trace->runs.at[index];
  Subject *subject = subject_new(model, schedule, run);
  g_object_set_data_full(G_OBJECT(row), "subject", subject, subject_unref);
  fill_row(box, run, subject);
  g_autofree char *name = g_strdup_printf(_("pass %s"), run->pass.name);
  tw_widget_set_name(row, name);
  return row;
}
