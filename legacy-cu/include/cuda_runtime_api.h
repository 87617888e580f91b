/* The toolkit's header, and then what CUDA has removed from it. */
#pragma GCC system_header

#include_next <cuda_runtime_api.h>

#ifndef CUPORT_IN_TOOLKIT
#include "cuport/removed.h"
#endif
