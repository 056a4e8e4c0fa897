/* Offsets for the buffers of one memory. */
#pragma once

#include "core/device/lives.h"

typedef struct {
  TwLives lives; /* several, if a pipeline has copied its allocation */
  int64_t bytes; /* a multiple of `align` */
  int64_t align;
  int64_t offset;
} TwTenant;
typedef TW_LIST(TwTenant *) TwTenants;

/* Sets each offset, so that tenants whose lives overlap share no byte, and as few others do as it
 * can. `tenants` are in the order of their statements. False if it finds no way. */
bool tw_house_tenants(TwArena *arena, TwTenants tenants, int64_t capacity);
