#include "app/editor/model/gather-finder.h"

#include "app/editor/model/worker.h"
#include "core/ir/attributes.h"

typedef struct {
  TwArena *arena; /* holds it, and the rest */
  const TwSchedule *schedule;
  TwMachine machine;
  TwStrings guessed; /* notes */
  TwLoneLanesList gathers;
} GatherSearch;

struct TwGatherFinder {
  TwWorker *worker;
  void (*on_news)(void *owner);
  void *owner;
  GatherSearch *found; /* or NULL */
};

static void search_unref(void *search) {
  tw_arena_unref(((GatherSearch *)search)->arena);
}

static void find(void *data, GCancellable *cancellable, GError **error) {
  GatherSearch *search = data;
  search->gathers = tw_find_gathers(search->arena, search->schedule, &search->machine);
}

static void keep(void *owner, void *data, const GError *error) {
  TwGatherFinder *finder = owner;
  GatherSearch *search = finder->found = data;
  tw_arena_ref(search->arena);
  bool is_news = search->gathers.count != search->guessed.count;
  for (int i = 0; i < search->gathers.count; i++)
    is_news |= !tw_strings_contain(search->guessed, search->gathers.at[i].note);
  if (is_news)
    finder->on_news(finder->owner);
}

TwGatherFinder *tw_gather_finder_new(void (*on_news)(void *owner), void *owner) {
  TwGatherFinder *finder = g_new(TwGatherFinder, 1);
  *finder = (TwGatherFinder){tw_worker_new(finder), on_news, .owner = owner};
  return finder;
}

void tw_gather_finder_free(TwGatherFinder *finder) {
  tw_gather_finder_forget(finder);
  tw_worker_free(finder->worker);
  g_free(finder);
}

void tw_gather_finder_inform(TwGatherFinder *finder, const TwInsight *insight,
                             const TwSchedule *schedule, TwMachine machine,
                             const TwInsight *guess) {
  static const TwJobKind finding = {find, keep, search_unref, .gives_way = true};
  const GatherSearch *found = finder->found;
  if (found && found->schedule == schedule && found->machine.vector_bytes == machine.vector_bytes &&
      found->machine.vector_registers == machine.vector_registers) {
    tw_insight_set_gathers(insight, &machine, found->gathers);
    return;
  }
  tw_gather_finder_forget(finder);
  if (!tw_insight_may_gather(insight))
    return;
  TwLoneLanesList guessed = guess ? tw_insight_get_gathers(guess, &machine) : (TwLoneLanesList){0};
  tw_insight_set_gathers(insight, &machine, guessed);
  TwArena *arena = tw_arena_new();
  GatherSearch *search = tw_new(arena, GatherSearch);
  *search = (GatherSearch){
      arena, tw_arena_adopt(arena, tw_schedule_ref(schedule), (GDestroyNotify)tw_schedule_unref),
      .machine = machine};
  for (int i = 0; i < guessed.count; i++)
    tw_append(arena, &search->guessed, tw_arena_strdup(arena, guessed.at[i].note));
  tw_worker_start(finder->worker, &finding, search);
}

void tw_gather_finder_forget(TwGatherFinder *finder) {
  tw_worker_cancel(finder->worker);
  g_clear_pointer(&finder->found, search_unref);
}
