/* Writing rows as lines of JSON. What the rule left alone is copied from the input as it stands. */
#ifndef LX_NDJSON_WRITER_H
#define LX_NDJSON_WRITER_H

#include "vm/events/batch.h"

/* Adds one row and a newline to `output`, whose `failed` tells if memory ran out. */
void lx_ndjson_write_row(const lx_batch *batch, const lx_row *row, lx_buffer *output);

/* Adds each delivered row of a sealed batch, in order, to `outputs[row->target]`, and counts it in
 * `counts[row->target]`. Both arrays cover every target that the batch uses. */
lx_status lx_ndjson_write_batch(const lx_batch *batch, lx_buffer *outputs, uint64_t *counts);

#endif
