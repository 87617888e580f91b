/* The CUDA SDK's utility library, as programs of 2008-2012 call it. Header-only; C or C++. */
#ifndef CUPORT_CUTIL_H
#define CUPORT_CUTIL_H

#include "cuport/arguments.h"
#include "cuport/checks.h"
#include "cuport/removed.h"
#include "cuport/timers.h"

/* These were brace blocks, so callers may leave out the semicolon. */
#define CUDA_SAFE_CALL_NO_SYNC(call)                                                               \
    {                                                                                              \
        cuportCheck((call), #call, __FILE__, __LINE__);                                            \
    }
#define CUDA_SAFE_CALL(call)                                                                       \
    {                                                                                              \
        cuportCheck((call), #call, __FILE__, __LINE__);                                            \
    }
#define CUT_SAFE_CALL(call)                                                                        \
    {                                                                                              \
        cuportCheckTrue((call), #call, __FILE__, __LINE__);                                        \
    }
#define CUT_CHECK_ERROR(message)                                                                   \
    {                                                                                              \
        cuportCheckLaunch((message), __FILE__, __LINE__);                                          \
    }
#define CUT_DEVICE_INIT(argc, argv)                                                                \
    {                                                                                              \
        cuportInitDevice((argc), (const char **)(argv), __FILE__, __LINE__);                       \
    }

#endif
