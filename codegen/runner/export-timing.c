#include "codegen/runner/export-timing.h"

#include "codegen/runner/sizes.h"

/* Appends `text` with the tensor's name for each @, and its number of elements for each #. */
static void add_for_tensor(GString *out, const char *text, const TwTensor *tensor,
                           const TwArray *array) {
  g_autoptr(GString) lines = g_string_new(text);
  g_autofree char *count = g_strdup_printf("%" G_GINT64_FORMAT, array->count);
  g_string_replace(lines, "@", tensor->name, 0);
  g_string_replace(lines, "#", count, 0);
  g_string_append(out, lines->str);
}

void tw_write_home(GString *out, const TwTensor *output, const TwArray *array) {
  const char *type = tw_types[output->type].c_name;
  g_autofree char *text =
      g_strdup_printf("  %s *tw_@_data = tw_%s_data;\n"
                      "  %s *tw_@_before = tw_test_allocate(# * sizeof *tw_@_data);\n"
                      "  for (int64_t i = 0; i < #; i++)\n"
                      "    tw_@_before[i] = tw_@_data[i];\n",
                      type, output->home->name, type);
  add_for_tensor(out, text, output, array);
}

static void add_for_homes(GString *out, const char *text, const TwTrial *trial) {
  for (int i = 0; i < trial->kernel->outputs.count; i++)
    if (trial->kernel->outputs.at[i]->home)
      add_for_tensor(out, text, trial->kernel->outputs.at[i], trial->outputs[i]);
}

static const char find_changes[] =
    "  size_t tw_@_from = 0, tw_@_to = #, tw_@_each = sizeof *tw_@_data;\n"
    "  while (tw_@_from < tw_@_to &&\n"
    "         !memcmp(tw_@_data + tw_@_from, tw_@_before + tw_@_from, tw_@_each))\n"
    "    tw_@_from++;\n"
    "  while (tw_@_from < tw_@_to &&\n"
    "         !memcmp(tw_@_data + tw_@_to - 1, tw_@_before + tw_@_to - 1, tw_@_each))\n"
    "    tw_@_to--;\n";
static const char undo_changes[] = "      memcpy(tw_@_data + tw_@_from, tw_@_before + tw_@_from,\n"
                                   "             (tw_@_to - tw_@_from) * tw_@_each);\n";
static const char time_clock[] = "  double tw_clock = 1;\n"
                                 "  for (int i = 0; i < 1000; i++) {\n"
                                 "    double tw_start = tw_test_seconds();\n"
                                 "    double seconds = tw_test_seconds() - tw_start;\n"
                                 "    tw_clock = seconds < tw_clock ? seconds : tw_clock;\n"
                                 "  }\n";

void tw_write_timing(GString *out, const TwTrial *trial, const char *call) {
  g_autoptr(GString) undo = g_string_new(NULL);
  add_for_homes(undo, undo_changes, trial);
  add_for_homes(out, find_changes, trial);
  g_string_append_printf(
      out,
      "%s  double tw_best = 0, tw_end = tw_test_seconds() + 0.5;\n"
      "  for (int tw_calls = 1; !tw_wrong && (tw_best == 0 || tw_test_seconds() < tw_end);) {\n",
      undo->len ? time_clock : "");
  if (undo->len)
    g_string_append_printf(out,
                           "    double seconds = 0;\n"
                           "    for (int tw_call = 0; tw_call < tw_calls; tw_call++) {\n%s"
                           "      double tw_start = tw_test_seconds();\n"
                           "      tw_wrong |= %s;\n"
                           "      seconds += tw_test_seconds() - tw_start - tw_clock;\n"
                           "    }\n"
                           "    seconds = seconds > 0 ? seconds : 0;\n",
                           undo->str, call);
  else
    g_string_append_printf(out,
                           "    double tw_start = tw_test_seconds();\n"
                           "    for (int tw_call = 0; tw_call < tw_calls; tw_call++)\n"
                           "      tw_wrong |= %s;\n"
                           "    double seconds = tw_test_seconds() - tw_start;\n",
                           call);
  g_string_append_printf(
      out,
      "    if (seconds < 1e-4 && tw_calls < 1000000)\n"
      "      tw_calls *= 2;\n"
      "    else if (tw_best == 0 || seconds / tw_calls < tw_best)\n"
      "      tw_best = (seconds + 1e-9) / tw_calls;\n"
      "  }\n"
      "  if (!tw_wrong)\n"
      "    printf(\"  %%.4g ms, %%.3g GFLOP/s\\n\", tw_best * 1e3, %.0f.0 / tw_best * 1e-9);\n",
      tw_kernel_count_operations(trial->kernel, trial->sizes));
}

void tw_write_tick_count(GString *out, const TwTrial *trial, const char *call, const char *clock) {
  add_for_homes(out, find_changes, trial);
  g_string_append(out, "  uint64_t tw_least = UINT64_MAX;\n"
                       "  for (int tw_call = 0; !tw_wrong && tw_call < 3; tw_call++) {\n");
  add_for_homes(out, undo_changes, trial);
  g_string_append_printf(out,
                         "    uint64_t tw_start = %s();\n"
                         "    tw_wrong |= %s;\n"
                         "    uint64_t tw_ticks = %s() - tw_start;\n"
                         "    tw_least = tw_ticks < tw_least ? tw_ticks : tw_least;\n"
                         "  }\n"
                         "  if (!tw_wrong)\n"
                         "    printf(\"  %%llu ticks\\n\", (unsigned long long)tw_least);\n",
                         clock, call, clock);
}
