#include "canvas/scene/memory.h"

#include "canvas/scene/coloring.h"
#include "canvas/scene/memory-close-up.h"
#include "canvas/scene/paint.h"
#include "core/insight/playback-words.h"

#include <math.h>

enum {
  MARGIN = 3,            /* for outlines */
  LINE = TW_MEMORY_LINE, /* of text */
  ROOMY_PAGE = 640,      /* high */
  COLUMN_GAP = 12,
  ROW_GAP = 6,
  WORD_GAP = 8,
  LEAST_WIDTH = 160, /* of a tensor's panel */
  LEAST_HEIGHT = 96,
  USUAL_HEIGHT = 170,
  MOST_USUAL_ROWS = 6,
};

typedef struct {
  int tensor;
  double weight;
  bool is_close_up;
} Panel;
typedef TW_LIST(Panel) Panels;

typedef struct {
  const TwMemoryPage *page;
  const TwMoment *now;
  TwMemoryDrawing drawing;
  TwArena *arena;
  double left, width;
  GHashTable *swatches;
  bool is_crowded; /* the idle tensors share one line */
} Composer;

static TwText wrap(const char *text, double width) {
  return (TwText){text, TW_FONT_SMALL, width, true};
}

static int count_lines(const Composer *self, TwText text) {
  double one = tw_text_measure(self->drawing.typesetter, tw_small_text(text.text)).height;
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
  double usual =
      tw_drawing_measure(&self->drawing,
                         tw_small_text(tw_describe_lines(self->arena, self->page->typical))) +
      tw_drawing_measure(&self->drawing,
                         tw_small_text(tw_describe_iteration(self->arena, self->page->typical)));
  double present =
      tw_drawing_measure(&self->drawing, lines) + tw_drawing_measure(&self->drawing, position);
  bool is_one_line = MAX(usual + 24, present + 8) < self->width || !*position.text;
  double x =
      self->left + (is_one_line ? self->width - tw_drawing_measure(&self->drawing, position) : 0);
  double below = add_paragraph(self, position, theme->muted, x, top);
  return add_paragraph(self, lines, theme->text, self->left, is_one_line ? top : below) + 8;
}

static double add_footer(Composer *self, double top) {
  const TwMemoryPage *page = self->page;
  TwMemoryFooter footer = {&self->now->playback->machine,
                           page->use,
                           self->left,
                           self->width,
                           .is_roomy = page->has_title || page->size.height >= ROOMY_PAGE,
                           .has_caches = !self->now->playback->uses_device};
  return tw_drawing_add_footer(&self->drawing, &footer, top);
}

static double measure_footer(const Composer *self) {
  Composer trial = *self;
  g_autoptr(TwScene) scene = tw_scene_new();
  trial.drawing.scene = scene;
  return add_footer(&trial, 0);
}

/* Waste matters before size. What the loop does not touch has no weight, and is only named. */
static double weigh(const Composer *self, const TwTensorMoment *moment) {
  const TwPlayedTensor *tensor = moment->tensor;
  if (g_strcmp0(tensor->buffer->name, self->page->selected) == 0)
    return 100;
  if (!tensor->is_in_loop)
    return 0;
  return 1 + 8 * (moment->computed_again > 0) + 4 * (tensor->ring_dimension >= 0) +
         2 * (tensor->copy || !tensor->alloc) + moment->lines / (self->page->typical->lines + 1);
}

static int compare_order(const void *a, const void *b) {
  const Panel *left = a, *right = b;
  return left->tensor != right->tensor ? left->tensor - right->tensor
                                       : left->is_close_up - right->is_close_up;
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
  if (!grid->is_in_lines || self->now->playback->uses_device)
    return tw_arena_printf(self->arena,
                           g_dngettext(GETTEXT_PACKAGE, "cell = %.0f element",
                                       "cell = %.0f elements", (gulong)MIN(count, 1e9)),
                           count);
  count = round(count * tw_type_size(grid->now->tensor->buffer->type) /
                self->now->playback->machine.line_bytes);
  return count > 1 ? tw_arena_printf(self->arena, _("cell = %.0f lines"), count) : NULL;
}

static TwText name_tensor(const Composer *self, int tensor, double limit) {
  return (TwText){self->now->tensors.at[tensor].tensor->buffer->name, TW_FONT_CHIP, limit, false};
}

static TwColor color_tensor(const Composer *self, int tensor) {
  const TwTensor *buffer = self->now->tensors.at[tensor].tensor->buffer;
  return tw_theme_look_up(self->page->theme, self->swatches, buffer->name, buffer->holds);
}

/* Lines of text above the grid: the role is beside the name if there is room, else below. */
static int count_caption_lines(const Composer *self, const TwMoment *moment, int tensor,
                               double width) {
  const char *role = tw_describe_role(self->arena, moment, tensor);
  const double room_for_scale = 124;
  if (tw_drawing_measure(&self->drawing, name_tensor(self, tensor, 0)) +
          tw_drawing_measure(&self->drawing, tw_small_text(role)) + room_for_scale <=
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
  TwColor color = color_tensor(self, tensor);
  double caption = caption_lines * LINE + 3, middle = box.y + LINE / 2.0;
  TwGrid grid = plan_grid(self, tensor, (TwSize){box.width, box.height - caption});
  tw_grid_draw(&self->drawing, &grid, (TwPoint){box.x, box.y + caption}, color);

  double right = box.x + box.width - 6;
  const char *scale = describe_cell(self, &grid);
  if (scale) {
    right -= tw_drawing_measure(&self->drawing, tw_small_text(scale));
    tw_drawing_add_text(&self->drawing, tw_small_text(scale), theme->muted, right, middle);
  }
  const TwItem *name = tw_drawing_add_text(
      &self->drawing, name_tensor(self, tensor, right - box.x - 4), color, box.x, middle);
  TwText role =
      wrap(tw_describe_role(self->arena, self->now, tensor), box.width + COLUMN_GAP / 2.0);
  bool is_wasteful = moment->computed_again > moment->computed / 20; /* more than a shifted tail */
  add_paragraph(self, role, is_wasteful ? theme->error : theme->muted,
                box.x + (caption_lines > 1 ? 0 : name->box.width + 8),
                box.y + (caption_lines > 1 ? LINE - 1 : 0));
  add_region(self, tensor, box);
}

static void add_close_up(Composer *self, int tensor, TwRect box, int caption_lines) {
  TwFocus typical = tw_moment_find_focus(self->arena, self->page->typical, tensor);
  TwFocus focus = tw_moment_find_focus(self->arena, self->now, tensor);
  TwColor color = color_tensor(self, tensor);
  double caption = caption_lines * LINE + 3, middle = box.y + LINE / 2.0;
  tw_close_up_draw(&self->drawing, self->now, &focus, &typical,
                   (TwRect){box.x, box.y + caption, box.width, box.height - caption}, color);
  TwText name = name_tensor(self, tensor, box.width / 3);
  double left = tw_drawing_add_text(&self->drawing, name, color, box.x, middle)->box.width + 8;
  const char *axes =
      tw_close_up_name_axes(self->arena, self->now->playback->insight->nest->kernel, &typical);
  TwText words = {tw_arena_printf(self->arena, _("by element, %s"), axes), TW_FONT_SMALL,
                  box.width - left, false};
  tw_drawing_add_text(&self->drawing, words, self->page->theme->muted, box.x + left, middle);
  const char *needs = tw_describe_focus(self->arena, &focus);
  tw_scene_add(
      self->drawing.scene, NULL,
      (TwItem){.kind = TW_ITEM_NOTE,
               .box = box,
               .name = tw_arena_printf(self->arena, _("dependences of %s"), name.text),
               .tip = typical.front_down == 0
                          ? needs
                          : tw_arena_printf(self->arena,
                                            _("%s. The dashed line is the front of the skew."),
                                            needs)});
}

typedef struct {
  Panels panels;
  int caption_lines;
  double height;
} PanelRow;

static PanelRow plan_row(const Composer *self, Panels panels, double width) {
  PanelRow row = {panels, 1, 0};
  for (const Panel *panel = panels.at; panel < panels.at + panels.count; panel++) {
    if (panel->is_close_up) {
      TwFocus focus = tw_moment_find_focus(self->arena, self->page->typical, panel->tensor);
      row.height = MAX(row.height, tw_close_up_measure(&focus));
      continue;
    }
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

static PanelRow *plan_rows(const Composer *self, Panels panels, int columns) {
  int count = count_rows(panels.count, columns);
  PanelRow *rows = tw_new_array(self->arena, PanelRow, count);
  for (int i = 0, first = 0; i < count; i++, first += columns)
    rows[i] = plan_row(
        self, (Panels){.at = panels.at + first, .count = MIN(columns, panels.count - first)},
        get_panel_width(self, columns));
  return rows;
}

static bool fit_whole(const Composer *self, Panels panels, int columns, double room) {
  const PanelRow *rows = plan_rows(self, panels, columns);
  for (int i = 0; i < count_rows(panels.count, columns); i++)
    room -= rows[i].height;
  return room >= 0;
}

static double add_panels(Composer *self, Panels panels, double top, double room) {
  if (panels.count == 0)
    return top;
  int columns = choose_columns(self, panels.count, room);
  /* Flat tensors, such as vectors, have more use for width than for height. */
  while (columns > 1 && fit_whole(self, panels, columns - 1, room))
    columns--;
  int count = count_rows(panels.count, columns);
  double width = get_panel_width(self, columns);
  const PanelRow *rows = plan_rows(self, panels, columns);
  double limit = find_height_limit(rows, count, room);
  for (const PanelRow *row = rows; row < rows + count; row++) {
    double height = MIN(row->height, limit);
    for (int i = 0; i < row->panels.count; i++)
      (row->panels.at[i].is_close_up ? add_close_up : add_panel)(
          self, row->panels.at[i].tensor,
          (TwRect){self->left + i * (width + COLUMN_GAP), top, width, height - ROW_GAP},
          row->caption_lines);
    top += height;
  }
  return top;
}

/* Why a tensor is only named. */
typedef enum { LIST_NO_ROOM, LIST_KEPT, LIST_DONE, LIST_UNTOUCHED, LIST_IDLE, LIST_COUNT } NameList;

static NameList choose_list(const Composer *self, const TwMoment *moment, Panel panel) {
  const TwElementSet *states = moment->tensors.at[panel.tensor].states;
  return panel.weight > 0                    ? LIST_NO_ROOM
         : self->is_crowded                  ? LIST_IDLE
         : states[TW_ELEMENT_KEPT].count > 0 ? LIST_KEPT
         : states[TW_ELEMENT_DONE].count > 0 ? LIST_DONE
                                             : LIST_UNTOUCHED;
}

static Panels select_list(const Composer *self, const TwMoment *moment, Panels panels,
                          NameList list) {
  Panels chosen = {0};
  for (int i = 0; i < panels.count; i++)
    if (!panels.at[i].is_close_up && choose_list(self, moment, panels.at[i]) == list)
      tw_append(self->arena, &chosen, panels.at[i]);
  return chosen;
}

static double measure_lists(const Composer *self, Panels panels) {
  int usual = 0, present = 0;
  for (NameList list = 0; list < LIST_COUNT; list++) {
    usual += select_list(self, self->page->typical, panels, list).count > 0;
    present += select_list(self, self->now, panels, list).count > 0;
  }
  return panels.count > 0 ? MAX(usual, present) * LINE + ROW_GAP : 0;
}

static TwText count_more(const Composer *self, int count) {
  return tw_small_text(tw_arena_printf(self->arena, _("+%d more"), count));
}

/* Names as many as fit on a line, and counts the rest. */
static void add_list(Composer *self, const char *title, Panels panels, double middle) {
  TwColor muted = self->page->theme->muted;
  double x = self->left + tw_drawing_measure(&self->drawing, tw_small_text(title)) + WORD_GAP;
  tw_drawing_add_text(&self->drawing, tw_small_text(title), muted, self->left, middle);
  int named = 0;
  for (; named < panels.count; named++) {
    int tensor = panels.at[named].tensor, rest = panels.count - named - 1;
    TwText name = name_tensor(self, tensor, 0);
    double next = x + tw_drawing_measure(&self->drawing, name) + WORD_GAP;
    if (next + (rest > 0 ? tw_drawing_measure(&self->drawing, count_more(self, rest)) : -WORD_GAP) >
        self->left + self->width)
      break;
    add_region(
        self, tensor,
        tw_drawing_add_text(&self->drawing, name, color_tensor(self, tensor), x, middle)->box);
    x = next;
  }
  if (named == panels.count)
    return;
  TwStrings others = {0};
  for (int i = named; i < panels.count; i++) {
    tw_append(self->arena, &others, name_tensor(self, panels.at[i].tensor, 0).text);
    add_region(self, panels.at[i].tensor, (TwRect){0});
  }
  g_autofree char *names = tw_join_names(others, G_MAXINT);
  TwItem *note =
      tw_drawing_add_text(&self->drawing, count_more(self, others.count), muted, x, middle);
  note->kind = TW_ITEM_NOTE;
  note->tip = tw_arena_printf(self->arena, _("%s. Select one to see it."), names);
}

static void add_lists(Composer *self, Panels panels, double top) {
  const char *const titles[LIST_COUNT] = {_("Also in use:"), _("Kept for later:"), _("Done with:"),
                                          _("Not touched yet:"), _("Not in this loop:")};
  for (NameList list = 0; list < LIST_COUNT; list++) {
    Panels chosen = select_list(self, self->now, panels, list);
    if (chosen.count == 0)
      continue;
    add_list(self, titles[list], chosen, top + LINE / 2.0);
    top += LINE;
  }
}

/* The heaviest first. */
static Panels list_panels(const Composer *self) {
  Panels panels = {0};
  for (int i = 0; i < self->now->tensors.count; i++) {
    double weight = weigh(self, &self->page->typical->tensors.at[i]);
    bool has_focus = tw_playback_has_focus(self->now->playback, i);
    for (int is_close_up = 0; is_close_up <= has_focus; is_close_up++)
      tw_append(self->arena, &panels, (Panel){i, weight + 2 * has_focus, is_close_up});
  }
  if (panels.count > 0)
    qsort(panels.at, (size_t)panels.count, sizeof(Panel), compare_weights);
  return panels;
}

static int count_active(Panels panels) {
  int count = 0;
  while (count < panels.count && panels.at[count].weight > 0)
    count++;
  return count;
}

static Panels skip_panels(Panels panels, int count) {
  return (Panels){.at = panels.at + count, .count = panels.count - count};
}

static bool have_places(const Composer *self, Panels panels, int count, double room) {
  room -= measure_lists(self, skip_panels(panels, count));
  return count <= count_most_columns(self) * MAX((int)(room / LEAST_HEIGHT), 1);
}

static double add_tensors(Composer *self, Panels panels, double top, double room) {
  if (panels.count == 0)
    return top;
  int count = count_active(panels);
  self->is_crowded = !have_places(self, panels, count, room);
  while (!have_places(self, panels, count, room))
    count--;
  Panels rest = skip_panels(panels, count);
  double lists = measure_lists(self, rest);
  qsort(panels.at, (size_t)count, sizeof(Panel), compare_order);
  top = add_panels(self, (Panels){.at = panels.at, .count = count}, top,
                   MAX(room - lists, LEAST_HEIGHT));
  add_lists(self, rest, top);
  return top + lists;
}

TwMemoryDrawing tw_layout_memory(const TwMemoryPage *page, TwTypesetter *typesetter,
                                 const TwMoment *now) {
  TwScene *scene = tw_scene_new();
  Composer self = {page,
                   now,
                   {page->theme, typesetter, .scene = scene},
                   scene->arena,
                   MARGIN,
                   MAX(page->size.width - 2 * MARGIN, LEAST_WIDTH),
                   .swatches = tw_choose_swatches(scene->arena, now->playback->schedule,
                                                  TW_THEME_TENSOR_COLORS)};
  tw_arena_keep(scene->arena, now->playback->arena);
  double top = add_heading(&self);
  Panels panels = list_panels(&self);
  scene->size = page->size;
  if (page->size.height > 0) {
    double footer = page->size.height - measure_footer(&self);
    double bottom = add_tensors(&self, panels, top, MAX(footer - top, LEAST_HEIGHT));
    add_footer(&self, MAX(footer, bottom));
  } else {
    int rows = count_rows(count_active(panels), MIN(count_most_columns(&self), 3));
    double room = CLAMP(rows, 1.5, MOST_USUAL_ROWS) * USUAL_HEIGHT +
                  measure_lists(&self, skip_panels(panels, count_active(panels)));
    scene->size.height = ceil(add_footer(&self, add_tensors(&self, panels, top, room)));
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
