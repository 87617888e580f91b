/* The toolkit's header, and then what CUDA has removed from it. nvcc includes this by itself. */
#pragma GCC system_header

#ifdef CUPORT_CUDA_RUNTIME_H
#include_next <cuda_runtime.h>
#else
#define CUPORT_CUDA_RUNTIME_H

/* The toolkit's any, all and ballot use instructions that no longer exist. They are renamed here,
 * so that warps.h can define those names. */
#define any(vote) cuportUnsynchronisedAny(vote)
#define all(vote) cuportUnsynchronisedAll(vote)
#define ballot(vote) cuportUnsynchronisedBallot(vote)
#define CUPORT_IN_TOOLKIT
#include_next <cuda_runtime.h>
#undef CUPORT_IN_TOOLKIT
#undef any
#undef all
#undef ballot

#include "cuport/removed.h"
#ifdef __CUDACC__
#include "cuport/intrinsics.h"
#include "cuport/launches.h"
#include "cuport/textures.h"
#include "cuport/thrust.h"
#include "cuport/warps.h"
#endif
#endif
