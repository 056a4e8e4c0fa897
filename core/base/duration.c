#include "core/base/duration.h"

#include "core/base/error.h"

#include <math.h>

double tw_duration_get_cost(TwDuration duration) {
  return duration.amount > 0 ? duration.amount : INFINITY;
}

double tw_duration_find_gain(TwDuration before, TwDuration after) {
  return before.is_in_ticks == after.is_in_ticks && after.amount > 0 ? before.amount / after.amount
                                                                     : 0;
}

char *tw_format_duration(TwDuration duration) {
  if (!duration.is_in_ticks)
    return tw_format_seconds(duration.amount);
  g_autofree char *number = g_strdup_printf("%'.0f", duration.amount);
  return g_strdup_printf(
      g_dngettext(GETTEXT_PACKAGE, "%s tick", "%s ticks", (gulong)duration.amount), number);
}

char *tw_format_seconds(double seconds) {
  if (seconds >= 0.9995)
    return g_strdup_printf(_("%.2f s"), seconds);
  if (seconds >= 0.9995e-3)
    return g_strdup_printf(_("%.3g ms"), seconds * 1e3);
  if (seconds >= 0.9995e-6)
    return g_strdup_printf(_("%.3g µs"), seconds * 1e6);
  return g_strdup_printf(_("%.3g ns"), seconds * 1e9);
}
