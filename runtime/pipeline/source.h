/* The one interface of all inputs. A worker claims a chunk, loads it, and decodes it batch by batch. */
#ifndef LX_SOURCE_H
#define LX_SOURCE_H

#include "runtime/formats/bookmark.h"
#include "runtime/lx.h"
#include "runtime/pipeline/position.h"
#include "vm/events/batch.h"

/* Input of about this size stays in L2 together with its rows and its output. */
enum { LX_CHUNK_SIZE = 128 << 10 };

/* A record too long to hold is passed on in pieces, one a chunk, and kept as a failed event. */
typedef enum lx_piece { LX_WHOLE_RECORDS, LX_FIRST_PIECE, LX_MIDDLE_PIECE, LX_LAST_PIECE } lx_piece;

/* Each worker has one. `bytes` is emptied and all else but `scratch` zeroed before each claim. */
typedef struct lx_chunk {
    lx_span span;
    uint64_t ticket[2]; /* the source's own, from `claim` to `load` */
    lx_buffer bytes;
    lx_scratch scratch;
    lx_bookmark bookmark;
    uint64_t size;     /* bytes of events, for the rate */
    uint64_t progress; /* its share of the source's `extent` */
    lx_piece piece;    /* if set, `bytes` is the piece, and the chunk is neither loaded nor decoded */
    bool is_empty;     /* nothing to load or decode */
    bool is_last;      /* no chunk follows */
    bool is_bulky;     /* so large that no other is claimed until it is done */
} lx_chunk;

/* Tells a source that the run is to end. `descriptor` turns readable then, for poll. */
typedef struct lx_stop_signal {
    _Atomic bool is_raised;
    int descriptor;
} lx_stop_signal;

typedef struct lx_source lx_source;

/* An error from any of these stops the run, once all earlier chunks have been delivered. */
typedef struct lx_source_methods {
    /* Takes the next chunk. One thread at a time, so it leaves to `load` what it can. It may wait for
     * data, until `stop` is raised; then it hands over what it has taken in and sets `is_last`, or gives
     * LX_IO_ERROR if that leaves a finite input unfinished. */
    lx_status (*claim)(lx_source *source, lx_chunk *chunk, const lx_stop_signal *stop, lx_error *error);
    /* Reads and decompresses, on many threads at once. May be NULL. */
    lx_status (*load)(const lx_source *source, lx_chunk *chunk, lx_error *error);
    /* Adds events from `chunk->bookmark` on to the empty batch, up to its `source_limit`, and moves the
     * bookmark. A bad event is added and failed. With no `place_name`, an event's `record` may be left
     * empty: if it fails, it is decoded again and kept as JSON. On many threads at once. */
    lx_status (*decode)(const lx_source *source, lx_chunk *chunk, lx_batch *batch, lx_error *error);
    /* After the rule has run: takes back what `decode` added for the rule alone. May be NULL. */
    void (*settle)(lx_batch *batch);
    /* Called, in order, once every target has committed all up to the end of `span`. May be NULL. */
    lx_status (*acknowledge)(lx_source *source, lx_span span, lx_error *error);
    /* Frees the source. None of its chunks is in use by then. */
    void (*close)(lx_source *source);
} lx_source_methods;

/* The first member of each connector's own structure. */
struct lx_source {
    const lx_source_methods *methods;
    const char *name;       /* for messages */
    const char *place_name; /* what a failed event's place counts: "line"; NULL for "event" */
    uint64_t extent;        /* in the source's own unit; 0 if unknown */
    lx_file_identity file;
};

#endif
