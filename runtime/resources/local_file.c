/* res_file, for a path. */
#include "grammar/base/error.h"
#include "runtime/files/io.h"
#include "runtime/pipeline/connector.h"
#include "runtime/resources/content.h"
#include "runtime/resources/loader.h"

static bool is_path(const lx_resource_request *request) {
    return !lx_uri_has_scheme(lx_value_text(request->arguments[LX_FILE_PATH]));
}

static lx_status read_bytes(lx_world *world, lx_text name, lx_buffer *bytes, lx_error *error) {
    if (memchr(name.bytes, '\0', name.length) != NULL)
        return lx_fail(error, LX_INVALID, "the path holds a NUL");
    lx_buffer path = {0};
    const char *directory = world->environment.directory;
    if (directory != NULL && !lx_text_starts_with(name, LX_LITERAL("/")))
        lx_buffer_print(&path, "%s/", directory);
    lx_buffer_print(&path, "%.*s", LX_PRINT(name));
    lx_file_identity file;
    lx_status status = lx_buffer_status(&path);
    if (status == LX_OK && !lx_read_file(path.bytes, bytes, &file))
        status = lx_fail_errno(error, "cannot be read");
    if (status == LX_OK) status = lx_world_note_file(world, file);
    lx_buffer_free(&path);
    return bytes->failed ? LX_OUT_OF_MEMORY : status;
}

static lx_status load(lx_world *world, const lx_resource_request *request, lx_arena *arena, lx_value *content,
                      lx_error *error) {
    lx_text name = lx_value_text(request->arguments[LX_FILE_PATH]);
    lx_buffer bytes = {0};
    lx_status status = read_bytes(world, name, &bytes, error);
    if (status == LX_OK) {
        status =
            lx_content_decode(&bytes, lx_file_content_options(request->arguments), arena, content, error);
    }
    lx_buffer_free(&bytes);
    if (status != LX_OK) {
        lx_text shown = error->hide_values ? LX_LITERAL("the file") : name;
        lx_error_add_context(error, "%.*s", LX_PRINT(shown));
    }
    return status;
}

const lx_loader lx_local_file_loader = {"res_file", is_path, load};
