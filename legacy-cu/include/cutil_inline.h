/* The lower-case spelling of the cutil checks, from SDK 2.1 on. */
#ifndef CUPORT_CUTIL_INLINE_H
#define CUPORT_CUTIL_INLINE_H
#pragma GCC system_header

#include <cuda.h>

#include "cuport/extremes.h"
#include "cutil.h"

#define cutilSafeCall(call) cuportCheck((call), #call, __FILE__, __LINE__)
#define cutilSafeCallNoSync cutilSafeCall
#define cutilSafeThreadSync() cutilSafeCall(cudaDeviceSynchronize())
#define cutilDrvSafeCall(call) cuportCheckCode((call), "CUDA", #call, __FILE__, __LINE__)
#define cutilDrvSafeCallNoSync cutilDrvSafeCall
#define cutilDrvCtxSync() cutilDrvSafeCall(cuCtxSynchronize())
#define cutilDrvCheckMsg(message)                                                                  \
    cuportCheckCode(cuCtxSynchronize(), "CUDA", (message), __FILE__, __LINE__)
#define cufftSafeCall(call) cuportCheckCode((call), "cuFFT", #call, __FILE__, __LINE__)
#define curandSafeCall(call) cuportCheckCode((call), "cuRAND", #call, __FILE__, __LINE__)
#define cutilCheckError(call) cuportCheckTrue((call), #call, __FILE__, __LINE__)
#define cutilSafeMalloc(call) cuportCheckTrue(!!(call), #call, __FILE__, __LINE__)
#define cutilCondition(test) cuportCheckTrue(!!(test), #test, __FILE__, __LINE__)
#define cutilCheckMsg(message) cuportCheckLaunch((message), __FILE__, __LINE__)
#define cutilCheckMsgAndSync(message) (cutilCheckMsg(message), cutilSafeThreadSync())
#define cutilExit(argc, argv) cuportExit((argc), (const char **)(argv), EXIT_SUCCESS)
#define cutilBankChecker CUT_BANK_CHECKER

#define cutilDeviceInit(argc, argv)                                                                \
    cuportInitNearest((argc), (const char **)(argv), __FILE__, __LINE__)
#define cutilChooseCudaDevice(argc, argv)                                                          \
    cuportInitDevice((argc), (const char **)(argv), cutGetMaxGflopsDeviceId(), __FILE__, __LINE__)
#define cutilDeviceSynchronize cudaDeviceSynchronize
#define cutilDeviceReset cudaDeviceReset
#define cutilCudaCapabilities(major, ...)                                                          \
    cuportHasCapability((major), CUPORT_THIRD(0, 0, __VA_ARGS__, 0))

static inline CUdevice cuportInitDriver(int argc, const char **argv, int *ordinal)
{
    CUdevice device;
    int count = 0, chosen;
    cutilDrvSafeCall(cuInit(0));
    cutilDrvSafeCall(cuDeviceGetCount(&count));
    chosen = cuportNearest(argc, argv, count);
    cutilDrvSafeCall(cuDeviceGet(&device, chosen));
    if (ordinal)
        *ordinal = chosen;
    return device;
}

/* Rounds `offset` up to where the next kernel argument goes, for the cuParamSet functions. */
#define ALIGN_OFFSET(offset, alignment)                                                            \
    ((offset) = ((offset) + (alignment)-1) / (alignment) * (alignment))

#define cutilDeviceInitDrv(device, argc, argv)                                                     \
    ((device) = cuportInitDriver((argc), (const char **)(argv), NULL))
#define cutilChooseCudaDeviceDrv(argc, argv, ordinal)                                              \
    cuportInitDriver((argc), (const char **)(argv), (ordinal))

#endif
