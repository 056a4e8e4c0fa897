#include "core/insight/playback-words.h"

#include <math.h>

/* Below this share of its lines in use, waste is the thing to know of a tensor. */
static const double POOR_USE = 0.5;

/* A shorter last dimension is more likely the channels of a pixel. */
enum { SHORTEST_ROW = 5 };

static gulong to_plural(double count) {
  return (gulong)fmin(count, 1e9);
}

static char *format_bytes(double bytes) {
  return g_format_size_full((guint64)fmin(bytes, 1e19), G_FORMAT_SIZE_IEC_UNITS);
}

const char *tw_describe_played_loop(TwArena *arena, const TwPlayback *playback) {
  if (!playback->loop)
    return _("The whole run");
  TwOrigin origin = playback->loop->stmt->origin;
  return tw_arena_printf(arena, _("One iteration of %s.%s"), origin.stage, origin.loop);
}

static const char *join(TwArena *arena, const char *first, const char *separator,
                        const char *second) {
  return *first && *second ? tw_arena_printf(arena, "%s%s%s", first, separator, second)
         : *first          ? first
                           : second;
}

const char *tw_describe_iteration(TwArena *arena, const TwMoment *moment) {
  TwPosition position = moment->iteration.position;
  const char *text = "";
  int at = position.vars.count - 1;
  for (const TwScope *scope = position.scope; scope; scope = scope->outer, at--)
    if (scope->stmt->kind == TW_STMT_FOR)
      text = join(arena,
                  tw_arena_printf(arena, "%s = %lld", scope->var->name,
                                  (long long)position.vars.at[at].range.low),
                  ", ", text);
  if (moment->threads < 2)
    return text;
  return join(arena, text, " · ",
              moment->thread > 0
                  ? tw_arena_printf(arena, _("thread %d of %d"), moment->thread, moment->threads)
                  : tw_arena_printf(arena, _("on %d threads"), moment->threads));
}

static double count_bytes(const TwTensorMoment *moment) {
  return moment->buffer_elements * tw_type_size(moment->tensor->buffer->type);
}

static const char *describe_bytes_in(TwArena *arena, double bytes, const TwMemory *memory) {
  g_autofree char *size = format_bytes(bytes);
  return tw_arena_printf(arena, _("%s in %s"), size, memory ? memory->name : "global");
}

static const char *describe_memories(TwArena *arena, const TwMoment *moment) {
  const TwProgram *program = tw_schedule_get_program(moment->playback->schedule);
  const char *text = "";
  for (int i = -1; i < program->memories.count; i++) {
    const TwMemory *memory = i < 0 ? NULL : program->memories.at[i];
    double bytes = 0;
    for (int j = 0; j < moment->tensors.count; j++)
      if (moment->tensors.at[j].tensor->buffer->memory == memory)
        bytes += count_bytes(&moment->tensors.at[j]);
    text = join(arena, text, ", ", bytes > 0 ? describe_bytes_in(arena, bytes, memory) : "");
  }
  return tw_arena_printf(arena, moment->is_rough ? _("Touches at most %s") : _("Touches %s"), text);
}

const char *tw_describe_lines(TwArena *arena, const TwMoment *moment) {
  const TwMachine *machine = &moment->playback->machine;
  if (moment->lines == 0)
    return _("Touches nothing");
  if (moment->playback->uses_device)
    return describe_memories(arena, moment);
  g_autofree char *bytes = tw_machine_describe_bytes(machine, moment->lines * machine->line_bytes);
  return tw_arena_printf(
      arena,
      moment->is_rough
          ? g_dngettext(GETTEXT_PACKAGE, "Touches at most %.0f cache line: %s",
                        "Touches at most %.0f cache lines: %s", to_plural(moment->lines))
          : g_dngettext(GETTEXT_PACKAGE, "Touches %.0f cache line: %s",
                        "Touches %.0f cache lines: %s", to_plural(moment->lines)),
      moment->lines, bytes);
}

static const char *describe_size(TwArena *arena, double lines, int line_bytes) {
  g_autofree char *bytes = format_bytes(lines * line_bytes);
  return tw_arena_printf(
      arena, g_dngettext(GETTEXT_PACKAGE, "%.0f line, %s", "%.0f lines, %s", to_plural(lines)),
      lines, bytes);
}

static const char *describe_rows(TwArena *arena, double rows) {
  return tw_arena_printf(
      arena, g_dngettext(GETTEXT_PACKAGE, "%.0f row", "%.0f rows", to_plural(rows)), rows);
}

static double get_width(const TwTensorMoment *moment) {
  return moment->box.count > 0 ? tw_range_count(moment->box.at[moment->box.count - 1]) : 1;
}

/* A stencil leaves out a few elements at the ends of what are still rows to the eye. */
static bool is_in_rows(const TwTensorMoment *moment) {
  int rank = moment->tensor->rank;
  double length = rank > 1 ? (double)moment->tensor->extents[rank - 1] : 0;
  return length >= SHORTEST_ROW && moment->elements >= 0.9 * moment->rows * length;
}

/* How many of the touched rows a part of them amounts to; 0 if that is not a whole number. */
static double count_rows(const TwTensorMoment *moment, double elements) {
  double rows = elements / moment->elements * moment->rows;
  return is_in_rows(moment) && fabs(rows - round(rows)) < 0.1 && round(rows) < moment->rows
             ? round(rows)
             : 0;
}

/* "3 rows", "6 × 16" */
static const char *describe_shape(TwArena *arena, const TwTensorMoment *moment) {
  const TwPlayedTensor *tensor = moment->tensor;
  double whole = 1, boxed = 1;
  const char *sides = "";
  for (int i = 0; i < tensor->rank; i++) {
    double side = tw_range_count(moment->box.at[i]);
    whole *= (double)tensor->extents[i];
    boxed *= side;
    if (side > 1 || i + 2 >= tensor->rank)
      sides = join(arena, sides, " × ", tw_arena_printf(arena, "%.0f", side));
  }
  if (moment->elements == whole && whole > 1)
    return _("all of it");
  double planes = tensor->rank > 2 ? moment->rows / (double)tensor->extents[tensor->rank - 2] : 0;
  if (is_in_rows(moment) && planes >= 1 && planes == floor(planes) &&
      tw_range_count(moment->box.at[tensor->rank - 2]) == (double)tensor->extents[tensor->rank - 2])
    return tw_arena_printf(
        arena, g_dngettext(GETTEXT_PACKAGE, "%.0f plane", "%.0f planes", to_plural(planes)),
        planes);
  if (is_in_rows(moment))
    return describe_rows(arena, moment->rows);
  if (tensor->rank == 2 && get_width(moment) == 1 && moment->elements > 1)
    return _("a column");
  if (tensor->rank > 1 && moment->elements == boxed && boxed > 1)
    return sides;
  return tw_arena_printf(
      arena,
      g_dngettext(GETTEXT_PACKAGE, "%.0f element", "%.0f elements", to_plural(moment->elements)),
      moment->elements);
}

static double to_percent(double part, double whole) {
  return CLAMP(round(100 * part / whole), 1, 99);
}

/* Of the work that is not done for the first time; NULL if there is none. */
static const char *describe_repeats(TwArena *arena, const TwTensorMoment *moment) {
  bool is_copied = moment->tensor->copy && moment->tensor->copy->kind != TW_STAGE_WRITE_BACK;
  double times = moment->computations / fmax(moment->computed, 1);
  if (moment->computed_again == 0)
    return NULL;
  if (times >= 1.05)
    return tw_arena_printf(arena, is_copied ? _("copied %.*f times") : _("computed %.*f times"),
                           times < 10 && fabs(times - round(times)) >= 0.05, times);
  if (moment->computed_again == moment->computed)
    return is_copied ? _("copied again") : _("computed again");
  double rows = moment->tensor->copy ? 0 : count_rows(moment, moment->computed_again);
  if (rows > 0)
    return moment->tensor->ring_dimension < 0
               ? tw_arena_printf(arena, _("%.0f of them again"), rows)
               : tw_arena_printf(arena, _("%s again"), describe_rows(arena, rows));
  /* xgettext:c-format */
  return tw_arena_printf(arena, _("%.0f%% of it again"),
                         to_percent(moment->computed_again, moment->computed));
}

static const char *describe_ring(TwArena *arena, const TwPlayedTensor *tensor) {
  long long length = tensor->buffer_extents[tensor->ring_dimension];
  int from_last = tensor->rank - 1 - tensor->ring_dimension;
  return tw_arena_printf(arena,
                         tensor->rank == 1 ? _("a ring of %lld elements")
                         : from_last == 0  ? _("a ring of %lld columns")
                         : from_last == 1  ? _("a ring of %lld rows")
                                           : _("a ring of %lld planes"),
                         length);
}

static const char *describe_copy(TwArena *arena, const TwStageInfo *copy) {
  return tw_arena_printf(arena,
                         copy->kind == TW_STAGE_PACK ? _("a pack of %s") : _("a cache of %s"),
                         copy->tensor->name);
}

static const char *describe_idle(TwArena *arena, const TwMoment *moment, int index) {
  const TwTensorMoment *own = &moment->tensors.at[index];
  for (int i = 0; own->copied.count > 0 && i < moment->tensors.count; i++) {
    const TwTensorMoment *other = &moment->tensors.at[i];
    if (other->tensor->source == index && other->elements > 0)
      return tw_arena_printf(arena, _("used through %s"), other->tensor->buffer->name);
  }
  double kept = tw_elements_count(own->states[TW_ELEMENT_KEPT]);
  if (kept == 0)
    return own->states[TW_ELEMENT_DONE].count > 0 ? _("done with") : _("not touched yet");
  g_autofree char *bytes = format_bytes(kept * tw_type_size(own->tensor->buffer->type));
  return tw_arena_printf(arena, _("%s kept for later"), bytes);
}

static const char *describe_reading(TwArena *arena, const TwTensorMoment *moment) {
  double times = round(moment->reads / moment->elements);
  if (moment->read_before == moment->elements)
    return _("read before");
  if (count_rows(moment, moment->read_before) > 0)
    return tw_arena_printf(arena, _("%.0f read before"), count_rows(moment, moment->read_before));
  if (moment->read_before > 0)
    /* xgettext:c-format */
    return tw_arena_printf(arena, _("%.0f%% read before"),
                           to_percent(moment->read_before, moment->elements));
  if (moment->read_later > 0)
    return moment->read_later < moment->elements ? _("partly read later") : _("read again later");
  return times > 1 ? tw_arena_printf(arena, _("read %.0f times"), times) : _("read once");
}

static const char *describe_use(TwArena *arena, const TwTensorMoment *moment,
                                const TwPlayback *playback) {
  double use = count_bytes(moment) / (moment->lines * playback->machine.line_bytes);
  bool is_read = moment->states[TW_ELEMENT_READ].count > 0;
  if (moment->is_rough)
    return _("at most");
  if (use < POOR_USE && moment->lines >= 8 && !playback->uses_device)
    /* xgettext:c-format */
    return tw_arena_printf(arena, _("%.0f%% of each line"), to_percent(use, 1));
  if (moment->states[TW_ELEMENT_WRITTEN].count == 0)
    return describe_reading(arena, moment);
  if (moment->tensor->buffer->kind == TW_TENSOR_INPUT)
    return _("replaced in place");
  if (moment->computed == 0 && is_read)
    return _("updated");
  if (moment->read_later > 0)
    return _("kept for later");
  if (moment->tensor->alloc)
    return _("used at once");
  return is_read ? _("reduced in place") : _("written once");
}

const char *tw_describe_role(TwArena *arena, const TwMoment *moment, int tensor) {
  const TwTensorMoment *own = &moment->tensors.at[tensor];
  const TwPlayedTensor *played = own->tensor;
  const char *repeats = describe_repeats(arena, own);
  const char *subject = played->copy                  ? describe_copy(arena, played->copy)
                        : played->ring_dimension >= 0 ? describe_ring(arena, played)
                                                      : NULL;
  if (subject)
    return join(arena, subject, ", ", repeats ? repeats : own->is_private ? _("per thread") : "");
  if (own->elements == 0)
    return describe_idle(arena, moment, tensor);
  return join(arena, describe_shape(arena, own), ", ",
              repeats ? repeats : describe_use(arena, own, moment->playback));
}

const char *tw_describe_region(TwArena *arena, const TwTensorMoment *moment) {
  const TwPlayedTensor *tensor = moment->tensor;
  if (moment->elements == 0 && moment->copied.count == 0)
    return NULL;
  const char *ranges = "";
  for (int axis = 0; axis < tensor->rank; axis++) {
    int i = 0;
    while (tensor->axes[i] != axis)
      i++;
    TwRange range = tw_range_join(moment->box.count > 0 ? moment->box.at[i] : TW_RANGE_EMPTY,
                                  moment->copied.count > 0 ? moment->copied.at[i] : TW_RANGE_EMPTY);
    ranges =
        join(arena, ranges, ", ",
             tw_arena_printf(arena, "%lld:%lld", (long long)range.low, (long long)range.high + 1));
  }
  return tw_arena_printf(arena, *ranges ? "%s[%s]" : "%s%s", tensor->buffer->name, ranges);
}

const char *tw_describe_tensor(TwArena *arena, const TwMoment *moment, int tensor) {
  const TwTensorMoment *own = &moment->tensors.at[tensor];
  const char *region = tw_describe_region(arena, own);
  const char *text = join(arena, region ? region : own->tensor->buffer->name, " · ",
                          tw_describe_role(arena, moment, tensor));
  if (moment->playback->uses_device && own->lines > 0)
    return join(arena, text, " · ",
                describe_bytes_in(arena, count_bytes(own), own->tensor->buffer->memory));
  int line_bytes = moment->playback->machine.line_bytes;
  return join(arena, text, " · ",
              own->lines > 0 ? describe_size(arena, own->lines, line_bytes) : "");
}
