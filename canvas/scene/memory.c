#include "canvas/scene/memory.h"

#include "canvas/scene/paint.h"
#include "core/insight/playback-words.h"

#include <math.h>

enum {
  MARGIN = 3, /* for outlines */
  LINE = 17,  /* of text */
  BAR_PITCH = 15,
  COLUMN_GAP = 12,
  ROW_GAP = 3,
  SWATCH = 9,
  LEAST_WIDTH = 160, /* of a tensor's panel */
  LEAST_HEIGHT = 96,
  ROOMY_HEIGHT = 104,
  USUAL_HEIGHT = 170,
  MOST_USUAL_ROWS = 6,
};

typedef struct {
  int tensor;
  double weight;
} Panel;
typedef TW_LIST(Panel) Panels;

typedef struct {
  const TwMemoryPage *page;
  const TwMoment *now;
  TwMemoryDrawing drawing;
  TwArena *arena;
  double left, width;
} Composer;

static TwText small(const char *text) {
  return (TwText){.text = text, .font = TW_FONT_SMALL};
}

static double width_of(const Composer *self, TwText text) {
  return tw_text_measure(self->drawing.typesetter, text).width;
}

static TwText wrap(const char *text, double width) {
  return (TwText){text, TW_FONT_SMALL, width, true};
}

static int count_lines(const Composer *self, TwText text) {
  double one = tw_text_measure(self->drawing.typesetter, small(text.text)).height;
  return (int)round(tw_text_measure(self->drawing.typesetter, text).height / one);
}

/* Returns the top of what follows. */
static double add_paragraph(Composer *self, TwText text, TwColor ink, double x, double top) {
  double height = count_lines(self, text) * LINE;
  tw_drawing_add_text(&self->drawing, text, ink, x, top + height / 2);
  return top + height;
}

static double add_heading(Composer *self) {
  const TwTheme *theme = self->page->theme;
  double top = 0;
  if (self->page->has_title) {
    TwText title = {tw_describe_played_loop(self->arena, self->now->playback), TW_FONT_NAME,
                    self->width, false};
    tw_drawing_add_text(&self->drawing, title, theme->text, self->left, 10);
    top = 24;
  }
  TwText lines = wrap(tw_describe_lines(self->arena, self->now), self->width);
  TwText position = wrap(tw_describe_iteration(self->arena, self->now), self->width);
  double usual = width_of(self, small(tw_describe_lines(self->arena, self->page->typical))) +
                 width_of(self, small(tw_describe_iteration(self->arena, self->page->typical)));
  double present = width_of(self, lines) + width_of(self, position);
  bool is_one_line = MAX(usual + 24, present + 8) < self->width || !*position.text;
  double x = self->left + (is_one_line ? self->width - width_of(self, position) : 0);
  double below = add_paragraph(self, position, theme->muted, x, top);
  return add_paragraph(self, lines, theme->text, self->left, is_one_line ? top : below) + 8;
}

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

static double add_shares(Composer *self, double top) {
  const TwTheme *theme = self->page->theme;
  const TwMachine *machine = &self->now->playback->machine;
  TwText name = {.text = _("Memory"), .font = TW_FONT_LABEL};
  TwRect track = {.x = self->left + width_of(self, name) + 10, .height = 8};
  track.width = self->left + self->width - track.x - 8 -
                width_of(self, small(format_share(self->arena, 0.999, true)));
  for (int level = 0; level <= TW_CACHE_LEVELS; level++) {
    name.text = tw_label_memory_level(machine, level);
    if (!name.text)
      continue;
    double middle = top + BAR_PITCH / 2.0;
    top += BAR_PITCH;
    track.y = round(middle - track.height / 2);
    tw_drawing_add_text(&self->drawing, name, theme->text, self->left, middle);
    tw_drawing_add_bar(&self->drawing, track, tw_color_mix(theme->background, theme->line, 0.45));
    if (!self->page->use)
      continue;
    double share = self->page->use->shares[level];
    TwRect bar = {track.x, track.y, MAX(round(share * track.width), 3), track.height};
    if (share >= 0.0005)
      tw_drawing_add_bar(&self->drawing, bar, theme->accent);
    TwText figure = small(format_share(self->arena, share, level == 0));
    tw_drawing_add_text(&self->drawing, figure, theme->muted,
                        self->left + self->width - width_of(self, figure), middle);
  }
  return top + 2;
}

static void add_swatch(Composer *self, double x, double middle, TwColor color, bool is_slash) {
  TwRect box = {x, round(middle - SWATCH / 2.0), SWATCH, SWATCH};
  tw_append(self->arena, &self->drawing.cells, (TwCellRun){box, 1, color, is_slash});
}

/* Makes room for a swatch and its text, and returns the left and middle of the swatch. */
static TwPoint add_key(Composer *self, TwPoint *next, const char *text, double swatch) {
  double width = swatch + width_of(self, small(text));
  if (next->x > self->left && next->x + width > self->left + self->width)
    *next = (TwPoint){self->left, next->y + LINE};
  TwPoint place = *next;
  tw_drawing_add_text(&self->drawing, small(text), self->page->theme->muted, place.x + swatch,
                      place.y);
  next->x += width + 11;
  return place;
}

static double add_legend(Composer *self, double top) {
  const TwTheme *theme = self->page->theme;
  const char *const names[] = {_("written"), _("read"), _("kept"), _("done with")};
  TwPoint next = {self->left, top + LINE / 2.0}, place;
  for (int state = 0; state < TW_ELEMENT_UNTOUCHED; state++) {
    place = add_key(self, &next, names[state], SWATCH + 4);
    add_swatch(self, place.x, place.y, tw_color_state(theme, theme->text, state), false);
  }
  place = add_key(self, &next, _("in a buffer"), SWATCH + 8);
  TwRect box = {place.x, round(place.y - SWATCH / 2.0), SWATCH + 4, SWATCH};
  tw_scene_add(self->drawing.scene, NULL, (TwItem){.box = box, .look = tw_look_held(theme)});
  place = add_key(self, &next, _("computed again"), SWATCH + 4);
  add_swatch(self, place.x, place.y, theme->text, false);
  add_swatch(self, place.x, place.y, tw_color_slash(theme), true);
  add_key(self, &next, _("a cell is a cache line, or as marked"), 0);
  return next.y + LINE / 2.0;
}

static double add_footer(Composer *self, double top) {
  return add_shares(self, add_legend(self, top) + 6);
}

static double measure_footer(const Composer *self) {
  Composer trial = *self;
  g_autoptr(TwScene) scene = tw_scene_new();
  trial.drawing.scene = scene;
  return add_footer(&trial, 0);
}

/* What the loop touches matters before what it does not, and waste before size. */
static double weigh(const Composer *self, const TwTensorMoment *moment) {
  const TwPlayedTensor *tensor = moment->tensor;
  if (g_strcmp0(tensor->buffer->name, self->page->selected) == 0)
    return 100;
  if (!tensor->is_in_loop)
    return moment->states[TW_ELEMENT_KEPT].count > 0 ? 0.5 : 0;
  return 1 + 8 * (moment->computed_again > 0) + 4 * (tensor->ring_dimension >= 0) +
         2 * (tensor->copy || !tensor->alloc) + moment->lines / (self->page->typical->lines + 1);
}

static int compare_order(const void *a, const void *b) {
  const Panel *left = a, *right = b;
  int idleness = (left->weight < 1) - (right->weight < 1);
  return idleness != 0 ? idleness : left->tensor - right->tensor;
}

static int compare_weights(const void *a, const void *b) {
  const Panel *left = a, *right = b;
  return left->weight != right->weight ? (left->weight < right->weight ? 1 : -1)
                                       : compare_order(a, b);
}

static int count_rows(int panels, int columns) {
  return (panels + columns - 1) / columns;
}

static double get_panel_width(const Composer *self, int columns) {
  return floor((self->width + COLUMN_GAP) / columns) - COLUMN_GAP;
}

static int count_most_columns(const Composer *self) {
  return MAX((int)(self->width + COLUMN_GAP) / (LEAST_WIDTH + COLUMN_GAP), 1);
}

/* Those that the loop touches may be small; the others only fill what room is left. */
static int count_drawn(const Composer *self, Panels panels, double height) {
  int in_loop = 0, columns = count_most_columns(self);
  while (in_loop < panels.count && panels.at[in_loop].weight >= 1)
    in_loop++;
  int count = MIN(in_loop, columns * MAX((int)(height / LEAST_HEIGHT), 1));
  return MIN(MAX(count, columns * (int)(height / ROOMY_HEIGHT)), panels.count);
}

/* As many as make the panels largest. */
static int choose_columns(const Composer *self, int panels, double height) {
  int best = 1;
  double best_size = 0;
  for (int columns = 1; columns <= MIN(count_most_columns(self), panels); columns++) {
    double size = MIN(get_panel_width(self, columns) / 1.2, height / count_rows(panels, columns));
    best = size > best_size ? columns : best;
    best_size = MAX(size, best_size);
  }
  return best;
}

static TwGrid plan_grid(const Composer *self, int tensor, TwSize room) {
  return tw_grid_plan(self->arena, &self->now->tensors.at[tensor],
                      &self->page->typical->tensors.at[tensor],
                      self->now->playback->machine.line_bytes, room);
}

/* NULL if a cell is one line. */
static const char *describe_cell(const Composer *self, const TwGrid *grid) {
  double count = grid->cell_elements;
  if (!grid->is_in_lines)
    return tw_arena_printf(
        self->arena,
        g_dngettext(GETTEXT_PACKAGE, "%.0f element", "%.0f elements", (gulong)MIN(count, 1e9)),
        count);
  count = round(count * tw_type_size(grid->now->tensor->buffer->type) /
                self->now->playback->machine.line_bytes);
  return count > 1 ? tw_arena_printf(self->arena, _("%.0f lines"), count) : NULL;
}

static TwText name_tensor(const Composer *self, int tensor, double limit) {
  return (TwText){self->now->tensors.at[tensor].tensor->buffer->name, TW_FONT_CHIP, limit, false};
}

/* Lines of text above the grid: the role is beside the name if there is room, else below. */
static int count_caption_lines(const Composer *self, const TwMoment *moment, int tensor,
                               double width) {
  const char *role = tw_describe_role(self->arena, moment, tensor);
  const double room_for_scale = 96;
  if (width_of(self, name_tensor(self, tensor, 0)) + width_of(self, small(role)) + room_for_scale <=
      width)
    return 1;
  return 1 + count_lines(self, wrap(role, width + COLUMN_GAP / 2.0));
}

static void add_region(Composer *self, int tensor, TwRect box) {
  const char *name =
      tw_arena_printf(self->arena, _("region %s"), name_tensor(self, tensor, 0).text);
  tw_scene_add(self->drawing.scene, NULL,
               (TwItem){.kind = TW_ITEM_NOTE,
                        .box = box,
                        .name = name,
                        .tip = tw_describe_tensor(self->arena, self->now, tensor)});
}

static void add_panel(Composer *self, int tensor, TwRect box, int caption_lines) {
  const TwTheme *theme = self->page->theme;
  const TwTensorMoment *moment = &self->now->tensors.at[tensor];
  TwColor color =
      tw_theme_color_tensor(theme, self->now->playback->schedule, moment->tensor->buffer);
  double caption = caption_lines * LINE + 3, middle = box.y + LINE / 2.0;
  TwGrid grid = plan_grid(self, tensor, (TwSize){box.width, box.height - caption});
  tw_grid_draw(&self->drawing, &grid, (TwPoint){box.x, box.y + caption}, color);

  double right = box.x + box.width - 6;
  const char *scale = describe_cell(self, &grid);
  if (scale) {
    right -= width_of(self, small(scale));
    tw_drawing_add_text(&self->drawing, small(scale), theme->muted, right, middle);
    right -= 10;
    TwItem cell = {.box = {right, round(middle - 3), 7, 7},
                   .look = {.stroke = theme->muted, .line_width = 1}};
    tw_scene_add(self->drawing.scene, NULL, cell);
  }
  const TwItem *name = tw_drawing_add_text(
      &self->drawing, name_tensor(self, tensor, right - box.x - 4), color, box.x, middle);
  TwText role =
      wrap(tw_describe_role(self->arena, self->now, tensor), box.width + COLUMN_GAP / 2.0);
  add_paragraph(self, role, moment->computed_again > 0 ? theme->error : theme->muted,
                box.x + (caption_lines > 1 ? 0 : name->box.width + 8),
                box.y + (caption_lines > 1 ? LINE - 1 : 0));
  add_region(self, tensor, box);
}

typedef struct {
  Panels panels;
  int caption_lines;
  double height;
} PanelRow;

static PanelRow plan_row(const Composer *self, Panels panels, double width) {
  PanelRow row = {panels, 1, 0};
  for (const Panel *panel = panels.at; panel < panels.at + panels.count; panel++) {
    int usual = count_caption_lines(self, self->page->typical, panel->tensor, width);
    int present = count_caption_lines(self, self->now, panel->tensor, width);
    row.caption_lines = MAX(row.caption_lines, MAX(usual, present));
    double height = plan_grid(self, panel->tensor, (TwSize){width, 1.1 * width}).size.height;
    row.height = MAX(row.height, height);
  }
  row.height += row.caption_lines * LINE + 3 + ROW_GAP;
  return row;
}

/* Rows of small tensors take only what they need, and the others share the rest equally. */
static double find_height_limit(const PanelRow *rows, int count, double room) {
  double limit = floor(room / count);
  for (int round = 0; round < count; round++) {
    double left = room;
    int cut = 0;
    for (int i = 0; i < count; i++) {
      cut += rows[i].height > limit;
      left -= rows[i].height > limit ? 0 : rows[i].height;
    }
    limit = cut > 0 ? floor(left / cut) : limit;
  }
  return limit;
}

static double add_panels(Composer *self, Panels panels, double top, double room) {
  if (panels.count == 0)
    return top;
  int columns = choose_columns(self, panels.count, room), count = count_rows(panels.count, columns);
  double width = get_panel_width(self, columns);
  PanelRow *rows = tw_new_array(self->arena, PanelRow, count);
  for (int i = 0, first = 0; i < count; i++, first += columns)
    rows[i] = plan_row(
        self, (Panels){.at = panels.at + first, .count = MIN(columns, panels.count - first)},
        width);
  double limit = find_height_limit(rows, count, room);
  for (const PanelRow *row = rows; row < rows + count; row++) {
    double height = MIN(row->height, limit);
    for (int i = 0; i < row->panels.count; i++)
      add_panel(self, row->panels.at[i].tensor,
                (TwRect){self->left + i * (width + COLUMN_GAP), top, width, height - ROW_GAP},
                row->caption_lines);
    top += height;
  }
  return top;
}

/* Names as many as fit on a line. */
static double add_left_out(Composer *self, Panels panels, double top) {
  const char *names = "";
  const char *text = tw_arena_printf(self->arena, _("Not drawn: %d more"), panels.count);
  for (int i = 0; i < panels.count; i++) {
    int rest = panels.count - i - 1;
    names = tw_arena_printf(self->arena, "%s%s%s", names, i > 0 ? ", " : "",
                            name_tensor(self, panels.at[i].tensor, 0).text);
    const char *longer =
        rest > 0 ? tw_arena_printf(self->arena, _("Not drawn: %s and %d more"), names, rest)
                 : tw_arena_printf(self->arena, _("Not drawn: %s"), names);
    text = width_of(self, small(longer)) <= self->width ? longer : text;
    add_region(self, panels.at[i].tensor, (TwRect){0});
  }
  TwItem *note = tw_drawing_add_text(&self->drawing, small(text), self->page->theme->muted,
                                     self->left, top + LINE / 2.0 - 2);
  note->kind = TW_ITEM_NOTE;
  note->tip = tw_arena_printf(self->arena, _("%s. Select one to see it."), names);
  return top + LINE;
}

static double add_tensors(Composer *self, double top, double room) {
  Panels panels = {0};
  for (int i = 0; i < self->now->tensors.count; i++)
    tw_append(self->arena, &panels, (Panel){i, weigh(self, &self->page->typical->tensors.at[i])});
  if (panels.count == 0)
    return top;
  qsort(panels.at, (size_t)panels.count, sizeof(Panel), compare_weights);
  room -= count_drawn(self, panels, room) < panels.count ? LINE : 0;
  Panels drawn = {.at = panels.at, .count = count_drawn(self, panels, room)};
  Panels rest = {.at = panels.at + drawn.count, .count = panels.count - drawn.count};
  qsort(drawn.at, (size_t)drawn.count, sizeof(Panel), compare_order);
  top = add_panels(self, drawn, top, room);
  return rest.count > 0 ? add_left_out(self, rest, top) : top;
}

TwMemoryDrawing tw_layout_memory(const TwMemoryPage *page, TwTypesetter *typesetter,
                                 const TwMoment *now) {
  TwScene *scene = tw_scene_new();
  Composer self = {page,         now,    {page->theme, typesetter, .scene = scene},
                   scene->arena, MARGIN, MAX(page->size.width - 2 * MARGIN, LEAST_WIDTH)};
  tw_arena_keep(scene->arena, now->playback->arena);
  double top = add_heading(&self);
  scene->size = page->size;
  if (page->size.height > 0) {
    double footer = page->size.height - measure_footer(&self);
    double bottom = add_tensors(&self, top, MAX(footer - top, LEAST_HEIGHT));
    add_footer(&self, MAX(footer, bottom));
  } else {
    int rows = count_rows(now->tensors.count, MIN(count_most_columns(&self), 3));
    double room = CLAMP(rows, 1.5, MOST_USUAL_ROWS) * USUAL_HEIGHT;
    scene->size.height = ceil(add_footer(&self, add_tensors(&self, top, room)));
  }
  return self.drawing;
}

void tw_memory_drawing_clear(TwMemoryDrawing *drawing) {
  g_clear_pointer(&drawing->scene, tw_scene_unref);
}

void tw_paint_memory(cairo_t *cr, const TwMemoryDrawing *drawing) {
  cairo_set_line_width(cr, 1.5);
  for (int i = 0; i < drawing->cells.count; i++) {
    const TwCellRun *run = &drawing->cells.at[i];
    TwRect cell = run->first;
    for (int j = 0; j < run->count; j++, cell.x += cell.width + TW_CELL_GAP) {
      if (run->is_slash) {
        cairo_move_to(cr, cell.x + 0.5, cell.y + cell.height - 0.5);
        cairo_rel_line_to(cr, cell.width - 1, 1 - cell.height);
      } else {
        cairo_rectangle(cr, cell.x, cell.y, cell.width, cell.height);
      }
    }
    tw_paint_set_color(cr, run->color, 1);
    (run->is_slash ? cairo_stroke : cairo_fill)(cr);
  }
  tw_paint_scene(cr, drawing->typesetter, drawing->scene);
}
