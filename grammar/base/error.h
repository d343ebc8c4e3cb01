/* Writing error messages. Each macro gives its status back, so that a caller can return it. */
#ifndef LX_ERROR_H
#define LX_ERROR_H

#include "grammar/base/text.h"

LX_COLD LX_PRINTF(2) void lx_error_set(lx_error *error, const char *format, ...);
LX_COLD LX_PRINTF(2) void lx_error_append(lx_error *error, const char *format, ...);
/* Puts the context and ": " before the message. */
LX_COLD LX_PRINTF(2) void lx_error_add_context(lx_error *error, const char *format, ...);
/* Appends the start of `value` in quotes, or a placeholder under `hide_values`. Anything that a rule
 * computed may come from a secret parameter, so it enters a message only this way. */
LX_COLD void lx_error_append_value(lx_error *error, lx_text value);

/* lx_fail(error, LX_FAILED, "the step is %d", 0) */
#define lx_fail(error, status, ...) (lx_error_set(error, __VA_ARGS__), (status))
/* lx_fail_on(error, LX_FAILED, text, "not an integer") says: not an integer: "12ms" */
#define lx_fail_on(error, status, value, ...)                                                             \
    (lx_error_set(error, __VA_ARGS__), lx_error_append(error, ": "), lx_error_append_value(error, value), \
     (status))
/* lx_fail_errno(error, "cannot open %s", path) says: cannot open a.log: Permission denied */
#define lx_fail_errno(error, ...) (lx_error_set_errno(error, __VA_ARGS__), LX_IO_ERROR)
LX_COLD LX_PRINTF(2) void lx_error_set_errno(lx_error *error, const char *format, ...);

/* The message for any status but LX_OK. */
static inline const char *lx_error_text(const lx_error *error, lx_status status) {
    return status == LX_OUT_OF_MEMORY ? "out of memory" : error->message;
}

#endif
