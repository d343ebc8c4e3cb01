/* From the bytes of a file or an object to the value that a rule sees. */
#ifndef LX_CONTENT_H
#define LX_CONTENT_H

#include "grammar/base/buffer.h"
#include "vm/values/value.h"

/* res_file's arguments. */
enum {
    LX_FILE_PATH,
    LX_FILE_FORMAT,
    LX_FILE_INTERVAL,
    LX_FILE_BASE_BACK_OFF,
    LX_FILE_MAX_BACK_OFF,
    LX_FILE_ENCODING,
    LX_FILE_ERROR,
    LX_FILE_DECOMPRESS
};

/* The arguments of these names: all text, but `decompress` may be None. */
typedef struct lx_content_options {
    lx_value format, encoding, error, decompress;
} lx_content_options;

static inline lx_content_options lx_file_content_options(const lx_value *arguments) {
    return (lx_content_options){arguments[LX_FILE_FORMAT], arguments[LX_FILE_ENCODING],
                                arguments[LX_FILE_ERROR], arguments[LX_FILE_DECOMPRESS]};
}

/* Takes over the heap buffer `raw`, whatever happens; `arena` comes to own the content. A wrong option
 * gives LX_INVALID, and bytes that do not fit the options LX_IO_ERROR. */
lx_status lx_content_decode(lx_buffer *raw, lx_content_options options, lx_arena *arena, lx_value *content,
                            lx_error *error);

#endif
