/* A compiler has many ways to reach a file, so this lists what is known to reach none of the
 * user's. Anything else only costs a compile. */
#include "codegen/runner/cache-key.h"

#include <glib/gstdio.h>

static const char *const search_variables[] = {"CPATH", "C_INCLUDE_PATH", "COMPILER_PATH",
                                               "GCC_EXEC_PREFIX", "CCC_OVERRIDE_OPTIONS"};

static const char plain_flag[] =
    "^-(?:[cSow]|lm|static|pthread|no-pie|isystem|[DU].*|[OgmW][\\w=.+-]*|(?:std|-target)=[\\w-]+|"
    "f(?!plugin|pass-plugin|.*profile|.*list)[\\w=,-]+)$";

/* Directives of the preprocessor and of the assembler that name any file but a standard header. */
static const char outside_file[] =
    "(?:#(?:\\s|\\\\|/\\*.*?\\*/)*(?:include|import|embed)|__has_include|\\.incbin|\\.include)"
    "(?!\\s*<(?:assert|complex|errno|fenv|float|inttypes|limits|math|std(?:align|arg|atomic|bool|"
    "def|int|"
    "io|lib)|string|omp|arm_neon|(?:imm|x86|[xeptsn]mm)intrin)\\.h>)";

static void digest_text(GChecksum *digest, const char *text) {
  g_checksum_update(digest, (const guchar *)text, (gssize)strlen(text) + 1);
}

/* A word that names a program counts with its size and date, so an upgrade compiles afresh.
 * Returns whether the digest covers all that the word stands for. */
static bool digest_word(GChecksum *digest, const char *word, const TwSandbox *scratch) {
  bool is_in_scratch = g_str_has_prefix(word, scratch->folder);
  digest_text(digest, word + (is_in_scratch ? strlen(scratch->folder) : 0));
  if (is_in_scratch)
    return true;
  if (word[0] == '-')
    return g_regex_match_simple(plain_flag, word, 0, 0);
  g_autofree char *program = g_find_program_in_path(word);
  GStatBuf status;
  if (!program || g_stat(program, &status) != 0)
    return false;
  int64_t stamp[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
  g_checksum_update(digest, (const guchar *)stamp, sizeof stamp);
  return true;
}

static bool digest_files(GChecksum *digest, const TwSandbox *scratch, const char *const *names) {
  for (; names && *names; names++) {
    g_autofree char *text = NULL;
    gsize length = 0;
    if (!g_file_get_contents(tw_sandbox_get_path(scratch, *names), &text, &length, NULL))
      return false;
    g_checksum_update(digest, (const guchar *)text, (gssize)length + 1);
  }
  return true;
}

static bool may_reach_outside(const TwCode *code) {
  for (size_t i = 0; i < G_N_ELEMENTS(search_variables); i++)
    if (g_getenv(search_variables[i]))
      return true;
  return code->links.count > 0 || g_regex_match_simple(outside_file, code->source, G_REGEX_RAW, 0);
}

char *tw_make_cache_key(const TwSandbox *scratch, const TwCompile *compile, TwStrings argv) {
  g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
  digest_text(digest, TW_VERSION);
  digest_text(digest, tw_host_get_local()->name); /* for -march=native in a shared home */
  bool is_covered = true;
  for (int i = 0; i < argv.count; i++)
    is_covered &= digest_word(digest, argv.at[i], scratch);
  /* Our own programs use nothing but the C library, whatever the flags offer them. */
  if (compile->code && (!is_covered || may_reach_outside(compile->code)))
    return NULL;
  if (!digest_files(digest, scratch, compile->sources) ||
      !digest_files(digest, scratch, compile->headers))
    return NULL;
  return g_strdup(g_checksum_get_string(digest));
}
