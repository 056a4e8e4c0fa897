/* A step as a value: its kind, and a typed word for each parameter of the kind's row. Steps are
 * immutable, and own their strings. step-text.h reads and prints them. */
#pragma once

#include "core/ir/kernel.h"
#include "core/language/step-kinds.h"

/* A loop of a stage, by name. The root has neither. */
typedef struct {
  const char *stage;
  const char *loop;
} TwPlace;
#define tw_loop(stage, loop) ((TwPlace){stage, loop})
#define TW_ROOT tw_loop(NULL, NULL)

/* "root" or "Stage.loop". */
const char *tw_place_format(TwArena *arena, TwPlace place);
bool tw_place_equal(TwPlace a, TwPlace b);

/* A step that has the right shape may still hold nonsense, such as a factor `x`. Its effect refuses
 * that, so that faults are reported from left to right whatever their sort. */
typedef struct {
  const char *text; /* as written: a name, or for messages "C.io" and "16" */
  TwLocation where; /* unknown unless the step was parsed */
  const TwStepParameter *parameter;
  TwPlace place;  /* a stage or a tensor has no `loop`; a loop that lacks its stage, no `stage` */
  int64_t number; /* a count, or the index of a choice; -1 if the text is none, or 0 for a slope */
} TwWord;
typedef TW_LIST(TwWord) TwWords;

typedef struct {
  TwWord key;
  TwWord value; /* without its quotes, if it had any */
} TwOption;
typedef TW_LIST(TwOption) TwOptions;

typedef struct {
  const TwStepKind *kind;
  TwWords words; /* in the order of the row, without keywords */
  TwWords names; /* the last of those: the names that it gives */
  TwOptions options;
  const TwProgram *program; /* set once it is applied */
  int number;               /* its place in the schedule, from 1, once it is applied */
  TwLocation where;
} TwStep;
typedef TW_LIST(const TwStep *) TwSteps;

/* A list that lives as long as the enclosing block. */
#define TW_STEPS(...)                                                                              \
  ((TwSteps){.at = (const TwStep *[]){__VA_ARGS__},                                                \
             .count = sizeof((const TwStep *[]){__VA_ARGS__}) / sizeof(TwStep *)})

/* Builds a step from an argument for each parameter of its row, keywords aside:
 *
 *   tw_step(arena, TW_STEP_SPLIT, tw_loop("C", "i"), 16, "io", "ii", TW_TAIL_PAD)
 *   tw_step(arena, TW_STEP_SPLIT, loop, tw_parts(8), "io", "ii")
 *   tw_step(arena, TW_STEP_PACK, "A", TW_ROOT, "Ap")
 *
 * A loop or a place is a TwPlace, a count or a choice is an integer, a word that repeats is
 * TwStrings, and all else is a string. An option may be left out or NULL, and is not written if it
 * is the first choice. An argument that does not suit the row fails an assertion. */
#define tw_step(arena, id, ...)                                                                    \
  tw_step_build(arena, id,                                                                         \
                TW_ARGUMENTS(__VA_ARGS__, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL))
/* A count that is written with the `other_key` of its parameter. */
typedef struct {
  int64_t count;
} TwParts;
#define tw_parts(count) ((TwParts){count})

/* Copies, which keep the step's `number` but not its place in a text. The first has `value` for
 * `word`, which is one of the step's own or an option's value. The second has the option last, or
 * lacks it if `value` is NULL or the first choice. */
#define tw_step_with(arena, step, word, value)                                                     \
  tw_step_replace(arena, step, word, TW_ARGUMENT(value))
#define tw_step_with_option(arena, step, key, value)                                               \
  tw_step_replace_option(arena, step, key, TW_ARGUMENT(value))
TwStep *tw_step_copy(TwArena *arena, const TwStep *step);

/* The words, then the values of the options; NULL after the last. */
const TwWord *tw_step_get_word(const TwStep *step, int index);
/* The word of that kind with that `index` among them, options included; or NULL. */
const TwWord *tw_step_get(const TwStep *step, TwWordKind kind, int index);
/* The value of an option, or NULL. */
const TwWord *tw_step_find_option(const TwStep *step, const char *key);
const char *tw_step_get_option(const TwStep *step, const char *key);

/* For the parser and the macros above. */

/* Derives the rest of each word from its text and its parameter, and `names` from `words`. */
TwStep *tw_step_interpret(TwArena *arena, TwStep *step);

typedef struct {
  enum { TW_GIVEN_NAME, TW_GIVEN_NAMES, TW_GIVEN_PLACE, TW_GIVEN_NUMBER, TW_GIVEN_PARTS } type;
  const char *name;
  TwStrings names;
  TwPlace place;
  int64_t number;
} TwStepArgument;

TwStepArgument tw_argument_name(const char *name);
TwStepArgument tw_argument_names(TwStrings names);
TwStepArgument tw_argument_place(TwPlace place);
TwStepArgument tw_argument_number(int64_t number);
TwStepArgument tw_argument_parts(TwParts parts);
#define TW_ARGUMENT(x)                                                                             \
  _Generic(x, void *: tw_argument_name, char *: tw_argument_name, const char *: tw_argument_name,  \
      TwStrings: tw_argument_names, TwPlace: tw_argument_place, TwParts: tw_argument_parts,        \
      default: tw_argument_number)(x)
#define TW_ARGUMENTS(a, b, c, d, e, f, g, h, i, ...)                                               \
  ((const TwStepArgument[TW_MAX_PARAMETERS + 1]){TW_ARGUMENT(a), TW_ARGUMENT(b), TW_ARGUMENT(c),   \
                                                 TW_ARGUMENT(d), TW_ARGUMENT(e), TW_ARGUMENT(f),   \
                                                 TW_ARGUMENT(g), TW_ARGUMENT(h), TW_ARGUMENT(i)})

const TwStep *tw_step_build(TwArena *arena, TwStepId id, const TwStepArgument *arguments);
TwStep *tw_step_replace(TwArena *arena, const TwStep *step, const TwWord *old,
                        TwStepArgument value);
const TwStep *tw_step_replace_option(TwArena *arena, const TwStep *step, const char *key,
                                     TwStepArgument value);
