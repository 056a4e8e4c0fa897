/* For the driver: requests come from standard input, and replies go to a descriptor of their own.
 */
#pragma once

#include "protocol.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static int replies;

static int transfer(int is_write, void *data, size_t size) {
  for (size_t done = 0; done < size;) {
    char *rest = (char *)data + done;
    ssize_t moved = is_write ? write(replies, rest, size - done) : read(0, rest, size - done);
    if (moved == 0 || (moved < 0 && errno != EINTR))
      return 0;
    done += moved > 0 ? (size_t)moved : 0;
  }
  return 1;
}

/* A request has many small parts, which one read brings in together. */
static int receive(void *data, size_t size) {
  static unsigned char waiting[4096];
  static size_t start, end;
  size_t taken = size < end - start ? size : end - start;
  memcpy(data, waiting + start, taken);
  start += taken;
  if (taken == size || size - taken >= sizeof waiting)
    return transfer(0, (char *)data + taken, size - taken);
  ssize_t moved = read(0, waiting, sizeof waiting);
  start = 0;
  end = moved > 0 ? (size_t)moved : 0;
  return (moved > 0 || (moved < 0 && errno == EINTR)) &&
         receive((char *)data + taken, size - taken);
}

static void reply(int kind, int64_t detail) {
  TwReplyHead head = {TW_REPLY_MAGIC, kind, detail};
  transfer(1, &head, sizeof head);
}

static void fail(int kind, int64_t detail) {
  reply(kind, detail);
  _exit(1);
}
