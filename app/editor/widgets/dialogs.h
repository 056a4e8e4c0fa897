/* Every dialog, since later versions of GTK and libadwaita replace their types. Each is modal over
 * the window of `owner`, shows its texts as they are, and calls back only while `owner` lives. */
#pragma once

#include <adwaita.h>
#include <stdbool.h>

typedef void (*TwAnswerFunc)(GtkWidget *owner, const char *answer, void *data);

typedef struct {
  const char *title;
  const char *suggested_name; /* to save; NULL to open */
  const char *beside;         /* a file in whose folder to start, or NULL */
  const char *kind;           /* names the filter */
  const char *suffixes[4];    /* without dots */
  const char *shortcut;       /* a folder to offer in the side bar, or NULL */
} TwFileQuestion;

/* The answer is a path. Cancelling calls nothing. */
void tw_choose_file(GtkWidget *owner, TwFileQuestion question, TwAnswerFunc chosen, void *data);

typedef struct {
  const char *id;
  const char *label; /* with a mnemonic */
  AdwResponseAppearance appearance;
} TwDialogChoice;

typedef struct {
  const char *heading;
  const char *body;
  TwDialogChoice choices[3]; /* after Cancel; a suggested one is the default */
  const char *detail;        /* shown in a fixed font, or NULL */
  const char *editable; /* the first text of an entry, whose last is then the answer; or NULL */
  GtkWidget *form;      /* in place of those two; or NULL */
} TwQuestion;

/* The answer is the id of a choice. Cancelling calls nothing. `destroy` frees `data`, if set. */
void tw_ask(GtkWidget *owner, TwQuestion question, TwAnswerFunc answered, void *data,
            GDestroyNotify destroy);
/* For the `form` of a question: whether its choice `id` can be made. */
void tw_allow_choice(GtkWidget *form, const char *id, bool is_allowed);
void tw_show_error(GtkWidget *owner, const char *heading, const GError *error);
void tw_show_about(GtkWidget *owner);

/* A window that is modal over `parent`, and closed by Escape. `content` brings the header bar. */
GtkWindow *tw_show_dialog(GtkWindow *parent, const char *title, int width, int height,
                          void *content);
