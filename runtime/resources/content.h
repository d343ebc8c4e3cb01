/* From the bytes of a file or an object to the value that a rule sees. */
#ifndef LX_CONTENT_H
#define LX_CONTENT_H

#include "grammar/base/buffer.h"
#include "runtime/resources/resource.h"

/* The arguments that end the calls of res_file and res_oss_file. */
enum {
    LX_CONTENT_FORMAT,
    LX_CONTENT_INTERVAL,
    LX_CONTENT_BASE_BACK_OFF,
    LX_CONTENT_MAX_BACK_OFF,
    LX_CONTENT_ENCODING,
    LX_CONTENT_ERROR,
    LX_CONTENT_DECOMPRESS
};

/* res_file's arguments. */
enum { LX_FILE_PATH, LX_FILE_OPTIONS };

/* Takes the interval and the back-off from those arguments. */
lx_status lx_content_schedule(lx_resource *resource, const lx_value *options, lx_error *error);

/* Takes over the heap buffer `raw`, whatever happens; `arena` comes to own the content. A wrong option
 * gives LX_INVALID, and bytes that do not fit the options LX_IO_ERROR. */
lx_status lx_content_decode(lx_buffer *raw, const lx_value *options, lx_arena *arena, lx_value *content,
                            lx_error *error);

#endif
