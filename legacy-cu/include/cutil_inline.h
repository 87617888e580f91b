/* The lower-case spelling of the cutil checks, from SDK 2.1 on. */
#ifndef CUPORT_CUTIL_INLINE_H
#define CUPORT_CUTIL_INLINE_H

#include <cuda.h>

#include "cutil.h"

#define cutilSafeCall(call) cuportCheck((call), #call, __FILE__, __LINE__)
#define cutilCheckError(call) cuportCheckTrue((call), #call, __FILE__, __LINE__)
#define cutilCheckMsg(message) cuportCheckLaunch((message), __FILE__, __LINE__)
#define cutilDeviceInit(argc, argv)                                                                \
    cuportInitDevice((argc), (const char **)(argv), __FILE__, __LINE__)

#endif
