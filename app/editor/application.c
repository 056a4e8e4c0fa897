#include "app/editor/application.h"

#include "app/editor/model/settings.h"
#include "app/editor/widgets/closed-popovers.h"
#include "app/editor/widgets/source-style.h"
#include "app/editor/widgets/widgets.h"
#include "app/editor/window.h"
#include "core/base/path.h"

#include <glib-unix.h>
#include <malloc.h>

static const struct {
  const char *action;
  const char *keys[3];
} shortcuts[] = {
    {"win.new", {"<Control>n"}},
    {"win.open", {"<Control>o"}},
    {"win.save", {"<Control>s"}},
    {"win.save-as", {"<Control><Shift>s"}},
    {"win.export::c", {"<Control>e"}},
    {"win.undo", {"<Control>z"}},
    {"win.redo", {"<Control><Shift>z", "<Control>y"}},
    {"win.find", {"<Control>f"}},
    {"win.run", {"<Control>r", "F5"}},
    {"win.stop", {"<Control>period"}},
    {"win.tune", {"<Control>t"}},
    {"win.compare", {"<Control>d"}},
    {"win.focus::kernel", {"<Alt>1"}},
    {"win.focus::steps", {"<Alt>2"}},
    {"win.focus::canvas", {"<Alt>3"}},
    {"win.focus::tabs", {"<Alt>4"}},
    {"panes.left", {"F9"}},
    {"panes.right", {"<Shift>F9"}},
    {"panes.maximize::focused", {"<Control>m"}},
    {"panes.collapse::focused", {"<Control><Shift>m"}},
    {"panes.tab::next", {"<Control>Page_Down"}},
    {"panes.tab::previous", {"<Control>Page_Up"}},
    {"win.focus::entry", {"<Control>l"}},
    {"win.help", {"F1"}},
    {"win.shortcuts", {"<Control>question"}},
    {"window.close", {"<Control>w"}},
    {"app.quit", {"<Control>q"}},
};

static void apply_style(const char *name) {
  AdwColorScheme scheme = g_str_equal(name, "dark")    ? ADW_COLOR_SCHEME_FORCE_DARK
                          : g_str_equal(name, "light") ? ADW_COLOR_SCHEME_FORCE_LIGHT
                                                       : ADW_COLOR_SCHEME_DEFAULT;
  adw_style_manager_set_color_scheme(adw_style_manager_get_default(), scheme);
}

static void change_style(GSimpleAction *action, GVariant *name, void *data) {
  g_simple_action_set_state(action, name);
  tw_settings_set("style", g_variant_get_string(name, NULL));
  apply_style(g_variant_get_string(name, NULL));
}

static void for_each_window(GtkApplication *application, void (*act)(GtkWindow *)) {
  g_autoptr(GList) windows = g_list_copy(gtk_application_get_windows(application));
  for (GList *item = windows; item; item = item->next)
    act(item->data);
}

static void quit(GSimpleAction *action, GVariant *parameter, void *application) {
  for_each_window(application, gtk_window_close);
}

/* Nobody is there to answer a question, so unsaved work is left to be recovered. */
static gboolean on_terminated(void *application) {
  for_each_window(application, gtk_window_destroy);
  return G_SOURCE_CONTINUE;
}

/* Each frame allocates and frees images of some megabytes, whose pages would be mapped and cleared
 * afresh every time. */
static void keep_freed_images(void) {
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

static void on_startup(GtkApplication *application) {
  keep_freed_images();
  tw_source_style_init();
  tw_deafen_closed_popovers();
  gtk_window_set_default_icon_name(g_application_get_application_id(G_APPLICATION(application)));

  g_autofree char *style = tw_settings_get("style", "system");
  apply_style(style);
  g_autoptr(GSimpleAction) style_action =
      g_simple_action_new_stateful("style", G_VARIANT_TYPE_STRING, g_variant_new_string(style));
  g_signal_connect(style_action, "change-state", G_CALLBACK(change_style), NULL);
  g_action_map_add_action(G_ACTION_MAP(application), G_ACTION(style_action));
  static const GActionEntry actions[] = {{.name = "quit", .activate = quit}};
  g_action_map_add_action_entries(G_ACTION_MAP(application), actions, 1, application);
  for (size_t i = 0; i < G_N_ELEMENTS(shortcuts); i++)
    gtk_application_set_accels_for_action(application, shortcuts[i].action, shortcuts[i].keys);

  g_unix_signal_add(SIGTERM, on_terminated, application);
  g_unix_signal_add(SIGINT, on_terminated, application);
  g_unix_signal_add(SIGHUP, on_terminated, application);
}

/* Opens a window on each piece of work that a crash left. Returns their paths. */
static GStrv recover_work(GtkApplication *application) {
  g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
  for (;;) {
    g_autoptr(TwDocument) document = NULL;
    TwRecovery *slot = tw_recovery_claim(&document);
    if (!slot)
      return g_strv_builder_end(paths);
    TwWindow *window = tw_window_new(application);
    tw_document_file_recover(tw_window_get_file(window), slot, document);
    gtk_window_present(GTK_WINDOW(window));
    if (document->path)
      g_strv_builder_add(paths, document->path);
  }
}

static int on_command_line(GtkApplication *application, GApplicationCommandLine *line) {
  g_auto(GStrv) recovered = recover_work(application);
  g_auto(GStrv) arguments = g_application_command_line_get_arguments(line, NULL);
  for (int i = 1; arguments[i]; i++) {
    g_autoptr(GFile) file = g_application_command_line_create_file_for_arg(line, arguments[i]);
    /* A GFile would take `link/..` for the folder that holds the link. */
    bool is_uri = g_uri_peek_scheme(arguments[i]) && g_file_peek_path(file);
    g_autofree char *path = tw_path_resolve(NULL, is_uri ? g_file_peek_path(file) : arguments[i]);
    if (g_strv_contains((const char *const *)recovered, path))
      continue;
    TwWindow *window = tw_window_new(application);
    tw_document_file_open(tw_window_get_file(window), path);
    gtk_window_present(GTK_WINDOW(window));
  }
  bool wants_new =
      g_variant_dict_contains(g_application_command_line_get_options_dict(line), "new");
  if (wants_new || !gtk_application_get_windows(application)) {
    TwWindow *window = tw_window_new(application);
    if (wants_new)
      tw_document_file_open(tw_window_get_file(window), NULL);
    gtk_window_present(GTK_WINDOW(window));
  }
  return 0;
}

static int on_options(GApplication *application, GVariantDict *options) {
  if (!g_variant_dict_contains(options, "version"))
    return -1;
  g_print("tilewright-editor %s\n", TW_VERSION);
  return 0;
}

/* Each start is a process of its own, with the compiler and the plugins of its own environment. */
GApplication *tw_application_new(void) {
  GApplication *application = G_APPLICATION(adw_application_new(
      "org.tilewright.Tilewright", G_APPLICATION_NON_UNIQUE | G_APPLICATION_HANDLES_COMMAND_LINE));
  g_application_set_option_context_parameter_string(application, _("[FILE…]"));
  g_application_add_main_option(application, "new", 0, 0, G_OPTION_ARG_NONE,
                                _("Start with an unscheduled matrix product"), NULL);
  g_application_add_main_option(application, "version", 0, 0, G_OPTION_ARG_NONE,
                                _("Print the version"), NULL);
  g_signal_connect(application, "handle-local-options", G_CALLBACK(on_options), NULL);
  g_signal_connect(application, "startup", G_CALLBACK(on_startup), NULL);
  g_signal_connect(application, "command-line", G_CALLBACK(on_command_line), NULL);
  return application;
}
