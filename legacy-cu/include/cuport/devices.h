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

static inline int cuportUseDevice(int argc, const char **argv, int device, const char *file,
                                  int line)
{
    struct cudaDeviceProp properties;
    cuportCheck(cudaSetDevice(device), "cudaSetDevice", file, line);
    cuportCheck(cudaGetDeviceProperties(&properties, device), "cudaGetDeviceProperties", file,
                line);
    if (!cutCheckCmdLineFlag(argc, argv, "quiet"))
        fprintf(stderr, "Using device %d: %s\n", device, properties.name);
    return device;
}

/* Selects the device named by --device=N, or `device` if there is no such argument. The program
 * exits if the device does not exist. */
static inline int cuportInitDevice(int argc, const char **argv, int device, const char *file,
                                   int line)
{
    cutGetCmdLineArgumenti(argc, argv, "device", &device);
    return cuportUseDevice(argc, argv, device < 0 ? 0 : device, file, line);
}

/* Returns the N of --device=N, clamped to the `count` devices that exist. */
static inline int cuportNearest(int argc, const char **argv, int count)
{
    int device = 0;
    cutGetCmdLineArgumenti(argc, argv, "device", &device);
    if (device < count || count < 1)
        return device < 0 ? 0 : device;
    fprintf(stderr, "warning: there is no device %d, so device %d is used\n", device, count - 1);
    return count - 1;
}

/* Selects the device that cuportNearest picks, and returns its number. As in SDK 3.2, the result is
 * -N if there is no device N. */
static inline int cuportInitNearest(int argc, const char **argv, const char *file, int line)
{
    const char *const wanted = cuportArgumentValue(argc, argv, "device");
    int count = 0, device;
    cuportCheck(cudaGetDeviceCount(&count), "cudaGetDeviceCount", file, line);
    device = cuportUseDevice(argc, argv, cuportNearest(argc, argv, count), file, line);
    return wanted && atoi(wanted) >= count ? -atoi(wanted) : device;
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
