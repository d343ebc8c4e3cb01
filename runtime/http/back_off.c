/* Waiting longer after each failure. */
#include "runtime/http/back_off.h"

#include <math.h>
#include <time.h>

double lx_back_off_next(lx_back_off *back_off) {
    back_off->last = fmin(back_off->last == 0 ? back_off->first : 2 * back_off->last, back_off->longest);
    return back_off->last;
}

double lx_steady_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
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
