/* Keeping an instance's resources up to date, each on a thread of its own. */
#ifndef LX_REFRESHER_H
#define LX_REFRESHER_H

#include "runtime/resources/loader.h"

typedef struct lx_refresher lx_refresher;

/* Before the instance's first binding. NULL if memory ran out. */
lx_refresher *lx_refresher_new(lx_instance *instance);
/* The instance's `load_resource`. */
lx_status lx_refresher_load(lx_refresher *refresher, const lx_resource_request *request, lx_arena *arena,
                            lx_value *content, lx_error *error);
/* After the first binding. With no resource that has an interval, it starts nothing. */
lx_status lx_refresher_start(lx_refresher *refresher, lx_error *error);
/* Interrupts any fetch, and waits for the threads. */
void lx_refresher_free(lx_refresher *refresher);

#endif
