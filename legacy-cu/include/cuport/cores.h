/* The number of cores in a multiprocessor. The SDK's table gave -1 for GPUs newer than the SDK. */
#ifndef CUPORT_CORES_H
#define CUPORT_CORES_H

static inline int cuportCoresPerMultiprocessor(int major, int minor)
{
    switch (major) {
    case 1:
        return 8;
    case 2:
        return minor ? 48 : 32;
    case 3:
        return 192;
    case 7:
        return 64;
    default:
        return (major == 6 || major == 8) && minor == 0 ? 64 : 128;
    }
}

#ifdef __cplusplus
/* These are templates, so that a program's own function of the same name is preferred. */
extern "C++" {
template <class T>
int ConvertSMVer2Cores(T major, int minor)
{
    return cuportCoresPerMultiprocessor(major, minor);
}
template <class T>
int _ConvertSMVer2Cores(T major, int minor)
{
    return cuportCoresPerMultiprocessor(major, minor);
}
}
#else
#define ConvertSMVer2Cores cuportCoresPerMultiprocessor
#define _ConvertSMVer2Cores cuportCoresPerMultiprocessor
#endif

#endif
