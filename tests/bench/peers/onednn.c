/* A process times one operation on one set of buffers. Its first call, which is not timed, makes
 * the primitive, and gives the weights of a convolution the layout that oneDNN likes best. */
#include <dnnl.h>
#include <stdio.h>
#include <stdlib.h>

#define TRY(call)                                                                                  \
  do {                                                                                             \
    if ((call) != dnnl_success) {                                                                  \
      fprintf(stderr, "failed: %s\n", #call);                                                      \
      exit(1);                                                                                     \
    }                                                                                              \
  } while (0)

static dnnl_engine_t engine;
static dnnl_stream_t stream;
static dnnl_primitive_desc_t chosen;
static dnnl_primitive_t primitive;
static dnnl_exec_arg_t arguments[4];
static int argument_count;

const char *version(void) {
  static char text[200];
  const char *kernel = "sgemm";
  if (chosen)
    TRY(dnnl_primitive_desc_query(chosen, dnnl_query_impl_info_str, 0, &kernel));
  snprintf(text, sizeof text, "oneDNN %d.%d.%d, %s", dnnl_version()->major, dnnl_version()->minor,
           dnnl_version()->patch, kernel);
  return text;
}

static dnnl_memory_desc_t describe(dnnl_data_type_t type, dnnl_format_tag_t layout, int rank,
                                   const dnnl_dims_t shape) {
  dnnl_memory_desc_t description;
  TRY(dnnl_memory_desc_init_by_tag(&description, rank, shape, type, layout));
  return description;
}

static void choose(const_dnnl_op_desc_t operation) {
  TRY(dnnl_engine_create(&engine, dnnl_cpu, 0));
  TRY(dnnl_stream_create(&stream, engine, dnnl_stream_default_flags));
  TRY(dnnl_primitive_desc_create(&chosen, operation, NULL, engine, NULL));
  TRY(dnnl_primitive_create(&primitive, chosen));
}

static dnnl_memory_t wrap(const dnnl_memory_desc_t *description, const void *data) {
  dnnl_memory_t memory;
  TRY(dnnl_memory_create(&memory, description, engine, (void *)data));
  return memory;
}

static void bind(int role, const dnnl_memory_desc_t *description, const void *data) {
  arguments[argument_count++] = (dnnl_exec_arg_t){role, wrap(description, data)};
}

static void bind_weights(const dnnl_memory_desc_t *plain, const void *data) {
  const dnnl_memory_desc_t *best = dnnl_primitive_desc_query_md(chosen, dnnl_query_weights_md, 0);
  bind(DNNL_ARG_WEIGHTS, best, DNNL_MEMORY_ALLOCATE);
  dnnl_primitive_desc_t description;
  dnnl_primitive_t reorder;
  TRY(dnnl_reorder_primitive_desc_create(&description, plain, engine, best, engine, NULL));
  TRY(dnnl_primitive_create(&reorder, description));
  dnnl_exec_arg_t ends[] = {{DNNL_ARG_FROM, wrap(plain, data)},
                            {DNNL_ARG_TO, arguments[argument_count - 1].memory}};
  TRY(dnnl_primitive_execute(reorder, stream, 2, ends));
}

static int execute(void) {
  return dnnl_primitive_execute(primitive, stream, argument_count, arguments) ||
         dnnl_stream_wait(stream);
}

int matmul(int64_t m, int64_t k, int64_t n, const float *a, const float *b, float *c) {
  return dnnl_sgemm('N', 'N', m, n, k, 1, a, k, b, n, 0, c, n);
}

int matmul_i8(int64_t m, int64_t k, int64_t n, const uint8_t *a, const int8_t *b, int32_t *c) {
  if (!primitive) {
    dnnl_memory_desc_t left = describe(dnnl_u8, dnnl_ab, 2, (dnnl_dims_t){m, k});
    dnnl_memory_desc_t right = describe(dnnl_s8, dnnl_ab, 2, (dnnl_dims_t){k, n});
    dnnl_memory_desc_t result = describe(dnnl_s32, dnnl_ab, 2, (dnnl_dims_t){m, n});
    dnnl_matmul_desc_t operation;
    TRY(dnnl_matmul_desc_init(&operation, &left, &right, NULL, &result));
    choose(&operation);
    bind(DNNL_ARG_SRC, &left, a);
    bind(DNNL_ARG_WEIGHTS, &right, b);
    bind(DNNL_ARG_DST, &result, c);
  }
  return execute();
}

int conv(int64_t h, int64_t w, int64_t ci, int64_t co, const float *image, const float *weights,
         float *out) {
  if (!primitive) {
    dnnl_memory_desc_t source = describe(dnnl_f32, dnnl_nhwc, 4, (dnnl_dims_t){1, ci, h, w});
    dnnl_memory_desc_t result = describe(dnnl_f32, dnnl_nhwc, 4, (dnnl_dims_t){1, co, h, w});
    dnnl_memory_desc_t plain = describe(dnnl_f32, dnnl_hwio, 4, (dnnl_dims_t){co, ci, 3, 3});
    dnnl_memory_desc_t any = describe(dnnl_f32, dnnl_format_tag_any, 4, plain.dims);
    dnnl_dims_t ones = {1, 1};
    dnnl_convolution_desc_t operation;
    TRY(dnnl_convolution_forward_desc_init(&operation, dnnl_forward_inference,
                                           dnnl_convolution_direct, &source, &any, NULL, &result,
                                           ones, ones, ones));
    choose(&operation);
    bind(DNNL_ARG_SRC, &source, image);
    bind_weights(&plain, weights);
    bind(DNNL_ARG_DST, &result, out);
  }
  return execute();
}

int softmax(int64_t m, int64_t n, const float *x, float *y) {
  if (!primitive) {
    dnnl_memory_desc_t rows = describe(dnnl_f32, dnnl_ab, 2, (dnnl_dims_t){m, n});
    dnnl_softmax_desc_t operation;
    TRY(dnnl_softmax_forward_desc_init(&operation, dnnl_forward_inference, &rows, 1));
    choose(&operation);
    bind(DNNL_ARG_SRC, &rows, x);
    bind(DNNL_ARG_DST, &rows, y);
  }
  return execute();
}

int layer_norm(int64_t m, int64_t n, const float *x, const float *gain, const float *bias,
               float *y) {
  if (!primitive) {
    dnnl_memory_desc_t rows = describe(dnnl_f32, dnnl_ab, 2, (dnnl_dims_t){m, n});
    dnnl_memory_desc_t row = describe(dnnl_f32, dnnl_a, 1, (dnnl_dims_t){n});
    dnnl_layer_normalization_desc_t operation;
    TRY(dnnl_layer_normalization_forward_desc_init(&operation, dnnl_forward_inference, &rows, NULL,
                                                   1e-5F, dnnl_use_scale | dnnl_use_shift));
    choose(&operation);
    bind(DNNL_ARG_SRC, &rows, x);
    bind(DNNL_ARG_SCALE, &row, gain);
    bind(DNNL_ARG_SHIFT, &row, bias);
    bind(DNNL_ARG_DST, &rows, y);
  }
  return execute();
}
