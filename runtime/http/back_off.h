/* Waiting longer after each failure. */
#ifndef LX_BACK_OFF_H
#define LX_BACK_OFF_H

#include <stdatomic.h>
#include <stdbool.h>

/* In seconds. Set `first` and `longest`; a success sets `last` back to 0. */
typedef struct lx_back_off {
    double first, longest, last;
} lx_back_off;

/* The wait after one more failure: `first`, then twice the last, up to `longest`. */
double lx_back_off_next(lx_back_off *back_off);
/* Sleeps, and gives false within a twentieth of a second once `stop`, which may be NULL, is set. */
bool lx_pause(double seconds, const atomic_bool *stop);
/* A clock that is never set. */
double lx_steady_seconds(void);

#endif
