#include "app/editor/widgets/target-checks.h"

#include "core/language/conditions.h"
#include "core/target/target-list.h"

void tw_target_checks_fill(GtkFlowBox *box, const TwDocument *document, TwStrings ticked,
                           GCallback changed, void *owner) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwStrings names = tw_sort_targets(arena, tw_program_list_targets(arena, document->program));
  for (int i = 0; i < names.count; i++) {
    GtkWidget *check = g_object_new(GTK_TYPE_CHECK_BUTTON, "label", names.at[i], "active",
                                    tw_strings_contain(ticked, names.at[i]), NULL);
    tw_listen(check, "toggled", changed, owner);
    gtk_flow_box_append(box, check);
    gtk_widget_set_focusable(gtk_widget_get_parent(check), false);
  }
}

TwStrings tw_target_checks_read(TwArena *arena, GtkFlowBox *box) {
  TwStrings names = {0};
  GtkFlowBoxChild *child;
  for (int i = 0; (child = gtk_flow_box_get_child_at_index(box, i)); i++) {
    GtkCheckButton *check = GTK_CHECK_BUTTON(gtk_flow_box_child_get_child(child));
    if (gtk_check_button_get_active(check))
      tw_append(arena, &names, tw_arena_strdup(arena, gtk_check_button_get_label(check)));
  }
  return names;
}
