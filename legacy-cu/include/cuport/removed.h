/* Runtime calls that CUDA has removed, in terms of their successors. */
#ifndef CUPORT_REMOVED_H
#define CUPORT_REMOVED_H

#include <cuda_runtime.h>

#define cudaThreadSynchronize cudaDeviceSynchronize
#define cudaThreadExit cudaDeviceReset

#endif
