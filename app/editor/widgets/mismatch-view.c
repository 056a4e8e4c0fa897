#include "app/editor/widgets/mismatch-view.h"

#include "app/editor/widgets/widgets.h"

enum { COLUMN_CHARS = 30 };

static void add_cell(GtkGrid *grid, int column, int row, const char *text, bool is_marked) {
  GtkWidget *cell = tw_paragraph_new(text, row == 0 ? "heading" : column ? "monospace" : NULL);
  g_object_set(cell, "max-width-chars", COLUMN_CHARS, "hexpand", column > 0, "wrap", column > 0,
               "yalign", 0.0, NULL);
  tw_widget_set_class(cell, "dim-label", column == 0 && !is_marked);
  tw_widget_set_class(cell, "difference", is_marked);
  gtk_grid_attach(grid, cell, column, row, 1, 1);
}

GtkWidget *tw_mismatch_view_new(const TwMismatch *mismatch) {
  GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "accessible-role", GTK_ACCESSIBLE_ROLE_GROUP, NULL);
  gtk_widget_add_css_class(GTK_WIDGET(grid), "mismatch");
  g_autofree char *name = g_strdup_printf(_("%s differs in %s"), mismatch->intrinsic,
                                          tw_difference_name(mismatch->difference));
  tw_widget_set_name(grid, name);
  add_cell(grid, 1, 0, _("Region"), false);
  add_cell(grid, 2, 0, mismatch->intrinsic, false);
  for (int i = 0; i < mismatch->rows.count; i++) {
    TwComparison row = mismatch->rows.at[i];
    bool is_marked = i == mismatch->marked;
    /* The sign marks the row for those who cannot tell its colour. */
    g_autofree char *aspect = g_strconcat(is_marked ? "≠ " : "", row.aspect, NULL);
    add_cell(grid, 0, i + 1, aspect, is_marked);
    add_cell(grid, 1, i + 1, row.region, is_marked);
    add_cell(grid, 2, i + 1, row.intrinsic, is_marked);
  }
  return GTK_WIDGET(grid);
}
