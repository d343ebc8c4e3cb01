/* Why a source or a target is not getting on, for a job's status. */
#ifndef LX_TROUBLE_H
#define LX_TROUBLE_H

#include <pthread.h>
#include <stdio.h>

#include "grammar/base/types.h"

/* A zeroed one is ready, and means that all is well. */
typedef struct lx_trouble {
    pthread_mutex_t lock;
    char message[256];
} lx_trouble;

/* From any thread, before each retry: "503 ServerBusy". It must hold no secret. "" once all is well again. */
static inline void lx_trouble_set(lx_trouble *trouble, const char *message) {
    pthread_mutex_lock(&trouble->lock);
    snprintf(trouble->message, sizeof trouble->message, "%.255s", message);
    pthread_mutex_unlock(&trouble->lock);
}

/* Whether there is trouble. If so, `error` has the message. */
static inline bool lx_trouble_get(lx_trouble *trouble, lx_error *error) {
    pthread_mutex_lock(&trouble->lock);
    snprintf(error->message, sizeof error->message, "%s", trouble->message);
    pthread_mutex_unlock(&trouble->lock);
    return error->message[0] != '\0';
}

#endif
