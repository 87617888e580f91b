/* Files, images and comparisons, from SDK 4.1 on. */
#ifndef CUPORT_HELPER_IMAGE_H
#define CUPORT_HELPER_IMAGE_H
#pragma GCC system_header

#include "cuport/comparisons.h"
#include "cuport/extremes.h"
#include "helper_string.h"

#define sdkCompareL2fe cutCompareL2fe
#define sdkComparePPM cutComparePPM
#define sdkComparePGM cutComparePGM
#define sdkLoadPPM4ub cutLoadPPM4ub
#define sdkSavePPM4ub cutSavePPM4ub

/* clang-format off */
template <class T, class Epsilon>
bool compareData(CUPORT_ARRAYS(T), Epsilon epsilon, float threshold) CUPORT_COMPARE(epsilon, threshold)

template <class T, class Epsilon>
bool compareDataAsFloatThreshold(CUPORT_ARRAYS(T), Epsilon epsilon, float threshold) CUPORT_COMPARE_LOOSELY(epsilon, threshold)

template <class T>
bool sdkReadFile(const char *path, T **data, unsigned int *length, bool = false) CUPORT_READ_NUMBERS(T)

template <class T, class Epsilon>
bool sdkWriteFile(const char *path, const T *data, unsigned int length, Epsilon epsilon, bool = false)
    CUPORT_WRITE_NUMBERS(T, epsilon)

CUPORT_GREYS(cuportLoadGreys, cuportSaveGreys, float, 1)
CUPORT_IMAGES(cuportLoadGreys, cuportSaveGreys, 1)

template <class T>
bool sdkLoadPGM(const char *path, T **data, unsigned int *width, unsigned int *height)
{
    return cuportLoadGreys(path, data, width, height);
}
/* clang-format on */

template <class T>
bool sdkSavePGM(const char *path, T *data, unsigned int width, unsigned int height)
{
    return cuportSaveGreys(path, data, width, height);
}

template <class T>
bool sdkLoadPPM4(const char *path, T **data, unsigned int *width, unsigned int *height)
{
    return cutLoadPPM4ub(path, (unsigned char **)data, width, height);
}

/* These two keep as many channels as the file has. */
inline bool __loadPPM(const char *path, unsigned char **data, unsigned int *width,
                      unsigned int *height, unsigned int *channels)
{
    return cuportLoadImage(path, &(*channels = 0), data, width, height);
}

inline bool __savePPM(const char *path, const unsigned char *data, unsigned int width,
                      unsigned int height, unsigned int channels)
{
    return cuportSaveImage(path, channels, data, width, height);
}

#endif
