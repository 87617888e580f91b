#pragma once

typedef struct Sample {
    char tag;
    double weight; // after padding
} Sample;

extern int verbosity;

#ifdef __cplusplus
void streams(), objects(int count), onDevice(int count), use_standard_library(int seed);
template <class T> T sum(const T *values, int count);
extern "C" {
#endif
void formats(void), scans(void), strings(void), files(void);
#ifdef __cplusplus
}
#endif
