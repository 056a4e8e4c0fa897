/* How long something takes: in ticks of the target's clock if it has one, or else in seconds.
 *
 * A simulator's clock stands still while the processor works. So 0 ticks is no speed: it says that
 * the device was never used, and compares with nothing. */
#pragma once

#include <stdbool.h>

typedef struct {
  double amount; /* 0 seconds stands for a time that is not known */
  bool is_in_ticks;
} TwDuration;

static inline bool tw_duration_is_known(TwDuration duration) {
  return duration.amount > 0 || duration.is_in_ticks;
}
/* What a search minimizes. It is infinite for 0 ticks, and for what is not known. */
double tw_duration_get_cost(TwDuration duration);
/* How many times as fast `after` is; 0 if the two do not compare. */
double tw_duration_find_gain(TwDuration before, TwDuration after);

/* "1.23 ms" or "10344 ticks" */
char *tw_format_duration(TwDuration duration);
char *tw_format_seconds(double seconds);
