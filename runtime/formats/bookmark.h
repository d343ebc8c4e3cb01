/* How far a run of records has been decoded. */
#ifndef LX_BOOKMARK_H
#define LX_BOOKMARK_H

#include "grammar/base/types.h"

/* It starts zeroed. It is all the state of a decoder, so putting an earlier one back decodes the same
 * events again. */
typedef struct lx_bookmark {
    size_t offset;  /* the decoder's own */
    uint64_t place; /* lines or events passed; the `place` of an event counts likewise, from 1 */
    bool is_at_end;
} lx_bookmark;

#endif
