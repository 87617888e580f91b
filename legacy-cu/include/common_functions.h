/* What this declared now comes with the runtime. */
#include <cuda_runtime.h>
