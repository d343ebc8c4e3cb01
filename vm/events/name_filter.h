/* Patterns over whole field names. A regex is run once for each name, not once for each field. */
#ifndef LX_NAME_FILTER_H
#define LX_NAME_FILTER_H

#include "vm/builtin.h"

typedef struct lx_name_filter {
    lx_buffer literals; /* uint32_t indexes into `call->names` */
    lx_buffer regexes;  /* const lx_regex * */
    uint32_t number;    /* among the filters of one call, from 0 */
} lx_name_filter;

/* Adds a pattern, or a list of them, to a filter that is zeroed but for its `number`. A literal name
 * is registered as a source if `is_read`. LX_INVALID for a malformed pattern. */
lx_status lx_name_filter_add(lx_name_filter *filter, lx_preparation *preparation, lx_value keys,
                             bool is_regex, bool is_read);

/* What one thread has found out about names. It is kept in `call->local`. */
typedef struct lx_name_verdicts {
    const lx_name_filter *filter;
    lx_buffer by_name;
    uint32_t epoch;
} lx_name_verdicts;

enum { LX_NAME_UNKNOWN, LX_NAME_MATCHES, LX_NAME_DIFFERS };

/* The verdicts of one of the call's `filter_count` filters, good for this batch. NULL if memory ran out. */
lx_name_verdicts *lx_name_verdicts_of(lx_call *call, const lx_name_filter *filter, size_t filter_count);
lx_status lx_name_verdicts_decide(lx_name_verdicts *verdicts, lx_call *call, lx_name name);

static inline lx_status lx_name_matches(lx_name_verdicts *verdicts, lx_call *call, lx_name name,
                                        bool *matches) {
    if (LX_UNLIKELY(name >= verdicts->by_name.length || verdicts->by_name.bytes[name] == LX_NAME_UNKNOWN)) {
        lx_status status = lx_name_verdicts_decide(verdicts, call, name);
        if (status != LX_OK) return status;
    }
    *matches = verdicts->by_name.bytes[name] == LX_NAME_MATCHES;
    return LX_OK;
}

#endif
