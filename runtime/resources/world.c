/* The host that a running rule sees: parameters, data files, the clock and resources. */
#include <dirent.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "grammar/base/error.h"
#include "runtime/files/io.h"
#include "runtime/resources/refresher.h"
#include "runtime/resources/resource.h"
#include "runtime/store/file_names.h"
#include "runtime/store/store.h"

static lx_text find_parameter(void *self, lx_text name) {
    const lx_environment *environment = &((lx_world *)self)->environment;
    for (size_t index = environment->parameter_count; index-- > 0;) {
        lx_pair parameter = environment->parameters[index];
        if (lx_text_equal(parameter.name, name))
            return parameter.value.length == 0 ? LX_LITERAL("") : parameter.value;
    }
    return (lx_text){NULL, 0};
}

static lx_status add_file(lx_world *world, const char *path, lx_buffer *content, lx_error *error) {
    lx_file_identity file;
    if (lx_read_file(path, content, &file)) return lx_world_note_file(world, file);
    return content->failed ? LX_OUT_OF_MEMORY : lx_fail_errno(error, "cannot read %s", path);
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.' && entry->d_type != DT_DIR;
}

static lx_status read_data_file(void *self, const char *path, lx_arena *arena, lx_text *content,
                                lx_error *error) {
    lx_buffer bytes = {.arena = arena};
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_visible, lx_compare_entries);
    lx_status status = count < 0 ? add_file(self, path, &bytes, error) : LX_OK;
    for (int index = 0; index < count; index++) {
        char member[PATH_MAX + NAME_MAX + 2];
        snprintf(member, sizeof member, "%s/%s", path, entries[index]->d_name);
        if (status == LX_OK) status = add_file(self, member, &bytes, error);
        lx_buffer_add_byte(&bytes, '\n');
        free(entries[index]);
    }
    free(entries);
    *content = lx_buffer_text(&bytes);
    return status == LX_OK ? lx_buffer_status(&bytes) : status;
}

static lx_status load_resource(void *self, const lx_resource_request *request, lx_arena *arena,
                               lx_value *content, lx_error *error) {
    lx_world *world = self;
    if (world->refresher != NULL) return lx_refresher_load(world->refresher, request, arena, content, error);
    lx_resource *resource = NULL;
    lx_status status = lx_resource_open(world, request, &resource, error);
    if (status == LX_OK) status = lx_resource_fetch(resource, arena, content, error);
    lx_resource_close(resource);
    return status;
}

static int64_t read_clock(void *self) {
    return lx_environment_now(&((lx_world *)self)->environment);
}

void lx_world_init(lx_world *world, const lx_environment *environment) {
    *world = (lx_world){.host = {world, find_parameter, read_data_file, load_resource, read_clock},
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .stop.descriptor = -1};
    if (environment != NULL) world->environment = *environment;
}

void lx_world_free(lx_world *world) {
    lx_buffer_free(&world->files);
    pthread_mutex_destroy(&world->lock);
}

bool lx_world_has_read(lx_world *world, lx_file_identity file) {
    bool is_found = false;
    pthread_mutex_lock(&world->lock);
    for (size_t index = 0; !is_found && index < LX_ITEM_COUNT(world->files, lx_file_identity); index++) {
        is_found = lx_is_same_file(file, LX_ITEMS(world->files, lx_file_identity)[index]);
    }
    pthread_mutex_unlock(&world->lock);
    return is_found;
}

lx_status lx_world_note_file(lx_world *world, lx_file_identity file) {
    if (file.inode == 0 || lx_world_has_read(world, file)) return LX_OK;
    pthread_mutex_lock(&world->lock);
    lx_buffer_add(&world->files, &file, sizeof file);
    lx_status status = lx_buffer_status(&world->files);
    pthread_mutex_unlock(&world->lock);
    return status;
}

void lx_world_forget_file(lx_world *world, lx_file_identity file) {
    pthread_mutex_lock(&world->lock);
    lx_file_identity *files = LX_ITEMS(world->files, lx_file_identity);
    for (size_t index = LX_ITEM_COUNT(world->files, lx_file_identity); index-- > 0;) {
        if (!lx_is_same_file(file, files[index])) continue;
        world->files.length -= sizeof file;
        files[index] = files[LX_ITEM_COUNT(world->files, lx_file_identity)];
    }
    pthread_mutex_unlock(&world->lock);
}

void lx_notify(const lx_environment *environment, const char *format, ...) {
    if (environment->notify == NULL) return;
    char warning[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning, sizeof warning, format, arguments);
    va_end(arguments);
    environment->notify(environment->self, warning);
}
