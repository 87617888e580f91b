/* Choosing a device. */
#ifndef CUPORT_DEVICES_H
#define CUPORT_DEVICES_H

#include "checks.h"
#include "cores.h"

static inline int cuportAttribute(enum cudaDeviceAttr attribute, int device)
{
    int value = 0;
    cudaDeviceGetAttribute(&value, attribute, device);
    return value;
}

static inline int cutGetMaxGflopsDeviceId(void)
{
    int count = 0, device, best = 0;
    double most = 0;
    cudaGetDeviceCount(&count);
    for (device = 0; device < count; device++) {
        const double speed = (double)cuportAttribute(cudaDevAttrMultiProcessorCount, device) *
                             cuportAttribute(cudaDevAttrClockRate, device) *
                             cuportCoresPerMultiprocessor(
                                 cuportAttribute(cudaDevAttrComputeCapabilityMajor, device),
                                 cuportAttribute(cudaDevAttrComputeCapabilityMinor, device));
        if (speed > most)
            most = speed, best = device;
    }
    return best;
}

/* Selects the device named by --device=N, or else `device`. */
static inline int cuportInitDevice(int argc, const char **argv, int device, const char *file,
                                   int line)
{
    struct cudaDeviceProp properties;
    cutGetCmdLineArgumenti(argc, argv, "device", &device);
    cuportCheck(cudaSetDevice(device), "cudaSetDevice", file, line);
    cuportCheck(cudaGetDeviceProperties(&properties, device), "cudaGetDeviceProperties", file,
                line);
    if (!cutCheckCmdLineFlag(argc, argv, "quiet"))
        fprintf(stderr, "Using device %d: %s\n", device, properties.name);
    return device;
}

static inline int cuportHasCapability(int major, int minor)
{
    int device = 0;
    cuportCheck(cudaGetDevice(&device), "cudaGetDevice", __FILE__, __LINE__);
    if (100 * cuportAttribute(cudaDevAttrComputeCapabilityMajor, device) +
            cuportAttribute(cudaDevAttrComputeCapabilityMinor, device) >=
        100 * major + minor)
        return 1;
    printf("This needs a device of compute capability %d.%d.\n", major, minor);
    return 0;
}

#endif
