#include "codegen/emit/reserved.h"

#include <glib.h>
#include <string.h>

/* Each list has a space on both sides of every word. */
static const char keywords[] =
    " auto break case char const continue default do double else enum extern float for goto if "
    "inline int long register restrict return short signed sizeof static struct switch typedef "
    "union unsigned void volatile while ";

static const char newer_keywords[] =
    " alignas alignof and and_eq asm bitand bitor bool catch char16_t char32_t char8_t class "
    "co_await co_return co_yield compl concept const_cast consteval constexpr constinit decltype "
    "defined delete dynamic_cast explicit export false friend mutable namespace new noexcept not "
    "not_eq nullptr operator or or_eq private protected public reinterpret_cast requires "
    "static_assert static_cast template this thread_local throw true try typeid typename typeof "
    "typeof_unqual using virtual wchar_t xor xor_eq ";

static const char macros[] =
    " BIG_ENDIAN BUFSIZ BYTE_ORDER CHAR_BIT EOF EXIT_FAILURE EXIT_SUCCESS FD_SETSIZE HUGE HUGE_VAL"
    " HUGE_VALF HUGE_VALL INFINITY LITTLE_ENDIAN MATH_ERREXCEPT MATH_ERRNO MAXFLOAT MB_CUR_MAX NAN"
    " NDEBUG NFDBITS NULL PDP_ENDIAN RAND_MAX SNAN SNANF SNANL WCONTINUED WEXITED WNOHANG WNOWAIT"
    " WSTOPPED WUNTRACED FP_INFINITE FP_NAN FP_NORMAL FP_SUBNORMAL FP_ZERO FP_ILOGB0 FP_ILOGBNAN"
    " FP_FAST_FMA FP_FAST_FMAF M_E M_LOG2E M_LOG10E M_LN2 M_LN10 M_PI M_PI_2 M_PI_4 M_1_PI M_2_PI"
    " M_2_SQRTPI M_SQRT2 M_SQRT1_2 errno i386 linux math_errhandling stderr stdin stdout unix"
    " size_t ptrdiff_t int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t"
    " uintptr_t malloc free ";

/* These three also come with the suffixes f and l. */
static const char called_math[] =
    " ceil cos erf exp fabs floor log ldexp nearbyint pow sin sqrt tanh ";
static const char other_math[] =
    " acos acosh asin asinh atan atan2 atanh cbrt copysign cosh drem erfc exp10 exp2 expm1 fdim"
    " finite fma fmax fmin fmod frexp gamma hypot ilogb isinf isnan j0 j1 jn lgamma llrint"
    " llround log10 log1p log2 logb lrint lround modf nan nextafter nextdown nexttoward nextup"
    " remainder remquo rint round roundeven scalb scalbln scalbn significand sincos sinh tan tgamma"
    " trunc y0 y1 yn ";
static const char complex_math[] =
    " cabs cacos cacosh carg casin casinh catan catanh ccos ccosh cexp cimag clog conj cpow cproj"
    " creal csin csinh csqrt ctan ctanh fadd fdiv fmul fsub pow10 signbit ";

static const char library[] =
    " main std FILE a64l abort abs accept access acct alarm aligned_alloc alloca asctime assert"
    " at_quick_exit atexit atof atoi atol atoll bcmp bcopy bind brk bsearch btowc bzero calloc"
    " chdir chmod chown clearenv clearerr clock close connect creat ctime daemon difftime div"
    " dprintf drand48 dup dup2 ecvt erand48 execl execle execlp execv execve execvp exit fclose"
    " fcntl fcvt fd_mask fd_set feclearexcept fegetenv fegetexceptflag fegetround feholdexcept feof"
    " feraiseexcept ferror fesetenv fesetexceptflag fesetround fetestexcept feupdateenv fflush ffs"
    " ffsl ffsll fgetc fgetpos fgets fopen fork fpclassify fprintf fputc fputs fread freopen fscanf"
    " fseek fsetpos fstat fsync ftell fwrite gcvt getc getchar getcwd getenv getline getloadavg"
    " getpid gets getsubopt gettext gmtime imaxabs imaxdiv index initstate ioctl isalnum isalpha"
    " isascii isblank iscntrl isdigit isfinite isgraph isgreater isgreaterequal isless islessequal"
    " islessgreater islower isnormal isprint ispunct isspace isunordered isupper iswalnum iswalpha"
    " iswdigit iswlower iswspace iswupper isxdigit jrand48 kill l64a labs lcong48 ldiv link listen"
    " llabs lldiv localeconv localtime longjmp lrand48 lseek mblen mbstowcs mbtowc memchr memcmp"
    " memcpy memmove mempcpy memset mkdir mkdtemp mkstemp mktemp mktime mmap mrand48 munmap nice"
    " nrand48 offsetof on_exit open pause perror pipe poll posix_memalign printf pselect putc"
    " putchar putenv puts qsort quick_exit raise rand rand_r random read realloc reallocarray"
    " realpath recv remove rename rewind rindex rmdir rpmatch sbrk scanf seed48 select send setbuf"
    " setenv setjmp setlocale setstate setvbuf signal signgam sleep snprintf socket sprintf srand"
    " srand48 srandom sscanf stat stpcpy stpncpy strcasecmp strcat strchr strcmp strcoll strcpy"
    " strcspn strdup strerror strftime strlen strncasecmp strncat strncmp strncpy strndup strnlen"
    " strpbrk strrchr strspn strstr strtod strtof strtok strtol strtold strtoll strtoul strtoull"
    " strxfrm sync system time tmpfile tmpnam toascii tolower toupper towlower towupper truncate"
    " u_char u_int u_long u_short uint ulong ungetc unlink unsetenv ushort va_arg va_copy va_end"
    " va_list va_start valloc vfprintf vfscanf vprintf vscanf vsnprintf vsprintf vsscanf wait"
    " wcslen wcstombs wctomb write clock_t dev_t div_t double_t float_t id_t key_t ldiv_t lldiv_t"
    " mode_t off_t pid_t register_t ssize_t time_t timer_t intptr_t intmax_t uintmax_t ";

static bool has_word(const char *list, const char *name, size_t length) {
  char padded[32] = " ";
  if (length + 3 > sizeof padded)
    return false;
  memcpy(padded + 1, name, length);
  padded[length + 1] = ' ';
  return strstr(list, padded) != NULL;
}

static bool has_math_word(const char *list, const char *name) {
  size_t length = strlen(name);
  bool has_suffix = g_str_has_suffix(name, "f") || g_str_has_suffix(name, "l");
  return has_word(list, name, length) || (has_suffix && has_word(list, name, length - 1));
}

/* INT32_MAX, SIZE_MAX and the other limits of <stdint.h>, <limits.h> and <float.h>. */
static bool is_limit(const char *name) {
  static const char *const prefixes[] = {"INT",  "UINT", "SIZE_", "PTRDIFF_", "WCHAR_", "WINT_",
                                         "SIG_", "FLT_", "DBL_",  "LONG_",    "CHAR_",  "SHRT_"};
  if (!g_str_has_suffix(name, "_MAX") && !g_str_has_suffix(name, "_MIN") &&
      !g_str_has_suffix(name, "_WIDTH") && !g_str_has_suffix(name, "_C"))
    return false;
  for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
    if (g_str_has_prefix(name, prefixes[i]))
      return true;
  return false;
}

bool tw_c_name_is_keyword(const char *name) {
  return has_word(keywords, name, strlen(name));
}

bool tw_c_name_is_reserved(const char *name) {
  if (name[0] == '_' && (name[1] == '_' || g_ascii_isupper(name[1])))
    return true;
  if (g_str_has_prefix(name, "tw_") || g_str_has_prefix(name, "TW_"))
    return true;
  return tw_c_name_is_keyword(name) || has_word(newer_keywords, name, strlen(name)) ||
         has_word(macros, name, strlen(name)) || has_math_word(called_math, name) || is_limit(name);
}

bool tw_c_name_is_math(const char *name) {
  return has_math_word(called_math, name) || has_math_word(other_math, name);
}

bool tw_c_name_is_library(const char *name) {
  return name[0] == '_' || g_str_has_prefix(name, "omp_") || tw_c_name_is_math(name) ||
         has_math_word(complex_math, name) || has_word(library, name, strlen(name));
}

static const char *skip_past(const char *text, const char *end) {
  const char *found = strstr(text, end);
  return found ? found + strlen(end) : text + strlen(text);
}

static const char *skip_quoted(const char *text) {
  char quote = *text++;
  while (*text && *text != quote && *text != '\n')
    text += text[0] == '\\' && text[1] ? 2 : 1;
  return *text ? text + 1 : text;
}

bool tw_c_text_mentions(const char *text, const char *name) {
  if (!text || !strstr(text, name))
    return false;
  while (*text) {
    const char *start = text;
    while (g_ascii_isalnum(*text) || *text == '_')
      text++;
    if (text > start) {
      if ((size_t)(text - start) == strlen(name) && strncmp(start, name, text - start) == 0)
        return true;
    } else if (text[0] == '/' && (text[1] == '*' || text[1] == '/')) {
      text = skip_past(text + 2, text[1] == '*' ? "*/" : "\n");
    } else {
      text = *text == '"' || *text == '\'' ? skip_quoted(text) : text + 1;
    }
  }
  return false;
}
