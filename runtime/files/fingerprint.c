/* Recognising a followed file, or a copy of it, by its content and its name. */
#include <fcntl.h>
#include <unistd.h>

#include "grammar/base/hash.h"
#include "runtime/files/followed.h"
#include "runtime/files/io.h"

bool lx_fingerprint_take(int descriptor, uint64_t length, lx_fingerprint *print) {
    print->length = length;
    return lx_hash_before(descriptor, LX_MIN(length, LX_HASHED_SIZE), &print->head) &&
           lx_hash_before(descriptor, length, &print->tail);
}

bool lx_fingerprint_fits(int descriptor, lx_fingerprint print) {
    lx_fingerprint found;
    return print.length == 0 || (lx_fingerprint_take(descriptor, print.length, &found) &&
                                 found.head == print.head && found.tail == print.tail);
}

/* Reads on to `end`, and hashes as lx_hash_before does. `window` has the last bytes read. */
static bool hash_stream(lx_stream *stream, uint64_t end, uint64_t *reached, lx_buffer *window,
                        uint64_t *hash) {
    lx_stop_signal never = {.descriptor = -1};
    while (*reached < end) {
        size_t kept = LX_MIN(window->length, LX_HASHED_SIZE);
        if (kept > 0) memmove(window->bytes, window->bytes + window->length - kept, kept);
        window->length = kept;
        lx_arrival arrival = LX_ENDED;
        lx_status status = lx_stream_read(stream, LX_MIN(end - *reached, LX_CHUNK_SIZE),
                                          (lx_patience){&never, -1}, window, &arrival, &(lx_error){0});
        if (status != LX_OK || arrival != LX_ARRIVED) return false;
        *reached += window->length - kept;
    }
    *hash = lx_hash(
        lx_text_from(lx_buffer_text(window), window->length - LX_MIN(window->length, LX_HASHED_SIZE)));
    return true;
}

bool lx_fingerprint_fits_copy(const char *path, lx_fingerprint print, bool may_be_shorter) {
    lx_text name = lx_text_of(path);
    lx_compression compression = lx_compression_of(&name);
    lx_arena arena = {0};
    lx_buffer window = {0};
    lx_stream stream = {.descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), .is_regular = true};
    if (compression != LX_UNCOMPRESSED) stream.decompressor = lx_decompressor_new(&arena, compression);
    uint64_t reached = 0, hash = 0;
    bool fits = hash_stream(&stream, LX_MIN(print.length, LX_HASHED_SIZE), &reached, &window, &hash) &&
                hash == print.head;
    if (fits) {
        bool is_as_long = compression == LX_UNCOMPRESSED
                              ? lx_hash_before(stream.descriptor, print.length, &hash)
                              : hash_stream(&stream, print.length, &reached, &window, &hash);
        fits = is_as_long ? hash == print.tail : may_be_shorter;
    }
    if (stream.descriptor >= 0) close(stream.descriptor);
    lx_stream_free(&stream);
    lx_buffer_free(&window);
    lx_arena_free(&arena);
    return fits;
}

bool lx_is_rotation_name(const char *origin, const char *path) {
    lx_text name = lx_text_of(path), stem = lx_text_of(origin);
    bool is_compressed = lx_compression_of(&name) != LX_UNCOMPRESSED;
    if (!lx_text_starts_with(name, stem)) return false;
    lx_text added = lx_text_from(name, stem.length);
    if (added.length == 0) return is_compressed;
    return strchr("._-", added.bytes[0]) != NULL && strspn(added.bytes, "0123456789._-") >= added.length;
}

bool lx_is_kindred_name(const char *origin, const char *path) {
    const char *slash = strrchr(origin, '/'), *name = slash == NULL ? origin : slash + 1;
    size_t length = (size_t)(name - origin) + strcspn(name, ".");
    return strncmp(origin, path, length) == 0 && strchr("._-", path[length]) != NULL;
}
