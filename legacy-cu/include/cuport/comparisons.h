/* Comparing results. A NaN agrees with nothing. */
#ifndef CUPORT_COMPARISONS_H
#define CUPORT_COMPARISONS_H

#include <math.h>

#include "images.h"

/* The body of a comparison. Two values agree if their difference passes `within`, a test such as
 * `<= epsilon`. The arrays agree if all values do, or if the share that do not is below
 * `threshold`. */
#define CUPORT_COMPARE_BY(within, threshold)                                                       \
    {                                                                                              \
        size_t i, wrong = 0;                                                                       \
        for (i = 0; i < length; i++)                                                               \
            wrong +=                                                                               \
                !(expected[i] == found[i] || fabs((double)expected[i] - (double)found[i]) within); \
        return wrong == 0 || wrong < (double)length * threshold ? CUTTrue : CUTFalse;              \
    }
#define CUPORT_COMPARE(epsilon, threshold) CUPORT_COMPARE_BY(<= epsilon, threshold)
#define CUPORT_COMPARE_LOOSELY(epsilon, threshold)                                                 \
    CUPORT_COMPARE_BY(< (epsilon > 1e-3f ? (float)epsilon : 1e-3f), threshold)

#define CUPORT_ARRAYS(T) const T *expected, const T *found, unsigned int length

/* clang-format off */
CUPORT_HELPER CUTBoolean cutComparef(CUPORT_ARRAYS(float)) CUPORT_COMPARE(0, 0)
CUPORT_HELPER CUTBoolean cutComparei(CUPORT_ARRAYS(int)) CUPORT_COMPARE(0, 0)
CUPORT_HELPER CUTBoolean cutCompareub(CUPORT_ARRAYS(unsigned char)) CUPORT_COMPARE(0, 0)
CUPORT_HELPER CUTBoolean cutComparefe(CUPORT_ARRAYS(float), float epsilon) CUPORT_COMPARE(epsilon, 0)
CUPORT_HELPER CUTBoolean cutCompareube(CUPORT_ARRAYS(unsigned char), float epsilon) CUPORT_COMPARE_LOOSELY(epsilon, 0)
CUPORT_HELPER CUTBoolean cutComparefet(CUPORT_ARRAYS(float), float epsilon, float threshold) CUPORT_COMPARE_LOOSELY(epsilon, threshold)
CUPORT_HELPER CUTBoolean cutCompareuit(CUPORT_ARRAYS(unsigned int), float epsilon, float threshold) CUPORT_COMPARE(epsilon, threshold)
CUPORT_HELPER CUTBoolean cutCompareubt(CUPORT_ARRAYS(unsigned char), float epsilon, float threshold) CUPORT_COMPARE_LOOSELY(epsilon, threshold)

/* Whether the L2 norm of the difference, relative to that of `expected`, is below `epsilon`. The
 * comparison fails if the norm of `expected` is near 0. */
CUPORT_HELPER CUTBoolean cutCompareL2fe(CUPORT_ARRAYS(float), float epsilon)
{
    double difference = 0, whole = 0;
    unsigned int i;
    for (i = 0; i < length; i++) {
        difference += ((double)expected[i] - found[i]) * ((double)expected[i] - found[i]);
        whole += (double)expected[i] * expected[i];
    }
    return whole >= 1e-7 && sqrt(difference) < epsilon * sqrt(whole) ? CUTTrue : CUTFalse;
}

/* clang-format on */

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

CUPORT_HELPER CUTBoolean cutComparePPM(const char *first, const char *second, float epsilon,
                                       float threshold, CUPORT_OPTIONAL(bool))
{
    return cuportCompareImages(first, second, 4, epsilon, threshold);
}

CUPORT_HELPER CUTBoolean cutComparePGM(const char *first, const char *second, float epsilon,
                                       float threshold, CUPORT_OPTIONAL(bool))
{
    return cuportCompareImages(first, second, 1, epsilon, threshold);
}

CUPORT_HELPER CUTBoolean cutCheckCondition(int holds, const char *file, int line)
{
    if (!holds)
        fprintf(stderr, "%s:%d: a condition does not hold\n", file, line);
    return holds ? CUTTrue : CUTFalse;
}

#endif
