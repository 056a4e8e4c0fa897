#include "app/cli/commands.h"
#include "app/cli/output.h"
#include "core/advice/advice.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>

enum { EXIT_FINE, EXIT_WRONG, EXIT_BAD_INPUT, EXIT_COMPILER };

enum {
  LOWERS = TW_FLAGS_SCHEDULE | TW_FLAGS_PASSES,
  RUNS = LOWERS | TW_FLAGS_COMPILER | TW_FLAGS_RUNNER,
};

typedef struct {
  const char *name;
  const char *operand;
  const char *summary;
  bool (*run)(const TwJob *job, GError **error);
  int groups;
} Command;

static const Command commands[] = {
    {"export", "FILE", N_("Write a kernel as a C file and its header."), tw_command_export,
     LOWERS | TW_FLAGS_OUTPUT | TW_FLAGS_EXPORT},
    {"show", "FILE", N_("Print or draw the loops, the graph, the steps or the C."), tw_command_show,
     RUNS | TW_FLAGS_OUTPUT | TW_FLAGS_SHOW},
    {"check", "FILE", N_("Compile and run it at many sizes, and compare it with the interpreter."),
     tw_command_check, RUNS | TW_FLAGS_INPUTS | TW_FLAGS_CHECK},
    {"prove", "FILE", N_("Prove that the scheduled loops compute the kernel, for all sizes."),
     tw_command_prove, TW_FLAGS_SCHEDULE | TW_FLAGS_PROVE},
    {"run", "FILE", N_("Run it on your data, in NumPy's .npy files."), tw_command_run,
     RUNS | TW_FLAGS_INPUTS | TW_FLAGS_RUN},
    {"bench", "FILE", N_("Time it."), tw_command_bench, RUNS | TW_FLAGS_SECONDS | TW_FLAGS_BENCH},
    {"tune", "FILE", N_("Search for a faster schedule, by measurement."), tw_command_tune,
     RUNS | TW_FLAGS_SECONDS | TW_FLAGS_OUTPUT | TW_FLAGS_TUNE},
    {"list", "WHAT", N_("List the steps, intrinsics, passes or targets that there are."),
     tw_command_list, TW_FLAGS_LIST},
};

static void print_help(FILE *stream) {
  fputs(_("Usage: tilewright COMMAND FILE [OPTION...]\n\n"
          "FILE is a kernel (.tw) or a project (.twproj). The commands:\n"),
        stream);
  for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
    fprintf(stream, "  %-8s%s\n", commands[i].name, _(commands[i].summary));
  fputs(_("\n`tilewright COMMAND --help` lists a command's options.\n"
          "Exit status: 0 fine; 1 a check or proof failed; 2 bad input or a refused step;\n"
          "3 the C compiler is missing or failed.\n"),
        stream);
}

static bool dispatch(TwJob *job, char **argv, GError **error) {
  TwStrings names = {0};
  for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
    tw_append(job->arena, &names, commands[i].name);
  int index = tw_find_name(_("command"), argv[0], names, error);
  if (index < 0)
    return false;
  const Command *command = &commands[index];
  g_set_prgname(tw_arena_printf(job->arena, "tilewright %s", command->name));
  if (!tw_flags_parse(&job->flags, job->arena, command->groups, argv, command->operand,
                      _(command->summary), error))
    return false;
  /* A list may also be of what a file declares. */
  bool lists_file = command->groups & TW_FLAGS_LIST && g_strv_length(job->flags.words) == 2;
  if (g_strv_length(job->flags.words) != 1 && !lists_file)
    return tw_fail(error, TW_ERROR_INPUT, NULL, _("write `tilewright %s %s`, with one %s."),
                   command->name, command->operand, command->operand);
  const char *path = command->groups & TW_FLAGS_SCHEDULE ? job->flags.words[0] : NULL;
  path = lists_file ? job->flags.words[1] : path;
  return tw_job_load(job, path, error) && command->run(job, error);
}

static int run(char **argv) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwJob job = {.arena = arena};
  g_autoptr(GError) error = NULL;
  bool is_fine = dispatch(&job, argv, &error);
  if (!error && (fflush(stdout) != 0 || ferror(stdout)))
    tw_fail(&error, TW_ERROR_INPUT, NULL, _("cannot write to standard output: %s."),
            g_strerror(errno));
  if (!error)
    return is_fine ? EXIT_FINE : EXIT_WRONG;
  tw_offer_finish(&error);
  tw_print_error(error, g_strv_contains((const char *const *)argv, "--json"));
  if (g_error_matches(error, TW_ERROR, TW_ERROR_COMPILER))
    return EXIT_COMPILER;
  return g_error_matches(error, TW_ERROR, TW_ERROR_RUN) ? EXIT_WRONG : EXIT_BAD_INPUT;
}

int main(int argc, char **argv) {
  setlocale(LC_ALL, "");
  bindtextdomain(GETTEXT_PACKAGE, TW_LOCALE_DIR);
  bind_textdomain_codeset(GETTEXT_PACKAGE, "UTF-8");
  signal(SIGXFSZ, SIG_IGN); /* so that a quota is an error like a full disk */
  if (argc < 2) {
    print_help(stderr);
    return EXIT_BAD_INPUT;
  }
  if (g_str_equal(argv[1], "--version")) {
    puts("tilewright " TW_VERSION);
    return EXIT_FINE;
  }
  if (!g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[1]))
    return run(argv + 1);
  if (argc > 2)
    return run((char *[]){argv[2], "--help", NULL});
  print_help(stdout);
  return EXIT_FINE;
}
