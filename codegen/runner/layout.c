#include "codegen/runner/layout.h"

#include <stdlib.h>

enum {
  WIDE = 1 << 8,
  MOST_WIDE_ROWS = 512,
  FAR = 1 << 16,
  MOST_FAR_ELEMENTS = 1 << 22,
  LINE_BYTES = 64,
  PAGE_BYTES = 4096,
  MOST_FENCED_ROWS = 96,
};

typedef enum { TO_BUFFER, FROM_BUFFER } Direction;

static int pick(GRand *random, int count) {
  return g_rand_int_range(random, 0, count);
}

static int64_t locate(const TwOperandLayout *layout, int64_t element) {
  int64_t place = layout->offset;
  for (int i = layout->dense->rank - 1; i >= 0; element /= layout->dense->shape[i--])
    place += element % layout->dense->shape[i] * layout->strides[i];
  return place;
}

/* How many elements at a time are neighbours. */
static int64_t measure_run(const TwOperandLayout *layout) {
  int last = layout->dense->rank - 1;
  return last >= 0 && layout->strides[last] == 1 ? layout->dense->shape[last] : 1;
}

static void copy(const TwOperandLayout *layout, const TwArray *dense, Direction direction) {
  int size = tw_type_size(dense->type);
  int64_t run = measure_run(layout);
  for (int64_t i = 0; i < dense->count; i += run) {
    char *packed = (char *)dense->data + i * size;
    char *placed = (char *)layout->buffer->data + locate(layout, i) * size;
    memcpy(direction == TO_BUFFER ? placed : packed, direction == TO_BUFFER ? packed : placed,
           run * size);
  }
}

/* From the innermost dimension out. The last must be innermost unless the operand is strided. */
static void choose_order(int *order, int rank, TwDemand demand, bool is_shuffled, GRand *random) {
  int first = !demand.strided;
  for (int i = 0; i < rank; i++) {
    int other = is_shuffled && i > first ? first + pick(random, i - first + 1) : i;
    order[i] = other < i ? order[other] : 0;
    order[other] = rank - 1 - i;
  }
}

static int64_t draw_gap(TwLayoutStyle style, int64_t rows, bool is_outermost, GRand *random) {
  if (style == TW_LAYOUT_DENSE)
    return 0;
  if (style == TW_LAYOUT_CROP)
    return is_outermost ? 1 + pick(random, 8) : 0;
  if (style == TW_LAYOUT_FAR && is_outermost)
    return MIN(FAR, MOST_FAR_ELEMENTS / MAX(rows, 1));
  bool is_wide = style == TW_LAYOUT_ANY && rows <= MOST_WIDE_ROWS && pick(random, 8) == 0;
  return (is_wide ? WIDE : 0) + pick(random, 4);
}

static void choose_strides(TwOperandLayout *layout, TwDemand demand, TwLayoutStyle style,
                           int64_t unit, GRand *random) {
  const TwArray *dense = layout->dense;
  /* Outputs, and the caches that alignment and memories call for, are never read like that. */
  bool may_be_odd = style == TW_LAYOUT_ANY && demand.tensor->kind == TW_TENSOR_INPUT &&
                    !demand.memory && !demand.align;
  int order[TW_MAX_RANK];
  bool may_shuffle = style != TW_LAYOUT_DENSE && style != TW_LAYOUT_CROP;
  choose_order(order, dense->rank, demand, may_shuffle && pick(random, 2), random);
  int64_t span = 1, outside = dense->count;
  for (int i = 0; i < dense->rank; i++) {
    int64_t extent = MAX(dense->shape[order[i]], 1), stride = span;
    if (i > 0 || demand.strided) {
      stride += draw_gap(style, outside, i == dense->rank - 1, random);
      stride = i > 0 ? (stride + unit - 1) / unit * unit : stride;
      int oddity = may_be_odd                    ? pick(random, 8)
                   : style == TW_LAYOUT_REVERSED ? -pick(random, 2)
                                                 : -1;
      stride = oddity == 0 ? -stride : oddity == 1 ? pick(random, 2) : stride;
    }
    layout->strides[order[i]] = stride;
    span = MAX(span, llabs(stride) * extent);
    outside /= extent;
  }
}

/* Puts the rows whole pages apart, so that all of them touch a guard if one does. A row is what the
 * dimensions after the first `outer` span. False if there would be too many. */
static bool fence_rows(TwOperandLayout *layout, int outer) {
  const TwArray *dense = layout->dense;
  int64_t size = tw_type_size(dense->type), row = 1;
  for (int i = dense->rank - 1; i >= outer; row *= dense->shape[i--])
    layout->strides[i] = row;
  if (dense->count == 0 || dense->count / row > MOST_FENCED_ROWS)
    return false;
  layout->row_bytes = row * size;
  layout->row_period = ((layout->row_bytes - 1) / PAGE_BYTES + 2) * PAGE_BYTES;
  int64_t stride = layout->row_period / size;
  for (int i = outer - 1; i >= 0; stride *= dense->shape[i--])
    layout->strides[i] = stride;
  return true;
}

/* Returns the length of the buffer, which ends with an element, so that it can touch a guard. */
static int64_t choose_offset(TwOperandLayout *layout, int64_t lead) {
  const TwArray *dense = layout->dense;
  int64_t ahead = 0;
  layout->offset = lead;
  for (int i = 0; dense->count > 0 && i < dense->rank; i++) {
    int64_t reach = (dense->shape[i] - 1) * layout->strides[i];
    layout->offset -= MIN(reach, 0);
    ahead += MAX(reach, 0);
  }
  return layout->offset + ahead + (dense->count > 0);
}

bool tw_lay_out(TwOperandLayout *layout, TwArena *arena, const TwArray *dense, TwDemand demand,
                TwLayoutStyle style, GRand *random, GError **error) {
  int size = tw_type_size(dense->type), unit = MAX(demand.align / size, 1);
  *layout = (TwOperandLayout){.dense = dense};
  if (style == TW_LAYOUT_FENCED && !fence_rows(layout, dense->rank - !demand.strided))
    style = TW_LAYOUT_GAPS;
  if (style == TW_LAYOUT_FENCED_CROP && !fence_rows(layout, dense->rank > 1))
    style = TW_LAYOUT_CROP;
  if (!layout->row_period)
    choose_strides(layout, demand, style, unit, random);
  int leads = style != TW_LAYOUT_DENSE && !layout->row_period && pick(random, 2)
                  ? MAX(LINE_BYTES / size / unit, 4)
                  : 1;
  int64_t length = choose_offset(layout, unit * pick(random, leads));
  layout->buffer = tw_array_new(dense->type, 1, &length, error);
  if (!layout->buffer)
    return false;
  tw_arena_adopt(arena, layout->buffer, (GDestroyNotify)tw_array_free);
  /* A NaN shows a stray read even if it is multiplied by 0; a number, even in a maximum. */
  int filler = dense->type == TW_BOOL ? pick(random, 2) : pick(random, 2) ? 0xff : 0x47;
  memset(layout->buffer->data, filler, tw_array_count_bytes(layout->buffer));
  copy(layout, dense, TO_BUFFER);
  if (style == TW_LAYOUT_ANY)
    copy(layout, dense, FROM_BUFFER);
  return true;
}

bool tw_layout_take_output(const TwOperandLayout *layout, const void *before,
                           const TwArray *output) {
  copy(layout, output, FROM_BUFFER);
  size_t size = (size_t)tw_type_size(output->type);
  int64_t run = measure_run(layout);
  for (int64_t i = 0; i < output->count; i += run) {
    size_t at = (size_t)locate(layout, i) * size;
    memcpy((char *)layout->buffer->data + at, (const char *)before + at, (size_t)run * size);
  }
  return memcmp(before, layout->buffer->data, tw_array_count_bytes(layout->buffer)) == 0;
}
