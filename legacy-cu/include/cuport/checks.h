/* What the check macros do: report on stderr and exit. */
#ifndef CUPORT_CHECKS_H
#define CUPORT_CHECKS_H

#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>

#include "arguments.h"

/* The test matrix reads the number after "CUDA error". */
static inline void cuportCheck(cudaError_t error, const char *what, const char *file, int line)
{
    if (error == cudaSuccess)
        return;
    fprintf(stderr, "%s:%d: CUDA error %d (%s: %s) in %s\n", file, line, (int)error,
            cudaGetErrorName(error), cudaGetErrorString(error), what);
    exit(EXIT_FAILURE);
}

/* Does not wait for the kernel: a fault in it surfaces at the next call that does. */
static inline void cuportCheckLaunch(const char *message, const char *file, int line)
{
    cuportCheck(cudaGetLastError(), message, file, line);
}

static inline void cuportCheckTrue(int result, const char *what, const char *file, int line)
{
    if (result)
        return;
    fprintf(stderr, "%s:%d: %s failed\n", file, line, what);
    exit(EXIT_FAILURE);
}

/* Selects the device named by --device=N, or the first. */
static inline int cuportInitDevice(int argc, const char **argv, const char *file, int line)
{
    struct cudaDeviceProp properties;
    int device = 0;
    cutGetCmdLineArgumenti(argc, argv, "device", &device);
    cuportCheck(cudaSetDevice(device), "cudaSetDevice", file, line);
    cuportCheck(cudaGetDeviceProperties(&properties, device), "cudaGetDeviceProperties", file,
                line);
    if (!cutCheckCmdLineFlag(argc, argv, "quiet"))
        fprintf(stderr, "Using device %d: %s\n", device, properties.name);
    return device;
}

#endif
