/* Threads that work in the background, and waits that end by themselves. */
#ifndef LX_SLS_WAITING_H
#define LX_SLS_WAITING_H

#include <pthread.h>
#include <signal.h>
#include <time.h>

#include "grammar/base/error.h"

/* As pthread_cond_wait, for at most `seconds`. */
static inline void lx_wait_at_most(pthread_cond_t *changed, pthread_mutex_t *lock, double seconds) {
    enum { NANOSECONDS = 1000000000 };
    struct timespec end;
    clock_gettime(CLOCK_MONOTONIC, &end);
    int64_t nanoseconds = end.tv_nsec + (int64_t)(LX_MAX(seconds, 0) * NANOSECONDS);
    end = (struct timespec){end.tv_sec + nanoseconds / NANOSECONDS, nanoseconds % NANOSECONDS};
    pthread_cond_clockwait(changed, lock, CLOCK_MONOTONIC, &end);
}

/* The thread takes no signals. */
static inline lx_status lx_thread_start(pthread_t *thread, void *(*run)(void *), void *self,
                                        lx_error *error) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int result = pthread_create(thread, NULL, run, self);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return result == 0 ? LX_OK : lx_fail(error, LX_IO_ERROR, "cannot start a thread");
}

#endif
