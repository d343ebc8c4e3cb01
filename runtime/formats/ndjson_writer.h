/* Writing rows as lines of JSON. What the rule left alone is copied from the input as it stands. */
#ifndef LX_NDJSON_WRITER_H
#define LX_NDJSON_WRITER_H

#include "vm/events/batch.h"

/* Adds one row and a newline to `output`, whose `failed` tells if memory ran out. */
void lx_ndjson_write_row(const lx_batch *batch, const lx_row *row, lx_buffer *output);

/* The same for the numbered rows in turn, until `output` is `limit` long. Gives how many it wrote. */
size_t lx_ndjson_write_rows(const lx_batch *batch, const uint32_t *rows, size_t count, size_t limit,
                            lx_buffer *output);

#endif
