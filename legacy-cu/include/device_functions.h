/* The runtime's header now declares what this one did. CMake recognises a toolkit by this file. */
#include <cuda_runtime.h>
