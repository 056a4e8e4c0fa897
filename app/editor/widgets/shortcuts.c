#include "app/editor/widgets/shortcuts.h"

#include "core/base/error.h"

/* A title without keys starts a group. */
typedef struct {
  const char *title;
  const char *keys;
} Shortcut;

static const Shortcut window_shortcuts[] = {
    {N_("Document"), NULL},
    {N_("New kernel"), "<Control>n"},
    {N_("Open"), "<Control>o"},
    {N_("Save"), "<Control>s"},
    {N_("Save as"), "<Control><Shift>s"},
    {N_("Export C"), "<Control>e"},
    {N_("Undo"), "<Control>z"},
    {N_("Redo"), "<Control><Shift>z"},
    {N_("Close the window"), "<Control>w"},
    {N_("Running"), NULL},
    {N_("Compile, check and time"), "<Control>r F5"},
    {N_("Stop"), "<Control>period"},
    {N_("Search for a faster schedule"), "<Control>t"},
    {N_("Compare schedules"), "<Control>d"},
    {N_("Moving around"), NULL},
    {N_("Go to the kernel text"), "<Alt>1"},
    {N_("Go to the steps"), "<Alt>2"},
    {N_("Go to the canvas"), "<Alt>3"},
    {N_("Go to the tabs"), "<Alt>4"},
    {N_("Previous or next tab"), "<Control>Page_Up <Control>Page_Down"},
    {N_("Type a step"), "<Control>l"},
    {N_("Help"), "F1"},
    {N_("Keyboard shortcuts"), "<Control>question"},
    {N_("Find"), "<Control>f"},
    {N_("Next or previous match"), "<Control>g <Control><Shift>g"},
    {NULL, NULL},
};

static const Shortcut pane_shortcuts[] = {
    {N_("Steps"), NULL},
    {N_("See the schedule as it was"), "Up Down"},
    {N_("Change the step"), "F2"},
    {N_("Close or open an entry"), "Left Right"},
    {N_("Switch it off or on"), "<Control>space"},
    {N_("Delete it"), "Delete"},
    {N_("Move it"), "<Alt>Up <Alt>Down"},
    {N_("Copy the steps"), "<Control>c"},
    {N_("Copy this step or entry"), "<Control><Shift>c"},
    {N_("Paste steps"), "<Control>v"},
    {N_("Complete a word"), "Tab"},
    {N_("Panes"), NULL},
    {N_("Hide or show the left side"), "F9"},
    {N_("Hide or show the right side"), "<Shift>F9"},
    {N_("Collapse this pane"), "<Control><Shift>m"},
    {N_("Maximize this pane"), "<Control>m"},
    {N_("Show all panes again"), "Escape"},
    {NULL, NULL},
};

static const Shortcut canvas_shortcuts[] = {
    {N_("Looking around"), NULL},
    {N_("Move among the loops and tensors"), "Up Down Left Right"},
    {N_("Zoom, or fit"), "plus minus 0 f"},
    {N_("Fold"), "z"},
    {N_("Fold or open all stages"), "<Shift>z"},
    {N_("Show reads and writes"), "e"},
    {N_("Select several stages"), "<Shift>Up <Shift>Down"},
    {N_("Add to the selected stages"), "<Control>space"},
    {N_("Select all stages"), "<Control>a"},
    {N_("Editing"), NULL},
    {N_("Show what can be done"), "Return Menu"},
    {N_("Pick up or drop"), "space"},
    {N_("Cancel a drag"), "Escape"},
    {N_("Reorder"), "<Alt>Up <Alt>Down"},
    {N_("Rename"), "F2"},
    {N_("Remove the step"), "Delete"},
    {NULL, NULL},
};

static const Shortcut step_shortcuts[] = {
    {N_("Loops"), NULL},
    {N_("Split"), "s"},
    {N_("Change the factor"), "c"},
    {N_("Vectorize"), "v"},
    {N_("Unroll"), "u"},
    {N_("Parallel"), "p"},
    {N_("Tensorize"), "t"},
    {N_("Fuse with the next loop"), "j"},
    {N_("Last tile"), "l"},
    {N_("Depth of the pipeline"), "d"},
    {N_("Stages and tensors"), NULL},
    {N_("Hand it to the device"), "h"},
    {N_("Cache write"), "w"},
    {N_("Cache read"), "r"},
    {N_("Pack"), "k"},
    {N_("Inline"), "i"},
    {N_("Compute at"), "a"},
    {N_("Store at"), "o"},
    {N_("Keep it in the memory"), "m"},
    {N_("Replace with a call"), "x"},
    {NULL, NULL},
};

/* Before GTK 4.14 this is the only way in. A parent reads its child as it is at this moment. */
static void add_child(void *parent, void *child) {
  GTK_BUILDABLE_GET_IFACE(parent)->add_child(parent, NULL, child, NULL);
}

/* A section is one page of two columns, since GTK 4.8 warns as it lays out a second. It
 * fills the second column only with groups that leave the first the longer. */
static void add_section(GtkWindow *window, const char *name, const char *title,
                        const Shortcut *next) {
  void *section = g_object_new(GTK_TYPE_SHORTCUTS_SECTION, "section-name", name, "title", title,
                               "max-height", G_MAXSHORT, NULL);
  while (next->title) {
    void *group = g_object_new(GTK_TYPE_SHORTCUTS_GROUP, "title", _(next->title), NULL);
    for (next++; next->keys; next++)
      add_child(group, g_object_new(GTK_TYPE_SHORTCUTS_SHORTCUT, "title", _(next->title),
                                    "accelerator", next->keys, NULL));
    add_child(section, group);
  }
  add_child(window, section);
}

void tw_show_shortcuts(GtkWindow *parent) {
  GtkWindow *window = g_object_new(GTK_TYPE_SHORTCUTS_WINDOW, "transient-for", parent, "modal",
                                   true, "destroy-with-parent", true, NULL);
  add_section(window, "window", _("Window"), window_shortcuts);
  add_section(window, "panes", _("Steps and Panes"), pane_shortcuts);
  add_section(window, "canvas", _("Canvas"), canvas_shortcuts);
  add_section(window, "steps", _("Steps on the Canvas"), step_shortcuts);
  gtk_window_present(window);
}
