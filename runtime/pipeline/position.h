/* What sources and sinks share: places in a source, the identity of files, and a worker's scratch. */
#ifndef LX_PIPELINE_POSITION_H
#define LX_PIPELINE_POSITION_H

#include "grammar/base/arena.h"

/* The part of a source that a chunk covers. Within a stream (a shard, a partition, a file), each chunk
 * starts where the last one ended, and reading can resume at any such offset. The unit is the source's. */
typedef struct lx_span {
    uint64_t stream;
    uint64_t start, end;
} lx_span;

/* Tells sources and sinks that the run is to end. `descriptor` turns readable then, for poll. */
typedef struct lx_stop_signal {
    _Atomic bool is_raised;
    int descriptor;
} lx_stop_signal;

/* Zero for what is not a file. */
typedef struct lx_file_identity {
    uint64_t device, inode;
} lx_file_identity;

static inline bool lx_is_same_file(lx_file_identity a, lx_file_identity b) {
    return a.inode != 0 && a.inode == b.inode && a.device == b.device;
}

/* What one worker keeps for one source or sink. `state` is NULL at first, then something in `arena` or
 * owned by it. It may be released between chunks, and after the source or sink is closed. */
typedef struct lx_scratch {
    void *state;
    lx_arena arena;
} lx_scratch;

static inline void lx_scratch_free(lx_scratch *scratch) {
    lx_arena_free(&scratch->arena);
    scratch->state = NULL;
}

#endif
