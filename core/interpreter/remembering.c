/* Over a limit, the stage that takes most memory is forgotten whole. That would make a recurrence
 * start again, so its members lose only the pages that their front has left behind. */
#include "core/interpreter/remembering.h"

enum {
  MOST_REMEMBERED_BYTES = 256 << 20,
  BYTES_BETWEEN_DROPS = 16 << 20, /* of recurrences, at first */
};

void tw_forget_all(TwInterpreter *interpreter) {
  for (int i = 0; i < interpreter->kernel.stages.count; i++)
    tw_memo_clear(&interpreter->kernel.stages.at[i]->memo);
  interpreter->remembered_bytes = interpreter->recurring_bytes = interpreter->kept_bytes = 0;
}

/* The more is in use, the longer a page is given to be used again. */
static void remember_member(TwInterpreter *interpreter, TwBoundElement element,
                            const TwReference *result) {
  if (interpreter->recurring_bytes > BYTES_BETWEEN_DROPS + interpreter->kept_bytes / 2) {
    interpreter->recurring_bytes = interpreter->kept_bytes = 0;
    for (int i = 0; i < interpreter->kernel.stages.count; i++) {
      TwBoundTensor *source = interpreter->kernel.stages.at[i];
      if (!source->stage->recurrence)
        continue;
      tw_memo_drop_unused(&source->memo);
      interpreter->kept_bytes += tw_memo_count_bytes(&source->memo);
    }
  }
  interpreter->recurring_bytes += tw_memo_store(&element.source->memo, element.offset, result);
}

static void remember_alone(TwInterpreter *interpreter, TwBoundElement element,
                           const TwReference *result) {
  if (interpreter->remembered_bytes > MOST_REMEMBERED_BYTES && interpreter->postponed->len == 0) {
    TwMemo *largest = &element.source->memo;
    for (int i = 0; i < interpreter->kernel.stages.count; i++)
      if (!interpreter->kernel.stages.at[i]->stage->recurrence &&
          tw_memo_count_bytes(&interpreter->kernel.stages.at[i]->memo) >
              tw_memo_count_bytes(largest))
        largest = &interpreter->kernel.stages.at[i]->memo;
    interpreter->remembered_bytes -= tw_memo_count_bytes(largest);
    tw_memo_clear(largest);
  }
  interpreter->remembered_bytes += tw_memo_store(&element.source->memo, element.offset, result);
}

void tw_remember(TwInterpreter *interpreter, TwBoundElement element, const TwReference *result) {
  (element.source->stage->recurrence ? remember_member : remember_alone)(interpreter, element,
                                                                         result);
}
