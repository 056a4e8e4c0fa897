#include "app/cli/flags.h"

#include "core/passes/pass.h"

enum { MAX_THREADS = 4096, MAX_SECONDS = 1000000, MAX_FRAMES = 500 };

typedef struct {
  int groups;
  const char *name;
  GOptionArg kind;
  size_t offset;
  const char *value;
  const char *help;
} Flag;

/* Text is taken as a file name, which is to say as its bytes, whatever the locale. */
#define TEXT(field) G_OPTION_ARG_FILENAME, offsetof(TwFlags, field)
#define TEXTS(field) G_OPTION_ARG_FILENAME_ARRAY, offsetof(TwFlags, field)
#define INT(field) G_OPTION_ARG_INT, offsetof(TwFlags, field)
#define REAL(field) G_OPTION_ARG_DOUBLE, offsetof(TwFlags, field)
#define SWITCH(field) G_OPTION_ARG_NONE, offsetof(TwFlags, field), NULL

static const Flag table[] = {
    {TW_FLAGS_OUTPUT, "output", TEXT(output), "FILE", N_("Write to this file")},
    {TW_FLAGS_OUTPUT | TW_FLAGS_RUN, "force", SWITCH(force),
     N_("Write even over an input, or over source that Tilewright did not generate")},
    {TW_FLAGS_EXPORT, "depfile", TEXT(depfile), "FILE",
     N_("Also write a rule for Make or Ninja that names the files read")},
    {TW_FLAGS_EXPORT, "main", SWITCH(with_main),
     N_("Also write a program that tests and times it")},
    {TW_FLAGS_SHOW, "view", TEXT(view), "VIEW",
     N_("loops, explicit, lowered, phases, graph, steps, passes, hints, memory, timeline, c or "
        "assembly")},
    {TW_FLAGS_SHOW, "format", TEXT(format), "FORMAT", N_("text, json, svg, png, pdf or dot")},
    {TW_FLAGS_SHOW, "after", TEXT(after), "PASS", N_("Show the IR as this pass leaves it")},
    {TW_FLAGS_SHOW, "loop", TEXT(loop), "STAGE.LOOP", N_("The loop that the memory view plays")},
    {TW_FLAGS_SHOW, "at", TEXT(at), "PERCENT",
     N_("How far into the run the memory view or a close-up starts")},
    {TW_FLAGS_SHOW, "frames", INT(frames), "N", N_("The iterations in the memory view's SVG")},
    {TW_FLAGS_SHOW, "dark", SWITCH(is_dark), N_("Draw pictures in dark colours")},
    {TW_FLAGS_INPUTS, "in", TEXTS(inputs), "NAME=VALUE",
     N_("A .npy file for a tensor, or the value of a scalar")},
    {TW_FLAGS_RUN, "out", TEXTS(outputs), "NAME=FILE", N_("Save an output as a .npy file")},
    {TW_FLAGS_CHECK, "only-sizes", SWITCH(only_sizes), N_("Leave out the awkward sizes")},
    {TW_FLAGS_CHECK, "seed", INT(seed), "N", N_("Draw other data and other sizes")},
    {TW_FLAGS_CHECK, "blame", SWITCH(blame), N_("On failure, find the step or pass at fault")},
    {TW_FLAGS_CHECK, "intrinsics", SWITCH(all_intrinsics),
     N_("Also test the intrinsics that are not used, the library's too")},
    {TW_FLAGS_PROVE, "all-sizes", SWITCH(all_sizes), N_("Fail unless the proof covers all sizes")},
    {TW_FLAGS_SECONDS, "seconds", REAL(seconds), "S", N_("How long to measure")},
    {TW_FLAGS_BENCH, "profile", SWITCH(profile), N_("Also give each stage's share of the time")},
    {TW_FLAGS_TUNE, "sweep", TEXTS(sweeps), "LOOP[=A,B,...]",
     N_("Vary only the factor by which this loop is split; once or twice")},
    {TW_FLAGS_SCHEDULE, "kernel", TEXT(kernel), "NAME", N_("Take this kernel of the file")},
    {TW_FLAGS_SCHEDULE, "schedule", TEXT(schedule), "NAME",
     N_("Take this schedule, or `none` for no steps")},
    {TW_FLAGS_SCHEDULE, "step", TEXTS(steps), "STEP", N_("Add a step to the schedule")},
    {TW_FLAGS_SCHEDULE, "size", TEXTS(sizes), "NAME=N", N_("Use this in place of a sample size")},
    {TW_FLAGS_SCHEDULE, "target", TEXT(target), "NAME[,...]",
     N_("native, generic, avx2, avx512, neon, c99, or one of an impl; or several, best first")},
    {TW_FLAGS_SCHEDULE, "threads", INT(threads), "N",
     N_("Run parallel loops on this many threads")},
    {TW_FLAGS_SCHEDULE | TW_FLAGS_LIST, "plugin", TEXTS(plugins), "FILE.so",
     N_("Load the passes of a plugin")},
    {TW_FLAGS_PASSES, "opt-level", INT(opt_level), "N",
     N_("Run the passes up to this level, 0 to 3")},
    {TW_FLAGS_PASSES, "pass", TEXTS(passes), "'NAME KEY=VALUE'", N_("Add a pass for every kernel")},
    {TW_FLAGS_PASSES, "disable-pass", TEXTS(disabled), "NAME", N_("Switch a pass off")},
    {TW_FLAGS_PASSES, "require-pass", TEXTS(required), "NAME", N_("Run a pass whatever the level")},
    {TW_FLAGS_COMPILER, "compiler", TEXT(compiler), "COMMAND",
     N_("The C compiler, in place of $CC")},
    {TW_FLAGS_COMPILER, "cflags", TEXT(cflags), "FLAGS", N_("More flags for the C compiler")},
    {TW_FLAGS_RUNNER, "runner", TEXT(runner), "COMMAND",
     N_("Start the compiled program with this, such as qemu-aarch64")},
    {TW_FLAGS_RUNNER, "time-limit", REAL(time_limit), "S", N_("Stop a call that takes longer")},
    {TW_FLAGS_RUNNER, "memory-limit", INT(memory_limit), "MIB",
     N_("Stop a call that takes more memory")},
    {~0, "json", SWITCH(json), N_("Print the result as JSON")},
    {~0, G_OPTION_REMAINING, TEXTS(words), NULL, NULL},
};

static bool is_within(const char *option, double value, int highest, GError **error) {
  return (value >= 0 && value <= highest) ||
         tw_fail(error, TW_ERROR_INPUT, NULL, _("%s takes a number from 0 to %d, not %g."), option,
                 highest, value);
}

static void adopt_strings(TwArena *arena, TwFlags *flags) {
  for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
    void **field = G_STRUCT_MEMBER_P(flags, table[i].offset);
    if (table[i].kind == G_OPTION_ARG_FILENAME)
      tw_arena_adopt(arena, *field, g_free);
    if (table[i].kind == G_OPTION_ARG_FILENAME_ARRAY)
      *field =
          tw_arena_adopt(arena, *field ? *field : g_new0(char *, 1), (GDestroyNotify)g_strfreev);
  }
}

static bool fail_to_parse(TwArena *arena, const GError *cause, char **argv, TwStrings known,
                          GError **error) {
  for (; cause->code == G_OPTION_ERROR_UNKNOWN_OPTION && *argv; argv++) {
    const char *name = tw_arena_printf(arena, "%.*s", (int)strcspn(*argv, "="), *argv);
    if (g_str_has_prefix(name, "--") && tw_find_name(_("option"), name, known, error) < 0)
      return false;
  }
  return tw_fail(error, TW_ERROR_INPUT, NULL, "%s", cause->message);
}

bool tw_flags_parse(TwFlags *flags, TwArena *arena, TwFlagGroups groups, char **argv,
                    const char *usage, const char *summary, GError **error) {
  *flags = (TwFlags){.opt_level = TW_DEFAULT_OPT_LEVEL};
  TW_LIST(GOptionEntry) entries = {0};
  TwStrings known = {0};
  for (const Flag *flag = table; flag < table + G_N_ELEMENTS(table); flag++) {
    if (!(flag->groups & groups))
      continue;
    tw_append(arena, &entries,
              (GOptionEntry){flag->name, flag->groups == TW_FLAGS_OUTPUT ? 'o' : 0, 0, flag->kind,
                             G_STRUCT_MEMBER_P(flags, flag->offset), flag->help, flag->value});
    if (flag->help)
      tw_append(arena, &known, tw_arena_printf(arena, "--%s", flag->name));
  }
  tw_append(arena, &entries, (GOptionEntry)G_OPTION_ENTRY_NULL);
  g_autoptr(GOptionContext) context = g_option_context_new(usage);
  g_option_context_set_summary(context, summary);
  g_option_context_add_main_entries(context, entries.at, GETTEXT_PACKAGE);
  g_auto(GStrv) rest = g_strdupv(argv);
  g_autoptr(GError) cause = NULL;
  if (!g_option_context_parse_strv(context, &rest, &cause))
    return fail_to_parse(arena, cause, argv, known, error);
  adopt_strings(arena, flags);
  return is_within("--opt-level", flags->opt_level, TW_MAX_OPT_LEVEL, error) &&
         is_within("--threads", flags->threads, MAX_THREADS, error) &&
         is_within("--frames", flags->frames, MAX_FRAMES, error) &&
         is_within("--seconds", flags->seconds, MAX_SECONDS, error) &&
         is_within("--time-limit", flags->time_limit, MAX_SECONDS, error) &&
         is_within("--memory-limit", flags->memory_limit, G_MAXINT, error);
}

bool tw_split_assignment(TwArena *arena, const char *option, const char *text, const char **name,
                         const char **value, GError **error) {
  int length = (int)strcspn(text, "=");
  *name = tw_arena_printf(arena, "%.*s", length, text);
  *value = text + length + (text[length] == '=');
  return (**name && **value) ||
         tw_fail(error, TW_ERROR_INPUT, NULL, _("%s takes NAME=VALUE, not `%s`."), option, text);
}

int tw_find_name(const char *kind, const char *name, TwStrings known, GError **error) {
  for (int i = 0; i < known.count; i++)
    if (g_str_equal(known.at[i], name))
      return i;
  g_autofree char *valid = g_utf8_make_valid(name, -1);
  g_autofree char *suggestion = tw_suggest_names(valid, known);
  tw_fail(error, TW_ERROR_INPUT, NULL, _("there is no %s `%s`.%s"), kind, valid, suggestion);
  return -1;
}

bool tw_parse_percent(const char *text, double *fraction, GError **error) {
  char *end = NULL;
  *fraction = g_ascii_strtod(text, &end) / 100;
  return (end != text && !*end && *fraction >= 0 && *fraction <= 1) ||
         tw_fail(error, TW_ERROR_INPUT, NULL, _("--at takes a number from 0 to 100, not `%s`."),
                 text);
}
