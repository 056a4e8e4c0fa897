#include "codegen/runner/compiler.h"

#include "codegen/runner/cache-key.h"
#include "codegen/runner/cache.h"

static const char *get_compiler(const TwRunOptions *options) {
  const char *named[] = {options->compiler, g_getenv("CC")};
  for (size_t i = 0; i < G_N_ELEMENTS(named); i++)
    if (named[i] && named[i][strspn(named[i], " \t\n")])
      return named[i];
  return "cc";
}

static void add_path(GStrvBuilder *argv, const TwSandbox *scratch, const char *name) {
  g_autofree char *path = tw_sandbox_get_path(scratch, name);
  g_strv_builder_add(argv, path);
}

/* Headers in the scratch folder stand in for the compiler's own, so the C needs no change. */
static bool add_simde(GStrvBuilder *argv, const TwSandbox *scratch, GError **error) {
  g_strv_builder_add_many(argv, "-DTW_PORTABLE", "-DSIMDE_ENABLE_NATIVE_ALIASES",
                          "-DSIMDE_NO_NATIVE", "-Wno-psabi", "-isystem", scratch->folder, NULL);
  return tw_sandbox_unpack(scratch, "immintrin.h", error) &&
         tw_sandbox_unpack(scratch, "arm_neon.h", error);
}

static bool add_target(GStrvBuilder *argv, const TwSandbox *scratch, const TwRunOptions *options,
                       GError **error) {
  TwVenue venue = tw_run_options_get_venue(options);
  if (venue == TW_RAN_BY_SIMDE)
    return add_simde(argv, scratch, error);
  TwTarget target = tw_run_options_get_target(options);
  g_autoptr(TwArena) arena = tw_arena_new();
  TwStrings flags = {0};
  tw_target_add_features(arena, &target, "-m", &flags);
  for (int i = 0; i < flags.count; i++)
    g_strv_builder_add(argv, flags.at[i]);
  if (!target.is_builtin && venue == TW_RAN_HERE)
    g_strv_builder_add(argv, "-march=native");
  return true;
}

/* An emulator or a board may lack the libraries; sanitizers cannot do without theirs. */
static bool wants_static(const TwRunOptions *options) {
  return tw_run_options_get_venue(options) == TW_RAN_BY_RUNNER &&
         !(options->flags && strstr(options->flags, "-fsanitize"));
}

/* The other `cflags` are for the target, and add_target suits those to where the code runs. */
static void add_needs(GStrvBuilder *argv, const TwCode *code, bool is_linked) {
  for (int i = 0; i < code->cflags.count; i++)
    if (g_str_has_prefix(code->cflags.at[i], "-iquote"))
      g_strv_builder_add(argv, code->cflags.at[i]);
  for (int i = 0; is_linked && i < code->links.count; i++)
    g_strv_builder_add(argv, code->links.at[i]);
  for (int i = 0; i < code->flags.count; i++)
    if (is_linked || !g_str_has_prefix(code->flags.at[i], "-l"))
      g_strv_builder_add(argv, code->flags.at[i]);
}

static GStrv make_command(const TwSandbox *scratch, const TwCompile *compile,
                          const TwRunOptions *options, GError **error) {
  g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
  if (!tw_add_words(argv, get_compiler(options), error))
    return NULL;
  g_strv_builder_add_many(argv, "-O2", "-ffp-contract=fast", NULL);
  if (!compile->is_portable && !add_target(argv, scratch, options, error))
    return NULL;
  if (wants_static(options))
    g_strv_builder_add(argv, "-static");
  if (compile->mode)
    g_strv_builder_addv(argv, (const char **)compile->mode);
  g_strv_builder_add(argv, "-o");
  add_path(argv, scratch, compile->output);
  for (const char *const *name = compile->sources; *name; name++)
    add_path(argv, scratch, *name);
  if (compile->code)
    add_needs(argv, compile->code, compile->mode == NULL);
  return tw_add_words(argv, options->flags, error) ? g_strv_builder_end(argv) : NULL;
}

bool tw_compile(const TwSandbox *scratch, const TwCompile *compile, const TwRunOptions *options,
                GCancellable *cancellable, GError **error) {
  g_auto(GStrv) argv = make_command(scratch, compile, options, error);
  if (!argv)
    return false;
  g_autofree char *output = tw_sandbox_get_path(scratch, compile->output);
  g_autofree char *key = tw_make_cache_key(scratch, compile, (const char *const *)argv);
  if (key && tw_cache_fetch(key, output))
    return true;

  g_autofree char *printed =
      tw_run_tool(scratch, (const char *const *)argv, _("the C compiler"), cancellable, error);
  if (!printed && tw_run_options_get_venue(options) == TW_RAN_BY_RUNNER && !options->passes.target)
    g_prefix_error(error, _("no target is named, and a cross compiler needs one, such as neon; "));
  if (!printed)
    return false;
  if (!g_file_test(output, G_FILE_TEST_EXISTS))
    return tw_fail(error, TW_ERROR_COMPILER, NULL, _("`%s` wrote no file. Is it a C compiler?"),
                   argv[0]);
  if (key)
    tw_cache_store(key, output);
  return true;
}

TwProcess *tw_start_program(const TwSandbox *scratch, const char *name, const TwRunOptions *options,
                            GCancellable *cancellable, GError **error) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  if (!tw_add_words(builder, options->runner, error))
    return NULL;
  add_path(builder, scratch, name);
  g_auto(GStrv) argv = g_strv_builder_end(builder);
  g_autoptr(GError) cause = NULL;
  TwProcess *process = tw_process_new(tw_run_options_get_host(options), scratch,
                                      (const char *const *)argv, cancellable, &cause);
  if (!process && argv[1])
    tw_fail(error, TW_ERROR_COMPILER, NULL, _("cannot run the runner `%s`: %s."), argv[0],
            cause->message);
  else if (!process)
    tw_fail(error, TW_ERROR_COMPILER, NULL,
            _("cannot run what `%s` compiled: %s. A cross compiler needs a runner."),
            get_compiler(options), cause->message);
  return process;
}
