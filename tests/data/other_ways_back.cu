// Each line that ends in a comment brings data back, and the comment is a part of its summary.
#define CUDA_API_PER_THREAD_DEFAULT_STREAM
#include <cublas_v2.h>
#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>

typedef CUresult (*Copy)(void *, CUdeviceptr, size_t);

__global__ void fill(int *values, int first)
{
    values[threadIdx.x] = first + threadIdx.x;
}

void ready(void *) {}

int main()
{
    int host[4], *device, *managed;
    cudaMalloc(&device, sizeof host);
    cudaMallocManaged(&managed, sizeof host);
    fill<<<1, 4>>>(device, 10);
    cuMemcpyDtoH(host, (CUdeviceptr)device, sizeof host); // 4 integers from 10 to 13
    cuMemcpyDtoHAsync(host, (CUdeviceptr)device, 12, 0); // 3 integers from 10 to 12
    cuStreamSynchronize(0);

    Copy copy;
    cuGetProcAddress("cuMemcpyDtoH", (void **)&copy, 12000, 0, 0);
    copy(host, (CUdeviceptr)device, 8); // 2 integers from 10 to 11
    copy = (Copy)dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuMemcpyDtoH_v2");
    copy(host, (CUdeviceptr)device, 4); // 1 integers from 10 to 10

    cudaMemcpy(managed, device, sizeof host, cudaMemcpyDeviceToDevice); // 4 integers from 10 to 13
    fill<<<1, 4>>>(managed, 20);
    cuLaunchHostFunc(0, ready, 0); // 4 integers from 20 to 23
    fill<<<1, 4>>>(managed, 30);
    cudaFree(device); // 4 integers from 30 to 33

    float *scaled, factor = 3;
    cublasHandle_t blas;
    cudaMallocManaged(&scaled, sizeof(float));
    *scaled = 2;
    cublasCreate(&blas);
    cublasSscal(blas, 1, &factor, scaled, 1);
    cudaDeviceSynchronize(); // 1 floats from 6.0 to 6.0
    printf("%d\n", managed[0]);
    return 0;
}
