/* What this declared now comes with the runtime. CMake knows a toolkit by this file. */
#include <cuda_runtime.h>
