/* Growing byte strings and arrays. */
#include "grammar/base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "grammar/base/utf8.h"

static char *enlarge(lx_buffer *buffer, size_t capacity) {
    if (buffer->arena == NULL) return realloc(buffer->bytes, capacity + LX_PADDING);
    char *bytes = lx_arena_allocate(buffer->arena, capacity);
    if (bytes != NULL && buffer->length > 0) memcpy(bytes, buffer->bytes, buffer->length);
    return bytes;
}

char *lx_buffer_grow(lx_buffer *buffer, size_t extra) {
    size_t needed = buffer->length + LX_MIN(extra, SIZE_MAX / 4) + 1;
    size_t capacity = LX_MAX(needed, LX_MAX(buffer->capacity * 2, 64));
    char *bytes = buffer->failed ? NULL : enlarge(buffer, capacity);
    if (bytes == NULL) {
        buffer->failed = true;
        return NULL;
    }
    buffer->bytes = bytes;
    buffer->capacity = capacity;
    return bytes + buffer->length;
}

void lx_buffer_print(lx_buffer *buffer, const char *format, ...) {
    for (size_t wanted = 32; lx_buffer_reserve(buffer, wanted) != NULL;) {
        size_t room = buffer->capacity - buffer->length;
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(buffer->bytes + buffer->length, room, format, arguments);
        va_end(arguments);
        wanted = length < 0 ? SIZE_MAX : (size_t)length;
        if (wanted < room) {
            buffer->length += wanted;
            return;
        }
    }
}

void lx_buffer_add_code_point(lx_buffer *buffer, uint32_t code_point) {
    char bytes[4];
    lx_buffer_add(buffer, bytes, lx_utf8_encode(code_point, bytes));
}

void lx_buffer_free(lx_buffer *buffer) {
    if (buffer->arena == NULL) free(buffer->bytes);
    *buffer = (lx_buffer){.arena = buffer->arena};
}
