#include "codegen/runner/compiler.h"

#include "codegen/runner/cache.h"
#include "core/passes/backend/target.h"

#include <glib/gstdio.h>

static const char *get_compiler(const TwRunOptions *options) {
  const char *named[] = {options->compiler, g_getenv("CC")};
  for (size_t i = 0; i < G_N_ELEMENTS(named); i++)
    if (named[i] && named[i][strspn(named[i], " \t\n")])
      return named[i];
  return "cc";
}

static void add_all(GStrvBuilder *argv, const char *const *words) {
  if (words)
    g_strv_builder_addv(argv, (const char **)words);
}

static void add_path(GStrvBuilder *argv, const TwScratch *scratch, const char *name) {
  g_autofree char *path = tw_scratch_get_path(scratch, name);
  g_strv_builder_add(argv, path);
}

/* Headers in the scratch folder stand in for the compiler's own, so the C needs no change. */
static bool add_simde(GStrvBuilder *argv, const TwScratch *scratch, GError **error) {
  g_strv_builder_add_many(argv, "-DTW_PORTABLE", "-DSIMDE_ENABLE_NATIVE_ALIASES",
                          "-DSIMDE_NO_NATIVE", "-Wno-psabi", "-isystem", scratch->folder, NULL);
  return tw_scratch_unpack(scratch, "immintrin.h", error) &&
         tw_scratch_unpack(scratch, "arm_neon.h", error);
}

static bool add_target(GStrvBuilder *argv, const TwScratch *scratch, const TwRunOptions *options,
                       GError **error) {
  TwVenue venue = tw_run_options_get_venue(options);
  if (venue == TW_RAN_BY_SIMDE)
    return add_simde(argv, scratch, error);
  TwTarget target = tw_target_from_name(options->passes.target);
  add_all(argv, target.flags);
  if (!target.is_builtin && venue == TW_RAN_HERE)
    g_strv_builder_add(argv, "-march=native");
  return true;
}

/* An emulator or a board may lack the libraries; sanitizers cannot do without theirs. */
static bool wants_static(const TwRunOptions *options) {
  return tw_run_options_get_venue(options) == TW_RAN_BY_RUNNER &&
         !(options->flags && strstr(options->flags, "-fsanitize"));
}

static void add_folder_of(GStrvBuilder *argv, const char *file) {
  g_autofree char *folder = file ? g_path_get_dirname(file) : NULL;
  if (folder)
    g_strv_builder_add_many(argv, "-iquote", folder, NULL);
}

/* A prelude finds the user's headers beside the kernel's file and beside the linked ones. */
static void add_needs(GStrvBuilder *argv, const TwCode *code, bool is_linked) {
  if (strstr(code->source, "include \"")) {
    for (int i = 0; i < code->exports.count; i++)
      add_folder_of(argv, code->exports.at[i].func->kernel->where.file);
    for (int i = 0; i < code->links.count; i++)
      add_folder_of(argv, code->links.at[i]);
  }
  for (int i = 0; is_linked && i < code->links.count; i++)
    g_strv_builder_add(argv, code->links.at[i]);
  for (int i = 0; i < code->flags.count; i++)
    if (is_linked || !g_str_has_prefix(code->flags.at[i], "-l"))
      g_strv_builder_add(argv, code->flags.at[i]);
}

static GStrv make_command(const TwScratch *scratch, const TwCompile *compile,
                          const TwRunOptions *options, GError **error) {
  g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
  if (!tw_add_words(argv, get_compiler(options), error))
    return NULL;
  g_strv_builder_add_many(argv, "-O2", "-ffp-contract=fast", NULL);
  if (!compile->is_portable && !add_target(argv, scratch, options, error))
    return NULL;
  if (wants_static(options))
    g_strv_builder_add(argv, "-static");
  add_all(argv, compile->mode);
  g_strv_builder_add(argv, "-o");
  add_path(argv, scratch, compile->output);
  for (const char *const *name = compile->sources; *name; name++)
    add_path(argv, scratch, *name);
  if (compile->code)
    add_needs(argv, compile->code, compile->mode == NULL);
  return tw_add_words(argv, options->flags, error) ? g_strv_builder_end(argv) : NULL;
}

static void digest_text(GChecksum *digest, const char *text) {
  g_checksum_update(digest, (const guchar *)text, (gssize)strlen(text) + 1);
}

/* A word that names a program counts with its size and date, so an upgrade compiles afresh. */
static void digest_word(GChecksum *digest, const char *word, const TwScratch *scratch) {
  if (g_str_has_prefix(word, scratch->folder)) {
    digest_text(digest, word + strlen(scratch->folder));
    return;
  }
  digest_text(digest, word);
  g_autofree char *program = word[0] == '-' ? NULL : g_find_program_in_path(word);
  GStatBuf status;
  if (program && g_stat(program, &status) == 0) {
    int64_t stamp[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    g_checksum_update(digest, (const guchar *)stamp, sizeof stamp);
  }
}

/* False if one includes a file of the user's. */
static bool digest_files(GChecksum *digest, const TwScratch *scratch, const char *const *names,
                         bool has_headers) {
  for (; names && *names; names++) {
    g_autofree char *path = tw_scratch_get_path(scratch, *names);
    g_autofree char *text = NULL;
    gsize length = 0;
    if (!g_file_get_contents(path, &text, &length, NULL) ||
        (!has_headers && strstr(text, "include \"")))
      return false;
    g_checksum_update(digest, (const guchar *)text, (gssize)length + 1);
  }
  return true;
}

static bool names_outside_files(const TwRunOptions *options) {
  g_autofree char *words = g_strjoin(" ", get_compiler(options), options->flags, NULL);
  return g_regex_match_simple("\\s(-[IiLl]|[^-\\s]\\S*\\.(c|o|a|so)\\b)", words, 0, 0);
}

/* NULL if the result depends on files whose changes would go unseen. */
static char *make_key(const TwScratch *scratch, const TwCompile *compile,
                      const TwRunOptions *options, GStrv argv) {
  if ((compile->code && compile->code->links.count > 0) ||
      (!compile->is_portable && names_outside_files(options)))
    return NULL;
  g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
  digest_text(digest, TW_VERSION);
  digest_text(digest, g_get_host_name()); /* for -march=native in a shared home */
  for (; *argv; argv++)
    digest_word(digest, *argv, scratch);
  if (!digest_files(digest, scratch, compile->sources, compile->headers != NULL) ||
      !digest_files(digest, scratch, compile->headers, true))
    return NULL;
  return g_strdup(g_checksum_get_string(digest));
}

bool tw_compile(const TwScratch *scratch, const TwCompile *compile, const TwRunOptions *options,
                GCancellable *cancellable, GError **error) {
  g_auto(GStrv) argv = make_command(scratch, compile, options, error);
  if (!argv)
    return false;
  g_autofree char *output = tw_scratch_get_path(scratch, compile->output);
  g_autofree char *key = make_key(scratch, compile, options, argv);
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

TwProcess *tw_start_program(const TwScratch *scratch, const char *name, const TwRunOptions *options,
                            GCancellable *cancellable, GError **error) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  if (!tw_add_words(builder, options->runner, error))
    return NULL;
  add_path(builder, scratch, name);
  g_auto(GStrv) argv = g_strv_builder_end(builder);
  g_autoptr(GError) cause = NULL;
  TwProcess *process = tw_process_new(scratch, (const char *const *)argv, cancellable, &cause);
  if (!process && argv[1])
    tw_fail(error, TW_ERROR_COMPILER, NULL, _("cannot run the runner `%s`: %s."), argv[0],
            cause->message);
  else if (!process)
    tw_fail(error, TW_ERROR_COMPILER, NULL,
            _("cannot run what `%s` compiled: %s. A cross compiler needs a runner."),
            get_compiler(options), cause->message);
  return process;
}
