/* The C names in scope. A user's name is kept unless it is invalid or taken. */
#pragma once

#include "core/ir/expr.h"

typedef struct {
  const void *key; /* a TwVar, a TwTensor, or anything else that needs a name */
  const char *name;
  const char *type; /* as a parameter, ready to be followed by the name: "float *restrict " */
  int lanes;        /* of a buffer that is declared as vectors, else 0 */
  bool is_variable; /* a buffer that is declared as one value, and not as an array */
  const char *pending_type;     /* of such a variable, until its first store declares it */
  int mask_bytes;               /* of each lane of a vector of bools */
  const char *bytes_per_thread; /* of a slot with a part for each thread: a C variable */
  bool is_read;
  int position; /* among the locals, from 1; 0 if it is not one, or no longer */
  int last_use; /* the count of `uses` when it was last looked up */
} TwName;

typedef struct {
  TwArena *arena;
  TwStrings user_text; /* preludes and bodies, whose names are left to them */
  GPtrArray *locals;   /* of TwName, outermost first */
  GHashTable *by_key;
  GHashTable *taken;
  TW_LIST(TwName *) uses; /* each look-up, in order */
} TwNames;

TwNames *tw_names_new(TwArena *arena);

/* Takes exactly `name` for the whole file. False if it was taken. */
bool tw_names_claim(TwNames *names, const char *name);
/* A name for the rest of the file. `key` may be NULL. */
TwName *tw_names_add_global(TwNames *names, const void *key, const char *wanted);
/* A name until it is dropped. If `wanted` is taken, `owner` may be put before it. */
TwName *tw_names_add_local(TwNames *names, const void *key, const char *wanted, const char *owner,
                           const char *type);
/* Makes `key` stand for any C text. */
void tw_names_add_alias(TwNames *names, const void *key, const char *text);
/* Drops locals until `count` are left. */
void tw_names_drop_to(TwNames *names, int count);
/* NULL if `key` has no name. */
TwName *tw_names_find(TwNames *names, const void *key);
/* The locals that were looked up since there were `since` uses, outermost first. */
GPtrArray *tw_names_list_used(const TwNames *names, int since);
/* The name of a key that has one, which counts as reading it. */
const char *tw_names_read(TwNames *names, const void *key);
