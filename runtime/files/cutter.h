/* Cutting a stream into chunks of whole records, in bounded memory. */
#ifndef LX_CUTTER_H
#define LX_CUTTER_H

#include "runtime/files/stream.h"
#include "runtime/formats/format.h"

/* Set up `stream` and `format`, and zero the rest. */
typedef struct lx_cutter {
    lx_stream stream;
    lx_format format;
    uint64_t offset;   /* of the next chunk, in the stream's output */
    lx_buffer pending; /* read, and in no chunk yet */
    size_t scanned;    /* of `pending`, by the format */
    bool has_begun;
    bool is_oversized; /* in the middle of a record that is being passed on in pieces */
    bool has_ended;
} lx_cutter;

/* As a source's `claim`, with the chunk's bytes loaded. */
lx_status lx_cutter_next(lx_cutter *cutter, lx_chunk *chunk, const lx_stop_signal *stop, lx_error *error);
void lx_cutter_free(lx_cutter *cutter);

#endif
