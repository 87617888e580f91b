/* Runtime calls and fields that CUDA has removed, in terms of their successors. */
#ifndef CUPORT_REMOVED_H
#define CUPORT_REMOVED_H

/* Old programs expect the runtime's header to include these headers. */
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define cudaThreadSynchronize cudaDeviceSynchronize
#define cudaThreadExit cudaDeviceReset
#define cudaThreadSetLimit cudaDeviceSetLimit
#define cudaThreadGetLimit cudaDeviceGetLimit
#define cudaThreadSetCacheConfig cudaDeviceSetCacheConfig
#define cudaThreadGetCacheConfig cudaDeviceGetCacheConfig

#if CUDART_VERSION >= 13000
/* clang-format off */
#define CUPORT_OLD_FIELDS(F) \
    F(clockRate, cudaDevAttrClockRate) \
    F(memoryClockRate, cudaDevAttrMemoryClockRate) \
    F(deviceOverlap, cudaDevAttrGpuOverlap) \
    F(computeMode, cudaDevAttrComputeMode) \
    F(kernelExecTimeoutEnabled, cudaDevAttrKernelExecTimeout) \
    F(maxTexture1DLinear, cudaDevAttrMaxTexture1DLinearWidth) \
    F(singleToDoublePrecisionPerfRatio, cudaDevAttrSingleToDoublePrecisionPerfRatio)
/* In C++, cuportDeviceProp derives from cudaDeviceProp. C has no inheritance, so there the struct
 * repeats these fields, which are those of CUDA 4.2 that still exist. */
#define CUPORT_KEPT_FIELDS(F) \
    F(name) F(totalGlobalMem) F(sharedMemPerBlock) F(regsPerBlock) \
    F(warpSize) F(memPitch) F(maxThreadsPerBlock) F(maxThreadsDim) \
    F(maxGridSize) F(totalConstMem) F(major) F(minor) \
    F(textureAlignment) F(texturePitchAlignment) F(multiProcessorCount) F(integrated) \
    F(canMapHostMemory) F(maxTexture1D) F(maxTexture2D) F(maxTexture3D) \
    F(maxTexture1DLayered) F(maxTexture2DLayered) F(surfaceAlignment) F(concurrentKernels) \
    F(ECCEnabled) F(pciBusID) F(pciDeviceID) F(pciDomainID) \
    F(tccDriver) F(asyncEngineCount) F(unifiedAddressing) F(memoryBusWidth) \
    F(l2CacheSize) F(maxThreadsPerMultiProcessor)
#define CUPORT_DECLARE_OLD(field, attribute) int field;
#define CUPORT_DECLARE_KEPT(field) __typeof__(((struct cudaDeviceProp *)0)->field) field;
#define CUPORT_ASK(field, attribute) cudaDeviceGetAttribute(&to->field, attribute, device);
#define CUPORT_COPY(field) memcpy(&to->field, &kept.field, sizeof kept.field);
/* clang-format on */

#ifdef __cplusplus
extern "C++" {
struct cuportDeviceProp : cudaDeviceProp {
    CUPORT_OLD_FIELDS(CUPORT_DECLARE_OLD)
};

static inline cudaError_t cudaGetDeviceProperties(cuportDeviceProp *to, int device)
{
    const cudaError_t error = cudaGetDeviceProperties(static_cast<cudaDeviceProp *>(to), device);
    if (error == cudaSuccess) {
        CUPORT_OLD_FIELDS(CUPORT_ASK)
    }
    return error;
}
}
#else
typedef struct cuportDeviceProp {
    CUPORT_KEPT_FIELDS(CUPORT_DECLARE_KEPT)
    CUPORT_OLD_FIELDS(CUPORT_DECLARE_OLD)
} cuportDeviceProp;

static __inline__ cudaError_t cuportGetDeviceProperties(cuportDeviceProp *to, int device)
{
    struct cudaDeviceProp kept;
    const cudaError_t error = cudaGetDeviceProperties(&kept, device);
    if (error == cudaSuccess) {
        CUPORT_KEPT_FIELDS(CUPORT_COPY)
        CUPORT_OLD_FIELDS(CUPORT_ASK)
    }
    return error;
}

static __inline__ cudaError_t cuportChooseDevice(int *device, const cuportDeviceProp *wanted)
{
    struct cudaDeviceProp kept, *to = &kept;
    memset(to, 0, sizeof kept);
    to->major = wanted->major, to->minor = wanted->minor,
    to->totalGlobalMem = wanted->totalGlobalMem;
    return cudaChooseDevice(device, to);
}
#define cudaGetDeviceProperties cuportGetDeviceProperties
#define cudaChooseDevice cuportChooseDevice
#endif
#define cudaDeviceProp cuportDeviceProp
#endif

#include "names.h"
#ifdef __cplusplus
#include "bindings.h"
#endif

#endif
