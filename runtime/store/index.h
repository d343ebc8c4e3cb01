/* The inverted index: from a field's name and value to the blocks that may hold them.
 *
 * It is a set of runs, each an immutable file that covers a stretch of positions. It only ever rules blocks
 * out, so wherever a run is absent or damaged the blocks are scanned. */
#ifndef LX_STORE_INDEX_H
#define LX_STORE_INDEX_H

#include "grammar/base/hash.h"
#include "runtime/store/store.h"

/* A writer updates the index after this many events, and when it closes. */
enum { LX_INDEX_INTERVAL = 128 << 10 };

/* An entry is 17 bits of a term's hash, above a position within the run. The top of the hash picks a bucket.
 */
enum { LX_RUN_POSITION_BITS = 15, LX_RUN_POSITIONS = 1 << LX_RUN_POSITION_BITS, LX_MOST_BUCKET_BITS = 24 };

#define LX_RUN_MAGIC UINT32_C(0x3149584C) /* "LXI1" */

/* A run is this header, its buckets, and its entries. */
typedef struct lx_run_header {
    uint32_t magic, bucket_bits;
    uint64_t first, end; /* positions */
    uint64_t event_count;
    uint64_t checksum; /* of all the above, seeded with the Logstore's identity */
} lx_run_header;

typedef struct lx_run_bucket {
    uint32_t start, count; /* of its entries */
    uint32_t checksum;
} lx_run_bucket;

static inline uint64_t lx_term_hash(uint64_t name_hash, lx_text value) {
    return lx_hash_seeded(value, name_hash);
}

static inline size_t lx_bucket_of(const lx_run_header *run, uint64_t hash) {
    return (size_t)(hash >> 32 >> (32 - run->bucket_bits));
}

static inline uint64_t lx_run_checksum(const lx_run_header *run, uint64_t identity) {
    return lx_hash_seeded((lx_text){(const char *)run, offsetof(lx_run_header, checksum)}, identity);
}

static inline uint32_t lx_bucket_checksum(const lx_run_header *run, size_t number, const uint32_t *entries,
                                          size_t count) {
    return (uint32_t)lx_hash_seeded((lx_text){(const char *)entries, count * sizeof *entries},
                                    run->checksum + number);
}

/* The open file of the run at `first`, or -1 if it is absent or its header is damaged. */
int lx_run_open(const lx_store *store, int folder, uint64_t first, lx_run_header *run);

/* One bit for each position of a run. */
typedef struct lx_candidates {
    uint64_t words[LX_RUN_POSITIONS / 64];
} lx_candidates;

/* One query's walk through the runs. */
typedef struct lx_index_search {
    const lx_store *store;
    const lx_query *query;
    int folder;
    lx_buffer firsts; /* uint64_t */
    size_t next_run;
    lx_run_header run;
    lx_candidates candidates;
} lx_index_search;

/* With a NULL `query`, every block may match. */
void lx_index_search_start(lx_index_search *search, const lx_store *store, const lx_query *query);
/* Positions must be asked about in order. */
bool lx_index_may_match(lx_index_search *search, uint64_t position);
void lx_index_search_end(lx_index_search *search);

/* Indexes what has been appended since the last run, unless another is at it. A failure is only a warning. */
void lx_index_keep_up(lx_store *store);
/* Builds all runs afresh. */
lx_status lx_index_rebuild(lx_store *store, lx_error *error);
/* Removes runs that end before `position`. */
void lx_index_remove_before(const lx_store *store, uint64_t position);

#endif
