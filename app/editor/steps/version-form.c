#include "app/editor/steps/version-form.h"

#include "app/editor/widgets/dialogs.h"
#include "app/editor/widgets/target-checks.h"
#include "core/document/versions.h"

struct _TwVersionForm {
  TwPane pane;
  GtkEditable *name;
  GtkFlowBox *targets;
  GtkEditable *condition;
  GtkCheckButton *copies_steps;
  GtkLabel *meaning;
  GtkLabel *problem;
  bool is_new;
  bool is_filled;
};

TW_DEFINE_PANE(TwVersionForm, tw_version_form)

static const char accept_id[] = "accept";

static const char *read_entry(TwArena *arena, GtkEditable *entry) {
  char *text = g_strstrip((char *)tw_arena_strdup(arena, gtk_editable_get_text(entry)));
  return *text ? text : NULL;
}

static TwHeading read_heading(TwArena *arena, TwVersionForm *self) {
  const char *name = read_entry(arena, self->name);
  return (TwHeading){name ? name : TW_DEFAULT_SCHEDULE, tw_target_checks_read(arena, self->targets),
                     .condition = read_entry(arena, self->condition)};
}

static TwDocument *make_document(TwVersionForm *self, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  const TwDocument *document = tw_model_get_latest(self->pane.model);
  const char *name = tw_heading_format(arena, read_heading(arena, self));
  TwListedSteps steps = gtk_check_button_get_active(self->copies_steps)
                            ? tw_document_get_steps(document)
                            : (TwListedSteps){0};
  g_autoptr(TwDocument) next =
      self->is_new ? tw_document_add_schedule(document, name, steps, error)
                   : tw_document_rename_schedule(document, document->schedule, name, error);
  return next ? tw_document_visit_schedule(next, next->schedule) : NULL;
}

static char *describe(TwHeading heading) {
  g_autofree char *names = tw_join_names(heading.targets, 6);
  if (heading.condition && heading.targets.count > 0)
    return g_strdup_printf(_("On %s, it runs in place of the default when %s."), names,
                           heading.condition);
  if (heading.condition)
    return g_strdup_printf(_("On any target, it runs in place of the default when %s."),
                           heading.condition);
  if (heading.targets.count > 0)
    return g_strdup_printf(_("It is for %s only, at any sizes."), names);
  return g_strdup(_("It is for any target that has no schedule of its own, at any sizes."));
}

static void on_changed(TwVersionForm *self) {
  if (!self->is_filled)
    return;
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GError) error = NULL;
  g_autoptr(TwDocument) document = make_document(self, &error);
  g_autofree char *meaning = document ? describe(read_heading(arena, self)) : NULL;
  tw_label_show(self->meaning, meaning);
  tw_label_show(self->problem, document ? NULL : error->message);
  tw_allow_choice(GTK_WIDGET(self), accept_id, document != NULL);
}

static void on_answered(GtkWidget *owner, const char *answer, void *data) {
  TwVersionForm *self = data;
  g_autoptr(GError) error = NULL;
  TwDocument *document = make_document(self, &error);
  if (document)
    tw_model_edit(self->pane.model, document,
                  self->is_new ? _("Add version") : _("Change targets and condition"));
  else
    tw_show_error(owner, _("Could not use that name"), error);
}

static const char *name_new_version(TwArena *arena, const TwDocument *document) {
  TwStrings listed = tw_document_list_schedules(arena, document, document->kernel), taken = {0};
  for (int i = 0; i < listed.count; i++)
    tw_append(arena, &taken, tw_heading_read(arena, listed.at[i]).name);
  const char *name = "version";
  for (int number = 2; tw_strings_contain(taken, name); number++)
    name = tw_arena_printf(arena, "version%d", number);
  return name;
}

static void fill(TwVersionForm *self, const TwDocument *document) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwHeading heading = tw_heading_read(arena, document->schedule);
  const TwKernel *kernel = tw_document_get_kernel(document);
  gtk_editable_set_text(self->name,
                        self->is_new ? name_new_version(arena, document) : heading.name);
  tw_target_checks_fill(self->targets, document, heading.targets, G_CALLBACK(on_changed), self);
  if (heading.condition && !self->is_new)
    gtk_editable_set_text(self->condition, heading.condition);
  if (kernel && kernel->sizes.count > 0)
    gtk_entry_set_placeholder_text(GTK_ENTRY(self->condition),
                                   tw_arena_printf(arena,
                                                   _("Any sizes. Or a test, such as %s <= 4"),
                                                   kernel->sizes.at[0]->name));
  gtk_widget_set_visible(GTK_WIDGET(self->copies_steps), self->is_new);
  self->is_filled = true;
}

void tw_ask_for_version(GtkWidget *owner, TwModel *model, bool is_new) {
  const TwDocument *document = tw_model_get_latest(model);
  if (!document->program)
    return;
  TwVersionForm *self = g_object_ref_sink(g_object_new(tw_version_form_get_type(), NULL));
  tw_attach_panes(self, model, NULL);
  self->is_new = is_new;
  fill(self, document);
  TwQuestion question = {
      .heading = is_new ? _("New version") : _("Targets and condition"),
      .choices = {{accept_id, is_new ? _("_Add") : _("_Apply"), ADW_RESPONSE_SUGGESTED}},
      .form = GTK_WIDGET(self)};
  tw_ask(owner, question, on_answered, self, g_object_unref);
  on_changed(self);
  gtk_widget_grab_focus(GTK_WIDGET(self->condition));
}

static void tw_version_form_class_init(TwVersionFormClass *class) {
  TW_SET_UP_PANE(class, "version-form.ui", NULL, NULL);
  TW_BIND_CHILDREN(class, TwVersionForm, name, targets, condition, copies_steps, meaning, problem);
  TW_BIND_CALLBACKS(class, on_changed);
}
