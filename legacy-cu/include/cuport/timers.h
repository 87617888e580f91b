/* Stopwatches named by integer handles. Times are in milliseconds. */
#ifndef CUPORT_TIMERS_H
#define CUPORT_TIMERS_H

#include <stddef.h>
#include <sys/time.h>

#include "boolean.h"

#define CUPORT_MAX_TIMERS 4096

typedef struct CuportTimer {
    double startedAt, total;
    int exists, running, laps;
} CuportTimer;

/* Weak, so that a handle means the same in every file of a program. Handle 0 is never valid. */
__attribute__((weak)) CuportTimer cuportTimers[CUPORT_MAX_TIMERS];

static inline double cuportNow(void)
{
    struct timeval now;
    gettimeofday(&now, NULL);
    return now.tv_sec * 1e3 + now.tv_usec * 1e-3;
}

static inline CuportTimer *cuportTimer(unsigned int handle)
{
    return handle < CUPORT_MAX_TIMERS && cuportTimers[handle].exists ? &cuportTimers[handle] : NULL;
}

CUPORT_HELPER CUTBoolean cutCreateTimer(unsigned int *handle)
{
    const CuportTimer fresh = {0, 0, 1, 0, 0};
    for (*handle = 1; *handle < CUPORT_MAX_TIMERS; ++*handle) {
        if (!__sync_lock_test_and_set(&cuportTimers[*handle].exists, 1)) {
            cuportTimers[*handle] = fresh;
            return CUTTrue;
        }
    }
    *handle = 0;
    return CUTFalse;
}

CUPORT_HELPER CUTBoolean cutDeleteTimer(unsigned int handle)
{
    CuportTimer *timer = cuportTimer(handle);
    if (!timer)
        return CUTFalse;
    timer->exists = 0;
    return CUTTrue;
}

CUPORT_HELPER CUTBoolean cutStartTimer(unsigned int handle)
{
    CuportTimer *timer = cuportTimer(handle);
    if (!timer)
        return CUTFalse;
    timer->startedAt = cuportNow();
    timer->running = 1;
    return CUTTrue;
}

/* The sum of all laps, including one that is still running. */
CUPORT_HELPER float cutGetTimerValue(unsigned int handle)
{
    CuportTimer *timer = cuportTimer(handle);
    if (!timer)
        return 0;
    return (float)(timer->total + (timer->running ? cuportNow() - timer->startedAt : 0));
}

CUPORT_HELPER CUTBoolean cutStopTimer(unsigned int handle)
{
    CuportTimer *timer = cuportTimer(handle);
    if (!timer)
        return CUTFalse;
    if (timer->running) {
        timer->total += cuportNow() - timer->startedAt;
        timer->laps++;
    }
    timer->running = 0;
    return CUTTrue;
}

CUPORT_HELPER CUTBoolean cutResetTimer(unsigned int handle)
{
    CuportTimer *timer = cuportTimer(handle);
    if (!timer)
        return CUTFalse;
    timer->total = timer->laps = 0;
    timer->startedAt = cuportNow();
    return CUTTrue;
}

/* The mean of the laps that have ended. */
CUPORT_HELPER float cutGetAverageTimerValue(unsigned int handle)
{
    CuportTimer *timer = cuportTimer(handle);
    return timer && timer->laps ? (float)(timer->total / timer->laps) : 0;
}

#endif
