/* Checks and the choice of a device, from CUDA 5 on. */
#ifndef CUPORT_HELPER_CUDA_H
#define CUPORT_HELPER_CUDA_H
#pragma GCC system_header

#include "cuport/devices.h"
#include "cuport/extremes.h"
#include "helper_string.h"

/* The call may be the runtime's, the driver's or a library's. */
static inline void cuportCheckAny(cudaError_t error, const char *what, const char *file, int line)
{
    cuportCheck(error, what, file, line);
}
#ifdef __cplusplus
template <class Code>
void cuportCheckAny(Code code, const char *what, const char *file, int line)
{
    cuportCheckCode(code, "CUDA", what, file, line);
}
#endif

#define checkCudaErrors(call) cuportCheckAny((call), #call, __FILE__, __LINE__)
#define getLastCudaError(message) cuportCheckLaunch((message), __FILE__, __LINE__)
#define _cudaGetErrorEnum cudaGetErrorName
#define gpuGetMaxGflopsDeviceId cutGetMaxGflopsDeviceId
#define checkCudaCapabilities cuportHasCapability
#define gpuDeviceInit(device) cuportInitDevice(0, NULL, (device), __FILE__, __LINE__)
#define findCudaDevice(argc, argv)                                                                 \
    cuportInitDevice((argc), (const char **)(argv), cutGetMaxGflopsDeviceId(), __FILE__, __LINE__)

#endif
