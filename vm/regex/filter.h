/* Choosing names by one pattern that admits them and another that bars them. */
#ifndef LX_REGEX_FILTER_H
#define LX_REGEX_FILTER_H

#include "vm/regex/regex.h"

/* One that is NULL has no say. */
typedef struct lx_regex_filter {
    const lx_regex *include, *exclude;
} lx_regex_filter;

/* Fails as lx_regex_test does. */
static inline lx_status lx_regex_filter_test(const lx_regex_filter *filter, lx_regex_scratch *scratch,
                                             lx_text text, bool *passes, lx_error *error) {
    bool is_included = true, is_excluded = false;
    lx_status status = LX_OK;
    if (filter->include != NULL) status = lx_regex_test(filter->include, scratch, text, &is_included, error);
    if (status == LX_OK && is_included && filter->exclude != NULL) {
        status = lx_regex_test(filter->exclude, scratch, text, &is_excluded, error);
    }
    *passes = is_included && !is_excluded;
    return status;
}

#endif
