#include "codegen/runner/compiler.h"

#include "codegen/emit/header.h"
#include "codegen/runner/cache-key.h"
#include "codegen/runner/cache.h"

static const char simde_flags[] =
    "-DTW_PORTABLE -DSIMDE_ENABLE_NATIVE_ALIASES -DSIMDE_NO_NATIVE -Wno-psabi -isystem";

static const char *get_compiler(const TwRunOptions *options) {
  const char *named[] = {options->compiler, g_getenv("CC")};
  for (size_t i = 0; i < G_N_ELEMENTS(named); i++)
    if (named[i] && named[i][strspn(named[i], " \t\n")])
      return named[i];
  return "cc";
}

/* For SIMDe, headers in the scratch folder stand in for the compiler's own, so the C needs no
 * change. */
static bool add_target(TwStrings *argv, const TwSandbox *scratch, const TwCode *code,
                       GError **error) {
  TwVenue venue = tw_run_options_get_venue(scratch->options);
  if (venue == TW_RAN_BY_SIMDE) {
    tw_add_words(scratch->arena, argv, simde_flags, NULL);
    tw_append(scratch->arena, argv, scratch->folder);
    return tw_sandbox_unpack(scratch, "immintrin.h", error) &&
           tw_sandbox_unpack(scratch, "arm_neon.h", error);
  }
  if (code && code->targets.count > 1)
    return true;
  TwTarget target = tw_run_options_get_target(scratch->options);
  tw_target_add_features(scratch->arena, &target, "-m", argv);
  if (!target.is_builtin && venue == TW_RAN_HERE &&
      !(code && tw_flags_name_processor(code->own_cflags)))
    tw_append(scratch->arena, argv, "-march=native");
  return true;
}

/* An emulator or a board may lack the libraries; sanitizers cannot do without theirs. */
static bool wants_static(const TwRunOptions *options) {
  return tw_run_options_get_venue(options) == TW_RAN_BY_RUNNER &&
         !(options->flags && strstr(options->flags, "-fsanitize"));
}

/* The other `cflags` are for the target, and add_target suits those to where the code runs. */
static void add_needs(TwArena *arena, TwStrings *argv, const TwCode *code, bool is_linked) {
  for (int i = 0; is_linked && i < code->links.count; i++)
    tw_append(arena, argv, code->links.at[i]);
  for (int i = 0; i < code->own_cflags.count; i++)
    tw_append(arena, argv, code->own_cflags.at[i]);
  for (int i = 0; i < code->flags.count; i++)
    if (is_linked || !g_str_has_prefix(code->flags.at[i], "-l"))
      tw_append(arena, argv, code->flags.at[i]);
}

static bool make_command(TwStrings *argv, const TwSandbox *scratch, const TwCompile *compile,
                         GError **error) {
  TwArena *arena = scratch->arena;
  if (!tw_add_words(arena, argv, get_compiler(scratch->options), error))
    return false;
  tw_add_words(arena, argv, "-O2 -ffp-contract=fast", NULL);
  if (!compile->is_portable && !add_target(argv, scratch, compile->code, error))
    return false;
  if (wants_static(scratch->options))
    tw_append(arena, argv, "-static");
  /* With its table of lines, the program that was timed can be profiled without another compile. */
  tw_add_words(arena, argv, compile->code && !compile->mode ? "-gdwarf-4 -g1" : compile->mode,
               NULL);
  tw_append(arena, argv, "-o");
  tw_append(arena, argv, tw_sandbox_get_path(scratch, compile->output));
  for (const char *const *name = compile->sources; *name; name++)
    tw_append(arena, argv, tw_sandbox_get_path(scratch, *name));
  if (compile->code)
    add_needs(arena, argv, compile->code, compile->mode == NULL);
  return tw_add_words(arena, argv, scratch->options->flags, error);
}

bool tw_compile(const TwSandbox *scratch, const TwCompile *compile, GError **error) {
  const TwRunOptions *options = scratch->options;
  TwStrings argv = {0};
  if (!make_command(&argv, scratch, compile, error))
    return false;
  const char *output = tw_sandbox_get_path(scratch, compile->output);
  g_autofree char *key = tw_make_cache_key(scratch, compile, argv);
  if (key && tw_cache_fetch(key, output))
    return true;

  const char *printed = tw_run_tool(scratch, argv, _("the C compiler"), error);
  if (!printed && tw_run_options_get_venue(options) == TW_RAN_BY_RUNNER && !options->passes.target)
    g_prefix_error(error, _("no target is named, and a cross compiler needs one, such as neon; "));
  if (!printed)
    return false;
  if (!g_file_test(output, G_FILE_TEST_EXISTS))
    return tw_fail(error, TW_ERROR_COMPILER, NULL, _("`%s` wrote no file. Is it a C compiler?"),
                   argv.at[0]);
  if (key)
    tw_cache_store(key, output);
  return true;
}

TwProcess *tw_start_program(const TwSandbox *scratch, const char *name, bool is_timed,
                            GError **error) {
  const TwRunOptions *options = scratch->options;
  TwStrings argv = {0};
  if (!tw_add_words(scratch->arena, &argv, options->runner, error))
    return NULL;
  tw_append(scratch->arena, &argv, tw_sandbox_get_path(scratch, name));
  g_autoptr(GError) cause = NULL;
  TwProcess *process =
      tw_process_new(tw_run_options_get_host(options), scratch, argv, !is_timed, &cause);
  if (!process && argv.count > 1)
    tw_fail(error, TW_ERROR_COMPILER, NULL, _("cannot run the runner `%s`: %s."), argv.at[0],
            cause->message);
  else if (!process)
    tw_fail(error, TW_ERROR_COMPILER, NULL,
            _("cannot run what `%s` compiled: %s. A cross compiler needs a runner."),
            get_compiler(options), cause->message);
  return process;
}
