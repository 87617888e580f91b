/* The toolkit's header, and then what CUDA has removed from it. */
#pragma GCC system_header

#include_next <cuda.h>

#include "cuport/driver.h"
