/* The runtime library has these functions, but NVIDIA's wheels lack the header that declares
 * them. */
#pragma GCC system_header

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif
cudaError_t cudaProfilerStart(void);
cudaError_t cudaProfilerStop(void);
#ifdef __cplusplus
}
#endif
