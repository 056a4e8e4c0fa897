#include "app/editor/model/setup.h"

TwSetup *tw_setup_new(TwModel *model, const TwSchedule *schedule) {
  TwArena *arena = tw_arena_new();
  TwSetup *setup = tw_new(arena, TwSetup);
  setup->arena = arena;
  setup->document = tw_arena_adopt(arena, tw_document_ref(tw_model_get_document(model)),
                                   (GDestroyNotify)tw_document_unref);
  setup->schedule =
      tw_arena_adopt(arena, tw_schedule_ref(schedule ? schedule : tw_model_get_schedule(model)),
                     (GDestroyNotify)tw_schedule_unref);
  setup->sizes =
      tw_document_get_sizes(arena, setup->document, tw_schedule_get_kernel(setup->schedule));
  setup->machine = tw_model_get_machine(model);
  setup->options = TW_RUN_OPTIONS_INIT;
  setup->options.host = tw_model_get_host(model);
  setup->options.passes.target = tw_document_get_targets(setup->document);
  setup->options.passes.registry = tw_arena_adopt(
      arena, tw_registry_ref(tw_model_get_registry(model)), (GDestroyNotify)tw_registry_unref);
  setup->options.compiler = setup->document->compiler;
  setup->options.threads = setup->document->threads;
  return setup;
}

void tw_setup_free(TwSetup *setup) {
  tw_arena_unref(setup->arena);
}

void *tw_job_allocate(size_t size, TwModel *model, const TwSchedule *schedule) {
  TwSetup *setup = tw_setup_new(model, schedule);
  TwSetup **job = tw_arena_alloc(setup->arena, size);
  *job = setup;
  return job;
}

void *tw_job_ref(void *job) {
  tw_arena_ref((*(TwSetup **)job)->arena);
  return job;
}

void tw_job_unref(void *job) {
  tw_setup_free(*(TwSetup **)job);
}
