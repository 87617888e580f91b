/* The runtime's header now declares what this one did. */
#include <cuda_runtime.h>
