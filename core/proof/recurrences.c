/* late-reads.c finds the read at fault. This file words the refusal, and tries each remedy on a
 * copy of the recurrence before it names it. */
#include "core/proof/recurrences.h"

#include "core/ir/attributes.h"
#include "core/proof/bad-reads.h"
#include "core/proof/late-reads.h"

enum { MOST_DATA_SHOWN = 6 };

/* One recurrence, and the read that it is refused for. */
typedef struct {
  TwOrderCheck *check;
  TwStages members;
  TwMemberReads reads;
  TwLateRead late;
} Inquiry;

static const char *get_name(const Inquiry *inquiry, int member) {
  return inquiry->members.at[member]->tensor->name;
}

/* A reduction inside a stage runs before it, and yet stands after its name in the text. */
static bool reads_own_stage(const Inquiry *inquiry) {
  TwMemberRead read = inquiry->late.read;
  TwLocation reader = inquiry->members.at[read.reader]->where;
  TwLocation source = inquiry->members.at[read.source]->where;
  return read.source >= read.reader &&
         (source.line < reader.line ||
          (source.line == reader.line && source.column <= reader.column));
}

static const char *name_reader(const Inquiry *inquiry, TwBindings point) {
  TwArena *arena = inquiry->check->arena;
  const TwStage *reader = inquiry->members.at[inquiry->late.read.reader];
  int64_t *indices = tw_new_array(arena, int64_t, reader->axes.count);
  for (int i = 0; i < reader->axes.count; i++)
    indices[i] = tw_bindings_find(point, reader->axes.at[i].var)->value;
  return tw_name_indexed(arena, reader->tensor->name, indices, reader->axes.count);
}

/* The search for data looks for reads out of bounds, and all are so in a tensor with no elements.
 */
static bool find_data(const Inquiry *inquiry, TwBadRead *example) {
  TwArena *arena = inquiry->check->arena;
  const TwLateRead *late = &inquiry->late;
  TwGuardedLoad load = late->read.load;
  TwTensor *empty = tw_clone(arena, TwTensor, load.load->tensor);
  empty->shape = tw_list_copy(arena, empty->shape);
  for (int i = 0; i < empty->shape.count; i++)
    empty->shape.at[i] = tw_int(arena, 0);
  load.load = tw_load(arena, empty, load.load->args);
  for (int i = 0; i < late->tests.count; i++)
    tw_append(arena, &load.guards, (TwGuard){late->tests.at[i], true});
  return tw_find_bad_read(arena, inquiry->check->kernel, inquiry->members.at[late->read.reader],
                          load, example->point, example);
}

/* "with n = 2, S[0] reads S[1]", or NULL if no true example was found. */
static const char *describe_example(const Inquiry *inquiry) {
  TwArena *arena = inquiry->check->arena;
  const TwLateRead *late = &inquiry->late;
  TwBadRead example = {late->witness.sizes, .element = late->witness.element};
  for (int i = 0; i < late->witness.iteration.count; i++)
    tw_append(arena, &example.point, late->witness.iteration.at[i]);
  if (!late->is_exact && !find_data(inquiry, &example))
    return NULL;
  const char *given = tw_format_bindings(
      arena, (TwBindings){.at = example.point.at, .count = late->witness.sizes.count});
  for (int i = 0; i < MIN(example.data.count, MOST_DATA_SHOWN); i++)
    given = tw_arena_printf(arena, "%s%s%s", given, *given ? ", " : "", example.data.at[i]);
  const char *reader = name_reader(inquiry, example.point);
  const char *source = get_name(inquiry, late->read.source);
  if (!*given)
    return tw_arena_printf(arena, _("%s reads %s[%s]"), reader, source, example.element);
  return tw_arena_printf(arena,
                         example.data.count > MOST_DATA_SHOWN
                             ? _("with %s and further data, %s reads %s[%s]")
                             : _("with %s, %s reads %s[%s]"),
                         given, reader, source, example.element);
}

static TwStage *edit_member(TwArena *arena, TwStages members, int position) {
  TwStage *copy = tw_clone(arena, TwStage, members.at[position]);
  copy->axes = tw_list_copy(arena, copy->axes);
  members.at[position] = copy;
  return copy;
}

/* Turns a loop of the reader round, in every member that shares it. */
static void turn_loop(TwArena *arena, TwStages members, int reader, int level) {
  int member = reader;
  while (member > 0 && members.at[member]->shared_axes > level)
    member--;
  do {
    TwAxis *axis = &edit_member(arena, members, member)->axes.at[level];
    axis->is_reversed = !axis->is_reversed;
  } while (++member < members.count && members.at[member]->shared_axes > level);
}

/* Turns round one loop after another, as long as each late read points at a new one. */
static const char *suggest_directions(const Inquiry *inquiry) {
  TwArena *arena = inquiry->check->arena;
  TwStages members = tw_list_copy(arena, inquiry->members);
  TwLateRead late = inquiry->late;
  TwStrings turned = {0};
  do {
    int reader = late.read.reader;
    if (late.level == late.common ||
        members.at[reader]->axes.at[late.level].is_reversed !=
            inquiry->members.at[reader]->axes.at[late.level].is_reversed)
      return NULL;
    turn_loop(arena, members, reader, late.level);
    TwAxis axis = members.at[reader]->axes.at[late.level];
    tw_append(arena, &turned,
              tw_arena_printf(arena, axis.is_reversed ? "`reverse %s`" : _("`%s` without reverse"),
                              axis.var->name));
  } while (tw_find_late_read(inquiry->check, members, inquiry->reads, false, &late));
  g_autofree char *axes = tw_join_names(turned, G_MAXINT);
  bool is_shared = !reads_own_stage(inquiry);
  return tw_arena_printf(arena,
                         is_shared ? _("Run the other way: write %s in the axes of all the stages "
                                       "that share that loop.")
                                   : _("Run the other way: write %s in its axes."),
                         axes);
}

/* The source is written above its reader, so only a loop that holds both can make it late. */
static const char *explain_shared_loop(const Inquiry *inquiry, const char *directions) {
  TwArena *arena = inquiry->check->arena;
  TwLateRead late = inquiry->late, other;
  const char *source = get_name(inquiry, late.read.source);
  const char *axis = inquiry->members.at[late.read.reader]->axes.at[late.level].var->name;
  const char *cause = tw_arena_printf(
      arena, _("They share the loop %s, as their axes have the same name, extent and direction."),
      axis);
  TwStages members = tw_list_copy(arena, inquiry->members);
  edit_member(arena, members, late.read.source + 1)->shared_axes = late.level;
  if (!tw_find_late_read(inquiry->check, members, inquiry->reads, false, &other))
    return tw_arena_printf(
        arena, _("%s Give that axis another name in %s, so that each stage has a loop of its own."),
        cause, source);
  return tw_arena_printf(arena, "%s %s", cause,
                         directions ? directions : _("Read only elements that come earlier."));
}

static const char *explain_later_stage(const Inquiry *inquiry) {
  TwArena *arena = inquiry->check->arena;
  TwLateRead late = inquiry->late;
  const TwStage *reader = inquiry->members.at[late.read.reader];
  const char *source = get_name(inquiry, late.read.source);
  if (late.common == 0)
    return tw_arena_printf(arena,
                           _("%s is defined below it and shares no loop with it. Stages share only "
                             "leading axes of the same name, extent and direction, and only with "
                             "their neighbours."),
                           source);
  const char *axis = reader->axes.at[late.common - 1].var->name;
  return tw_arena_printf(arena,
                         _("%s is defined below it, so it runs later in each iteration of %s, the "
                           "innermost loop that they share. Move it up, or read it at an earlier "
                           "%s."),
                         source, axis, axis);
}

static const char *suggest_remedy(const Inquiry *inquiry) {
  TwLateRead late = inquiry->late;
  bool is_from_data = tw_exprs_need_data(late.read.load.load->args);
  if (late.level == late.common && !reads_own_stage(inquiry))
    return explain_later_stage(inquiry);
  const char *directions = suggest_directions(inquiry);
  if (late.read.source < late.read.reader && !is_from_data)
    return explain_shared_loop(inquiry, directions);
  if (directions)
    return directions;
  if (is_from_data)
    return _("Compare the index with the stage's axis in a select(), or clamp it to earlier "
             "elements.");
  return late.level == late.common
             ? _("An element cannot read itself. Read only earlier ones, or accumulate with a "
                 "reduction such as sum.")
             : _("No direction suits all the reads. Put first an axis along which they all look "
                 "back, such as one that counts steps.");
}

static const TwLocation *locate(const Inquiry *inquiry) {
  TwMemberRead read = inquiry->late.read;
  return read.load.load->where ? read.load.load->where : &inquiry->members.at[read.reader]->where;
}

static bool check_order(Inquiry *inquiry, GError **error) {
  if (!tw_find_late_read(inquiry->check, inquiry->members, inquiry->reads, false, &inquiry->late))
    return true;
  const char *reader = get_name(inquiry, inquiry->late.read.reader);
  const char *source = get_name(inquiry, inquiry->late.read.source);
  if (inquiry->late.is_undecided)
    return tw_fail(
        error, TW_ERROR_LIMIT, locate(inquiry),
        _("Showing that this element of %s is computed in time takes more than the limit "
          "on the work of that check. Simplify its index and the conditions around it."),
        source);
  if (!error)
    return false;
  const char *example = describe_example(inquiry), *remedy = suggest_remedy(inquiry);
  if (!example)
    return tw_fail(error, TW_ERROR_REFUSED, locate(inquiry),
                   _("%s may read an element of %s that is not yet computed: no example was found, "
                     "but the element could not be shown to come earlier. %s"),
                   reader, source, remedy);
  return tw_fail(error, TW_ERROR_REFUSED, locate(inquiry),
                 _("%s reads an element of %s that is not yet computed: %s. %s"), reader, source,
                 example, remedy);
}

/* The reads that every element makes, without those of a member that has a start. */
static TwMemberReads list_endless_reads(const Inquiry *inquiry) {
  TwArena *arena = inquiry->check->arena;
  TwMemberReads reads = {0};
  for (int i = 0; i < inquiry->reads.count; i++)
    if (inquiry->reads.at[i].load.guards.count == 0)
      tw_append(arena, &reads, inquiry->reads.at[i]);
  for (int before = -1; reads.count != before;) {
    bool *goes_on = tw_new_array(arena, bool, inquiry->members.count);
    before = reads.count;
    reads.count = 0;
    for (int i = 0; i < before; i++)
      goes_on[reads.at[i].reader] = true;
    for (int i = 0; i < before; i++)
      if (goes_on[reads.at[i].source])
        reads.at[reads.count++] = reads.at[i];
  }
  return reads;
}

static bool check_start(Inquiry *inquiry, GError **error) {
  TwArena *arena = inquiry->check->arena;
  TwMemberReads endless = list_endless_reads(inquiry);
  if (!tw_find_late_read(inquiry->check, inquiry->members, endless, true, &inquiry->late) ||
      inquiry->late.is_undecided)
    return true;
  TwStrings names = {0};
  for (int i = 0; i < endless.count; i++)
    if (!tw_strings_contain(names, get_name(inquiry, endless.at[i].source)))
      tw_append(arena, &names, get_name(inquiry, endless.at[i].source));
  const char *example = describe_example(inquiry);
  const char *shown = !example ? ""
                               : tw_arena_printf(arena,
                                                 inquiry->late.level == TW_OUTSIDE_TENSOR
                                                     ? _(": %s, which does not exist")
                                                     : _(": %s, which is not yet computed"),
                                                 example);
  return tw_fail(error, TW_ERROR_REFUSED, locate(inquiry),
                 _("the recurrence of %s has no start, since every element reads another, "
                   "or itself%s. Give the first elements values of their own, as "
                   "select(i > 0, S[i - 1], 0) does."),
                 tw_name_stages(arena, names), shown);
}

static bool check_each(const TwKernel *kernel, bool (*judge)(Inquiry *, GError **),
                       GError **error) {
  TwStages stages = kernel->stages;
  for (int first = 0, end = 1; first < stages.count; first = end++) {
    int number = stages.at[first]->recurrence;
    if (number == 0)
      continue;
    while (end < stages.count && stages.at[end]->recurrence == number)
      end++;
    g_autoptr(isl_ctx) ctx = tw_isl_ctx_new(0);
    g_autoptr(TwDataBounds) data = tw_data_bounds_new(kernel, TW_FLOATS_AS_THEY_ARE);
    g_autoptr(TwArena) arena = tw_arena_new();
    Inquiry inquiry = {&(TwOrderCheck){arena, ctx, kernel, data},
                       .members = {.at = stages.at + first, .count = end - first}};
    inquiry.reads = tw_list_member_reads(arena, inquiry.members);
    if (!judge(&inquiry, error))
      return false;
  }
  return true;
}

bool tw_kernel_check_starts(const TwKernel *kernel, GError **error) {
  return check_each(kernel, check_start, error);
}

bool tw_kernel_check_order(const TwKernel *kernel, GError **error) {
  return check_each(kernel, check_order, error);
}
