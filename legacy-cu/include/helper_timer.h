/* Stopwatches as objects, from SDK 4.1 on. */
#ifndef CUPORT_HELPER_TIMER_H
#define CUPORT_HELPER_TIMER_H
#pragma GCC system_header

#include "cuport/timers.h"

struct StopWatchInterface {
    unsigned int handle;

    StopWatchInterface() { cutCreateTimer(&handle); }
    ~StopWatchInterface() { cutDeleteTimer(handle); }
    void start() { cutStartTimer(handle); }
    void stop() { cutStopTimer(handle); }
    void reset() { cutResetTimer(handle); }
    float getTime() { return cutGetTimerValue(handle); }
    float getAverageTime() { return cutGetAverageTimerValue(handle); }
};

inline bool sdkCreateTimer(StopWatchInterface **timer)
{
    return (*timer = new StopWatchInterface)->handle;
}

inline bool sdkDeleteTimer(StopWatchInterface **timer)
{
    delete *timer;
    *timer = NULL;
    return true;
}

inline bool sdkStartTimer(StopWatchInterface **timer)
{
    return *timer && cutStartTimer((*timer)->handle);
}
inline bool sdkStopTimer(StopWatchInterface **timer)
{
    return *timer && cutStopTimer((*timer)->handle);
}
inline bool sdkResetTimer(StopWatchInterface **timer)
{
    return *timer && cutResetTimer((*timer)->handle);
}
inline float sdkGetTimerValue(StopWatchInterface **timer)
{
    return *timer ? (*timer)->getTime() : 0;
}
inline float sdkGetAverageTimerValue(StopWatchInterface **timer)
{
    return *timer ? (*timer)->getAverageTime() : 0;
}

#endif
