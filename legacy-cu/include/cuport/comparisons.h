/* Comparing results. A NaN agrees with nothing. */
#ifndef CUPORT_COMPARISONS_H
#define CUPORT_COMPARISONS_H

#include <math.h>

#include "images.h"

/* Values may differ by `epsilon`, and a share of them below `threshold` by more. */
#define CUPORT_COMPARE(epsilon, threshold)                                                         \
    {                                                                                              \
        size_t i, wrong = 0;                                                                       \
        for (i = 0; i < length; i++)                                                               \
            wrong += !(expected[i] == found[i] ||                                                  \
                       fabs((double)expected[i] - (double)found[i]) <= epsilon);                   \
        return wrong == 0 || wrong < (double)length * threshold ? CUTTrue : CUTFalse;              \
    }

#define CUPORT_ARRAYS(T) const T *expected, const T *found, unsigned int length

/* clang-format off */
static inline CUTBoolean cutComparef(CUPORT_ARRAYS(float)) CUPORT_COMPARE(0, 0)
static inline CUTBoolean cutComparei(CUPORT_ARRAYS(int)) CUPORT_COMPARE(0, 0)
static inline CUTBoolean cutCompareub(CUPORT_ARRAYS(unsigned char)) CUPORT_COMPARE(0, 0)
static inline CUTBoolean cutComparefe(CUPORT_ARRAYS(float), float epsilon) CUPORT_COMPARE(epsilon, 0)
static inline CUTBoolean cutCompareube(CUPORT_ARRAYS(unsigned char), float epsilon) CUPORT_COMPARE(epsilon, 0)
static inline CUTBoolean cutComparefet(CUPORT_ARRAYS(float), float epsilon, float threshold) CUPORT_COMPARE(epsilon, threshold)
static inline CUTBoolean cutCompareuit(CUPORT_ARRAYS(unsigned int), float epsilon, float threshold) CUPORT_COMPARE(epsilon, threshold)
static inline CUTBoolean cutCompareubt(CUPORT_ARRAYS(unsigned char), float epsilon, float threshold) CUPORT_COMPARE(epsilon, threshold)
    /* clang-format on */

    /* The length of the difference, relative to that of `expected`. */
    static inline CUTBoolean cutCompareL2fe(CUPORT_ARRAYS(float), float epsilon)
{
    double difference = 0, whole = 0;
    unsigned int i;
    for (i = 0; i < length; i++) {
        difference += ((double)expected[i] - found[i]) * ((double)expected[i] - found[i]);
        whole += (double)expected[i] * expected[i];
    }
    return sqrt(difference) < epsilon * sqrt(whole) ? CUTTrue : CUTFalse;
}

static inline CUTBoolean cuportCompareImages(const char *first, const char *second,
                                             unsigned int channels, float epsilon, float threshold)
{
    unsigned char *a = NULL, *b = NULL;
    unsigned int width[2], height[2];
    const int alike = cuportLoadImage(first, &channels, &a, width, height) &&
                      cuportLoadImage(second, &channels, &b, width + 1, height + 1) &&
                      width[0] == width[1] && height[0] == height[1] &&
                      cutCompareubt(a, b, *width * *height * channels, epsilon, threshold);
    free(a), free(b);
    return alike ? CUTTrue : CUTFalse;
}

static inline CUTBoolean cutComparePPM(const char *first, const char *second, float epsilon,
                                       float threshold, CUPORT_OPTIONAL(bool))
{
    return cuportCompareImages(first, second, 4, epsilon, threshold);
}

static inline CUTBoolean cutComparePGM(const char *first, const char *second, float epsilon,
                                       float threshold, CUPORT_OPTIONAL(bool))
{
    return cuportCompareImages(first, second, 1, epsilon, threshold);
}

#endif
