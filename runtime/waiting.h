/* The steady clock, waits that end by themselves, and threads that work in the background. */
#ifndef LX_WAITING_H
#define LX_WAITING_H

#include <pthread.h>
#include <stdatomic.h>

#include "grammar/base/error.h"

/* One clock, which is never set, in two units. */
double lx_steady_seconds(void);
int64_t lx_milliseconds(void);

/* Sleeps, and gives false within a twentieth of a second once `stop`, which may be NULL, is set. */
bool lx_pause(double seconds, const atomic_bool *stop);
/* As pthread_cond_wait, for at most `seconds`. False if that time ran out. */
bool lx_wait_at_most(pthread_cond_t *changed, pthread_mutex_t *lock, double seconds);

/* The thread has an 8 MiB stack, and leaves signals to the program that uses the library. */
lx_status lx_thread_start(pthread_t *thread, void *(*run)(void *), void *self, lx_error *error);

#endif
