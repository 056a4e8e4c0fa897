/* A strict engine for tiles of int32_t in ordinary memory, with several queues. A job spoils what
 * it will write when it starts, and does its work only when it is waited for. It aborts if what it
 * reads or writes has changed by then. The serial queue does neither until a job's turn has come.
 */
#include <stdint.h>
#include <stdlib.h>

enum { ENGINE_IN, ENGINE_OUT, ENGINE_SERIAL, ENGINE_SHORT, ENGINE_QUEUES };
enum { ENGINE_LENGTH = 1 << 14, ENGINE_SHORT_LENGTH = 3, ENGINE_JUNK = 0x5a5a5a5a };

typedef enum { ENGINE_COPY, ENGINE_FILL, ENGINE_MULTIPLY } EngineWork;

typedef struct {
  EngineWork work;
  const int32_t *a, *b;
  int32_t *c;
  int64_t a_stride, b_stride, c_stride, n, m, k;
  int32_t value;
  uint32_t digest;
} EngineJob;

static struct {
  EngineJob jobs[ENGINE_LENGTH];
  int64_t started, finished;
} engine_queues[ENGINE_QUEUES];

static inline uint32_t engine_digest_tile(const int32_t *tile, int64_t stride, int64_t n,
                                          int64_t m) {
  uint32_t digest = 0;
  for (int64_t i = 0; i < n * m; i++)
    digest = digest * 31 + (uint32_t)tile[i / m * stride + i % m];
  return digest;
}

static inline uint32_t engine_digest(const EngineJob *job) {
  uint32_t digest = engine_digest_tile(job->c, job->c_stride, job->n, job->m);
  if (job->work == ENGINE_COPY)
    digest += 3 * engine_digest_tile(job->a, job->a_stride, job->n, job->m);
  if (job->work == ENGINE_MULTIPLY && job->n * job->m > 0)
    digest += 3 * engine_digest_tile(job->a, job->a_stride, job->n, job->k) +
              5 * engine_digest_tile(job->b, job->b_stride, job->k, job->m);
  return digest;
}

static inline int32_t engine_compute(const EngineJob *job, int64_t i, int64_t j) {
  if (job->work != ENGINE_MULTIPLY)
    return job->work == ENGINE_COPY ? job->a[i * job->a_stride + j] : job->value;
  uint32_t sum = (uint32_t)job->c[i * job->c_stride + j];
  for (int64_t r = 0; r < job->k; r++)
    sum += (uint32_t)job->a[i * job->a_stride + r] * (uint32_t)job->b[r * job->b_stride + j];
  return (int32_t)sum;
}

static inline void engine_wait(int queue, int64_t pending) {
  if (pending < 0 || pending >= engine_queues[queue].started - engine_queues[queue].finished)
    abort();
  while (engine_queues[queue].started - engine_queues[queue].finished > pending) {
    const EngineJob *job =
        &engine_queues[queue].jobs[engine_queues[queue].finished++ % ENGINE_LENGTH];
    if (queue != ENGINE_SERIAL && engine_digest(job) != job->digest)
      abort();
    for (int64_t i = 0; i < job->n; i++)
      for (int64_t j = 0; j < job->m; j++)
        job->c[i * job->c_stride + j] = engine_compute(job, i, j);
  }
}

static inline void engine_start(int queue, EngineJob job) {
  if (engine_queues[queue].started - engine_queues[queue].finished ==
      (queue == ENGINE_SHORT ? ENGINE_SHORT_LENGTH : ENGINE_LENGTH))
    abort();
  if (queue != ENGINE_SERIAL) {
    for (int64_t i = 0; job.work != ENGINE_MULTIPLY && i < job.n * job.m; i++)
      job.c[i / job.m * job.c_stride + i % job.m] = ENGINE_JUNK;
    job.digest = engine_digest(&job);
  }
  engine_queues[queue].jobs[engine_queues[queue].started++ % ENGINE_LENGTH] = job;
}

static inline void engine_copy(int queue, const int32_t *from, int64_t from_stride, int32_t *to,
                               int64_t to_stride, int64_t n, int64_t m) {
  EngineJob job = {ENGINE_COPY, from, NULL, to, from_stride, 0, to_stride, n, m, 0, 0, 0};
  engine_start(queue, job);
}

static inline void engine_fill(int queue, int32_t value, int32_t *to, int64_t stride, int64_t n,
                               int64_t m) {
  EngineJob job = {ENGINE_FILL, NULL, NULL, to, 0, 0, stride, n, m, 0, value, 0};
  engine_start(queue, job);
}

static inline void engine_multiply(int queue, const int32_t *a, int64_t a_stride, const int32_t *b,
                                   int64_t b_stride, int32_t *c, int64_t c_stride, int64_t n,
                                   int64_t m, int64_t k) {
  EngineJob job = {ENGINE_MULTIPLY, a, b, c, a_stride, b_stride, c_stride, n, m, k, 0, 0};
  engine_start(queue, job);
}

/* Memories that outlive a call of the kernel. They are given back only when all is finished. */
static inline void *engine_memory(int which) {
  static int32_t memories[2][4096];
  return memories[which];
}

static inline void engine_require_idle(void) {
  for (int queue = 0; queue < ENGINE_QUEUES; queue++)
    if (engine_queues[queue].started != engine_queues[queue].finished)
      abort();
}
