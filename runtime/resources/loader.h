/* The one interface of all resource functions, and the host that a running rule sees. */
#ifndef LX_LOADER_H
#define LX_LOADER_H

#include <pthread.h>

#include "grammar/base/buffer.h"
#include "runtime/lx.h"
#include "runtime/pipeline/position.h"
#include "vm/host.h"

/* The world outside the VM, for one compilation or one instance. It must not move. */
typedef struct lx_world {
    lx_host host;
    lx_environment environment;
    pthread_mutex_t lock;
    lx_buffer files; /* lx_file_identity: what has been read, and so may not be an output */
} lx_world;

/* The first loader for the function that accepts the call loads it, as lx_host's `load_resource`. */
struct lx_loader {
    const char *function;
    bool (*accepts)(const lx_resource_request *request); /* NULL accepts every call */
    lx_status (*load)(lx_world *world, const lx_resource_request *request, lx_arena *arena, lx_value *content,
                      lx_error *error);
};

/* res_file, for a path. */
extern const lx_loader lx_local_file_loader;

/* `environment` may be NULL. */
void lx_world_init(lx_world *world, const lx_environment *environment);
void lx_world_free(lx_world *world);
lx_status lx_world_note_file(lx_world *world, lx_file_identity file);
bool lx_world_has_read(lx_world *world, lx_file_identity file);
/* Passes a warning to the environment's `notify`. */
LX_PRINTF(2) void lx_notify(const lx_environment *environment, const char *format, ...);

#endif
