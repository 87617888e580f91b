/* NVIDIA's header, and then what cuFFT has removed from it. */
#pragma GCC system_header

#include_next <cufft.h>

#ifndef CUPORT_CUFFT_H
#define CUPORT_CUFFT_H

#define CUFFT_SHUTDOWN_FAILED ((cufftResult)0x107)

/* Data is now always laid out as FFTW has it, which was the default. */
#define CUFFT_COMPATIBILITY_NATIVE 0
#define CUFFT_COMPATIBILITY_FFTW_ASYMMETRIC 2
#define CUFFT_COMPATIBILITY_FFTW_ALL 3

static __inline__ cufftResult cufftSetCompatibilityMode(cufftHandle plan, int mode)
{
    (void)plan, (void)mode;
    return CUFFT_SUCCESS;
}

#endif
