#pragma once

#include <stddef.h>
#include <stdint.h>

/* Called by libFuzzer, or by replay.c. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
