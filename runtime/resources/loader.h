/* The one interface of all resource functions, and the host that a running rule sees. */
#ifndef LX_LOADER_H
#define LX_LOADER_H

#include <pthread.h>

#include "grammar/base/buffer.h"
#include "runtime/http/back_off.h"
#include "runtime/lx.h"
#include "runtime/pipeline/position.h"
#include "vm/host.h"

/* The world outside the VM, for one compilation or one instance. It must not move. */
typedef struct lx_world {
    lx_host host;
    lx_environment environment;
    pthread_mutex_t lock;
    lx_buffer files; /* lx_file_identity: what has been read, and so may not be an output */
    lx_stop_signal stop;
    /* Of an instance; else NULL. */
    const struct lx_code *code;
    struct lx_refresher *refresher;
} lx_world;

/* One call of a resource function, from its first load to its last refresh. One thread at a time. */
typedef struct lx_resource {
    lx_world *world;
    const lx_loader *loader;
    const lx_value *arguments;
    uint32_t site;
    bool may_be_secret; /* some argument comes from a parameter */
    lx_arena arena;     /* lives as long as the resource */
    /* Set by `open`. */
    void *state;
    const char *name; /* for messages; NULL if it may be secret */
    double interval;  /* seconds between refreshes; 0 for none */
    lx_back_off back_off;
    /* The rule uses what the last fetch found. If not, no ETag or file time may stand in for the content. */
    bool is_current;
    uint64_t digest, earlier_digest; /* see lx_resource_is_news */
} lx_resource;

/* The first loader for the function that accepts the call loads it. */
struct lx_loader {
    const char *function;                       /* NULL for every one */
    bool (*accepts)(const lx_value *arguments); /* NULL accepts every call */
    /* Checks the arguments, and reaches for nothing. May be NULL. */
    lx_status (*open)(lx_resource *resource, lx_error *error);
    /* Gives the content, owned by `arena`, or leaves it None if it has not changed. It may take long, but
     * gives up soon after the world's `stop` is raised. */
    lx_status (*fetch)(lx_resource *resource, lx_arena *arena, lx_value *content, lx_error *error);
};

extern const lx_loader lx_local_file_loader, lx_url_loader, lx_s3_loader, lx_oss_loader, lx_logstore_loader;

/* `environment` may be NULL. */
void lx_world_init(lx_world *world, const lx_environment *environment);
void lx_world_free(lx_world *world);
lx_status lx_world_note_file(lx_world *world, lx_file_identity file);
/* For a file that another has replaced, whose number may come to mean any new file. */
void lx_world_forget_file(lx_world *world, lx_file_identity file);
bool lx_world_has_read(lx_world *world, lx_file_identity file);
/* Passes a warning to the environment's `notify`. */
LX_PRINTF(2) void lx_notify(const lx_environment *environment, const char *format, ...);

#endif
