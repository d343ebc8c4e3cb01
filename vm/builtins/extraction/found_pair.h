/* Writing a pair whose name was found in the data. */
#ifndef LX_FOUND_PAIR_H
#define LX_FOUND_PAIR_H

#include "vm/builtin.h"

/* Does nothing if `key` fails the name constraint. */
static inline lx_status lx_write_found_pair(lx_call *call, lx_text key, lx_text value, lx_mode mode) {
    lx_names *names = &call->batch->names;
    lx_name name = lx_names_intern(names, key);
    if (name == LX_NO_NAME) return LX_OUT_OF_MEMORY;
    return lx_names_allow(names, name) ? lx_row_set(call->batch, call->row, name, value, mode) : LX_OK;
}

#endif
