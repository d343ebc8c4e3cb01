/* Writing error messages. They are always valid UTF-8, because they end up in JSON. */
#include "grammar/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "grammar/base/utf8.h"

enum { LONGEST_QUOTE = 80 };

__attribute__((format(printf, 3, 0))) static void write_at(lx_error *error, size_t start, const char *format,
                                                           va_list arguments) {
    vsnprintf(error->message + start, sizeof error->message - start, format, arguments);
    lx_text rest = lx_text_of(error->message + start);
    for (size_t valid; (valid = lx_utf8_valid_length(rest)) < rest.length; rest = lx_text_from(rest, valid)) {
        error->message[(size_t)(rest.bytes - error->message) + valid] = '?';
    }
}

void lx_error_set(lx_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_at(error, 0, format, arguments);
    va_end(arguments);
}

void lx_error_append(lx_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_at(error, strlen(error->message), format, arguments);
    va_end(arguments);
}

void lx_error_add_context(lx_error *error, const char *format, ...) {
    lx_error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    write_at(error, 0, format, arguments);
    va_end(arguments);
    lx_error_append(error, ": %s", cause.message);
}

void lx_error_set_errno(lx_error *error, const char *format, ...) {
    int number = errno;
    va_list arguments;
    va_start(arguments, format);
    write_at(error, 0, format, arguments);
    va_end(arguments);
    char space[128];
    lx_error_append(error, ": %s", strerror_r(number, space, sizeof space));
    errno = number;
}

void lx_error_append_value(lx_error *error, lx_text value) {
    if (error->hide_values) {
        lx_error_append(error, "(not shown: it may come from a parameter)");
        return;
    }
    lx_text shown = lx_utf8_truncate(value, LONGEST_QUOTE);
    char printable[LONGEST_QUOTE * 4 + 1];
    size_t length = 0;
    for (size_t index = 0; index < shown.length; index++) {
        unsigned char byte = (unsigned char)shown.bytes[index];
        if (byte < ' ' || byte == 0x7F) {
            length += (size_t)snprintf(printable + length, 5, "\\x%02x", byte);
        } else {
            printable[length++] = (char)byte;
        }
    }
    lx_error_append(error, "\"%.*s\"%s", (int)length, printable, shown.length < value.length ? "..." : "");
}
