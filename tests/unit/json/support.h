/* What the JSON tests share: random JSON, and a trip through the reader and the writer. */
#ifndef LX_TEST_JSON_SUPPORT_H
#define LX_TEST_JSON_SUPPORT_H

#include "runtime/formats/ndjson_reader.h"

/* The same `shape` gives the same keys and spacing; `*random` picks the values. */
void add_random_object(lx_buffer *out, uint64_t *random, uint64_t shape);
/* Replaces, removes or cuts off at a byte from `start` on. */
void damage(lx_buffer *text, size_t start, uint64_t *random);
/* A copy that ends where its allocation ends, but for `padding` bytes that look like more JSON. */
char *copy_with_padding(lx_text text, size_t padding);

/* Adds a row's view to `out`. */
typedef void row_viewer(lx_batch *batch, uint32_t row, lx_buffer *out);
void view_as_written(lx_batch *batch, uint32_t row, lx_buffer *out);

/* Each event as `view` shows it, and each bad line as "LINE: reason". The caller frees the text. */
char *read_lines(lx_text input, lx_simd simd, uint32_t batch_size, row_viewer *view);

#endif
