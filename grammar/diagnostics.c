/* The errors and warnings found in a rule. */
#include "grammar/diagnostics.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "grammar/base/utf8.h"

__attribute__((format(printf, 3, 0))) static void add(lx_diagnostics *diagnostics, lx_diagnostic diagnostic,
                                                      const char *format, va_list arguments) {
    lx_error error;
    vsnprintf(error.message, sizeof error.message, format, arguments);
    lx_text message = lx_text_of(error.message);
    message.length = lx_utf8_valid_length(message);
    diagnostic.message = lx_arena_copy(diagnostics->list.arena, message);
    if (diagnostic.message == NULL) {
        diagnostics->list.failed = true;
    } else {
        lx_buffer_add(&diagnostics->list, &diagnostic, sizeof diagnostic);
    }
}

void lx_report_error(lx_diagnostics *diagnostics, lx_position position, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add(diagnostics, (lx_diagnostic){.position = position}, format, arguments);
    va_end(arguments);
    diagnostics->error_count++;
}

void lx_report_warning(lx_diagnostics *diagnostics, lx_position position, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add(diagnostics, (lx_diagnostic){.is_warning = true, .position = position}, format, arguments);
    va_end(arguments);
}

void *lx_diagnostics_allocate(lx_diagnostics *diagnostics, size_t count, size_t size) {
    void *items = lx_arena_array(diagnostics->list.arena, count, size);
    if (items == NULL) diagnostics->list.failed = true;
    return items;
}

static int by_position(const void *first, const void *second) {
    const lx_diagnostic *a = first, *b = second;
    if (a->position.line != b->position.line) return a->position.line < b->position.line ? -1 : 1;
    if (a->position.column != b->position.column) return a->position.column < b->position.column ? -1 : 1;
    return strcmp(a->message, b->message);
}

void lx_diagnostics_sort(lx_diagnostics *diagnostics) {
    size_t count = LX_ITEM_COUNT(diagnostics->list, lx_diagnostic);
    if (count > 1) qsort(diagnostics->list.bytes, count, sizeof(lx_diagnostic), by_position);
}
