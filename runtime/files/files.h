/* Local files, pipes and the standard streams, as sources and sinks. */
#ifndef LX_FILES_H
#define LX_FILES_H

#include "runtime/pipeline/connector.h"

/* A `format` for a sink that is not compressed, whatever its extension. */
#define LX_PLAIN_NDJSON "plain-ndjson"

lx_status lx_file_source_open(const lx_endpoint *endpoint, const lx_environment *environment,
                              lx_source **source, lx_error *error);
lx_status lx_file_sink_open(const lx_endpoint *endpoint, const lx_environment *environment, lx_sink **sink,
                            lx_error *error);
lx_status lx_standard_error_sink_open(lx_sink **sink);
/* Gives up a file sink's descriptor until it is next needed. */
lx_status lx_file_sink_rest(lx_sink *sink, lx_error *error);

#endif
