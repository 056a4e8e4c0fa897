#include "codegen/emit/stack.h"

#include <string.h>

enum {
  WORD = 8,
  FRAME = 384,                   /* saved registers, alignment and the red zone */
  LIBRARY_INTRINSIC = 32 * 1024, /* the deepest of data/intrinsics, for each 16 bytes of a vector */
};

void tw_stack_count_value(TwUnit *unit, TwType type, int lanes) {
  /* A vector is aligned to its size, which can waste as much again. */
  unit->stack.bytes += lanes == 1 ? WORD : 2 * MAX(lanes * tw_type_size(type), 2 * WORD);
}

void tw_stack_count_lanes(TwUnit *unit, int lanes) {
  unit->stack.bytes += 2 * WORD * lanes;
}

void tw_stack_count_array(TwUnit *unit, int64_t bytes, int align) {
  /* Once for the array, and once for the frame around it. */
  unit->stack.bytes += bytes + 2 * MAX(align, WORD);
}

void tw_stack_count_call(TwUnit *unit, int arguments) {
  /* An argument is computed, passed, and stored again by the function. */
  unit->stack.bytes += FRAME + 3 * WORD * arguments;
}

void tw_stack_count_text(TwUnit *unit, const char *text, TwType type, int lanes) {
  /* Each parameter and variable starts with a type, and each operator stands between spaces. */
  for (const char *at = text; *at; at++)
    if ((at[0] == '$' && strchr("TFMUWKQ", at[1]) && at[2] == ' ') ||
        (at[0] == ' ' && at[1] && strchr("+-*/%&|^<>?", at[1])))
      tw_stack_count_value(unit, type, lanes);
  if (lanes > 1 && (strstr(text, "[i]") || !tw_type_is_float(type)))
    tw_stack_count_lanes(unit, lanes);
}

void tw_stack_end_kernel(TwUnit *unit) {
  unit->stack.most_bytes = MAX(unit->stack.most_bytes, unit->stack.bytes);
  unit->stack.bytes = 0;
}

int64_t tw_stack_kibibytes(const TwUnit *unit) {
  int64_t bytes = unit->stack.most_bytes;
  if (unit->stack.calls_library)
    bytes += LIBRARY_INTRINSIC * MAX(unit->target->vector_bytes / 16, 1);
  return (bytes + 1023) / 1024;
}
