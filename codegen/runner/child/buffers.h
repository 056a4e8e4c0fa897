/* For the driver: the memory of a call's arguments, between guard pages and canaries. */
#pragma once

#include "channel.h"

#include <stdlib.h>
#include <sys/mman.h>

/* A fault that is not NEAR a buffer says nothing about that buffer. */
enum { GUARD = 19 << 16, NEAR = 1 << 16, CANARY = 0xc7 };
enum { MOST_KEPT_ROOMS = 32, LARGEST_KEPT_ROOM = 1 << 18 };

typedef struct {
  TwBufferHead head;
  unsigned char *room; /* whole pages, with a guard on either side; NULL for a value */
  size_t room_bytes;
  unsigned char *data;
} Buffer;

/* Mapping and unmapping take most of a short call, so each argument keeps its room for the next. */
static Buffer kept[MOST_KEPT_ROOMS];

/* Signal handlers need these. */
static Buffer *buffers;
static int buffer_count;

static int is_between_rows(const Buffer *buffer, uintptr_t address) {
  int64_t offset = (int64_t)(address - (uintptr_t)buffer->data);
  return buffer->head.row_period > 0 && offset >= 0 &&
         offset % buffer->head.row_period >= buffer->head.row_bytes;
}

static size_t choose_offset(const Buffer *buffer, int placement) {
  size_t slack = buffer->room_bytes - (size_t)buffer->head.bytes;
  if (placement == TW_PLACE_AT_END)
    return slack - slack % (size_t)buffer->head.align;
  /* Buffers that all start on a page would fight for the same sets of the cache. */
  return placement == TW_PLACE_AT_START ? 0 : (size_t)buffer_count * 576 % 4096;
}

static void unmap_room(Buffer *buffer) {
  if (buffer->room)
    munmap(buffer->room - GUARD, buffer->room_bytes + 2 * GUARD);
  buffer->room = NULL;
}

/* Writable, for the next buffer. */
static unsigned char *find_room(size_t bytes) {
  Buffer earlier = {{0}, NULL, 0, NULL};
  if (buffer_count < MOST_KEPT_ROOMS) {
    earlier = kept[buffer_count];
    kept[buffer_count].room = NULL;
  }
  if (earlier.room_bytes != bytes)
    unmap_room(&earlier);
  if (earlier.room && earlier.head.use & TW_BUFFER_WRITTEN)
    return earlier.room;
  unsigned char *mapping =
      earlier.room ? earlier.room - GUARD
                   : mmap(NULL, bytes + 2 * GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED ||
      (bytes > 0 && mprotect(mapping + GUARD, bytes, PROT_READ | PROT_WRITE)))
    fail(TW_REPLY_NO_MEMORY, 0);
  return mapping + GUARD;
}

static void release_rooms(void) {
  while (buffer_count > 0) {
    Buffer *buffer = &buffers[--buffer_count];
    if (!buffer->room)
      free(buffer->data);
    else if (buffer_count < MOST_KEPT_ROOMS && buffer->room_bytes <= LARGEST_KEPT_ROOM)
      kept[buffer_count] = *buffer;
    else
      unmap_room(buffer);
  }
}

static void *add_value(TwBufferHead head) {
  Buffer *buffer = &buffers[buffer_count++];
  buffer->data = malloc((size_t)head.bytes + 1);
  if (!buffer->data || !receive(buffer->data, (size_t)head.bytes))
    _exit(1);
  return buffer->data;
}

static void *add_buffer(TwBufferHead head, int placement) {
  Buffer *buffer = &buffers[buffer_count];
  size_t page = (size_t)sysconf(_SC_PAGESIZE), bytes = (size_t)head.bytes;
  size_t wanted = bytes + (placement == TW_PLACE_FOR_SPEED ? 4096 : 0);
  buffer->head = head;
  buffer->room_bytes = (wanted + page - 1) / page * page;
  buffer->room = find_room(buffer->room_bytes);
  size_t offset = choose_offset(buffer, placement);
  buffer->data = buffer->room + offset;
  buffer_count++;

  memset(buffer->room, CANARY, offset);
  memset(buffer->data + bytes, CANARY, buffer->room_bytes - offset - bytes);
  if (!(head.use & TW_BUFFER_READ))
    memset(buffer->data, (int)head.poison, bytes);
  else if (!receive(buffer->data, bytes))
    _exit(1);
  if (!(head.use & TW_BUFFER_WRITTEN))
    mprotect(buffer->room, buffer->room_bytes, PROT_READ);
  return buffer->data;
}

/* By `memcmp`, since this file is compiled without optimization. */
static int holds_canaries(const unsigned char *start, const unsigned char *end) {
  return start == end || (*start == CANARY && !memcmp(start, start + 1, (size_t)(end - start) - 1));
}

static void check_canaries(void) {
  for (int i = 0; i < buffer_count; i++) {
    const Buffer *buffer = &buffers[i];
    if (!buffer->room)
      continue;
    if (!holds_canaries(buffer->room, buffer->data))
      fail(TW_REPLY_BEFORE, i);
    if (!holds_canaries(buffer->data + buffer->head.bytes, buffer->room + buffer->room_bytes))
      fail(TW_REPLY_AFTER, i);
  }
}
