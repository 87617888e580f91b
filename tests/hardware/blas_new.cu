// cuBLAS as `cublas_v2.h` has it: a handle, constants, and pointers to scalars.
#include <cublas_v2.h>

static cublasHandle_t handle;
static int failures;

#define CALL(routine, ...) failures += routine(handle, __VA_ARGS__)
#define CALL_FOR(result, routine, ...) CALL(routine, __VA_ARGS__, &result)
#define OP(i) cublasOperation_t((i) % 3)
#define UPLO(i) cublasFillMode_t((i) % 2)
#define SIDE(i) cublasSideMode_t((i) % 2)
#define DIAG(i) cublasDiagType_t((i) % 2)
#define ALPHA &alpha
#define BETA &beta
#define REAL &real
#define INTO_C , o.c, 8
#define ONLY_NEW(P) RUN(P##geam, 9, OP(i), OP(i / 3), 5, 3, ALPHA, o.a, 7, BETA, o.b, 6, o.c, 8)

#include "blas.h"

int main()
{
    cublasCreate(&handle);
    callAll();
    printf("failures %d\n", failures);

    // A result that stays on the device is the next routine's scalar. With a beta of 0, C is not
    // read.
    float *x, *c, seen[4] = {1, 2, 0, 0};
    cudaStream_t stream;
    cudaMalloc(&x, sizeof seen), cudaMalloc(&c, sizeof seen), cudaStreamCreate(&stream);
    cudaMemcpy(x, seen, sizeof seen, cudaMemcpyHostToDevice);
    cublasSetStream(handle, stream), cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE);
    cublasSdot(handle, 2, x, 1, x, 1, x + 2);
    cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_T, 2, 2, 1, x + 2, x, 2, x, 2, x + 3, c, 2);
    cublasGetVectorAsync(4, sizeof *c, c, 1, seen, 1, stream);
    cudaStreamSynchronize(stream);
    printf("on the device %g %g %g %g\n", seen[0], seen[1], seen[2], seen[3]);
    return cublasDestroy(handle);
}
