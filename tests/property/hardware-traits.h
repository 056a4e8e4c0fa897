/* What a function for a random accelerator turned out to have. */
#pragma once

#include "core/ir/stmt.h"

#define TW_HARDWARE_TRAITS(X)                                                                      \
  X(PIPELINE, "a pipeline")                                                                        \
  X(DEEP_PIPELINE, "a depth above 2")                                                              \
  X(NESTED_PIPELINES, "nested pipelines")                                                          \
  X(SHARED_QUEUE, "a shared queue")                                                                \
  X(SEVERAL_QUEUES, "several queues")                                                              \
  X(SERIAL_QUEUE, "a serial queue")                                                                \
  X(LIMITED_QUEUE, "a queue's capacity")                                                           \
  X(QUEUED_LOAD, "a queued load")                                                                  \
  X(QUEUED_STORE, "a queued store")                                                                \
  X(QUEUED_ARITHMETIC, "queued arithmetic")                                                        \
  X(SHARED_STATE, "a shared state")                                                                \
  X(SETUP_OF_DATA, "a setup that loads")                                                           \
  X(FIXED_TILE, "a fixed tile")                                                                    \
  X(FREE_TILE, "a free tile")                                                                      \
  X(SHARED_BYTES, "buffers that share bytes")                                                      \
  X(DEVICE, "device memory")                                                                       \
  X(ORDINARY_SCRATCH, "a queue on ordinary scratch")                                               \
  X(PROCESSOR_READS, "loops that read a queue's result")

#define TW_NUMBER_HARDWARE_TRAIT(id, name) TW_HAS_##id,
typedef enum {
  TW_HARDWARE_TRAITS(TW_NUMBER_HARDWARE_TRAIT) TW_HARDWARE_TRAIT_COUNT
} TwHardwareTrait;

typedef struct {
  bool has[TW_HARDWARE_TRAIT_COUNT];
} TwHardwareTraits;

const char *tw_hardware_trait_name(TwHardwareTrait trait);
/* `func` is from tw_synchronize. */
TwHardwareTraits tw_find_hardware_traits(const TwFunc *func);
