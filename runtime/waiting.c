/* The steady clock, waits that end by themselves, and threads that work in the background. */
#include "runtime/waiting.h"

#include <math.h>
#include <signal.h>
#include <time.h>

double lx_steady_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int64_t lx_milliseconds(void) {
    return (int64_t)(lx_steady_seconds() * 1000);
}

bool lx_pause(double seconds, const atomic_bool *stop) {
    double end = lx_steady_seconds() + seconds;
    while (stop == NULL || !*stop) {
        double left = end - lx_steady_seconds();
        if (left <= 0) return true;
        nanosleep(&(struct timespec){.tv_nsec = (long)(fmin(left, 0.05) * 1e9)}, NULL);
    }
    return false;
}

bool lx_wait_at_most(pthread_cond_t *changed, pthread_mutex_t *lock, double seconds) {
    double end = lx_steady_seconds() + fmax(seconds, 0);
    struct timespec time = {(time_t)end, (long)((end - floor(end)) * 1e9)};
    return pthread_cond_clockwait(changed, lock, CLOCK_MONOTONIC, &time) == 0;
}

lx_status lx_thread_start(pthread_t *thread, void *(*run)(void *), void *self, lx_error *error) {
    enum { STACK_SIZE = 8 << 20 };
    sigset_t signals;
    sigfillset(&signals);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    int result = pthread_attr_setsigmask_np(&attributes, &signals);
    if (result == 0) result = pthread_create(thread, &attributes, run, self);
    pthread_attr_destroy(&attributes);
    return result == 0 ? LX_OK : lx_fail(error, LX_IO_ERROR, "cannot start a thread");
}
