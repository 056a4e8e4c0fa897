#pragma once

typedef enum {
  TW_STAGE_COMPUTED,   /* a stage of the kernel, or one made by rfactor */
  TW_STAGE_CACHE_READ, /* copies a box of a tensor */
  TW_STAGE_PACK,       /* copies a tensor, in the order in which loops read it */
  TW_STAGE_WRITE_BACK, /* empties the write cache of another stage */
} TwStageKind;
