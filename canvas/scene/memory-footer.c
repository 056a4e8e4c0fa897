#include "canvas/scene/memory-footer.h"

#include <math.h>

enum { LINE = TW_MEMORY_LINE, BAR_PITCH = 15, ROOMY_BAR_PITCH = 20, SWATCH = 9, WORD_GAP = 8 };

const char *tw_label_memory_level(const TwMachine *machine, int level) {
  if (level == TW_CACHE_LEVELS)
    return _("Memory");
  return machine->cache_bytes[level] > 0 ? tw_name_memory_level(level) : NULL;
}

static const char *format_share(TwArena *arena, double share, bool is_first) {
  bool is_extreme = share > 0 && share < 1 && (share < 0.0095 || share > 0.99);
  const char *number = share > 0 && share < 0.0005 ? "< 0.1"
                       : is_extreme ? tw_arena_printf(arena, "%.1f", MIN(100 * share, 99.9))
                                    : tw_arena_printf(arena, "%.0f", 100 * share);
  /* xgettext:c-format */
  return tw_arena_printf(arena, is_first ? _("%s%% of all reads") : "%s%%", number);
}

static double add_shares(TwMemoryDrawing *drawing, const TwMemoryFooter *self, double top) {
  const TwTheme *theme = drawing->theme;
  TwArena *arena = drawing->scene->arena;
  double pitch = self->is_roomy ? ROOMY_BAR_PITCH : BAR_PITCH;
  TwText name = {.text = _("Memory"), .font = TW_FONT_LABEL};
  TwRect track = {.x = self->left + tw_drawing_measure(drawing, name) + 10, .height = 8};
  track.width = self->left + self->width - track.x - 8 -
                tw_drawing_measure(drawing, tw_small_text(format_share(arena, 0.999, true)));
  for (int level = 0; level <= TW_CACHE_LEVELS; level++) {
    name.text = tw_label_memory_level(self->machine, level);
    if (!name.text)
      continue;
    double middle = top + pitch / 2;
    top += pitch;
    track.y = round(middle - track.height / 2);
    tw_drawing_add_text(drawing, name, theme->text, self->left, middle);
    tw_drawing_add_bar(drawing, track, tw_color_mix(theme->background, theme->line, 0.45));
    if (!self->use)
      continue;
    double share = self->use->shares[level];
    TwRect bar = {track.x, track.y, MAX(round(share * track.width), 3), track.height};
    if (share >= 0.0005)
      tw_drawing_add_bar(drawing, bar, theme->accent);
    TwText figure = tw_small_text(format_share(arena, share, level == 0));
    tw_drawing_add_text(drawing, figure, theme->muted,
                        self->left + self->width - tw_drawing_measure(drawing, figure), middle);
  }
  return top + 2;
}

static void add_swatch(TwMemoryDrawing *drawing, double x, double middle, TwColor color,
                       bool is_slash) {
  TwRect box = {x, round(middle - SWATCH / 2.0), SWATCH, SWATCH};
  tw_append(drawing->scene->arena, &drawing->cells, (TwCellRun){box, 1, color, is_slash});
}

/* Makes room for a swatch and its text, and returns the left and middle of the swatch. */
static TwPoint add_key(TwMemoryDrawing *drawing, const TwMemoryFooter *self, TwPoint *next,
                       const char *text, double swatch) {
  double width = swatch + tw_drawing_measure(drawing, tw_small_text(text));
  if (next->x > self->left && next->x + width > self->left + self->width)
    *next = (TwPoint){self->left, next->y + LINE};
  TwPoint place = *next;
  tw_drawing_add_text(drawing, tw_small_text(text), drawing->theme->muted, place.x + swatch,
                      place.y);
  next->x += width + 11;
  return place;
}

static double add_legend(TwMemoryDrawing *drawing, const TwMemoryFooter *self, double top) {
  const TwTheme *theme = drawing->theme;
  const char *const names[] = {_("written"), _("read"), _("kept"), _("done with")};
  TwPoint next = {self->left, top + LINE / 2.0}, place;
  for (int state = 0; state < TW_ELEMENT_UNTOUCHED; state++) {
    place = add_key(drawing, self, &next, names[state], SWATCH + 4);
    add_swatch(drawing, place.x, place.y, tw_color_state(theme, theme->text, state), false);
  }
  place = add_key(drawing, self, &next, _("in a buffer"), SWATCH + 8);
  TwRect box = {place.x, round(place.y - SWATCH / 2.0), SWATCH + 4, SWATCH};
  tw_scene_add(drawing->scene, NULL, (TwItem){.box = box, .look = tw_look_held(theme)});
  place = add_key(drawing, self, &next, _("computed again"), SWATCH + 4);
  add_swatch(drawing, place.x, place.y, theme->text, false);
  add_swatch(drawing, place.x, place.y, tw_color_slash(theme), true);
  if (!self->has_caches)
    return next.y + LINE / 2.0;
  const char *scale = _("cell = 1 cache line, or as marked");
  place = (TwPoint){self->left + self->width - tw_drawing_measure(drawing, tw_small_text(scale)),
                    next.y};
  if (place.x < next.x + WORD_GAP)
    place = (TwPoint){self->left, next.y + LINE};
  tw_drawing_add_text(drawing, tw_small_text(scale), theme->muted, place.x, place.y);
  return place.y + LINE / 2.0;
}

double tw_drawing_add_footer(TwMemoryDrawing *drawing, const TwMemoryFooter *self, double top) {
  top = add_legend(drawing, self, top) + 6;
  return self->has_caches ? add_shares(drawing, self, top) : top;
}
