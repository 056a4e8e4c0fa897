#include "app/editor/application.h"
#include "app/editor/model/data-files.h"
#include "core/base/error.h"

#include <locale.h>

int main(int argc, char **argv) {
  setlocale(LC_ALL, "");
  g_autofree char *translations = tw_find_data_folder("locale");
  bindtextdomain(GETTEXT_PACKAGE, translations);
  bind_textdomain_codeset(GETTEXT_PACKAGE, "UTF-8");
  textdomain(GETTEXT_PACKAGE);
  g_set_application_name("Tilewright");

  g_autoptr(GApplication) application = tw_application_new();
  return g_application_run(application, argc, argv);
}
