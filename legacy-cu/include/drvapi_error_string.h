/* The names of the driver's errors. */
#ifndef CUPORT_DRVAPI_ERROR_STRING_H
#define CUPORT_DRVAPI_ERROR_STRING_H
#pragma GCC system_header

#include <cuda.h>

static inline const char *getCudaDrvErrorString(CUresult error)
{
    const char *name;
    return cuGetErrorName(error, &name) == CUDA_SUCCESS ? name : "an unknown error";
}

#endif
