#include "app/editor/widgets/dialogs.h"

#include "app/editor/widgets/widgets.h"
#include "core/base/error.h"

typedef struct {
  GWeakRef owner;
  TwAnswerFunc answered;
  void *data;
  GDestroyNotify destroy;
  GtkEditable *entry;
  char *answer;
} Reply;

static void reply_clear(void *data) {
  Reply *reply = data;
  g_weak_ref_clear(&reply->owner);
  if (reply->destroy)
    reply->destroy(reply->data);
  g_free(reply->answer);
}

static void reply_unref(void *reply, GClosure *closure) {
  g_rc_box_release_full(reply, reply_clear);
}

static void expect_reply(void *dialog, GCallback handler, GtkWidget *owner, Reply fields) {
  Reply *reply = g_rc_box_dup(sizeof fields, &fields);
  g_weak_ref_init(&reply->owner, owner);
  g_signal_connect_data(dialog, "response", handler, reply, reply_unref, 0);
}

static gboolean deliver_reply(void *data) {
  Reply *reply = data;
  g_autoptr(GtkWidget) owner = g_weak_ref_get(&reply->owner);
  if (owner && gtk_widget_get_root(owner))
    reply->answered(owner, reply->answer, reply->data);
  reply_unref(reply, NULL);
  return G_SOURCE_REMOVE;
}

/* It waits until the dialog has gone, since the answer may be to close the window under it. */
static void send_reply(Reply *reply, const char *answer) {
  if (!answer || reply->answer)
    return;
  reply->answer = g_strdup(answer);
  g_idle_add_full(G_PRIORITY_HIGH, deliver_reply, g_rc_box_acquire(reply), NULL);
}

static GtkWindow *window_of(GtkWidget *widget) {
  return GTK_WINDOW(gtk_widget_get_root(widget));
}

static void on_file_chosen(GtkFileChooser *chooser, int response, Reply *reply) {
  if (response == GTK_RESPONSE_ACCEPT) {
    g_autoptr(GFile) file = gtk_file_chooser_get_file(chooser);
    send_reply(reply, file ? g_file_peek_path(file) : NULL);
  }
  g_object_unref(chooser);
}

void tw_choose_file(GtkWidget *owner, TwFileQuestion question, TwAnswerFunc chosen, void *data) {
  GtkFileChooserAction action =
      question.suggested_name ? GTK_FILE_CHOOSER_ACTION_SAVE : GTK_FILE_CHOOSER_ACTION_OPEN;
  GtkFileChooser *chooser = GTK_FILE_CHOOSER(
      gtk_file_chooser_native_new(question.title, window_of(owner), action, NULL, NULL));

  g_autoptr(GtkFileFilter) filter = gtk_file_filter_new();
  gtk_file_filter_set_name(filter, question.kind);
  for (size_t i = 0; i < G_N_ELEMENTS(question.suffixes) && question.suffixes[i]; i++)
    gtk_file_filter_add_suffix(filter, question.suffixes[i]);
  gtk_file_chooser_add_filter(chooser, filter);
  if (question.beside) {
    g_autofree char *path = g_path_get_dirname(question.beside);
    g_autoptr(GFile) folder = g_file_new_for_path(path);
    gtk_file_chooser_set_current_folder(chooser, folder, NULL);
  }
  if (question.shortcut) {
    g_autoptr(GFile) folder = g_file_new_for_path(question.shortcut);
    gtk_file_chooser_add_shortcut_folder(chooser, folder, NULL);
  }
  if (question.suggested_name)
    gtk_file_chooser_set_current_name(chooser, question.suggested_name);

  expect_reply(chooser, G_CALLBACK(on_file_chosen), owner,
               (Reply){.answered = chosen, .data = data});
  gtk_native_dialog_set_modal(GTK_NATIVE_DIALOG(chooser), true);
  gtk_native_dialog_show(GTK_NATIVE_DIALOG(chooser));
}

static GtkWidget *detail_new(const char *text) {
  GtkWidget *label = tw_paragraph_new(text, "code");
  return g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", label, "hscrollbar-policy",
                      GTK_POLICY_NEVER, "propagate-natural-height", true, "max-content-height", 240,
                      NULL);
}

static void on_answered(AdwMessageDialog *dialog, const char *response, Reply *reply) {
  if (!g_str_equal(response, "cancel"))
    send_reply(reply, reply->entry ? gtk_editable_get_text(reply->entry) : response);
}

static AdwMessageDialog *message_new(GtkWidget *owner, const char *heading, const char *body,
                                     const char *dismissal) {
  AdwMessageDialog *dialog =
      ADW_MESSAGE_DIALOG(adw_message_dialog_new(window_of(owner), heading, body));
  gtk_window_set_destroy_with_parent(GTK_WINDOW(dialog), true);
  adw_message_dialog_add_response(dialog, "cancel", dismissal);
  adw_message_dialog_set_close_response(dialog, "cancel");
  adw_message_dialog_set_default_response(dialog, "cancel");
  tw_widget_set_name(dialog, heading);
  return dialog;
}

void tw_ask(GtkWidget *owner, TwQuestion question, TwAnswerFunc answered, void *data,
            GDestroyNotify destroy) {
  AdwMessageDialog *dialog = message_new(owner, question.heading, question.body, _("_Cancel"));
  for (size_t i = 0; i < G_N_ELEMENTS(question.choices) && question.choices[i].id; i++) {
    TwDialogChoice choice = question.choices[i];
    adw_message_dialog_add_response(dialog, choice.id, choice.label);
    adw_message_dialog_set_response_appearance(dialog, choice.id, choice.appearance);
    if (choice.appearance == ADW_RESPONSE_SUGGESTED)
      adw_message_dialog_set_default_response(dialog, choice.id);
  }
  GtkWidget *entry = NULL;
  if (question.editable) {
    entry =
        g_object_new(GTK_TYPE_ENTRY, "text", question.editable, "activates-default", true, NULL);
    tw_widget_set_name(entry, question.heading);
    adw_message_dialog_set_extra_child(dialog, entry);
  } else if (question.form) {
    adw_message_dialog_set_extra_child(dialog, question.form);
  } else if (question.detail) {
    adw_message_dialog_set_extra_child(dialog, detail_new(question.detail));
  }
  expect_reply(
      dialog, G_CALLBACK(on_answered), owner,
      (Reply){
          .answered = answered, .data = data, .destroy = destroy, .entry = (GtkEditable *)entry});
  gtk_window_present(GTK_WINDOW(dialog));
  if (entry)
    gtk_widget_grab_focus(entry);
}

void tw_allow_choice(GtkWidget *form, const char *id, bool is_allowed) {
  GtkRoot *dialog = gtk_widget_get_root(form);
  if (dialog)
    adw_message_dialog_set_response_enabled(ADW_MESSAGE_DIALOG(dialog), id, is_allowed);
}

void tw_show_error(GtkWidget *owner, const char *heading, const GError *error) {
  g_autofree char *text = g_utf8_make_valid(error->message, -1);
  gtk_window_present(GTK_WINDOW(message_new(owner, heading, text, _("_Close"))));
}

void tw_show_about(GtkWidget *owner) {
  adw_show_about_window(window_of(owner), "application-name", "Tilewright", "application-icon",
                        "org.tilewright.Tilewright", "version", TW_VERSION, "comments",
                        _("Schedule tensor kernels by hand, and leave with plain C."),
                        "license-type", GTK_LICENSE_MIT_X11, NULL);
}

GtkWindow *tw_show_dialog(GtkWindow *parent, const char *title, int width, int height,
                          void *content) {
  GtkWindow *window = g_object_new(ADW_TYPE_WINDOW, "title", title, "default-width", width,
                                   "default-height", height, "transient-for", parent, "modal", true,
                                   "destroy-with-parent", true, "content", content, NULL);
  GtkEventController *keys = gtk_shortcut_controller_new();
  gtk_shortcut_controller_add_shortcut(GTK_SHORTCUT_CONTROLLER(keys),
                                       gtk_shortcut_new(gtk_keyval_trigger_new(GDK_KEY_Escape, 0),
                                                        gtk_named_action_new("window.close")));
  gtk_widget_add_controller(GTK_WIDGET(window), keys);
  gtk_window_present(window);
  return window;
}
