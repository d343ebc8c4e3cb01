/* store:// as an input and an output of pipelines and jobs. */
#ifndef LX_STORE_CONNECTOR_H
#define LX_STORE_CONNECTOR_H

#include "runtime/pipeline/connector.h"
#include "runtime/store/store.h"

/* A source takes the settings from, to (receive times), shard, start (a position) and follow, which may also
 * follow its URI: store://web/access?from=2024-01-01&shard=0. A sink takes receive_time. */
extern const lx_connector lx_store_connector;

/* A source has one stream, whatever the shards, and its spans count positions: to resume, pass a span's `end`
 * as `reading->start`. Chunks are cut only between blocks. It takes over `store`, even if it fails. */
lx_status lx_store_source_new(lx_store *store, const lx_reading *reading, lx_source **source,
                              lx_error *error);
/* `receive_time` is as for lx_append, and is copied. It takes over `store`, even if it fails. */
lx_status lx_store_sink_new(lx_store *store, const int64_t *receive_time, lx_sink **sink);

/* The reader behind a source, or NULL if it is of another kind. Between claims, a peek tells whether the next
 * would wait, and lx_store_reader_is_done whether the last chunk ended the range or the run was stopped. */
lx_store_reader *lx_store_reader_of_source(const lx_source *source);
/* The Logstore behind a sink, or NULL if it is of another kind. */
lx_store *lx_store_of_sink(const lx_sink *sink);

/* For exactly once. From this call on, the sink keeps what is written in memory until `commit`, which stores
 * it together with the position last given here; so commit every few megabytes, and at the end: `finish`
 * stores nothing. Call it before the first write, with the position that lx_store_position gave, and again
 * before each commit. A new position is stored even if nothing was written. Both texts are copied. */
lx_status lx_store_sink_set_position(lx_sink *sink, lx_text producer, lx_text position);

#endif
