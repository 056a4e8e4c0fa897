#include "codegen/tuner/moves.h"

/* A value that has been tried waits for this many of the options after it. */
enum { DELAY_OF_REPEAT = 3 };

TwMoveTally tw_moves_start(TwArena *arena) {
  return (TwMoveTally){
      arena, tw_arena_adopt(arena, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                            (GDestroyNotify)g_hash_table_unref)};
}

static char *name_move(const void *parent, const TwChoice *choice, int value) {
  return g_strdup_printf("%p %s=%d", parent, choice->name, value);
}

static int get_count(const TwMoveTally *moves, const void *parent, const TwChoice *choice,
                     int value) {
  g_autofree char *key = name_move(parent, choice, value);
  return GPOINTER_TO_INT(g_hash_table_lookup(moves->counts, key));
}

static void count_move(TwMoveTally *moves, const void *parent, const TwChoice *choice, int value) {
  g_hash_table_insert(moves->counts, name_move(parent, choice, value),
                      GINT_TO_POINTER(get_count(moves, parent, choice, value) + 1));
}

const char *tw_moves_pick(TwMoveTally *moves, const void *parent, TwChoices choices,
                          const char *lucky, TwChoices *wishes) {
  TwChoice move = {0};
  int least = G_MAXINT;
  /* Later choices go first: they are the finer ones, such as depths. */
  for (int i = choices.count - 1; i >= 0; i--) {
    const TwChoice *choice = &choices.at[i];
    for (int j = 0; j < choice->options.count; j++) {
      int value = choice->options.at[j];
      int delay = j + DELAY_OF_REPEAT * (get_count(moves, NULL, choice, value) + (j == 0) -
                                         (g_strcmp0(lucky, choice->name) == 0));
      if (value != choice->value && delay < least && !get_count(moves, parent, choice, value)) {
        least = delay;
        move = (TwChoice){choice->name, .value = value};
      }
    }
  }
  if (!move.name)
    return NULL;
  count_move(moves, NULL, &move, move.value);
  count_move(moves, parent, &move, move.value);
  /* What has its favourite value is left free to follow, as one side of a block does the other. */
  *wishes = (TwChoices){0};
  for (const TwChoice *choice = choices.at; choice < choices.at + choices.count; choice++)
    if (choice->value != choice->options.at[0] && !g_str_equal(choice->name, move.name))
      tw_append(moves->arena, wishes, *choice);
  tw_append(moves->arena, wishes, move);
  return move.name;
}
