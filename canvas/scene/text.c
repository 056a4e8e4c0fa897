#include "canvas/scene/text.h"

#include <math.h>
#include <pango/pangocairo.h>

enum { MAX_KEPT_LAYOUTS = 8192 };

static const char *const font_names[TW_FONT_COUNT] = {
    [TW_FONT_TEXT] = "Cantarell, Adwaita Sans, Sans 13px",
    [TW_FONT_SMALL] = "Cantarell, Adwaita Sans, Sans 12px",
    [TW_FONT_LABEL] = "Cantarell, Adwaita Sans, Sans Bold 12px",
    [TW_FONT_TAG] = "Cantarell, Adwaita Sans, Sans Bold 11px",
    [TW_FONT_TICK] = "Cantarell, Adwaita Sans, Sans 9px",
    [TW_FONT_CODE] = "Monospace 13px",
    [TW_FONT_CHIP] = "Monospace Bold 12px",
    [TW_FONT_NAME] = "Monospace Bold 14px",
};

struct TwTypesetter {
  PangoContext *context;
  GHashTable *layouts; /* from a TwText to the PangoLayout that holds its string */
};

static guint hash_text(gconstpointer key) {
  const TwText *text = key;
  return g_str_hash(text->text) * 31 + text->font + (guint)text->limit * TW_FONT_COUNT;
}

static gboolean equal_texts(gconstpointer left, gconstpointer right) {
  const TwText *a = left, *b = right;
  return a->font == b->font && a->limit == b->limit && a->wraps == b->wraps &&
         g_str_equal(a->text, b->text);
}

TwTypesetter *tw_typesetter_new(void) {
  TwTypesetter *self = g_new0(TwTypesetter, 1);
  self->context = pango_font_map_create_context(pango_cairo_font_map_get_default());
  /* Unhinted widths stay true at every zoom. */
  cairo_font_options_t *options = cairo_font_options_create();
  cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
  cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_SLIGHT);
  cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
  pango_cairo_context_set_font_options(self->context, options);
  cairo_font_options_destroy(options);
  pango_context_set_round_glyph_positions(self->context, FALSE);
  self->layouts = g_hash_table_new_full(hash_text, equal_texts, g_free, g_object_unref);
  return self;
}

void tw_typesetter_free(TwTypesetter *typesetter) {
  g_hash_table_unref(typesetter->layouts);
  g_object_unref(typesetter->context);
  g_free(typesetter);
}

static PangoLayout *find_layout(TwTypesetter *self, TwText text) {
  PangoLayout *layout = g_hash_table_lookup(self->layouts, &text);
  if (layout)
    return layout;
  if (g_hash_table_size(self->layouts) >= MAX_KEPT_LAYOUTS)
    g_hash_table_remove_all(self->layouts);
  layout = pango_layout_new(self->context);
  g_autoptr(PangoFontDescription) font = pango_font_description_from_string(font_names[text.font]);
  pango_layout_set_font_description(layout, font);
  pango_layout_set_text(layout, text.text, -1);
  if (text.limit > 0) {
    pango_layout_set_width(layout, pango_units_from_double(text.limit));
    pango_layout_set_wrap(layout, PANGO_WRAP_WORD_CHAR);
    pango_layout_set_ellipsize(layout, text.wraps ? PANGO_ELLIPSIZE_NONE : PANGO_ELLIPSIZE_END);
  }
  text.text = pango_layout_get_text(layout);
  g_hash_table_replace(self->layouts, g_memdup2(&text, sizeof text), layout);
  return layout;
}

static TwSize size_of(PangoLayout *layout) {
  int width, height;
  pango_layout_get_size(layout, &width, &height);
  return (TwSize){ceil(pango_units_to_double(width)), pango_units_to_double(height)};
}

/* Text that fits its limit shares the layout that has none. */
static PangoLayout *shape(TwTypesetter *self, TwText text) {
  PangoLayout *whole = find_layout(self, (TwText){.text = text.text, .font = text.font});
  if (text.limit <= 0 || size_of(whole).width <= text.limit)
    return whole;
  text.limit = MAX(floor(text.limit), 1);
  return find_layout(self, text);
}

TwSize tw_text_measure(TwTypesetter *typesetter, TwText text) {
  return size_of(shape(typesetter, text));
}

void tw_text_draw(TwTypesetter *typesetter, cairo_t *cr, TwText text, double x, double middle,
                  TwColor color) {
  PangoLayout *layout = shape(typesetter, text);
  double baseline = pango_units_to_double(pango_layout_get_baseline(layout));
  cairo_set_source_rgb(cr, color.red, color.green, color.blue);
  cairo_move_to(cr, round(x), round(middle - size_of(layout).height / 2 + baseline) - baseline);
  pango_cairo_show_layout(cr, layout);
  cairo_new_path(cr);
}
