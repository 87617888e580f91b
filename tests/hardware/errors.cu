// The codes that the runtime returns for calls that are wrong, or odd but allowed.
// cuport: --keep-going

#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>

#define SHOW(...) show(#__VA_ARGS__, (__VA_ARGS__))
#define LAUNCH(...) (__VA_ARGS__, show(#__VA_ARGS__, cudaPeekAtLastError()))

static void show(const char *call, cudaError_t error)
{
    printf("%s: %d, then %d\n", call, error, cudaGetLastError());
}

__device__ int table[4];
__global__ void nothing() {}
__global__ void __launch_bounds__(64) bounded() {}
__global__ void store(int *p)
{
    *p = 1;
}

int main()
{
    char host[64] = {0}, *d, *e, *pinned;
    void *p = host;
    size_t size, pitch;
    float ms;
    int n;

    SHOW(cudaSetDevice(99));
    SHOW(cudaGetDeviceCount(NULL));
    SHOW(cudaDeviceGetAttribute(&n, cudaDevAttrWarpSize, 99));
    SHOW(cudaDeviceGetAttribute(&n, (cudaDeviceAttr)9999, 0));
    SHOW(cudaMalloc(&p, 0));
    printf("null: %d\n", p == NULL);
    SHOW(cudaMalloc(&p, (size_t)1 << 60));
    SHOW(cudaMalloc((void **)NULL, 4));
    SHOW(cudaMallocManaged(&p, 0));
    SHOW(cudaMallocHost(&p, 0));
    SHOW(cudaMalloc(&d, 32));
    SHOW(cudaMalloc(&e, 32));
    SHOW(cudaMallocHost(&pinned, 32));
    SHOW(cudaMallocPitch(&p, &pitch, 100, 3));
    printf("pitch: %zu\n", pitch);

    SHOW(cudaMemcpy(NULL, NULL, 0, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(d, NULL, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(NULL, host, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(d, host, 32, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(d, host, 33, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(host, d + 1, 32, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(host, d, 32, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(d, host, 32, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(d, host, 32, cudaMemcpyDeviceToDevice));
    SHOW(cudaMemcpy(d, host, 32, cudaMemcpyHostToHost));
    SHOW(cudaMemcpy(e, d, 32, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(e, d, 32, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(host, host + 32, 32, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(host, host + 32, 32, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(pinned, d, 32, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(d, pinned, 32, cudaMemcpyDeviceToDevice));
    SHOW(cudaMemcpy(host, d, 32, cudaMemcpyDefault));
    SHOW(cudaMemcpy(d, host, 32, (cudaMemcpyKind)9));
    SHOW(cudaMemcpy2D(p, pitch, host, 4, 8, 2, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2D(p, pitch, host, 8, 8, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemset(d, 0, 33));
    SHOW(cudaMemset(host, 0, 4));
    SHOW(cudaMemset(pinned, 0, 4));
    SHOW(cudaMemset(NULL, 0, 0));

    SHOW(cudaMemcpyToSymbol(table, host, 16));
    SHOW(cudaMemcpyToSymbol(table, host, 16, 4));
    SHOW(cudaMemcpyToSymbol(table, host, 16, 0, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpyFromSymbol(host, table, 16, 0, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpyToSymbol((const void *)"table", host, 16));
    SHOW(cudaMemcpyToSymbol(d, host, 16));
    SHOW(cudaMemcpy(table, host, 16, cudaMemcpyHostToDevice));
    SHOW(cudaGetSymbolSize(&size, host));
    SHOW(cudaGetSymbolAddress(&p, table));
    SHOW(cudaFree(p));

    SHOW(cudaFree(NULL));
    SHOW(cudaFree(host));
    SHOW(cudaFree(e + 4));
    SHOW(cudaFree(pinned));
    SHOW(cudaFreeHost(e));
    SHOW(cudaFreeHost(host));
    SHOW(cudaFree(e));
    SHOW(cudaFree(e));
    SHOW(cudaHostGetDevicePointer(&p, host, 0));
    SHOW(cudaHostUnregister(host));
    SHOW(cudaHostRegister(host, 64, 0));
    SHOW(cudaHostRegister(host, 64, 0));
    SHOW(cudaHostUnregister(host));

    LAUNCH(nothing<<<0, 1>>>());
    LAUNCH(nothing<<<1, 0>>>());
    LAUNCH(nothing<<<1, 1025>>>());
    LAUNCH(nothing<<<1, dim3(1, 1, 65)>>>());
    LAUNCH(nothing<<<1, dim3(32, 33)>>>());
    LAUNCH(nothing<<<dim3(1, 65536), 1>>>());
    LAUNCH(nothing<<<1, 1, 48 * 1024>>>());
    LAUNCH(nothing<<<1, 1, 48 * 1024 + 1>>>());
    LAUNCH(bounded<<<1, 65>>>());
    SHOW(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20));
    SHOW(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 16));
    LAUNCH(nothing<<<1, 1, 1 << 16>>>());
    SHOW(cudaLaunchKernel((const void *)host, 1, 1, NULL, 0, 0));
    cudaFuncAttributes attributes;
    SHOW(cudaFuncGetAttributes(&attributes, (const void *)host));

    cudaEvent_t start, stop, untimed;
    SHOW(cudaEventCreate(&start));
    SHOW(cudaEventCreate(&stop));
    SHOW(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
    SHOW(cudaEventQuery(start));
    SHOW(cudaEventElapsedTime(&ms, start, stop));
    SHOW(cudaEventRecord(start));
    SHOW(cudaEventRecord(untimed));
    SHOW(cudaEventSynchronize(untimed));
    SHOW(cudaEventElapsedTime(&ms, start, untimed));
    SHOW(cudaEventRecord(NULL));
    SHOW(cudaEventDestroy(NULL));
    SHOW(cudaStreamDestroy(NULL));
    SHOW(cudaDeviceGetLimit(&size, cudaLimitStackSize));
    printf("stack: %zu\n", size);
    SHOW(cudaDeviceGetLimit(&size, cudaLimitMallocHeapSize));
    printf("heap: %zu\n", size);

    SHOW(cudaDeviceReset());
    SHOW(cudaMemcpy(d, host, 4, cudaMemcpyHostToDevice));

    // A fault in a kernel is not seen by its launch, and then by nearly everything.
    SHOW(cudaMalloc(&d, 32));
    store<<<1, 1>>>((int *)(d + 1));
    SHOW(cudaDeviceSynchronize());
    SHOW(cudaGetLastError());
    SHOW(cudaMalloc(&e, 32));
    SHOW(cudaMemcpy(host, d, 4, cudaMemcpyDeviceToHost));
    SHOW(cudaFree(d));
    SHOW(cudaGetDevice(&n));
    SHOW(cudaGetDeviceCount(&n));
    SHOW(cudaEventCreate(&start));
    LAUNCH(nothing<<<1, 1>>>());

    const int codes[] = {0,   1,   2,   3,   4,   9,   12,  13,  17,  18,  20,  21,  26,  27,   35,
                         46,  98,  100, 101, 200, 201, 209, 215, 218, 400, 500, 600, 700, 701,  702,
                         708, 710, 712, 713, 714, 715, 716, 717, 718, 719, 720, 801, 999, 12345};
    for (int code : codes)
        printf("%d %s: %s\n", code, cudaGetErrorName((cudaError_t)code),
               cudaGetErrorString((cudaError_t)code));
    return 0;
}
